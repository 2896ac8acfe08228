"""Lists of changed files."""

import os
from collections.abc import Mapping, Sequence

from ramet.records.baseline import FileChange


def parse_changes(fields: Sequence[str]) -> list[FileChange]:
    """The raw output of `git diff-tree -z`."""
    rows = zip(fields[::2], fields[1::2], strict=True)
    return [FileChange(path, *details[1:].split()[:4]) for details, path in rows]


def between(before: Mapping[str, FileChange], after: Mapping[str, FileChange]) -> list[FileChange]:
    """What differs between two trees, given each one's changes to the baseline by path. In git's order."""
    changes = []
    for path in sorted(before.keys() | after.keys(), key=os.fsencode):
        was, now = _side(before.get(path), after.get(path)), _side(after.get(path), before.get(path))
        if was != now:
            changes.append(FileChange(path, was[0], now[0], was[1], now[1]))
    return changes


def _side(own: FileChange | None, other: FileChange | None) -> tuple[str, str]:
    """A path's mode and blob in one of two trees. If that tree left it alone, the other's change has the baseline's."""
    if own:
        return own.new_mode, own.new_blob
    assert other
    return other.old_mode, other.old_blob
