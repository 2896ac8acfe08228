"""Smaller versions of a case, from which the smallest that still shows a difference is chosen."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from ramet.workspace.runtime.startup.ramet_calls import literals
from ramet.workspace.runtime.startup.ramet_calls.steps import (
    Step,
    identity,
    needed_for,
    runnable,
    source,
    values_of,
    with_step,
    with_value,
)

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_CHILDREN = 12

T = TypeVar("T")


def size(steps: Sequence[Step]) -> int:
    return sum(len(source(step)) + 10 for step in steps)


def smaller_cases(steps: Sequence[Step], position: int, count: int, random: Random) -> list[list[Step]]:
    """Up to `count` smaller cases, from bold to timid. `position` is that of the step which differs."""
    fewer = [needed_for(steps, position), list(steps[: position + 1])]
    fewer += [runnable(rest) for rest in _without_a_part(steps, random)]
    single = list(_smaller_arguments(steps, random))
    # Two or three steps at once, since each round of trials costs two processes.
    several = []
    for case in random.sample([*fewer, *single], min(count // 3, len(fewer) + len(single))):
        if size(case) < 2000:
            several.append(random.choice([case, *_smaller_arguments(case, random)]))
    chosen = [*fewer[: count // 2], *several, *random.sample(single, len(single))]
    distinct = {identity(case): case for case in chosen if case and size(case) < size(steps)}
    return list(distinct.values())[:count]


def _smaller_arguments(steps: Sequence[Step], random: Random) -> Iterator[list[Step]]:
    for position, step in enumerate(steps):
        for name in step["keywords"]:
            without = step.copy()
            without["keywords"] = {key: text for key, text in step["keywords"].items() if key != name}
            yield with_step(steps, position, without)
        for place, text in values_of(step):
            for tree in _smaller(literals.parse(text), random, keep_shape=False):
                yield with_step(steps, position, with_value(step, place, literals.render(tree)))


def _smaller(tree: Any, random: Random, *, keep_shape: bool) -> Iterator[Any]:
    """Smaller values of the same type and shape, as with variations."""
    if isinstance(tree, str):
        lines = tree.splitlines(keepends=True)
        for units in (lines if len(lines) > 1 else [], _TOKEN.findall(tree), list(tree) if len(tree) < 40 else []):
            yield from ("".join(rest) for rest in _without_a_part(units, random))
    elif isinstance(tree, bytes):
        yield from (bytes(rest) for rest in _without_a_part(tree, random))
    elif literals.is_number(tree):
        yield from (type(tree)(number) for number in (0, 1, tree // 10, tree // 1000, round(tree, 1), abs(tree)))
    elif not keep_shape and not literals.is_record(tree):
        if isinstance(tree, list | tuple):
            yield from (type(tree)(rest) for rest in _without_a_part(tree, random))
        elif isinstance(tree, literals.Dict):
            yield from (literals.Dict(rest) for rest in _without_a_part(tree.pairs, random))
    children = literals.children(tree)
    if len(children) <= _MOST_CHILDREN:
        for position, child in enumerate(children):
            for smaller in _smaller(child, random, keep_shape=literals.has_rows(tree)):
                yield literals.with_child(tree, position, smaller)


def _without_a_part(items: Sequence[T], random: Random) -> Iterator[list[T]]:
    """The items without a stretch of them, or only that stretch, for stretches of every scale."""
    length = len(items)
    while length:
        starts = range(0, len(items) - length + 1, max(1, length // 2))
        for start in random.sample(starts, min(len(starts), 8)):
            yield [*items[:start], *items[start + length :]]
            if 8 * length >= len(items):
                yield list(items[start : start + length])
        length //= 2
