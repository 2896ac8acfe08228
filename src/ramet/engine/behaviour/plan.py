"""Choosing what to compare, from a run's config and what preflight has measured."""

import posixpath
from dataclasses import dataclass
from functools import partial

from ramet.behaviour.calls.record import record
from ramet.behaviour.comparisons import CallsComparison, InputComparison, WorkloadComparison
from ramet.behaviour.oracle import Comparison
from ramet.behaviour.outputs.inputs import Probe
from ramet.behaviour.outputs.workload import WORKLOAD_OUTPUT, Workload
from ramet.behaviour.program import Invocation
from ramet.config.model import Config
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.job import Job
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import standing_seed
from ramet.evaluation.evaluator import Request
from ramet.records.behaviour import NotCompared
from ramet.records.measurement import WHOLE, Metrics, mean_metrics
from ramet.records.proof import Calibration
from ramet.search.seeds import generator
from ramet.workspace.patterns import Patterns

_MOST_CASES = 3
_MOST_SAMPLES = 200
_SECONDS_FOR_INPUTS = 2.0
_SECONDS_TO_RECORD = 60.0


@dataclass(frozen=True)
class Plan:
    """What the machine that compares must know of preflight. It is plain data, since that may be another machine."""

    request: Request
    """The baseline, with the seed and the cases on which the search compares."""
    scores: Metrics
    """The baseline's results."""
    is_free: bool
    """Whether the evaluator reports no cost in dollars, so that it may be run outside the budget."""
    case_count: int

    @classmethod
    def of(cls, runner: StepRunner, calibration: Calibration) -> "Plan":
        request = request_for(runner, calibration, standing_seed(runner.config.search.seed))
        cases = calibration.cases
        return cls(request, mean_metrics(calibration.samples), not calibration.usd_per_case, len(cases.train))

    def comparisons(self, job: Job) -> list[Comparison]:
        config = job.config
        settings = config.behaviour
        comparisons: list[Comparison] = []
        is_suite = job.machine.evaluator.format.measures_suite
        if self.is_free and (settings.outputs or not is_suite):
            command = config.evaluator.command
            if is_suite:
                command = f"exec >/dev/null\n{command}"
            invocation = Invocation(command, config.evaluator.timeout)
            workload = Workload(invocation, settings.tolerance, settings.outputs, self.scores)
            comparisons.append(WorkloadComparison(workload))
        if settings.command:
            invocation = Invocation(settings.command, config.evaluator.timeout)
            probe = Probe(invocation, settings.tolerance, _samples(config, job.files), _SECONDS_FOR_INPUTS)
            comparisons.append(InputComparison(probe))
        if any(path.endswith(".py") for path in job.files.editable):
            comparisons.append(self._calls(job))
        return comparisons

    def _calls(self, job: Job) -> CallsComparison:
        evaluator = job.config.evaluator
        project = job.files.baseline.project or "."
        recorder = partial(
            record,
            workload=evaluator.command if self.is_free else None,
            check=evaluator.check,
            editable=[posixpath.relpath(path, project) for path in job.files.editable],
            private=[posixpath.relpath(path, project) for path in job.files.baseline.private],
            seconds=min(evaluator.timeout, _SECONDS_TO_RECORD),
        )
        return CallsComparison(recorder, job.config.behaviour.tolerance)

    def gaps(self, job: Job) -> tuple[NotCompared, ...]:
        """What the plan leaves out from the start."""
        if not self.is_free:
            return (NotCompared(WORKLOAD_OUTPUT, "running the evaluator costs money"),)
        if job.machine.evaluator.format.measures_suite:
            return (NotCompared(WORKLOAD_OUTPUT, "a benchmark suite prints timings"),)
        if self.case_count > (tried := len(self.request.cases)):
            return (
                NotCompared(
                    f"{WORKLOAD_OUTPUT} on other cases", f"it is run on {tried} of {self.case_count} train cases"
                ),
            )
        return ()


def request_for(runner: StepRunner, calibration: Calibration, seed: int) -> Request:
    """The baseline's run on this seed, and on the train cases that the seed chooses."""
    train = calibration.cases.train or (WHOLE,)
    count = min(len(train), _MOST_CASES if calibration.batched else 1)
    cases = generator(seed, "behaviour").sample(train, count)
    return Request(runner.files.baseline.tree, "train", tuple(cases), seed, "", "behaviour")


def sample_files(config: Config, files: RunFiles) -> dict[str, str]:
    """The blob id of each file that `behaviour.inputs` matches, by path. Seats see examples, so none is private."""
    patterns = Patterns(config.behaviour.inputs, files.baseline.project)
    regular = files.paths - files.links
    return {path: blob for path, _, blob in files.entries if path in regular and path in patterns}


def _samples(config: Config, files: RunFiles) -> dict[str, bytes]:
    blobs = sample_files(config, files)
    paths = generator(0, "samples").sample(sorted(blobs), min(len(blobs), _MOST_SAMPLES))
    return dict(zip(paths, files.store.blobs([blobs[path] for path in paths]), strict=True))
