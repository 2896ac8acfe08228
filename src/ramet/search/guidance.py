"""Estimating effects on a noisy time with the help of a quieter meter, the guide.

A change's effect is its effect on the guide plus remainders, which the guide cannot see. One is in CPU time, as from
the use of caches. The other is in waiting and threads. Each is fitted to the timed pairs, and is zero for most changes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from ramet.records.change import Count, Pair
from ramet.records.proof import Guide
from ramet.search.effects import Array, Effects, Evidence, Scale, fit

SHARE_WITHOUT_REMAINDER = 0.8
_LEAST_COUNT_NOISE = 0.0005
"""Even an edit that does nothing moves a count by about this share, because it moves things in memory."""
_LEAST_WAITING_NOISE = 0.01
_TINY = 1e-12


@dataclass(frozen=True)
class Guided:
    """The effects on the time, and for each change the chance that the guide is wrong about it."""

    effects: Effects
    chance_of_remainder: Array
    chance_of_waiting: Array
    """The same for the remainder in waiting and threads, if that is fitted apart from the other."""


def fit_with_guide(
    guide: Guide, scale: Scale, timed: Evidence, pairs: Sequence[Pair], counts: Sequence[Count | None], odds: Array
) -> Guided:
    """`timed` is the evidence of `pairs`. `counts` has each change's latest count, if it has one."""
    if guide.meter == "cpu":
        cpu, waiting = _split(guide, scale, timed, pairs)
        on_cpu = fit(scale, replace(cpu, expected_noise=guide.noise), np.ones(len(odds)))
        return _with_remainder(on_cpu, waiting, odds)
    counted = _from_counts(guide, scale, counts)
    if guide.waiting_noise is None:
        return _with_remainder(counted, _unexplained(timed, counted), odds)
    cpu, waiting = _split(guide, scale, timed, pairs)
    guided = _with_remainder(counted, _unexplained(cpu, counted), odds)
    return replace(_with_remainder(guided.effects, waiting, odds), chance_of_remainder=guided.chance_of_remainder)


def _split(guide: Guide, scale: Scale, timed: Evidence, pairs: Sequence[Pair]) -> tuple[Evidence, Evidence]:
    """Split each pair's gain into that in CPU time and the rest, which comes from waiting and threads.

    Most noise falls on only one of the two, so an effect on the other shows in far fewer pairs.
    """
    rows = [number for number, pair in enumerate(pairs) if pair.cpu]
    gains = np.array([scale.gain(*pair.cpu) for pair in pairs if pair.cpu])
    cpu = replace(timed, contrasts=timed.contrasts[rows], gains=gains, weights=timed.weights[rows])
    noise = max(guide.waiting_noise or timed.expected_noise, _LEAST_WAITING_NOISE)
    return cpu, replace(cpu, gains=timed.gains[rows] - gains, expected_noise=noise)


def _unexplained(evidence: Evidence, known: Effects) -> Evidence:
    return replace(evidence, gains=evidence.gains - evidence.contrasts @ known.mean)


def _with_remainder(known: Effects, rest: Evidence, odds: Array) -> Guided:
    remainder = fit(known.scale, rest, odds, SHARE_WITHOUT_REMAINDER)
    chance = np.clip(remainder.chance_of_gain + remainder.chance_of_loss, _TINY, 1)
    noise = math.hypot(known.noise, remainder.noise)
    return Guided(replace(_sum(known, remainder, chance), noise=noise), chance, chance)


def _from_counts(guide: Guide, scale: Scale, counts: Sequence[Count | None]) -> Effects:
    """Take each count as it is. A difference of less than twice the noise probably means nothing."""
    noise = max(guide.noise, _LEAST_COUNT_NOISE)
    mean = np.array([scale.gain(count.without, count.including) if count else 0.0 for count in counts])
    chance_of_gain = ndtr(mean / noise - 2)
    return Effects(
        scale=scale,
        noise=noise,
        mean=mean,
        covariance=np.eye(len(counts)) * noise**2,
        deviation=np.full(len(counts), noise),
        chance_of_gain=chance_of_gain,
        chance_of_loss=ndtr(-mean / noise - 2),
        upside=chance_of_gain * np.maximum(mean, 0),
    )


def _sum(seen: Effects, remainder: Effects, chance: Array) -> Effects:
    """Add the two effects. A remainder that is not zero, which has this `chance`, is taken to be normal."""
    mean_if_any = remainder.mean / chance
    variance_if_any = (remainder.deviation**2 + remainder.mean**2) / chance - mean_if_any**2
    centre = seen.mean + mean_if_any
    deviation = np.sqrt(np.maximum(variance_if_any, _TINY) + seen.deviation**2)
    z = centre / deviation
    upside_if_any = centre * ndtr(z) + deviation * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return replace(
        remainder,
        mean=seen.mean + remainder.mean,
        covariance=seen.covariance + remainder.covariance,
        deviation=np.hypot(seen.deviation, remainder.deviation),
        chance_of_gain=(1 - chance) * seen.chance_of_gain + chance * ndtr(z),
        chance_of_loss=(1 - chance) * seen.chance_of_loss + chance * ndtr(-z),
        upside=(1 - chance) * seen.upside + chance * upside_if_any,
    )
