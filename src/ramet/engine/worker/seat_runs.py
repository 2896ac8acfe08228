"""The evaluator runs that a ticket allows its seat, and the profile of the parent, which is paid from them."""

from collections.abc import Sequence

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.candidate import Candidate
from ramet.records.measurement import Measurement
from ramet.records.step_names import StepKey
from ramet.records.steps import Profile
from ramet.records.ticket import Ticket


def profile_parent(context: Context, runner: StepRunner, ticket: Ticket, parent: Candidate) -> Profile | None:
    """Where the parent spends its time. None if profiling is off or cannot be paid for."""
    key = str(StepKey("profile", for_seat=True))
    cases = context.train_cases(ticket)
    if not context.machine.evaluator.format.per_case:
        cases = cases[:1]
    if not context.may_profile:
        return None
    # In ticket order, who pays for a profile must not depend on who asked first.
    if context.config.search.order == "arrival":
        known = context.caches.profiles.get(parent.tree)
        if known is not None:
            return known
    if not runner.has_measured(key) and not is_affordable(runner, ticket, cases):
        return None
    request = runner.request(parent.tree, "train", cases, context.seed(ticket), "profile")
    profile = runner.profile(key, request, context.calibration.seconds_per_case)
    context.caches.profiles[parent.tree] = profile
    return profile


def is_affordable(runner: StepRunner, ticket: Ticket, cases: Sequence[str]) -> bool:
    """Whether the evaluations that the ticket allows its seat can still pay for a run on these cases."""
    return runs_left(runner, ticket, cases) != 0


def runs_left(runner: StepRunner, ticket: Ticket, cases: Sequence[str]) -> int | None:
    """For how many more runs on these cases the ticket's seat can pay. None if there is no limit."""
    if ticket.seat_evaluations is None:
        return None
    spent = 0
    for key, step in runner.reporter.steps().items():
        if isinstance(step, Measurement | Profile) and StepKey.parse(key).for_seat:
            spent += step.evaluations
    return max(0, ticket.seat_evaluations - spent) // (len(cases) * runner.config.cases.repeats)
