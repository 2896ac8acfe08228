"""Choosing which case to vary next. Cases that take a rare path through the followed code are preferred."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from .steps import Step
from .tracing import Arc

_KEPT_FOR_AN_ARC = 6


@dataclass
class Parent:
    number: int
    steps: Sequence[Step]
    seconds: float
    private: bool
    timeouts: int = 0


class Corpus:
    def __init__(self, random: Random, changed: Mapping[str, Collection[int]]) -> None:
        """`changed` has the numbers of the changed lines, by file."""
        self._random = random
        self._changed = changed
        self._recorded: list[Parent] = []
        self._reaching: list[Parent] = []
        self._by_arc: dict[Arc, list[Parent]] = {}
        self._arcs: list[Arc] = []
        self._changed_arcs: list[Arc] = []

    def __bool__(self) -> bool:
        return bool(self._recorded)

    def add(self, parent: Parent, arcs: Collection[Arc], is_recorded: bool) -> list[Arc]:
        """Keep a case if it is a recorded one or takes a new path. Returns the arcs that are new."""
        new = sorted(arc for arc in arcs if arc not in self._by_arc)
        for arc in new:
            self._by_arc[arc] = []
            self._arcs.append(arc)
            if self._is_changed(arc):
                self._changed_arcs.append(arc)
        for arc in arcs:
            if len(self._by_arc[arc]) < _KEPT_FOR_AN_ARC:
                self._by_arc[arc].append(parent)
        if is_recorded:
            self._recorded.append(parent)
        if (is_recorded or new) and any(map(self._is_changed, arcs)):
            self._reaching.append(parent)
        return new

    def choose(self) -> Parent:
        """The shorter of two cases, since it costs less and leaves a variation less room to miss."""
        return min(self._draw(), self._draw(), key=_size)

    def _draw(self) -> Parent:
        draw = self._random.random()
        arcs = self._changed_arcs if draw < 0.3 and self._changed_arcs else self._arcs
        if draw < 0.45 and arcs:
            return self._random.choice(self._by_arc[self._random.choice(arcs)])
        return self._random.choice(self._reaching if draw < 0.9 and self._reaching else self._recorded)

    def _is_changed(self, arc: Arc) -> bool:
        return arc[3] in self._changed.get(arc[0], ())


def _size(parent: Parent) -> int:
    steps = parent.steps
    return (parent.timeouts + 1) * sum(30 + sum(map(len, step["arguments"])) for step in steps)
