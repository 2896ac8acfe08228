"""The coordinator's use of the memory: read when a ticket is drawn, written when one is settled."""

from dataclasses import replace
from pathlib import Path

from ramet.briefing.memory import Memory
from ramet.journal.state import RunState
from ramet.records.ticket import Outcome, Recollection, Ticket

_TEACH_NOTHING = ("failed-agent", "no-change", "rejected-duplicate")
_PROPOSALS_BETWEEN_CONDENSING = 10


class Remembering:
    def __init__(self, folder: Path, state: RunState) -> None:
        self._memory, self._state, self._on = Memory(folder), state, state.config.search.memory
        self._recalled: dict[str, Recollection] = {}
        self._next_condensing = 0

    def brief(self, ticket: Ticket) -> Ticket:
        """Fix what a new ticket will recall, and have it condense the notes if they have grown long."""
        if not (self._on and ticket.number is not None):
            return ticket
        self.recall(ticket)
        if self._state.config.advisor and ticket.number >= self._next_condensing and self._memory.is_long(_aim(ticket)):
            self._next_condensing = ticket.number + _PROPOSALS_BETWEEN_CONDENSING
            return replace(ticket, condense=True)
        return ticket

    def recall(self, ticket: Ticket) -> Recollection:
        if self._on and ticket.seat and ticket.id not in self._recalled:
            self._recalled[ticket.id] = self._memory.recall(_aim(ticket))
        return self._recalled.get(ticket.id, Recollection())

    def note(self, ticket: Ticket, outcome: Outcome) -> None:
        self._recalled.pop(ticket.id, None)
        if not self._on:
            return
        if outcome.lessons:
            self._memory.condense(_aim(ticket), outcome.lessons)
        for told in (attempt.as_told() for attempt in outcome.attempts if ticket.seat):
            if told.outcome not in _TEACH_NOTHING:
                why = f"{told.outcome}: {told.reason}" if told.reason else told.outcome
                what = told.summary or f"{ticket.label}, with no summary"
                self._memory.note(_aim(ticket), what, why, worked=told.outcome == "accepted")
        for remap in outcome.remaps:
            for heir in self._state.lineage.aims.successors.get(remap.target, ()):
                self._memory.inherit(heir, remap.target)


def _aim(ticket: Ticket) -> str | None:
    return ticket.target.id if ticket.target else None
