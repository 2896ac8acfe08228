"""Which branches a case takes. Probes are compiled into the followed functions, which costs far less than tracing."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Mapping
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, NamedTuple

from .project import Project

_HIT = "_ramet_hit"
_COMPILERS = ("jit", "vectorize", "compile", "script", "kernel")
"""In a decorator's name, these suggest that the function is compiled by something that would not accept a probe."""


class Probe(NamedTuple):
    path: str
    function: str
    line: int


class Probes:
    def __init__(self, project: Project, functions: Mapping[str, Collection[str]] | None) -> None:
        """Follow the named functions of each file, from its import on. With None, follow all the editable code."""
        self.hit: set[int] = set()
        """The positions in `places` of the probes that have run since this was cleared."""
        self.places: list[Probe] = []
        setattr(builtins, _HIT, self.hit.add)
        load = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            file = loader.get_filename(name)
            path = project.path(file)
            if not (project.has_file(file) if functions is None else functions.get(path)):
                return load(loader, name)
            tree = ast.parse(loader.get_data(file), file)
            self._add_to_functions(tree, path, None if functions is None else functions[path], "")
            return compile(tree, file, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _add_to_functions(self, parent: ast.AST, path: str, names: Collection[str] | None, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                if (names is None or prefix + node.name in names) and not _is_compiled(node):
                    self._add(node, path, prefix + node.name, in_detail=names is not None)
            elif isinstance(node, ast.ClassDef):
                self._add_to_functions(node, path, names, f"{prefix}{node.name}.")
            elif not isinstance(node, ast.expr):
                self._add_to_functions(node, path, names, prefix)

    def _add(self, function: ast.FunctionDef | ast.AsyncFunctionDef, path: str, name: str, in_detail: bool) -> None:
        """Put a probe at the start of each block. In detail, also before each statement and each later operand."""

        def probe(node: Any) -> ast.expr:
            self.places.append(Probe(path, name, node.lineno))
            call = ast.Call(ast.Name(_HIT, ast.Load()), [ast.Constant(len(self.places) - 1)], [])
            return ast.fix_missing_locations(ast.copy_location(call, node))

        def statement(node: ast.stmt) -> ast.stmt:
            return ast.copy_location(ast.Expr(probe(node)), node)

        def operand(node: ast.expr) -> ast.expr:
            return ast.copy_location(ast.BoolOp(ast.Or(), [probe(node), node]), node)

        def block(statements: list[ast.stmt]) -> list[ast.stmt]:
            start = int(_is_docstring(statements[0]))
            probed = statements[:start]
            for position, node in enumerate(statements[start:]):
                if in_detail or position == 0 or isinstance(statements[start + position - 1], ast.If):
                    probed.append(statement(node))
                probed.append(node)
            return probed

        for node in list(ast.walk(function)) if in_detail else _statements(function):
            if isinstance(node, ast.BoolOp):
                node.values[1:] = map(operand, node.values[1:])
            elif isinstance(node, ast.IfExp):
                node.body = operand(node.body)
                node.orelse = operand(node.orelse)
            elif not isinstance(node, (ast.expr, ast.ClassDef)):
                for field in ("body", "orelse", "finalbody"):
                    if getattr(node, field, None):
                        setattr(node, field, block(getattr(node, field)))


def _statements(node: ast.AST) -> list[ast.AST]:
    inner = [child for child in ast.iter_child_nodes(node) if not isinstance(child, (ast.expr, ast.arguments))]
    return [node, *(found for child in inner for found in _statements(child))]


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_compiled(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return any(word in ast.dump(decorator) for decorator in function.decorator_list for word in _COMPILERS)
