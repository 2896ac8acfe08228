"""Plain hill climbing."""

import random

from ramet.records.candidate import Candidate
from ramet.search.strategy import Admission, Population, Room, Variation

_PAIRS = 3


class Greedy:
    """Always builds on the leader, and keeps a candidate only if it measures better."""

    def parent(self, population: Population, rng: random.Random) -> str:
        return population.leader.id

    def operator(self, population: Population, misses: int, rng: random.Random) -> Variation:
        return "structural" if rng.random() < population.settings.structural else "mutate"

    def pairs(self, population: Population, room: Room) -> int:
        return _PAIRS if room.has_ample_pairs else 1

    def admit(self, population: Population, candidate: Candidate, rival: Candidate) -> Admission:
        rank = population.goals.rank
        if rank(candidate.metrics) > rank(population.leader.metrics):
            return "lead"
        return "keep" if candidate.outcome.gained or candidate.operator == "import" else "reject"

    def measure_next(self, population: Population, room: Room, rng: random.Random) -> None:
        return None
