"""Measuring a screened change against its rival, in stages that can each reject it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.engine.worker.counting import count_sides
from ramet.engine.worker.features import features_of_run
from ramet.engine.worker.pairs import Pairs, run_pairs, sample_request, suspected_slowdowns
from ramet.records.assignment import Assignment
from ramet.records.measurement import WHOLE, Measurement, Metrics, Split, mean_metrics
from ramet.records.outcome import Outcome, Rejection
from ramet.records.seat import Verdict
from ramet.search import reliability, retesting, slowdowns
from ramet.views.wording import counted, from_to

_ERRORS_OF_A_CLEAR_LOSS = 2


class Lost(Exception):
    """The candidate is rejected before its measurement is complete."""

    def __init__(self, rejection: Rejection, shortfall: Verdict | None = None) -> None:
        self.rejection = rejection
        self.shortfall = shortfall


def confirm(context: Context, runner: StepRunner, assignment: Assignment) -> Outcome:
    """Run a leader on a second seed. Another score, or a failure, shows that it has brought noise."""
    leader = assignment.rival
    again = runner.measure("confirm", sample_request(context, runner, assignment.ticket, leader.tree, 0))
    differs = any(metrics != leader.outcome.scores[case] for case, metrics in again.scores.items())
    return Outcome("measured", is_noisy=differs or again.status != "ok")


class Comparison:
    """The measurements of one ticket's candidate."""

    def __init__(self, context: Context, runner: StepRunner, assignment: Assignment, tree: str) -> None:
        self._context = context
        self._runner = runner
        self._tree = tree
        self._ticket = assignment.ticket
        self._rival = assignment.rival
        self._goals = context.goals
        self._deterministic = context.is_exact(assignment.ticket)
        self._split, self._cases = context.cases.selection
        self._parent = assignment.parents[0]
        self._gained_on_train = False
        self._paid: Measurement | None = None
        """The latest run that did not come from the cache alone."""

    def run(self, parent_batch: Measurement | None) -> Outcome:
        """Measure the candidate, and return an outcome for the coordinator to judge. Raises Lost to reject it early."""
        batch = None
        odds = 1.0
        if parent_batch is not None and self._ticket.minibatch:
            if cases := self._to_retest(parent_batch):
                odds = self._retest(parent_batch, cases)
            else:
                batch = self._minibatch(parent_batch)
        if self._deterministic and self._ticket.first_slice:
            self._first_slice(self._ticket.first_slice)
        outcome = self._once() if self._deterministic else replace(self._in_pairs(), minibatch=batch, odds_of_gain=odds)
        self._guard_reliability(outcome)
        counts = count_sides(self._runner, self._ticket, (self._rival.tree, self._tree), self._context.cases)
        outcome = replace(outcome, tree=self._tree, counts=counts)
        return replace(outcome, reason=outcome.count_note + outcome.reason)

    def _minibatch(self, before: Measurement) -> tuple[Metrics, Metrics] | None:
        """Measure the candidate on the minibatch, and return both results. No gain rejects it only if deterministic."""
        after = self._measure("minibatch", "train", self._ticket.minibatch, before.seed)
        if before.status != "ok":
            return None
        is_nearer_the_limits = self._goals.excess(after.metrics) < self._goals.excess(before.metrics)
        is_better = is_nearer_the_limits or self._gains(before.metrics, after.metrics)
        self._gained_on_train = is_better and self._parent.id == self._rival.id
        is_tie_wanted = after.metrics == before.metrics and self._measures_a_tie()
        if self._deterministic and not is_better and not is_tie_wanted:
            reason = f"no better on the train minibatch: {self._compared(before.metrics, after.metrics)}"
            raise Lost(
                Rejection("rejected-no-gain", "minibatch", reason), self._shortfall(before.metrics, after.metrics)
            )
        return before.metrics, after.metrics

    def _measures_a_tie(self) -> bool:
        """Whether a tie on the minibatch is measured in full, so that it can become a stepping stone.

        Unless that is free, only a stalled search does it, and so rarely that it costs no more than the minibatches.
        """
        ticket = self._ticket
        if set(self._cases) <= set(ticket.minibatch):
            return True
        period = math.ceil(len(self._cases) / (2 * len(ticket.minibatch)))
        return bool(ticket.plateau) and (ticket.number or 0) % period == 0

    def _to_retest(self, before: Measurement) -> list[str]:
        """Under noise: the minibatch cases on which the parent missed the first objective's perfect value."""
        if self._deterministic or before.status != "ok":
            return []
        return [case for case, metrics in before.scores.items() if self._goals.falls_short(metrics)]

    def _retest(self, before: Measurement, cases: Sequence[str]) -> float:
        """Rerun both sides on the cases that the candidate seems to fix. Returns `Outcome.odds_of_gain`."""
        objective = self._goals.first

        def is_good(run: Measurement, case: str) -> bool:
            return objective.gain(before.scores[case][objective.name], run.scores[case][objective.name]) > 0

        after = self._measure("minibatch", "train", self._ticket.minibatch, before.seed)
        tallies = {case: retesting.Tally((), (is_good(after, case),)) for case in cases}
        for number in range(self._ticket.retests):
            if not (cases := retesting.worth_retesting(tallies)):
                break
            seed = self._context.seed(self._ticket, "retest", number)
            own = self._runner.request(self._tree, "train", cases, seed, "minibatch")
            other = replace(own, tree=self._rival.tree, candidate=self._rival.id)
            theirs, ours = self._runner.pair(f"retest-{number}", (other, own))
            self._checked(ours)
            if theirs.status != "ok":
                break
            for case in cases:
                tallies[case] = tallies[case].with_pair(is_good(theirs, case), is_good(ours, case))
        return retesting.odds_of_gain(tallies)

    def _first_slice(self, cases: Sequence[str]) -> None:
        before = mean_metrics(self._rival.outcome.scores[case] for case in cases)
        after = self._measure("slice", self._split, cases, self._context.seed(self._ticket, "slice"))
        if all(gain < 0 for gain in self._goals.gains(before, after.metrics).values()):
            reason = f"worse on the first {len(cases)} {self._split} cases: {self._compared(before, after.metrics)}"
            raise Lost(Rejection("rejected-no-gain", "slice", reason, "it showed no gain when measured"), "worse")

    def _once(self) -> Outcome:
        guarded = self._context.config.evaluator.max_cost_ratio is not None
        run = self._measure("measure", self._split, self._cases, self._context.seed(self._ticket), cache=not guarded)
        self._guard_cost(run)
        whole = run.cases.get(WHOLE)
        return Outcome(
            "accepted",
            f"{self._compared(self._rival.metrics, run.metrics)} against {self._rival.id}",
            scores=run.scores,
            samples=(run.metrics,),
            feedback=whole.feedback if whole else "",
            gained=self._gains(self._rival.metrics, run.metrics),
            shortfall=self._shortfall(self._rival.metrics, run.metrics),
            gained_on_train=self._gained_on_train,
            features=features_of_run(run, self._paid),
        )

    def _in_pairs(self) -> Outcome:
        pairs = run_pairs(self._context, self._runner, self._ticket, self._rival.tree, self._tree)
        if not pairs.challenger:
            return replace(pairs.outcome(), reason="it will be measured together with other changes")
        self._checked(pairs.challenger[-1])
        if (rival := pairs.rival[-1]).status != "ok":
            reason = f"its rival {self._rival.id} could not be measured beside it: {rival.reason}"
            raise Lost(Rejection("failed-evaluation", "rival", reason, "it could not be compared"))
        self._guard_cost(min(pairs.challenger, key=lambda run: run.seconds))
        self._guard_benchmarks(pairs)
        outcome = pairs.outcome()
        before = mean_metrics(outcome.rival_samples)
        after = mean_metrics(outcome.samples)
        reason = f"{self._compared(before, after)} in {counted(len(outcome.samples), 'pair')} against {self._rival.id}"
        first = self._goals.first.name
        error = self._ticket.yardsticks[first].noise / math.sqrt(len(outcome.samples))
        is_worse = self._goals.gains(before, after)[first] < -_ERRORS_OF_A_CLEAR_LOSS * error
        shortfall: Verdict = "worse" if is_worse else "too small to tell"
        outcome = replace(outcome, features=features_of_run(pairs.challenger[-1], self._paid))
        return replace(outcome, reason=reason, gained=self._gains(before, after), shortfall=shortfall)

    def _shortfall(self, before: Metrics, after: Metrics) -> Verdict | None:
        """Without noise: whether results that gain nothing are equal or worse."""
        if self._gains(before, after) or self._goals.excess(after) < self._goals.excess(before):
            return None
        return "worse" if self._gains(after, before) else "no difference"

    def _gains(self, before: Metrics, after: Metrics) -> bool:
        return any(gain > 0 for gain in self._goals.gains(before, after).values())

    def _measure(self, phase: str, split: Split, cases: Sequence[str], seed: int, cache: bool = True) -> Measurement:
        request = self._runner.request(self._tree, split, cases, seed, phase)
        return self._checked(self._runner.measure(phase, request, cache=cache and self._deterministic))

    def _checked(self, run: Measurement) -> Measurement:
        if run.status != "ok":
            told = self._context.redactor.output(run.reason) if run.split == "train" else "it failed when measured"
            raise Lost(Rejection("failed-evaluation", "measure", run.reason, told))
        if run.evaluations:
            self._paid = run
        return run

    def _guard_reliability(self, outcome: Outcome) -> None:
        """Raise Lost if the candidate needed too many retries, since the proof would reject it."""
        failed = [run.tree for run in self._runner.retrier.failures]
        failures = reliability.excess(failed.count(self._tree), failed.count(self._rival.tree))
        batched = self._context.machine.evaluator.format.per_case
        runs = len(outcome.samples) * (1 if batched else len(self._cases))
        if reliability.too_unreliable_to_lead(failures, runs):
            reason = f"it failed in {failed.count(self._tree)} runs that passed when they were repeated"
            raise Lost(Rejection("failed-evaluation", "measure", reason, "it failed in some runs and not in others"))

    def _guard_benchmarks(self, pairs: Pairs) -> None:
        """Raise Lost if no benchmark of the suite may get slower, and one did."""
        if not self._goals.first.no_worse_than_baseline:
            return
        if breach := slowdowns.breach(suspected_slowdowns(self._context, self._ticket, pairs.rival, pairs.challenger)):
            raise Lost(Rejection("rejected-no-gain", "limit", f"it breaks a hard limit: {breach}"))

    def _guard_cost(self, run: Measurement) -> None:
        allowed = self._context.config.evaluator.max_cost_ratio
        ratio = run.seconds * len(self._cases) / len(run.cases) / self._context.calibration.evaluator_seconds
        if allowed is not None and ratio > allowed:
            reason = f"its evaluation took {ratio:.1f} times as long as the baseline's; the limit is {allowed:g}"
            raise Lost(Rejection("rejected-cost", "cost", reason, "its evaluation took too long"))

    def _compared(self, before: Metrics, after: Metrics) -> str:
        return ", ".join(f"{name} {from_to(before[name], after[name])}" for name in after)
