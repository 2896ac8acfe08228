"""What the bandit pays to reach a target gain, against taking turns. Simulated seats, the real allocation code."""

import random
from collections import deque
from statistics import fmean

from ramet.search.allocation import SeatRecord, by_promise, by_weight

# Each seat's chance of a gain, and its dollars per try.
SCENARIOS = {
    "one good seat, equal prices": {"a": (0.05, 1), "b": (0.05, 1), "good": (0.5, 1), "d": (0.05, 1)},
    "one good seat, twice the price": {"a": (0.02, 1), "b": (0.02, 1), "good": (0.5, 2), "d": (0.02, 1)},
    "equal skill, one cheap seat": {"a": (0.3, 1), "b": (0.3, 1), "good": (0.3, 0.1), "d": (0.3, 1)},
    "four equal seats": {"a": (0.2, 1), "b": (0.2, 1), "c": (0.2, 1), "d": (0.2, 1)},
}
TARGET_GAIN = 20
WORKERS = 4


def cost_to_target(seats, seed, *, bandit):
    """A gain is log-normal with median 1. Tries in progress at the end are paid for too."""
    world, draws = random.Random(seed), random.Random(-seed - 1)
    records = {name: SeatRecord() for name in seats}
    in_progress = deque()
    while sum(record.gain for record in records.values()) < TARGET_GAIN:
        while len(in_progress) < WORKERS:
            order = (
                by_promise(records, draws, use_clock=True) if bandit else by_weight(records, dict.fromkeys(seats, 1))
            )
            records[order[0]].drawn += 1
            records[order[0]].pending += 1
            in_progress.append(order[0])
        chance, usd = seats[name := in_progress.popleft()]
        records[name].pending -= 1
        records[name].add_try(world.lognormvariate(0, 0.5) * (world.random() < chance), usd, seconds=60)
    return sum(record.drawn * seats[name][1] for name, record in records.items())


def cost_ratio(seats, runs):
    bandit, turns = (fmean(cost_to_target(seats, seed, bandit=on) for seed in range(runs)) for on in (True, False))
    return bandit / turns


def test_the_bandit_reaches_a_gain_for_less_than_taking_turns():
    ratios = {title: cost_ratio(seats, 100) for title, seats in SCENARIOS.items()}
    assert ratios.pop("four equal seats") < 1.15
    assert max(ratios.values()) <= 0.6, ratios
