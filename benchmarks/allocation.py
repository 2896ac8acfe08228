"""What the bandit pays to reach a target gain, against taking turns. Simulated seats, the real allocation code."""

import argparse
import random
from collections import deque
from statistics import fmean

from ramet.search.allocation import SeatRecord, by_promise, by_weight

Seats = dict[str, tuple[float, float]]
"""Each seat's chance of a gain and its dollars per try."""

SCENARIOS: dict[str, Seats] = {
    "one good seat, equal prices": {"a": (0.05, 1), "b": (0.05, 1), "good": (0.5, 1), "d": (0.05, 1)},
    "one good seat, twice the price": {"a": (0.02, 1), "b": (0.02, 1), "good": (0.5, 2), "d": (0.02, 1)},
    "equal skill, one cheap seat": {"a": (0.3, 1), "b": (0.3, 1), "good": (0.3, 0.1), "d": (0.3, 1)},
    "four equal seats": {"a": (0.2, 1), "b": (0.2, 1), "c": (0.2, 1), "d": (0.2, 1)},
}
TARGET_GAIN = 20
WORKERS = 4


def cost_to_target(seats: Seats, seed: int, *, bandit: bool) -> float:
    """A gain is log-normal with median 1. Tries in progress at the end are paid for too."""
    world, draws = random.Random(seed), random.Random(-seed - 1)
    records = {name: SeatRecord() for name in seats}
    in_progress: deque[str] = deque()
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


def cost_ratio(seats: Seats, runs: int) -> float:
    bandit, turns = (fmean(cost_to_target(seats, seed, bandit=on) for seed in range(runs)) for on in (True, False))
    return bandit / turns


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    count = parser.parse_args().runs
    for title, scenario in SCENARIOS.items():
        print(f"{title}: {cost_ratio(scenario, count):.0%} of the cost of taking turns")
