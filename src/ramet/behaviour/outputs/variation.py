"""Learning, from several runs of the baseline, which parts of a text vary: lines, fields, and their order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass

from ramet.behaviour.outputs.tokens import Token

Pattern = tuple[Token | None, ...]
"""A line's tokens, with None for each that varies."""

_LINES_TO_TRUST_A_CONSTANT = 3


@dataclass(frozen=True, eq=False)
class Line:
    """One line of a run's output, numbered from 1."""

    number: int
    text: str
    tokens: tuple[Token, ...]


Run = Sequence[Line]


@dataclass(frozen=True)
class Progress:
    """The kinds of line whose number differs between runs."""

    constants: dict[Hashable, Set[str]]
    """For each such kind, the long values that all its lines hold."""
    is_random: bool
    """Whether these lines hold random words, so that no line can be said to be new."""

    def covers(self, line: Line) -> bool:
        constants = self.constants.get(_topic(line))
        return constants is not None and constants <= _long_values(line)


def learn_progress(runs: Sequence[Run]) -> Progress:
    """Without the lines that the result covers, all the runs are equally long."""
    if len({len(run) for run in runs}) == 1:
        return Progress({}, is_random=False)
    constants: dict[Hashable, Set[str]] = {}
    runs_with_a_topic_of_their_own = set()
    for topic, group in _groups(runs, _topic).items():
        if _is_even(group):
            continue
        values = [_long_values(line) for run in group for line in run]
        constants[topic] = set.intersection(*values) if len(values) >= _LINES_TO_TRUST_A_CONSTANT else set()
        owners = [number for number, run in enumerate(group) if run]
        if len(owners) == 1:
            runs_with_a_topic_of_their_own.add(owners[0])
    return Progress(constants, is_random=len(runs_with_a_topic_of_their_own) > 1)


def learn_patterns(runs: Sequence[Run], is_measured: Callable[[Token], bool]) -> tuple[list[Pattern], bool]:
    """A pattern for each line of the first run, and whether the lines keep their order. Runs are equally long."""
    patterns: dict[Line, Pattern] = {}
    rest = runs
    for key in (_shape, _layout):
        for group in _groups(rest, key).values():
            if _is_even(group):
                patterns |= _mask_columns(group, is_measured)
        rest = [[line for line in run if line not in patterns] for run in rest]
    for lines in zip(*rest, strict=True):
        patterns |= dict.fromkeys(lines, _common_ends(lines, is_measured))

    keys = {tuple(texts(patterns[line]) for line in run) for run in runs}
    if len(keys) > 1:
        return [patterns[line] for line in runs[0]], False
    return [_with_steady_values(patterns[lines[0]], lines, is_measured) for lines in zip(*runs, strict=True)], True


def texts(pattern: Pattern) -> tuple[str | None, ...]:
    return tuple(token and token.text for token in pattern)


def common_length(rows: Sequence[Sequence[Hashable]]) -> int:
    """The length of the start that all the rows share."""
    for length, items in enumerate(zip(*rows, strict=False)):
        if len(set(items)) > 1:
            return length
    return min(map(len, rows))


def _groups(runs: Sequence[Run], key: Callable[[Line], Hashable]) -> dict[Hashable, list[list[Line]]]:
    """Each run's lines, by their key."""
    groups: dict[Hashable, list[list[Line]]] = defaultdict(lambda: [[] for _ in runs])
    for number, run in enumerate(runs):
        for line in run:
            groups[key(line)][number].append(line)
    return groups


def _is_even(group: Sequence[Run]) -> bool:
    return len({len(run) for run in group}) == 1


def _topic(line: Line) -> Hashable:
    """A line's words, or else its punctuation. It stays the same while a progress bar fills."""
    words = tuple(token.text for token in line.tokens if token.kind == "word")
    return words or frozenset(token.text[:1] for token in line.tokens if token.kind in ("mark", "rule"))


def _shape(line: Line) -> Hashable:
    return tuple(token.text if token.kind in ("word", "mark") else (token.kind,) for token in line.tokens)


def _layout(line: Line) -> Hashable:
    return tuple(token.text if token.kind == "mark" else None for token in line.tokens)


def _long_values(line: Line) -> set[str]:
    long = (token for token in line.tokens if token.is_long and token.role == "result")
    return {token.text for token in long if token.kind != "decimal"}


def _mask_columns(group: Sequence[Run], is_measured: Callable[[Token], bool]) -> dict[Line, Pattern]:
    """Patterns for lines of one shape. A column varies as a whole, since one of its values may repeat by chance."""
    lines = [line for run in group for line in run]
    columns = set(range(len(lines[0].tokens)))
    varying = {column for column in columns if any(is_measured(line.tokens[column]) for line in lines)}
    uneven = {column for column in columns - varying if len({line.tokens[column].text for line in lines}) > 1}
    varying |= {column for column in uneven if not _agree(group, {column})}
    uneven -= varying
    if not _agree(group, uneven):  # the same values in other pairings, as when tasks go to any free worker
        culprits = {column for column in uneven if _agree(group, uneven - {column})}
        varying |= culprits or uneven
    return {
        line: tuple(None if column in varying else token for column, token in enumerate(line.tokens)) for line in lines
    }


def _agree(group: Sequence[Run], columns: Set[int]) -> bool:
    """Whether every run has the same rows in these columns, in any order."""
    order = sorted(columns)
    counts = [Counter(tuple(line.tokens[column].text for column in order) for line in run) for run in group]
    return all(count == counts[0] for count in counts)


def _common_ends(lines: Sequence[Line], is_measured: Callable[[Token], bool]) -> Pattern:
    """The pattern of lines that have no shape in common: their common start and end."""
    rows = [texts(line.tokens) for line in lines]
    start = common_length(rows)
    end = common_length([row[start:][::-1] for row in rows])
    first = lines[0].tokens
    kept = (*first[:start], None, *first[len(first) - end :])
    return tuple(None if token is None or is_measured(token) else token for token in kept)


def _with_steady_values(pattern: Pattern, lines: Sequence[Line], is_measured: Callable[[Token], bool]) -> Pattern:
    """Put back the values that only share a column with varying ones, such as a checksum printed under a time."""
    if None not in pattern or any(len(line.tokens) != len(pattern) for line in lines):
        return pattern
    is_alone = len(pattern) == 2  # nothing says that it belongs with other bare numbers
    restored = list(pattern)
    for column, tokens in enumerate(zip(*(line.tokens for line in lines), strict=True)):
        first = tokens[0]
        is_steady = all(token.text == first.text for token in tokens)
        if is_steady and (first.is_long or is_alone) and not is_measured(first):
            restored[column] = first
    return tuple(restored)
