"""How instruction counts and noisy timings together decide which changes are kept."""

import math
import random

import pytest

from ramet.config.model import Objective
from ramet.records.change import Count, Pair
from ramet.records.proof import Guide
from ramet.records.ticket import NoiseScale
from ramet.search.changes import ChangePool, Guidance
from ramet.search.experiments import next_experiment
from ramet.search.goals import Goals

NOISE = 0.15
GOALS = Goals([Objective(name="seconds", direction="min")], {"seconds": 1})
NOISES = {"seconds": NoiseScale(NOISE * math.sqrt(2), 0.1)}
GAINS = {f"gain{number}": (-0.03, -0.03) for number in range(8)}
LOSSES = {f"loss{number}": (0.03, 0.03) for number in range(8)}


def pool_of(changes, seed, meter="instructions", counted=1):
    """`changes` gives each one's effect on the guide and on the time, as logarithms."""
    rng = random.Random(seed)

    def run(stack):
        cpu = math.exp(sum(changes[id][0] for id in stack) + rng.gauss(0, 0.02))
        return {
            "seconds": cpu * math.exp(sum(changes[id][1] - changes[id][0] for id in stack) + rng.gauss(0, NOISE))
        }, cpu

    pairs = []
    for _ in range(50):
        one = frozenset(id for id in changes if rng.random() < 0.5)
        other = frozenset(changes) - one
        (before, cpu_before), (after, cpu_after) = run(one), run(other)
        pairs.append(Pair(one, other, before, after, cpu=(cpu_before, cpu_after) if meter == "cpu" else None))
    counts = {id: Count(frozenset(), 1, math.exp(effects[0]), number=counted) for id, effects in changes.items()}
    guide = Guide(meter, 1, 0.03 if meter == "cpu" else 0)
    guidance = Guidance(guide, {} if meter == "cpu" else counts)
    return ChangePool(list(changes), pairs, [], frozenset(), GOALS, NOISES, [1.0] * len(changes), guidance=guidance)


@pytest.mark.parametrize("meter", ["instructions", "cpu"])
@pytest.mark.parametrize("seed", range(3))
def test_a_guide_tells_small_gains_from_small_losses_and_the_time_corrects_it(meter, seed):
    blind_spots = {"threads": (0.02, -0.3), "waits": (-0.05, 0.25)}
    best = pool_of(GAINS | LOSSES | blind_spots, seed, meter).best
    assert len(best & GAINS.keys()) >= 7 and best - GAINS.keys() == {"threads"}


@pytest.mark.parametrize("seed", range(3))
def test_a_short_wait_shows_in_a_few_pairs_although_the_speed_of_the_machine_swings(seed):
    rng = random.Random(seed)
    pairs = []
    for _ in range(6):
        before, after = (math.exp(rng.gauss(0, NOISE)) for _ in range(2))
        seconds = ({"seconds": before + 0.1}, {"seconds": after + rng.uniform(0, 0.01)})
        pairs.append(Pair(frozenset(), frozenset(["no_sleep"]), *seconds, cpu=(before, after)))
    counts = {"no_sleep": Count(frozenset(), 1, 1.01)}
    guidance = Guidance(Guide("instructions", 1, 0, waiting_noise=0.02), counts)
    pool = ChangePool(["no_sleep"], pairs, [], frozenset(), GOALS, NOISES, [1.0], guidance=guidance)
    assert pool.best == {"no_sleep"}


def test_the_estimate_of_a_stack_follows_its_own_count_and_not_the_sum_of_its_changes():
    """Each halves the work, but only with the other."""
    both = frozenset("ab")
    counts = {id: Count(both - {id}, 100, 50) for id in both}
    guidance = Guidance(Guide("instructions", 100, 0), counts, {both: 50})
    pool = ChangePool("ab", [], [], frozenset(), GOALS, NOISES, [1.0] * 2, guidance=guidance)
    assert pool.predict(both)["seconds"] == pytest.approx(0.5)


def test_a_change_whose_timing_contradicts_its_count_is_counted_again_but_not_for_ever():
    changes = GAINS | {"pays_with_the_others": (0.09, -0.15)}
    assert "pays_with_the_others" in pool_of(changes, 0).to_recount()
    assert pool_of(changes, 0, counted=3).to_recount() == []


@pytest.mark.parametrize("seed", range(3))
def test_large_changes_that_do_not_add_up_are_timed_alone_and_keep_their_counts(seed):
    """`a` and `b` each cost 30% alone, and save 20% together. `threads` adds instructions and saves time."""
    rng = random.Random(seed)

    def work(stack):
        together = {0: 1, 1: 1.3, 2: 0.8}[len(stack & {"a", "b"})]
        return together * 1.2 ** ("threads" in stack) * 1.6 ** ("slow" in stack) * 0.97 ** len(stack & GAINS.keys())

    def timed(*sides):
        seconds = [work(side) * 0.5 ** ("threads" in side) * math.exp(rng.gauss(0, 0.05)) for side in sides]
        return Pair(*sides, *({"seconds": each} for each in seconds))

    ids = ["a", "b", "threads", "slow", *GAINS]
    bases = {id: frozenset("ab") - {id} for id in ids}
    counts = {id: Count(base, work(base), work(base | {id})) for id, base in bases.items()}
    guidance = Guidance(Guide("instructions", 1, 0), counts)
    pairs = [timed(frozenset("b"), frozenset(["a", "gain0"])), timed(frozenset(), frozenset(["a", "slow"]))]
    while len(pairs) < 40:
        pool = ChangePool(ids, pairs, [], frozenset(), GOALS, NOISES, [1.0] * len(ids), guidance=guidance)
        if not (sides := next_experiment(pool, rng)):
            break
        moved = sides[0] ^ sides[1]
        assert len(moved) == 1 or moved <= GAINS.keys()
        pairs.append(timed(*sides))
    assert pool.best == set(ids) - {"slow"}
