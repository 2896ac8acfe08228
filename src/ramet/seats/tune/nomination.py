"""Having a model pick constants and their ranges, where none is marked."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from ramet.records.seat import Brief
from ramet.seats.model.rendering import render
from ramet.seats.tune.constants import RANGE, BadConstant, Constant, constant_in
from ramet.targets.source import Source

_SETTING = re.compile(
    r"(?P<code>\s*(?:#\s*define\s+\w+\s+|[\w\"'][^=#/]*[\w\"'\]]\s*(?::?=|:)\s*|\w\s*(?::?=|:)\s*)-?\.?\d[\w.+-]*)"
    r"\s*[;,]?\s*(?:$|#|//|/\*|--)"
)
_PICK = re.compile(rf"(?m)^\W*(?P<number>\d+)[:.)\s].*?(?<![\w.+-]){RANGE.pattern}")
_LONGEST_LINE = 200
_MOST_SHOWN = 100
_MOST_PICKED = 8


@dataclass(frozen=True)
class Setting:
    """A line that gives a name a number."""

    path: str
    line: int
    code: str
    shown: str


def find_settings(sources: Iterable[Source]) -> list[Setting]:
    return [
        Setting(source.path, number, found["code"], line.strip())
        for source in sources
        for number, line in enumerate(source.text.split("\n"), 1)
        if len(line) <= _LONGEST_LINE and (found := _SETTING.match(line))
    ]


def shortlist(settings: Sequence[Setting], seed: int) -> list[Setting]:
    """All of them, or a sample that differs from call to call."""
    drawn = Random(seed).sample(range(len(settings)), min(len(settings), _MOST_SHOWN))
    return [settings[index] for index in sorted(drawn)]


def question(brief: Brief, settings: Sequence[Setting]) -> str:
    return render("ramet.seats.tune", "nominate.md.j2", brief=brief, settings=settings, most=_MOST_PICKED)


def read_picks(reply: str, settings: Sequence[Setting]) -> list[Constant]:
    """The usable picks. The rest are dropped, since one bad range should not waste the reply."""
    offered = {str(number): setting for number, setting in enumerate(settings, 1)}
    picked: dict[str, Constant] = {}
    for pick in _PICK.finditer(reply):
        if setting := offered.get(pick["number"]):
            with suppress(BadConstant):
                picked.setdefault(pick["number"], constant_in(setting.path, setting.line, setting.code, pick))
    return list(picked.values())[:_MOST_PICKED]
