"""The changes of a noisy run: each one's estimated effect, and the best stack of them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from statistics import median

import numpy as np

from ramet.config.model import Objective
from ramet.records.change import MADE_IT_WORSE, MAKES_RUNS_FAIL, Constraint, Count, Effect, Pair, Stack
from ramet.records.measurement import Metrics
from ramet.records.proof import Guide
from ramet.records.ticket import NoiseScale
from ramet.search import reliability
from ramet.search.constraints import Constraints
from ramet.search.effects import Array, Effects, Evidence, Scale, fit
from ramet.search.goals import Goals
from ramet.search.guidance import Guided, fit_with_guide

PROBABLY = 0.5
"""The chance of a gain on the first objective at which a change is worth keeping."""
_PROBABLY_ON_A_TIE = 0.8
"""The same threshold for the later objectives, which break ties on the first."""
_SURE = 0.95
_MOST_COUNTS = 3
CLEAR_COUNT = 0.01
"""A change that moves the count of instructions by this share matters."""
_LARGE_COUNT = 0.1
"""Changes that move it by this much often do not add up. In one pair with others, they would get each other's error."""


@dataclass(frozen=True)
class Guidance:
    """A run's guide, and each change's latest instruction count."""

    guide: Guide
    counts: Mapping[str, Count]
    instructions: Mapping[Stack, float] = field(default_factory=dict)
    """The instructions of each combination that has been counted."""


