"""The source of a function or class that a test or the workload defines, such as a callback."""

from __future__ import annotations

import ast
import linecache
import sys
from functools import cache
from types import CodeType, FunctionType
from typing import Any


def definition(value: FunctionType | type) -> tuple[str, dict[str, Any]] | None:
    """The source of a lambda, function or class, and the outer values that it reads, by name."""
    if isinstance(value, type):
        outer = dict(getattr(sys.modules.get(value.__module__), "__dict__", {}))
        node = _class_node(outer.get("__file__") or "", value.__name__)
    else:
        outer = dict(value.__globals__)
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            outer[name] = cell.cell_contents
        node = _function_node(value.__code__)
    if node is None:
        return None
    text, names = _source_and_names(node)
    if "nonlocal " in text:
        return None
    return text, {name: outer[name] for name in names if name in outer and outer[name] is not value}


@cache
def _source_and_names(node: ast.AST) -> tuple[str, list[str]]:
    inner = list(ast.walk(node))
    parameters = {part.arg for part in inner if isinstance(part, ast.arg)}
    names = {part.id for part in inner if isinstance(part, ast.Name)}
    assigned = {part.id for part in inner if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    return ast.unparse(node), sorted(names - parameters - assigned)


@cache
def _definitions(file: str) -> list[ast.Lambda | ast.FunctionDef | ast.ClassDef]:
    tree = ast.parse("".join(linecache.getlines(file)))
    return [node for node in ast.walk(tree) if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.ClassDef))]


def _class_node(file: str, name: str) -> ast.AST | None:
    found = [node for node in _definitions(file) if isinstance(node, ast.ClassDef) and node.name == name]
    return found[0] if len(found) == 1 else None


@cache
def _function_node(code: CodeType) -> ast.AST | None:
    here = [node for node in _definitions(code.co_filename) if node.lineno == code.co_firstlineno]
    if code.co_name != "<lambda>":
        return next((node for node in here if isinstance(node, ast.FunctionDef)), None)
    lambdas = [node for node in here if isinstance(node, ast.Lambda)]
    if len(lambdas) > 1:
        lambdas = [node for node in lambdas if _outline(_compiled(node)) == _outline(code)]
    return lambdas[0] if lambdas else None


def _compiled(node: ast.Lambda) -> CodeType:
    constants = compile(ast.Expression(node), "<lambda>", "eval").co_consts
    return next(constant for constant in constants if isinstance(constant, CodeType))


def _outline(code: CodeType) -> object:
    """What tells two lambdas on one line apart, whether their outer names are global or not."""
    constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
    return code.co_varnames, {*code.co_names, *code.co_freevars}, constants
