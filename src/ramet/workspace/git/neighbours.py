"""Merging edits that touch but do not overlap, which git calls a conflict."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

_PROSE = (".md", ".mdx", ".prompt", ".rst", ".txt")
_IMPORT = re.compile(rb"(import|from \S+ import|#include|use) [^({]*$")


@dataclass(frozen=True, order=True)
class _Edit:
    """An edit that replaces the base file's lines from `start` to `stop` with `lines`."""

    start: int
    stop: int
    is_theirs: bool
    lines: tuple[bytes, ...]


def merge_neighbours(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The file with both sides' edits, or None if they conflict.

    Edits that touch are joined only where their order cannot matter: in prose, such as a prompt, and among imports.
    """
    if b"\0" in base:
        return None
    lines = _lines(base)
    own = _edits(lines, _lines(ours), is_theirs=False)
    made = {(edit.start, edit.stop, edit.lines) for edit in own}
    others = _edits(lines, _lines(theirs), is_theirs=True)
    edits = sorted([*own, *(edit for edit in others if (edit.start, edit.stop, edit.lines) not in made)])
    for first, second in pairwise(edits):
        if second.start < first.stop:
            return None
        is_safe = path.lower().endswith(_PROSE) or (_is_imports(first, lines) and _is_imports(second, lines))
        if second.start == first.stop and not is_safe:
            return None
    for edit in reversed(edits):
        lines[edit.start : edit.stop] = edit.lines
    merged = b"".join(lines)
    return merged if theirs.endswith(b"\n") else merged.removesuffix(b"\n")


def _lines(content: bytes) -> list[bytes]:
    """Split into lines that all end in a newline, so that appending a line does not change the last one."""
    return [line + b"\n" for line in content.removesuffix(b"\n").split(b"\n")] if content else []


def _edits(old: list[bytes], new: list[bytes], *, is_theirs: bool) -> list[_Edit]:
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [_Edit(i, j, is_theirs, tuple(new[k:m])) for kind, i, j, k, m in opcodes if kind != "equal"]


def _is_imports(edit: _Edit, base: list[bytes]) -> bool:
    return all(_IMPORT.match(line) for line in (*edit.lines, *base[edit.start : edit.stop]) if line.strip())
