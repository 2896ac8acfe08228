"""Building a git tree from any combination of changes, which may have been made on different parent trees."""

from collections.abc import Sequence

from ramet.records.baseline import ABSENT, EXECUTABLE, REGULAR, FileChange
from ramet.records.change import Patch
from ramet.targets.merging import merge_definitions
from ramet.workspace.git.merge import Version, merge_file
from ramet.workspace.git.neighbours import merge_neighbours
from ramet.workspace.git.store import Store

File = tuple[str, str]
"""A mode and a blob's id."""


class Combiner:
    """Applies changes to the baseline by three-way merges of single files, and caches each merge."""

    def __init__(self, store: Store, baseline: str) -> None:
        self._store = store
        self._baseline = baseline
        self._changes: dict[tuple[str, str], list[FileChange]] = {}
        self._merges: dict[tuple[FileChange, File], File | None] = {}

    def tree(self, patches: Sequence[Patch]) -> str | None:
        """The id of the baseline's tree with these changes applied, oldest first. None if they conflict."""
        ids = {patch.id for patch in patches}
        start = self._baseline
        held: frozenset[str] = frozenset()
        for patch in patches:  # start from the existing tree that has most of these changes and no others
            if patch.written_on <= ids and len(patch.written_on) >= len(held):
                start = patch.after
                held = patch.written_on | {patch.id}
        files: dict[str, File] = {}
        for patch in patches:
            if patch.id not in held and not self._apply(patch, start, files):
                return None
        if not files:
            return start
        return self._store.amend(start, [(path, *file) for path, file in files.items()])

    def apply(self, patch: Patch) -> str | None:
        """The id of the baseline's tree with one change that was made on an unrelated tree. None on a conflict."""
        files: dict[str, File] = {}
        if not self._apply(patch, self._baseline, files):
            return None
        return self._store.amend(self._baseline, [(path, *file) for path, file in files.items()])

    def _apply(self, patch: Patch, start: str, files: dict[str, File]) -> bool:
        """Merge a change into `files`, the files that so far differ from the tree `start`. False on a conflict."""
        # How `start` differs from the tree that the change was written on.
        others = {change.path: change for change in self._between(patch.before, start)}
        for change in self._between(patch.before, patch.after):
            other = others.get(change.path)
            in_start = (other.new_mode, other.new_blob) if other else (change.old_mode, change.old_blob)
            ours = files.get(change.path, in_start)
            if (change, ours) not in self._merges:
                self._merges[change, ours] = self._merge(change, ours)
            if (merged := self._merges[change, ours]) is None:
                return False
            files[change.path] = merged
        return True

    def _between(self, old: str, new: str) -> list[FileChange]:
        if (old, new) not in self._changes:
            self._changes[old, new] = self._store.changes(old, new)
        return self._changes[old, new]

    def _merge(self, change: FileChange, ours: File) -> File | None:
        base = (change.old_mode, change.old_blob)
        theirs = (change.new_mode, change.new_blob)
        if ours in (base, theirs):
            return theirs
        if ABSENT in (base[0], ours[0], theirs[0]):
            return None
        contents = self._store.blobs([base[1], ours[1], theirs[1]])
        versions = [Version(file[0], content) for file, content in zip((base, ours, theirs), contents, strict=True)]
        merged = merge_file(self._store, *versions) or self._merge_touching_edits(change.path, *versions)
        return (merged.mode, self._store.add_blob(merged.content)) if merged else None

    def _merge_touching_edits(self, path: str, base: Version, ours: Version, theirs: Version) -> Version | None:
        """Merge what git calls a conflict, where the two edits do not depend on each other."""
        if not base.mode == ours.mode == theirs.mode or base.mode not in (REGULAR, EXECUTABLE):
            return None
        contents = (base.content, ours.content, theirs.content)
        merged = merge_definitions(path, *contents, self._merge_text) or merge_neighbours(path, *contents)
        return None if merged is None else Version(base.mode, merged)

    def _merge_text(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        merged = merge_file(self._store, *(Version(REGULAR, content) for content in (base, ours, theirs)))
        return merged.content if merged else None
