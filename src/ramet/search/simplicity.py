"""Choosing between two candidates with equal results."""

from ramet.records.measurement import Metrics
from ramet.records.ticket import Candidate

_CHEAPER = 0.9
_QUICKER = 0.5
_LEAST_SECONDS_SAVED = 1.0


def wins_a_tie(candidate: Candidate, leader: Candidate) -> bool:
    """Whether a candidate has the leader's results, and is clearly cheaper to evaluate or else has a smaller diff.

    The baseline has no features, so a tie with it never wins: there would be no gain to prove.
    """
    if candidate.metrics != leader.metrics:
        return False
    ours = candidate.outcome.features
    theirs = leader.outcome.features
    for is_cheaper in (_costs_less, _takes_less_time):
        if is_cheaper(ours, theirs) or is_cheaper(theirs, ours):
            return is_cheaper(ours, theirs)
    return "diff" in ours and "diff" in theirs and ours["diff"] < theirs["diff"]


def _costs_less(ours: Metrics, theirs: Metrics) -> bool:
    return "cost_usd" in ours and "cost_usd" in theirs and ours["cost_usd"] < _CHEAPER * theirs["cost_usd"]


def _takes_less_time(ours: Metrics, theirs: Metrics) -> bool:
    """Each time comes from one run, so only a large difference counts."""
    if "runtime" not in ours or "runtime" not in theirs:
        return False
    return ours["runtime"] < min(_QUICKER * theirs["runtime"], theirs["runtime"] - _LEAST_SECONDS_SAVED)
