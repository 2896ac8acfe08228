"""A worker: one ticket from start to end."""

from dataclasses import replace
from threading import Event

from ramet.engine.behaviour.guard import Guard
from ramet.engine.steps.retries import ticket_policy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker import find_target
from ramet.engine.worker.advice import consult
from ramet.engine.worker.authoring import Authoring
from ramet.engine.worker.brief_inputs import gather_facts
from ramet.engine.worker.combinations import Combinations
from ramet.engine.worker.compare import Comparison, Lost, confirm
from ramet.engine.worker.context import Context
from ramet.engine.worker.features import features_of_files
from ramet.engine.worker.minibatch import ParentRun, run_parent
from ramet.engine.worker.screening import Screening
from ramet.records.assignment import Assignment, Reporter
from ramet.records.candidate import Candidate
from ramet.records.outcome import Attempt, Deferred, Outcome
from ramet.records.target import Place
from ramet.seats import default_advisor
from ramet.tracing import traced
from ramet.workspace.git.merge import merge_all


def _identity(assignment: Assignment, *_: object) -> dict[str, object]:
    ticket = assignment.ticket
    return {"candidate_id": ticket.candidate, "generation": ticket.generation, "phase": ticket.operator}


def work(assignment: Assignment, context: Context, reporter: Reporter, cancel: Event) -> Outcome | Deferred:
    """Do one ticket's work. If it is run again after a crash or a rate limit, finished steps are replayed."""
    in_span = traced("seed" if assignment.ticket.operator == "seed" else "proposal", _identity)
    return in_span(_work)(assignment, context, reporter, cancel)


def _work(assignment: Assignment, context: Context, reporter: Reporter, cancel: Event) -> Outcome | Deferred:
    ticket = assignment.ticket
    parent = assignment.parents[0]
    runner = StepRunner(context.resources, reporter, cancel, ticket.id, ticket.candidate, ticket_policy(assignment))
    if ticket.kind == "experiment":
        return Combinations(context, runner, assignment).experiment()
    if ticket.kind == "confirm":
        return confirm(context, runner, assignment)
    found = find_target.Location(None)
    if ticket.further:
        found = find_target.Location(ticket.further.call.place)
    elif ticket.target:
        found = find_target.locate(context, runner, ticket.target, parent.tree)
    remaps = [found.remap] if found.remap else []
    if ticket.target and found.place is None:
        return Outcome("needs-remap", f"{ticket.target.place} was not found in {parent.id}", remaps=tuple(remaps))

    outcome: Outcome | Deferred
    if ticket.kind == "stack":
        parent = assignment.rival
        outcome = Combinations(context, runner, assignment).stack()
    elif ticket.is_batch_merge:
        outcome = _merge_what_fits(assignment, context, runner)
    else:
        outcome = _propose(assignment, context, runner, found.place)
    if isinstance(outcome, Deferred):
        return outcome
    if assignment.targets and outcome.status == "accepted" and outcome.tree and not ticket.is_confined:
        remaps += find_target.rescan(context.files, assignment.targets, parent.tree, outcome.tree)
    return replace(outcome, remaps=tuple(remaps), lessons=_condense(assignment, context, runner))


def _merge_what_fits(assignment: Assignment, context: Context, runner: StepRunner) -> Outcome | Deferred:
    """Merge and measure a batch of candidates, leaving out each that conflicts with those before it."""
    first, *others = assignment.parents
    fitting = [first]
    commit = first.commit
    for other in others:
        commit, is_clean = merge_all(context.files.store, [commit, other.commit])
        if is_clean:
            fitting.append(other)
    if len(fitting) == 1:
        return Outcome("conflict")
    ids = tuple(candidate.id for candidate in fitting)
    tree = context.files.store.git.line("rev-parse", f"{commit}^{{tree}}")
    ticket = replace(assignment.ticket, parents=ids, tree=tree)
    outcome = _propose(replace(assignment, ticket=ticket, parents=tuple(fitting)), context, runner, None)
    return outcome if isinstance(outcome, Deferred) else replace(outcome, merged=ids)


