"""Moving code from one indentation to another."""

import re

from tree_sitter import Node

from ramet.targets.syntax import is_docstring, walk

_LITERALS = ("string", "template_string", "string_literal", "raw_string_literal")


def line_start(data: bytes, offset: int) -> int:
    return data.rfind(b"\n", 0, offset) + 1


def indent_at(data: bytes, offset: int) -> str:
    """The indentation of the line that holds `offset`."""
    line = data[line_start(data, offset) : offset]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def indent_step(data: bytes, body: Node | None, indent: str) -> str:
    """What a body adds to the indentation of its function. Empty if it is all on one line."""
    for statement in body.named_children if body else ():
        inner = indent_at(data, statement.start_byte)
        if inner != indent and inner.startswith(indent):
            return inner[len(indent) :]
    return ""


def reindent(data: bytes, node: Node, indent: str, steps: tuple[str, str] = ("", ""), start: int | None = None) -> str:
    """
    The code from `start` to the end of `node`, to be placed after `indent`.

    `steps` is one level of indentation as it is and as it should be. Lines inside a string are left alone.
    """
    start = node.start_byte if start is None else start
    literals = [
        range(inner.start_byte + 1, inner.end_byte)
        for inner in walk(node)
        if inner.type in _LITERALS and not (inner.parent and is_docstring(inner.parent))
    ]
    margin = indent_at(data, start)
    lines, offset = [], start
    for raw in data[start : node.end_byte].split(b"\n"):
        line = raw.decode().removesuffix("\r")
        if offset > start and not any(offset in literal for literal in literals):
            line = indent + _restep(line.removeprefix(margin), *steps) if line.strip() else ""
        lines.append(line)
        offset += len(raw) + 1
    return "\n".join(lines).rstrip("\n")


def _restep(line: str, old: str, new: str) -> str:
    if not old or not new:
        return line
    return re.sub(f"^(?:{old})+", lambda match: new * (len(match[0]) // len(old)), line)
