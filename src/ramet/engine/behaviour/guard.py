"""Turning a comparison of behaviour into a verdict on a tree."""

from dataclasses import dataclass, replace

from ramet.engine.behaviour.plan import Plan, request_for
from ramet.engine.behaviour.steps import CompareBehaviour, TryCounterExample
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.behaviour import REPEATED_CALL, CounterExample, Expectations, Findings
from ramet.records.change import Stack
from ramet.records.ticket import Rejection
from ramet.search.seeds import derive
from ramet.views.behaviour import describe_difference, describe_subject
from ramet.workspace.git.merge import merge_trees

_MOST_DIFFERENCES_TOLD = 2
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

    def afresh(self, tree: str, seed: int, *, lines: bool = False) -> Findings:
        """Compare on variations that the search has not used. With `lines`, also find the lines that nothing ran."""
        fresh = request_for(self.runner, self.context.calibration, seed)
        step = replace(self._comparison(tree), fresh=fresh, lines=lines)
        return self.runner.run_step(self._key(step), step)

    def try_out(self, test: CounterExample, tree: str) -> Findings:
        """Run a reviewer's test on both sides."""
        step = TryCounterExample(self._plan(), tree, self.reference(), test)
        return self.runner.run_step(self._key(step), step)

    def verdict(self, findings: Findings) -> Rejection | None:
        context = self.context
        # An example is a variation of what the tests and the evaluator read, which no redaction would recognise.
        is_private = bool(context.files.baseline.private)
        if differences := findings.differences[:_MOST_DIFFERENCES_TOLD]:
            reason = "\n".join(map(describe_difference, differences))
            told = f"{describe_subject(differences[0], named=False)}. {_WITHHELD}" if is_private else reason
            return Rejection("rejected-behaviour", "behaviour", reason, context.redactor.output(told))
        if findings.repeated_call:
            gist = "it gains only because the workload repeats an identical call"
            reason = f"{gist}: {findings.repeated_call}"
            return Rejection(
                "quarantined", REPEATED_CALL, reason, gist if is_private else context.redactor.output(reason)
            )
        return None

    def _comparison(self, tree: str) -> CompareBehaviour:
        return CompareBehaviour(self._plan(), tree, self.reference(), self.expected.tests)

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
