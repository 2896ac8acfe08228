"""An argument's source as a tree of plain values, which can be varied and written again. No code is run."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

_FIXED_KEYWORDS = ("suffix", "dtype", "maxlen", "mode", "pattern", "flags")
_LONGEST_RECORD = 4


@dataclass(frozen=True)
class Code:
    """Source that is left as it is, such as a lambda or a variable."""

    text: str


@dataclass(frozen=True)
class Dict:
    """A dict display. Its keys are trees, which need not be hashable."""

    pairs: list[tuple[Any, Any]]


@dataclass(frozen=True)
class Call:
    function: str
    arguments: list[Any]
    keywords: dict[str, Any]


@lru_cache(maxsize=512)
def parse(text: str) -> Any:
    """Callers share the tree, and must not change it."""
    try:
        return _tree(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Code(text)


def _tree(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and is_number(_tree(node.operand)):
        return -_tree(node.operand)
    if isinstance(node, ast.List):
        return [_tree(item) for item in node.elts]
    if isinstance(node, ast.Tuple):
        return tuple(_tree(item) for item in node.elts)
    if isinstance(node, ast.Dict) and all(node.keys):
        return Dict([(_tree(key), _tree(value)) for key, value in zip(node.keys, node.values) if key])
    if isinstance(node, ast.Call) and all(keyword.arg for keyword in node.keywords):
        function = ast.unparse(node.func)
        if function != "float":
            keywords = {
                str(keyword.arg): Code(ast.unparse(keyword.value))
                if keyword.arg in _FIXED_KEYWORDS
                else _tree(keyword.value)
                for keyword in node.keywords
            }
            return Call(function, [_tree(item) for item in node.args], keywords)
    return Code(ast.unparse(node))


def render(tree: Any) -> str:
    if isinstance(tree, Code):
        return tree.text
    if isinstance(tree, list):
        return f"[{', '.join(map(render, tree))}]"
    if isinstance(tree, tuple):
        return f"({', '.join(map(render, tree))}{',' if len(tree) == 1 else ''})"
    if isinstance(tree, Dict):
        return "{" + ", ".join(f"{render(key)}: {render(value)}" for key, value in tree.pairs) + "}"
    if isinstance(tree, Call):
        named = [f"{key}={render(value)}" for key, value in tree.keywords.items()]
        return f"{tree.function}({', '.join([*map(render, tree.arguments), *named])})"
    if isinstance(tree, float) and not math.isfinite(tree):
        return f"float('{tree}')"
    return ascii(tree)


def children(tree: Any) -> list[Any]:
    """The values directly inside a tree. A dict's keys are not among them."""
    if isinstance(tree, (list, tuple)):
        return list(tree)
    if isinstance(tree, Dict):
        return [value for _, value in tree.pairs]
    if isinstance(tree, Call):
        return [*tree.arguments, *tree.keywords.values()]
    return []


def with_children(tree: Any, values: list[Any]) -> Any:
    if isinstance(tree, Dict):
        return Dict([(key, value) for (key, _), value in zip(tree.pairs, values)])
    if isinstance(tree, Call):
        count = len(tree.arguments)
        return Call(tree.function, values[:count], dict(zip(tree.keywords, values[count:])))
    return type(tree)(values)


def with_child(tree: Any, position: int, value: Any) -> Any:
    values = children(tree)
    values[position] = value
    return with_children(tree, values)


def is_number(tree: object) -> bool:
    return type(tree) in (int, float)


def is_variable(tree: Any) -> bool:
    """Whether a tree has anything to vary."""
    if isinstance(tree, Call):
        return any(map(is_variable, children(tree)))
    return type(tree) in (bool, int, float, str, bytes, list, tuple, Dict)


def has_rows(tree: Any) -> bool:
    """Whether a sequence holds records of one shape, such as a matrix's rows. Each must then keep that shape."""
    if not isinstance(tree, (list, tuple)) or not tree:
        return False
    if all(isinstance(item, Dict) for item in tree):
        return len({render([key for key, _ in item.pairs]) for item in tree[:20]}) == 1
    return all(isinstance(item, (list, tuple)) and len(item) == len(tree[0]) > 1 for item in tree)


def is_record(tree: Any) -> bool:
    """Whether a tuple or dict has a fixed set of fields, as far as its own values tell."""
    kinds = {float if is_number(item) else type(item) for item in children(tree)}
    if isinstance(tree, tuple):
        return len(kinds) > 1 or 1 < len(tree) <= _LONGEST_RECORD
    return isinstance(tree, Dict) and len(kinds) > 1
