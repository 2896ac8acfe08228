"""Stepping stones: the ties and near misses from which the default strategy draws parents when progress stalls."""

import math
import random
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from statistics import median

from ramet.records.candidate import Candidate
from ramet.search.strategy import BATCH, PLATEAU, Population

_NEAR = 1 / 3
"""A near miss is behind the best by at most this share of a usual gain."""
_LATEST = 200
"""Only this many of the latest members, and of the latest rejected candidates, are considered."""
_FIRST_PROPOSALS = BATCH + BATCH // 2
"""A stone in the winner costs the trim an evaluation, so this many proposals use none unless some are duplicates."""
_MISSES_BEFORE_TIES = PLATEAU // 2
_LARGEST_SHARE = 0.9
_LARGEST_SHARE_BESIDE_A_FRONTIER = 0.5
_SPARE_DUPLICATES = 3
_MOST_TRIES = 64


class Archive:
    """The candidates near the best, computed from the population of a deterministic run."""

    def __init__(self, population: Population) -> None:
        self._population = population
        self._goals = population.goals
        self._members = list(islice(reversed(list(population.members.values())), _LATEST))
        self._gainers = [member for member in self._members if member.outcome.gained and member.ticket is not None]

    def has_room_for(self, candidate: Candidate) -> bool:
        """Whether a candidate that lost a little is a near miss, and among the best `search.archive` of those."""
        leader = self._population.leader
        if not self._gainers or self._gap(candidate, leader) > _NEAR * self._usual_gain():
            return False
        stones = [member for member in self._members if member.is_stone]
        ahead = sum(self._gap(candidate, stone) > 0 for stone in stones)
        return ahead < self._population.settings.archive

    def share(self) -> float:
        """The share of proposals that should start from the archive now."""
        population = self._population
        largest = _LARGEST_SHARE if len(population.frontier().members) == 1 else _LARGEST_SHARE_BESIDE_A_FRONTIER
        if self._stones_that_paid():
            return largest
        if population.proposals < _FIRST_PROPOSALS and not population.duplicates_in_a_row:
            return 0.0
        stall = max(0, population.plateau + 1 - _MISSES_BEFORE_TIES)
        return largest * stall / (stall + 2)

    def draw(self, rng: random.Random) -> str:
        """Draw among the best candidates that are not exhausted, favouring those that were tried least."""
        population = self._population
        candidates = self._candidates()
        fresh = [each for each in candidates if not self._is_exhausted(each)][: population.settings.archive]
        if not fresh:
            return rng.choice(candidates).id
        reach = self._reach(fresh)
        near = [each.id for each in fresh if self._gap(each, fresh[0]) <= reach]
        return rng.choices(near, [(1 + population.tries.get(id, 0)) ** -2 for id in near])[0]

    def _candidates(self) -> list[Candidate]:
        """The possible parents, best first and then newest first. Rejected ones count, so the search can widen."""
        population = self._population
        rejected = islice(reversed(list(population.rejected.values())), _LATEST)
        distinct = {each.id: each for each in chain(self._members, rejected, [population.leader])}
        excess = self._goals.excess
        allowed = excess(population.leader.metrics)
        within_limits = [each for each in distinct.values() if excess(each.metrics) <= allowed]
        return sorted(within_limits, key=lambda each: self._goals.rank(each.metrics), reverse=True)

    def _is_exhausted(self, candidate: Candidate) -> bool:
        """Whether proposals on this parent are mostly duplicates, or very many."""
        tries = self._population.tries.get(candidate.id, 0)
        duplicates = self._population.duplicates.get(candidate.id, 0)
        return duplicates >= tries - duplicates + _SPARE_DUPLICATES or tries >= _MOST_TRIES

    def _reach(self, fresh: Sequence[Candidate]) -> float:
        """How far a parent may be behind the best fresh candidate."""
        leader = self._population.leader
        if self._gap(fresh[0], leader) == 0 and not self._needs_near_misses():
            return 0.0
        if self._gainers:
            return _NEAR * self._usual_gain()
        return median(self._gap(each, leader) for each in fresh)

    def _needs_near_misses(self) -> bool:
        """Whether a near miss has led to a gain, or the wait for one is unusually long.

        On a smooth problem gains merely get rarer, and a proposal on a near miss is wasted.
        """
        members = self._population.members
        if any(self._gap(stone, members[stone.parents[0]]) > 0 for stone in self._stones_that_paid()):
            return True
        tickets = sorted(gainer.ticket or 0 for gainer in self._gainers)
        longest_wait = max((later - earlier for earlier, later in pairwise(tickets)), default=0)
        return self._population.plateau >= max(PLATEAU, 2 * longest_wait)

    def _stones_that_paid(self) -> list[Candidate]:
        parents = (self._population.members[gainer.parents[0]] for gainer in self._gainers)
        return [parent for parent in parents if parent.is_stone]

    def _usual_gain(self) -> float:
        members = self._population.members
        return median(abs(self._gap(members[gainer.parents[0]], gainer)) for gainer in self._gainers)

    def _gap(self, candidate: Candidate, best: Candidate) -> float:
        """How far a candidate is behind another on the first objective. A rounding error counts as zero."""
        first = self._goals.first
        own = candidate.metrics[first.name]
        other = best.metrics[first.name]
        return 0.0 if math.isclose(own, other, rel_tol=1e-12) else first.gain(own, other)
