"""Finding the benchmarks of a suite that a candidate made slower.

Each benchmark gets a paired t interval on the logarithms of its times, widened so that all intervals hold together.
While one looks slower, neither the search nor the proof stops before PAIRS_TO_DECIDE pairs, unless the budget runs out.
The search excuses a benchmark that is still faster than the baseline's best pass.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import geometric_mean, stdev

from ramet.records.benchmarks import BenchmarkChange, Timings
from ramet.records.measurement import Measurement

TOLERANCE = 1.02
"""A smaller ratio of times is no slowdown: the placement of code in memory alone can cause that much."""
PAIRS_TO_DECIDE = 8
"""How many pairs it takes to decide on a benchmark that looks slower."""

_ERROR_RATE = 0.05
_MOST_NAMED = 3


def compare(before: Sequence[Measurement], after: Sequence[Measurement]) -> dict[str, BenchmarkChange]:
    """Compare each benchmark over these pairs of passes. Empty if the evaluator is not a suite."""
    names = before[0].benchmarks if before else {}
    changes = {}
    for name in names:
        old = [run.benchmarks[name] for run in before]
        new = [run.benchmarks[name] for run in after]
        changes[name] = _change(old, new, _ERROR_RATE / len(names))  # Bonferroni's correction
    return changes


def suspects(changes: Mapping[str, BenchmarkChange], excused_below: Timings) -> dict[str, BenchmarkChange]:
    """The benchmarks that look slower, if only by chance, and that take longer than their time in `excused_below`."""
    return {
        name: change
        for name, change in changes.items()
        if change.value > TOLERANCE * change.baseline and change.value > excused_below.get(name, 0.0)
    }


def need_more_pairs(changes: Mapping[str, BenchmarkChange], pairs: int) -> bool:
    """Whether a proof that stopped after these pairs might overlook a slowdown."""
    return pairs < PAIRS_TO_DECIDE and bool(suspects(changes, {}))


def breach(changes: Mapping[str, BenchmarkChange]) -> str | None:
    """Describe how these results break the limit that no benchmark may get slower. None if they keep it."""
    ratios = {name: change.value / change.baseline for name, change in changes.items() if change.slower}
    if not ratios:
        return None
    worst_first = sorted(ratios, key=ratios.__getitem__, reverse=True)
    named = [f"{name} takes {ratios[name] - 1:.0%} longer" for name in worst_first[:_MOST_NAMED]]
    if len(ratios) > _MOST_NAMED:
        named.append(f"and {len(ratios) - _MOST_NAMED} more")
    return f"no benchmark may get slower, but {', '.join(named)}"


def fastest(runs: Sequence[Measurement]) -> Timings:
    """Each benchmark's best time in these passes."""
    return {name: min(run.benchmarks[name] for run in runs) for name in runs[0].benchmarks}


def _change(old: Sequence[float], new: Sequence[float], error_rate: float) -> BenchmarkChange:
    """A paired t interval on the logarithms of the times."""
    from scipy.special import stdtrit

    baseline = geometric_mean(old)
    value = geometric_mean(new)
    if len(old) < 2:
        return BenchmarkChange(baseline, value, None, slower=False)
    differences = [math.log(b) - math.log(a) for a, b in zip(old, new, strict=True)]
    error = stdev(differences) / math.sqrt(len(differences))
    reach = float(stdtrit(len(differences) - 1, 1 - error_rate / 2)) * error
    factor = math.exp(min(reach, 100))  # two pairs of a large suite could overflow
    ratio = value / baseline
    interval = (ratio / factor, ratio * factor)
    return BenchmarkChange(baseline, value, interval, slower=interval[0] > 1 and ratio > TOLERANCE)
