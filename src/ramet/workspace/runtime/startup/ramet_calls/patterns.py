"""Making text that a regular expression matches, to reach the code behind it."""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from functools import cache
from random import Random
from typing import Any

_CATEGORIES = {"DIGIT": "0123456789\u0663", "SPACE": "   \t\n\r\x0c\xa0", "WORD": "aAzZ_09\xe9"}
_OTHERS = "aZ0 _-.,*\\'\"<\n\xe9"


def sample(pattern: str, random: Random) -> str:
    """Text that matches, apart from anchors and lookarounds. If it is no regular expression, the pattern itself."""
    parsed = _parsed(pattern)
    # A wildcard matters most where it matches one of the pattern's own delimiters.
    others = random.choice([_OTHERS, re.sub(r"[\w\s\\.*+?|^$()\[\]{}]", "", pattern) + "a"])
    return pattern if parsed is None else _sequence(parsed, random, {}, others)


@cache
def _parsed(pattern: str) -> Any:
    # The standard library has no public parser of patterns. Without this one, patterns are used as plain text.
    try:
        parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return parser.parse(pattern, re.VERBOSE if "\n  " in pattern else 0)
    except Exception:
        return None


def _sequence(parts: Any, random: Random, groups: dict[int, str], others: str) -> str:
    return "".join(_part(str(code), value, random, groups, others) for code, value in parts)


def _part(code: str, value: Any, random: Random, groups: dict[int, str], others: str) -> str:
    if code == "LITERAL":
        return chr(value)
    if code in ("ANY", "NOT_LITERAL"):
        return random.choice(others)
    if code == "IN":
        if str(value[0][0]) == "NEGATE":
            return random.choice(others)
        return _sequence([random.choice(value)], random, groups, others)
    if code == "RANGE":
        return chr(random.choice([*value, random.randint(*value)]))
    if code == "CATEGORY":
        return random.choice(_CATEGORIES.get(str(value).removeprefix("CATEGORY_"), others))
    if code == "BRANCH":
        return _sequence(random.choice(value[1]), random, groups, others)
    if code == "SUBPATTERN":
        groups[value[0]] = _sequence(value[-1], random, groups, others)
        return groups[value[0]]
    if code == "ATOMIC_GROUP":
        return _sequence(value, random, groups, others)
    if code == "GROUPREF":
        return groups.get(value, "")
    if code.endswith("_REPEAT"):
        least, most, inner = value
        count = min(most, random.choice([least, least + 1, least + 1, least + 2, most if most < 20 else least]), 50)
        return "".join(_sequence(inner, random, groups, others) for _ in range(count))
    return ""
