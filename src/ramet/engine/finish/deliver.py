"""Trimming, proving and delivering a candidate. Each stage is skipped if the journal already has it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event

from ramet.engine.behaviour.audit import Audit
from ramet.engine.coordinator.reserve import affordable_pairs, reserve
from ramet.engine.finish.held_out_credit import with_held_out_effects
from ramet.engine.finish.proof import prove, prove_on_trust
from ramet.engine.finish.proof_guard import ProofGuard, Vetoed
from ramet.engine.finish.proof_looks import with_looks
from ramet.engine.finish.repeat_check import with_check_repeated
from ramet.engine.finish.trim import History, Trimmer
from ramet.engine.live_state import LiveState, LocalReporter
from ramet.engine.steps.retries import RetryPolicy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.proof import ProofPlan, ProofResult
from ramet.records.step_names import Phase
from ramet.search import inference
from ramet.search.seeds import derive
from ramet.views import commit_messages
from ramet.workspace.delivery.branches import point_branch
from ramet.workspace.delivery.commit import commit_series
from ramet.workspace.git.repository import Repository

_FEWEST_GROUP_RUNS = 2
_PROPOSALS_PER_GROUP_RUN = 16
_SPOT_CHECK_FAILED = (
    "`evaluator.deterministic` is true, but the spot check of {} failed: a run on a new seed gave another result. "
    "It gets the full proof. The search may have followed luck, so remove that setting."
)


def plan_proof(state: RunState, id: str, *, requested: bool = False) -> ProofPlan:
    """Plan a candidate's proof. It tests the first objective with a gain beyond noise, or else with any gain."""
    goals = state.goals
    number = len(state.proofs) + 1
    size = reserve(state, state.lineage.changes.stack_of(id))
    metrics = state.metrics(id)
    gains = goals.gains(goals.baseline, metrics)
    noise = {name: scale.noise for name, scale in state.noise_scales(metrics).items()}
    clear = [name for name, gain in gains.items() if gain > noise.get(name, 0.0)]
    objective = next(iter([*clear, *(name for name, gain in gains.items() if gain > 0)]), goals.first.name)
    plan = ProofPlan(
        number=number,
        candidate=id,
        objective=objective,
        claim="unseen-cases" if state.cases.proven_by_case else "unseen-workload" if state.cases.test else "workload",
        pairs=size.pairs if requested else affordable_pairs(state, size),
        trim_runs=size.trim_runs,
        alpha=inference.alpha(state.next_proof_rank),
        seed=derive(state.started.salt, number),
        requested=requested,
        trim=state.config.proof.trim,
        failed_before=state.next_proof_rank - number,
    )
    return with_looks(state, plan)


def _history(state: RunState, plan: ProofPlan) -> History:
    lineage = state.lineage
    changes = lineage.changes
    ids = changes.in_order(changes.stack_of(plan.candidate))
    steps = []
    for change in map(lineage.candidates.__getitem__, ids):
        parent = lineage.candidates[change.parents[0]]
        steps.append((parent.metrics[plan.objective], change.metrics[plan.objective]))
    group_runs = _FEWEST_GROUP_RUNS + lineage.proposals // _PROPOSALS_PER_GROUP_RUN
    if any(member.is_git_merge and lineage.holds(plan.candidate, member.id) for member in lineage.population.values()):
        group_runs -= 1  # measuring the merge has already compared its parts with their sum
    simplifications = frozenset(index for index, id in enumerate(ids) if id in lineage.simplifications)
    return History([changes.patch(id) for id in ids], steps, group_runs, simplifications)


def conclude(context: Context, live: LiveState, repository: Repository, cancel: Event) -> None:
    """Run the remaining stages of the latest proof: trim, measure and, if it improved, commit and branch."""
    state = live.state
    files = context.files
    proof = state.proofs[-1]
    plan = state.proofs[-1].plan
    winner = state.lineage.candidates[plan.candidate]

    guard = ProofGuard(live, plan, cancel)

    def runner(phase: Phase, policy: RetryPolicy) -> StepRunner:
        live.activities.clear()
        job = phase.job(plan.number)
        return StepRunner(context.resources, LocalReporter(live, job), cancel, job, winner.id, policy)

    with suppress(Vetoed):
        if proof.trim is None:
            policy = RetryPolicy(guard.spare_evaluations(), working=frozenset([winner.tree]))
            sticks = state.noise_scales(winner.metrics)
            trimmer = partial(Trimmer, context, runner(Phase.TRIM, policy), winner, plan, sticks)
            trim = trimmer(guard.trim_runs).run(_history(state, plan))
            if not Audit(context, live, cancel, winner.id).passes_trimmed(trim.tree):
                trim = trimmer(lambda: 0).run(_history(state, plan))  # with no runs to spend, it removes nothing
            files.store.sync(trim.tree, without=files.baseline.tree)
            live.record(events.Trimmed(trim))
        assert proof.trim is not None
        if proof.result is None:
            result = _prove(context, live, partial(runner, Phase.PROOF, RetryPolicy()), proof.trim.tree, guard)
            if result.improved:
                follow_up = runner(Phase.PROOF, RetryPolicy(evaluations=0))
                result = with_check_repeated(result, follow_up, proof.trim.tree, guard, live.seconds())
                if result.improved:
                    result = with_held_out_effects(result, follow_up, state, proof, guard)
            live.record(events.ProofEnded(result))
    live.activities.clear()
    live.catch_up()
    if proof.improved and winner.id in state.lineage.population:  # the user may have vetoed it meanwhile
        assert proof.trim is not None
        if proof.commit is None or not repository.resolve(proof.commit):
            message = commit_messages.for_result(state, proof)
            (commit,) = commit_series(repository, files.store, state.origin, [(proof.trim.tree, message)])
            live.record(events.ResultCommitted(commit))
        assert proof.commit is not None
        name = f"ramet/{state.started.run}" + (f"-{winner.id}" if winner.id != state.lineage.leader else "")
        ours = [earlier.commit for earlier in state.proofs if earlier.commit]
        live.record(events.Delivered(point_branch(repository, name, proof.commit, ours)))


def _prove(
    context: Context, live: LiveState, runner: Callable[[], StepRunner], tree: str, guard: ProofGuard
) -> ProofResult:
    """Measure the latest proof: by a spot check if it is on trust, and in full otherwise or if that check fails."""
    plan = live.state.proofs[-1].plan
    winner = live.state.lineage.candidates[plan.candidate]
    if plan.on_trust:
        if result := prove_on_trust(context, runner(), plan, tree, guard):
            return result
        notice = _SPOT_CHECK_FAILED.format(winner.id)
        if notice not in live.state.notices:
            live.record(events.Notice(notice))
    in_the_search = winner.metrics if tree == winner.tree else None
    result = prove(context, runner(), plan, tree, guard, in_the_search)
    return replace(result, spot_check="failed") if plan.on_trust else result
