"""The shortcut for an evaluator that has shown no noise: once the baseline's result is known, only the candidate runs.

Each side must give one and the same result on as many seeds as a sign test needs. If the candidate's median is no
better than the baseline's, one side must then have fallen on the same side of its own median every time: with 7 seeds,
a chance of 1 in 128. Preflight's runs count for the baseline. The candidate needs new ones, since it may bring noise.
"""

from collections.abc import Sequence
from functools import partial

from ramet.engine.coordinator.reserve import ProofSizing
from ramet.engine.finish.proof_guard import Guard
from ramet.engine.finish.proof_pairs import measure_candidate, pair_key
from ramet.engine.steps.paired_runs import ProofPair
from ramet.engine.steps.parallel import side_by_side, width
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.measurement import Metrics
from ramet.records.proof import ProofPlan
from ramet.search import inference


def is_exact_so_far(context: Context, pairs: Sequence[ProofPair], in_the_search: Metrics | None) -> bool:
    """Whether no run has failed, and each side has always given the result that it gave before the proof."""
    first = pairs[0]
    if first.before.metrics != context.calibration.samples[0]:
        return False
    if in_the_search is not None and first.after.metrics != in_the_search:
        return False
    if any(pair.failed_before or pair.failed_after for pair in pairs):
        return False
    return all(pair.before.scores == first.before.scores and pair.after.scores == first.after.scores for pair in pairs)


def candidate_repeats(context: Context, runner: StepRunner, plan: ProofPlan, first: ProofPair, guard: Guard) -> bool:
    """Run the candidate's side of the pairs that follow `plan.exact_pairs`. False once a run differs from `first`."""
    config = context.config
    sizing = ProofSizing(config, context.cases, context.calibration.batched)
    run_cost = sizing.cost(1) // 2
    runs = inference.fewest_units(plan.rank)
    for start in range(plan.exact_pairs, runs, width(config)):
        guard.checkpoint()
        numbers = range(start, min(runs, start + width(config)))
        new = [number for number in numbers if not runner.has_begun_pair(pair_key(number))]
        if new and guard.room() < run_cost * len(new):
            raise guard.out_of_budget(sizing.cost(plan.pairs - start, failures=1))
        steps = [partial(measure_candidate, context, plan, first.after.tree, number) for number in numbers]
        for run in side_by_side(runner, steps):
            if run.status != "ok" or run.scores != first.after.scores:
                return False
    return True
