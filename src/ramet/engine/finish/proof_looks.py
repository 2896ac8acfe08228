"""Choosing where a proof may stop early, before its first measurement."""

from dataclasses import replace

from ramet.journal.state import RunState
from ramet.records.proof import ProofPlan
from ramet.search import inference, reliability
from ramet.search.sequential import Design

_FEWEST_EXACT_PAIRS = 2
"""However often preflight ran the baseline, it runs in the proof too, in case something has changed since."""


def with_looks(state: RunState, plan: ProofPlan) -> ProofPlan:
    """Add the early looks to a plan. A candidate that may fail now and then gets none: few runs would not show it."""
    calibration = state.calibration
    assert calibration is not None
    plan = replace(plan, on_trust=state.is_on_trust)
    if _failed_in_the_search(state, plan.candidate):
        return plan
    if plan.claim == "unseen-cases":
        return replace(plan, looks=Design.for_cases(plan.pairs, plan.alpha, len(state.cases.test)).early)
    if not calibration.deterministic or calibration.varies_seed:
        return replace(plan, looks=Design.for_pairs(plan.pairs, plan.alpha).early)
    runs = inference.fewest_units(plan.rank)
    plan = replace(plan, looks=Design.for_pairs(plan.pairs, plan.alpha, first=runs).early)
    if plan.claim == "unseen-workload":  # preflight's repeated runs were on another workload
        return plan
    return replace(plan, exact_pairs=max(_FEWEST_EXACT_PAIRS, runs - len(calibration.samples)))


def _failed_in_the_search(state: RunState, candidate: str) -> bool:
    """Whether more of a noisy search's runs failed with one of the candidate's changes than without it."""
    changes = state.lineage.changes
    if not changes.pairs:
        return False
    pool = state.pool()
    return any(reliability.excess(*pool.failures(id)) for id in changes.stack_of(candidate))
