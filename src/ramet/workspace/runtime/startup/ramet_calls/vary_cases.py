"""Variations of a case: other arguments, other options, and other calls on its objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any

from .literals import Call, Code, Dict, is_number, is_variable, parse, render
from .steps import (
    Step,
    joined,
    needed_for,
    next_number,
    numbered,
    plain_step,
    renamed,
    runnable,
    used,
    values_of,
    with_step,
    with_value,
)
from .vary_values import ValueVariations

_MOST_STEPS = 60
_MOST_ASKED = 12
_MOST_DONORS = 300
_LONGEST_DONOR = 5000


class CaseVariations:
    def __init__(
        self,
        random: Random,
        values: ValueVariations,
        donors: Iterable[Sequence[Step]],
        hints: Mapping[str, Mapping[str, Any]],
        followed: Collection[str],
    ) -> None:
        """`donors` are the cases from which arguments and calls may be borrowed. `followed` names changed methods."""
        self._random = random
        self._values = values
        self._hints = hints
        self._followed = followed
        self._arguments: dict[tuple[str, int | str], list[str]] = defaultdict(list)
        self._keywords: dict[str, list[str]] = defaultdict(list)
        self._calls: dict[str, list[tuple[Step, list[str]]]] = defaultdict(list)
        """By subject: calls on objects, with the class of each object that they read."""
        self._owners: dict[str, set[str]] = defaultdict(set)
        """By class: the classes whose methods its objects were seen to have."""
        self._makers: dict[str, list[Step]] = defaultdict(list)
        for steps in donors:
            self._learn(steps)
        self._methods = {
            kind: [subject for subject in self._calls if subject.rpartition(".")[0] in owners]
            for kind, owners in self._owners.items()
        }
        weighted: list[tuple[Callable[[list[Step]], list[Step]], float]] = [
            (self._vary_argument, 20),
            (self._borrow_argument, 2),
            (self._change_option, 3),
            (self._relate_arguments, 1.5),
            (self._scale_arguments, 1.5),
            (self._pass_an_iterator, 1),
            (self._add_calls, 5),
            (self._rearrange, 2),
            (self._again, 0.7),
            (self._again_but_varied, 2),
            (self._again_with_equal_arguments, 1),
            (self._ask_after_every_call, 3),
            (self._again_on_another_object, 1.5),
            (self._reuse_an_argument, 0.7),
        ]
        self._changes = [change for change, _ in weighted]
        self._weights = [weight for _, weight in weighted]

    def _learn(self, steps: Sequence[Step]) -> None:
        classes = {step["name"]: step["made"] for step in steps}
        for step in steps:
            variables = used(step)
            if step["made"] and not variables and len(self._makers[step["made"]]) < _MOST_DONORS:
                self._makers[step["made"]].append(step)
            if not step["subject"]:
                continue
            kinds = [classes.get(name, "") for name in variables]
            if kinds and all(kinds):
                self._owners[kinds[0]].add(step["subject"].rpartition(".")[0])
                if len(self._calls[step["subject"]]) < _MOST_DONORS:
                    self._calls[step["subject"]].append((step, kinds))
            for place, text in values_of(step):
                known = self._arguments[step["subject"], place]
                if len(known) < _MOST_DONORS and text not in known:
                    known.append(text)
                    if isinstance(place, str) and place not in self._keywords[step["subject"]]:
                        self._keywords[step["subject"]].append(place)

    def vary(self, original: Sequence[Step]) -> list[Step]:
        steps = list(original)
        if len(steps) > 4 and self._random.random() < 0.5:
            position = self._random.randrange(len(steps))
            steps = self._random.choice([steps[: position + 1], needed_for(steps, position)])
        wanted = self._random.choice([1, 1, 1, 2, 2, 3])
        for _ in range(12):
            varied = self._random.choices(self._changes, self._weights)[0](steps)
            if varied != steps and varied:
                steps = varied[:_MOST_STEPS]
                wanted -= 1
            if not wanted:
                break
        return steps

    def _pick(self, steps: Sequence[Step]) -> tuple[int, int | str, str] | None:
        """An argument to vary: its step's position, its place and its source. Long ones are picked more often."""
        places = [
            (position, place, text)
            for position, step in enumerate(steps)
            for place, text in values_of(step)
            if is_variable(parse(text))
        ]
        weights = [min(len(text), 40) + 8 for _, _, text in places]
        return self._random.choices(places, weights)[0] if places else None

    def _donor(self, step: Step, place: int | str) -> str:
        """An argument that another call has in this place, or else `None`."""
        text = self._random.choice(self._arguments.get((step["subject"], place)) or ["None"])
        return "None" if len(text) > _LONGEST_DONOR or _has_code(text) else text

    def _vary_argument(self, steps: list[Step]) -> list[Step]:
        picked = self._pick(steps)
        if picked is None:
            return steps
        position, place, text = picked
        step = steps[position]
        trees = [parse(other) for _, other in values_of(step)]
        self._values.sizes = [size for size in map(_size, trees) if size is not None]
        tree = parse(text)
        varied = self._values.vary(tree, parse(self._donor(step, place)))
        if self._hints.get(step["subject"], {}).get("sorted") and _is_sorted(tree) and _is_sortable(varied):
            varied = sorted(varied)
        return with_step(steps, position, with_value(step, place, render(varied)))

    def _borrow_argument(self, steps: list[Step]) -> list[Step]:
        picked = self._pick(steps)
        if picked is None:
            return steps
        position, place, _ = picked
        donor = self._donor(steps[position], place)
        if donor == "None":
            return steps
        return with_step(steps, position, with_value(steps[position], place, donor))

    def _change_option(self, steps: list[Step]) -> list[Step]:
        """Leave a keyword out, or pass one that other calls pass or that has a plain default."""
        position = self._random.randrange(len(steps))
        step = steps[position]
        if "{all}" not in step["form"]:
            return steps
        defaults = self._hints.get(step["subject"], {}).get("defaults", {})
        free = [name for name, (place, _) in defaults.items() if place >= len(step["arguments"])]
        names = [*free, *self._keywords.get(step["subject"], [])]
        if not names:
            return steps
        name = self._random.choice(names)
        if name in step["keywords"] and self._random.random() < 0.5:
            step = step.copy()
            step["keywords"] = {key: text for key, text in step["keywords"].items() if key != name}
        elif (donor := self._donor(step, name)) != "None":
            step = with_value(step, name, donor)
        elif name in defaults:
            step = with_value(step, name, render(self._values.vary(parse(defaults[name][1]))))
        return with_step(steps, position, step)

    def _relate_arguments(self, steps: list[Step]) -> list[Step]:
        """Swap two arguments of one type, or make one equal to the other."""
        picked = self._pick(steps)
        if picked is None:
            return steps
        position, place, text = picked
        is_call = len(values_of(steps[position])) > 1 and self._random.random() < 0.6
        others = [
            (number, other_place, other)
            for number, step in enumerate(steps)
            for other_place, other in values_of(step)
            if other != text and (number == position or not is_call) and _are_alike(parse(other), parse(text))
        ]
        if not others:
            return steps
        number, other_place, other = self._random.choice(others)
        steps = with_step(steps, position, with_value(steps[position], place, other))
        if self._random.random() < 0.4:
            return with_step(steps, number, with_value(steps[number], other_place, text))
        return steps

    def _scale_arguments(self, steps: list[Step]) -> list[Step]:
        """Bring all the floats of a call close together, since a shortcut is often for small differences."""
        position = self._random.randrange(len(steps))
        step = steps[position]
        floats = [(place, parse(text)) for place, text in values_of(step) if type(parse(text)) is float]
        centre = self._random.choice([0.0, *(number for _, number in floats)])
        scale = 10.0 ** -self._random.choice([1, 2, 3, 4])
        for place, number in floats:
            step = with_value(step, place, render(round(centre + (number - centre) * scale, 12)))
        return with_step(steps, position, step)

    def _pass_an_iterator(self, steps: list[Step]) -> list[Step]:
        picked = self._pick(steps)
        if picked is None:
            return steps
        position, place, text = picked
        step = steps[position]
        seen = any(other.startswith("iter(") for other in self._arguments.get((step["subject"], place), []))
        accepted = seen or place in self._hints.get(step["subject"], {}).get("iterables", ())
        if not accepted or not isinstance(parse(text), (list, tuple)):
            return steps
        return with_step(steps, position, with_value(step, place, f"iter({text})"))

    def _add_calls(self, steps: list[Step]) -> list[Step]:
        """Make calls on the case's objects that callers made on others of their class."""
        for _ in range(self._random.choice([1, 2, 3, 6])):
            makers = [position for position, step in enumerate(steps) if step["made"] in self._methods]
            if not makers:
                break
            maker = self._random.choice(makers)
            position = self._random.choice([len(steps), self._random.randint(maker + 1, len(steps))])
            call = self._borrowed_call(steps[maker], steps[:position], f"v{next_number(steps)}")
            if call:
                steps = [*steps[:position], call, *steps[position:]]
        return steps

    def _borrowed_call(self, maker: Step, before: list[Step], name: str) -> Step | None:
        methods = self._methods[maker["made"]]
        followed = [subject for subject in methods if subject.rpartition(".")[2] in self._followed]
        step, kinds = self._random.choice(
            self._calls[self._random.choice(self._random.choice([followed or methods, methods]))]
        )
        variables = used(step)
        names = {step["name"]: name} if step["name"] else {}
        names[variables[0]] = maker["name"]
        for variable, kind in zip(variables[1:], kinds[1:]):
            alike = [other["name"] for other in before if other["made"] == kind and other is not maker]
            if not alike:
                return None
            names[variable] = self._random.choice(alike)
        step = renamed(step, names)
        # A key matters most if the object has met it before.
        met = [text for other in before for _, text in values_of(other) if len(text) < 40]
        for place, text in values_of(step):
            alike = [other for other in met if _are_alike(parse(other), parse(text))]
            if alike and self._random.random() < 0.4:
                step = with_value(step, place, self._random.choice(alike))
        return step

    def _rearrange(self, steps: list[Step]) -> list[Step]:
        """Leave a call out, move it, or make it twice."""
        if len(steps) < 2:
            return steps
        position = self._random.randrange(1, len(steps))
        step = steps[position]
        rest = steps[:position] + steps[position + 1 :]
        draw = self._random.random()
        if draw < 0.25:
            return runnable(rest)
        if draw < 0.7:
            rest = steps
            step = _as_new(step, steps)
        place = self._random.randint(1, len(rest))
        return runnable([*rest[:place], step, *rest[place:]])

    def _again(self, steps: list[Step]) -> list[Step]:
        return joined(steps, steps) if 2 * len(steps) <= _MOST_STEPS else steps

    def _again_but_varied(self, steps: list[Step]) -> list[Step]:
        """Follow a case with a near copy: a cache may confuse the two, and so may a comparison of their objects."""
        if 2 * len(steps) > _MOST_STEPS:
            return steps
        change = self._random.choice([self._vary_argument, self._vary_argument, self._change_option])
        copy = numbered(change(steps), next_number(steps))
        return self._add_calls([*steps, *copy])

    def _again_with_equal_arguments(self, steps: list[Step]) -> list[Step]:
        step = steps[-1]
        for place, text in values_of(step):
            tree = parse(text)
            twin = render(self._values.twin(tree))
            if twin != render(tree):
                step = with_value(step, place, twin)
        return steps if step is steps[-1] else [*steps, _as_new(step, steps)]

    def _ask_after_every_call(self, steps: list[Step]) -> list[Step]:
        """Repeat one call on an object between all the others. An answer that is remembered for too long then shows."""
        calls = [step for step in steps if step["subject"] and used(step)]
        if not calls:
            return steps
        followed = [step for step in calls if step["subject"].rpartition(".")[2] in self._followed]
        question = self._random.choice([calls[-1], self._random.choice(followed or calls)])
        steps = self._random.choice([steps, self._add_calls(steps)])
        first = max(1, len(steps) - _MOST_ASKED)
        varied = steps[:first]
        for step in steps[first:]:
            varied += [step, _as_new(question, [*steps, *varied])]
        return runnable(varied)

    def _again_on_another_object(self, steps: list[Step]) -> list[Step]:
        """Follow a case with the same calls on an object that was made in another way. The two may share a cache."""
        makers = [position for position, step in enumerate(steps[:-1]) if step["made"] in self._makers]
        if not makers or 2 * len(steps) > _MOST_STEPS:
            return steps
        position = self._random.choice(makers)
        other = self._random.choice(self._makers[steps[position]["made"]])
        other = renamed(other, {other["name"]: steps[position]["name"]})
        return joined(
            steps, with_step(steps, position, self._random.choice([[other], self._vary_argument([other])])[0])
        )

    def _reuse_an_argument(self, steps: list[Step]) -> list[Step]:
        """Pass the same list twice, and change it in between."""
        picked = self._pick(steps[-1:])
        if picked is None or steps[-1]["made"] or used(steps[-1]) or not isinstance(parse(picked[2]), list):
            return steps
        _, place, text = picked
        number = next_number(steps)
        call = with_value(steps[-1], place, f"v{number}")
        return [
            *steps[:-1],
            plain_step("{0}", [text], f"v{number}", call["setup"]),
            call,
            plain_step(f"v{number}[:] = {{0}}", [render(self._values.vary(parse(text)))]),
            renamed(call, {call["name"]: f"v{number + 1}"} if call["name"] else {}),
        ]


