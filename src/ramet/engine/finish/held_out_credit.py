"""Finding the changes that gain nothing on a held-out workload, and that the others have carried through its proof.

The result only labels them. It removes nothing and reaches no seat, so the workload stays unseen.
"""

from dataclasses import replace

from ramet.engine.coordinator.reserve import ProofSizing
from ramet.engine.finish.proof_guard import Guard
from ramet.engine.steps.runner import StepRunner
from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.records.change import Patch
from ramet.records.proof import Carried, HeldOutEffect, ProofResult
from ramet.search import held_out
from ramet.search.seeds import derive
from ramet.views.changes import credit

_MOST_CHANGES = 5
_SMALLEST_SHARE = 0.1
"""Of the search's gain. A smaller change is credited with too little to be worth the runs."""


def with_held_out_effects(
    result: ProofResult, runner: StepRunner, state: RunState, proof: Proof, guard: Guard
) -> ProofResult:
    """Measure the largest changes of a proven stack one by one, as far as the budget has room."""
    assert proof.trim is not None
    changes = state.lineage.changes
    kept = changes.in_order(changes.stack_of(proof.plan.candidate).difference(proof.trim.dropped))
    if proof.plan.claim != "unseen-workload" or len(kept) < 2:
        return result
    effects = []
    for id, expected in _largest(state, kept).items():
        effects.append(_measure(runner, state, changes.patch(id), expected, proof.plan.seed, guard))
    return replace(result, held_out=tuple(effects))


def _largest(state: RunState, ids: list[str]) -> dict[str, float]:
    """The relative gains in the search of the changes that are worth measuring, largest first."""
    assert state.calibration is not None
    first = state.goals.first
    scale = state.noise_scales().get(first.name)
    gains = {}
    for id in ids:
        effect = credit(state, id).effect or 0.0
        if effect <= (scale.noise if scale else 0.0):  # a few pairs could not tell it from nothing
            continue
        before = state.goals.baseline[first.name]
        if state.calibration.deterministic:
            before = state.metrics(state.lineage.candidates[id].parents[0])[first.name]
        after = before + effect if first.direction == "max" else before - effect
        gains[id] = held_out.relative_gain(first, before, after)
    largest = sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_CHANGES]
    return {id: gains[id] for id in largest if gains[id] >= _SMALLEST_SHARE * sum(gains.values())}


def _measure(
    runner: StepRunner, state: RunState, patch: Patch, expected: float, seed: int, guard: Guard
) -> HeldOutEffect:
    """Compare a change with the tree that it was written on. Unlike the stack without it, that is known to work."""
    assert state.calibration is not None
    first = state.goals.first
    cost = ProofSizing(state.config, state.cases, state.calibration.batched).pair_cost(len(state.cases.test))
    is_exact = state.calibration.deterministic and not state.calibration.varies_seed
    pairs: list[tuple[float, float]] = []
    verdict: Carried = "unclear"
    while verdict == "unclear" and len(pairs) < held_out.MOST_PAIRS:
        guard.checkpoint()
        key = f"credit-{patch.id}-{len(pairs)}"
        if guard.room() < cost and not runner.has_begun_pair(key):
            break
        request = runner.request(patch.after, "test", state.cases.test, derive(seed, key), f"crediting {patch.id}")
        before, after = runner.pair(key, (replace(request, tree=patch.before), request))
        if before.status != "ok" or after.status != "ok":
            break
        pairs.append((before.metrics[first.name], after.metrics[first.name]))
        verdict = held_out.carries_over(first, expected, pairs, is_exact=is_exact)
    return HeldOutEffect(patch.id, verdict, len(pairs))
