"""The proof's statistics.

A unit is a pair of runs, or a test case with its repeats averaged. A gain is proven if its interval lies above zero and
its one-sided p-value is within the proof's level. The interval is a paired t interval, and the p-value is the larger of
the t test's and an exact sign-flip test's. Pass/fail units get Bonett and Price's interval and McNemar's exact test.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from ramet.config.model import Objective
from ramet.records.measurement import exact_mean
from ramet.records.proof import Estimate
from ramet.records.ticket import NoiseScale

ERROR_BUDGET = 0.025
"""The chance of any false `improved` among all the proofs of one run."""

TAIL = 0.025
"""The chance that a 95% interval misses on one given side."""

USUAL_PAIRS = 16
USUAL_REPEATS = 8
"""Under noise: the runs of each side on the test cases. Several are needed to detect noise common to a whole run."""

MOST_PAIRS = 100
_ERRORS_TO_CONFIRM = 4.0
_MOST_FLIPPED = 32
FEWEST_RUNS_TO_TEST = 4
_ROUNDING = 1e-9

Table = Sequence[Sequence[float]]
"""One row per independent sample (a test case or a pair), with a column for each repeat."""


def alpha(number: int) -> float:
    """The significance level of a run's `number`th proof, counting from 1. The levels sum to ERROR_BUDGET."""
    return ERROR_BUDGET / (number * (number + 1))


def fewest_units(number: int) -> int:
    """The fewest samples with which a sign test can reach the `number`th proof's significance level."""
    return math.ceil(-math.log2(alpha(number)))


def pairs_needed(scale: NoiseScale) -> int:
    """How many pairs a proof needs to confirm a gain of `scale.worthwhile` nine times in ten."""
    needed = (3.5 * scale.noise / scale.worthwhile) ** 2 + 3 if scale.noise else 0
    return min(MOST_PAIRS, max(USUAL_PAIRS, math.ceil(needed)))


def pairs_to_confirm(gain: float, noise: float) -> int:
    """How many pairs a proof needs to confirm this gain about 19 times in 20, given the noise of a pair."""
    if gain <= noise * _ERRORS_TO_CONFIRM / math.sqrt(MOST_PAIRS):
        return MOST_PAIRS
    return min(MOST_PAIRS, math.ceil((_ERRORS_TO_CONFIRM * noise / gain) ** 2) + 3)


def detectable_gain(noise: float, pairs: int) -> float:
    """The gain that a first proof of this size confirms nine times in ten."""
    if not noise:  # scipy takes long to import, and an exact evaluator never needs it
        return 0.0
    from scipy.special import stdtrit

    return float(stdtrit(pairs - 1, 1 - alpha(1)) + stdtrit(pairs - 1, 0.9)) * noise / math.sqrt(pairs)


def estimate(
    objective: Objective, before: Table, after: Table, *, pass_fail: bool = False, tail: float = TAIL
) -> Estimate:
    """Estimate the gain from paired samples, with a one-sided p-value and an interval that has `tail` on each side."""
    table = [list(map(objective.gain, old, new)) for old, new in zip(before, after, strict=True)]
    gains = [exact_mean(row) for row in table]
    gain = exact_mean(gains)
    noisy = any(map(_differ, table))
    baseline, value = (exact_mean([exact_mean(row) for row in side]) for side in (before, after))
    if len(gains) == 1:
        return Estimate(baseline, value, gain, None, _sign_test(gains))
    if pass_fail:
        (low, high) = _paired_proportions(gains, tail)
        p_value = _sign_test(gains)
        if noisy:
            reach, p_of_mean = _test_mean(table, gains, tail)
            low = min(low, gain - reach)
            high = max(high, gain + reach)
            p_value = max(p_value, p_of_mean)
        return Estimate(baseline, value, gain, (max(-1.0, low), min(1.0, high)), p_value)
    if not noisy and not _differ(gains):
        return Estimate(baseline, value, gain, (gain, gain), _sign_test(gains))
    reach, p_value = _test_mean(table, gains, tail)
    return Estimate(baseline, value, gain, (gain - reach, gain + reach), max(p_value, _flip_test(gains)))


