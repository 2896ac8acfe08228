"""The default strategy."""

import random

from ramet.records.candidate import Candidate
from ramet.search import pairing
from ramet.search.archive import Archive
from ramet.search.frontier import leads_a_case
from ramet.search.simplicity import wins_a_tie
from ramet.search.strategy import Admission, Merge, Population, Room, Variation, Work

_BOLDER_PER_MISS = 0.15
_BOLDEST = 0.7


class Auto:
    """Builds on the frontier, admits what shows a gain, merges separate gains, and widens when progress stalls.

    It keeps ties and near misses as stepping stones, and widens by drawing parents from those.

    Under noise no change has to show a gain alone. All are admitted as undecided, and measured in combinations.
    """

    def parent(self, population: Population, rng: random.Random) -> str:
        if population.deterministic:
            archive = Archive(population)
            if (share := archive.share()) and rng.random() < share:
                return archive.draw(rng)
        return population.frontier().draw(rng)

    def operator(self, population: Population, misses: int, rng: random.Random) -> Variation:
        share = population.settings.structural
        if share:  # misses raise the share, unless the user has set it to zero
            share = max(share, min(_BOLDEST, share + _BOLDER_PER_MISS * misses))
        return "structural" if rng.random() < share else "mutate"

    def pairs(self, population: Population, room: Room) -> int:
        return int(room.has_ample_pairs)

    def admit(self, population: Population, candidate: Candidate, rival: Candidate) -> Admission:
        if not population.deterministic:
            return "keep" if candidate.is_git_merge else "undecided"
        rank = population.goals.rank
        if rank(candidate.metrics) > rank(population.leader.metrics) or wins_a_tie(candidate, population.leader):
            return "lead"
        if _shows_a_gain(population, candidate, rival):
            return "keep"
        if candidate.metrics == rival.metrics or Archive(population).has_room_for(candidate):
            return "stone"
        return "reject"

    def measure_next(self, population: Population, room: Room, rng: random.Random) -> Work | None:
        if population.deterministic:
            return _merge(population, room)
        from ramet.search import stacking  # it loads NumPy and SciPy

        return stacking.measure_next(population.pool(), room, rng)


def _merge(population: Population, room: Room) -> Merge | None:
    merges = len(population.merged)
    if not population.settings.merge or merges >= population.proposals + population.imports + population.further:
        return None
    frontier = population.frontier().members
    taken = set(frontier).union(*(group for group in population.merged if len(group) == 2))
    outsiders = [id for id, member in population.members.items() if id not in taken and member.outcome.gained]
    if not population.cases:
        batch = pairing.batch_to_merge(population.leader.id, outsiders, population.ancestry, population.merged)
        if _can_save_up(population, room, batch):
            outsiders = []
        elif len(batch) > 1:
            return Merge(population.leader.id, batch[0], tuple(batch[1:]))
    pair = next(pairing.merge_pairs(frontier, outsiders[::-1], population.ancestry, population.merged), None)
    if pair is None:
        return None
    # Pairs without the leader are many, so they get at most one merge for two proposals.
    is_due = room.proposals != 0 and 2 * merges < population.proposals
    return Merge(*pair) if pair[0] == population.leader.id or is_due else None


def _can_save_up(population: Population, room: Room, batch: list[str]) -> bool:
    """Whether the gains that the leader lacks can wait for more, so that one evaluation measures them all."""
    if any(_is_urgent(population, population.members[id]) for id in batch):
        return False
    merges = sum(member.is_git_merge for member in population.members.values())
    return not room.is_batch_due(merges, population.proposals)


def _is_urgent(population: Population, gain: Candidate) -> bool:
    """Whether seats should build on this gain at once, or may be needed to join it with the leader."""
    return gain.operator == "import" or gain.target is not None or bool(population.settings.population)


def _shows_a_gain(population: Population, candidate: Candidate, rival: Candidate) -> bool:
    goals = population.goals
    if candidate.operator == "import":  # the user chose it
        return True
    if candidate.outcome.gained or goals.excess(candidate.metrics) < goals.excess(rival.metrics):
        return True
    gained_on_train = candidate.outcome.gained_on_train and bool(population.cases.val)
    if gained_on_train and goals.rank(candidate.metrics) >= goals.rank(rival.metrics):
        return True
    gainers = [member for member in population.members.values() if not (member.is_stone or member.breaks_a_limit)]
    return leads_a_case(candidate.outcome.scores, gainers, goals)
