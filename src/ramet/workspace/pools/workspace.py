"""A reusable working folder that can be reset to any git tree, and whose edits can be stored as one."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ramet.records import limits
from ramet.records.sandbox import Capabilities
from ramet.workspace.files import remove, require_space, reset_folder
from ramet.workspace.git.command import Git, terminated
from ramet.workspace.git.store import Store
from ramet.workspace.patterns import TOO_LONG, Patterns, is_too_long, literal, parents_of
from ramet.workspace.pools import build_outputs, own_git
from ramet.workspace.pools.build_outputs import Outputs
from ramet.workspace.pools.untracked import find_move, find_untracked
from ramet.workspace.pools.watermark import Watermark

_MOST_FILES_BY_NAME = 100
"""With more files than this, git is faster on the whole tree than on a list of paths."""


@dataclass(frozen=True)
class Layout:
    """What the workspaces of one pool have in common."""

    store: Store
    sees_private: bool
    objects: Path
    """The store's public objects, at the path by which a child process reaches them."""
    files: frozenset[str]
    """The baseline's files, with the private ones if `sees_private`."""
    folders: frozenset[str]
    mounts: dict[str, Path]
    sandbox: Capabilities
    """What the sandbox can do. If it cannot remap paths, mounts are made as symbolic links."""
    cache: Patterns
    """The outputs of the baseline's `build` from which every other `build` starts."""


@dataclass(frozen=True)
class Snapshot:
    """A workspace's files, stored as a git tree."""

    tree: str
    left_out: Sequence[str] = ()
    """Files written since the reset that the tree lacks, because git ignores them or `setup` made them."""


class Unstorable(Exception):
    """A workspace's edits cannot be stored as a git tree, or exceed a limit."""


