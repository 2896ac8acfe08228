"""Importing commits, branches and candidates of earlier runs, by merging each into this run's baseline.

Only the parent's own changes that the baseline never had are merged, so no later work of the user's is undone.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ramet.journal.home import Home
from ramet.records.baseline import ABSENT, Baseline
from ramet.records.errors import SetupError
from ramet.records.events import EarlierParent
from ramet.views.lookup import tree_to_hand_over
from ramet.workspace.git import history
from ramet.workspace.git.local_edits import name_some
from ramet.workspace.git.merge import Version, merge_file, merge_trees
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store

_CANDIDATE = re.compile(r"(?:(?P<run>\d{8}-\d{6}-\w+):?)?(?P<id>[cmps]\d{1,5}(?:\.\d+)?|gen-\d+/.+)?")
_NO_BLOB = "0" * 40


@dataclass(frozen=True)
class _Parent:
    """An earlier parent's changes to the editable files."""

    fork: str | None
    """The commit of the user's repository that it started from, if that is known."""
    paths_at_start: Collection[str]
    versions: Mapping[str, Sequence[Version]]
    """Each changed file's versions, newest first: from the parent's own back to the one that it started from."""
    how_to_resolve: str


def import_parents(
    names: Sequence[str], repository: Repository, store: Store, baseline: Baseline, is_editable: Callable[[str], bool]
) -> Iterator[EarlierParent]:
    """Yield each named parent as the baseline plus its changes to editable files. Raise SetupError on a conflict."""
    for name in dict.fromkeys(names):
        importer = _Importer(repository, store, baseline, is_editable)
        parent = importer.read(name)
        tree = importer.tree_for(name, parent)
        store.sync(tree, without=baseline.tree)
        fork = parent.fork if repository.resolve(name) else None
        yield EarlierParent(name, tree, fork=fork or "")