def _as_new(step: Step, others: Sequence[Step]) -> Step:
    """A step that keeps its result in a variable which the others do not have."""
    return renamed(step, {step["name"]: f"v{next_number(others)}"} if step["name"] else {})


@cache
def _has_code(text: str) -> bool:
    """Whether an argument may need its own step's variables or setup, and so cannot be lent to another."""

    def has_code(tree: Any) -> bool:
        if isinstance(tree, Call):
            return tree.function not in ("iter", "set", "frozenset") or any(map(has_code, tree.arguments))
        if isinstance(tree, Dict):
            return any(has_code(key) or has_code(value) for key, value in tree.pairs)
        return isinstance(tree, Code) or (isinstance(tree, (list, tuple)) and any(map(has_code, tree)))

    return has_code(parse(text))


def _size(tree: Any) -> int | None:
    if type(tree) is int:
        return tree if abs(tree) < 5000 else None
    if isinstance(tree, Call) and tree.arguments:
        return _size(tree.arguments[0])
    return len(tree) if isinstance(tree, (str, bytes, list, tuple)) else None


def _are_alike(first: Any, second: Any) -> bool:
    if type(first) is not type(second) or not is_variable(first):
        return False
    if isinstance(first, (list, tuple)) and first and second:
        return _are_alike(first[0], second[0]) and (isinstance(first, list) or len(first) == len(second))
    return not isinstance(first, Call) or first.function == second.function


def _is_sortable(tree: Any) -> bool:
    return isinstance(tree, list) and (all(map(is_number, tree)) or all(type(item) is str for item in tree))


def _is_sorted(tree: Any) -> bool:
    return _is_sortable(tree) and tree == sorted(tree)
