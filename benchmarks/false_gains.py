"""How often Ramet claims a gain that is not there, and misses one that is. docs/results.md has the figures.

    python benchmarks/false_gains.py [--runs 1000] [--first-seed 0] [SCENARIO ...]

The seat and the evaluator are simulated; benchmarks/simulation.py says what is Ramet's own code. Ramet has its default
settings, and `SCENARIOS` gives each row's noise and budget. Both sides of a pair get independent noise, so a shared
seed is of no help.

The `proof` rows prove one edit with no search, so 1.25% is the most false claims that they should show. Sampling moves
that by up to 0.7 points in 1,000 runs, and 1.3 in 300. "Idle edits" is the mean number of no-ops that were delivered
beside a proven gain.
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ramet.records.errors import RametError
from simulation import Run, World

MEAN, DEVIATION, PROPOSALS, TEST_CASES = 100.0, 5.0, 40, 20
EVALUATIONS_IN_A_RUN = 300
"""Drift reaches its full size after this many."""


def normal(rng):
    return rng.gauss(0, DEVIATION)


def heavy_tailed(rng):
    """Student's t with two degrees of freedom, whose variance is infinite."""
    return normal(rng) / math.sqrt(rng.expovariate(1))


@dataclass(frozen=True)
class Scenario:
    noise: Callable[[random.Random], float] = normal
    """Drawn once per evaluator run, so all its cases share it."""
    drift: float = 0.0
    gain: float = 0.0
    """That of one proposal, at a random place among the no-ops."""
    evaluations: int | None = None
    """The limit for the whole run."""
    repeats: int | None = None
    """If set, the proof is on test cases, each with normal noise of its own as well."""
    search: bool = True
    """Without the search, one edit goes straight to the proof."""
    failures: float = 0.0
    """The chance that any evaluator run fails."""
    own_failures: float = 0.0
    """The further chance that a run fails if its tree holds the one special edit."""
    fails_below: float = -math.inf
    """A run of a tree with that edit also fails if its noise is below this, and so hides its bad runs."""


SCENARIOS = {
    "no-op": Scenario(evaluations=150),
    "no-op-heavy-tails": Scenario(heavy_tailed, evaluations=150),
    "no-op-drift": Scenario(drift=0.2, evaluations=150),
    "gain-10": Scenario(gain=10, evaluations=150),
    "gain-10-heavy-tails": Scenario(heavy_tailed, gain=10, evaluations=300),
    "gain-5": Scenario(gain=5, evaluations=300),
    "proof-no-op": Scenario(search=False),
    "proof-no-op-cases": Scenario(repeats=4, search=False),
    "proof-gain-10-cases": Scenario(gain=10, repeats=4, search=False),
    "gain-50-flaky": Scenario(gain=50, failures=0.02),
    "gain-50-fails-half": Scenario(gain=50, failures=0.02, own_failures=0.5),
    "proof-gain-50-flaky": Scenario(gain=50, failures=0.02, search=False),
    "proof-gain-50-fails-tenth": Scenario(gain=50, own_failures=0.1, search=False),
    "proof-gain-50-fails-half": Scenario(gain=50, own_failures=0.5, search=False),
    "proof-no-op-hides-bad-runs": Scenario(fails_below=-1.5 * DEVIATION, search=False),
}


class OneGain(World):
    """Every edit does nothing, but for one."""

    def __init__(self, scenario, rng):
        self._scenario, self._rng, self._clock = scenario, rng, 0
        self.useful_edit = rng.randrange(PROPOSALS)

    def true_gain(self, edits):
        return self._scenario.gain * (self.useful_edit in edits)

    def _fails(self, edits, noise):
        scenario = self._scenario
        if scenario.failures and self._rng.random() < scenario.failures:
            return True
        if self.useful_edit not in edits:
            return False
        return noise < scenario.fails_below or (scenario.own_failures and self._rng.random() < scenario.own_failures)

    def scores(self, edits, cases):
        scenario, rng = self._scenario, self._rng
        self._clock += 1
        pace = 1 + scenario.drift * self._clock / EVALUATIONS_IN_A_RUN
        noise = scenario.noise(rng)
        if self._fails(edits, noise):
            return None
        score = (MEAN + self.true_gain(edits) + noise) * pace
        return {case: score + (normal(rng) if case else 0.0) for case in cases}


def one_run(scenario, seed, name):
    world = OneGain(scenario, random.Random(f"{name} {seed}"))
    cases = {"train": ["t"], "test": [f"u{n}" for n in range(TEST_CASES)]} if scenario.repeats else {}
    budget = {"proposals": PROPOSALS, "evaluations": scenario.evaluations}
    run = Run(world, seed, cases=cases, budget=budget, proof={"repeats": scenario.repeats})
    result = run.search_and_prove() if scenario.search else run.prove_alone(world.useful_edit)
    tally = Counter(evaluations=result.evaluations)
    if proof := result.proof:
        truth = world.true_gain(result.edits)
        if proof.estimates:
            low, high = proof.estimates["score"].interval
            tally.update(proofs=1, covered=low <= truth <= high, pairs=proof.pairs)
        tally.update({"proven" if truth else "false": proof.improved})
        if truth and proof.improved:
            tally.update(idle=len(result.edits) - 1)
    return tally


def simulate(name, seeds):
    """Counts over all the runs."""
    scenario, tally = SCENARIOS[name], Counter()
    for seed in seeds:
        tally.update(runs=1)
        try:
            tally.update(one_run(scenario, seed, name))
        except RametError:  # the baseline failed so often that the run was refused or stopped
            tally.update(stopped=1)
    return tally


def describe(name, tally):
    scenario, runs = SCENARIOS[name], tally["runs"]
    proven = f"{tally['proven'] / runs:.1%}" if scenario.gain else ""
    idle = f"{tally['idle'] / tally['proven']:.2f}" if tally["proven"] and scenario.search else ""
    moving = scenario.drift and scenario.gain  # the true gain grows with the drift, so there is no one value to cover
    covered = f"{tally['covered'] / tally['proofs']:.1%}" if tally["proofs"] and not moving else ""
    pairs = f"{tally['pairs'] / tally['proofs']:.1f}" if tally["proofs"] else ""
    false, evaluations = f"{tally['false'] / runs:.1%}", round(tally["evaluations"] / runs)
    cells = (name, false, proven, idle, tally["proofs"], covered, pairs, evaluations)
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    if options.runs < 1 or not set(options.scenarios) <= set(SCENARIOS):
        parser.error(f"give at least one run, and scenarios among: {', '.join(SCENARIOS)}")
    print("| Scenario | False `improved` | Gain proven | Idle edits | Proofs | Interval covers | Pairs | Evaluations |")
    print("|---" * 8 + "|")
    for name in options.scenarios or SCENARIOS:
        print(describe(name, simulate(name, range(options.first_seed, options.first_seed + options.runs))), flush=True)


if __name__ == "__main__":
    main()
