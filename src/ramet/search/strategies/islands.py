"""The island model, as in FunSearch, OpenEvolve and ShinkaEvolve."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence

from ramet.records.candidate import Candidate
from ramet.search.strategies.auto import Auto
from ramet.search.strategy import Admission, Population, Room, Work


class Islands(Auto):
    """Separate populations take proposals in turn. Every so often, each sends its best to the next in a ring.

    Under noise, changes are admitted and stacked as `Auto` does it, and the islands only choose the parents.
    """

    default_islands = 4

    def parent(self, population: Population, rng: random.Random) -> str:
        return self.choose(self._residents(population, population.proposals), rng).id

    def pairs(self, population: Population, room: Room) -> int:
        return 1  # a candidate needs results of its own to be ranked

    def admit(self, population: Population, candidate: Candidate, rival: Candidate) -> Admission:
        admission = super().admit(population, candidate, rival)
        if admission not in ("stone", "reject"):
            return admission
        residents = self._residents(population, candidate.ticket or 0)
        survivors = self.survivors(population, _best_first(population, [candidate, *residents]))
        return "stone" if any(each is candidate for each in survivors) else "reject"

    def measure_next(self, population: Population, room: Room, rng: random.Random) -> Work | None:
        return None if population.deterministic else super().measure_next(population, room, rng)

    def survivors(self, population: Population, ranked: Sequence[Candidate]) -> Sequence[Candidate]:
        """Which of an island's candidates stay on it. They come, and are returned, best first."""
        return ranked[: population.settings.archive]

    def choose(self, ranked: Sequence[Candidate], rng: random.Random) -> Candidate:
        return rng.choices(ranked, [place**-2 for place in range(1, len(ranked) + 1)])[0]

    def _residents(self, population: Population, proposal: int) -> Sequence[Candidate]:
        """The candidates on a proposal's island, best first. The history is replayed, as a strategy has no state."""
        settings = population.settings
        count = settings.islands or self.default_islands
        arrivals: defaultdict[tuple[int, int], list[Candidate]] = defaultdict(list)
        last_epoch = population.proposals // settings.migration_interval
        epoch = 0
        for member in population.members.values():
            if member.outcome.status in ("rejected-no-gain", "failed-evaluation"):  # dropped, or over a hard limit
                continue
            homes = range(count)  # what no seat wrote, such as the baseline, is on every island
            if member.ticket is not None:
                epoch = min(last_epoch, member.ticket // settings.migration_interval)
                homes = range(member.ticket % count, member.ticket % count + 1)
            for home in homes:
                arrivals[epoch, home].insert(0, member)
        islands: list[Sequence[Candidate]] = [[] for _ in range(count)]
        for epoch in range(last_epoch + 1):
            migrants = [island[: math.ceil(settings.migration_rate * len(island))] for island in islands]
            for home in range(count):
                present = [*arrivals[epoch, home], *islands[home], *migrants[home - 1]]
                islands[home] = self.survivors(population, _best_first(population, present))
        return islands[proposal % count]


def _best_first(population: Population, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Sort without repeats. Equal candidates keep their order, so a newcomer that is listed first displaces a tie."""
    distinct = {each.id: each for each in candidates}
    return sorted(distinct.values(), key=lambda each: population.goals.rank(each.metrics), reverse=True)
