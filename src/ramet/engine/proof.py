"""The proof: the exact tree to be delivered against the baseline, on samples that chose nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ramet.config.model import Config
from ramet.engine.bench import Bench
from ramet.engine.context import Context
from ramet.engine.together import side_by_side, width
from ramet.records.measurement import Measurement, Split
from ramet.records.proof import Estimate, ProofPlan, ProofResult
from ramet.records.ticket import BASELINE
from ramet.search import inference
from ramet.search.seeds import derive
from ramet.tracing import traced


@traced("proof", lambda _, __, plan, *___: {"candidate_id": plan.candidate})
def prove(context: Context, bench: Bench, plan: ProofPlan, tree: str) -> ProofResult:
    before: list[Measurement] = []
    after: list[Measurement] = []
    at_once = width(context.site.config)
    for first in range(0, plan.pairs, at_once):
        numbers = range(first, min(first + at_once, plan.pairs))
        for pair in side_by_side(bench, [partial(_pair, context, plan, tree, number) for number in numbers]):
            for side, run in zip(("the baseline", "the candidate"), pair, strict=True):
                if run.status != "ok":
                    return ProofResult(False, f"{side} failed in the proof: {run.reason}")
            before.append(pair[0])
            after.append(pair[1])
    return _conclude(context, plan, before, after)


def _pair(context: Context, plan: ProofPlan, tree: str, number: int, bench: Bench) -> tuple[Measurement, Measurement]:
    split: Split
    split, ids = ("test", context.cases.test) if context.cases.test else context.cases.selection
    own = bench.request(tree, split, ids, derive(plan.seed, "proof", number), f"proof {number + 1}/{plan.pairs}")
    baseline = replace(own, tree=context.site.baseline.tree, candidate=BASELINE)
    lanes = _lanes(context.site.config, number, plan.pairs)
    return bench.pair(f"pair-{number}", (replace(baseline, lane=lanes[0]), replace(own, lane=lanes[1])))


def _lanes(config: Config, number: int, pairs: int) -> tuple[int, int]:
    """The sides swap workspaces halfway. With no build to keep apart, sharing one is as fair, and can save another."""
    own = 0 if config.on_ray else 2 * (number % width(config))  # on Ray each pair has a worker's pool to itself
    late = number >= pairs // 2
    shared = not config.evaluator.build and (config.evaluator.setup or width(config) > 1)
    return (own, own) if shared else (own + late, own + (not late))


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
