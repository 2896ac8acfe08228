"""The known constraints on combining changes, and the bisection that finds why a combination fails.

A `check` that fails at random can teach a constraint that is not true, which may cost a gain.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ramet.records.change import Constraint, Patch, Stack


class Constraints:
    """The known needs and conflicts among changes."""

    def __init__(self, changes: Sequence[str], known: Iterable[Constraint], ruled_out: Iterable[str] = ()) -> None:
        """`changes` is oldest first. A change can need only older ones."""
        direct: defaultdict[str, set[str]] = defaultdict(set)
        self._excludes: defaultdict[str, set[str]] = defaultdict(set)
        unusable = set(ruled_out)
        for constraint in known:
            if constraint.kind == "needs":
                direct[constraint.change].add(constraint.other)
            elif constraint.kind == "excludes":
                self._excludes[constraint.change].add(constraint.other)
                self._excludes[constraint.other].add(constraint.change)
            else:
                unusable.add(constraint.change)
        self.linked = frozenset([*direct, *self._excludes]).union(*direct.values())
        """The changes that need, exclude or are needed by another. Any other can be added or removed alone."""
        self.needs: dict[str, Stack] = {}
        """For each change that can be used: itself and all that it needs."""
        for id in changes:
            if id not in unusable and direct[id] <= self.needs.keys():
                needed = frozenset([id]).union(*(self.needs[other] for other in direct[id]))
                if needed.isdisjoint(self.conflicts(id, needed)):
                    self.needs[id] = needed

    def conflicts(self, id: str, needed: Stack | None = None) -> set[str]:
        """The changes that cannot be in one stack with this one and what it needs."""
        return set().union(*(self._excludes[each] for each in needed or self.needs[id]))

    def allows(self, stack: Stack) -> bool:
        return all(
            id in self.needs and self.needs[id] <= stack and stack.isdisjoint(self._excludes[id]) for id in stack
        )

    def adding(self, stack: Stack, id: str) -> Stack:
        """The stack with this change and what it needs, and without whatever conflicts with them."""
        if id not in self.linked:
            return stack | {id}
        return self.removing(stack, self.conflicts(id)) | self.needs[id]

    def removing(self, stack: Stack, gone: Iterable[str]) -> Stack:
        """The stack without these changes and those that need them."""
        if not (held := stack.intersection(gone)):
            return stack
        return frozenset(id for id in stack if self.needs[id].isdisjoint(held))

    def toggling(self, stack: Stack, id: str) -> Stack:
        if id not in self.linked:
            return stack ^ {id}
        return self.removing(stack, [id]) if id in stack else self.adding(stack, id)


def explain(stack: Sequence[Patch], order: Sequence[str], fails: Callable[[Stack], bool]) -> Constraint:
    """Find, by bisection, a constraint that a failing stack breaks. `stack` and `order` are oldest first.

    The culprit is the change that ends the shortest failing prefix. It worked on the stack that it was written on, so
    the cause lies in how the two differ: a change that is missing now, or one that was not there then.
    """
    ids = [patch.id for patch in stack]
    culprit = stack[_first(len(ids), lambda count: fails(frozenset(ids[:count])))]
    before = ids[: ids.index(culprit.id)]
    shared = culprit.written_on.intersection(before) | {culprit.id}
    extra = [id for id in before if id not in shared]
    if extra and not fails(shared):
        rival = extra[_first(len(extra), lambda count: fails(shared.union(extra[:count])))]
        return Constraint(culprit.id, "excludes", rival)
    missing = [id for id in order if id in culprit.written_on and id not in shared]
    if missing and not fails(shared.union(missing)):
        needed = missing[_first(len(missing), lambda count: not fails(shared.union(missing[:count])))]
        return Constraint(culprit.id, "needs", needed)
    return Constraint(culprit.id, "fails")


def _first(size: int, holds: Callable[[int], bool]) -> int:
    """Bisect for the last index of the shortest prefix for which `holds(length)` is true. `holds(size)` must be."""
    return bisect_left(range(1, size), True, key=holds)
