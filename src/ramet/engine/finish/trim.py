"""Trimming a winner: removing the changes, or on request the hunks, that add nothing to its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ramet.engine.combiner import Combiner
from ramet.engine.coordinator.costs import run_cost
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context, standing_seed
from ramet.records.candidate import Candidate
from ramet.records.change import Patch
from ramet.records.measurement import Measurement, Metrics
from ramet.records.proof import HunkShare, ProofPlan, Trim
from ramet.records.ticket import NoiseScale
from ramet.search import trimming
from ramet.search.seeds import derive
from ramet.search.trimming import Removal
from ramet.tracing import traced
from ramet.workspace.git.hunks import Hunk, split_into_hunks, tree_with

_Combined = Callable[[Sequence[int]], str | None]
"""Builds the tree of some parts, or gives None on a conflict."""


@dataclass(frozen=True)
class History:
    """What the search knows of a winner's changes."""

    patches: Sequence[Patch]
    """The changes, oldest first."""
    steps: Sequence[tuple[float, float]]
    """For each change: its parent's score and its own, in the objective that is to be proven."""
    group_runs: int
    """How many runs may look for a change that gained when it was made, and that a later one has made idle."""
    simplifications: frozenset[int] = frozenset()
    """The indexes of the changes that gain nothing, and that stay because they make the winner simpler or cheaper."""


