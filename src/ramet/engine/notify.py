"""Running `notify.command` when a run ends or needs the user."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ramet.engine.live_state import LiveState
from ramet.journal.home import RunFolder
from ramet.records.errors import RametError
from ramet.records.events import Notice
from ramet.views.documents import summary
from ramet.workspace.processes import process
from ramet.workspace.processes.background import repeatedly
from ramet.workspace.processes.environment import secrets_in

_POLL_SECONDS = 1
_TIMEOUT_SECONDS = 30


@contextmanager
def notifying(command: str | None, project: Path, run: RunFolder, live: LiveState) -> Iterator[None]:
    """Report each new quarantine during the block, and then how the run ended. A dimension's end is not reported."""
    if command is None:
        yield
        return
    notifier = _Notifier(command, project, run, live)
    try:
        with repeatedly(notifier.report_quarantine, _POLL_SECONDS):
            yield
    finally:
        notifier.report_quarantine()
        if run == run.whole:
            notifier.send(live.state.ended.state if live.state.ended else "crashed")


class _Notifier:
    """Runs the user's command outside the sandbox, with the user's whole environment."""

    def __init__(self, command: str, project: Path, run: RunFolder, live: LiveState) -> None:
        self._command = command
        self._project = project
        self._run = run
        self._live = live
        self._reported = self._quarantined()

    def report_quarantine(self) -> None:
        if new := self._quarantined() - self._reported:
            self._reported |= new
            self.send("quarantined")

    def send(self, event: str) -> None:
        with suppress(RametError, OSError):  # whatever has stopped the run may stop this too
            with self._live.lock:
                status = json.dumps(summary(self._run, self._live.state, live=not self._live.state.ended))
            command = process.Command(
                ("/bin/sh", "-c", self._command),
                self._project,
                {**os.environ, "RAMET_EVENT": event},
                stdin=status.encode() + b"\n",
                timeout=_TIMEOUT_SECONDS,
                secrets=secrets_in(os.environ),
            )
            finished = process.run(command)
            if not finished.ok:
                self._live.record(Notice(finished.explain("`notify.command`")))

    def _quarantined(self) -> set[str]:
        with self._live.lock:
            candidates = self._live.state.lineage.candidates
            return {id for id, candidate in candidates.items() if candidate.outcome.status == "quarantined"}
