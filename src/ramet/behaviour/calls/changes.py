"""What a change touches: its functions and lines, and the constants in them that make good inputs."""

import ast
import difflib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

Sources = Mapping[str, tuple[str, str]]
"""The text of each changed file before and after, by its path from the project's folder. Empty if there is none."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = tuple[str, ast.stmt]
"""A function with its name, such as `Cache.get`, or with no name another statement of a module or class."""
_LONGEST_WORD = 2000


@dataclass
class Focus:
    """The code that a change touches, and the constants near it."""

    functions: dict[str, set[str]] = field(default_factory=dict)
    """By file, the names of the functions that changed, or that read a name whose definition changed."""
    lines: dict[str, set[int]] = field(default_factory=dict)
    """By file, the candidate's changed lines, and those that read such a name."""
    words: list[str] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)


def focus_of(sources: Sources) -> Focus:
    focus = Focus()
    for path, (old, new) in sorted(sources.items()):
        if not path.endswith(".py"):
            continue
        removed: set[int] = set()
        added: set[int] = set()
        matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"))
        for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if kind != "equal":
                removed.update(range(old_start + 1, old_end + 1))
                added.update(range(new_start + 1, max(new_end, new_start + 1) + 1))
        before = _definitions(old)
        after = _definitions(new)
        old_functions, _ = _add(focus, before, removed)
        new_functions, reading = _add(focus, after, added)
        # A new method takes the place of an inherited one, so any use of its class may meet it.
        classes = {name.rpartition(".")[0] for name in new_functions - {name for name, _ in before}} - {""}
        siblings = {name for name, node in after if isinstance(node, _Function) and name.rpartition(".")[0] in classes}
        focus.lines[path] = added | reading
        focus.functions[path] = old_functions | new_functions | siblings
    return focus


def _definitions(text: str) -> list[_Definition]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_outermost(ast.parse(text), ""))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _outermost(parent: ast.AST, prefix: str) -> Iterator[_Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.stmt) and not hasattr(node, "body"):
            yield "", node
        elif not isinstance(node, ast.expr):
            yield from _outermost(node, f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix)


def _add(focus: Focus, definitions: list[_Definition], lines: set[int]) -> tuple[set[str], set[int]]:
    """Add the constants near some lines of one side.

    Returns the functions concerned, and the lines that read a global or an attribute which those lines set.
    """
    changed = [node for _, node in definitions if not lines.isdisjoint(_span(node))]
    assigned = {name for node in changed if not isinstance(node, _Function) for name in _names(node, ast.Store)}
    assigned |= {
        inner.attr
        for node in changed
        for inner in _uses(node, ast.Store)
        if isinstance(inner, ast.Attribute) and inner.lineno in lines
    }
    reading = {inner.lineno for _, node in definitions for inner in _uses(node, ast.Load) if _name(inner) in assigned}
    # A removed or added use of a table or pattern makes its contents matter.
    read = {name for node in changed for name in _names(node, ast.Load)}
    tables = [node for name, node in definitions if not name and read & _names(node, ast.Store)]
    for constant in _constants([*changed, *tables]):
        times = 3 if not lines.isdisjoint(_span(constant)) else 1
        value = constant.value.decode("latin-1") if isinstance(constant.value, bytes) else constant.value
        if isinstance(value, str) and 0 < len(value) < _LONGEST_WORD:
            focus.words += [value] * times
        elif isinstance(value, int | float) and not isinstance(value, bool) and value not in (0, 1) and value < 1e30:
            focus.numbers += [value] * times
    concerned = lines | reading
    return {name for name, node in definitions if name and not concerned.isdisjoint(_span(node))}, reading


def _span(node: ast.stmt | ast.expr) -> range:
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or node.lineno) + 1)


def _uses(node: ast.AST, context: type[ast.expr_context]) -> list[ast.Name | ast.Attribute]:
    return [
        inner
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute) and isinstance(inner.ctx, context)
    ]


def _name(node: ast.Name | ast.Attribute) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return set(map(_name, _uses(node, context)))


def _constants(nodes: Iterable[ast.stmt]) -> Iterator[ast.Constant]:
    """The constants that take part in the work, and so neither docstrings nor messages."""
    waiting: list[ast.AST] = list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Constant):
            yield node
        elif not isinstance(node, ast.Raise) and not (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            waiting += ast.iter_child_nodes(node)
