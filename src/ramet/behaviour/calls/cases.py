"""Cutting the calls that a process made into cases.

An object of the project's is never copied. A case makes it again, by the calls that made and changed it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import TypeVar

from ramet.behaviour.calls.capture import Call
from ramet.behaviour.calls.recording import Case
from ramet.workspace.runtime.startup.ramet_calls.steps import identity, numbered, used

_WHOLE_UP_TO = 30
"""Related calls stay in one case up to this number. More are cut into windows."""
_WINDOW = 8
_MOST_WINDOWS = 400
_MOST_MUTATORS = 20
_MOST_STEPS = 80
_WORKLOAD_SAMPLE = 40

T = TypeVar("T")


class CallGraph:
    """Which calls made and changed the objects that each call reads. Calls are known by their position."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._makers: list[list[int]] = []
        self._mutators: dict[int, list[int]] = defaultdict(list)
        positions: dict[str, int] = {}
        for position, call in enumerate(calls):
            makers = [positions[name] for name in used(call.step) if name in positions]
            self._makers.append(makers)
            if call.mutates and makers:
                self._mutators[makers[0]].append(position)
            positions[call.step["name"]] = position

    def cases(self) -> Iterator[tuple[Hashable, Case]]:
        """Each case, with a label that is the same for cases of one kind."""
        for group in self._groups():
            windows = [group[:_WHOLE_UP_TO]]
            later = [group[start : start + _WINDOW] for start in range(_WHOLE_UP_TO, len(group), _WINDOW)]
            windows += later[:: len(later) // _MOST_WINDOWS + 1]
            for window in windows:
                for part in self._independent(window) if len(group) > _WHOLE_UP_TO else [window]:
                    positions = self._with_history(part)
                    last = self._calls[part[-1]]
                    if len(positions) <= _MOST_STEPS and any(self._calls[at].step["subject"] for at in positions):
                        yield (last.step["subject"], last.site), self._case(positions)

    def repeated(self) -> list[Case]:
        """A sample of the calls, each with how often it is made. Empty if none is made twice."""
        times: Counter[str] = Counter()
        seen: Counter[str] = Counter()
        cases: dict[str, Case] = {}
        for position, call in enumerate(self._calls[:3000]):
            positions = self._with_history([position])
            if call.step["subject"] and len(positions) <= _MOST_STEPS:
                case = self._case(positions)
                key = identity(case.steps)
                cases[key] = case
                seen[key] += 1
                times[key] += call.weight
        if all(count == 1 for count in seen.values()):
            return []
        # Each subject gets its share of the sample, and each case stands for those that are left out.
        by_subject: dict[str, list[str]] = defaultdict(list)
        for key, case in cases.items():
            by_subject[case.steps[-1]["subject"]].append(key)
        sample = []
        for keys in by_subject.values():
            chosen = Random(0).sample(keys, min(len(keys), max(2, _WORKLOAD_SAMPLE // len(by_subject))))
            scale = sum(times[key] for key in keys) / sum(times[key] for key in chosen)
            for key in chosen:
                case = cases[key]
                sample.append(Case(case.steps, case.private, times=round(times[key] * scale), repeats=seen[key]))
        return sample

    def _groups(self) -> list[list[int]]:
        return _connected(range(len(self._calls)), self._makers)

    def _independent(self, window: list[int]) -> list[list[int]]:
        """Calls that only read a long-lived object, such as a parser, each make a case of their own."""
        if any(self._calls[position].mutates for position in window):
            return [window]
        inside = set(window)
        makers = {position: [maker for maker in self._makers[position] if maker in inside] for position in window}
        return _connected(window, makers)

    def _with_history(self, window: Sequence[int]) -> list[int]:
        """Some calls, and the earlier ones that made their objects and first changed them."""
        chosen = set(window)
        waiting = list(window)
        while waiting and len(chosen) <= _MOST_STEPS:
            for maker in self._makers[waiting.pop()]:
                changes = [position for position in self._mutators[maker][:_MOST_MUTATORS] if position < window[0]]
                room = len(chosen) < _MOST_STEPS // 2
                new = {maker, *(changes if room else ())} - chosen
                chosen |= new
                waiting += new
        return sorted(chosen)

    def _case(self, positions: Sequence[int]) -> Case:
        calls = [self._calls[position] for position in positions]
        return Case(numbered([call.step for call in calls]), any(call.private for call in calls))


def _connected(positions: Iterable[int], makers: Sequence[list[int]] | dict[int, list[int]]) -> list[list[int]]:
    """Group the calls that have an object in common, directly or through others."""
    leaders: dict[int, int] = {}

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = leaders[leaders[position]]
            position = leaders[position]
        return position

    for position in positions:
        leaders[position] = position
        for maker in makers[position]:
            leaders[leader(position)] = leader(maker)
    groups: dict[int, list[int]] = defaultdict(list)
    for position in leaders:
        groups[leader(position)].append(position)
    return list(groups.values())


def in_turns(labelled: Iterable[tuple[Hashable, T]], random: Random | None = None) -> list[T]:
    """One item with each label, then a second, and so on, so that any start of the list is a fair sample."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for label, item in labelled:
        groups[label].append(item)
    lists = list(groups.values())
    if random:
        lists = [random.sample(group, len(group)) for group in random.sample(lists, len(lists))]
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]
