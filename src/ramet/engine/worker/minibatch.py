"""Running a proposal's parent on a train minibatch, and deciding whether it is too good to be worth a seat call."""

from dataclasses import dataclass, replace

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.candidate import Candidate
from ramet.records.measurement import Measurement
from ramet.records.ticket import Ticket
from ramet.search import seeds


@dataclass(frozen=True)
class ParentRun:
    """A parent's results, measured before the seat is called."""

    ticket: Ticket
    """The ticket, with the minibatch that the seat is to work on."""
    run: Measurement | None = None
    """The parent's results on that minibatch. In a run without cases, None unless the parent was rechecked."""
    is_perfect: bool = False


def run_parent(context: Context, runner: StepRunner, ticket: Ticket, parent: Candidate) -> ParentRun:
    """Measure the parent on the minibatch. Under noise, recheck a perfect result on further minibatches."""
    run = measure_on_minibatch(context, runner, ticket, parent)
    seems_perfect = _is_perfect(context, run) if run else context.goals.is_perfect(parent.metrics)
    if not seems_perfect or context.is_exact(ticket):
        return ParentRun(ticket, run, seems_perfect)
    size = context.config.search.minibatch
    for number in range(1, ticket.rechecks + 1):
        ticket = replace(ticket, minibatch=seeds.minibatch(context.cases.train, size, number, ticket.seed))
        seed = context.seed(ticket, "recheck", number)
        request = runner.request(parent.tree, "train", context.train_cases(ticket), seed, "parent")
        run = runner.measure(f"parent-{parent.id}-recheck{number}", request)
        if not _is_perfect(context, run):
            return ParentRun(ticket, run)
    return ParentRun(ticket, run, is_perfect=ticket.rechecks > 0)


def measure_on_minibatch(
    context: Context, runner: StepRunner, ticket: Ticket, candidate: Candidate
) -> Measurement | None:
    """Measure a candidate on the ticket's minibatch, bypassing the cache. None if the run has no cases."""
    if not ticket.minibatch:
        return None
    request = runner.request(candidate.tree, "train", ticket.minibatch, context.seed(ticket, "minibatch"), "parent")
    return runner.measure(f"parent-{candidate.id}", request)


def _is_perfect(context: Context, run: Measurement) -> bool:
    return run.status == "ok" and all(map(context.goals.is_perfect, run.scores.values()))
