"""Building and measuring trees, in steps that are journalled and so never paid for twice."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import count
from threading import Event
from typing import TypeVar, cast

from ramet.engine.machine_faults import displacement
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import MeasuringStep, S
from ramet.engine.steps.measuring import BuildAndCheck, Evaluate
from ramet.engine.steps.profiling import TakeProfile
from ramet.engine.steps.resources import Resources
from ramet.engine.steps.retries import BaselineFailed, Retrier, RetryPolicy
from ramet.evaluation.evaluator import Request
from ramet.records.assignment import Reporter
from ramet.records.errors import Cancelled, RunStopped
from ramet.records.measurement import CaseResult, Measurement, Split
from ramet.records.seat import add_usd
from ramet.records.steps import Call, Gate, Profile, Refund
from ramet.search.seeds import derive, generator
from ramet.tracing import traced

_RETRY_PAUSES = (0.25, 0.5, 1, 2, 4, 8)
_OUTAGE_PAUSES = (0.5, 3, 12)

T = TypeVar("T")


class StepRunner(Job):
    """Runs one job's steps. A step whose key is already in the journal is replayed instead of run."""

    def __init__(
        self,
        resources: Resources,
        reporter: Reporter,
        cancel: Event,
        job: str,
        candidate: str,
        policy: RetryPolicy | None = None,
    ) -> None:
        super().__init__(resources.config, resources.files, resources.machine, reporter, cancel, job, candidate)
        self.resources = resources
        self.retrier = Retrier(
            policy or RetryPolicy(), self.files.baseline.tree, self._evaluate_until_final, self.has_measured
        )
        self._evaluations = 0
        self._measured: dict[tuple[str, Split, int], dict[str, CaseResult]] = {}
        """This job's own results, which reach the run's cache only when the job is settled."""

    def with_policy(self, policy: RetryPolicy, cancel: Event | None = None) -> "StepRunner":
        """Another runner for the same job, which counts its failures separately."""
        return type(self)(self.resources, self.reporter, cancel or self.cancel, self.job, self.candidate, policy)

    def turn(self) -> AbstractContextManager[object]:
        """Keep one measuring slot for a block, so that its measurements run back to back on the same hardware."""
        return self.resources.measurer.turn(self)

    def once(self, key: str, make: Callable[[], S]) -> S:
        """Return the step's result from the journal. If there is none, call `make` and journal its result."""
        known = self.reporter.recall(key)
        if known is not None:
            return cast(S, known)
        step = None
        try:
            step = make()
        finally:
            if moved := displacement(self.files.run):
                raise moved
            # A seat's edit is screened and measured anyway, so it is worth keeping even from a full disk.
            if not (isinstance(step, Call) and step.tree):
                self.require_space(key)
        self.reporter.record(key, step)
        self.forget(key)
        return step

    def run_step(self, key: str, step: MeasuringStep[S]) -> S:
        """Have the measurer run a step, unless the journal has its result."""
        return self.once(key, lambda: self.resources.measurer.run(self, key, step))

    @traced("validate", lambda self, *_, **__: {"candidate_id": self.candidate})
    def gate(self, tree: str, *, control: bool = False) -> Gate:
        """Build and check a tree. With `control`, a failure counts only if the baseline still passes."""
        settings = self.config.evaluator
        if not (settings.build or settings.check):
            return Gate()

        def attempt(suffix: str, _: int) -> Gate:
            gate = self.run_step(f"check-{tree[:10]}{suffix}", BuildAndCheck(tree))
            if gate.failed and control:
                key = f"control-{tree[:10]}{suffix}"
                replayed = self.has_measured(key)
                baseline = self.run_step(key, BuildAndCheck(self.files.baseline.tree))
                if baseline.failed:
                    raise BaselineFailed(baseline.reason, replayed=replayed)
            return gate

        return self._while_the_baseline_fails("check", attempt)

    def measure(self, key: str, request: Request, *, cache: bool = False, retry: bool = True) -> Measurement:
        """Measure all the requested cases, or return the failure.

        With `cache`, earlier results for the same tree and seed are reused. With `retry`, a failed run is repeated.
        """

        def attempt(suffix: str, round: int) -> Measurement:
            return self._measure(key + suffix, _for_round(request, round), cache=cache, retry=retry)

        return self._while_the_baseline_fails(key, attempt)

    def pair(self, key: str, sides: Sequence[Request]) -> tuple[Measurement, Measurement]:
        """Measure two requests back to back in one slot, in an order drawn from their shared seed."""

        def attempt(suffix: str, round: int) -> tuple[Measurement, Measurement]:
            return self._pair(key + suffix, [_for_round(side, round) for side in sides])

        return self._while_the_baseline_fails(key, attempt)

    def has_begun_pair(self, key: str) -> bool:
        return self.has_measured(f"{key}a") or self.has_measured(f"{key}b")

    def profile(self, key: str, request: Request, seconds_per_case: float) -> Profile:
        request = replace(request, reference=self.resources.reference.value)
        return self.run_step(key, TakeProfile(request, seconds_per_case * max(1, len(request.cases))))

    def evaluate(self, key: str, request: Request) -> Measurement:
        """One run of the evaluator."""
        reference = self.resources.reference
        run = self.run_step(key, Evaluate(replace(request, reference=reference.value)))
        reference.fill_if_empty(run)
        return run

    def has_measured(self, key: str) -> bool:
        return self.reporter.recall(key) is not None

    def request(self, tree: str, split: Split, cases: Sequence[str], seed: int, phase: str) -> Request:
        return Request(tree, split, tuple(cases), seed, self.candidate, phase)

    def _while_the_baseline_fails(self, key: str, attempt: Callable[[str, int], T]) -> T:
        """Repeat `attempt` after a pause whenever the baseline fails too, and stop the run if that persists.

        `attempt` is given a suffix for its steps' keys, and the number of the round.
        """
        pauses = iter(_OUTAGE_PAUSES)
        round = 0
        while True:
            evaluations_before = self._evaluations
            try:
                with self.retrier.undone_if_the_baseline_fails():
                    return attempt(f"-round{round}" if round else "", round)
            except BaselineFailed as failed:
                wasted = self._evaluations - evaluations_before
                if wasted and not self.has_measured(f"{key}-refund{round}"):
                    self.reporter.record(f"{key}-refund{round}", Refund(wasted))
                pause = 0.0 if failed.replayed else next(pauses, None)
                if pause is None:
                    raise RunStopped(
                        f"The baseline passed before and fails now, so no candidate can be judged: {failed.reason}",
                        "Restore what the evaluator depends on, then run `ramet resume`.",
                    ) from None
                self._pause(pause)
            round += 1

    def _pair(self, key: str, sides: Sequence[Request]) -> tuple[Measurement, Measurement]:
        with self.turn():
            order = generator(sides[0].seed, "order").sample((0, 1), 2)
            results = {side: self._measure(f"{key}{'ab'[side]}", sides[side]) for side in order}
        one = results[0]
        other = results[1]
        if one.status == other.status == "ok" and (one.places != other.places or len(one.places) > 1):
            return self._pair(f"{key}+", sides)  # a worker or the coordinator was lost halfway
        return one, other

    def _measure(self, key: str, request: Request, *, cache: bool = False, retry: bool = True) -> Measurement:
        """Measure `cases.repeats` times, and keep the worst result of each case."""
        first = self.config.objectives[0]
        total = Measurement(request.tree, request.split, request.seed)
        for repeat in range(self.config.cases.repeats):
            if repeat == 0:
                run = self.measure_once(key, request, cache, retry)
            else:
                again = replace(request, seed=derive(request.seed, repeat))
                run = self.measure_once(f"{key}-r{repeat}", again, cache, retry)
            if run.status != "ok":
                return run
            worse = {
                case: earlier
                for case, earlier in total.cases.items()
                if first.gain(earlier.metrics[first.name], run.cases[case].metrics[first.name]) > 0
            }
            total = joined(total, replace(run, cases=run.cases | worse))
        return total

    def measure_once(self, key: str, request: Request, cache: bool, retry: bool) -> Measurement:
        """Measure each requested case once, whatever `cases.repeats` is."""
        evaluate = self.retrier.run if retry else self._evaluate_until_final
        identity = (request.tree, request.split, request.seed)
        known: dict[str, CaseResult] = {}
        if cache:
            known.update(self.reporter.cached(*identity))
            known.update(self._measured.get(identity, {}))
        total = Measurement(*identity, cases={case: known[case] for case in request.cases if case in known})
        batches = [request.cases]
        if not self.machine.evaluator.format.per_case:  # one run of the evaluator can report only one case
            batches = [(case,) for case in request.cases]
        for index, batch in enumerate(batches):
            if wanted := tuple(case for case in batch if case not in total.cases):
                run = evaluate(f"{key}-{index}" if index else key, replace(request, cases=wanted))
                if run.status != "ok":
                    return run
                total = joined(total, run)
        self._measured.setdefault(identity, {}).update(total.cases)
        return replace(total, cases={case: total.cases[case] for case in request.cases})

    def _evaluate_until_final(self, key: str, request: Request) -> Measurement:
        """Run the evaluator, and repeat it after a pause while it asks for a retry. Stop the run if that persists."""
        total = Measurement(request.tree, request.split, request.seed)
        pauses = iter(_RETRY_PAUSES)
        for attempt in count():
            step = f"{key}-again{attempt}" if attempt else key
            replayed = self.has_measured(step)
            run = self.evaluate(step, request)
            self._evaluations += run.evaluations
            if run.status != "retry":
                break
            total = joined(total, run)
            request = replace(request, cases=tuple(case for case in request.cases if case not in run.cases))
            if replayed:
                continue
            pause = next(pauses, None)
            if pause is None:
                raise RunStopped(
                    f"The evaluator asked for a retry {len(_RETRY_PAUSES) + 1} times in a row; "
                    f"at the last, {run.reason}",
                    "Restore what it depends on, then run `ramet resume`.",
                )
            self._pause(pause)
        return joined(total, run) if run.status == "ok" else run

    @traced("wait", lambda self, *_: {"candidate_id": self.candidate, "phase": "retry"})
    def _pause(self, seconds: float) -> None:
        self.reporter.announce("waiting to retry")
        if self.cancel.wait(seconds):
            raise Cancelled


def _for_round(request: Request, round: int) -> Request:
    """The request with a new seed after round 0, since the seed may be what made the baseline fail."""
    if round == 0:
        return request
    return replace(request, seed=derive(request.seed, "round", round))


def joined(total: Measurement, run: Measurement) -> Measurement:
    """The results and costs of two measurements of one tree, as if from one run."""
    return replace(
        total,
        cases=total.cases | run.cases,
        feedback=run.feedback or total.feedback,
        seconds=total.seconds + run.seconds,
        cpu_seconds=total.cpu_seconds + run.cpu_seconds,
        evaluations=total.evaluations + run.evaluations,
        usd=add_usd(total.usd, run.usd),
        sign_status=0 if total.sign_status == 0 else run.sign_status,
        places=tuple(dict.fromkeys(total.places + run.places)),
        seeded_at=total.seeded_at or run.seeded_at,
    )
