"""The proof: measuring the exact tree to be delivered against the baseline, on fresh samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ramet.config.model import Objective
from ramet.engine.coordinator.reserve import ProofSizing
from ramet.engine.finish.proof_exact import candidate_repeats, is_exact_so_far
from ramet.engine.finish.proof_guard import Guard
from ramet.engine.finish.proof_pairs import lacks_only_the_baseline, measure_pair, pair_key
from ramet.engine.finish.spot_check import spot_check
from ramet.engine.steps.paired_runs import ProofPair, count_failures, with_failures_as_losses
from ramet.engine.steps.parallel import side_by_side, width
from ramet.engine.steps.retries import NoRoomToRepeat, RetryPolicy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.measurement import Measurement, Metrics
from ramet.records.proof import EarlyStop, Estimate, ProofPlan, ProofResult
from ramet.search import inference, reliability, slowdowns
from ramet.search.inference import Table
from ramet.search.sequential import Design, Look
from ramet.tracing import traced


@dataclass(frozen=True)
class _Due:
    """The pairs of one kind that are to run next."""

    count: int
    is_short: bool = False
    is_optional: bool = False


@traced("proof", lambda _, __, plan, *___: {"candidate_id": plan.candidate})
def prove(
    context: Context,
    runner: StepRunner,
    plan: ProofPlan,
    tree: str,
    guard: Guard,
    in_the_search: Metrics | None = None,
) -> ProofResult:
    """Run pairs until a planned look decides, and more if the candidate fails more often than the baseline.

    `in_the_search` is the result that the search measured for this very tree, if it did.
    """
    sizing = ProofSizing(context.config, context.cases, context.calibration.batched)
    planned = plan.pairs
    pairs: list[ProofPair] = []
    while (due := _pairs_due(sizing, planned, pairs)).count > 0:
        guard.checkpoint()
        to_a_look = [look - len(pairs) for look in (plan.exact_pairs, *plan.looks) if len(pairs) < look <= planned]
        numbers = range(len(pairs), len(pairs) + min(due.count, width(context.config), *to_a_look))
        measured = _measure(context, runner, plan, tree, guard, due, numbers)
        if measured is None:
            break
        for pair in measured:
            pairs.append(pair)
            if reason := _unreliability(pairs):
                return ProofResult(False, reason, pairs=len(_scored(pairs)), failures=count_failures(pairs))
        if len(pairs) >= planned:
            continue
        may_be_exact = len(pairs) == plan.exact_pairs and is_exact_so_far(context, pairs, in_the_search)
        if may_be_exact and candidate_repeats(context, runner, plan, pairs[0], guard):
            equal_pairs = [pairs[0]] * inference.fewest_units(plan.rank)
            return replace(_conclude(context, plan, equal_pairs), pairs=len(pairs), stopped_early="no-noise")
        stop = _early_stop(context, plan, pairs)
        if stop == "futility":
            return replace(_conclude(context, plan, pairs), stopped_early=stop)
        if stop == "success":
            planned = len(pairs)  # short pairs may still be due
    result = _conclude(context, plan, pairs)
    if result.improved and len(_scored(pairs)) < plan.pairs:
        return replace(result, stopped_early="success")
    return result


def prove_on_trust(
    context: Context, runner: StepRunner, plan: ProofPlan, tree: str, guard: Guard
) -> ProofResult | None:
    """Take the user's word that every pair would be like the spot check's. None if that check fails."""
    pair = spot_check(context, runner, plan, tree, guard)
    if pair is None:
        return None
    equal_pairs = [pair] * inference.fewest_units(plan.rank)
    return replace(_conclude(context, plan, equal_pairs), pairs=1, spot_check="passed")


def _measure(
    context: Context, runner: StepRunner, plan: ProofPlan, tree: str, guard: Guard, due: _Due, numbers: range
) -> list[ProofPair] | None:
    """Run these pairs side by side. None if they are optional and the budget has no room for them."""
    sizing = ProofSizing(context.config, context.cases, context.calibration.batched)
    case_count = sizing.cases_in_short_pair if due.is_short else sizing.cases_in_full_pair
    unpaid: float = sum(not runner.has_begun_pair(pair_key(number, due.is_short)) for number in numbers)
    if plan.exact_pairs and not due.is_optional:
        unpaid += sum(lacks_only_the_baseline(runner, number) for number in numbers) / 2
    spare = guard.room() - sizing.pair_cost(case_count) * unpaid
    if unpaid and due.is_optional and spare < sizing.failure_cost:
        return None
    needed = due.count * sizing.pair_cost(case_count) + sizing.short_cost(plan.pairs, failures=1)
    if unpaid and spare < 0:
        raise guard.out_of_budget(needed)
    policy = RetryPolicy(spare / len(numbers), control=True, working=frozenset((tree, context.files.baseline.tree)))
    steps = [partial(measure_pair, context, plan, tree, number, case_count) for number in numbers]
    try:
        return side_by_side(runner.with_policy(policy), steps)
    except NoRoomToRepeat:
        raise guard.out_of_budget(needed) from None


def _pairs_due(sizing: ProofSizing, planned: int, pairs: Sequence[ProofPair]) -> _Due:
    """Which pairs to run next: the planned ones, then required failure checks, then optional extra pairs."""
    if len(pairs) < planned:
        return _Due(planned - len(pairs))
    baseline, candidate = count_failures(pairs)
    failures = reliability.excess(candidate, baseline)
    required = planned + sizing.short_pairs(planned, failures)
    if len(pairs) < required:
        return _Due(required - len(pairs), is_short=sizing.cases.proven_by_case)
    extra = reliability.extra_pairs(failures, planned, sizing.runs_per_side(sizing.cases_in_full_pair))
    return _Due(planned + extra - len(_scored(pairs)), is_optional=True)


def _early_stop(context: Context, plan: ProofPlan, pairs: Sequence[ProofPair]) -> EarlyStop | None:
    """Why the proof should stop after these pairs, or None if it should go on."""
    if len(pairs) not in plan.looks:
        return None
    result = _conclude(context, plan, pairs)
    if result.improved:
        # Whether the candidate is unreliable, or breaks a limit by a little, takes more runs to tell.
        _, candidate_failures = result.failures
        is_in_doubt = candidate_failures or _broken_limit(context, result.estimates, allow_for_noise=False)
        return None if is_in_doubt or slowdowns.need_more_pairs(result.benchmarks, len(pairs)) else "success"
    claimed = next(objective for objective in context.goals.objectives if objective.name == plan.objective)
    before = _table(context, plan, claimed, [pair.before for pair in pairs])
    after = _table(context, plan, claimed, [pair.after for pair in pairs])
    is_futile = _design(plan).is_futile(claimed, before, after, pass_fail=_is_pass_fail(plan, before, after))
    return "futility" if is_futile else None


def _scored(pairs: Sequence[ProofPair]) -> list[ProofPair]:
    return [pair for pair in pairs if pair.scored]


def _unreliability(pairs: Sequence[ProofPair]) -> str | None:
    """The reason to fail the proof because of the candidate's failed runs, or None."""
    if pairs[-1].after.status != "ok":
        return f"the candidate failed in the proof: {pairs[-1].after.reason}"
    baseline, candidate = count_failures(pairs)
    if reliability.fails_more(candidate, baseline):
        return f"the candidate failed in the proof: {candidate} of its runs failed, and {baseline} of the baseline's"
    return None


