"""Estimating an evaluator's noise from repeated runs of the baseline."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from ramet.config.model import Config, Objective
from ramet.records.measurement import Metrics, Scores
from ramet.records.proof import Calibration
from ramet.records.ticket import NoiseScale

FEWEST_COMPARISONS = 3
"""No change counts as settled on fewer pairs of runs, since one or two may be outliers."""


def spread(samples: Sequence[float]) -> float:
    """The standard deviation, from successive differences so that slow drift does not inflate it."""
    steps = [(b - a) * (b - a) for a, b in pairwise(samples)]
    return math.sqrt(fmean(steps) / 2) if steps else 0.0


def case_noise(runs: Sequence[Scores]) -> Metrics:
    """For each objective, the standard deviation of a run's mean that the cases' own noise accounts for."""
    cases = list(runs[0])
    noise = {}
    for name in runs[0][cases[0]]:
        spreads = (spread([run[case][name] for run in runs]) for case in cases)
        noise[name] = math.hypot(*spreads) / len(cases)
    return noise


def baseline_deviation(calibration: Calibration, name: str) -> float:
    """The baseline's standard deviation without load: the larger of the estimates from its runs and from its cases."""
    return max(spread([sample[name] for sample in calibration.samples]), calibration.case_noise.get(name, 0.0))


def noise_scale(objective: Objective, level: float, deviation: float) -> NoiseScale:
    """Build the NoiseScale of an objective whose values have the mean `level` and this standard deviation."""
    size = abs(level)
    worthwhile = (objective.min_gain or 0) * size or min(2 * deviation, max(size / 10, 0.7 * deviation))
    return NoiseScale(math.sqrt(2) * deviation, worthwhile)


def noise_scales(config: Config, calibration: Calibration, at: Metrics | None) -> dict[str, NoiseScale]:
    """Each objective's noise scale, from the noisier of the baseline's quiet and loaded runs."""
    if calibration.deterministic:
        return {}
    scales = {}
    for objective in config.objectives:
        name = objective.name
        quiet = [sample[name] for sample in calibration.samples]
        loaded = [sample[name] for sample in calibration.loaded_samples]
        deviation = max(baseline_deviation(calibration, name), spread(loaded))
        level = at[name] if at else fmean(quiet)
        if config.timed and fmean(quiet):  # a timing's noise is proportional to its value
            deviation *= abs(level / fmean(quiet))
        scales[name] = noise_scale(objective, level, deviation)
    return scales
