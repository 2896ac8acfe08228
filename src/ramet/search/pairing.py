"""Choosing candidates to recombine."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, combinations

from ramet.records.candidate import Candidate
from ramet.search.goals import Goals

Ancestry = Mapping[str, int]
"""For each candidate, a bit mask of the changes that it includes."""


def are_unrelated(one: str, other: str, ancestry: Ancestry) -> bool:
    """Whether each candidate includes a change that the other lacks."""
    return ancestry[one] | ancestry[other] not in (ancestry[one], ancestry[other])


def merge_pairs(
    frontier: Sequence[str], outsiders: Sequence[str], ancestry: Ancestry, tried: Collection[frozenset[str]]
) -> Iterator[tuple[str, str]]:
    """Yield the pairs that git has not tried to merge, those with the leader first. `frontier` starts with the leader.

    `outsiders` are the candidates that beat their own parent but are not on the frontier. Without a merge, their
    gains would be lost.
    """
    leader = frontier[0]
    others = frontier[1:]
    lacked = ~ancestry[leader]
    with_leader = ((leader, other) for other in (*others, *outsiders) if ancestry[other] & lacked)
    for pair in chain(with_leader, combinations(others, 2)):
        if are_unrelated(*pair, ancestry) and frozenset(pair) not in tried:
            yield pair


def batch_to_merge(
    leader: str, outsiders: Sequence[str], ancestry: Ancestry, tried: Collection[frozenset[str]]
) -> list[str]:
    """The outsiders to merge at once: those that the leader lacks, no other holds, and no merge has tried."""
    lacked = [id for id in outsiders if are_unrelated(leader, id, ancestry)]
    if not lacked:
        return []
    seen = frozenset().union(*tried)
    batch: list[str] = []
    for id in reversed(lacked):  # a candidate comes after those that it holds
        if id not in seen and all(are_unrelated(id, other, ancestry) for other in batch):
            batch.append(id)
    return batch


def discriminating_cases(one: Candidate, other: Candidate, goals: Goals, rng: random.Random) -> tuple[str, ...]:
    """Five cases on which to try a merge first: two where each parent leads, then ties, then any."""
    first = goals.first
    cases = rng.sample(list(one.outcome.scores), len(one.outcome.scores))
    gain = {c: first.gain(one.outcome.scores[c][first.name], other.outcome.scores[c][first.name]) for c in cases}
    chosen = [c for c in cases if gain[c] < 0][:2] + [c for c in cases if gain[c] > 0][:2]
    return tuple(dict.fromkeys([*chosen, *(c for c in cases if gain[c] == 0), *cases]))[:5]
