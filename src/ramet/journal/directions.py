"""The direction that each proposal was given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ramet.records.direction import Direction
from ramet.records.outcome import Outcome
from ramet.records.ticket import Ticket

_REMEMBERED = 64


@dataclass
class Directed:
    """A proposal that gets a direction."""

    ticket: Ticket
    direction: Direction | None
    """None until it is chosen, which may have to wait for the parent's profile and findings."""
    settled: int | None = None
    """How many tickets had been settled before it. None while it is open."""
    is_admitted: bool = False
    said: str = ""
    """The summaries of the changes that its last call made."""

    def is_open_at(self, horizon: int) -> bool:
        return self.settled is None or self.settled >= horizon


class DirectionLog:
    """The part of a run's state that is about directions."""

    def __init__(self) -> None:
        self.has_leads = False
        """Whether a settled proposal had its direction from a profile or a finding."""
        self._entries: list[Directed] = []
        self._places: dict[str, int] = {}

    def draw(self, ticket: Ticket) -> None:
        if ticket.is_directed:
            self._places[ticket.id] = len(self._entries)
            self._entries.append(Directed(ticket, ticket.idea))

    def choose(self, directions: Mapping[str, Direction]) -> None:
        for id, direction in directions.items():
            self._entries[self._places[id]].direction = direction

    def settle(self, id: str, outcome: Outcome, settled: int) -> None:
        if id not in self._places:
            return
        entry = self._entries[self._places[id]]
        entry.settled = settled
        entry.is_admitted = outcome.status in ("accepted", "undecided")
        for last in outcome.attempts[-1:]:
            entry.said = " ".join(each.summary for each in (last.call.changes if last.call else [last]))
        self.has_leads |= entry.direction is not None and entry.direction.source in ("profile", "finding")

    def of(self, id: str) -> Direction | None:
        return self._entries[self._places[id]].direction if id in self._places else None

    def latest(self, up_to: str | None = None) -> list[Directed]:
        """The latest proposals in the order drawn, or those that end with the proposal `up_to`."""
        end = len(self._entries) if up_to is None else self._places[up_to] + 1
        return self._entries[max(0, end - _REMEMBERED) : end]

    def entries(self, ids: Iterable[str]) -> list[Directed]:
        return [self._entries[self._places[id]] for id in ids if id in self._places]
