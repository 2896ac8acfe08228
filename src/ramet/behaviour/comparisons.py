"""The comparisons that an `Oracle` makes. Each learns from the baseline once, or once for each seed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ramet.behaviour.calls.compare import compare
from ramet.behaviour.calls.record import ALL_CALLS
from ramet.behaviour.calls.recording import Case, Recording
from ramet.behaviour.calls.repeats import repeated_call
from ramet.behaviour.outputs.inputs import COMMAND_OUTPUT, Probe, compare_inputs, learn_inputs
from ramet.behaviour.outputs.workload import WORKLOAD_OUTPUT, Workload, compare_workload, learn_workload
from ramet.behaviour.pairing import Pairing
from ramet.behaviour.program import Version
from ramet.records.behaviour import Findings

_MOST_WITNESSES = 20
_FIRST_EFFORT = 0.5
"""Most differences show at once, so a long comparison begins with one of this many seconds."""


@dataclass(eq=False)
class WorkloadComparison:
    """What the workload prints and writes. Each version gives it the seed."""

    workload: Workload
    subject: str = WORKLOAD_OUTPUT
    _learnt: dict[int, str] = field(default_factory=dict)

    def compare(self, pairing: Pairing) -> Findings:
        if pairing.seed not in self._learnt:
            self._learnt[pairing.seed] = learn_workload(self.workload, pairing.baseline)
        return compare_workload(self.workload, self._learnt[pairing.seed], pairing.baseline, pairing.watched)


@dataclass(eq=False)
class InputComparison:
    """What `behaviour.command` prints."""

    probe: Probe
    subject: str = COMMAND_OUTPUT
    _learnt: dict[int, str] = field(default_factory=dict)

    def compare(self, pairing: Pairing) -> Findings:
        if pairing.seed not in self._learnt:
            self._learnt[pairing.seed] = learn_inputs(self.probe, pairing.baseline, pairing.seed)
        return compare_inputs(self.probe, self._learnt[pairing.seed], pairing.baseline, pairing.watched)


@dataclass(eq=False)
class CallsComparison:
    """The calls into the editable Python code."""

    record: Callable[[Version], Recording]
    tolerance: float
    subject: str = ALL_CALLS
    _recording: Recording | None = None
    _witnesses: list[Case] = field(default_factory=list)
    """The calls that have shown a difference. A second attempt or a bisection must not miss them by chance."""

    def compare(self, pairing: Pairing) -> Findings:
        if self._recording is None:
            self._recording = self.record(pairing.baseline)
        efforts = [pairing.effort]
        if pairing.effort > 4 * _FIRST_EFFORT:
            efforts = [_FIRST_EFFORT, pairing.effort - _FIRST_EFFORT]
        for number, effort in enumerate(efforts):
            found = compare(
                self._recording,
                pairing.baseline,
                pairing.candidate,
                pairing.texts,
                tolerance=self.tolerance,
                seed=pairing.seed + number,
                effort=effort,
                first=self._witnesses[-_MOST_WITNESSES:],
            )
            if found.witness:
                break
        pairing.executed.update(found.executed)
        if found.witness and found.witness not in self._witnesses:
            self._witnesses.append(found.witness)
        if found.witness or pairing.parent is None:
            return found.findings
        return replace(found.findings, repeated_call=repeated_call(self._recording, pairing.parent, pairing.candidate))
