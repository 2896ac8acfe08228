"""What an evaluator measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from ramet.records.benchmarks import Timings

Split = Literal["train", "val", "test"]
Metrics = dict[str, float]
Scores = dict[str, Metrics]
"""Metrics by case."""
Reference = dict[str, Any]
"""A format's notes on the baseline's result, such as its units, used to read later results the same way."""

WHOLE = ""
"""The id of the only case of an evaluator that has no cases."""


@dataclass(frozen=True)
class Cases:
    """The ids of a run's cases, by split. It is false if the evaluator has no cases."""

    train: tuple[str, ...] = ()
    val: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    unloaded: tuple[str, ...] = ()
    """Cases that each represent many tests, because those tests failed to load on the baseline."""

    def __bool__(self) -> bool:
        return bool(self.train or self.val or self.test)

    @property
    def selection(self) -> tuple[Split, tuple[str, ...]]:
        """The split and cases on which candidates are compared."""
        return ("val", self.val) if self.val else ("train", self.train or (WHOLE,))

    @property
    def held_out(self) -> tuple[str, ...]:
        return self.val + self.test

    @property
    def proven_by_case(self) -> bool:
        """Whether the proof treats each test case as a separate sample, rather than all of them as one workload."""
        return len(self.test) > 1 and set(self.unloaded).isdisjoint(self.test)


@dataclass(frozen=True)
class CaseResult:
    """One case's metrics, and the evaluator's feedback on the case."""

    metrics: Metrics
    feedback: str = ""
    benchmarks: Timings = field(default_factory=dict)
    """If the evaluator is a benchmark suite: the times of which the metric is the geometric mean."""
    features: Metrics = field(default_factory=dict)
    """The numbers that the evaluator reported for `search.features`."""


@dataclass(frozen=True)
class Reading:
    """The content of an evaluator's result."""

    cases: dict[str, CaseResult] = field(default_factory=dict)
    feedback: str = ""
    usd: float | None = None
    retry: tuple[str, ...] = ()
    """Cases that could not be run, through no fault of the candidate."""
    reference: Reference | None = None
    """The format's notes, which are stored if this is the baseline's first result."""


@dataclass(frozen=True)
class Output:
    """The raw output of one evaluator run, for a Format to parse."""

    exit_code: int
    seconds: float
    stdout: bytes
    stderr: bytes
    result: bytes | None
    """What the evaluator wrote to $RAMET_RESULT, if anything."""
    objectives: tuple[str, ...]
    cases: tuple[str, ...]
    reference: Reference | None = None
    """The format's notes on the baseline. Empty for the baseline's first result; None if the run stores none."""
    folder: str = ""
    """The project's folder, as the evaluator saw it."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The result files that the format collected, by name."""
    metered: float = 0.0
    """The value of `evaluator.measure`, if the format sets `uses_meter` and the command succeeded."""


class BadResult(Exception):
    """An evaluator's output cannot be read as a complete, finite result."""

    quotes_output = True
    """Whether to append the end of the evaluator's output to the error message."""


@dataclass(frozen=True)
class Measurement:
    """A tree's results on some cases. A failure is a status, never a number."""

    tree: str
    split: Split
    seed: int
    status: Literal["ok", "failed", "retry"] = "ok"
    cases: dict[str, CaseResult] = field(default_factory=dict)
    feedback: str = ""
    reason: str = ""
    seconds: float = 0.0
    evaluations: int = 0
    usd: float | None = None
    log: str = ""
    sign_status: int | None = None
    """The exit status of the sign of activation, if one was sought."""
    places: tuple[str, ...] = ()
    """The cluster workers or devices on which the tree was measured."""
    kind: Literal["measurement"] = "measurement"
    reference: Reference | None = None
    """The format's notes. Only the baseline's first result has them."""
    seeded_at: tuple[str, ...] | None = None
    """Where Python code set a seed that Ramet shifted, each as `path:line`. None if Ramet's hook did not run."""
    cpu_seconds: float = 0.0
    timed_out: bool = False

    @property
    def scores(self) -> Scores:
        return {case: result.metrics for case, result in self.cases.items()}

    @property
    def metrics(self) -> Metrics:
        return mean_metrics(self.scores.values())

    @property
    def benchmarks(self) -> Timings:
        """Each benchmark's time. Empty unless the evaluator is a benchmark suite."""
        return self.cases[WHOLE].benchmarks if WHOLE in self.cases else {}


@dataclass(frozen=True)
class HotLine:
    """A line's share of the evaluator's time. Its text comes from the profiled tree, never from the profile."""

    number: int
    text: str
    share: float


@dataclass(frozen=True)
class Hotspot:
    """A function's share of the evaluator's time, including its calls into code that cannot be edited."""

    file: str
    function: str
    """Empty, with `line` 0, for the file's code outside any named function."""
    line: int
    share: float
    lines: tuple[HotLine, ...] = ()
    """Its hottest lines, if the profiler can tell."""


def mean_metrics(rows: Iterable[Mapping[str, float]]) -> Metrics:
    listed = list(rows)
    return {name: exact_mean([row[name] for row in listed]) for name in listed[0]} if listed else {}


def mean_scores(runs: Sequence[Scores]) -> Scores:
    return {case: mean_metrics(run[case] for run in runs) for case in runs[0]}


def exact_mean(values: Sequence[float]) -> float:
    """The mean of some values. If all are equal it is exactly that value, with no rounding error."""
    return values[0] if min(values) == max(values) else fmean(values)
