"""The order in which a change is screened: cheapest first."""

from collections.abc import Sequence

from ramet.engine.bench import Bench
from ramet.engine.context import Context
from ramet.records.screen import Change
from ramet.records.seat import Tried
from ramet.records.steps import Call
from ramet.records.ticket import BASELINE, Attempt, Candidate, Rejection, Ticket


def screen(
    context: Context, bench: Bench, ticket: Ticket, parent: Candidate, call: Call, earlier: Sequence[Attempt]
) -> Rejection | None:
    site, tree = context.site, call.tree
    assert tree is not None
    change = site.change(parent.tree, tree)
    return (
        out_of_scope(context, change)
        or duplicate(bench, tree, earlier)
        or site.tampering_screen(change)
        or build_and_check(context, bench, tree)
    )


def out_of_scope(context: Context, change: Change) -> Rejection | None:
    return next(filter(None, (check(change) for check in context.site.scope_screens)), None)


def duplicate(bench: Bench, tree: str, own: Sequence[Attempt] = ()) -> Rejection | None:
    twin = next((("your earlier attempt", attempt.as_told()) for attempt in own if attempt.tree == tree), None)
    twin = twin or bench.reporter.earlier(tree)
    return as_duplicate(*twin) if twin else None


def as_duplicate(name: str, earlier: Tried) -> Rejection:
    if name == BASELINE:
        return Rejection("rejected-duplicate", "duplicate", "it only undoes earlier changes")
    why = f": {earlier.reason}" if earlier.reason else ""
    return Rejection("rejected-duplicate", "duplicate", f"the same change as {name}, which was {earlier.outcome}{why}")


def build_and_check(context: Context, bench: Bench, tree: str) -> Rejection | None:
    gate = bench.gate(tree)
    if gate.failed is None:
        return None
    return Rejection("rejected-check", gate.failed, gate.reason, context.redactor.output(gate.reason))
