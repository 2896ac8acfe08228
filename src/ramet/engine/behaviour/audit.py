"""The last look at a candidate before its proof: fresh variations, the reviewers, and the lines that nothing ran."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from threading import Event

from ramet.engine.behaviour.guard import Guard
from ramet.engine.behaviour.review import review
from ramet.engine.checkpoints import checkpoint
from ramet.engine.combiner import Combiner
from ramet.engine.coordinator.memory import MemoryUpdater
from ramet.engine.live_state import LiveState, LocalReporter
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records import events
from ramet.records.behaviour import Findings, Review
from ramet.records.change import Patch, Stack
from ramet.records.outcome import Refutation, Rejection
from ramet.records.step_names import Phase
from ramet.search.constraints import explain
from ramet.search.seeds import derive
from ramet.workspace.git.merge import merge_trees

_LEAST_EFFORT = 1.5
_EFFORT_FOR_A_CHANGE = 0.5
_MOST_EFFORT = 6.0


class Audit:
    """One audit of an admitted candidate. It ends with an `Audited` event."""

    def __init__(self, context: Context, live: LiveState, cancel: Event, id: str) -> None:
        state = live.state
        self._context = context
        self._live = live
        self._cancel = cancel
        self._state = state
        self._changes = state.lineage.changes
        self._candidate = state.lineage.candidates[id]
        self._stack = self._changes.stack_of(id)
        self._job = Phase.AUDIT.job(state.behaviour.audits + 1)
        runner = StepRunner(context.resources, LocalReporter(live, self._job), cancel, self._job, id)
        self._guard = Guard(context, runner, state.behaviour.for_candidate(id))
        # The seed stays until a proof begins, so that what shows one change to be wrong is tried on the others too.
        self._seed = derive(state.started.salt, "audit", len(state.proofs))
        self._effort = min(_MOST_EFFORT, _LEAST_EFFORT + _EFFORT_FOR_A_CHANGE * len(self._stack))

    def passes(self) -> bool:
        """Whether the candidate may be proven. If not, the change that is at fault has been removed from the run."""
        tree = self._candidate.tree
        if self._is_settled(tree):
            return True
        checkpoint(self._live, self._cancel)
        findings = self._guard.afresh(tree, self._seed, self._effort, lines=True)
        reviews = () if findings.differences else self._reviews(findings)
        if upheld := tuple(test for each in reviews for test in each.upheld):
            expected = self._guard.expected
            self._guard = replace(self._guard, expected=replace(expected, tests=expected.tests + upheld))
            findings = sum((self._guard.try_out(test, tree) for test in upheld), findings)
        event = events.Audited(tree, findings, reviews)
        if rejection := self._guard.verdict(findings):
            refuted = self._find_the_cause(rejection)
            event = replace(event, refuted=refuted, moved=self._without(refuted.change))
        self._end(event)
        return event.refuted is None

    def passes_trimmed(self, tree: str) -> bool:
        """Whether a trimmed version of the candidate behaves as it should, too."""
        if self._is_settled(tree):
            return True
        findings = self._guard.afresh(tree, self._seed, self._effort, lines=True)
        if not findings.differences:
            self._end(events.Audited(tree, findings))
        return not findings.differences

    def _is_settled(self, tree: str) -> bool:
        return self._context.calibration.behaviour is None or tree in self._state.behaviour.passed

    def _end(self, event: events.Audited) -> None:
        self._live.activities.pop(self._job, None)
        self._live.record(event)
        if event.refuted:
            MemoryUpdater(self._context.files.run, self._state).note_revisions()

    def _reviews(self, findings: Findings) -> tuple[Review, ...]:
        """Ask each reviewer that has yet to see some of these changes."""
        reviews = []
        for seat in self._state.config.reviewers:
            answered = [each for each in self._state.behaviour.reviews if each.seat == seat.name and not each.failure]
            seen = {id for each in answered for id in each.changes}
            # A change that was only rebuilt has the id of the original as its origin.
            if any(seen.isdisjoint((id, self._state.lineage.candidates[id].origin)) for id in self._stack):
                checkpoint(self._live, self._cancel)
                reviews.append(review(self._guard, self._live, seat, self._candidate, findings.unrun))
        return tuple(reviews)

    def _find_the_cause(self, rejection: Rejection) -> Refutation:
        """Bisect the stack for the first change with which it differs."""
        order = self._changes.in_order(self._stack)
        patches = [self._changes.patch(id) for id in order]
        combiner = Combiner(self._context.files.store, self._context.files.baseline.tree)
        rejections = {self._stack: rejection}

        @cache
        def differs(part: Stack) -> bool:
            tree = combiner.tree([patch for patch in patches if patch.id in part])
            if tree and part not in rejections:
                guard = self._guard.within(part)
                if found := guard.verdict(guard.afresh(tree, self._seed, _LEAST_EFFORT)):
                    rejections[part] = found
            return part in rejections

        change = explain(patches, order, differs).change
        return Refutation(change, rejections[min((part for part in rejections if change in part), key=len)])

    def _without(self, refuted: str) -> tuple[events.EarlierParent, ...]:
        """The later changes that go with the refuted one, rebuilt without it. The search can restack the others."""
        changes = self._changes
        heirs = [id for id in changes.in_order(self._stack) if id != refuted and refuted in changes.stack_of(id)]
        patches = [changes.patch(id) for id in heirs if id not in changes.revisable]
        return self._rebuilt(patches, self._state.lineage.candidates[refuted].parents[0])

    def _rebuilt(self, patches: Sequence[Patch], parent: str) -> tuple[events.EarlierParent, ...]:
        files = self._context.files
        candidates = self._state.lineage.candidates
        tree = candidates[parent].tree
        rebuilt: list[events.EarlierParent] = []
        for patch in patches:
            merged = merge_trees(files.store, [patch.before], tree, patch.after).tree
            if merged is None or self._guard.runner.gate(merged).failed:  # it needs the refuted change
                continue
            tree = merged
            files.store.sync(tree, without=files.baseline.tree)
            id = f"p{len(self._state.imports) + len(rebuilt)}"
            rebuilt.append(events.EarlierParent(patch.id, tree, parent, id, candidates[patch.id].summary))
            parent = id
        return tuple(rebuilt)
