"""How much of many small gains Ramet delivers under noise, beside a loop that keeps a change if it measures better.

    python benchmarks/stacking.py [--runs 100] [--first-seed 0] [--effect 0.025] [ROW ...]

The seat is simulated, and so is the timing; benchmarks/simulation.py says what is Ramet's own code. Ramet's evaluations
include preflight and proof, and it delivers nothing unless the proof succeeds. docs/results.md has the figures.

The loop gives each change an equal share of the runs, keeps it if its mean beats the best so far, and proves nothing.
Its second variant spends half of those runs on the best version so far.

Ramet's constants were tuned on seeds from 100,000, with mean effects of 2.2 to 3%, and the figures use seeds from 0.
Those of the row `5%-100` were looked at once before the last tuning, so that row is not fully independent.
"""

import argparse
import math
import random
from dataclasses import dataclass
from statistics import fmean, stdev

from simulation import Run, World

CHANGES = 40
DRIFT = 0.005
"""The standard deviation of the step that the machine's speed takes at each run."""


@dataclass(frozen=True)
class Setting:
    noise: float
    evaluations: int
    entangled: bool = False
    """Whether a third of the changes need or exclude an earlier one."""
    outliers: float = 0.0
    """The share of runs that take up to twice as long."""


SETTINGS = {
    "5%-100": Setting(0.05, 100),
    "5%-300": Setting(0.05, 300),
    "1%-300": Setting(0.01, 300),
    "10%-300": Setting(0.10, 300),
    "5%-300-entangled": Setting(0.05, 300, entangled=True),
    "5%-300-outliers": Setting(0.05, 300, outliers=0.05),
}


class SmallChanges(World):
    """40% of the changes save time and 30% cost time, by exponentially distributed shares. The rest do nothing.

    A quarter of the gains overlap in twos, so that only the larger of the two counts.
    """

    def __init__(self, setting, effect, seed):
        rng = random.Random(f"world {seed}")
        self._setting = setting
        self._rng = random.Random(f"noise {seed}")
        self._speed = 0.0
        signs = rng.choices((1, -1, 0), (4, 3, 3), k=CHANGES)
        self._effects = [sign * rng.expovariate(1 / effect) for sign in signs]
        gains = [edit for edit in range(CHANGES) if signs[edit] > 0]
        self._overlaps = _in_twos(rng.sample(gains, 2 * round(len(gains) / 8)))
        free = sorted(set(range(CHANGES)).difference(*self._overlaps))
        links = _in_twos(rng.sample(free, 2 * (CHANGES // 3))) if setting.entangled else []
        self._links = [(*link, rng.choice(("needs", "excludes")), rng.choice(("git", "check"))) for link in links]

    def gain(self, edits):
        """The logarithm of the speed-up."""
        counted_twice = (min(self._effects[a], self._effects[b]) for a, b in self._overlaps if {a, b} <= edits)
        return sum(self._effects[edit] for edit in edits) - sum(counted_twice)

    def available(self):
        best = {edit for edit in range(CHANGES) if self._effects[edit] > 0}
        for older, newer, kind, _ in self._links:
            choices = [set(), {older}, {older, newer} if kind == "needs" else {newer}]
            best = (best - {older, newer}) | max(choices, key=self.gain)
        return self.gain(best)

    def useless(self, edits):
        """How many of these edits could go without loss, one after the other."""
        left = set(edits)
        for edit in sorted(edits, reverse=True):
            if self.works(left - {edit}) and self.gain(left - {edit}) >= self.gain(left) - 1e-12:
                left.remove(edit)
        return len(edits) - len(left)

    def works(self, edits):
        return self.merges(edits) and self.passes_check(edits)

    def merges(self, edits):
        return self._allows(edits, "git")

    def passes_check(self, edits):
        return self._allows(edits, "check")

    def scores(self, edits, cases):
        rng = self._rng
        self._speed += rng.gauss(0, DRIFT)
        seconds = math.exp(self._speed - self.gain(edits) + rng.gauss(0, self._setting.noise))
        if rng.random() < self._setting.outliers:
            seconds *= 1 + rng.random()
        return dict.fromkeys(cases, seconds)

    def _allows(self, edits, judge):
        links = (link for link in self._links if link[3] == judge and link[1] in edits)
        return all((older in edits) == (kind == "needs") for older, _, kind, _ in links)


def _in_twos(items):
    return [tuple(sorted(two)) for two in zip(items[::2], items[1::2], strict=True)]


def keep_if_better(world, evaluations, *, remeasure):
    """Each change gets an equal share of the runs. With `remeasure`, half of them go to the best version so far."""
    runs = max(1, evaluations // (2 * CHANGES) if remeasure else evaluations // (CHANGES + 1))

    def seconds(edits):
        return fmean(world.scores(edits, [""])[""] for _ in range(runs))

    kept = frozenset()
    best = seconds(kept)
    for edit in range(CHANGES):
        if world.works(edits := kept | {edit}):
            if remeasure:
                best = seconds(kept)
            if (measured := seconds(edits)) < best:
                kept = edits
                best = measured
    return kept


def compare(name, seeds, effect=0.025):
    """The figures of one row: means over the seeds."""
    setting = SETTINGS[name]
    budget = {"proposals": CHANGES, "evaluations": setting.evaluations}
    shares = {"ramet": [], "stored": [], "remeasured": []}
    delivered = useless = evaluations = 0
    for seed in seeds:
        world = SmallChanges(setting, effect, seed)
        result = Run(world, seed, objectives=[{"name": "score", "direction": "min"}], budget=budget).search_and_prove()
        assert world.works(result.edits) and result.evaluations <= setting.evaluations
        shares["ramet"].append(world.gain(result.delivered) / world.available())
        delivered += len(result.delivered)
        useless += world.useless(result.delivered)
        evaluations += result.evaluations
        for loop in ("stored", "remeasured"):
            kept = keep_if_better(SmallChanges(setting, effect, seed), setting.evaluations, remeasure=loop != "stored")
            shares[loop].append(world.gain(kept) / world.available())
    return {name: fmean(values) for name, values in shares.items()} | {
        "error": stdev(shares["ramet"]) / math.sqrt(len(seeds)),
        "useless": useless / max(1, delivered),
        "evaluations": evaluations / len(seeds),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(SETTINGS).replace("%", "%%"))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--effect", type=float, default=0.025, help="the mean size of a gain or loss")
    options = parser.parse_args()
    if options.runs < 2 or not set(options.rows) <= set(SETTINGS):
        parser.error("give at least two runs, and only rows that --help lists")
    print("| Row | Ramet | Idle or harmful | Evaluations | Keep-if-better | The same, remeasuring |")
    print("|---" * 6 + "|")
    for name in options.rows or SETTINGS:
        row = compare(name, range(options.first_seed, options.first_seed + options.runs), options.effect)
        print(
            f"| {name} | {row['ramet']:.0%} ± {row['error']:.1%} | {row['useless']:.0%} | {row['evaluations']:.0f} "
            f"| {row['stored']:.0%} | {row['remeasured']:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
