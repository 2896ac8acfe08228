"""A group-sequential test: when to look at the pairs so far, and what each look may conclude.

The boundary is Haybittle and Peto's: every early look has the same small level, and the last has what is left. The
levels add up to `alpha` (Bonferroni), which holds for any test and however the looks are correlated. The intervals
share their 5% in the same way, which makes them repeated confidence intervals.
Little is spent on the early looks, so a small gain is hardly harder to prove than with a test of fixed size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from ramet.config.model import Objective
from ramet.records.proof import Estimate
from ramet.search import inference
from ramet.search.inference import Table

_EARLY_SHARE = 1 / 25
"""The share of the error that each early look takes. Of a two-sided 5%, that is 0.001 on each side."""
_LATEST_EARLY_LOOK = 3 / 4
_LEAST_GROWTH = 1.5
"""A look that has fewer than this many times the pairs of the first would save too little to pay for its error."""
_FUTILE = 0.02
"""Going on is futile if the last look has less than this chance to show a gain."""


@dataclass(frozen=True)
class Look:
    """What the pairs so far show."""

    estimate: Estimate
    """Its interval covers the true gain 95% of the time, whichever look the test stops at."""
    level: float
    """The nominal one-sided level, which the estimate's p-value must not exceed."""

    @property
    def shows_gain(self) -> bool:
        return inference.is_proven(self.estimate, self.level)


@dataclass(frozen=True)
class Design:
    """The looks of a test of at most `most` pairs, which shows a false gain with a chance of at most `alpha`.

    For a two-sided test, take half the level as `alpha`, and look a second time with the sides exchanged.
    """

    most: int
    alpha: float
    early: tuple[int, ...] = ()
    """The numbers of pairs after which the test may stop. Without any, it is a test of fixed size."""
    by_case: bool = False
    """Whether a table has a row for each case and a column for each pair. Otherwise it has a row for each pair."""

    @classmethod
    def for_pairs(cls, most: int, alpha: float, *, first: int | None = None) -> "Design":
        """A design whose units are pairs. By default it first looks when a sign test could reach half of `alpha`."""
        if first is None:
            first = 2 * math.ceil(-math.log2(alpha / 2) / 2)  # even, so that the sides can swap places half-way
        return cls(most, alpha, _early_looks(first, most) if first < most else ())

    @classmethod
    def for_cases(cls, most: int, alpha: float, cases: int) -> "Design":
        """A design whose units are cases. It has no early look if they are too few to pass one."""
        first = inference.FEWEST_RUNS_TO_TEST
        can_stop = first <= _LATEST_EARLY_LOOK * most and inference.sign_test(cases, 0) <= alpha * _EARLY_SHARE
        return cls(most, alpha, _early_looks(first, most) if can_stop else (), by_case=True)

    @property
    def looks(self) -> tuple[int, ...]:
        return (*self.early, self.most)

    def look(self, objective: Objective, before: Table, after: Table, *, pass_fail: bool = False) -> Look:
        """Judge the pairs so far.

        Any number of pairs that is not in `early` counts as the last look. So a test may also end before or after
        `most`, for a reason that has nothing to do with its scores.
        """
        pairs = self._pairs_in(before)
        share = _EARLY_SHARE if pairs in self.early else 1 - _EARLY_SHARE * len(self.early)
        estimate = inference.estimate(objective, before, after, pass_fail=pass_fail, tail=inference.TAIL * share)
        level = self.alpha * share
        if self.early and not self.by_case:
            gains = [objective.gain(old[0], new[0]) for old, new in zip(before, after, strict=True)]
            level = self._allowing_for_the_first_look(level, gains)
        return Look(estimate, level)

    def is_futile(self, objective: Objective, before: Table, after: Table, *, pass_fail: bool = False) -> bool:
        """Whether the last look is very unlikely to show a gain, by the predictive power under a flat prior.

        The levels do not count on this stop, so a test that goes on regardless is still valid.
        """
        pairs = self._pairs_in(before)
        if pairs not in self.early:
            return False
        normal = NormalDist()
        estimate = inference.estimate(objective, before, after, pass_fail=pass_fail)
        assert estimate.interval is not None
        low, high = estimate.interval
        error = (high - low) / 2 / normal.inv_cdf(1 - inference.TAIL)
        if not error and estimate.gain:
            return estimate.gain < 0
        z_score = estimate.gain / error if error else 0.0
        done = pairs / self.most
        needed = normal.inv_cdf(1 - self.alpha)
        return normal.cdf((z_score - needed * math.sqrt(done)) / math.sqrt(1 - done)) < _FUTILE

    def _pairs_in(self, table: Table) -> int:
        return len(table[0]) if self.by_case else len(table)

    def _allowing_for_the_first_look(self, level: float, gains: Sequence[float]) -> float:
        """Adjust a look's level for the first look, which has too few pairs for a sign-flip test to reach its level.

        The first look passes if every pair gains and the t test alone reaches the level. Given the sizes of its n
        differences, that has a chance of 2^-n if they would pass with every sign positive, and none otherwise. The
        last look pays for that chance only where it exists, so the sign-flip test stays exact and loses little power.
        """
        count = self.early[0]
        first = gains[:count]
        early_level = self.alpha * _EARLY_SHARE
        sizes = [abs(gain) for gain in first]
        if len(first) < count or not all(sizes) or inference.t_test_p_value(sizes) > early_level:
            return level
        chance = inference.sign_test(count, 0)
        if len(gains) == count:
            return chance
        if len(gains) in self.early or min(first) > 0:  # if the first look passed, that chance covers this outcome
            return level
        return max(0.0, level + early_level - chance)


def _early_looks(first: int, most: int) -> tuple[int, ...]:
    """`first`, and the even numbers at 3/4, 3/8, 3/16 and so on of `most` that lie well above it."""
    later = []
    size = most * _LATEST_EARLY_LOOK
    while size >= first * _LEAST_GROWTH:
        later.append(2 * int(size / 2))
        size /= 2
    return (first, *reversed(later))
