"""Finding where a text differs from the baseline's by more than the baseline's own runs differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, zip_longest

from ramet.behaviour.outputs.tokens import Rules, Token, is_same, tokenise
from ramet.behaviour.outputs.variation import Line, Pattern, Run, common_length, learn_patterns, learn_progress, texts

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_REACH_OF_PADDING = 3
"""A table's heading and rules widen with its figures, this many lines away from them."""
_VALUES_THAT_ARE_DATA = 6
_LINES_TO_SEARCH_FOR_DATA = 1000
_EXCERPT = 160

Tokeniser = Callable[[str], tuple[Token, ...]]


@dataclass(frozen=True)
class Mismatch:
    """What each side has at the first place where two outputs differ."""

    baseline: str
    candidate: str
    may_be_timing: bool = False
    """Whether a clock could explain it, although the baseline's runs agreed."""


@dataclass(frozen=True)
class _Expected:
    """One line that the candidate must print."""

    line: Line
    pattern: Pattern
    is_padded: bool
    """Whether white space and rules may vary in width."""


def compare_text(references: Sequence[str], found: str, rules: Rules) -> Mismatch | None:
    """`references` are the texts of the baseline's runs."""
    if found in references:
        return None
    tokens: Tokeniser = cache(partial(tokenise, rules=rules))
    split = [_LINE.findall(text) for text in (*references, found)]
    is_measured = _measurement_test(split[:-1], tokens)
    *runs, actual = _disputed_lines(split, tokens)
    progress = learn_progress(runs)
    runs = [[line for line in run if not progress.covers(line)] for run in runs]
    actual = [line for line in actual if not progress.covers(line)]
    patterns, is_ordered = learn_patterns(runs, is_measured)
    expected = _expected_lines(runs[0], patterns)
    if is_ordered and not progress.is_random:
        return _compare_in_order(expected, actual, rules)
    missing, extra = _unmatched(expected, actual, rules)
    if missing or (extra and not progress.is_random):
        return _mismatch(missing[0].line if missing else None, extra[0] if extra else None, may_be_timing=True)
    return None


def _measurement_test(runs: Sequence[Sequence[str]], tokens: Tokeniser) -> Callable[[Token], bool]:
    """A test of whether a token measures the run. Many timings under one label that all repeat exactly are data."""
    repeated = set.intersection(*(set(run[:_LINES_TO_SEARCH_FOR_DATA]) for run in runs))
    values = defaultdict(set)
    for text in repeated:
        for token in tokens(text):
            if token.role == "timing":
                values[token.label].add(token.text)
    data = {label for label, seen in values.items() if len(seen) >= _VALUES_THAT_ARE_DATA}
    return lambda token: token.role == "cost" or (token.role == "timing" and token.label not in data)


def _disputed_lines(runs: Sequence[Sequence[str]], tokens: Tokeniser) -> list[Run]:
    """Each run's lines, less those that all runs plainly share. Most of a long output is never tokenised."""
    numbers: list[Sequence[int]]
    if len({len(run) for run in runs}) == 1:
        disputed = [number for number, lines in enumerate(zip(*runs, strict=True)) if len(set(lines)) > 1]
        numbers = [disputed] * len(runs)
    else:
        start = common_length(runs)
        end = common_length([run[start:][::-1] for run in runs])
        numbers = [range(start, len(run) - end) for run in runs]
    return [
        [Line(number + 1, run[number], tokens(run[number])) for number in kept]
        for run, kept in zip(runs, numbers, strict=True)
    ]


def _expected_lines(lines: Run, patterns: Sequence[Pattern]) -> list[_Expected]:
    padded: set[int] = set()
    for line, pattern in zip(lines, patterns, strict=True):
        if None in pattern:
            padded.update(range(line.number - _REACH_OF_PADDING, line.number + _REACH_OF_PADDING + 1))
    return [_Expected(line, pattern, line.number in padded) for line, pattern in zip(lines, patterns, strict=True)]


def _compare_in_order(expected: Sequence[_Expected], actual: Run, rules: Rules) -> Mismatch | None:
    for wanted, line in zip_longest(expected, actual):
        if wanted is None or line is None:
            return _mismatch(wanted.line if wanted else None, line, may_be_timing=True)
        if not _fits(wanted, line, rules):
            may_be_timing = len(expected) != len(actual) or _differs_only_in_figures(wanted, line)
            return _mismatch(wanted.line, line, may_be_timing=may_be_timing)
    return None


