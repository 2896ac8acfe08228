"""A recorded call, as Python source. A case is a list of such steps, and so a small program."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

# String literals are matched too, so that a "v1" inside one is passed over.
_STRING_OR_VARIABLE = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|(?<![\w.])(v\d+)\b""")


class Step(TypedDict):
    subject: str
    """The qualified name of what is called. Empty if the step only builds or fetches a value."""
    form: str
    """A format string: `{all}` stands for all the arguments, and `{0}` for the first."""
    arguments: list[str]
    keywords: dict[str, str]
    setup: list[str]
    """The imports and definitions that the step needs."""
    name: str
    """The variable that gets the result, such as `v3`."""
    made: str
    """The class of the result, if that is one of the project's."""


def plain_step(form: str, arguments: Sequence[str] = (), name: str = "", setup: Sequence[str] = ()) -> Step:
    """A step that calls nothing of the project's."""
    return Step(subject="", form=form, arguments=list(arguments), keywords={}, setup=list(setup), name=name, made="")


def filled(form: str, arguments: Sequence[str], keywords: Mapping[str, str]) -> str:
    named = [f"{key}={value}" if key.isidentifier() else f"**{{{key!a}: {value}}}" for key, value in keywords.items()]
    return form.format(*arguments, all=", ".join([*arguments, *named]))


def source(step: Step) -> str:
    return filled(step["form"], step["arguments"], step["keywords"])


def identity(steps: Iterable[Step]) -> str:
    """Text that is the same for two cases only if they do the same."""
    return "\n".join(line for step in steps for line in (*step["setup"], source(step)))


def variables_in(text: str) -> list[str]:
    if "v" not in text:
        return []
    return [name for name in _STRING_OR_VARIABLE.findall(text) if name]


def used(step: Step) -> list[str]:
    """The variables that a step reads, in order."""
    texts = [step["form"], *step["arguments"], *step["keywords"].values(), *step["setup"]]
    return list(dict.fromkeys(name for text in texts for name in variables_in(text)))


def renamed(step: Step, names: Mapping[str, str]) -> Step:
    def rename(text: str) -> str:
        if "v" not in text:
            return text
        return _STRING_OR_VARIABLE.sub(lambda match: names.get(match[0], match[0]), text)

    copy = step.copy()
    copy["form"] = rename(step["form"])
    copy["arguments"] = [rename(text) for text in step["arguments"]]
    copy["keywords"] = {key: rename(text) for key, text in step["keywords"].items()}
    copy["setup"] = [rename(text) for text in step["setup"]]
    copy["name"] = rename(step["name"])
    return copy


def numbered(steps: Sequence[Step], start: int = 0) -> list[Step]:
    """The same steps, with their variables numbered in order from `start`."""
    names: dict[str, str] = {}
    for step in steps:
        if step["name"]:
            names.setdefault(step["name"], f"v{start + len(names)}")
    return [renamed(step, names) for step in steps]


def next_number(steps: Iterable[Step]) -> int:
    """The number of a variable that none of the steps has."""
    return 1 + max((int(step["name"][1:]) for step in steps if step["name"]), default=-1)


def joined(first: Sequence[Step], second: Sequence[Step]) -> list[Step]:
    """One case after another, each with variables of its own."""
    return [*first, *numbered(second, next_number(first))]


def runnable(steps: Iterable[Step]) -> list[Step]:
    """The steps whose variables an earlier one has set."""
    known: set[str] = set()
    kept = []
    for step in steps:
        if known.issuperset(used(step)):
            kept.append(step)
            known.add(step["name"])
    return kept


def needed_for(steps: Sequence[Step], position: int) -> list[Step]:
    """One step, after those that make the values which it reads."""
    wanted = set(used(steps[position]))
    kept = [steps[position]]
    for step in reversed(steps[:position]):
        if step["name"] in wanted:
            wanted.remove(step["name"])
            wanted.update(used(step))
            kept.append(step)
    return kept[::-1]


def values_of(step: Step) -> list[tuple[int | str, str]]:
    """Each argument's position or keyword, with its source."""
    return [*enumerate(step["arguments"]), *step["keywords"].items()]


def with_value(step: Step, place: int | str, text: str) -> Step:
    copy = step.copy()
    if isinstance(place, int):
        copy["arguments"] = [*step["arguments"][:place], text, *step["arguments"][place + 1 :]]
    else:
        copy["keywords"] = {**step["keywords"], place: text}
    return copy


def with_step(steps: Sequence[Step], position: int, step: Step) -> list[Step]:
    return [*steps[:position], step, *steps[position + 1 :]]
