"""The screen that rejects edits outside a file's EVOLVE-BLOCK markers."""

from itertools import zip_longest

from ramet.records.outcome import Rejection
from ramet.records.screen import Change
from ramet.targets.evolve_blocks import marker_edge


def outside_evolve_blocks(change: Change) -> Rejection | None:
    for file, (before, after) in zip(change.files, change.contents, strict=True):
        if not has_blocks(file.path, before):
            continue
        pairs = zip_longest(_fixed_lines(file.path, before), _fixed_lines(file.path, after), fillvalue=(0, None))
        for (number, old), (_, new) in pairs:
            if old != new:
                where = f"at line {number}" if number else "at its end"
                reason = f"{file.path} may change only between its EVOLVE-BLOCK markers, but it differs {where}"
                return Rejection("rejected-scope", "scope", reason)
    return None


def has_blocks(path: str, content: bytes) -> bool:
    return b"EVOLVE-BLOCK-START" in content and any(
        marker_edge(path, line) == b"START" for line in content.splitlines()
    )


def _fixed_lines(path: str, content: bytes) -> list[tuple[int, bytes | None]]:
    """The numbered lines that may not change: markers, and lines outside blocks. An unclosed block runs to the end."""
    fixed: list[tuple[int, bytes | None]] = []
    inside = False
    for number, line in enumerate(content.rstrip().splitlines(), 1):
        edge = marker_edge(path, line)
        if edge or not inside:
            fixed.append((number, line))
        if edge:
            inside = edge == b"START"
    return fixed
