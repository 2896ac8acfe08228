"""Which lines of Python ran, from the notes of the start-up hook's `ramet_lines`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from tree_sitter import Node

from ramet.behaviour.lines.tracer import FOLDER, Trace, Wanted
from ramet.behaviour.program import Invocation
from ramet.behaviour.python_hook import with_python_hook
from ramet.targets.source import Source
from ramet.targets.syntax import is_comment, is_docstring, parse, walk

_CLAUSES = ("elif_clause", "except_clause", "decorated_definition")
_SILENT = ("global_statement", "nonlocal_statement", "try_statement", "pass_statement")
"""Statements that some versions of Python never report."""
_NOTE = re.compile(r"^(?:loaded|ran) (\d+)(?: (\d+))?$", re.MULTILINE)
_DOUBTS = {
    "displaced": "another tracer, such as coverage.py, took the place of Ramet's",
    "compiled": "a compiler such as Numba may have run them",
}


class PythonTracer:
    """Counts a statement as a whole, since versions of Python differ in which of its lines they report."""

    name = "Python"

    def executable(self, source: Source) -> Set[int]:
        texts = source.text.split("\n")
        lines = {line for statement in _statements(source) for line in statement}
        return {line for line in lines if texts[line - 1].strip()[:1] not in ("", "#")}

    def instrument(self, invocation: Invocation, wanted: Sequence[Wanted]) -> Invocation:
        entries = []
        for file in wanted:
            statements = [statement for statement in _statements(file.source) if not file.lines.isdisjoint(statement)]
            lines = ",".join(str(line) for statement in statements for line in statement)
            entries.append(os.fsencode(f"{lines} {file.source.path}"))
        command = f'export RAMET_LINES="$RAMET_EXCHANGE/{FOLDER}"\n{invocation.command}'
        files = {**invocation.files, f"{FOLDER}/wanted": b"\0".join(entries)}
        return with_python_hook(replace(invocation, command=command, files=files))

    def read(self, files: Mapping[str, bytes], wanted: Sequence[Wanted]) -> Trace:
        notes = files.get(f"{FOLDER}/python", b"").decode(errors="replace")
        reported: dict[str, set[int]] = {}
        for number, line in _NOTE.findall(notes):
            reported.setdefault(number, set()).add(int(line or 0))
        ran = {}
        for number, file in enumerate(wanted):
            if seen := reported.get(str(number)):
                ran[file.source.path] = file.lines & whole_statements(file.source, seen)
        doubt = next((doubt for word, doubt in _DOUBTS.items() if word in notes), "")
        return Trace("started" in notes, ran, doubt)


def whole_statements(source: Source, lines: Set[int]) -> set[int]:
    """All the lines of the statements that have one of these lines."""
    return {line for statement in _statements(source) if not lines.isdisjoint(statement) for line in statement}


def _statements(source: Source) -> Iterator[range]:
    """The lines of each statement. Those of a compound one end where its first block begins."""
    for node in walk(parse(source)):
        if _is_reported(node):
            first = node.start_point[0] + 1
            block = next((inner for inner in walk(node) if inner.type == "block"), None)
            if block is None:
                yield range(first, node.end_point[0] + 2)
            else:
                colon = block.prev_sibling or block
                yield range(first, colon.end_point[0] + 2)


def _is_reported(node: Node) -> bool:
    if node.type in _CLAUSES:
        return True
    if not node.is_named or node.parent is None or node.parent.type not in ("module", "block"):
        return False
    if node.type in _SILENT or is_comment(node) or is_docstring(node):
        return False
    inner = node.named_children[0] if node.type == "expression_statement" and node.named_children else node
    is_bare_annotation = inner.type == "assignment" and inner.child_by_field_name("right") is None
    return not is_bare_annotation and inner.type != "ellipsis"
