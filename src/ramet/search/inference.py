"""The proof's statistics. docs/proof.md explains the method."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from ramet.config.model import Objective
from ramet.records.proof import Estimate
from ramet.records.ticket import Yardstick

ERROR_BUDGET = 0.025
"""The chance of any false `improved` among all the proofs of one run."""

USUAL_PAIRS = 16
_MOST_PAIRS = 100


def alpha(number: int) -> float:
    """The numbered proof's share of the error budget, from 1. The shares sum to the budget."""
    return ERROR_BUDGET / (number * (number + 1))


def fewest_units(number: int) -> int:
    """How many wins in a row it takes to rule out chance, with no assumption about the noise."""
    return math.ceil(-math.log2(alpha(number)))


def pairs_needed(yardstick: Yardstick) -> int:
    """Enough to confirm a worthwhile gain nine times in ten."""
    needed = (3.5 * yardstick.noise / yardstick.worthwhile) ** 2 + 3 if yardstick.noise else 0
    return min(_MOST_PAIRS, max(USUAL_PAIRS, math.ceil(needed)))


def detectable_gain(noise: float, pairs: int) -> float:
    """The gain that a first proof of this size confirms nine times in ten."""
    from scipy.special import stdtrit

    return float(stdtrit(pairs - 1, 1 - alpha(1)) + stdtrit(pairs - 1, 0.9)) * noise / math.sqrt(pairs)


def estimate(
    objective: Objective, before: Sequence[float], after: Sequence[float], *, pass_fail: bool = False
) -> Estimate:
    """Compare paired units, with a 95% interval and a one-sided p-value."""
    from scipy.special import bdtrc, ndtri, stdtr, stdtrit

    gains = [objective.gain(b, a) for b, a in zip(before, after, strict=True)]
    count, gain = len(gains), fmean(gains)
    wins, losses = sum(g > 0 for g in gains), sum(g < 0 for g in gains)
    sign_test = float(bdtrc(wins - 1, wins + losses, 0.5)) if wins else 1.0
    interval: tuple[float, float] | None
    if pass_fail:
        # Bonett and Price's interval for paired proportions: the usual one after adding a win and a loss.
        padded = [*gains, 1.0, -1.0]
        centre = fmean(padded)
        reach = float(ndtri(0.975)) * math.sqrt(fmean((g - centre) ** 2 for g in padded) / len(padded))
        interval, p_value = ((max(-1.0, min(gain, centre - reach)), min(1.0, max(gain, centre + reach))), sign_test)
    elif count == 1:
        interval, p_value = None, sign_test
    elif max(gains) - min(gains) <= 1e-9 * abs(gain):  # equal but for rounding
        gain = gains[0]
        interval, p_value = (gain, gain), sign_test
    else:
        error = stdev(gains) / math.sqrt(count)
        reach = float(stdtrit(count - 1, 0.975)) * error
        interval, p_value = (gain - reach, gain + reach), float(stdtr(count - 1, -gain / error))
    return Estimate(_mean(before), _mean(after), gain, interval, p_value)


def is_proven(result: Estimate, level: float) -> bool:
    return result.interval is not None and result.interval[0] > 0 and result.p_value <= level


def _mean(values: Sequence[float]) -> float:
    return values[0] if len(set(values)) == 1 else fmean(values)
