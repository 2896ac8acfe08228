"""The work of two kinds of ticket: an experiment compares two combinations, and a stack builds a new leader."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ramet.engine.behaviour.guard import Guard
from ramet.engine.combiner import Combiner
from ramet.engine.coordinator.costs import sample_cost
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.engine.worker.counting import count_sides
from ramet.engine.worker.pairs import Pairs, run_pairs, sample_request
from ramet.records.assignment import Assignment
from ramet.records.change import Stack
from ramet.records.outcome import Attempt, Outcome, Refutation, Rejection
from ramet.search.constraints import explain
from ramet.views.wording import counted


class _OutOfBudget(Exception):
    """The ticket has no evaluations left with which to find out why a combination fails."""


class Combinations:
    """Does an experiment or stack ticket. A failing combination gives a "conflict" outcome with its constraint."""

    def __init__(self, context: Context, runner: StepRunner, assignment: Assignment) -> None:
        self._context = context
        self._runner = runner
        self._assignment = assignment
        self._ticket = assignment.ticket
        self._files = context.files
        self._patches = assignment.patches
        self._combiner = Combiner(self._files.store, self._files.baseline.tree)
        self._as_written = {patch.after for patch in self._patches}
        self._tree = cache(self._combine)
        self._guard = Guard(context, runner, assignment.expected)
        self._differences: dict[Stack, Rejection] = {}
        self._probes = 0

    def experiment(self) -> Outcome:
        """Measure the ticket's two combinations in pairs. `check` is skipped, as it may cost far more than a pair."""
        one, other = map(frozenset, self._ticket.sides)
        if unmerged := [side for side in (one, other) if self._does_not_merge(side)]:
            return self._explained(unmerged, self._does_not_merge)
        trees = (self._merged(one), self._merged(other))
        if self._ticket.counts:
            return Outcome("measured", counts=count_sides(self._runner, self._ticket, trees, self._context.cases))
        pairs = run_pairs(self._context, self._runner, self._ticket, *trees)
        return self._failure(pairs, (one, other)) or replace(pairs.outcome(), status="measured", scores={}, feedback="")

    def stack(self) -> Outcome:
        ticket = self._ticket
        if ticket.tree:  # a candidate with exactly these changes has passed its screens already
            return Outcome("accepted", tree=ticket.tree)
        leader, stack = map(frozenset, ticket.sides)
        for fails in (self._does_not_merge, self._fails_check):
            if fails(stack):
                return self._explained([stack], fails)
        if self._difference(stack):
            return self._with_a_difference(stack)
        tree = self._merged(stack)
        pairs = run_pairs(self._context, self._runner, ticket, self._assignment.rival.tree, tree)
        if failure := self._failure(pairs, (leader, stack)):
            return failure
        summary = f"{counted(len(stack), 'change')} together: {', '.join(ticket.sides[1])}"
        commit = self._files.store.commit(tree, [self._files.baseline.commit], ticket.candidate)
        return replace(pairs.outcome(), attempts=(Attempt(summary, tree=tree),), tree=tree, commit=commit)

    def _failure(self, pairs: Pairs, sides: tuple[Stack, Stack]) -> Outcome | None:
        for side, runs in zip(sides, (pairs.rival, pairs.challenger), strict=True):
            if runs and runs[-1].status != "ok":
                fails = cache(partial(self._fails_to_run, len(runs) - 1))
                with suppress(_OutOfBudget):
                    if fails(side):  # a failure that does not repeat would give a false constraint
                        return self._explained([side], fails, runs[-1].reason)
                return Outcome("conflict")
        return None

    def _explained(self, stacks: list[Stack], fails: Callable[[Stack], bool], reason: str = "") -> Outcome:
        order = [patch.id for patch in self._patches]
        found = []
        for stack in stacks:
            constraint = explain([patch for patch in self._patches if patch.id in stack], order, cache(fails))
            found.append(replace(constraint, reason=reason))
        return Outcome("conflict", constraints=tuple(dict.fromkeys(found)))

    def _with_a_difference(self, stack: Stack) -> Outcome:
        """Find the change that makes the stack behave differently, or the two that do so together."""
        outcome = self._explained([stack], lambda part: self._fails_check(part) or bool(self._difference(part)))
        (constraint,) = outcome.constraints
        if constraint.kind != "fails":
            return outcome
        smallest = min((part for part in self._differences if constraint.change in part), key=len)
        return Outcome("conflict", refuted=(Refutation(constraint.change, self._differences[smallest]),))

    def _difference(self, stack: Stack) -> Rejection | None:
        tree = self._merged(stack)
        if tree in self._as_written and not self._guard.expected.tests:  # it was compared when it was written
            return None
        if rejection := self._guard.within(stack).rejection(tree):
            self._differences[stack] = rejection
        return rejection

    def _combine(self, stack: Stack) -> str | None:
        return self._combiner.tree([patch for patch in self._patches if patch.id in stack])

    def _merged(self, stack: Stack) -> str:
        tree = self._tree(stack)
        assert tree is not None
        return tree

    def _does_not_merge(self, stack: Stack) -> bool:
        return self._tree(stack) is None

    def _fails_check(self, stack: Stack) -> bool:
        if (tree := self._tree(stack)) is None:
            return True
        return tree not in self._as_written and self._runner.gate(tree, control=True).failed is not None

    def _fails_to_run(self, pair: int, stack: Stack) -> bool:
        """Whether a combination fails on the seed and cases of pair number `pair`."""
        if (tree := self._tree(stack)) is None:
            return True
        ticket = self._ticket
        self._probes += 1
        spent = self._runner.retrier.spent + self._probes * sample_cost(self._context.config, self._context.cases)
        if ticket.retry_evaluations is not None and spent > ticket.retry_evaluations:
            raise _OutOfBudget
        request = sample_request(self._context, self._runner, ticket, tree, pair)
        # Retry only a tree exactly as its seat wrote it, since a failure there drops the change.
        return self._runner.measure(f"probe-{tree[:10]}", request, retry=tree in self._as_written).status != "ok"
