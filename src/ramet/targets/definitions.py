"""Cutting a source file into its top-level definitions, and a class into its members, in whole lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from tree_sitter import Node

from ramet.targets.functions import DECORATORS, WRAPPERS, name_of
from ramet.targets.languages import PYTHON, Language
from ramet.targets.source import Source
from ramet.targets.syntax import ancestors, is_comment, is_docstring, known_language, parse, squeeze, text_of

Kind = Literal["import", "definition", "field", "statement"]
Key = tuple[str, int]

DOCSTRING = "<docstring>"

_ASSIGNMENTS = ("assignment", "assignment_expression")


@dataclass(frozen=True)
class Part:
    """An import, a definition, a class's typed field or any other statement, with the comments above it."""

    name: str
    """An import is named by its text, and a statement by its first line."""
    kind: Kind
    text: bytes
    members: tuple["Part", ...] = ()
    """For a class or namespace: its header, its members and its end, whose texts add up to `text`."""
    number: int = 1
    """Counts the parts with this name."""

    @property
    def key(self) -> Key:
        return self.name, self.number


def parts_of(source: Source) -> tuple[Part, ...]:
    """The parts of a file. Their texts add up to `source.data`."""
    lines = [line + b"\n" for line in source.data.split(b"\n")]
    lines[-1] = lines[-1].removesuffix(b"\n")
    nodes = parse(source).named_children
    # The comments at the top, such as a licence, are about the file and not about its first statement.
    header = next((node.start_point[0] for node in nodes if not is_comment(node)), 0)
    return _Cutter(lines, known_language(source)).cut(nodes, 0, header, len(lines))


@dataclass(frozen=True)
class _Cutter:
    """Cuts one file. Rows count from zero, and a `stop` is the first row after a range."""

    lines: Sequence[bytes]
    language: Language

    def cut(self, nodes: Sequence[Node], start: int, body_start: int, stop: int) -> tuple[Part, ...]:
        parts = [Part("<header>", "definition", self._text(start, body_start))]
        row = body_start
        for node in nodes:
            if is_comment(node) or node.type in DECORATORS:
                continue
            if node.start_point[0] < row:  # it shares a line with what comes before
                previous = parts.pop()
                parts.append(replace(previous, text=previous.text + self._text(row, _stop(node)), members=()))
            else:
                parts.append(self._part(node, row))
            row = _stop(node)
        parts.append(Part("<end>", "definition", self._text(row, stop)))
        return tuple(_numbered(parts))

    def _part(self, node: Node, start: int) -> Part:
        text = self._text(start, _stop(node))
        if node.type in self.language.imports:
            return Part(squeeze(text_of(node)), "import", text)
        if is_docstring(node):
            return Part(DOCSTRING, "definition", text)
        inner = _unwrapped(node)
        if name := _defined_name(inner):
            kind: Kind = "field" if self._is_typed_field(node) else "definition"
            return Part(name, kind, text, self._members(inner, start, _stop(node)))
        return Part(text_of(node).partition("\n")[0], "statement", text)

    def _is_typed_field(self, node: Node) -> bool:
        """Whether its position may matter, as a dataclass's field's does to the constructor."""
        if not any(outer.type in self.language.classes for outer in ancestors(node)):
            return False
        if self.language is PYTHON:
            return node.named_children[0].child_by_field_name("type") is not None
        return node.type == "field_declaration" and not text_of(node).startswith("static")

    def _members(self, node: Node, start: int, stop: int) -> tuple[Part, ...]:
        body = node.child_by_field_name("body")
        if body is None or node.type not in self.language.classes + self.language.namespaces:
            return ()
        opening = next((child for child in (*body.children, *node.children) if child.type in ("{", ":")), None)
        if opening is None:
            return ()
        return self.cut(body.named_children, start, _stop(opening), stop)

    def _text(self, start: int, stop: int) -> bytes:
        return b"".join(self.lines[start:stop])


def _stop(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else row


def _unwrapped(node: Node) -> Node:
    """The definition inside an `export`, a `template` or decorators."""
    while node.type in WRAPPERS and node.named_children:
        node = node.named_children[-1]
    return node


def _defined_name(node: Node) -> str:
    """The name of the function, class or variable that a statement defines. Empty if it defines none."""
    if name := name_of(node):
        return name
    if node.named_child_count != 1:
        return ""
    inner = node.named_children[0]
    if inner.type in _ASSIGNMENTS:
        return text_of(inner.child_by_field_name("left"))
    return name_of(inner) if node.type.endswith("declaration") else ""


def _numbered(parts: Sequence[Part]) -> Iterator[Part]:
    """Join neighbours that share a name, such as overloads, and number any later part with that name."""
    seen: Counter[str] = Counter()
    for name, group in groupby(parts, key=lambda part: part.name):
        first, *others = group
        if others:
            first = replace(first, text=first.text + b"".join(part.text for part in others), members=())
        seen[name] += 1
        yield replace(first, number=seen[name])
