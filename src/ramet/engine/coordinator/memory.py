"""Reading the run's memory when a ticket is drawn, and updating it when a ticket is settled."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from ramet.briefing.memory import NO_SUMMARY, Memory, why
from ramet.journal.attempts import as_told
from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.assignment import Recollection
from ramet.records.candidate import Candidate
from ramet.records.outcome import Outcome
from ramet.records.seat import Tried
from ramet.records.ticket import Ticket
from ramet.seats import default_advisor
from ramet.workspace.files import write_atomically

_TEACH_NOTHING = ("failed-agent", "no-change", "rejected-duplicate")
_PROPOSALS_BETWEEN_CONDENSING = 10


class MemoryUpdater:
    """Updates the Markdown memory with the outcomes of the run's tickets."""

    def __init__(self, run: RunFolder, state: RunState) -> None:
        self._run = run
        self._state = state
        self._on = state.config.search.memory
        self._memory = Memory(run.memory(state.origin.project))
        self._next_condensing = 0

    def brief(self, ticket: Ticket) -> Ticket:
        """Save the memory text that a new ticket will see, and set its `condense` flag if the notes are long."""
        if not (self._on and ticket.seat and ticket.number is not None):
            return ticket
        self._recalled(ticket).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._recalled(ticket), json.dumps(asdict(self._memory.recall(_aim(ticket)))).encode())
        is_due = ticket.number >= self._next_condensing
        if is_due and default_advisor(self._state.config) and self._memory.is_long(_aim(ticket)):
            self._next_condensing = ticket.number + _PROPOSALS_BETWEEN_CONDENSING
            return replace(ticket, condense=True)
        return ticket

    def recall(self, ticket: Ticket) -> Recollection:
        try:
            return Recollection(**json.loads(self._recalled(ticket).read_bytes()))
        except (OSError, ValueError):
            return Recollection()

    def note(self, ticket: Ticket, outcome: Outcome) -> None:
        if outcome.status == "failed-internal":  # a resume works on it again
            return
        self._recalled(ticket).unlink(missing_ok=True)
        if not self._on:
            return
        if outcome.lessons:
            self._memory.condense(_aim(ticket), outcome.lessons)
        if ticket.author and outcome.attempts:
            candidate = self._state.lineage.candidates[ticket.candidate]
            for told in (*(attempt.as_told() for attempt in outcome.attempts[:-1]), as_told(candidate)):
                self._note(candidate, told)
        self.note_revisions()
        for remap in outcome.remaps:
            for heir in self._state.lineage.aims.successors.get(remap.target, ()):
                self._memory.inherit(heir, remap.target)

    def note_revisions(self) -> None:
        """Replace the memory's notes on the changes whose outcomes were just revised."""
        lineage = self._state.lineage
        for id, earlier in lineage.revised.items():
            candidate = lineage.candidates[id]
            if self._on and candidate.seat:
                self._memory.retract(candidate.target, _what(candidate.summary, candidate.label), earlier)
                self._note(candidate, as_told(candidate))

    def note_veto(self, candidate: Candidate) -> None:
        if self._on and candidate.seat:
            what = _what(candidate.summary, candidate.label)
            self._memory.retract(candidate.target, what, candidate.outcome.status)
            for page in dict.fromkeys([candidate.target, None]):
                self._memory.note(page, what, "vetoed by the user", "set aside")

    def _note(self, candidate: Candidate, told: Tried) -> None:
        if told.outcome not in _TEACH_NOTHING:
            self._memory.note(candidate.target, _what(told.summary, candidate.label), why(told), told.verdict)

    def _recalled(self, ticket: Ticket) -> Path:
        """The file with the memory text from when the ticket was drawn, so that a resumed ticket sees the same."""
        return self._run.job(ticket.id) / "memory.json"


def _what(summary: str, label: str) -> str:
    return summary or f"{label}, {NO_SUMMARY}"


def _aim(ticket: Ticket) -> str | None:
    return ticket.target.id if ticket.target else None
