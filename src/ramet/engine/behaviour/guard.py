"""Turning a comparison of behaviour into a verdict on a tree."""

from dataclasses import dataclass, replace

from ramet.engine.behaviour.plan import Plan, request_for
from ramet.engine.behaviour.steps import CompareBehaviour, TryCounterExample
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.behaviour import REPEATED_CALL, CounterExample, Difference, Expectations, Findings
from ramet.records.change import Stack
from ramet.records.outcome import Rejection
from ramet.records.steps import Call
from ramet.search.seeds import derive
from ramet.views.behaviour import describe_difference, describe_subject
from ramet.workspace.git.merge import merge_trees

_MOST_DIFFERENCES_TOLD = 2
_LEAST_EFFORT = 0.3
_MOST_EFFORT = 6.0
_SHARE_OF_TIME = 0.04
_RUNS_FOR_A_CHANGE = 6
_WITHHELD = "The example is withheld, since it may hold private data."


@dataclass(frozen=True)
class Guard:
    """Compares one job's trees with the reference: the baseline, plus the differences that the user has released."""

    context: Context
    runner: StepRunner
    expected: Expectations

    def within(self, stack: Stack) -> "Guard":
        """The guard of a combination, which may lack some of the released changes."""
        intended = tuple(patch for patch in self.expected.intended if patch.id in stack)
        return replace(self, expected=replace(self.expected, intended=intended))

    def rejection(self, tree: str, parent: str | None = None) -> Rejection | None:
        """Why the tree is turned down, or None. With `parent`, its gain over that is examined for repeated calls."""
        if self.context.calibration.behaviour is None or tree == self.reference():
            return None
        step = replace(self._comparison(tree), parent=parent)
        return self.verdict(self.runner.run_step(self._key(step), step))

    def afresh(self, tree: str, seed: int, effort: float, *, lines: bool = False) -> Findings:
        """Compare on variations that the search has not used. With `lines`, also find the lines that nothing ran."""
        fresh = request_for(self.runner, self.context.calibration, seed)
        step = replace(self._comparison(tree), effort=effort, fresh=fresh, lines=lines)
        return self.runner.run_step(self._key(step), step)

    def try_out(self, test: CounterExample, tree: str) -> Findings:
        """Run a reviewer's test on both sides."""
        step = TryCounterExample(self._plan(), tree, self.reference(), test)
        return self.runner.run_step(self._key(step), step)

    def verdict(self, findings: Findings) -> Rejection | None:
        redact = self.context.redactor.output
        if differences := findings.differences[:_MOST_DIFFERENCES_TOLD]:
            reason = "\n".join(map(describe_difference, differences))
            told = "\n".join(map(self._for_seats, differences))
            return Rejection("rejected-behaviour", "behaviour", reason, redact(told))
        if findings.repeated_call:
            reason = f"it gains only because the workload repeats an identical call.\n{findings.repeated_call}"
            return Rejection("quarantined", REPEATED_CALL, reason, redact(reason))
        return None

    def _for_seats(self, difference: Difference) -> str:
        """An example may be a variation of private data, which no redaction would recognise."""
        context = self.context
        tests_are_held_out = context.machine.evaluator.format.logs_all_cases and context.calibration.cases.held_out
        if difference.private or tests_are_held_out:
            return f"{describe_subject(difference)}. {_WITHHELD}"
        # Only for a call does Ramet know whether a private file was read.
        if context.files.baseline.private and difference.evidence != "call":
            return f"{describe_subject(difference, named=False)}. {_WITHHELD}"
        return describe_difference(difference)

    def _comparison(self, tree: str) -> CompareBehaviour:
        return CompareBehaviour(self._plan(), tree, self.reference(), self.expected.tests, self._effort())

    def _effort(self) -> float:
        """Look for longer if the candidate has cost more to write, check and measure."""
        calibration = self.context.calibration
        seconds = calibration.gate_seconds + _RUNS_FOR_A_CHANGE * calibration.evaluator_seconds
        seconds += sum(step.seconds for step in self.runner.reporter.steps().values() if isinstance(step, Call))
        return min(_MOST_EFFORT, max(_LEAST_EFFORT, _SHARE_OF_TIME * seconds))

    def _plan(self) -> Plan:
        return Plan.of(self.runner, self.context.calibration)

    def reference(self) -> str:
        """The tree whose behaviour is the right one."""
        if not self.expected.intended:
            return self.context.files.baseline.tree
        *others, latest = self.expected.intended
        tree = latest.after
        for patch in others:
            if patch.id not in latest.written_on:
                tree = merge_trees(self.context.files.store, [patch.before], tree, patch.after).tree or tree
        return tree

    @staticmethod
    def _key(step: CompareBehaviour | TryCounterExample) -> str:
        return f"behaviour-{step.tree[:10]}-{derive(0, step):x}"
