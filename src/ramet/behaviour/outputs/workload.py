"""Comparing what the workload prints, and the files that it writes, with the baseline's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ramet.behaviour.outputs.batch import STDOUT, Batch, NotRun, Observation, Trial
from ramet.behaviour.outputs.expectation import Expectation
from ramet.behaviour.outputs.observations import ending, why_not_compared
from ramet.behaviour.outputs.recheck import Sides, recheck
from ramet.behaviour.outputs.tokens import Rules
from ramet.behaviour.program import Invocation, Version
from ramet.records.behaviour import Compared, Difference, Evidence, Findings, NotCompared

WORKLOAD_OUTPUT = "the workload's output"
_BASELINE_RUNS = 2
_MOST_DIFFERENCES = 3


@dataclass(frozen=True)
class Workload:
    """The evaluator's command on fixed train cases and a fixed seed."""

    invocation: Invocation
    tolerance: float
    files: Sequence[str] = ()
    """The patterns of `behaviour.outputs`."""
    objectives: Mapping[str, float] = field(default_factory=dict)
    """The baseline's score on each objective. Where the workload prints one, it may change."""

    @property
    def batch(self) -> Batch:
        return Batch(self.invocation, self.files)


def learn_workload(workload: Workload, baseline: Version) -> str:
    """Run the baseline twice, and return what `compare_workload` is to expect. It is text of at most 1 MB."""
    runs = []
    try:
        for _ in range(_BASELINE_RUNS):
            runs.append(workload.batch.once(baseline, Trial()))
            if runs[-1].status != 0:
                return Expectation(problem=f"the baseline {ending(runs[-1])}").pack()
            if not _names(runs):
                break
    except NotRun as error:
        return Expectation(problem=f"on the baseline, {error}").pack()
    return Expectation([runs]).pack()


def compare_workload(workload: Workload, expectation: str, baseline: Version, candidate: Version) -> Findings:
    """Run the candidate once, or not at all if the baseline has no output. Only a mismatch costs more runs."""
    expected = Expectation.unpack(expectation)
    if expected.problem:
        return _not_compared(expected.problem)
    try:
        return _compare(workload, expected.runs[0], baseline, candidate)
    except NotRun as error:
        return _not_compared(str(error))


def _compare(workload: Workload, known: Sequence[Observation], baseline: Version, candidate: Version) -> Findings:
    batch = workload.batch
    known = known or [batch.once(baseline, Trial())]
    names = _names(known)
    unfit = why_not_compared(known)
    not_compared = [NotCompared(_subject(name), reason) for name, reason in unfit.items()]
    if STDOUT not in names:
        not_compared.append(NotCompared(WORKLOAD_OUTPUT, "it prints nothing"))
    if workload.files and not set(names) - {STDOUT}:
        not_compared.append(NotCompared("`behaviour.outputs`", "the workload leaves no file that it matches"))
    compared = tuple(Compared(_evidence(name), _subject(name), 1) for name in names if name not in unfit)
    if not compared:
        return Findings(not_compared=tuple(not_compared))

    found = batch.once(candidate, Trial())
    if found.status is None:  # slowness is for the measurement to judge
        return _not_compared(f"the candidate {ending(found)}")
    sides = Sides(batch, baseline, candidate, Rules(workload.tolerance, workload.objectives))
    differences = [
        Difference(_evidence(name), _subject(name), "", how.baseline, how.candidate)
        for name, how in recheck(sides, Trial(), known, found).items()
    ]
    return Findings(tuple(differences[:_MOST_DIFFERENCES]), compared, tuple(not_compared))


def _names(runs: Sequence[Observation]) -> list[str]:
    """The names of the first run's outputs, without standard output if that is empty."""
    return [name for name, content in runs[0].outputs.items() if name != STDOUT or content != b""]


def _subject(name: str) -> str:
    return name or WORKLOAD_OUTPUT


def _evidence(name: str) -> Evidence:
    return "output" if name == STDOUT else "file"


def _not_compared(reason: str) -> Findings:
    return Findings(not_compared=(NotCompared(WORKLOAD_OUTPUT, reason),))
