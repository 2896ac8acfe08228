"""The candidates of a run, as its settled tickets have left them."""

from collections import Counter, defaultdict
from dataclasses import replace

from ramet.config.model import Objective
from ramet.journal.spend import Tally
from ramet.records.baseline import Baseline
from ramet.records.events import TicketSettled
from ramet.records.measurement import Metrics, mean_metrics
from ramet.records.proof import Calibration
from ramet.records.seat import Tried
from ramet.records.ticket import BASELINE, Candidate, Outcome, Ticket
from ramet.search.allocation import SeatRecord

_SAMPLES_KEPT = 200


class Lineage:
    def __init__(self) -> None:
        self.candidates: dict[str, Candidate] = {}
        self.population: dict[str, Candidate] = {}
        """The baseline and the accepted candidates, oldest first."""
        self.leader = BASELINE
        self.samples: defaultdict[str, list[Metrics]] = defaultdict(list)
        self.ancestry: dict[str, int] = {BASELINE: 0}
        self.settled = 0
        self.history: list[tuple[int, Tried]] = []
        """Every attempt, with how many tickets were settled before its own."""
        self.trees: dict[str, tuple[int, str, Tried]] = {}
        self.drawn: Counter[str] = Counter()
        """Tickets by operator."""
        self.records: defaultdict[str, SeatRecord] = defaultdict(SeatRecord)
        self.contenders: list[str] = []
        """Candidates that are owed a rematch."""
        self.released: list[str] = []
        self.merges: set[frozenset[str]] = set()
        self.conflicts: list[tuple[str, ...]] = []
        self.crossovers: set[frozenset[str]] = set()

    @property
    def proposals(self) -> int:
        return self.drawn["mutate"] + self.drawn["crossover"]

    def plant(self, baseline: Baseline, calibration: Calibration) -> None:
        outcome = Outcome(
            "accepted",
            tree=baseline.tree,
            commit=baseline.commit,
            scores=calibration.scores,
            samples=calibration.samples,
            feedback=calibration.feedback,
        )
        self.population[BASELINE] = self.candidates[BASELINE] = Candidate(BASELINE, outcome)
        self.trees[baseline.tree] = (-1, BASELINE, Tried("the starting point", "no-change"))
        self._add_samples(BASELINE, calibration.samples)

    def draw(self, ticket: Ticket) -> None:
        self.drawn[ticket.operator] += 1
        pair = frozenset(ticket.parents)
        if ticket.operator == "rematch":
            self.contenders.remove(ticket.candidate)
        elif ticket.operator == "release":
            self.released.remove(ticket.candidate)
        elif ticket.operator == "merge":
            self.merges.add(pair)
        elif ticket.operator == "crossover":
            self.crossovers.add(pair)
            self.conflicts = [conflict for conflict in self.conflicts if not pair.issuperset(conflict)]

    def settle(self, ticket: Ticket, event: TicketSettled, cost: Tally, objective: Objective) -> None:
        outcome, id = event.outcome, ticket.candidate
        if ticket.seat and cost.calls:
            self._credit(self.records[ticket.seat], outcome, self.population[ticket.rival], cost, objective)
        if outcome.status == "conflict":
            self.conflicts.append(ticket.parents)
        elif ticket.operator == "release":
            self._admit(replace(self.candidates[id], outcome=outcome))
        elif ticket.operator != "rematch":
            origin = (ticket.number, ticket.parents, ticket.seat, ticket.operator, ticket.generation, ticket.origin)
            self._admit(Candidate(id, outcome, *origin, cost.usage))
        self._add_samples(id, outcome.samples)
        self._add_samples(ticket.rival, outcome.rival_samples)
        self.leader = event.leader
        if event.rematch:
            self.contenders.append(id)
        self.settled += 1

    def _credit(
        self, record: SeatRecord, outcome: Outcome, rival: Candidate, cost: Tally, objective: Objective
    ) -> None:
        record.tries += 1
        record.seconds += cost.seconds
        record.usd += cost.charged
        if cost.usage.usd is not None:
            record.dearest_call = max(record.dearest_call or 0.0, cost.dearest_call)
        if outcome.status == "accepted":
            record.accepted += 1
            before, after = (mean_metrics(outcome.rival_samples) or rival.metrics, mean_metrics(outcome.samples))
            if (gain := objective.gain(before[objective.name], after[objective.name])) > 0:
                record.gains.append(gain)

    def _admit(self, candidate: Candidate) -> None:
        self.candidates[candidate.id] = candidate
        for attempt in candidate.outcome.attempts:
            told = attempt.as_told()
            if candidate.seat:
                self.history.append((self.settled, told))
            if attempt.tree:
                self.trees.setdefault(attempt.tree, (self.settled, candidate.id, told))
        if candidate.outcome.status == "accepted":
            bits = 0 if candidate.operator == "merge" else 1 << len(self.population)
            for parent in candidate.parents:
                bits |= self.ancestry[parent]
            self.population[candidate.id], self.ancestry[candidate.id] = candidate, bits

    def _add_samples(self, id: str, samples: tuple[Metrics, ...]) -> None:
        if samples:
            self.samples[id] = [*self.samples[id], *samples][-_SAMPLES_KEPT:]
            self.candidates[id] = replace(self.candidates[id], metrics=mean_metrics(self.samples[id]))
            if id in self.population:
                self.population[id] = self.candidates[id]
