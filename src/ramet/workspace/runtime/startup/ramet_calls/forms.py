"""How a call of each kind of function, method and operator is written."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .project import is_public

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_OPERATORS |= {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS = ("len", "str", "repr", "bool", "int", "float", "bytes", "iter", "reversed", "next", "hash", "abs")

# Callers use the operator, so a change is free to serve it by another special method. SELF is the receiver.
_FORMS = {
    **{f"__{name}__": f"SELF {sign} {{0}}" for name, sign in (_OPERATORS | _COMPARISONS).items()},
    **{f"__r{name}__": f"{{0}} {sign} SELF" for name, sign in _OPERATORS.items()},
    **{f"__i{name}__": f"SELF.__i{name}__({{all}})" for name in _OPERATORS},
    **{f"__{name}__": f"{name}(SELF)" for name in _FUNCTIONS},
    "__neg__": "-SELF",
    "__pos__": "+SELF",
    "__invert__": "~SELF",
    "__round__": "round(SELF, {all})",
    "__format__": "format(SELF, {0})",
    "__call__": "SELF({all})",
    "__contains__": "{0} in SELF",
    "__getitem__": "SELF[{0}]",
    "__setitem__": "SELF[{0}] = {1}",
    "__delitem__": "del SELF[{0}]",
    "__copy__": "SELF.__copy__()",
    "__enter__": "SELF.__enter__()",
    "__exit__": "SELF.__exit__({all})",
}
_ITERABLE = re.compile(r"^(it|iter|iterables?|iterator)$|^(typing\.|collections\.abc\.)?(Iterable|Iterator)\b")
_SORTED = re.compile(r"\b(sorted|ascending|increasing|non-?decreasing)\b", re.IGNORECASE)


class Callee(NamedTuple):
    role: str
    """One of function, method, getter, setter, static, class, new and init."""
    name: str
    module: str
    owner: type | None = None


def is_recorded(member: str) -> bool:
    """Whether a class's member is one that callers use, as opposed to Python's own machinery."""
    return not member.startswith("__") or member in _FORMS or member in ("__init__", "__new__")


def member_form(callee: Callee, receiver: str) -> str:
    if callee.role in ("new", "init"):
        return f"{receiver}({{all}})"
    if callee.role == "getter":
        return f"{receiver}.{callee.name}"
    if callee.role == "setter":
        return f"{receiver}.{callee.name} = {{0}}"
    return _FORMS.get(callee.name, f"SELF.{callee.name}({{all}})").replace("SELF", receiver)


def hints(function: Callable[..., Any], has_receiver: bool) -> dict[str, Any]:
    """What a function's signature and docstring say about the variations that it must accept."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[int(has_receiver) :]
    except (TypeError, ValueError):
        parameters = []
    defaults = {}
    iterables: list[int | str] = []
    for position, parameter in enumerate(parameters):
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if by_name and is_public(parameter.name) and type(parameter.default) in (bool, int, float, str):
            last = position if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else 1000
            defaults[parameter.name] = [last, ascii(parameter.default)]
        if _ITERABLE.search(parameter.name) or _ITERABLE.search(str(parameter.annotation)):
            iterables += [position, parameter.name]
    words = " ".join([function.__doc__ or "", function.__name__, *(parameter.name for parameter in parameters)])
    return {"defaults": defaults, "iterables": iterables, "sorted": bool(_SORTED.search(words.replace("_", " ")))}
