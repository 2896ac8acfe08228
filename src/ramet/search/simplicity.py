"""Choosing between two candidates with equal results."""

from ramet.records.candidate import Candidate
from ramet.records.measurement import Metrics

_CHEAPER = 0.9


def wins_a_tie(candidate: Candidate, leader: Candidate) -> bool:
    """Whether a candidate has the leader's results, and reports a clearly lower cost or else has a smaller diff.

    The baseline has no features, so a tie with it never wins: there would be no gain to prove.
    Evaluation time does not count, since one slow run would decide it.
    """
    if candidate.metrics != leader.metrics:
        return False
    ours = candidate.outcome.features
    theirs = leader.outcome.features
    if _costs_less(ours, theirs) or _costs_less(theirs, ours):
        return _costs_less(ours, theirs)
    return "diff" in ours and "diff" in theirs and ours["diff"] < theirs["diff"]


def _costs_less(ours: Metrics, theirs: Metrics) -> bool:
    return "cost_usd" in ours and "cost_usd" in theirs and ours["cost_usd"] < _CHEAPER * theirs["cost_usd"]