def is_pass_fail(before: Table, after: Table, *, by_case: bool) -> bool:
    """Whether the units are trials that pass or fail. Runs that always give the same 0 or 1 are exact instead."""
    binary = {value for row in (*before, *after) for value in row} <= {0.0, 1.0}
    varies = any(row != side[0] for side in (before, after) for row in side)
    return binary and (by_case or varies)


def is_proven(result: Estimate, level: float) -> bool:
    return result.interval is not None and result.interval[0] > 0 and result.p_value <= level


def t_test_p_value(gains: Sequence[float]) -> float:
    """The one-sided p-value of the t test alone."""
    if not _differ(gains):
        return float(gains[0] <= 0)
    return _t_test(fmean(gains), _variance(gains) / len(gains), len(gains) - 1, TAIL)[1]


def _test_mean(table: Table, gains: Sequence[float], tail: float) -> tuple[float, float]:
    """The half-width of the mean gain's interval, and its p-value.

    A slow moment or a lucky seed moves every case of a run at once, so their agreement says nothing about it.
    That shared noise is a variance component of its own, with Satterthwaite's degrees of freedom.
    """
    gain = fmean(gains)
    units = len(table)
    runs = len(table[0])
    own = _variance(gains) / units
    if not any(map(_differ, table)):
        return _t_test(gain, own, units - 1, tail)
    by_run = [fmean(column) for column in zip(*table, strict=True)]
    residual = sum(_variance([g - run for g, run in zip(row, by_run, strict=True)]) for row in table) / (units - 1)
    shared = max(0.0, _variance(by_run) - residual / units) / runs
    part = shared and shared / (own + shared)
    tests = [_t_test(gain, own + shared, 1 / ((1 - part) ** 2 / (units - 1) + part**2 / (runs - 1)), tail)]
    if runs >= FEWEST_RUNS_TO_TEST:  # the component is a rough estimate, so the runs must agree by themselves too
        tests.append(_t_test(gain, _variance(by_run) / runs, runs - 1, tail))
    return max(reach for reach, _ in tests), max(p_value for _, p_value in tests)


def _t_test(mean: float, variance: float, freedom: float, tail: float) -> tuple[float, float]:
    from scipy.special import stdtr, stdtrit

    if not (error := math.sqrt(variance)):
        return 0.0, float(mean <= 0)
    return float(stdtrit(freedom, 1 - tail)) * error, float(stdtr(freedom, -mean / error))


def _flip_test(gains: Sequence[float]) -> float:
    """The p-value of an exact sign-flip permutation test, which assumes no particular distribution of noise.

    Returns 0 if there are too many gains to enumerate, so that the t test, which is then close, decides alone.
    """
    import numpy as np

    moved = [gain for gain in gains if gain]
    if len(moved) > _MOST_FLIPPED:
        return 0.0
    halves = [np.zeros(1), np.zeros(1)]
    for index, gain in enumerate(moved):
        halves[index % 2] = np.concatenate([halves[index % 2], halves[index % 2] + gain])
    # Flipping a subset leaves the total at least as large exactly when that subset sums to zero or less.
    as_large = np.searchsorted(np.sort(halves[0]), _ROUNDING * sum(map(abs, moved)) - halves[1], side="right")
    return float(as_large.sum() / 2 ** len(moved))


def _sign_test(gains: Sequence[float]) -> float:
    return sign_test(sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains))


def sign_test(wins: int, losses: int) -> float:
    """The chance of at least this many wins in as many tosses of a fair coin."""
    if not (wins and losses):
        return 0.5**wins
    from scipy.special import bdtrc

    return float(bdtrc(wins - 1, wins + losses, 0.5))


def _paired_proportions(gains: Sequence[float], tail: float) -> tuple[float, float]:
    """Bonett and Price's interval for paired proportions: the normal interval after adding a win and a loss."""
    from scipy.special import ndtri

    padded = [*gains, 1.0, -1.0]
    gain = fmean(gains)
    centre = fmean(padded)
    reach = float(ndtri(1 - tail)) * math.sqrt(fmean((g - centre) ** 2 for g in padded) / len(padded))
    return min(gain, centre - reach), max(gain, centre + reach)


def _differ(values: Sequence[float]) -> bool:
    return max(values) - min(values) > _ROUNDING * abs(values[0])


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
