"""Saving the changes that a seat hands in during a call, and applying one of them without the others."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ramet.engine.combiner import Combiner
from ramet.records.change import Patch
from ramet.records.hand_in import MOST_CHANGES, FurtherChange, HandIn
from ramet.workspace.files import write_atomically
from ramet.workspace.git.store import Store
from ramet.workspace.pools.workspace import Unstorable, Workspace

_FILE = "handed-in.json"


class HandInRefused(Exception):
    """Nothing was saved, and the edits are still in the workspace. The message is for the seat."""


class HandedIn:
    """The changes of one call so far. They are kept in the call's folder, where a resume finds them."""

    def __init__(self, store: Store, parent: str, folder: Path) -> None:
        self._store = store
        self._parent = parent
        self._file = folder / _FILE
        self.changes: list[HandIn] = []

    def recover(self) -> None:
        """Load the changes of a call that finished before a crash. If they are gone, its edits count as one change."""
        self.changes = saved_changes(self._file.parent)

    def discard(self) -> None:
        """Delete the changes of an interrupted call that is about to be replayed, and will hand them in again."""
        self._file.unlink(missing_ok=True)

    def add(self, workspace: Workspace, summary: str) -> None:
        """Save the edits since the last change as a change of their own. Raises HandInRefused."""
        if len(self.changes) >= MOST_CHANGES:
            raise HandInRefused("No more can be handed in. Any further edits count as one last change.")
        if not summary:
            raise HandInRefused("Give one sentence that says what you changed.")
        try:
            tree = workspace.snapshot().tree
        except Unstorable as error:
            raise HandInRefused(f"The files cannot be stored: {error}.") from None
        change = self._change(summary, tree)
        if change is None:
            raise HandInRefused("The files hold no edit that has not been handed in.")
        self._store.sync(tree, without=self._parent)
        self.extend([change])

    def extend(self, changes: Sequence[HandIn]) -> None:
        """Save changes whose trees are stored already, such as those of the call that this one goes on from."""
        self.changes += changes
        write_atomically(self._file, json.dumps([asdict(each) for each in self.changes]).encode())

    def with_the_rest(self, summary: str, tree: str | None) -> list[HandIn]:
        """The changes, followed by one for any edits that came after the last. `tree` is the call's final tree."""
        rest = self._change(summary, tree) if tree else None
        return [*self.changes, rest] if rest else self.changes

    def _change(self, summary: str, tree: str) -> HandIn | None:
        trees = [self._parent, *(change.tree for change in self.changes)]
        if tree in trees:
            return None
        return HandIn(summary, self._written_on(tree, trees), tree)

    def _written_on(self, tree: str, earlier: Sequence[str]) -> str:
        """The last of the `earlier` trees, unless the author went back to another before making this change."""
        latest = earlier[-1]
        for start in earlier[:-1]:
            if _apply(self._store, HandIn("", latest, start), tree) == tree:  # there is nothing left to undo
                return start
        return latest


def saved_changes(folder: Path) -> list[HandIn]:
    """The changes that the call with this folder has handed in."""
    with suppress(OSError, ValueError, TypeError):
        return [HandIn(**row) for row in json.loads((folder / _FILE).read_bytes())]
    return []


def on_parent(store: Store, work: FurtherChange, parent: str) -> HandIn | None:
    """The change to judge: applied alone to the tree `parent` if it can be, or else as its author had it."""
    if work.alone and (tree := _apply(store, work.alone, parent)):
        return HandIn(work.alone.summary, parent, tree)
    return work.as_written


def _apply(store: Store, change: HandIn, tree: str) -> str | None:
    if tree == change.before:
        return change.tree
    # It is marked as written on something else, so that it is merged and its own tree is not taken.
    return Combiner(store, tree).tree([Patch("change", change.before, change.tree, frozenset(["earlier"]))])
