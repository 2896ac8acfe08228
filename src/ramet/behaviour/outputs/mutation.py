"""Deriving fresh inputs from the user's samples. Most keep the sample's format, so that they get past its parser."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import PurePosixPath
from random import Random
from typing import Any

from ramet.behaviour.outputs.batch import Trial
from ramet.behaviour.outputs.documents import Table, as_json, as_table, as_text, containers

_MOST_ITEMS = 60
"""A long sample is cut to an excerpt of this many lines or rows, which is quicker to run and to shrink."""
_LONGEST_SAMPLE = 1 << 20
_NUMBERS = ("0", "1", "-1", "2", "10", "255", "256", "65536", "2147483648", "9007199254740993", "0.5", "-0.5", "007")
_WORDS = ("", " ", "a", "A", "é", "ß", "İ", "日本", "😀", "e\u0301", "\u00a0", "x" * 300)
_SPACES = ("", " ", "  ", "   ", "    ", "\t", "\n", "\n\n", "\r\n")
_MARKS = "\"'\\<>&*_`#-,.:;()[]{}"
_BYTES = (b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\xff")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\w+|\s+|(.)\1*", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,30}(\.\d+)?")


def derive(samples: Mapping[str, bytes], seed: int) -> Iterator[Trial]:
    """An endless series of trials, the same for the same seed. Each has its own RAMET_SEED.

    Samples as they are alternate with variations until all have been used.
    """
    rng = Random(seed)
    if not samples:
        while True:
            yield Trial(rng.randrange(2**31))
    paths = sorted(samples)
    rng.shuffle(paths)
    variers = {path: _varier(path, samples[path][:_LONGEST_SAMPLE]) for path in paths}
    for number, path in enumerate(cycle(paths)):
        name = PurePosixPath(path).name
        if number < len(paths):
            yield Trial(rng.randrange(2**31), name, samples[path])
        if number == 0:
            yield Trial(rng.randrange(2**31), name, b"")
        yield Trial(rng.randrange(2**31), name, variers[path](rng))


def _varier(path: str, sample: bytes) -> Callable[[Random], bytes]:
    text = as_text(sample)
    if text is None:
        return lambda rng: _vary_bytes(sample, rng)
    if as_json(text):
        return lambda rng: _vary_json(text, rng).encode(errors="replace")
    lines = text.splitlines(keepends=True)
    if len(lines) > 1 and all(map(as_json, lines[:_MOST_ITEMS])):
        return lambda rng: _vary_json_lines(lines, rng).encode(errors="replace")
    if table := as_table(path, text):
        return lambda rng: _vary_table(table, rng).encode()
    return lambda rng: _vary_text(lines, rng).encode()


def _edits(rng: Random) -> range:
    """One edit is likely to leave an input valid; many test more in one run."""
    return range(rng.choice((1, 2, 4, 8, 16)))


def _excerpt(items: Sequence[Any], rng: Random) -> list[Any]:
    """A run of the items. One time in four it is all of them, since they may not make sense apart."""
    if rng.random() < 0.25:
        return list(items)
    start = rng.randint(0, max(0, len(items) - _MOST_ITEMS))
    return list(items[start : start + _MOST_ITEMS])


def _rearrange(items: list[Any], rng: Random) -> None:
    """Drop, repeat, move, reverse or cut off some of the items."""
    if not items:
        return
    one = rng.randrange(len(items))
    other = rng.randrange(len(items))
    choice = rng.random()
    if choice < 0.25:
        del items[one]
    elif choice < 0.45:
        items.insert(one, items[one])
    elif choice < 0.65:
        items.insert(other, items[one])
    elif choice < 0.85:
        items.insert(other, items.pop(one))
    elif choice < 0.92:
        items.reverse()
    else:
        del items[rng.choice((0, 1, one)) :]


def _vary_number(text: str, rng: Random) -> str:
    if rng.random() < 0.5:
        return rng.choice([number for number in _NUMBERS if "." in text or "." not in number])
    value = float(text) if "." in text else int(text)
    return str(rng.choice((value + 1, value - 1, -value, value * 1000)))


def _vary_token(token: str, others: Sequence[str], rng: Random) -> str:
    if _NUMBER.fullmatch(token) and rng.random() < 0.8:
        return _vary_number(token, rng)
    if token.isspace():
        return rng.choice((*_SPACES, token + " ", token[:-1]))
    if not token[:1].isalnum():
        return rng.choice(("", token[:-1], token + token[:1], token + " ", " " + token, rng.choice(_MARKS)))
    word = rng.choice(_WORDS)
    other = rng.choice(others)
    return rng.choice((word, token + word, word + token, token.swapcase(), other, token + rng.choice(_MARKS)))


def _vary_inside(text: str, rng: Random) -> str:
    """Change one token. Each distinct token is as likely as any other, which favours the rare ones."""
    tokens = [match[0] for match in _TOKEN.finditer(text)]
    if not tokens:
        return rng.choice(_WORDS)
    chosen = rng.choice(list(dict.fromkeys(tokens)))
    place = rng.choice([place for place, token in enumerate(tokens) if token == chosen])
    tokens[place] = _vary_token(chosen, tokens, rng)
    return "".join(tokens)


def _vary_text(sample: Sequence[str], rng: Random) -> str:
    lines = _excerpt(sample, rng)
    for _ in _edits(rng):
        choice = rng.random()
        if choice < 0.25 or not lines:
            _rearrange(lines, rng)
            continue
        place = rng.randrange(len(lines))
        if choice < 0.35:
            lines[place] = rng.choice(_SPACES) + lines[place]
        elif choice < 0.45:
            lines[place] = lines[place].rstrip("\r\n") + rng.choice(_SPACES) + "\n"
        else:
            lines[place] = _vary_inside(lines[place], rng)
    text = "".join(lines)
    return text.rstrip("\n") if rng.random() < 0.1 else text


def _vary_table(table: Table, rng: Random) -> str:
    rows = [list(row) for row in _excerpt(table.rows, rng)]
    for _ in _edits(rng):
        if rng.random() < 0.3 or not rows:
            _rearrange(rows, rng)
            continue
        row = rng.choice(rows)
        column = rng.randrange(len(row))
        other = rng.choice(rows)
        if rng.random() < 0.3 and column < len(other):  # makes ties and repeated keys
            row[column] = other[column]
        elif _NUMBER.fullmatch(row[column]):
            row[column] = _vary_number(row[column], rng)
        else:
            row[column] = _vary_inside(row[column], rng)
    text = io.StringIO()
    csv.writer(text, delimiter=table.delimiter, lineterminator=table.line_end).writerows([table.heading, *rows])
    return text.getvalue()


def _vary_json(text: str, rng: Random) -> str:
    document = json.loads(text)
    for _ in _edits(rng):
        container = rng.choice(containers(document))
        if isinstance(container, list):
            if container and rng.random() < 0.5:
                place = rng.randrange(len(container))
                container[place] = _vary_value(container[place], container, rng)
            else:
                _rearrange(container, rng)
        elif container:
            key = rng.choice(list(container))
            choice = rng.random()
            if choice < 0.05:
                del container[key]
            elif choice < 0.15:
                container[key] = container.pop(key)
            else:
                container[key] = _vary_value(container[key], list(container.values()), rng)
    return json.dumps(document, ensure_ascii=False) + "\n"


def _vary_value(value: object, siblings: Sequence[object], rng: Random) -> object:
    """Another value, nearly always of the same type."""
    if rng.random() < 0.04:
        return None
    if rng.random() < 0.2:
        return rng.choice([sibling for sibling in siblings if type(sibling) is type(value)])
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return _vary_inside(value, rng)
    if isinstance(value, int | float):
        with suppress(ValueError):
            return type(value)(_vary_number(str(value), rng))
    return value


def _vary_json_lines(sample: Sequence[str], rng: Random) -> str:
    lines = [line.rstrip("\r\n") + "\n" for line in _excerpt(sample, rng)]
    for _ in _edits(rng):
        place = rng.randrange(len(lines) or 1)
        if lines and rng.random() < 0.6 and as_json(lines[place]):
            lines[place] = _vary_json(lines[place], rng)
        else:
            _rearrange(lines, rng)
    return "".join(lines)


def _vary_bytes(sample: bytes, rng: Random) -> bytes:
    content = bytearray(sample)
    for _ in _edits(rng):
        place = rng.randint(0, len(content))
        length = rng.choice((1, 2, 4, 16))
        choice = rng.random()
        if choice < 0.4 and place < len(content):
            content[place] ^= 1 << rng.randrange(8)
        elif choice < 0.8:
            value = rng.choice(_BYTES)[: len(content) - place]
            content[place : place + len(value)] = value
        elif choice < 0.88:
            del content[place : place + length]
        elif choice < 0.96:
            content[place:place] = content[place : place + length]
        else:
            del content[place:]
    return bytes(content)
