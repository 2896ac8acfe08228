"""Commits, branches and candidates of earlier runs, as trees of this run's store."""

import re
from collections.abc import Callable, Iterator, Sequence

from ramet.journal.home import Home
from ramet.journal.views import tree_to_hand_over
from ramet.records.baseline import ABSENT, LINK, NESTED_REPOSITORY, Baseline, FileChange
from ramet.records.errors import SetupError
from ramet.records.events import EarlierParent
from ramet.workspace.changes import parse_changes
from ramet.workspace.merge import Version, merge_file
from ramet.workspace.repository import Repository
from ramet.workspace.store import Store
from ramet.workspace.trees import Entry

_CANDIDATE = re.compile(r"(?:(?P<run>\d{8}-\d{6}-\w+):?)?(?P<id>[cmp]\d{1,5}|gen-\d+/.+)?")

Edit = tuple[str, Version, Version]
"""A path, before and after."""


def import_parents(
    names: Sequence[str], repository: Repository, store: Store, baseline: Baseline, is_editable: Callable[[str], bool]
) -> Iterator[EarlierParent]:
    """Each is the baseline with that parent's changes to editable files. On a conflict the parent's file wins."""
    current = {path: (mode, blob) for path, mode, blob in store.entries(baseline.tree)} if names else {}
    for name in dict.fromkeys(names):
        entries: list[Entry] = []
        for path, old, new in _edits(name, repository, is_editable):
            mode, blob = current.get(path, (ABSENT, "0" * 40))
            merged = merge_file(store, old, Version(mode, store.blobs([blob])[0]), new) or new
            entries.append((path, merged.mode, store.add_blob(merged.content)))
        if (tree := store.amend(baseline.tree, entries)) == baseline.tree:
            raise SetupError(
                f"The earlier parent {name!r} has no change to an editable file that your files lack.",
                "Remove it from `search.parents`, or widen `scope.edit`.",
            )
        yield EarlierParent(name, tree)


def _edits(name: str, repository: Repository, wanted: Callable[[str], bool]) -> Iterator[Edit]:
    if commit := repository.resolve(name):
        yield from _edits_of_commit(repository, commit, wanted)
    elif candidate := _CANDIDATE.fullmatch(name):
        run = Home(repository.top).find(candidate["run"])
        state, store = run.state(), Store(run.store)
        changes = store.changes(state.origin.tree, tree_to_hand_over(state, candidate["id"])[1])
        changes = [change for change in changes if wanted(change.path)]
        for change, (old, new) in zip(changes, store.sides(changes), strict=True):
            yield change.path, Version(change.old_mode, old), Version(change.new_mode, new)
    else:
        raise SetupError(
            f"The earlier parent {name!r} is not a commit or branch of this repository.",
            "Fetch it, or name a candidate of an earlier run as RUN:ID.",
        )


def _edits_of_commit(repository: Repository, commit: str, wanted: Callable[[str], bool]) -> Iterator[Edit]:
    """What it changed since it forked from HEAD; for an ancestor of HEAD, the way back to it."""
    git = repository.git
    fork = git.maybe("merge-base", "HEAD", commit)
    base = fork if fork not in (None, commit) else repository.resolve("HEAD")

    def version(change: FileChange, mode: str, blob: str) -> Version:
        how = ["blob"] if mode == LINK else ["--filters", f"--path={change.path}"]
        return Version(mode, b"" if mode == ABSENT else git("cat-file", *how, blob))

    base = base or git.line("hash-object", "-t", "tree", "/dev/null")
    for change in parse_changes(git.fields("diff-tree", "-r", "-z", "--no-renames", base, commit)):
        if wanted(change.path) and NESTED_REPOSITORY not in (change.old_mode, change.new_mode):
            old, new = (change.old_mode, change.old_blob), (change.new_mode, change.new_blob)
            yield change.path, version(change, *old), version(change, *new)
