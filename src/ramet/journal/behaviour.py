"""The part of a run's state that is about behaviour: what was compared, reviewed and released."""

from collections.abc import Iterable

from ramet.journal.lineage import Lineage
from ramet.records import events
from ramet.records.behaviour import REPEATED_CALL, CounterExample, Expectations, Findings, Review
from ramet.records.ticket import Ticket


class BehaviourLog:
    """The audits of the trees that were to be proven, and the user's releases."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self.audits = 0
        self.passed: dict[str, Findings] = {}
        """By tree: the findings of its audit, if that found no difference."""
        self.reviews: list[Review] = []
        self.intended: list[str] = []
        """The candidates whose differences the user has released."""
        self.is_restack_due = False
        """Whether an audit has removed a change, and the search has yet to put the others together again."""

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Audited(tree, findings, reviews, refuted):
                self.audits += 1
                self.reviews += reviews
                if refuted:
                    self._lineage.revised = {}
                    self._lineage.refute(refuted)
                    self.is_restack_due = True
                else:
                    self.passed[tree] = findings
            case events.SearchEnded():
                self.is_restack_due = False

    @property
    def tests(self) -> tuple[CounterExample, ...]:
        """The reviewers' tests that Ramet has confirmed."""
        return tuple(dict.fromkeys(test for review in self.reviews for test in review.upheld))

    def awaits_the_user(self, id: str) -> bool:
        """Whether a candidate is held back for something that the user may overrule."""
        lineage = self._lineage
        candidate = lineage.candidates.get(id)
        if candidate is None or candidate.outcome.status not in ("quarantined", "rejected-behaviour"):
            return False
        if id not in lineage.ancestry:
            return True
        if id not in lineage.refuted:  # it only builds on a change that differs
            return False
        changes = lineage.changes
        return id in changes.revisable or changes.removed & changes.stack_of(id) == {id}

    def release(self, id: str) -> None:
        lineage = self._lineage
        outcome = lineage.candidates[id].outcome
        rejection = outcome.attempts[-1].rejection
        # A change that was quarantined for another reason has yet to be compared.
        if outcome.status == "rejected-behaviour" or (rejection and rejection.stage == REPEATED_CALL):
            self.intended.append(id)
        if id in lineage.refuted:
            lineage.restore(id)
            self.is_restack_due = True
        else:
            lineage.released.append(id)

    def intended_in(self, id: str) -> list[str]:
        """The released candidates that the admitted candidate `id` includes."""
        return [each for each in self.intended if self._lineage.holds(id, each)]

    def for_candidate(self, id: str) -> Expectations:
        return self._expectations(self.intended_in(id))

    def for_ticket(self, ticket: Ticket) -> Expectations:
        held = {ticket.candidate}.union(*ticket.sides, *map(self.intended_in, ticket.parents))
        return self._expectations(id for id in self.intended if id in held)

    def _expectations(self, intended: Iterable[str]) -> Expectations:
        return Expectations(tuple(map(self._lineage.changes.patch, intended)), self.tests)
