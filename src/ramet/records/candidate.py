"""A version of the user's files that the search knows."""

from dataclasses import dataclass, field

from ramet.records.measurement import Metrics
from ramet.records.outcome import Outcome
from ramet.records.seat import Usage
from ramet.records.ticket import Move, Operator, Ticket


@dataclass(frozen=True)
class Candidate:
    """A version of the user's files that a ticket produced, or the baseline."""

    id: str
    outcome: Outcome
    ticket: int | None = None
    parents: tuple[str, ...] = ()
    seat: str | None = None
    operator: Operator | None = None
    generation: int = 0
    origin: str = ""
    usage: Usage = field(default_factory=Usage)
    metrics: Metrics = field(default_factory=dict)
    """The mean of the candidate's samples, including those measured when it was another's rival."""
    label: str = ""
    target: str | None = None
    move: Move | None = None
    stack: tuple[str, ...] | None = None
    """The candidate's change ids, if it is a combination that the search put together."""

    @property
    def is_stone(self) -> bool:
        """Whether it is a stepping stone: a member that gained nothing, and that proposals may start from."""
        return self.outcome.status == "stepping-stone"

    @property
    def breaks_a_limit(self) -> bool:
        """Whether it is rejected for a hard limit. It stays so even as a member, which the user can make it."""
        rejection = self.outcome.attempts[-1].rejection if self.outcome.attempts else None
        return self.outcome.status == "rejected-no-gain" and rejection is not None and rejection.stage == "limit"

    @property
    def is_git_merge(self) -> bool:
        return self.seat is None and len(self.parents) > 1

    @property
    def summary(self) -> str:
        return self.outcome.attempts[-1].summary if self.outcome.attempts else ""

    @property
    def tree(self) -> str:
        assert self.outcome.tree, f"{self.id} has no tree"
        return self.outcome.tree

    @property
    def commit(self) -> str:
        assert self.outcome.commit, f"{self.id} has no commit"
        return self.outcome.commit


def new_candidate(ticket: Ticket, outcome: Outcome) -> Candidate:
    return Candidate(
        id=ticket.candidate,
        outcome=outcome,
        ticket=ticket.number,
        parents=outcome.merged or ticket.parents,
        seat=ticket.author,
        operator=ticket.operator,
        generation=ticket.generation,
        origin=ticket.origin,
        label=ticket.label,
        target=ticket.target.id if ticket.target else None,
        move=ticket.move,
        metrics=ticket.estimate if outcome.status in ("accepted", "undecided") else {},
        stack=ticket.sides[1] if ticket.sides else None,
    )
