"""Which seat and which target each gain is credited to."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from ramet.config.model import Objective
from ramet.journal.spend import Tally
from ramet.journal.targets import TargetStates
from ramet.records.candidate import Candidate
from ramet.records.measurement import mean_metrics
from ramet.records.outcome import Outcome
from ramet.records.ticket import Ticket
from ramet.search.allocation import SeatRecord


class Credit:
    """Adds gains and costs to the records by which later proposals are shared among seats and targets."""

    def __init__(
        self, candidates: Mapping[str, Candidate], records: defaultdict[str, SeatRecord], targets: TargetStates
    ) -> None:
        self._candidates = candidates
        self._records = records
        self._targets = targets
        self._credited: set[str] = set()
        """The changes that have had their share of a stack's gain."""

    def add_stack(self, ticket: Ticket, revisable: Collection[str], objective: Objective) -> bool:
        """Split a new stack's gain among the seats and targets of its uncredited changes. False if there are none."""
        new = [id for id in ticket.sides[1] if id in revisable and id not in self._credited]
        gain = max(0.0, objective.gain(ticket.to_beat[objective.name], ticket.estimate[objective.name]))
        for id in new:
            candidate = self._candidates[id]
            self._credited.add(candidate.id)
            if candidate.seat:
                self._records[candidate.seat].add_late_gain(gain / len(new))
            if candidate.target:
                self._targets.credit(candidate.target, gain / len(new), candidate.tree)
        return bool(new)

    def add_proposal(self, ticket: Ticket, outcome: Outcome, cost: Tally, objective: Objective) -> None:
        """Credit a settled proposal's gain and cost to its seat, and its gain to its target."""
        assert ticket.seat
        record = self._records[ticket.seat]
        accepted = outcome.status == "accepted"
        gain = 0.0
        record.pending -= 1
        record.evaluations += cost.evaluations
        if not cost.calls:
            return
        if accepted:
            gain = self._gain(ticket, outcome, objective)
        record.add_try(gain, cost.charged - cost.advice_usd, cost.seconds)
        record.accepted += accepted
        if cost.dearest_call is not None:
            record.dearest_call = max(record.dearest_call or 0.0, cost.dearest_call)
        if ticket.target:
            self._targets.credit(ticket.target.id, gain, outcome.tree if accepted else None)

    def add_further(self, ticket: Ticket, outcome: Outcome, objective: Objective) -> None:
        """Credit a call's later change to its seat and target. The call's cost and try were counted with the first."""
        assert ticket.author
        gain = self._gain(ticket, outcome, objective)
        self._records[ticket.author].add_late_gain(gain)
        if ticket.target and gain:
            self._targets.credit(ticket.target.id, gain, outcome.tree)

    def _gain(self, ticket: Ticket, outcome: Outcome, objective: Objective) -> float:
        before = mean_metrics(outcome.rival_samples) or self._candidates[ticket.rival].metrics
        return max(0.0, objective.gain(before[objective.name], mean_metrics(outcome.samples)[objective.name]))
