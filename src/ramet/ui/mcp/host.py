"""The run that the server's process is in charge of.

It works on the main thread, with the protocol on another, so that a client's leaving can end it just as Ctrl-C does.
"""

import queue
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event, Lock

from ramet.engine.ledger import Activity
from ramet.engine.observer import Files, Observer
from ramet.engine.opening import Invocation
from ramet.journal.home import Home
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.errors import RametError, SetupError
from ramet.seats.caller import Board, CallerSeat
from ramet.ui.api.launching import Silent, repository_around

SEAT_KIND = "mcp"

_UNCONTAINED = (
    "A seat of kind mcp works outside the sandbox. It can read private files and held-out cases, and Ramet cannot "
    "tell whether it did."
)
_SIGNAL_POLL_SECONDS = 0.2

Entry = Callable[[Invocation, Observer], None]


class Hosting(Silent):
    """One start or resume, from the request to its end."""

    def __init__(self, entry: Entry, invocation: Invocation) -> None:
        super().__init__()
        self.board, self.ended = Board(), Event()
        self.seated = False
        self.error: RametError | None = None
        self._entry = entry
        self._invocation = replace(invocation, hosted={SEAT_KIND: lambda config: CallerSeat(config, self.board)})

    def carry_out(self) -> None:
        try:
            self._entry(self._invocation, self)
        except RametError as error:
            self.error = error
        except Exception as error:
            traceback.print_exception(error)
            self.error = RametError(f"A fault in Ramet: {type(error).__name__}: {error}", "Its trace is on stderr.")
        finally:
            self.ended.set()

    def launched(self, state: RunState, files: Files) -> None:
        self.seated = has_caller_seat(state)
        if self.seated and state.config.sandbox.mode == "on":
            raise SetupError(
                '`sandbox.mode` is "on", but a seat of kind mcp works outside the sandbox.',
                'Set the mode to "auto", which still contains every measurement, or use another seat.',
            )
        if self.seated and _UNCONTAINED not in state.notices:
            run = Home(repository_around(self._invocation.folder).top).find(state.started.run)
            with closing(Journal(run.journal)) as journal:
                journal.append(events.Notice(_UNCONTAINED))
        super().launched(state, files)

    def tick(self, state: RunState, activities: Sequence[Activity], seconds: float) -> None:
        self.board.halt = state.wishes.halt


class Host:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.latest: Hosting | None = None
        self._due: queue.SimpleQueue[Hosting] = queue.SimpleQueue()
        self._lock = Lock()

    def begin(self, entry: Entry, invocation: Invocation) -> Hosting:
        with self._lock:
            if self.latest and not self.latest.ended.is_set():
                raise SetupError("This server's run is still going.", "Watch it with `status`, or `stop` it first.")
            self.latest = Hosting(entry, invocation)
            self._due.put(self.latest)
            return self.latest

    def work(self) -> None:
        """Carry out runs until interrupted."""
        while True:
            try:
                hosting = self._due.get(timeout=_SIGNAL_POLL_SECONDS)  # a signal may reach another thread
            except queue.Empty:
                continue
            hosting.carry_out()


def has_caller_seat(state: RunState) -> bool:
    return any(seat.kind == SEAT_KIND for seat in state.config.seats)
