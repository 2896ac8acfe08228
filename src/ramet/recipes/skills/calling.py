"""Calling a seat with a plain prompt and no ticket, with retries after rate limits and outages."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from threading import Event

from ramet.config.seat import SeatConfig
from ramet.recipes.skills.challenges import Workdir
from ramet.records.errors import Cancelled, RunStopped
from ramet.records.measurement import Hotspot, Measurement, Metrics
from ramet.records.process import Finished, Program
from ramet.records.seat import Authored, Brief, LaunchesInSandbox, Seat, Usage
from ramet.seats.advisor import Advisor
from ramet.seats.model.completion import ModelFault
from ramet.targets.source import EditError
from ramet.tracing import traced
from ramet.workspace.files import fresh_folder
from ramet.workspace.processes import clock
from ramet.workspace.processes.environment import blank, inherited, secrets_in

TRANSCRIPT = "transcript.txt"
_LONGEST_PAUSE = 300
_PROBE_SECONDS = 60


@dataclass(frozen=True)
class SeatCaller:
    """Calls one seat with a prompt, and retries after rate limits and outages."""

    config: SeatConfig
    seat: Seat

    @property
    def is_model(self) -> bool:
        """Whether the seat is a bare model that answers in text. Any other seat is a program that works in a folder."""
        return isinstance(self.seat, Advisor)

    def launch(self, workdir: Workdir) -> None:
        """Launch a seat that no run has launched. An agent is probed in the sandbox that its calls will get."""
        if isinstance(self.seat, LaunchesInSandbox):
            workdir.clear()
            self.seat.launch_in(_ScratchWorkspace(workdir, workdir.folder, _PROBE_SECONDS))
        else:
            self.seat.launch()

    def call(
        self, prompt: str, workdir: Workdir, records: Path, lay_out: Callable[[], None] = lambda: None
    ) -> Authored:
        """Return the seat's answer as the `summary`, or an `error`. Raises RunStopped if the service stays down."""
        used = Usage()
        began = clock.now()
        outages = 0
        for round in count():
            workdir.clear()
            lay_out()
            (fresh_folder(records) / "prompt.md").write_text(prompt, errors="replace")
            authored = self._once(prompt, workdir, records)
            used += authored.usage
            if not authored.service_fault:
                break
            if authored.status == "unavailable":
                outages += 1
            pause = max(0.5, authored.retry_after or min(_LONGEST_PAUSE, 2.0 ** min(round, 16)))
            too_long = authored.status == "limited" and clock.now() + pause - began > self.config.max_wait
            if authored.status == "denied" or outages > self.config.retries or too_long:
                raise RunStopped(
                    f"{self.config.where} cannot be reached ({authored.status}): {self.blank(authored.error)}",
                    "Put that right or wait, then go on with `ramet skill evolve --resume`.",
                )
            _wait(pause, workdir.cancel)
        return replace(authored, summary=self.blank(authored.summary), error=self.blank(authored.error), usage=used)

    def blank(self, text: str) -> str:
        return blank(text, secrets_in(inherited(self.config.variables)))

    def _once(self, prompt: str, workdir: Workdir, records: Path) -> Authored:
        if not isinstance(self.seat, Advisor):
            brief = Brief(ticket=0, attempt=0, seed=0, goal=prompt, text=prompt)
            return self.seat.author(brief, _ScratchWorkspace(workdir, records, self.config.timeout))
        try:
            reply = self.seat.complete(prompt, workdir.cancel, self.config.timeout)
        except ModelFault as fault:
            return fault.ends_call(fault.usage)
        (records / TRANSCRIPT).write_text(self.blank(reply.text), errors="replace")
        try:
            return Authored(summary=reply.answer(prompt), usage=reply.usage)
        except EditError as error:
            return Authored(error=str(error), usage=reply.usage)


@traced("wait", lambda *_: {"phase": "retry"})
def _wait(seconds: float, cancel: Event) -> None:
    if cancel.wait(seconds):
        raise Cancelled


class _ScratchWorkspace:
    """A SeatWorkspace for a call that produces no candidate. It has no editable files, profile or measurements."""

    train: Sequence[str] = ()

    def __init__(self, workdir: Workdir, folder: Path, timeout: float) -> None:
        self._workdir = workdir
        self.folder = folder
        self.timeout = timeout
        self.root = workdir.files
        self.scratch = workdir.scratch
        self.cancel = workdir.cancel
        self.inside = workdir.launcher.inside(workdir.root)
        self.sandbox = workdir.launcher.capabilities
        self._lent = workdir.scratch / uuid.uuid4().hex

    def run(self, program: Program) -> Finished:
        return self._workdir.run(program, self.timeout, self.folder / TRANSCRIPT, self.folder / "stderr.txt")

    def lend(self) -> Path:
        """Rename the folder to a new path, so that a function which times out cannot write to later calls' files."""
        return self.root.rename(self._lent)

    def take_back(self, *, still_at_work: bool) -> None:
        with suppress(FileNotFoundError):  # callers notice that the seat removed its folder
            self._lent.rename(self.root)

    def editable(self) -> Sequence[str]:
        return ()

    def profile(self) -> Sequence[Hotspot]:
        return ()

    def is_perfect(self, metrics: Metrics) -> bool:
        return False

    def merit(self, metrics: Metrics, *, limits: bool = True) -> float:
        return 0.0

    def trial(self, cases: Sequence[str] | None = None) -> Measurement | None:
        return None
