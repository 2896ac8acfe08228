"""Splitting a line of output into tokens, and telling which of them measure the run and are not its result."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["word", "mark", "rule", "integer", "decimal", "code", "quantity"]
Role = Literal["result", "timing", "cost"]
"""A timing may yet turn out to be a result, as in a report on a log. A cost, such as memory, is never compared."""

_NUMBER = r"(?:(?<![\d,])\d{1,3}(?:,\d{3})+(?![\d,])|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
_TIME_UNIT = r"(?:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds?|millis|min(?:ute)?s?)"
_PER = r"(?:\ ?/\ ?|\ per\ )(?:s|sec|second|ms|min|minute|op|it|iter|loop|call)"
_COUNTS = ("iterations", "iteration", "iters", "loops", "rounds", "reps", "repeats", "repetitions", "instructions")
_TOKEN = re.compile(
    rf"""(?P<gap>\s*)(?:
        (?P<colour>\x1b\[[\d;]*[a-z])
      | (?P<rate>{_NUMBER}(?:\ ?[kmg]\b)?\ ?(?:[^\W\d]*{_PER}|[kmg]?hz|[fqr]ps|[kmgt]?flops))\b
      | (?P<duration>(?:(?P<hours>\d+)h\ ?)?(?:(?P<minutes>\d+)m(?:in)?\ ?)?
            (?P<amount>{_NUMBER})\ ?(?P<unit>{_TIME_UNIT}))\b(?!\s*=|:\s*\d)
      | (?P<clock>0?0:\d\d(?::\d\d)?(?:\.\d+)?)(?![\w:])
      | (?P<count>{_NUMBER}[km]?\ (?:{"|".join(_COUNTS)}))\b(?!\s*[:=]|\s+\d)
      | (?P<size>{_NUMBER}\ ?(?:[kmgt]i?b|b|bytes))\b(?!\s*[:=])
      | (?P<chunk>{_NUMBER}(?![\w.:+/-])|[-+]?\.?\w+(?:(?:[.+/-]|(?<=\d):(?=\d))\w+)*)
      | (?P<rule>(?P<stroke>[^\w\s])(?P=stroke)+)
      | (?P<mark>\S|\Z)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_INTEGER = re.compile(r"[-+]?[\d,]+")
_DECIMAL = re.compile(r"[-+]?[\d,]*\.?\d+(?:[eE][-+]?\d+)?")
_NUMBER_INSIDE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_PIECE = re.compile(r"[A-Z]?[a-zµμ]+|[A-Z]+(?![a-z])")
_SOURCE_FILE = re.compile(r"\.(?:py|[cm]?js|ts|go|rs|c|cc|cpp|h|java|rb)$")
_SECONDS_BY_PREFIX = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "mic": 1e-6, "min": 60.0, "m": 1e-3, "s": 1.0}

_TIMING_LABELS = frozenset(
    (
        *("time", "timing", "elapsed", "took", "duration", "runtime", "latency", "wall", "cpu", "eta"),
        *("seconds", "secs", "sec", "ms", "millis", "us", "ns", "rate", "speed", "speedup", "throughput", "fps", "qps"),
    )
)
_COST_LABELS = frozenset(
    ("memory", "mem", "rss", "maxrss", "heap", "peak", "allocs", "allocated", "allocations", "pid", *_COUNTS)
)
_RESULT_LABELS = frozenset(("checksum", "sum", "hash", "digest", "crc", "result", "answer", "count", "value"))
_WORDS_IN_A_LABEL = 4
_DIGITS_BEYOND_CHANCE = 5


class Token(NamedTuple):
    """A word, number or mark in a line of output."""

    text: str
    kind: Kind
    gap: str
    """The white space before it."""
    role: Role = "result"
    label: str = ""
    """For a timing, the word before it."""

    @property
    def is_long(self) -> bool:
        """Whether it has too many digits to repeat by chance."""
        if self.kind == "code":
            return len(self.text) >= _DIGITS_BEYOND_CHANCE
        if self.kind in ("integer", "decimal", "quantity"):
            return len(re.sub(r"\D", "", self.text).strip("0")) >= _DIGITS_BEYOND_CHANCE
        return False


@dataclass(frozen=True)
class Rules:
    """What may differ between two outputs."""

    tolerance: float
    """Relative, for floating-point numbers."""
    objectives: Mapping[str, float] = field(default_factory=dict)
    """The baseline's score on each objective, which it may print."""
    seconds: float = math.inf
    """How long the baseline ran. A duration far beyond that cannot be a timing of it."""

    @property
    def near_zero(self) -> float:
        """The absolute tolerance: a sum that cancels out leaves rounding of no relative size."""
        return self.tolerance / 1000


def tokenise(line: str, rules: Rules) -> tuple[Token, ...]:
    """The line's tokens. The last has no text, and holds the line's end as its gap."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(line):
        token = Token(line[match.end("gap") : match.end()], _kind(match), match["gap"])
        role = _role(token, match, tokens, rules)
        if role != "result":
            token = token._replace(role=role, label=_last_word(tokens))
        tokens.append(token)
        if not token.text:
            break
    return tuple(tokens)


def is_same(expected: str, found: str, rules: Rules) -> bool:
    """Whether two tokens differ by no more than the rounding of floating-point numbers."""
    if expected == found:
        return True
    ours = _NUMBER_INSIDE.split(expected)
    theirs = _NUMBER_INSIDE.split(found)
    if ours[::2] != theirs[::2]:
        return False
    return all(_is_close(one, other, rules) for one, other in zip(ours[1::2], theirs[1::2], strict=True))


def _is_close(one: str, other: str, rules: Rules) -> bool:
    if one.lstrip("-") == other.lstrip("-") and (one == other or float(one) == 0):
        return True
    if _INTEGER.fullmatch(one) and _INTEGER.fullmatch(other):
        return False
    if float(one) == float(other):  # 3 and 3.0: the format has changed, and not the rounding
        return False
    return math.isclose(float(one), float(other), rel_tol=rules.tolerance, abs_tol=rules.near_zero)


def _kind(match: re.Match[str]) -> Kind:
    chunk = match["chunk"]
    if chunk is None:
        if match["rule"]:
            return "rule"
        return "mark" if match["colour"] or match["mark"] is not None else "quantity"
    if _INTEGER.fullmatch(chunk):
        return "integer"
    if _DECIMAL.fullmatch(chunk):
        return "decimal"
    return "code" if any(map(str.isdigit, chunk)) else "word"


def _role(token: Token, match: re.Match[str], before: Sequence[Token], rules: Rules) -> Role:
    if token.kind in ("mark", "rule"):
        return "result"
    previous = before[-1].text if before else ""
    if token.kind == "word":  # the unit in a table's heading
        is_unit = previous in ("in", "(", "[") and re.fullmatch(r"[nuµμm]?s", token.text)
        return "cost" if is_unit else "result"
    if match["count"] or (previous == "at" and token.text.startswith("0x")):
        return "cost"
    if match["rate"]:
        return "cost" if token.text.endswith("/op") else "timing"
    if match["duration"] or match["clock"]:
        could_be_a_timing = _seconds(match) <= 8 * rules.seconds + 0.5  # CPU time adds up over the cores
        return "timing" if could_be_a_timing else "result"
    if previous == ":" and len(before) > 1 and _SOURCE_FILE.search(before[-2].text):
        return "timing"  # a logger's line number moves with any edit
    if token.kind in ("integer", "decimal") and _is_a_score(token, rules):
        return "cost"
    return _role_by_label(token, before, rules)


def _seconds(match: re.Match[str]) -> float:
    if match["clock"]:
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(match["clock"].split(":"))))
    unit = match["unit"].lower()
    scale = next(scale for prefix, scale in _SECONDS_BY_PREFIX.items() if unit.startswith(prefix))
    larger = 3600 * float(match["hours"] or 0) + 60 * float(match["minutes"] or 0)
    return larger + scale * float(match["amount"].replace(",", ""))


def _is_a_score(token: Token, rules: Rules) -> bool:
    with_digits = token.text.replace(",", "")
    return any(map(str.isdigit, with_digits)) and float(with_digits) in rules.objectives.values()


def _role_by_label(token: Token, before: Sequence[Token], rules: Rules) -> Role:
    """The role that the few words before a number give it, as in `"elapsed_ms": 12` or `peak memory use: 3 MB`."""
    if token.kind == "code" and token.is_long and not _DECIMAL.match(token.text.rstrip("x")):
        return "result"
    for distance, word in enumerate(_label(before)):
        pieces = {piece.lower() for piece in _PIECE.findall(word)}
        if word in rules.objectives or pieces & _COST_LABELS:
            return "cost"
        if pieces & _RESULT_LABELS:
            break
        if pieces & _TIMING_LABELS:
            is_attached = distance == 0 and before[-1].kind == "mark"
            return "timing" if is_attached or token.kind == "decimal" or not token.is_long else "result"
    return "result"


def _label(before: Sequence[Token]) -> list[str]:
    """The last few words since the previous number or clause, nearest first."""
    words: list[str] = []
    for token in reversed(before):
        if token.kind not in ("word", "mark", "rule") or token.text in (",", ";", "|", "{"):
            break
        if token.kind == "word":
            words.append(token.text)
        if len(words) == _WORDS_IN_A_LABEL:
            break
    return words


def _last_word(before: Sequence[Token]) -> str:
    return next(iter(_label(before)), "")
