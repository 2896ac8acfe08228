"""A worker: one ticket from start to end."""

from dataclasses import replace
from threading import Event

from ramet.engine import screens
from ramet.engine.authoring import Authoring
from ramet.engine.bench import Bench
from ramet.engine.contest import Contest, Lost
from ramet.engine.context import Context
from ramet.engine.facts import gather_facts, measure_on_minibatch
from ramet.records.measurement import Measurement
from ramet.records.ticket import Assignment, Attempt, Deferred, Outcome, Rejection, Reporter
from ramet.tracing import traced
from ramet.workspace.merge import merge_commits


def _identity(assignment: Assignment, *_: object) -> dict[str, object]:
    ticket = assignment.ticket
    return {"candidate_id": ticket.candidate, "generation": ticket.generation, "phase": ticket.operator}


@traced("proposal", _identity)
def work(assignment: Assignment, context: Context, reporter: Reporter, cancel: Event) -> Outcome | Deferred:
    """Run again after a crash or a rate limit, this replays the ticket's finished steps and goes on."""
    ticket, parent = assignment.ticket, assignment.parents[0]
    bench = Bench(context.site, reporter, cancel, ticket.id, ticket.candidate)

    before = measure_on_minibatch(context, bench, ticket, parent)
    if ticket.operator == "mutate" and _is_perfect(context, assignment, before):
        return Outcome("skipped-perfect", f"{parent.id} is already perfect" + " on its minibatch" * bool(before))

    if ticket.seat:
        attempts = Authoring(context, bench, assignment).run(gather_facts(context, bench, assignment))
    else:
        attempts = _ready_made(context, bench, assignment)
    if isinstance(attempts, Deferred):
        return attempts
    if not attempts:
        return Outcome("conflict")
    *earlier, last = attempts
    if last.rejection or not last.tree:
        return rejected(attempts)

    try:
        outcome = Contest(context, bench, assignment, last.tree).run(before if ticket.operator == "mutate" else None)
    except Lost as lost:
        return rejected([*earlier, replace(last, rejection=lost.rejection)])
    commit = context.site.store.commit(last.tree, [parent.commit for parent in assignment.parents], ticket.candidate)
    return replace(outcome, attempts=tuple(attempts), commit=commit)


def rejected(attempts: list[Attempt]) -> Outcome:
    """A seat that only repeats its own rejected change is reported by what was wrong with that change."""
    last = attempts[-1]
    if last.rejection and last.rejection.status == "rejected-duplicate":
        last = next(attempt for attempt in attempts if attempt.tree == last.tree)
    assert last.rejection is not None
    return Outcome(last.rejection.status, last.rejection.reason, tuple(attempts), last.tree)


def _is_perfect(context: Context, assignment: Assignment, batch: Measurement | None) -> bool:
    if batch is None:
        return context.goals.is_perfect(assignment.parents[0].metrics)
    return batch.status == "ok" and all(map(context.goals.is_perfect, batch.scores.values()))


def _ready_made(context: Context, bench: Bench, assignment: Assignment) -> list[Attempt]:
    """The attempt for a tree that no seat has to write. There is none if a merge conflicts."""
    site, ticket, parents = context.site, assignment.ticket, assignment.parents
    if ticket.operator == "rematch":
        return [Attempt(tree=ticket.tree)]
    tree = ticket.tree or merge_commits(site.store, parents[0].commit, parents[1].commit)
    if tree is None:
        return []
    rejection: Rejection | None = None
    if ticket.operator == "release":
        *earlier, attempt = assignment.attempts
    else:
        summary = ticket.origin or f"git merge of {' and '.join(ticket.parents)}"
        earlier, attempt = [], Attempt(summary, tree=tree)
        change = site.change(site.baseline.tree, tree)
        rejection = screens.out_of_scope(context, change) or screens.duplicate(bench, tree)
        if ticket.operator == "import":
            rejection = rejection or site.tampering_screen(change)
    return [*earlier, replace(attempt, rejection=rejection or screens.build_and_check(context, bench, tree))]
