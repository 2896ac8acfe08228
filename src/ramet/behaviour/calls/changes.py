"""What a change touches: its functions and lines, and the constants in them that make good inputs."""

import ast
import difflib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

Sources = Mapping[str, tuple[str, str]]
"""The text of each changed file before and after, by its path from the project's folder. Empty if there is none."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LONGEST_WORD = 2000


@dataclass
class Focus:
    functions: dict[str, set[str]] = field(default_factory=dict)
    """By file, the names of the functions that changed, or that read a name whose definition changed."""
    lines: dict[str, set[int]] = field(default_factory=dict)
    """By file, the changed lines in the candidate."""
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
        focus.lines[path] = added
        focus.functions[path] = _add(focus, old, removed) | _add(focus, new, added)
    return focus


def _add(focus: Focus, text: str, lines: set[int]) -> set[str]:
    """Add the constants near some lines of one side, and return the names of the functions concerned."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return set()
    definitions = list(_outermost(tree.body))
    changed = [node for node in definitions if not lines.isdisjoint(_span(node))]
    assigned = {name for node in changed if not isinstance(node, _Function) for name in _names(node, ast.Store)}
    readers = [node for node in definitions if isinstance(node, _Function) and assigned & _names(node, ast.Load)]
    # A removed or added use of a table or pattern makes its contents matter.
    read = {name for node in changed for name in _names(node, ast.Load)}
    tables = [node for node in definitions if not isinstance(node, _Function) and read & _names(node, ast.Store)]
    for constant in _constants([*changed, *tables]):
        times = 3 if not lines.isdisjoint(_span(constant)) else 1
        value = constant.value.decode("latin-1") if isinstance(constant.value, bytes) else constant.value
        if isinstance(value, str) and 0 < len(value) < _LONGEST_WORD:
            focus.words += [value] * times
        elif isinstance(value, int | float) and not isinstance(value, bool) and value not in (0, 1) and value < 1e30:
            focus.numbers += [value] * times
    return {inner.name for node in (*changed, *readers) for inner in ast.walk(node) if isinstance(inner, _Function)}


def _outermost(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a module and of its classes."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _outermost(node.body)
        else:
            yield node


def _span(node: ast.stmt | ast.expr) -> range:
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or node.lineno) + 1)


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {
        inner.id if isinstance(inner, ast.Name) else inner.attr
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute) and isinstance(inner.ctx, context)
    }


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
