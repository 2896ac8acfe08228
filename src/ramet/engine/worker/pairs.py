"""Measuring two trees in pairs of runs, as every comparison under noise does."""

from dataclasses import dataclass, replace

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.evaluation.evaluator import Request
from ramet.records.benchmarks import BenchmarkChange
from ramet.records.measurement import WHOLE, Measurement, mean_scores
from ramet.records.outcome import Outcome
from ramet.records.ticket import BASELINE, Ticket
from ramet.search import slowdowns
from ramet.search.seeds import derive, generator


@dataclass(frozen=True)
class Pairs:
    """The runs of a rival and of a challenger. If a run failed, it is in the last pair."""

    rival: list[Measurement]
    challenger: list[Measurement]
    failures: tuple[int, int]
    """How many runs of each side failed, whether or not they then passed."""
    cpu: tuple[tuple[float, float], ...]
    """The CPU time of both runs of each pair, if the search has a guide."""

    def outcome(self) -> Outcome:
        if not self.challenger:
            return Outcome("accepted")
        whole = self.challenger[-1].cases.get(WHOLE)
        on_the_same_cases = [
            run.scores for run in self.challenger if run.cases.keys() == self.challenger[0].cases.keys()
        ]
        return Outcome(
            "accepted",
            scores=mean_scores(on_the_same_cases),
            samples=tuple(run.metrics for run in self.challenger),
            rival_samples=tuple(run.metrics for run in self.rival),
            feedback=whole.feedback if whole else "",
            failures=self.failures,
            cpu=self.cpu,
        )


def run_pairs(context: Context, runner: StepRunner, ticket: Ticket, rival: str, challenger: str) -> Pairs:
    """Run the ticket's pairs on these two trees, and stop at a run that fails even when it is repeated."""
    theirs: list[Measurement] = []
    ours: list[Measurement] = []
    for number in range(ticket.pairs + ticket.slowdown_pairs):
        if ours and number >= ticket.pairs and not suspected_slowdowns(context, ticket, theirs, ours):
            break
        own = sample_request(context, runner, ticket, challenger, number)
        other = replace(own, tree=rival, candidate=ticket.id if ticket.kind == "experiment" else ticket.rival)
        before, after = runner.pair(f"race-{number}", (other, own))  # stored runs have steps under this key
        theirs.append(before)
        ours.append(after)
        if not before.status == after.status == "ok":
            break
    failed = [run.tree for run in runner.retrier.failures]
    cpu: tuple[tuple[float, float], ...] = ()
    if context.calibration.guide:
        cpu = tuple((before.cpu_seconds, after.cpu_seconds) for before, after in zip(theirs, ours, strict=True))
    return Pairs(theirs, ours, (failed.count(rival), failed.count(challenger)), cpu)


def suspected_slowdowns(
    context: Context, ticket: Ticket, rival: list[Measurement], challenger: list[Measurement]
) -> dict[str, BenchmarkChange]:
    """The benchmarks that look slower than the rival's. One that gives back only part of an earlier gain is not."""
    excused_below = {} if ticket.rival == BASELINE else context.calibration.benchmarks
    return slowdowns.suspects(slowdowns.compare(rival, challenger), excused_below)


def sample_request(context: Context, runner: StepRunner, ticket: Ticket, tree: str, number: int) -> Request:
    """The request for pair `number`: a fresh seed, and a fresh sample of cases if `ticket.sample_size` is set."""
    split, cases = context.cases.selection
    seed = derive(ticket.seed, "race", number)
    if ticket.sample_size:
        drawn = set(generator(seed, "cases").sample(cases, ticket.sample_size))
        cases = tuple(case for case in cases if case in drawn)
    return runner.request(tree, split, cases, seed, "compare")