def _propose(assignment: Assignment, context: Context, runner: StepRunner, place: Place | None) -> Outcome | Deferred:
    ticket = assignment.ticket
    parent = assignment.parents[0]
    before = run_parent(context, runner, ticket, parent) if ticket.varies_one_parent else ParentRun(ticket)
    if before.is_perfect and ticket.further:  # it is paid for, and may still gain on other cases
        before = ParentRun(ticket)
    if before.is_perfect:
        where = " on its minibatch" if ticket.minibatch else ""
        return Outcome("skipped-perfect", f"{parent.id} is already perfect{where}")
    assignment = replace(assignment, ticket=before.ticket)

    if ticket.seat:
        start = _composite(context, assignment)[0] if ticket.operator == "assemble" else parent
        authoring = Authoring(context, runner, assignment, start)
        if assignment.saved_calls:
            attempts: list[Attempt] | Deferred = authoring.screen_saved(assignment.saved_calls, place)
        else:
            attempts = authoring.run(gather_facts(context, runner, assignment, place, before.run))
    elif ticket.further:
        attempts = [Authoring(context, runner, assignment, parent).screen_further(ticket.further)]
    else:
        attempts = _ready_made(context, runner, assignment)
    if isinstance(attempts, Deferred):
        return attempts
    if not attempts and ticket.seat:
        return Outcome("withdrawn", "the budget ended before the seat was called")
    if not attempts:
        return Outcome("conflict")
    *earlier, last = attempts
    if last.rejection or not last.tree:
        return _rejected(attempts)
    if ticket.operator == "seed":  # a first candidate has no rival
        return Outcome("accepted", attempts=tuple(attempts), tree=last.tree)

    try:
        outcome = Comparison(context, runner, assignment, last.tree).run(before.run)
    except Lost as lost:
        return replace(_rejected([*earlier, last.rejected(lost.rejection)]), shortfall=lost.shortfall)
    if outcome.counts:
        edited = context.files.store.changes(assignment.rival.tree, last.tree)
        outcome = replace(outcome, paths=tuple(change.path for change in edited))
    commit = context.files.store.commit(last.tree, [parent.commit for parent in assignment.parents], ticket.candidate)
    features = outcome.features | features_of_files(context.files, last.tree)
    return replace(outcome, attempts=tuple(attempts), commit=commit, features=features)


def _rejected(attempts: list[Attempt]) -> Outcome:
    """The last attempt's rejection as an Outcome. If it repeats an earlier attempt, that one's rejection is used."""
    last = attempts[-1]
    if last.rejection and last.rejection.status == "rejected-duplicate":
        last = next(attempt for attempt in attempts if attempt.tree == last.tree)
    assert last.rejection is not None
    return Outcome(last.rejection.status, last.rejection.reason, tuple(attempts), last.tree)


def _ready_made(context: Context, runner: StepRunner, assignment: Assignment) -> list[Attempt]:
    """The attempt for a tree that no seat has to write. There is none if a merge conflicts."""
    ticket = assignment.ticket
    parents = assignment.parents
    if ticket.kind == "rematch":
        return [Attempt(tree=ticket.tree)]
    if (tree := ticket.tree) is None:
        composite, clean = _composite(context, assignment)
        if not clean:
            return []
        tree = composite.tree
    summary = ticket.summary or ticket.origin or f"git merge of {' and '.join(ticket.parents)}"
    *earlier, attempt = assignment.attempts or [Attempt(summary, tree=tree)]
    guard = Guard(context, runner, assignment.expected)
    return [*earlier, Screening(context, runner, ticket, parents[0], guard).ready_made(attempt)]


def _composite(context: Context, assignment: Assignment) -> tuple[Candidate, bool]:
    """Return the parents merged as far as git can, and whether all merged. A failed assembly is returned as it is."""
    store = context.files.store
    commits = [parent.commit for parent in assignment.parents]
    if failed := assignment.failed:
        commit = store.commit(failed.tree, commits, failed.id)
        clean = True
    else:
        commit, clean = merge_all(store, commits)
    tree = store.git.line("rev-parse", f"{commit}^{{tree}}")
    return Candidate("the composite", Outcome("accepted", tree=tree, commit=commit)), clean


def _condense(assignment: Assignment, context: Context, runner: StepRunner) -> str:
    ticket = assignment.ticket
    memory = assignment.memory
    advisor = default_advisor(context.config)
    if not (ticket.condense and advisor):
        return ""
    notes = context.redactor.feedback(memory.target if ticket.target else memory.general)
    question = context.templates.render("questions/condense", config=context.config, notes=notes)
    return consult(context, runner, "condense", advisor, question)
