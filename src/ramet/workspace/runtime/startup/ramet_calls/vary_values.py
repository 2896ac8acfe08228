"""Variations of an argument. A part keeps its type, or gets one that callers have passed in its place."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from .literals import (
    Call,
    Code,
    Dict,
    children,
    has_rows,
    is_number,
    is_record,
    is_variable,
    render,
    with_child,
    with_children,
)
from .vary_text import TextVariations

_SMALL = [0, 0, 0, 1, 1, -1, -1, 2, 2, 3, -2, 4, 5, 7, 9, 10, 11, 12, 16]
_MEDIUM = [25, 49, 60, 64, 99, 100, 101, 111, 127, 128, 255, 256, 999, 1000, 1001, 1024]
_HUGE = [65536, 999_999, 10**6, 2**31, 10**12, 2**53 + 1, 2**64 + 1, 10**22 + 1, (2**31 + 1) ** 2 - 1]
_FLOATS = [0.0, 0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -0.5, 0.1, 0.25, 0.999, 0.9999999, 1e-3, 1e-7, 999.95, 1e6, 1e9]
_MOST_ITEMS = 2100
_DECIMAL = re.compile(r"-?\d+(\.\d+)?")


class ValueVariations:
    def __init__(self, random: Random, words: Sequence[str], numbers: Sequence[float]) -> None:
        self.may_be_huge = True
        """Whether numbers may become huge. That makes some functions run for ever."""
        self.sizes: list[int] = []
        """The numbers and lengths of the call's other arguments, since a boundary often lies at one of them."""
        self._random = random
        self._numbers = numbers
        self._lengths = [int(number) for number in numbers if 2 < number <= _MOST_ITEMS]
        self._text = TextVariations(random, words, [int(number) for number in numbers])

    def vary(self, tree: Any, other: Any = None, keep_shape: bool = False) -> Any:
        """`other` is another value that the same parameter has had. With `keep_shape`, no item comes or goes."""
        kind = type(tree)
        if kind is not type(other) and {kind, type(other)} <= {int, float, bool} and self._random.random() < 0.4:
            # Equal numbers of two types are one key in a dict.
            return type(other)(tree) if abs(tree) < 1e15 else other
        if kind is bool:
            return not tree
        if kind is int:
            return self._integer(tree)
        if kind is float:
            return self._float(tree)
        if kind is str:
            return self._text.vary(tree, other if type(other) is str else tree)
        if kind is bytes:
            donor = other if type(other) is bytes else tree
            text = self._text.vary(tree.decode("latin-1"), donor.decode("latin-1"))
            return b"".join(
                character.encode("latin-1" if character < "\u0100" else "utf-8", "replace") for character in text
            )
        if kind is Call and tree.function == "Decimal" and _DECIMAL.fullmatch(str(tree.arguments[0])):
            return with_child(tree, 0, str(round(self._float(float(tree.arguments[0])), 6)))
        if kind is Call and tree.function == "datetime.date" and self._random.random() < 0.2:
            return Call("datetime.datetime", [*tree.arguments, 10, 30], {})  # every datetime is a date too
        is_fixed = keep_shape or kind is Call or is_record(tree)
        if kind is Dict and self._random.random() < (0.15 if is_fixed else 0.5):
            return self._dict(tree, other, is_fixed)
        if kind in (list, tuple) and not is_fixed and (not tree or self._random.random() < 0.65):
            return kind(self._sequence(list(tree), other))
        return self._inside(tree, other, keep_shape)

    def twin(self, tree: Any) -> Any:
        """A value that is equal to this one and yet can be told from it, if there is one. A cache confuses the two."""
        if type(tree) is float and tree == 0:
            return -tree
        if isinstance(tree, Call) and tree.function == "Decimal" and _DECIMAL.fullmatch(str(tree.arguments[0])):
            return with_child(tree, 0, tree.arguments[0] + ("0" if "." in tree.arguments[0] else ".0"))
        if isinstance(tree, Call) and tree.function == "datetime.datetime" and "tzinfo" in tree.keywords:
            zone = f"datetime.timezone(datetime.timedelta(hours={self._random.randint(-9, 9)}))"
            return Code(f"{render(tree)}.astimezone({zone})")
        if isinstance(tree, Dict) and self._random.random() < 0.5:
            return Dict(tree.pairs[::-1])
        if isinstance(tree, Call) or not children(tree):
            return tree
        return with_children(tree, [self.twin(item) for item in children(tree)])

    def _inside(self, tree: Any, other: Any, keep_shape: bool) -> Any:
        items = children(tree)
        position = self._random.randrange(len(items)) if items else 0
        if items and not is_variable(items[position]):
            position = next((number for number, item in enumerate(items) if is_variable(item)), position)
        if not items or not is_variable(items[position]):
            return tree
        donors = children(other) or items
        is_in_place = position < len(donors) and (is_record(tree) or keep_shape)
        donor = donors[position] if is_in_place else self._random.choice(donors)
        if is_in_place and not children(donor) and self._random.random() < 0.15:
            return with_child(tree, position, donor)
        return with_child(tree, position, self.vary(items[position], donor, keep_shape=has_rows(tree)))

    def _integer(self, number: int) -> int:
        choice = self._random.choice
        near = choice([-1, 0, 1])
        draw = self._random.random()
        if draw < 0.06 and self.may_be_huge:
            return choice([*_HUGE, *_HUGE, number * 10**15 + near]) * choice([1, 1, 1, -1])
        if draw < 0.2 and self._numbers:
            constant = int(choice(self._numbers)) * choice([1, 1, 1, 1, 2, -1])
            if self.may_be_huge or abs(constant) < 5000:
                return constant + near
        if draw < 0.35 and self.sizes:
            return choice(self.sizes) * choice([1, 1, 1, -1]) + near
        within = self._random.randint(0, min(2 * abs(number) + 10, 10**18))
        return choice([*[choice(_SMALL)] * 3, choice(_MEDIUM), number + 1, number - 1, -number, number * 2, within])

    def _float(self, number: float) -> float:
        choice = self._random.choice
        if self._numbers and self._random.random() < 0.2:
            return float(choice(self._numbers)) * choice([1, 1, -1, 0.9999, 1.0001])
        whole = float(round(number)) if abs(number) < 1e15 else 0.0
        drawn = round(self._random.uniform(-2, 2) * (abs(whole) + 1), choice([1, 2, 3, 6]))
        return choice([choice(_FLOATS), choice(_FLOATS), -number, number * 10, number / 10, whole, whole + 0.5, drawn])

    def _sequence(self, items: list[Any], other: Any) -> list[Any]:
        random = self._random
        donors = list(other) if isinstance(other, (list, tuple)) else []
        if not items:
            return donors[: random.randint(1, 3)]
        if donors and _shape(donors[0]) != _shape(items[0]):
            donors = []
        if len(items) > 12 and random.random() < 0.7:
            start = random.randrange(len(items))
            items = items[start : start + random.choice([2, 3, 5, 8, 12, 30])]
        position = random.randrange(len(items))
        place = random.randint(0, len(items))
        keep_shape = has_rows(items)

        def inserted(item: Any) -> list[Any]:
            return [*items[:place], item, *items[place:]]

        def relative() -> Any:
            """Like one of the items in all but one part, which makes ties."""
            return self.vary(items[position], random.choice(donors or items), keep_shape)

        changes: list[tuple[Callable[[], list[Any]], float]] = [
            (list, 1),
            (lambda: [items[position]], 1),
            (lambda: items[:place] if random.random() < 0.5 else items[place:], 1),
            (lambda: items[:position] + items[position + 1 :], 1.5),
            (lambda: inserted(items[position]), 2),
            (lambda: inserted(relative()), 4),
            (lambda: inserted(self.twin(items[position])), 1),
            (lambda: items[::-1], 1),
            (lambda: random.sample(items, len(items)), 2),
            (lambda: items * 2, 0.7),
            (lambda: [items[position]] * len(items), 0.5),
            (lambda: random.choices(items, k=random.randint(2, len(items) + 4)), 2),
            (lambda: items[:place] + donors[:20] + items[place:], 1.5 if donors else 0),
            (lambda: self._long(items, keep_shape), 0.8),
            (lambda: self._odd_one_out(items[position], relative()), 0.8),
            (lambda: self._all_numbers(items), 2),
            (lambda: self._columns(items), 1.5 if keep_shape else 0),
        ]
        return random.choices([change for change, _ in changes], [weight for _, weight in changes])[0]()

    def _length(self, item: Any) -> int:
        """The length of a long list of such items: often near a number in the changed code, or well above it."""
        lengths = [9, 17, 33, 70, 130, 300, 1100, *self._lengths, *(2 * length for length in self._lengths)]
        return min(self._random.choice(lengths) + self._random.randint(-1, 1), 60_000 // len(render(item)) + 1)

    def _odd_one_out(self, usual: Any, odd: Any) -> list[Any]:
        """A long list in which one item differs, which code that samples or stops early overlooks."""
        items = [usual] * self._length(usual)
        items[self._random.choice([len(items) // 2, self._random.randrange(len(items)), -1])] = odd
        return items

    def _long(self, items: list[Any], keep_shape: bool) -> list[Any]:
        length = self._length(items[0])
        if all(type(item) is int for item in items) and self._random.random() < 0.5:
            return self._random.choice([list(range(length)), self._random.sample(range(length), length)])
        more = [self.vary(self._random.choice(items), None, keep_shape) for _ in range(min(length, 30))]
        return self._random.choices(items + self._random.choice([[], more]), k=length)

    def _all_numbers(self, items: list[Any]) -> list[Any]:
        """Change every number alike. A large offset shows a formula that loses digits."""
        offset = self._random.choice([-3, -10, 1, 10**8 if self.may_be_huge else 100])
        changes: list[Callable[[Any], Any]] = [
            lambda number: -number,
            lambda number: number + offset,
            lambda number: number % 3,
            lambda number: number * self._random.choice([-1, 1]) * 0,
            lambda number: number * self._random.choice([-1, 0, 1, 1]),
            lambda number: type(number)(self._random.randint(-3, 6)),
            lambda number: number * 1e-7 if type(number) is float else number * 7,
        ]
        change = self._random.choice(changes)

        def changed(tree: Any) -> Any:
            if is_number(tree):
                return change(tree)
            return with_children(tree, [changed(item) for item in children(tree)]) if children(tree) else tree

        return [changed(item) for item in items]

    def _columns(self, rows: list[Any]) -> list[Any]:
        """Make two records agree in one field, or give a matrix a column more or less."""
        width = len(children(rows[0]))
        if not width:
            return rows
        column = self._random.randrange(width)
        is_matrix = isinstance(rows[0], list) and width > 2 and len({type(item) for item in rows[0]}) == 1
        if is_matrix and self._random.random() < 0.6:
            count = self._random.choice([0, 2])
            return [[*row[:column], *[row[column]] * count, *row[column + 1 :]] for row in rows]
        source = children(self._random.choice(rows))
        if len(source) != width:
            return rows
        tied = self._random.sample(range(len(rows)), self._random.randint(1, len(rows)))
        return [
            with_child(row, column, source[column]) if number in tied and len(children(row)) == width else row
            for number, row in enumerate(rows)
        ]

    def _dict(self, tree: Dict, other: Any, is_fixed: bool) -> Dict:
        pairs = list(tree.pairs)
        if not pairs:
            return other if isinstance(other, Dict) else tree
        key = self._random.choice(pairs)[0]
        new = (self.vary(key, self._random.choice(pairs)[0], keep_shape=True), self._random.choice(pairs)[1])
        options = [self._random.sample(pairs, len(pairs)), [*pairs, new], [new, *pairs]]
        if not is_fixed:
            options += [[], self._random.sample(pairs, len(pairs) - 1), pairs[: self._random.randint(1, 8)]]
            options.append([(name, new[1]) for name, _ in pairs])
            if isinstance(other, Dict):
                options.append([*pairs, *other.pairs[:10]])
        return Dict(self._random.choice(options))


def _shape(tree: Any) -> object:
    if isinstance(tree, Dict):
        return [key for key, _ in tree.pairs]
    if isinstance(tree, (list, tuple)):
        return type(tree), len(tree)
    return float if is_number(tree) else type(tree)
