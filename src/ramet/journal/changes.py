"""A run's changes: which candidates include them, and the measurements and constraints of their combinations."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations

from ramet.records.candidate import Candidate
from ramet.records.change import ChangeState, Constraint, Count, Pair, Patch, Stack
from ramet.records.measurement import Metrics
from ramet.records.outcome import Outcome
from ramet.records.ticket import BASELINE, Ticket

_MOST_IN_THE_POOL = 200
"""Only this many of the latest changes, plus the leader's, are estimated. That bounds the time that a fit takes."""
_SAME_COUNT = 0.02


class ChangeLog:
    """The part of a run's state that is about changes. A change has the id of the candidate that brought it."""

    def __init__(self, candidates: Mapping[str, Candidate]) -> None:
        self.ids: dict[str, int] = {}
        """The ids of the admitted changes, oldest first, each mapped to its index."""
        self.removed: set[str] = set()
        """The changes that were vetoed, or lost with a damaged store."""
        self.revisable: set[str] = set()
        """The changes that were admitted as undecided. Later measurements revise their outcomes."""
        self.pairs: list[Pair] = []
        self.counts: dict[str, Count] = {}
        """If instruction counts guide the search: each change's latest count."""
        self.instructions: dict[Stack, float] = {}
        """The instructions of each combination that has been counted."""
        self._outdated: dict[str, int] = {}
        """For a change that counted differently on a later stack: how many pairs had been run before that."""
        self.constraints: list[Constraint] = []
        self.dropped: Mapping[str, str] = {}
        """The changes that measurements or constraints currently rule out, each with the reason."""
        self._candidates = candidates
        self._stacks: dict[str, Stack] = {BASELINE: frozenset()}

    def add(self, candidate: Candidate) -> None:
        if candidate.stack is not None:
            self._stacks[candidate.id] = frozenset(candidate.stack)
        elif not candidate.is_git_merge:
            self.ids[candidate.id] = len(self.ids)

    def stack_of(self, id: str) -> Stack:
        """The changes that an admitted candidate includes."""
        if id not in self._stacks:
            held: set[str] = set()
            seen: set[str] = set()
            waiting = [id]
            while waiting:
                candidate = self._candidates[waiting.pop()]
                if candidate.id in self._stacks:
                    held |= self._stacks[candidate.id]
                elif candidate.id not in seen:
                    seen.add(candidate.id)
                    # A seat's crossover starts from the first parent, so its own change includes the others' edits.
                    waiting += candidate.parents if candidate.is_git_merge else candidate.parents[:1]
            self._stacks[id] = frozenset(held.union(seen & self.ids.keys()))
        return self._stacks[id]

    def in_order(self, stack: Stack) -> list[str]:
        return sorted(stack, key=self.ids.__getitem__)

    def patch(self, id: str) -> Patch:
        candidate = self._candidates[id]
        parent = candidate.parents[0]
        return Patch(id, self._candidates[parent].tree, candidate.tree, self.stack_of(parent))

    def state(self, id: str, leader: Stack) -> ChangeState:
        if id in leader:
            return "kept"
        return "dropped" if id in self.dropped or id in self.removed else "undecided"

    def pool(self, leader: Stack) -> list[str]:
        """The changes whose effects are estimated, oldest first."""
        oldest = len(self.ids) - _MOST_IN_THE_POOL
        return [id for id, place in self.ids.items() if place >= oldest or id in leader]

    def usable_pairs(self, pool: list[str]) -> list[Pair]:
        """The pairs to fit.

        A pair is left out if its sides differ by a dropped change that is outside the pool, or by a change that has
        since been found to act differently on the best stack.
        """
        unusable = self._outdated | dict.fromkeys(self.dropped.keys() - pool, len(self.pairs))
        if not unusable:
            return self.pairs
        return [
            pair
            for number, pair in enumerate(self.pairs)
            if all(number >= unusable.get(id, 0) for id in pair.one ^ pair.other)
        ]

    def known(self, pool: list[str], winners: Collection[str], *, recombine: bool) -> list[Constraint]:
        """The constraints on these changes.

        Without `recombine`, each fits only the stack it was written on. The `winners` of dimensions always combine.
        """
        known = [*self.constraints, *(Constraint(id, "fails", reason="it was ruled out") for id in self.removed)]
        if recombine:
            return known
        for older, newer in combinations(pool, 2):
            if older in self.stack_of(newer):
                known.append(Constraint(newer, "needs", older))
            elif older not in winners:
                known.append(Constraint(newer, "excludes", older))
        return known

    def add_pairs(self, ticket: Ticket, outcome: Outcome, selection_size: int) -> None:
        """Add a settled ticket's measurements to `pairs`."""
        if ticket.sides:
            one, other = map(frozenset, ticket.sides)
        else:
            one = self.stack_of(ticket.rival)
            other = self.stack_of(ticket.candidate)
        if ticket.counts:
            self._add_count(ticket, outcome, one, other)
        if outcome.minibatch:
            self.pairs.append(Pair(one, other, *outcome.minibatch, weight=len(ticket.minibatch) / selection_size))
        weight = (ticket.sample_size or selection_size) / selection_size
        rival_runs: tuple[Metrics, ...] = outcome.rival_samples
        if not rival_runs:  # the ticket was drawn while the evaluator still seemed deterministic
            weight = 1.0
            rival_runs = (self._candidates[ticket.rival].metrics,) * len(outcome.samples)
        for number, (before, after) in enumerate(zip(rival_runs, outcome.samples, strict=True)):
            failures = outcome.failures if number == 0 else (0, 0)
            cpu = outcome.cpu[number] if outcome.cpu and min(outcome.cpu[number]) > 0 else None
            self.pairs.append(Pair(one, other, before, after, weight, failures, cpu))

    def _add_count(self, ticket: Ticket, outcome: Outcome, one: Stack, other: Stack) -> None:
        if len(other - one) != 1 or one - other:
            return
        (id,) = other - one
        earlier = self.counts.get(id)
        if earlier:
            self.counts[id] = replace(earlier, number=earlier.number + 1)
        if not outcome.counts:
            return
        without, including = outcome.counts
        self.instructions[one] = without
        self.instructions[other] = including
        if earlier is None:
            self.counts[id] = Count(one, without, including, frozenset(outcome.paths))
            return
        self.counts[id] = replace(self.counts[id], base=one, without=without, including=including)
        if abs(self.counts[id].ratio - earlier.ratio) > _SAME_COUNT:
            self._outdated[id] = len(self.pairs)

    def add_exact_results(self) -> None:
        """Add one pair for each change against its parent. Called when a deterministic run turns out to be noisy."""
        for id in self.ids:
            candidate = self._candidates[id]
            parent = self._candidates[candidate.parents[0]]
            self.pairs.append(Pair(self.stack_of(parent.id), self.stack_of(id), parent.metrics, candidate.metrics))