class ChangePool:
    """An immutable view of the changes, the pairs of runs and the constraints. Its estimates are computed on demand."""

    def __init__(
        self,
        ids: Sequence[str],
        pairs: Sequence[Pair],
        known: Sequence[Constraint],
        leader: Stack,
        goals: Goals,
        noise: Mapping[str, NoiseScale],
        odds: Sequence[float],
        retired: int = 0,
        guidance: Guidance | None = None,
    ) -> None:
        """`ids` are the changes, oldest first, and `odds` multiplies each one's odds of being a gain.

        `noise` is preflight's, by objective. `retired` counts the older changes that are no longer estimated.
        """
        self.ids = tuple(ids)
        self.admitted = len(ids) + retired
        self.pairs = tuple(pairs)
        self.leader = leader
        self.goals = goals
        self.noise = noise
        self._guidance = guidance
        self._known = tuple(known)
        self.odds = np.array(odds)
        self._index = {id: index for index, id in enumerate(ids)}

    @cached_property
    def constraints(self) -> Constraints:
        unreliable = [id for id in self.ids if reliability.fails_more(*self.failures(id))]
        return Constraints(self.ids, self._known, unreliable)

    @cached_property
    def effects(self) -> list[Effects]:
        """The fitted model of each objective, in their order."""
        if self._guided:
            return [self._guided.effects]
        models = []
        for objective in self.goals.objectives:
            scale = self._scale(objective)
            odds = self.odds if objective is self.goals.first else np.ones(len(self.ids))
            models.append(fit(scale, self._evidence(scale, self.pairs), odds))
        return models

    @cached_property
    def best(self) -> Stack:
        """The best stack that the constraints allow, found by adding or removing a change at a time."""
        constraints = self.constraints
        best: Stack = frozenset()
        for id in self.ids:
            if id in self.leader and id in constraints.needs:
                best = constraints.adding(best, id)
        worth_trying = [id for id in constraints.needs if id in best or self._may_help(id)]
        promising_first = sorted(worth_trying, key=lambda id: -self._values[self._index[id], 0])
        rank = self._rank(best)
        while True:
            before = best
            for id in promising_first:
                other = constraints.toggling(best, id)
                if (other_rank := self._rank(other)) > rank:
                    best = other
                    rank = other_rank
            if best == before:
                return best

    @property
    def typical_weight(self) -> float:
        """The share of the cases that a typical pair ran on."""
        return median(pair.weight for pair in self.pairs) if self.pairs else 1.0

    @property
    def is_counted(self) -> bool:
        """Whether counts of instructions guide the search."""
        return self._guidance is not None and self._guidance.guide.meter == "instructions"

    def index(self, id: str) -> int:
        return self._index[id]

    def contrast(self, one: Stack, other: Stack) -> Array:
        """A vector with +1 for each change that is only in `other`, and -1 for each that is only in `one`."""
        return _contrast(self.ids, one, other)

    def times_compared(self, id: str) -> int:
        """In how many pairs this change was on one side only."""
        return int(self._times_compared[self._index[id]])

    def is_timed_alone(self, id: str) -> bool:
        """Whether adding this change to the best stack, or removing it, moves a change with a large count."""
        return bool(self._large) and not self._large.isdisjoint(self.constraints.toggling(self.best, id) ^ self.best)

    def sides_alone(self, id: str) -> tuple[Stack, Stack]:
        """The pair that times this change alone. It is the one that was counted, so that the two figures compare."""
        count = self._guidance.counts.get(id) if self._guidance else None
        if count and self.constraints.allows(count.base) and self.constraints.allows(count.base | {id}):
            return count.base, count.base | {id}
        with_it = self.constraints.adding(self.best, id)
        return self.constraints.removing(with_it, [id]), with_it

    def is_count_contradicted(self, id: str) -> bool:
        """Whether this change's CPU time probably differs from what its count says, or it probably waits."""
        if self._guided is None:
            return False
        index = self._index[id]
        return bool(max(self._guided.chance_of_remainder[index], self._guided.chance_of_waiting[index]) > PROBABLY)

    def failures(self, id: str) -> tuple[int, int]:
        """How many runs failed with this change and without it, in the pairs that had it on one side only."""
        with_it, without_it = self._failures
        return with_it[id], without_it[id]

    def effect(self, id: str) -> Effect | None:
        """The estimated effect on the first objective. None if the change has not been measured."""
        is_counted = self._guidance is not None and id in self._guidance.counts
        if id not in self._index or not (is_counted or self.times_compared(id)):
            return None
        return self.effects[0].effect(self._index[id])

    def predict(self, stack: Stack) -> Metrics:
        metrics = {
            model.scale.objective.name: model.scale.value(self.gain(stack, number))
            for number, model in enumerate(self.effects)
        }
        if self.goals.pass_fail:
            return {name: min(1.0, max(0.0, value)) for name, value in metrics.items()}
        return metrics

    def gain(self, stack: Stack, objective: int = 0) -> float:
        """The estimated gain of a stack over the baseline, on the model's scale."""
        return float(self.contrast(frozenset(), stack) @ self.effects[objective].mean) + self._interaction(stack)

    def difference(self, one: Stack, other: Stack, objective: int = 0) -> tuple[float, float]:
        """The estimated gain of `other` over `one` and its standard error, on the model's scale."""
        model = self.effects[objective]
        contrast = self.contrast(one, other)
        return float(contrast @ model.mean), math.sqrt(max(0.0, float(contrast @ model.covariance @ contrast)))

    def outranked(self) -> list[str]:
        """The changes that almost certainly gain, but are not in the best stack and conflict with the leader."""
        left_out = (id for id in self.constraints.needs if not self.leader.isdisjoint(self.constraints.conflicts(id)))
        return [
            id for id in left_out if id not in self.best and self.effects[0].chance_of_gain[self._index[id]] >= _SURE
        ]

    def to_recount(self) -> list[str]:
        """The changes that may count differently within the best stack than where they were counted, best first.

        That is so if a change's timing contradicts its count, or if it matters and other edits to its files have come
        or gone since. A large loss gets a second chance wherever the other edits are.
        """
        if self._guidance is None or self._guided is None:
            return []
        counts = self._guidance.counts
        found = []
        for id, count in counts.items():
            if count.number >= _MOST_COUNTS or id not in self.constraints.needs or count.base == self.best - {id}:
                continue
            if self.constraints.toggling(self.best, id) ^ self.best != {id}:
                continue
            since = (counts[other] for other in (self.best - {id}) ^ count.base if other in counts)
            is_stale = abs(count.ratio - 1) > CLEAR_COUNT and any(count.paths & other.paths for other in since)
            is_large_loss = id in self._large and id not in self.best and count.number == 1
            if is_stale or is_large_loss or self._guided.chance_of_remainder[self._index[id]] > PROBABLY:
                found.append(id)
        return sorted(found, key=lambda id: (counts[id].number, counts[id].ratio))

    def dropped(self) -> dict[str, str]:
        """The changes that measurements or constraints rule out, each with the reason. Later evidence can undo that."""
        reasons = {id: self._why_dropped(id) for id in self.ids if id not in self.leader and id not in self.best}
        return {id: reason for id, reason in reasons.items() if reason}

    def _interaction(self, stack: Stack) -> float:
        """How much more the most similar counted stack gains than its changes' own counts add up to."""
        if self._guidance is None or self._guided is None or not self._guidance.instructions:
            return 0.0
        counts = self._guidance.counts
        nearest = min([frozenset(), *self._guidance.instructions], key=lambda counted: len(counted ^ stack))
        if not nearest:
            return 0.0
        whole = math.log(self._guidance.guide.baseline / self._guidance.instructions[nearest])
        return whole + sum(math.log(counts[id].ratio) for id in nearest if id in counts)

    def _why_dropped(self, id: str) -> str | None:
        constraints = self.constraints
        if reliability.fails_more(*self.failures(id)):
            return MAKES_RUNS_FAIL
        if id not in constraints.needs:
            own = [known for known in self._known if known.change == id]
            if failure := next((known for known in own if known.kind == "fails"), None):
                return failure.reason
            return "it needs a change that cannot be used"
        if self.effects[0].chance_of_loss[self._index[id]] >= _SURE:
            return MADE_IT_WORSE
        with_it = constraints.adding(self.best, id)
        if self._excess(with_it) > self._excess(self.best):
            return f"it breaks a hard limit: {'; '.join(self.goals.breaches(self._expected(with_it)))}"
        if (rivals := self.best - with_it) and self._values[self._index[id], 0] > 0:
            return f"it conflicts with {', '.join(sorted(rivals, key=self.index))}, which gained more"
        return None

    def _may_help(self, id: str) -> bool:
        return self.goals.has_limits or max(self._values[self._index[id]].tolist()) > 0

    def _rank(self, stack: Stack) -> tuple[float, ...]:
        """A sort key, larger is better: least excess over hard limits, then gain by objective, then fewest changes."""
        gains = self._values[sorted(self._index[id] for id in stack)].sum(axis=0)
        return (-self._excess(stack), *gains.tolist(), -len(stack))

    def _excess(self, stack: Stack) -> float:
        return self.goals.excess(self._expected(stack)) if self.goals.has_limits else 0.0

    def _expected(self, stack: Stack) -> Metrics:
        """Predict a stack's results, for comparison with the hard limits.

        An objective without noise has no slack. So it takes the stack's own result if there is one, and otherwise only
        the effects that clearly show.
        """
        expected = self.predict(stack)
        clear_gains = self.contrast(frozenset(), stack) @ self._values
        for model, gain in zip(self.effects, clear_gains.tolist(), strict=True):
            if not self.noise[name := model.scale.objective.name].noise:
                expected[name] = self._measured.get(stack, {}).get(name, model.scale.value(gain))
        return expected

    @cached_property
    def _guided(self) -> Guided | None:
        scale = self._scale(self.goals.first)
        if self._guidance is None or not scale.logarithmic:
            return None
        counts = [self._guidance.counts.get(id) for id in self.ids]
        pairs = [pair for pair in self.pairs if not self._mixes_a_large_change(pair)]
        return fit_with_guide(self._guidance.guide, scale, self._evidence(scale, pairs), pairs, counts, self.odds)

    def _mixes_a_large_change(self, pair: Pair) -> bool:
        moved = pair.one ^ pair.other
        return len(moved) > 1 and not self._large.isdisjoint(moved)

    @cached_property
    def _large(self) -> frozenset[str]:
        counts = self._guidance.counts if self._guidance else {}
        return frozenset(id for id, count in counts.items() if abs(math.log(count.ratio)) > _LARGE_COUNT)

    def _scale(self, objective: Objective) -> Scale:
        name = objective.name
        baseline = self.goals.baseline[name]
        lowest = min((min(pair.before[name], pair.after[name]) for pair in self.pairs), default=baseline)
        return Scale(objective, baseline, logarithmic=min(baseline, lowest) > 0 and not self.goals.pass_fail)

    def _evidence(self, scale: Scale, pairs: Sequence[Pair]) -> Evidence:
        name = scale.objective.name
        gains = np.array([scale.gain(pair.before[name], pair.after[name]) for pair in pairs])
        weights = np.array([pair.weight for pair in pairs])
        return Evidence(self._contrasts(pairs), gains, weights, scale.of(self.noise[name].noise), self.typical_weight)

    @cached_property
    def _measured(self) -> dict[Stack, Metrics]:
        """The latest result on all cases of each combination that has one."""
        results = {}
        for pair in self.pairs:
            if pair.weight == 1:
                results[pair.one] = pair.before
                results[pair.other] = pair.after
        return results

    @cached_property
    def _values(self) -> Array:
        """For each change and objective: the estimated effect, or zero if it is too small to tell."""
        columns = []
        for number, model in enumerate(self.effects):
            enough = _PROBABLY_ON_A_TIE if number else PROBABLY
            shows = np.maximum(model.chance_of_gain, model.chance_of_loss) > enough
            columns.append(np.where(shows, model.mean, 0.0))
        return np.column_stack(columns)

    def _contrasts(self, pairs: Sequence[Pair]) -> Array:
        rows = [_contrast(self.ids, pair.one, pair.other) for pair in pairs]
        return np.array(rows).reshape(len(pairs), len(self.ids))

    @cached_property
    def _times_compared(self) -> Array:
        counts: Array = np.abs(self._contrasts(self.pairs)).sum(axis=0)
        return counts

    @cached_property
    def _failures(self) -> tuple[Counter[str], Counter[str]]:
        with_it: Counter[str] = Counter()
        without_it: Counter[str] = Counter()
        for pair in self.pairs:
            if any(pair.failures):
                with_it.update(dict.fromkeys(pair.one - pair.other, pair.failures[0]))
                with_it.update(dict.fromkeys(pair.other - pair.one, pair.failures[1]))
                without_it.update(dict.fromkeys(pair.one - pair.other, pair.failures[1]))
                without_it.update(dict.fromkeys(pair.other - pair.one, pair.failures[0]))
        return with_it, without_it


@lru_cache(maxsize=4096)  # each fit needs the rows of all earlier pairs again
def _contrast(ids: tuple[str, ...], one: Stack, other: Stack) -> Array:
    return np.array([(id in other) - (id in one) for id in ids], dtype=float)
