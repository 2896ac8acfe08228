"""The `mcp` seat: an agent that calls Ramet's MCP server takes tickets from a queue and submits its edits.

To mix the agent with other seats, or to set `timeout`, list a seat with `kind = "mcp"` in the config. A ticket that is
not handed back within the timeout is screened as it stands. If the agent takes no ticket for that long, the seat is
given up. If the client disconnects with a ticket, its edits are dropped, and a resume offers the ticket again.
"""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path

from ramet.config.seat import SeatConfig
from ramet.config.table import Table
from ramet.records.errors import Cancelled, SetupError
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage
from ramet.seats.kind import hosted_kind
from ramet.seats.loan import Loan
from ramet.workspace.processes import clock

_POLL_SECONDS = 0.05


@dataclass
class Offer:
    """One attempt at a ticket, queued for the agent. Ids are never reused, so a late submission matches no offer."""

    brief: Brief
    loan: Loan
    files: tuple[str, ...]
    timeout: float
    latest: float
    """When the run's own time limit ends the offer, whether it was taken or not."""
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    posted: float = field(default_factory=clock.now)
    deadline: float | None = None
    """When the agent must have handed the offer back. None until the offer is taken."""
    result: Authored | None = None
    collected: threading.Event = field(default_factory=threading.Event)


class Board:
    """The queue of offers, shared by the run's workers and the MCP server's tools."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._offers: dict[str, Offer] = {}
        self._last_visit = 0.0
        self.halt: str | None = None
        """The user's request to "pause", "stop" or "conclude". The run then does not wait for untaken offers."""

    def take(self) -> Offer | None:
        """Give the agent the oldest waiting offer, and start that offer's time limit."""
        with self._lock:
            self._last_visit = now = clock.now()
            if self.halt in ("stop", "conclude"):
                return None
            for offer in self._offers.values():
                if offer.deadline is None and not offer.result:
                    offer.deadline = min(now + offer.timeout, offer.latest)
                    return offer
            return None

    def held(self) -> list[Offer]:
        """The offers that the agent has taken and not handed back."""
        with self._lock:
            return [offer for offer in self._offers.values() if offer.deadline is not None and not offer.result]

    def find(self, id: str) -> Offer:
        with self._lock:
            return self._find(id)

    def hand_back(self, id: str, summary: str) -> Offer:
        with self._lock:
            offer = self._find(id)
            offer.result = Authored(summary=summary)
            self._last_visit = clock.now()
            return offer

    def wait_out(self, offer: Offer, cancel: threading.Event) -> Authored | None:
        """Post an offer, and wait until it is handed back or expires. Returns None if the run is cancelled first."""
        with self._lock:
            self._offers[offer.id] = offer
        while True:
            cancelled = cancel.wait(_POLL_SECONDS)
            with self._lock:
                if (result := offer.result or self._lapse(offer)) or cancelled:
                    del self._offers[offer.id]
                    return result

    def _find(self, id: str) -> Offer:
        offer = self._offers.get(id)
        if offer is None or offer.deadline is None or offer.result:
            raise SetupError(
                f"You hold no ticket {id!r}: it was handed back, its time ran out, or its run has ended.",
                "Its workspace is gone. Call `take_ticket` for another.",
            )
        return offer

    def _lapse(self, offer: Offer) -> Authored | None:
        """The result of an offer that has expired, or None if the offer is still open."""
        now = clock.now()
        if offer.deadline is not None:
            self._last_visit = now  # while the agent works on this ticket, the waiting offers must not expire
            if now > offer.deadline:
                return Authored("failed", error="the ticket was not handed back in time")
            return None
        if now > offer.latest:
            return Authored("failed", error="the time budget ended before the ticket was taken")
        if self.halt == "stop":  # the ticket stays open for a resume
            return Authored("limited", error="the run is stopping", retry_after=0.5)
        if self.halt == "conclude":
            return Authored("failed", error="the search was ended before the ticket was taken")
        if self.halt == "pause":
            self._last_visit = now
        if now - max(offer.posted, self._last_visit) > offer.timeout:
            return Authored("denied", error=f"no ticket was taken for {offer.timeout:g} s")
        return None


class McpSeat:
    """Posts each ticket on a Board, and waits for the agent to hand it back."""

    def __init__(self, config: SeatConfig, board: Board) -> None:
        config.settings(Table)
        self._timeout = config.timeout
        self._board = board

    def launch(self) -> SeatInfo:
        return SeatInfo(uncontained=True)

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        latest = float("inf")
        if workspace.timeout < self._timeout:  # the run's time budget ends before the seat's own limit
            latest = clock.now() + workspace.timeout
        offer = Offer(brief, Loan(workspace), tuple(workspace.editable()), self._timeout, latest)
        try:
            result = self._board.wait_out(offer, workspace.cancel)
            # As with any seat, the edits made before a timeout are still screened.
            offer.loan.end(still_at_work=offer.deadline is not None and offer.result is None)
        finally:
            offer.collected.set()
        if result is None:
            raise Cancelled
        return result

    def salvage(self, folder: Path) -> Usage | None:
        return None


KIND = hosted_kind("Have the agent call the `start` or `resume` tool of `ramet mcp`.")
