"""Choosing which case to vary next. Cheap cases that take a rare branch of the followed code are preferred."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from .probes import Probe
from .steps import Step

_KEPT_FOR_A_PROBE = 8
_CHEAP_SECONDS = 0.003
_MOST_DRAWS = 8


@dataclass
class Parent:
    number: int
    steps: Sequence[Step]
    private: bool
    seconds: float = 0.0


class Corpus:
    def __init__(self, random: Random, places: Sequence[Probe], changed: Mapping[str, Collection[int]]) -> None:
        """`changed` has the numbers of the changed lines, by file."""
        self._random = random
        self._places = places
        self._changed = changed
        self._recorded: list[Parent] = []
        self._reaching: list[Parent] = []
        self._by_probe: dict[int, list[Parent]] = {}
        self._probes: list[int] = []
        self._changed_probes: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._recorded)

    def add(self, parent: Parent, hit: set[int], is_recorded: bool) -> list[int]:
        """Keep a case if it is a recorded one or takes a rare branch. Returns the probes that no other has hit."""
        new = sorted(hit - self._by_probe.keys())
        for probe in new:
            self._by_probe[probe] = []
            self._probes.append(probe)
            if self._places[probe].line in self._changed.get(self._places[probe].path, ()):
                self._changed_probes.append(probe)
        for probe in hit:
            if len(self._by_probe[probe]) < _KEPT_FOR_A_PROBE:
                self._by_probe[probe].append(parent)
        if is_recorded:
            self._recorded.append(parent)
        if (is_recorded or new) and not hit.isdisjoint(self._changed_probes):
            self._reaching.append(parent)
        return new

    def choose(self) -> Parent:
        """The dearer a case, the less often it is chosen."""
        drawn = []
        for _ in range(_MOST_DRAWS):
            drawn.append(self._draw())
            if self._random.random() * drawn[-1].seconds < _CHEAP_SECONDS:
                return drawn[-1]
        return min(drawn, key=lambda parent: parent.seconds)

    def _draw(self) -> Parent:
        draw = self._random.random()
        probes = self._changed_probes if draw < 0.3 and self._changed_probes else self._probes
        if draw < 0.45 and probes:
            return self._random.choice(self._by_probe[self._random.choice(probes)])
        return self._random.choice(self._reaching if draw < 0.9 and self._reaching else self._recorded)
