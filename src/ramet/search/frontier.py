"""Computing the frontier: the candidates that are best on some case or objective."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ramet.records.candidate import Candidate
from ramet.search.goals import Goals

Keys = Literal["case", "objective", "both"]


@dataclass(frozen=True)
class Frontier:
    """The members that are best on some case or objective, from which parents are drawn."""

    leader: str
    leads: Mapping[str, int]
    """For each member of the per-case frontier, on how many cases it is best."""
    standing: Mapping[str, tuple[int, float]]
    """Each member's non-dominated rank and its crowding distance, negated: smaller is better."""

    @property
    def members(self) -> list[str]:
        first_front = [id for id, (rank, _) in self.standing.items() if rank == 0]
        return list(dict.fromkeys([self.leader, *first_front, *self.leads]))

    def draw(self, rng: random.Random) -> str:
        if self.leads and (not self.standing or rng.random() < 0.5):
            return rng.choices(list(self.leads), list(self.leads.values()))[0]
        if self.standing:
            return min(rng.choices(list(self.standing), k=2), key=self.standing.__getitem__)
        return self.leader


def build_frontier(population: Sequence[Candidate], leader: str, goals: Goals, keys: Keys) -> Frontier:
    """Compute the frontier of `population`, which is oldest first. Stones and what breaks a limit are left out."""
    if keys == "objective" and len(goals.objectives) == 1:
        return Frontier(leader, {}, {})
    feasible = [each for each in population if not each.is_stone and not goals.excess(each.metrics)]
    leads = _case_leads(feasible, leader, goals) if keys != "objective" else {}
    if keys == "case" or len(goals.objectives) == 1 or not feasible:
        return Frontier(leader, leads, {})
    return Frontier(leader, leads, _standing(feasible, goals))


def leads_a_case(scores: Mapping[str, Mapping[str, float]], population: Sequence[Candidate], goals: Goals) -> bool:
    """Whether these scores beat the whole population on some case."""
    first = goals.first
    newest_first = population[::-1]  # the likeliest to be ahead, which ends a comparison soonest
    return any(
        all(first.gain(other.outcome.scores[case][first.name], row[first.name]) > 0 for other in newest_first)
        for case, row in scores.items()
    )


def _case_leads(population: Sequence[Candidate], leader: str, goals: Goals) -> dict[str, int]:
    """Count the cases on which each candidate is best. As in GEPA, drop one that only ever ties for best."""
    if not population:
        return {}
    first = goals.first
    led: dict[str, list[str]] = {candidate.id: [] for candidate in population}
    for case in population[0].outcome.scores:
        merits = {c.id: first.gain(0.0, c.outcome.scores[case][first.name]) for c in population}
        best = max(merits.values())
        for id, merit in merits.items():
            if merit == best:
                led[id].append(case)
    holders = Counter(case for cases in led.values() for case in cases)
    for candidate in sorted(population, key=lambda candidate: goals.merits(candidate.metrics)):
        if all(holders[case] > 1 for case in led[candidate.id]):
            holders.subtract(led.pop(candidate.id))
    # The leader is always included, even if it is best on no single case.
    if not led:
        return {}
    return {leader: 1} | {id: len(cases) for id, cases in led.items()}


def _standing(population: Sequence[Candidate], goals: Goals) -> dict[str, tuple[int, float]]:
    import moocore
    import numpy as np

    distinct = {goals.merits(candidate.metrics): candidate.id for candidate in reversed(population)}
    ids = list(distinct.values())[::-1]
    costs = -np.array(list(distinct)[::-1])
    ranks = moocore.pareto_rank(costs)
    ranks -= ranks.min()
    crowding = np.zeros(len(ids))
    for rank in np.unique(ranks):
        front = np.flatnonzero(ranks == rank)
        for column in costs.T:
            order = front[np.argsort(column[front], kind="stable")]
            if extent := column[order[-1]] - column[order[0]]:
                crowding[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / extent
                crowding[order[[0, -1]]] = np.inf
    return {id: (int(rank), -float(room)) for id, rank, room in zip(ids, ranks, crowding, strict=True)}
