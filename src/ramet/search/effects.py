"""One model of every change's effect on an objective, fitted to all pairs of runs.

A pair's difference is the sum of the effects on one side, less those on the other, plus noise. Effects have a prior
that is a mixture: exactly zero, or normal at one of several scales. The mixture's weights and the noise are learnt from
the pairs. Expectation propagation gives each effect's posterior.

While all values are positive the model works on their logarithms, so effects multiply and noise grows with the score.
It has no term for interactions: two changes that pay only together are found only if each gains on average.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ramet.config.model import Objective
from ramet.records.change import Effect

Array = NDArray[np.floating]

ITERATIONS = 10
DAMPING = 0.6
SMALLEST_SCALE = 0.3
"""The prior's smallest nonzero standard deviation, as a fraction of the noise of one pair on all cases."""
SCALE_STEP = 2.5
PRIOR_SHARE_OF_ZERO = 0.4
PRIOR_WEIGHT = 4.0
"""How many changes' worth of evidence the starting mixture counts for."""
NOISE_WEIGHT = 3.0
"""How many pairs' worth of evidence preflight's estimate of the noise counts for."""
OUTLIER = 2.5
"""A pair that is further than this many deviations from what the other pairs predict counts for less."""
_NOISE_IF_UNKNOWN = 0.1
_LEAST_NOISE = 1e-4
"""The floor on the noise, as a fraction of the largest difference. It keeps the matrix well-conditioned."""
_TINY = 1e-9


@dataclass(frozen=True)
class Scale:
    """How an objective's values become the gains that the model adds up."""

    objective: Objective
    baseline: float
    logarithmic: bool
    """Whether gains are ratios. That suits a timing, whose effects multiply and whose noise grows with it."""

    def gain(self, before: float, after: float) -> float:
        if self.logarithmic:
            return self.objective.gain(math.log(before), math.log(after))
        return self.objective.gain(before, after)

    def value(self, gain: float) -> float:
        """The objective's value after this gain on the baseline."""
        change = gain if self.objective.direction == "max" else -gain
        return self.baseline * math.exp(change) if self.logarithmic else self.baseline + change

    def of(self, amount: float) -> float:
        """Convert a small amount, such as the noise, from the objective's units to the model's scale."""
        return amount / self.baseline if self.logarithmic else amount


@dataclass(frozen=True)
class Effects:
    """The posterior of the changes' effects on one objective. Each array has an entry for each change."""

    scale: Scale
    noise: float
    """The standard deviation of a typical pair's difference."""
    mean: Array
    covariance: Array
    deviation: Array
    chance_of_gain: Array
    chance_of_loss: Array
    upside: Array
    """The expected value of the effect's positive part, which is what leaving the change out may lose."""

    def effect(self, index: int) -> Effect:
        """One change's effect and its 95% interval, in the objective's units."""
        scale = self.scale
        mean = float(self.mean[index])
        reach = 1.96 * float(self.deviation[index])
        gain, low, high = (
            scale.objective.gain(scale.baseline, scale.value(each)) for each in (mean, mean - reach, mean + reach)
        )
        return Effect(gain, (low, high))


@dataclass(frozen=True)
class Evidence:
    """The pairs of runs that a fit uses. Gains and noise are on the model's scale."""

    contrasts: Array
    """A row for each pair: +1 for a change in `other` only, and -1 for a change in `one` only."""
    gains: Array
    weights: Array
    expected_noise: float
    """Preflight's estimate for a pair on all cases."""
    typical_weight: float


def fit(scale: Scale, evidence: Evidence, odds: Array, share_of_zero: float = PRIOR_SHARE_OF_ZERO) -> Effects:
    """Estimate the effects. `odds` multiplies each change's prior odds of a gain."""
    largest = float(np.abs(evidence.gains).max(initial=0.0))
    noise = evidence.expected_noise / math.sqrt(evidence.typical_weight) or _NOISE_IF_UNKNOWN * largest or _TINY
    noise = max(noise, _LEAST_NOISE * largest)
    model = _Model(evidence, noise, _prior_scales(noise, evidence.typical_weight, largest), share_of_zero, odds)
    for _ in range(ITERATIONS):
        model.improve()
    return model.effects(scale)


def _prior_scales(noise: float, typical_weight: float, largest: float) -> Array:
    """The deviations of the prior's normal components, in units of a typical pair's noise."""
    smallest = SMALLEST_SCALE * math.sqrt(typical_weight)
    steps = math.ceil(math.log(max(2.0, largest / noise) / smallest, SCALE_STEP))
    return smallest * SCALE_STEP ** np.arange(steps + 1)


@dataclass(frozen=True)
class _Posterior:
    """Each effect's own posterior, as in `Effects`. `chances` has a column for each component of the prior."""

    chances: Array
    mean: Array
    variance: Array
    chance_of_gain: Array
    chance_of_loss: Array
    upside: Array