class Workspace:
    """A checkout at `root` in which seats or evaluators run.

    Ramet's own index and the backups of build outputs lie beside `root`, out of a sandboxed process's reach.
    """

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder = folder
        self.root = folder / "tree"
        self.claim = folder / "claim"
        """A file that exists while a seat's edits here are unsaved. It contains the name of that call's receipt."""
        self.built: str | None = None
        """The tree whose build outputs are kept here."""
        self.is_set_up = False
        self.is_reusable = True
        self.layout = layout
        git = layout.store.private_git if layout.sees_private else layout.store.git
        self._index = folder / "index"
        self._git = git.using(self.root, GIT_WORK_TREE=self.root, GIT_INDEX_FILE=self._index)
        self._setup_outputs: Outputs = {}
        self._kept_outputs: Outputs = {}
        """What a reset keeps: the outputs of `setup`, and those of `build` or the declared caches."""
        self.cached: Outputs | None = None
        """The declared caches as the baseline's `build` left them. None until that has been tried here."""
        self._deleted: set[str] = set()
        """The baseline's files and folders that the current tree does not have."""
        self._watermark = Watermark(self.root, len(layout.files))
        self._held: str | None = None
        """The tree of the last reset. None if `setup` or `build` has run since, or the reset kept build outputs."""

    def reset(self, tree: str, commit: str) -> None:
        """Reset the folder's files to exactly `tree`, and its `.git` to `commit`.

        The outputs of `setup` stay. So do those of `build` if it built this tree, or else the baseline's caches.
        """
        if not self._restore_by_name(tree):
            self._restore_all(tree)
        if not own_git.is_unchanged(self.root / ".git", self._watermark.time):
            own_git.create(self.root / ".git", self.layout.objects, self.layout.store.folder / "info")
        if self.layout.sees_private and self.built is None:
            self._make_newest(commit, tree)
        own_git.point_at(self.root / ".git", commit, self._index)
        has_build = self.built is not None or self._kept_outputs.keys() != self._setup_outputs.keys()
        self._held = None if has_build else tree
        self._watermark.renew()

    def keep_setup(self) -> None:
        """Keep what `setup` just made across resets. Its edits to tracked files are dropped."""
        made = self._save_outputs()
        folders = self.layout.folders
        # Drop bytecode of project files: Python would reuse it for an edit with the same size and mtime.
        fresh = {path: output for path, output in made.items() if not _is_bytecode_in(folders, path)}
        self._setup_outputs = build_outputs.without_conflicts(
            fresh, self.layout.files.__contains__, folders.__contains__
        )
        self._kept_outputs = self._setup_outputs
        self.is_set_up = True
        self._held = None
        tops = [path for path in self._setup_outputs if path not in folders and path.rpartition("/")[0] in folders]
        (self.folder / "exclude").write_bytes(os.fsencode("\n".join(map(literal, tops))))
        (self.folder / "setup-products").write_bytes(terminated(self._setup_outputs))

    def start_from(self, outputs: Outputs) -> None:
        """Put in what the baseline's `build` made in another workspace. Call this after a reset to the baseline."""
        build_outputs.restore(self.root, outputs)
        self._kept_outputs = self._kept_outputs | outputs
        self._held = None
        if outputs:
            for path in self.layout.files:  # the project's own code is built again, as it may record its path
                os.utime(self.root / path, follow_symlinks=False)

    def keep_build(self, tree: str, *, is_baseline: bool) -> None:
        """Keep what `build` just made, for as long as the workspace is reset to the same tree.

        The baseline's caches are kept for good. No other tree's are, so one candidate cannot reach into the next.
        """
        self._kept_outputs = self._save_outputs()
        if is_baseline:
            self.cached = {path: output for path, output in self._kept_outputs.items() if self._is_cache(path)}
        self.built = tree
        self._held = None
        self._git.attempt("update-index", "-q", "--refresh")  # or the next reset would make sources newer than outputs
        needed = [*self._setup_outputs.values(), *(self.cached or {}).values(), *self._kept_outputs.values()]
        build_outputs.discard_backups(self.folder / "backups", needed)
        self._watermark.renew()

    def snapshot(self) -> Snapshot:
        """Store the folder's files as a tree, without ignored files and `.git`. Raises Unstorable if git cannot."""
        if self.root.is_symlink() or not self.root.is_dir():
            raise Unstorable("the workspace itself was removed")
        return self._store_by_name() or self._store_all()

    def _store_by_name(self) -> Snapshot | None:
        """Fast path: if only a few existing files were edited, store just those. Otherwise return None."""
        if self._held is None or (paths := self._watermark.overwritten_files()) is None:
            return None
        if not self._are_few_files_of(self._held, paths) or sum(self._sizes(paths).values()) > limits.DIFF_BYTES:
            return None
        with self._index_copy() as git:
            if not git.attempt("update-index", "-z", "--stdin", stdin=terminated(paths)).ok:
                return None
            return Snapshot(git.line("write-tree"))

    def _store_all(self) -> Snapshot:
        """Slow path: store the edits with `git add --all`, which scans the whole folder."""
        untracked = self._untracked()
        for path, status in untracked.items():
            # Git would block for ever on reading a .gitignore or .gitattributes that is a named pipe.
            if stat.S_ISFIFO(status.st_mode) and path.rpartition("/")[2].startswith(".git"):
                raise Unstorable(f"{path} is a named pipe")
        with self._index_copy() as git:
            git = git.using(
                GIT_CONFIG_COUNT="1",
                GIT_CONFIG_KEY_0="core.excludesFile",
                GIT_CONFIG_VALUE_0=self.folder / "exclude",
            )
            _refuse_long_paths(git, [path for path in untracked if is_too_long(path)])
            self._refuse_unstorable(git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard"))
            parent = git.line("write-tree") if untracked else None
            if not (added := git.attempt("add", "--all")).ok:
                require_space(self.folder)
                git("rev-parse", "--git-dir")  # a damaged store is not the change's fault
                raise Unstorable(f"git cannot store the change: {added.tail(300)}")
            tree = git.line("write-tree")
        if parent is None:
            return Snapshot(tree)
        store = self.layout.store
        is_kept = self._is_file_of(tree)
        ignored = {path: untracked[path].st_size for path in sorted(untracked) if not is_kept(path)}
        if move := find_move(store, self.root, store.changes(parent, tree), ignored, is_kept):
            raise Unstorable(
                f"{move[0]} was moved to {move[1]}, a path that git ignores or `setup` made, so the change would only "
                "delete it; move it to a path that is not ignored"
            )
        return Snapshot(tree, list(ignored))

    @contextmanager
    def _index_copy(self) -> Iterator[Git]:
        """Yield a Git that uses a temporary copy of the index, so that one snapshot does not affect the next."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            yield self._git.using(GIT_INDEX_FILE=shutil.copy2(self._index, scratch))

    def _untracked(self) -> dict[str, os.stat_result]:
        """The files that are not the baseline's, not mounts, and not untouched outputs of `setup`.

        It reads only what is on disk, so the answer is the same for a workspace that is found after a crash.
        """
        made: set[str] = set()
        with suppress(FileNotFoundError):
            made.update(os.fsdecode((self.folder / "setup-products").read_bytes()).split("\0"))
        reset_at = self._watermark.last_renewal()
        return {
            path: status
            for path, status in find_untracked(self.root, self.layout.files)
            if path not in self.layout.mounts and (path not in made or status.st_ctime_ns > reset_at)
        }

    def _is_file_of(self, tree: str) -> Callable[[str], bool]:
        """A function that tells whether the tree has a file at a path."""
        changes = {change.path: change for change in self.layout.store.since_baseline(tree)}

        def is_file(path: str) -> bool:
            if path in changes:
                return not changes[path].deleted
            return path in self.layout.files

        return is_file

    def _restore_all(self, tree: str) -> None:
        """Slow path: reset the files to `tree` from any state, by scanning the whole folder."""
        if self.root.is_symlink():
            self.root.unlink()
        self.root.mkdir(parents=True, exist_ok=True)
        earlier = self._kept_outputs
        if self.built != tree:
            self._prepare_for(tree)
        for path in self._stray_paths("", self._kept_outputs, earlier):
            remove(self.root / path)
        self._git("read-tree", "--reset", "-u", tree)
        build_outputs.restore(self.root, self._kept_outputs)
        self._make_mount_points()

    def _prepare_for(self, tree: str) -> None:
        """Record the paths that `tree` deletes, and forget the build outputs that are stale or collide with it."""
        changes = self.layout.store.since_baseline(tree)
        added = {change.path for change in changes if change.added}
        deleted = {change.path for change in changes if change.deleted}
        emptied: set[str] = set()
        if deleted:
            files = (self.layout.files - deleted) | added
            emptied = parents_of(deleted) - parents_of(files)
        self.built = None
        self._deleted = deleted | emptied
        wanted = self._setup_outputs | (self.cached or {})
        folders = (self.layout.folders - emptied) | parents_of(added)
        self._kept_outputs = build_outputs.without_conflicts(wanted, self._is_file_of(tree), folders.__contains__)

    def _restore_by_name(self, tree: str) -> bool:
        """Fast path: reset to `tree` by replacing a few files. If more is needed, do nothing and return False."""
        if self._held is None or (paths := self._watermark.overwritten_files()) is None:
            return False
        store = self.layout.store
        differences = set(store.since_baseline(self._held)).symmetric_difference(store.since_baseline(tree))
        paths.update(change.path for change in differences)
        in_both_trees = self._are_few_files_of(self._held, paths) and self._are_few_files_of(tree, paths)
        if not in_both_trees or self._kept_outputs.keys() & paths:
            return False
        if paths:
            for path in paths:
                (self.root / path).unlink()  # git would keep a file whose permissions or times alone were changed
            self._git("restore", "--staged", "--worktree", f"--source={tree}", "--", *paths)
        return True

    def _are_few_files_of(self, tree: str, paths: Collection[str]) -> bool:
        return len(paths) <= _MOST_FILES_BY_NAME and all(map(self._is_file_of(tree), paths))

    def _sizes(self, paths: Iterable[str]) -> dict[str, int]:
        """The size of each of these files that exists."""
        sizes = {}
        for path in paths:
            with suppress(OSError):
                sizes[path] = (self.root / path).lstat().st_size
        return sizes

    def _refuse_unstorable(self, changed: list[str]) -> None:
        if nested := [path for path in changed if path.endswith("/")]:
            raise Unstorable(f"{nested[0]} is a nested git repository")
        if len(changed) > limits.DIFF_FILES:
            raise Unstorable(f"{len(changed)} files changed, and the limit is {limits.DIFF_FILES}")
        sizes = self._sizes(changed)
        if sum(sizes.values()) > limits.DIFF_BYTES:
            raise Unstorable(
                f"the changed files are over the limit of {limits.DIFF_BYTES // limits.MEGABYTE} MB; "
                f"the largest is {max(sizes, key=sizes.__getitem__)}"
            )

    def _make_newest(self, commit: str, tree: str) -> None:
        """Touch the files changed since `commit`, so that `make` rebuilds even outputs that are checked in."""
        changed = []
        for change in self.layout.store.changes(commit, tree):
            is_private_file = change.added and change.path in self.layout.files
            if not change.deleted and not is_private_file:
                changed.append(change.path)
        if changed:
            self._watermark.renew()
        for path in changed:
            os.utime(f"{self.root}/{path}", follow_symlinks=False)

    def _is_cache(self, path: str) -> bool:
        if path in self.layout.files:
            return False
        if self._kept_outputs[path].backup is None:
            path += "/"
        return path in self.layout.cache

    def _stray_paths(self, prefix: str, kept: Outputs, built: Container[str] = ()) -> Iterator[str]:
        """The paths below `prefix` that are neither `kept` nor untouched files of the baseline.

        `built` names earlier build outputs, which are yielded too, although their ctime shows no write.
        Each folder that was written has its mode, times and attributes reset on the way.
        """
        layout = self.layout
        folder = f"{self.root}/{prefix}"
        if os.lstat(folder).st_ctime_ns > self._watermark.time:
            reset_folder(Path(folder))
        for entry in list(os.scandir(folder)):
            path = prefix + entry.name
            if path in self._deleted and path not in kept:
                yield path
            elif entry.is_dir(follow_symlinks=False):
                if path in layout.folders or (path in kept and kept[path].backup is None):
                    yield from self._stray_paths(path + "/", kept, built)
                else:
                    yield path
            elif path not in kept and (
                path not in layout.files
                or path in built
                or entry.stat(follow_symlinks=False).st_ctime_ns > self._watermark.time
            ):
                yield path

    def _save_outputs(self) -> Outputs:
        """Back up all that was made or changed since the baseline was checked out."""
        backups = self.folder / "backups"
        backups.mkdir(exist_ok=True)
        saved: Outputs = {}
        pending = [path for path in self._stray_paths("", {}) if path != ".git"]
        now = time.time_ns()
        while pending:
            path = pending.pop()
            if path in self.layout.mounts or is_too_long(path):
                continue
            if output := build_outputs.save(self.root, path, backups, self._kept_outputs, now):
                saved[path] = output
                if output.backup is None:
                    pending += [f"{path}/{child.name}" for child in (self.root / path).iterdir()]
        return saved

    def _make_mount_points(self) -> None:
        """Make the mount points. The sandbox would do so itself, but that would count as a write to the folder."""
        for path, source in self.layout.mounts.items():
            point = self.root / path
            point.parent.mkdir(parents=True, exist_ok=True)
            remove(point)
            if not self.layout.sandbox.remaps_paths:
                point.symlink_to(source)
            elif source.is_dir():
                point.mkdir()
            elif source.exists():
                point.touch()


def _is_bytecode_in(folders: Container[str], path: str) -> bool:
    """Whether the path is, or lies in, the `__pycache__` of one of these folders."""
    parent, found, _ = path.partition("__pycache__")
    return bool(found) and parent[:-1] in folders


def _refuse_long_paths(git: Git, paths: Sequence[str]) -> None:
    """Refuse overlong paths that git does not ignore. Git would skip them, and the change would lack them."""
    if not paths:
        return
    git = replace(git, options=(*git.options, "--no-literal-pathspecs"))  # `check-ignore` refuses literal ones
    listed = git.attempt("check-ignore", "-z", "--stdin", stdin=terminated(f"./{path}" for path in paths))
    ignored = os.fsdecode(listed.stdout).split("\0")
    for path in paths:
        if f"./{path}" not in ignored:
            raise Unstorable(f"{path[:80]}… {TOO_LONG}")