class Trimmer:
    """Measures the winner without each of its parts, and keeps the parts whose removal loses something."""

    def __init__(
        self,
        context: Context,
        runner: StepRunner,
        winner: Candidate,
        plan: ProofPlan,
        yardsticks: dict[str, NoiseScale],
        affordable_runs: Callable[[], float],
    ) -> None:
        """`affordable_runs` returns how many runs the current budget allows the whole trim."""
        self._context = context
        self._runner = runner
        self._winner = winner
        self._plan = plan
        self._yardsticks = yardsticks
        self._affordable_runs = affordable_runs
        self._store = context.files.store
        self._base = context.files.baseline.tree
        self._goals = context.goals
        self._gains = self._goals.gains(self._goals.baseline, winner.metrics)
        self._standard = winner.metrics
        """If deterministic: the metrics that a trimmed tree must match. Updated after each removal."""
        self._runs = 0
        self._measured: set[str] = set()

    @traced("trim", lambda self, _: {"candidate_id": self._winner.id})
    def run(self, history: History) -> Trim:
        return self._by_hunks() if self._plan.trim == "hunks" else self._by_changes(history)

    def _by_changes(self, history: History) -> Trim:
        changes = history.patches
        combiner = Combiner(self._store, self._base)

        # Rebuild from the kept changes: a revert could also undo an identical edit that another change needs.
        def combined(indices: Sequence[int]) -> str | None:
            return combiner.tree([changes[index] for index in indices])

        kept = self._parts_to_keep(len(changes), combined, self._in_doubt(history, combined))
        dropped = tuple(change.id for index, change in enumerate(changes) if index not in kept)
        tree = combined(list(kept)) if dropped else self._winner.tree
        assert tree is not None
        hunks = split_into_hunks(self._store, self._base, tree)
        shares = tuple(self._share(hunk, None, len(hunks) == 1) for hunk in hunks)
        return Trim(tree, shares, len(split_into_hunks(self._store, tree, self._winner.tree)), dropped)

    def _by_hunks(self) -> Trim:
        hunks = split_into_hunks(self._store, self._base, self._winner.tree)

        def combined(indices: Sequence[int]) -> str:
            return tree_with(self._store, self._base, [hunks[index] for index in indices])

        kept = self._parts_to_keep(len(hunks), combined)
        shares = tuple(self._share(hunks[index], removal, len(kept) == 1) for index, removal in kept.items())
        return Trim(combined(list(kept)), shares, len(hunks) - len(kept))

    def _in_doubt(self, history: History, combined: _Combined) -> set[int]:
        """The changes that are worth a run of their own: those that never gained, or whose gains do not add up."""
        count = len(history.steps)
        if self._yardsticks or count < 2:
            return set(range(count))
        name = self._plan.objective
        objective = next(each for each in self._goals.objectives if each.name == name)
        steps = dict(enumerate(history.steps))
        whole = self._winner.metrics[name]
        doubtful = {index for index, step in steps.items() if objective.gain(*step) <= 0}
        doubtful |= trimming.may_be_idle(steps, self._goals.baseline[name], whole)
        runs = 0
        groups = trimming.halves(count)
        while groups and runs < history.group_runs and self._runs_left() >= 1:
            group = [index for index in groups.pop(0) if index not in doubtful]
            gone, tree = _remove_what_can_go(group, count, combined)
            if tree is None:
                continue
            if self._runner.gate(tree).failed:
                if len(gone) > 1:  # the rest needs one of them, and the others may still be idle
                    groups += [[index] for index in sorted(gone) if [index] not in groups]
                continue
            runs += 1
            run = self._measure_once(tree)
            if run.status == "ok":
                doubtful |= trimming.may_be_idle({index: steps[index] for index in gone}, run.metrics[name], whole)
        return doubtful - history.simplifications

    def _parts_to_keep(
        self, count: int, combined: _Combined, in_doubt: set[int] | None = None
    ) -> dict[int, Removal | None]:
        """Decide which parts to keep. Only those `in_doubt` are tried, by default all."""

        def without(gone: frozenset[int]) -> Removal | None:
            if self._runs_left() < (4 if self._yardsticks else 1):
                return None
            tree = combined([index for index in range(count) if index not in gone])
            return Removal("breaks") if tree is None else self._judge(tree)

        return trimming.trim(count, without, in_doubt)

    def _runs_left(self) -> float:
        repeated = self._runner.retrier.spent / run_cost(self._context.config, self._context.cases)
        return min(self._plan.trim_runs, self._affordable_runs()) - self._runs - repeated

    def _judge(self, tree: str) -> Removal | None:
        if self._runner.gate(tree).failed:
            self._runs += 1
            return Removal("breaks")
        return self._compare_in_pairs(tree) if self._yardsticks else self._compare_once(tree)

    def _measure_once(self, tree: str) -> Measurement:
        if tree not in self._measured:
            self._measured.add(tree)
            self._runs += 1
        seed = standing_seed(self._context.config.search.seed)
        request = self._runner.request(tree, *self._context.cases.selection, seed, "trim")
        return self._runner.measure(tree[:10], request, cache=True)

    def _compare_once(self, tree: str) -> Removal:
        if (run := self._measure_once(tree)).status != "ok":
            return Removal("breaks")
        losses = self._goals.gains(run.metrics, self._standard)
        idle = max(losses.values()) <= 0 and not self._goals.excess(run.metrics)
        if idle:
            self._standard = run.metrics
            self._gains = self._goals.gains(self._goals.baseline, run.metrics)
        return Removal("idle" if idle else "loses", losses[self._plan.objective])

    def _compare_in_pairs(self, tree: str) -> Removal | None:
        """Measure `tree` against the untrimmed winner, not the last trimmed one, so small losses cannot add up."""
        losses: list[Metrics] = []
        verdicts: list[bool | None] = [None]
        while None in verdicts and False not in verdicts and self._runs_left() >= 2:
            self._runs += 2
            seed = derive(self._plan.seed, "trim", tree, len(losses))
            selection = self._context.cases.selection
            sides = [self._runner.request(side, *selection, seed, "trim") for side in (tree, self._winner.tree)]
            trimmed, whole = self._runner.pair(f"{tree[:10]}-{len(losses)}", sides)
            if trimmed.status != "ok" or whole.status != "ok":
                return Removal("breaks")
            losses.append(self._goals.gains(trimmed.metrics, whole.metrics))
            verdicts = [trimming.is_idle([row[name] for row in losses], self._allowed(name)) for name in self._gains]
        if not losses:
            return None
        return Removal("idle" if all(verdicts) else "loses", fmean(row[self._plan.objective] for row in losses))

    def _allowed(self, name: str) -> float:
        noise = self._yardsticks[name].noise
        if name != self._plan.objective:
            return noise
        return trimming.tolerance(self._gains[name], self._winner.metrics[name], noise)

    def _share(self, hunk: Hunk, removal: Removal | None, alone: bool) -> HunkShare:
        where = (hunk.file.path, 0 if hunk.whole else hunk.old.start + 1, len(hunk.new), len(hunk.old))
        gain = self._gains[self._plan.objective]
        if alone:
            return HunkShare(*where, "measured", 1.0)
        if removal is None or not gain:
            return HunkShare(*where, "untested")
        if removal.effect == "breaks":
            return HunkShare(*where, "needed")
        return HunkShare(*where, "measured", removal.loss / gain)


def _remove_what_can_go(group: Sequence[int], count: int, combined: _Combined) -> tuple[set[int], str | None]:
    """The changes of a group without which the rest still merge, and the rest's tree. None if none can go."""
    gone: set[int] = set()
    tree = None
    for index in reversed(group):
        if smaller := combined([other for other in range(count) if other != index and other not in gone]):
            gone.add(index)
            tree = smaller
    return gone, tree
