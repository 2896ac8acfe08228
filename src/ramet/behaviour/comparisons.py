"""The comparisons that an `Oracle` makes. Each learns from the baseline once for each seed."""

from dataclasses import dataclass, field

from ramet.behaviour.outputs.inputs import Probe, compare_inputs, learn_inputs
from ramet.behaviour.outputs.workload import Workload, compare_workload, learn_workload
from ramet.behaviour.program import Version
from ramet.records.behaviour import Findings


@dataclass(eq=False)
class WorkloadComparison:
    """What the workload prints and writes. Each version gives it the seed."""

    workload: Workload
    subject: str = "the workload's output"
    _learnt: dict[int, str] = field(default_factory=dict)

    def compare(self, baseline: Version, candidate: Version, seed: int) -> Findings:
        if seed not in self._learnt:
            self._learnt[seed] = learn_workload(self.workload, baseline)
        return compare_workload(self.workload, self._learnt[seed], baseline, candidate)


@dataclass(eq=False)
class InputComparison:
    """What `behaviour.command` prints."""

    probe: Probe
    subject: str = "`behaviour.command`"
    _learnt: dict[int, str] = field(default_factory=dict)

    def compare(self, baseline: Version, candidate: Version, seed: int) -> Findings:
        if seed not in self._learnt:
            self._learnt[seed] = learn_inputs(self.probe, baseline, seed)
        return compare_inputs(self.probe, self._learnt[seed], baseline, candidate)
