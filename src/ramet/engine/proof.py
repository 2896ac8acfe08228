"""The proof: the exact tree to be delivered against the baseline, on samples that chose nothing."""

from collections.abc import Sequence
from dataclasses import replace

from ramet.engine.bench import Bench
from ramet.engine.context import Context
from ramet.records.measurement import Measurement, Split
from ramet.records.proof import Estimate, ProofPlan, ProofResult
from ramet.records.ticket import BASELINE
from ramet.search import inference
from ramet.search.seeds import derive
from ramet.tracing import traced


@traced("proof", lambda _, __, plan, *___: {"candidate_id": plan.candidate})
def prove(context: Context, bench: Bench, plan: ProofPlan, tree: str) -> ProofResult:
    site, cases = context.site, context.cases
    split: Split
    split, ids = ("test", cases.test) if cases.test else cases.selection
    before: list[Measurement] = []
    after: list[Measurement] = []
    # With no build to keep apart, sharing one workspace is as fair as swapping two, and saves a set-up.
    lanes = [0, 0 if site.config.evaluator.setup and not site.config.evaluator.build else 1]
    for number in range(plan.pairs):
        if number == plan.pairs // 2:
            lanes.reverse()
        seed, phase = derive(plan.seed, "proof", number), f"proof {number + 1}/{plan.pairs}"
        own = replace(bench.request(tree, split, ids, seed, phase), lane=lanes[1])
        baseline = replace(own, tree=site.baseline.tree, candidate=BASELINE, lane=lanes[0])
        pair = bench.pair(f"pair-{number}", (baseline, own))
        for side, run in zip(("the baseline", "the candidate"), pair, strict=True):
            if run.status != "ok":
                return ProofResult(False, f"{side} failed in the proof: {run.reason}")
        before.append(pair[0])
        after.append(pair[1])
    return _conclude(context, plan, before, after)


def _conclude(
    context: Context, plan: ProofPlan, before: Sequence[Measurement], after: Sequence[Measurement]
) -> ProofResult:
    def units(runs: Sequence[Measurement], name: str) -> list[list[float]]:
        if plan.claim == "unseen-cases":
            return [[run.cases[case].metrics[name] for run in runs] for case in context.cases.test]
        return [[run.metrics[name]] for run in runs]

    estimates = {}
    for objective in context.goals.objectives:
        old, new = units(before, objective.name), units(after, objective.name)
        binary = {value for row in (*old, *new) for value in row} <= {0.0, 1.0}
        varies = any(row != side[0] for side in (old, new) for row in side)
        pass_fail = binary and (plan.claim == "unseen-cases" or varies)
        estimates[objective.name] = inference.estimate(objective, old, new, pass_fail=pass_fail)
    count = len(context.cases.test) if plan.claim == "unseen-cases" else plan.pairs
    doubt = _broken_limit(context, estimates) or _doubt(estimates[plan.objective], plan, count)
    return ProofResult(doubt is None, doubt or "", estimates, count)


def _doubt(estimate: Estimate, plan: ProofPlan, units: int) -> str | None:
    if inference.is_proven(estimate, plan.alpha):
        return None
    if estimate.gain <= 0:
        return "fresh runs showed no gain"
    if units < inference.fewest_units(plan.number):
        return f"{units} test case{'s are' if units > 1 else ' is'} too few to rule out chance"
    if estimate.interval is None or estimate.interval[0] <= 0:
        return "the gain in fresh runs is within the noise"
    return f"the evidence (p = {estimate.p_value:.2g}) falls short of this proof's error budget ({plan.alpha:.2g})"


def _broken_limit(context: Context, estimates: dict[str, Estimate]) -> str | None:
    """`no_worse_than_baseline` is broken by a loss that the proof's own interval shows."""
    slack = {name: max(0.0, e.interval[1] - e.gain) if e.interval else 0.0 for name, e in estimates.items()}
    goals = replace(context.goals, baseline={name: e.baseline for name, e in estimates.items()}, slack=slack)
    broken = goals.breaches({name: estimate.value for name, estimate in estimates.items()})
    return f"fresh runs broke a hard limit: {'; '.join(broken)}" if broken else None
