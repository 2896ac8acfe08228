"""A run as the API and the MCP server show it."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ramet.journal.home import Home, RunFolder
from ramet.journal.log import Entry, Journal
from ramet.records import events
from ramet.views import documents
from ramet.views.candidates import candidate_detail, candidate_row
from ramet.views.lookup import find_candidate, listed, tree_to_hand_over
from ramet.workspace.git.store import Store


@dataclass(frozen=True)
class Run:
    """A live or ended run. Each method reads the journal afresh, and returns JSON-compatible data."""

    repository: Path
    id: str

    def status(self) -> dict[str, Any]:
        """What `ramet status --json` prints."""
        folder = self._folder()
        live = Home(self.repository).is_live(folder)  # asked first, or a run that ends meanwhile would look crashed
        return _plain(documents.summary(folder, folder.state(), live=live))

    def candidates(self) -> list[dict[str, Any]]:
        """The rows of `ramet log --json`."""
        state = self._folder().state()
        return [_plain(candidate_row(state, candidate)) for candidate in listed(state)]

    def candidate(self, id: str) -> dict[str, Any]:
        """What `ramet show ID --json` prints."""
        folder = self._folder()
        state = folder.state()
        return _plain(candidate_detail(folder, state, find_candidate(state, id)))

    def diff(self, id: str | None = None) -> str:
        """A candidate's patch against the baseline; by default the best one's."""
        folder = self._folder()
        state = folder.state()
        _, tree, _ = tree_to_hand_over(state, id)
        return Store(folder.store).patch(state.started.baseline.tree, tree).decode(errors="replace")

    def branch(
        self,
        name: str,
        id: str | None = None,
        *,
        onto: str | None = None,
        without: Sequence[str] = (),
        resolve: str | None = None,
    ) -> dict[str, Any]:
        """Do what `ramet branch` does, and return its JSON. After `onto` or `without`, `run` there is a new run."""
        from ramet.engine.finish.rebase.plan import RebaseRequest
        from ramet.recipes import stages
        from ramet.ui.api.launching import Silent

        request = RebaseRequest(id, onto, [without] if isinstance(without, str) else without, resolve)
        return _plain(asdict(stages.branch(self._folder(), name, request, Silent())))

    def events(self, after: int = 0) -> list[dict[str, Any]]:
        """The run's events, oldest first. To follow a run, set `after` to the `seq` of the last event seen.

        Each has `seq`, `time` and `type`. There are more types than these, which have further keys:

        - TicketDrawn: `job`, `seat`, `parents`
        - StepDone: `job`, `step`
        - TicketSettled: `job`, `outcome`, `reason`, `leader`
        - ChangesDropped: `reasons`
        - SeatHeld: `seat`, `until`, `reason`
        - Steered: `action`, `subject`
        - Notice: `text`
        - Delivered: `branch`
        - RunEnded: `state`, `reason`
        """
        with closing(Journal(self._folder().journal)) as journal:
            return [_event(entry) for entry in journal.read(after)]

    def _folder(self) -> RunFolder:
        return Home(self.repository).find(self.id)


def _plain(document: documents.Document) -> dict[str, Any]:
    return dict(json.loads(json.dumps(document)))


def _event(entry: Entry) -> dict[str, Any]:
    """An event as plain data. Only chosen fields are copied, so that the journal's records stay internal."""
    details: dict[str, Any] = {}
    match entry.event:
        case events.TicketDrawn(ticket):
            details = {"job": ticket.id, "seat": ticket.seat, "parents": list(ticket.parents)}
        case events.StepDone(job, key):
            details = {"job": job, "step": key}
        case events.TicketSettled(job, outcome, leader):
            details = {"job": job, "outcome": outcome.status, "reason": outcome.reason, "leader": leader}
        case events.ChangesDropped(reasons):
            details = {"reasons": reasons}
        case events.SeatHeld(seat, until, reason):
            details = {"seat": seat, "until": until, "reason": reason}
        case events.Steered(action, subject):
            details = {"action": action, "subject": subject}
        case events.Notice(text):
            details = {"text": text}
        case events.Delivered(branch):
            details = {"branch": branch}
        case events.RunEnded(state, reason):
            details = {"state": state, "reason": reason}
    return {"seq": entry.seq, "time": entry.time, "type": type(entry.event).__name__, **details}
