"""Cheap evaluator runs that can reject a change before its full measurement: the smoke and activation tests."""

from dataclasses import replace

from ramet.config.table import suggest
from ramet.engine.start.least_budget import smoke_cases_tried
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context, standing_seed
from ramet.evaluation.activation import Sign
from ramet.records.candidate import Candidate
from ramet.records.errors import SetupError
from ramet.records.measurement import Measurement, mean_metrics
from ramet.records.outcome import Rejection
from ramet.records.proof import Calibration
from ramet.records.ticket import Ticket
from ramet.search.goals import Goals

_GREP_CANNOT_READ_THE_PATTERN = 2


def choose_smoke_case(runner: StepRunner, calibration: Calibration) -> str | None:
    """Return `search.smoke_case`, or else the cheapest of the first few train cases.

    With `search.smoke_must_pass`, a case that the baseline passes is preferred.
    """
    config = runner.config
    train = calibration.cases.train
    search = config.search
    if not search.smokes:
        return None
    if not train:
        raise SetupError("A smoke test runs one train case, and there are no cases.", "Add [cases], or remove it.")
    if search.smoke_must_pass and not calibration.pass_fail and any(o.perfect is None for o in config.objectives):
        raise SetupError("`search.smoke_must_pass` needs to know what passing is.", "Give each objective `perfect`.")
    if search.smoke_case is not None:
        if search.smoke_case not in train:
            raise SetupError("`search.smoke_case` is not a train case.", suggest(search.smoke_case, train[:50]))
        return search.smoke_case
    goals = Goals(config.objectives, mean_metrics(calibration.samples), pass_fail=calibration.pass_fail)
    tree = runner.files.baseline.tree
    seed = standing_seed(search.seed)

    def cost(case: str) -> tuple[bool, float, float]:
        run = runner.measure(f"smoke-{train.index(case)}", runner.request(tree, "train", [case], seed, "preflight"))
        unfit = run.status != "ok" or (search.smoke_must_pass and not goals.is_perfect(run.metrics))
        seconds = run.seconds if search.order == "arrival" else 0.0  # in ticket order the choice must be repeatable
        return unfit, run.usd or 0.0, seconds

    count = smoke_cases_tried(config.budget.evaluations, calibration.cases)
    return min(train[:count], key=cost)


def smoke(context: Context, runner: StepRunner, ticket: Ticket, tree: str) -> Rejection | None:
    """Reject a tree that fails on the smoke case."""
    case = context.calibration.smoke_case
    if case is None:
        return None
    request = runner.request(tree, "train", [case], context.seed(ticket, "smoke"), "smoke")
    run = runner.measure(f"smoke-{tree[:10]}", request)
    if run.status != "ok":
        reason = f"the smoke case {case} did not finish: {run.reason}"
        return Rejection("rejected-smoke", "smoke", reason, context.redactor.output(reason))
    if context.config.search.smoke_must_pass and not context.goals.is_perfect(run.metrics):
        reason = f"it does not pass the smoke case {case}\n{run.cases[case].feedback}".strip()
        return Rejection("rejected-smoke", "smoke", reason, context.redactor.feedback(reason))
    return None


def measurable(context: Context, runner: StepRunner, ticket: Ticket, tree: str) -> Rejection | None:
    """Reject a first candidate that the evaluator cannot measure, since it would become the baseline."""
    if ticket.seat_evaluations == 0:
        return None
    request = runner.request(tree, "train", context.train_cases(ticket), context.seed(ticket), "seed")
    run = runner.measure(f"measure-{tree[:10]}", request)
    if run.status == "ok":
        return None
    return Rejection("failed-evaluation", "measure", run.reason, context.redactor.output(run.reason))


def activation(
    context: Context, runner: StepRunner, ticket: Ticket, parent: Candidate, tree: str, sign: Sign
) -> Rejection | None:
    """Check that the new code runs: the author's `sign` must appear in the change's output, and not in its parent's."""

    def probe(side: str, tree: str) -> Measurement:
        cases = context.train_cases(ticket)
        seed = context.seed(ticket, "minibatch")
        request = replace(runner.request(tree, "train", cases, seed, "activation"), sign=sign)
        return runner.measure(f"activation-{side}-{tree[:10]}-{sign.id}", request)

    own = probe("child", tree)
    if own.status != "ok":
        return Rejection("failed-evaluation", "measure", own.reason, context.redactor.output(own.reason))
    if sign.argv[0] == "grep" and own.sign_status == _GREP_CANNOT_READ_THE_PATTERN:
        return Rejection("rejected-activation", "activation", "its pattern is not an extended regular expression")
    if own.sign_status != 0:
        return Rejection("quarantined", "activation", "its sign of activation never showed")
    if probe("parent", parent.tree).sign_status == 0:
        return Rejection("quarantined", "activation", f"its sign of activation shows on its parent {parent.id} too")
    return None
