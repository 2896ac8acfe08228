"""What failed evaluator runs say about a candidate.

A candidate must not gain by failing whenever a run goes badly. So each failure beyond the baseline's adds runs to the
proof, and the gain must also hold with that failure given the worst score that either side had.
"""

import math

from ramet.search.inference import sign_test

FEWEST_RUNS_ON_CASES = 8
"""The fewest evaluator runs in a proof on test cases. A candidate that fails half its runs passes 1 in 256."""
SHORT_PAIRS_PER_PASS = 6
"""A short pair, which only checks for failures, runs a slice of the test cases. This many slices cover them all."""

_MOST_RUNS_PER_FAILURE = 20
_FEWEST_RUNS_PER_FAILURE = 4
_MOST_FAILURES_MADE_UP = 6
_CHANCE = 0.01
_RUNS_PER_EXCUSED_FAILURE = 10


def excess(candidate: int, baseline: int) -> int:
    """How many more runs of the candidate failed than of the baseline."""
    return max(0, candidate - baseline)


def fails_more(candidate: int, baseline: int) -> bool:
    """Whether the candidate failed significantly more runs than the baseline, by a sign test."""
    return sign_test(candidate, baseline) <= _CHANCE


def extra_pairs(failures: int, planned: int, runs_per_side: int) -> int:
    """How many pairs a proof adds for this excess of failures, to see whether the candidate goes on failing.

    Each failure adds as many evaluator runs as the `planned` pairs have, within bounds.
    """
    runs_per_failure = min(_MOST_RUNS_PER_FAILURE, max(_FEWEST_RUNS_PER_FAILURE, planned * runs_per_side))
    runs = runs_per_failure * min(failures, _MOST_FAILURES_MADE_UP)
    return math.ceil(runs / runs_per_side)


def too_unreliable_to_lead(failures: int, runs: int) -> bool:
    """Whether a candidate's excess failures in the search are too many. One is allowed, plus one per ten runs."""
    return failures > 1 + runs // _RUNS_PER_EXCUSED_FAILURE
