"""Gathering what a ticket's seat may be told."""

from ramet.briefing.brief import Exhibit, Facts, TrainResult
from ramet.engine.bench import Bench
from ramet.engine.context import Context
from ramet.records.measurement import WHOLE, Measurement
from ramet.records.ticket import Assignment, Candidate, Ticket

_MOST_PROTECTED_NAMED = 20


def measure_on_minibatch(context: Context, bench: Bench, ticket: Ticket, candidate: Candidate) -> Measurement | None:
    """Afresh, never from the cache. None if the run has no cases."""
    if not ticket.minibatch:
        return None
    request = bench.request(candidate.tree, "train", ticket.minibatch, context.seed(ticket, "minibatch"), "parent")
    return bench.measure(f"parent-{candidate.id}", request)


def gather_facts(context: Context, bench: Bench, assignment: Assignment) -> Facts:
    site, ticket = context.site, assignment.ticket

    def results(candidate: Candidate) -> tuple[list[TrainResult], str]:
        batch, clean = measure_on_minibatch(context, bench, ticket, candidate), context.redactor.feedback
        if batch is None:
            return [TrainResult(WHOLE, candidate.metrics, clean(candidate.outcome.feedback))], ""
        rows = [TrainResult(case, row.metrics, clean(row.feedback)) for case, row in batch.cases.items()]
        return rows, clean(batch.feedback) or context.redactor.output(batch.reason)

    def exhibit(candidate: Candidate) -> Exhibit:
        patch = site.store.patch(site.baseline.tree, candidate.tree).decode(errors="replace")
        return Exhibit(candidate.origin or candidate.id, patch, results(candidate)[0])

    return Facts(
        *results(assignment.parents[0]),
        history=assignment.history,
        to_merge=[exhibit(parent) for parent in assignment.parents] if ticket.operator == "crossover" else (),
        evidence=[exhibit(earlier) for earlier in assignment.evidence],
        protected=[*site.config.scope.protect, *site.exceptions[:_MOST_PROTECTED_NAMED]],
    )