def _unmatched(expected: Sequence[_Expected], actual: Run, rules: Rules) -> tuple[list[_Expected], list[Line]]:
    """Pair lines in any order. Return the first expected line that has no partner, and the lines that are left."""
    left = dict.fromkeys(actual)
    unpaired = []
    by_wildcards = sorted(expected, key=lambda wanted: (wanted.pattern.count(None), _wildcards(wanted)))
    for wildcards, alike in groupby(by_wildcards, _wildcards):
        index = defaultdict(list)
        for line in left:
            key = tuple(None if column in wildcards else token.text for column, token in enumerate(line.tokens))
            index[key].append(line)
        for wanted in alike:
            partners = index[texts(wanted.pattern)]
            if partners and _fits(wanted, partners[-1], rules):
                del left[partners.pop()]
            else:
                unpaired.append(wanted)
    # Rounded numbers need a search, which sorting keeps short.
    rest = sorted(left, key=lambda line: line.text)
    for wanted in sorted(unpaired, key=lambda wanted: wanted.line.text):
        place = next((place for place, line in enumerate(rest) if _fits(wanted, line, rules)), None)
        if place is None:
            return [wanted], rest
        del rest[place]
    return [], rest


def _wildcards(wanted: _Expected) -> tuple[int, ...]:
    return tuple(column for column, token in enumerate(wanted.pattern) if token is None)


def _fits(wanted: _Expected, line: Line, rules: Rules) -> bool:
    def same(expected: Token | None, found: Token) -> bool:
        if expected is None:
            return True
        if not wanted.is_padded:
            return expected.gap == found.gap and is_same(expected.text, found.text, rules)
        if "rule" in (expected.kind, found.kind):
            return set(expected.text) == set(found.text)
        return is_same(expected.text, found.text, rules)

    if len(wanted.pattern) != len(line.tokens):
        return None in wanted.pattern and _fits_loosely(wanted.pattern, line.tokens, same)
    return all(map(same, wanted.pattern, line.tokens)) or _is_rearranged(wanted, line)


def _fits_loosely(pattern: Pattern, tokens: Sequence[Token], same: Callable[[Token | None, Token], bool]) -> bool:
    """Match with each varying token standing for any number of them, since a figure may gain a separator or a unit."""
    column = 0
    position = 0
    retry = None
    while position < len(tokens):
        if column < len(pattern) and pattern[column] is None:
            column += 1
            retry = (column, position + 1)
        elif column < len(pattern) and same(pattern[column], tokens[position]):
            column += 1
            position += 1
        elif retry:
            column, position = retry
            retry = (column, position + 1)
        else:
            return False
    return all(token is None for token in pattern[column:])


def _is_rearranged(wanted: _Expected, line: Line) -> bool:
    """Whether the line holds the same items in another order, as a set does of which some kept their place so far."""
    return wanted.pattern.count(None) > 1 and Counter(texts(wanted.line.tokens)) == Counter(texts(line.tokens))


def _differs_only_in_figures(wanted: _Expected, line: Line) -> bool:
    """Whether the lines have the same words, so that only numbers, bars or padding differ."""
    ours = {token.text for token in wanted.pattern if token and token.kind == "word"}
    theirs = {token.text for token in line.tokens}
    return ours <= theirs


def _mismatch(expected: Line | None, found: Line | None, *, may_be_timing: bool) -> Mismatch:
    shared = common_length([expected.text, found.text]) if expected and found else 0
    return Mismatch(_excerpt(expected, shared), _excerpt(found, shared), may_be_timing)


def _excerpt(line: Line | None, column: int) -> str:
    """The part of a line around a column, quoted so that white space shows."""
    if line is None:
        return "no such line"
    start = max(0, column - _EXCERPT // 2) if len(line.text) > _EXCERPT else 0
    before = "..." if start else ""
    after = "..." if start + _EXCERPT < len(line.text) else ""
    return f"line {line.number}: {before}{line.text[start : start + _EXCERPT]!r}{after}"