class _Importer:
    """Reads an earlier parent's changes, and merges them into the baseline."""

    def __init__(
        self, repository: Repository, store: Store, baseline: Baseline, is_editable: Callable[[str], bool]
    ) -> None:
        self._repository = repository
        self._git = repository.git
        self._store = store
        self._baseline = baseline
        self._is_editable = is_editable
        self._files = {path: (mode, blob) for path, mode, blob in store.entries(baseline.tree)}
        # HEAD may have moved by the time of a `submit`, even to the submitted branch.
        self._head = repository.resolve(baseline.head) if baseline.head else None
        if baseline.head and not self._head:
            self._head = repository.resolve("HEAD")

    def tree_for(self, name: str, parent: _Parent) -> str:
        store = self._store
        ours = self._baseline.tree
        # Keep the user's new files out of the merge base, so that git can detect them as renames.
        gained = [(path, ABSENT, _NO_BLOB) for path in self._files if path not in parent.paths_at_start]
        base = self._with_files(store.amend(ours, gained), self._merge_bases(parent))
        theirs = self._with_files(base, {path: versions[0] for path, versions in parent.versions.items()})
        merge = merge_trees(store, [base], ours, theirs)
        if merge.tree is None:
            named = name_some(merge.conflicts)
            raise SetupError(f"The earlier parent {name!r} conflicts with your work in {named}.", parent.how_to_resolve)
        changes = [change for change in store.changes(ours, merge.tree) if self._is_editable(change.path)]
        if not changes:
            raise SetupError(
                f"The earlier parent {name!r} has no change to an editable file that your files have not already had.",
                "Remove it from `search.parents`, or widen `scope.edit`.",
            )
        return store.amend(ours, [(change.path, change.new_mode, change.new_blob) for change in changes])

    def read(self, name: str) -> _Parent:
        if commit := self._repository.resolve(name):
            return self._read_commit(name, commit)
        if candidate := _CANDIDATE.fullmatch(name):
            return self._read_candidate(candidate["run"], candidate["id"])
        raise SetupError(
            f"The earlier parent {name!r} is not a commit or branch of this repository.",
            "Fetch it, or name a candidate of an earlier run as RUN:ID.",
        )

    def _read_commit(self, name: str, commit: str) -> _Parent:
        git = self._git
        fork = git.maybe("merge-base", self._head, commit) if self._head else None
        if fork == commit:
            raise SetupError(
                f"The earlier parent {name!r} has no change of its own: it is already in your branch's history.",
                "Leave it out. To try its files in place of your later work, commit them on a new branch "
                f"(`git restore --source={commit[:12]} -- FILE`) and name that.",
            )
        if self._head and not fork and git.line("rev-parse", "--is-shallow-repository") == "true":
            raise SetupError(
                f"This clone is too shallow to show where the earlier parent {name!r} branched off.",
                "Run `git fetch --unshallow`.",
            )
        start = fork or git.line("hash-object", "-t", "tree", "/dev/null")
        wanted = self._wanted_since(fork)
        # Skip files that moved out of the editable set, or they would be imported as deletions.
        moved_out = {old for old, new in history.renames(git, start, commit).items() if not self._is_editable(new)}
        changes = {c.path: c for c in history.file_changes(git, start, commit) if wanted(c.path)}
        steps = history.file_histories(git, fork, commit, changes) if fork else {}
        versions = {}
        for path in sorted(changes.keys() - moved_out):
            last = (changes[path].new_mode, changes[path].new_blob)
            first = (changes[path].old_mode, changes[path].old_blob)
            between = dict.fromkeys((step.new_mode, step.new_blob) for step in steps.get(path, ()))
            blobs = [last, *(blob for blob in between if blob not in (first, last)), first]
            versions[path] = [history.checked_out(git, path, *blob) for blob in blobs]
        if fork:
            fix = "Merge your branch into it or rebase it, resolve the conflict there, and name it again."
        else:
            fix = "It shares no history with your branch. Commit its changes on a new branch of yours, and name that."
        return _Parent(fork, set(git.fields("ls-tree", "-r", "-z", "--name-only", start)), versions, fix)

    def _read_candidate(self, run_id: str | None, id: str | None) -> _Parent:
        run = Home(self._repository.top).find(run_id)
        state = run.state()
        store = Store(run.store)
        candidate, tree, _ = tree_to_hand_over(state, id)
        fork = self._repository.resolve(state.origin.head) if state.origin.head else None
        wanted = self._wanted_since(fork)
        changes = [change for change in store.changes(state.origin.tree, tree) if wanted(change.path)]
        versions = {
            change.path: [Version(change.new_mode, new), Version(change.old_mode, old)]
            for change, (old, new) in zip(changes, store.sides(changes), strict=True)
        }
        fix = f"Make its change on a new branch, from `ramet diff {candidate.id} --run {run.id}`, and name that branch."
        return _Parent(fork, set(store.paths(state.origin.tree)), versions, fix)

    def _wanted_since(self, fork: str | None) -> Callable[[str], bool]:
        """Return a test of whether a path of the commit `fork` is editable, following later renames."""
        renamed = history.renames(self._git, fork) if fork else {}
        return lambda path: self._is_editable(renamed.get(path, path))

    def _merge_bases(self, parent: _Parent) -> dict[str, Version]:
        """For each file, the newest of the parent's versions that the user's branch already includes.

        A squash merge, a cherry-pick or `ramet apply` leaves no common commit. Merging from the fork would make the
        parent's change a second time, over whatever the user has since undone of it.
        """
        histories = {}
        if parent.fork and self._head:
            histories = history.file_histories(self._git, parent.fork, self._head, parent.versions)
        bases = {}
        for path, (*own, first) in parent.versions.items():
            mode, blob = self._files.get(path, (ABSENT, _NO_BLOB))
            had = {Version(mode, b"" if mode == ABSENT else self._store.blobs([blob])[0])}
            had.update(history.checked_out(self._git, path, c.new_mode, c.new_blob) for c in histories.get(path, ()))
            if mode == ABSENT:  # the user may have renamed the file, rather than accepted its deletion
                had.discard(Version(ABSENT))
            taken = (version for version in own if self._is_in_any(first, version, had))
            bases[path] = self._common_change(first, next(taken, first), final=own[0])
        return bases

    def _common_change(self, first: Version, taken: Version, final: Version) -> Version:
        """`first` with the changes that both later versions have, or with none if those versions conflict.

        A change that the parent has dropped again belongs to the user alone, so merging must not remove it.
        """
        both = merge_file(self._store, first, taken, final)
        common = merge_file(self._store, both, taken, final) if both else None
        return common or first

    def _is_in_any(self, before: Version, after: Version, versions: Collection[Version]) -> bool:
        """Whether one of the versions already has the change from `before` to `after`."""
        return any(merge_file(self._store, before, version, after) == version for version in versions)

    def _with_files(self, tree: str, files: Mapping[str, Version]) -> str:
        store = self._store
        return store.amend(tree, [(path, file.mode, store.add_blob(file.content)) for path, file in files.items()])
