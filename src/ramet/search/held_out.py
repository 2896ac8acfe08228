"""Judging whether a gain that the search saw is there in the proof too."""

import math
from collections.abc import Sequence
from statistics import fmean

from ramet.config.model import Objective
from ramet.records.proof import Carried, Estimate
from ramet.search import inference

MOST_PAIRS = 6
_PAIRS_TO_CONFIRM = 2
_PAIRS_TO_REFUTE = 3
_NEXT_TO_NOTHING = 0.05
"""As a share of the gain that the search saw."""


def relative_gain(objective: Objective, before: float, after: float) -> float:
    """The gain as a share of the larger value, which can be compared between workloads of different sizes."""
    larger = max(abs(before), abs(after))
    return objective.gain(before, after) / larger if larger else 0.0


def carries_over(
    objective: Objective, expected: float, pairs: Sequence[tuple[float, float]], *, is_exact: bool
) -> Carried:
    """What these values, without and with a change, say of it. `expected` is its relative gain in the search."""
    gains = [relative_gain(objective, before, after) for before, after in pairs]
    negligible = _NEXT_TO_NOTHING * expected
    if is_exact:
        return "gains" if fmean(gains) > negligible else "idle"
    if len(gains) >= _PAIRS_TO_CONFIRM and min(gains) >= expected / 2:
        return "gains"
    if len(gains) < _PAIRS_TO_REFUTE:
        return "unclear"
    rising = objective.model_copy(update={"direction": "max"})
    low, high = inference.estimate(rising, [[0.0]] * len(gains), [[gain] for gain in gains]).interval or (-1, 1)
    if low > negligible:
        return "gains"
    is_plainly_less = high < expected / 2 and fmean(gains) < 2 * negligible
    return "idle" if is_plainly_less else "unclear"


def falls_far_short(objective: Objective, before: float, after: float, proven: Estimate) -> bool:
    """Whether the proof found under half the gain of the search's values, and its interval rules out the whole."""
    at_best = proven.interval[1] if proven.interval else proven.gain
    best_value = proven.baseline + (at_best if objective.direction == "max" else -at_best)
    changes = [(before, after), (proven.baseline, proven.value), (proven.baseline, best_value)]
    if all(value > 0 for change in changes for value in change):  # 100 times faster is far more than 3 times
        changes = [(math.log(old), math.log(new)) for old, new in changes]
    searched, found, most = (objective.gain(old, new) for old, new in changes)
    return found < searched / 2 and most < searched
