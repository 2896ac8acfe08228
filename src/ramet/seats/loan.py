"""Giving a function or MCP seat, which Ramet can neither sandbox nor kill, temporary access to a workspace."""

import threading
from typing import Any

from ramet.records.errors import Cancelled, SetupError
from ramet.records.measurement import WHOLE
from ramet.records.seat import Lends, SeatWorkspace, TakesChanges


class Loan:
    """A function or MCP seat's access to a workspace, from the start of one call until `end`."""

    def __init__(self, workspace: SeatWorkspace) -> None:
        if not isinstance(workspace, Lends):
            raise SetupError(
                "A function or MCP seat can only write candidates.", "Give this role to an agent or `command` seat."
            )
        self._workspace = workspace
        self._take_back = workspace.take_back
        self._lock = threading.Lock()
        self.over = threading.Event()
        self.root = workspace.lend()

    def check(self) -> dict[str, Any]:
        """Screen the current edits, and measure them on train cases. `passed` is None if no check could be made."""
        answer: dict[str, Any] = {"passed": None, "reason": None, "metrics": {}, "feedback": "", "cases": {}}
        ended = answer | {"reason": "this call has ended"}
        with self._lock:
            if self.over.is_set():
                return ended
            try:
                measured = self._workspace.trial()
            except Cancelled:
                return ended
        if measured is None:
            return answer | {"reason": "the budget allows no further check"}
        if measured.status == "failed":
            return answer | {"passed": False, "reason": measured.reason}
        if measured.status != "ok":
            return answer | {"reason": measured.reason}
        cases = {id: {"metrics": row.metrics, "feedback": row.feedback} for id, row in measured.cases.items()}
        feedback = cases.pop(WHOLE)["feedback"] if WHOLE in cases else measured.feedback
        return answer | {"passed": True, "metrics": measured.metrics, "feedback": feedback, "cases": cases}

    def hand_in(self, summary: str) -> str | None:
        """Save the edits since the last such call as a change of their own. Returns the reason if that is refused."""
        with self._lock:
            if self.over.is_set() or not isinstance(self._workspace, TakesChanges):
                return "This call has ended."
            return self._workspace.hand_in(summary)

    def end(self, *, still_at_work: bool) -> None:
        """Wait for any check in progress, then end the seat's access to the workspace, keeping the edits so far."""
        self.over.set()
        with self._lock:
            self._take_back(still_at_work=still_at_work)