class _Model:
    """The state of a fit. It works in units of the expected noise, so that no number is very large or small."""

    def __init__(self, evidence: Evidence, unit: float, scales: Array, share_of_zero: float, odds: Array) -> None:
        self._odds = odds
        self._unit = unit
        self._contrasts = evidence.contrasts
        self._gains = evidence.gains / unit
        self._weights = evidence.weights / evidence.typical_weight
        self._trust = np.ones(len(evidence.gains))
        self._variance = 1.0
        self._prior_variances = np.concatenate([[0.0], scales**2])
        rarer_when_larger = 1 / np.arange(1, len(scales) + 1) ** 2
        moving = (1 - share_of_zero) * rarer_when_larger / rarer_when_larger.sum()
        self._first_shares = np.concatenate([[share_of_zero], moving])
        self._shares = self._first_shares
        # Expectation propagation approximates each effect's prior by a normal distribution, called its site.
        self._site_precision = np.full(len(odds), 1 / float(self._shares @ self._prior_variances))
        self._site_shift = np.zeros(len(odds))

    def improve(self) -> None:
        mean, covariance = self._joint()
        precision, shift = self._evidence(mean, covariance)
        own = self._posterior(precision, shift)
        wanted = np.clip(1 / own.variance - precision, 0.1 / self._prior_variances[-1], 1e4 / self._variance)
        self._site_precision = self._site_precision ** (1 - DAMPING) * wanted**DAMPING
        centre = (1 - DAMPING) * mean + DAMPING * own.mean
        self._site_shift = centre * (self._site_precision + precision) - shift
        self._shares = (own.chances.sum(axis=0) + PRIOR_WEIGHT * self._first_shares) / (len(mean) + PRIOR_WEIGHT)
        self._learn_noise(mean, covariance)

    def effects(self, scale: Scale) -> Effects:
        mean, covariance = self._joint()
        own = self._posterior(*self._evidence(mean, covariance))
        unit = self._unit
        return Effects(
            scale=scale,
            noise=math.sqrt(self._variance) * unit,
            mean=own.mean * unit,
            covariance=covariance * unit**2,
            deviation=np.sqrt(own.variance) * unit,
            chance_of_gain=own.chance_of_gain,
            chance_of_loss=own.chance_of_loss,
            upside=own.upside * unit,
        )

    def _joint(self) -> tuple[Array, Array]:
        """The mean and covariance of all effects, with each prior replaced by its site."""
        weighted = self._contrasts.T * (self._weights * self._trust / self._variance)
        covariance = np.linalg.inv(weighted @ self._contrasts + np.diag(self._site_precision))
        return covariance @ (weighted @ self._gains + self._site_shift), covariance

    def _evidence(self, mean: Array, covariance: Array) -> tuple[Array, Array]:
        """Each effect's cavity distribution (its posterior without its site), as precision and precision times mean."""
        total = 1 / covariance.diagonal()
        return np.maximum(total - self._site_precision, 0.0), mean * total - self._site_shift

    def _posterior(self, precision: Array, shift: Array) -> _Posterior:
        """Each effect's posterior, given this evidence. The arrays have a column for each component of the prior."""
        narrowing = 1 + np.outer(precision, self._prior_variances)
        variances = self._prior_variances / narrowing
        means = shift[:, None] * variances
        log_chances = np.log(self._shares) + (shift[:, None] * means - np.log(narrowing)) / 2
        chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
        # Each component's mass and first two moments above zero. That part of it is multiplied by the odds.
        deviations = np.sqrt(variances)
        z = means / np.maximum(deviations, _TINY)
        above = np.where(variances > 0, ndtr(z), 0.0)
        below = np.where(variances > 0, ndtr(-z), 0.0)
        first_above = means * above + deviations * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        second_above = variances * above + means * first_above
        extra = self._odds[:, None] - 1
        masses = 1 + extra * above
        chances /= (chances * masses).sum(axis=1, keepdims=True)
        mean = (chances * (means + extra * first_above)).sum(axis=1)
        second = (chances * (variances + means**2 + extra * second_above)).sum(axis=1)
        return _Posterior(
            chances=chances * masses,
            mean=mean,
            variance=np.maximum(second - mean**2, _TINY),
            chance_of_gain=self._odds * (chances * above).sum(axis=1),
            chance_of_loss=(chances * below).sum(axis=1),
            upside=self._odds * (chances * first_above).sum(axis=1),
        )

    def _learn_noise(self, mean: Array, covariance: Array) -> None:
        """Estimate the noise from the residuals, and trust outliers less."""
        residuals = self._gains - self._contrasts @ mean
        uncertainty = ((self._contrasts @ covariance) * self._contrasts).sum(axis=1)
        weights = self._weights * self._trust
        # The share of a pair's noise that is left in its residual, since the fit absorbs the rest.
        freedom = np.maximum(1 - uncertainty * weights / self._variance, 1e-6)
        self._variance = (NOISE_WEIGHT + float(weights @ residuals**2)) / (NOISE_WEIGHT + float(freedom.sum()))
        surprise = (residuals / freedom) ** 2 / (self._variance / self._weights + uncertainty / freedom)
        self._trust = OUTLIER**2 / np.maximum(surprise, OUTLIER**2)
