"""Three-way merges, file by file, so that the store and the user's working tree merge alike."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ramet.records.baseline import ABSENT, EXECUTABLE, REGULAR
from ramet.workspace.patterns import parents_of
from ramet.workspace.store import Store
from ramet.workspace.trees import Entry


@dataclass(frozen=True)
class Version:
    mode: str
    content: bytes = b""


def merge_file(store: Store, base: Version, ours: Version, theirs: Version) -> Version | None:
    """None if the two sides conflict."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if any(version.mode not in (REGULAR, EXECUTABLE) for version in (base, ours, theirs)):
        return None
    with tempfile.TemporaryDirectory() as folder:
        files = {"ours": ours, "base": base, "theirs": theirs}
        for name, version in files.items():
            Path(folder, name).write_bytes(version.content)
        merged = store.git.using(Path(folder)).attempt("merge-file", "--stdout", *files)
    return Version(ours.mode if theirs.mode == base.mode else theirs.mode, merged.stdout) if merged.ok else None


def merge_all(store: Store, commits: Sequence[str]) -> tuple[str, bool]:
    """A commit that holds the first and each other that merges with those before it, and whether all did."""
    merged, clean = commits[0], True
    for commit in commits[1:]:
        if tree := merge_commits(store, merged, commit):
            merged = store.commit(tree, [merged, commit], "merge")
        clean = clean and bool(tree)
    return merged, clean


def merge_commits(store: Store, ours: str, theirs: str) -> str | None:
    """The tree that holds both commits' changes, or None if they conflict."""
    base = store.git.line("merge-base", ours, theirs)
    own = {change.path: change for change in store.changes(base, ours)}
    entries: list[Entry] = []
    for change in store.changes(base, theirs):
        if (mine := own.get(change.path)) is None:
            entries.append((change.path, change.new_mode, change.new_blob))
        elif mine != change:
            modes = (change.old_mode, mine.new_mode, change.new_mode)
            contents = store.blobs((change.old_blob, mine.new_blob, change.new_blob))
            if (merged := merge_file(store, *map(Version, modes, contents))) is None:
                return None
            entries.append((change.path, merged.mode, store.add_blob(merged.content)))
    files = {path for path, mode, _ in entries if mode != ABSENT} | {p for p in own if not own[p].deleted}
    return None if files & parents_of(files) else store.amend(ours, entries)