def _conclude(context: Context, plan: ProofPlan, all_pairs: Sequence[ProofPair]) -> ProofResult:
    pairs = _scored(all_pairs)
    before = [pair.before for pair in pairs]
    after = [pair.after for pair in pairs]
    objectives = {objective.name: objective for objective in context.goals.objectives}
    looks = {name: _look(context, plan, objective, before, after) for name, objective in objectives.items()}
    estimates = {name: look.estimate for name, look in looks.items()}
    units = len(context.cases.test) if plan.claim == "unseen-cases" else len(pairs)
    doubt = _broken_limit(context, estimates) or _doubt(looks[plan.objective], plan, units)
    benchmarks = slowdowns.compare(before, after)
    if context.goals.first.no_worse_than_baseline and (breach := slowdowns.breach(benchmarks)):
        doubt = f"fresh runs broke a hard limit: {breach}"
    if doubt is None:
        claimed = objectives[plan.objective]
        at_worst = _look(context, plan, claimed, before, with_failures_as_losses(claimed, pairs))
        if not at_worst.shows_gain:
            doubt = "the gain does not hold once the candidate's failed runs count against it"
    failures = count_failures(all_pairs)
    return ProofResult(doubt is None, doubt or "", estimates, units, len(pairs), failures, benchmarks=benchmarks)


def _design(plan: ProofPlan) -> Design:
    return Design(plan.pairs, plan.alpha, plan.looks, by_case=plan.claim == "unseen-cases")


def _look(
    context: Context, plan: ProofPlan, objective: Objective, before: Sequence[Measurement], after: Sequence[Measurement]
) -> Look:
    old = _table(context, plan, objective, before)
    new = _table(context, plan, objective, after)
    return _design(plan).look(objective, old, new, pass_fail=_is_pass_fail(plan, old, new))


def _table(context: Context, plan: ProofPlan, objective: Objective, runs: Sequence[Measurement]) -> Table:
    """One side's values, with a row for each unit of the proof."""
    if plan.claim == "unseen-cases":
        return [[run.cases[case].metrics[objective.name] for run in runs] for case in context.cases.test]
    return [[run.metrics[objective.name]] for run in runs]


def _is_pass_fail(plan: ProofPlan, old: Table, new: Table) -> bool:
    return inference.is_pass_fail(old, new, by_case=plan.claim == "unseen-cases")


def _doubt(look: Look, plan: ProofPlan, units: int) -> str | None:
    if look.shows_gain:
        return None
    estimate = look.estimate
    if estimate.gain <= 0:
        return "fresh runs showed no gain"
    if units < inference.fewest_units(plan.rank):
        return f"{units} test case{'s are' if units > 1 else ' is'} too few to rule out chance"
    if estimate.interval is None or estimate.interval[0] <= 0:
        if plan.claim == "unseen-cases":
            return f"on {units} test cases the gain could be chance; more cases would tell"
        return "the gain in fresh runs is within the noise"
    return f"the evidence (p = {estimate.p_value:.2g}) falls short of this proof's error budget ({look.level:.2g})"


def _broken_limit(context: Context, estimates: dict[str, Estimate], *, allow_for_noise: bool = True) -> str | None:
    """Describe any hard limit that the proof's results break. A loss within the interval may count as noise."""
    slack = {}
    if allow_for_noise:
        slack = {name: max(0.0, e.interval[1] - e.gain) for name, e in estimates.items() if e.interval}
    goals = replace(context.goals, baseline={name: e.baseline for name, e in estimates.items()}, slack=slack)
    broken = goals.breaches({name: estimate.value for name, estimate in estimates.items()})
    return f"fresh runs broke a hard limit: {'; '.join(broken)}" if broken else None
