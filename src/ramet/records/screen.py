"""The interface of screens: cheap checks that reject a change before it is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ramet.records.baseline import FileChange
from ramet.records.outcome import Rejection


@dataclass(frozen=True)
class Change:
    """A candidate's edit as a screen sees it: its tree, and the files that differ from its parent's."""

    tree: str
    files: Sequence[FileChange]
    contents: Sequence[tuple[bytes, bytes]]
    """Each file's content before and after."""


class Screen(Protocol):
    """A check that reads a change and returns a Rejection, or None to let the change through."""

    def __call__(self, change: Change) -> Rejection | None: ...
