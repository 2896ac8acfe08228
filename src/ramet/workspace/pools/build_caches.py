"""Keeping compilers' caches warm, without letting a measurement or another candidate add to them."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ramet.records import limits
from ramet.workspace.files import fresh_folder, read_regular, remove, reset_folder
from ramet.workspace.patterns import is_too_long, is_within
from ramet.workspace.pools import build_outputs
from ramet.workspace.pools.build_outputs import BuildOutput, Outputs
from ramet.workspace.pools.workspace import Workspace
from ramet.workspace.processes.environment import COMPILER_CACHES

_GO = COMPILER_CACHES["GOCACHE"]
_MOVABLE = (_GO, COMPILER_CACHES["CCACHE_DIR"])
"""The caches that work in another folder. The others record their own paths."""
_GO_TEST_RESULT = b"# test log"
_LARGEST_ENTRY = 256 * limits.MEGABYTE


@dataclass
class _Cache:
    """The cache folder of one workspace."""

    folder: Path
    backups: Path
    present: Outputs = field(default_factory=dict)
    """What was last put in the folder."""
    tree: str | None = None
    built: Outputs = field(default_factory=dict)
    """What the folder held after `build` ran on `tree`."""


class BuildCaches:
    """Gives each workspace a folder for compilers' caches, and decides what is in it when a command starts.

    A `build` starts from what the baseline's left, and other commands from what their own tree's left. All of them also
    get the Go dependencies that the baseline has compiled. A seat's workspace keeps its own folder and shares nothing.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = fresh_folder(folder)
        self._shared_backups = fresh_folder(folder / "backups")
        self._caches: dict[Path, _Cache] = {}
        self._baseline: Outputs | None = None
        self._dependencies: Outputs = {}
        self._lock = threading.Lock()

    @property
    def has_baseline(self) -> bool:
        return self._baseline is not None

    def restore(self, workspace: Workspace) -> Path:
        """Return the workspace's cache folder, ready for its next command."""
        cache = self._cache_of(workspace)
        if cache.folder.is_symlink() or not cache.folder.is_dir():
            fresh_folder(cache.folder)
        if not workspace.layout.sees_private:
            return cache.folder
        own = cache.built if workspace.built and workspace.built == cache.tree else self._baseline or {}
        shared = self._dependencies
        files = {path for path, output in shared.items() if output.backup}
        own = build_outputs.without_conflicts(own, files.__contains__, lambda path: path in shared)
        wanted = {}
        for path, output in (own | shared).items():
            known = cache.present.get(path)
            wanted[path] = known if known and known.backup == output.backup else BuildOutput(output.backup)
        _remove_all_but(wanted, cache.folder, "")
        build_outputs.restore(cache.folder, wanted)
        cache.present = wanted
        return cache.folder

    def keep_build(self, workspace: Workspace, *, is_baseline: bool) -> None:
        """Keep what `build` has just cached, for the later commands on the same tree."""
        cache = self._cache_of(workspace)
        with self._lock:
            is_first = is_baseline and self._baseline is None
            if is_first:
                cache.built = _save(cache, self._shared_backups, lambda path: True)
                self._baseline = {path: output for path, output in cache.built.items() if is_within(path, _MOVABLE)}
        if not is_first:
            cache.built = _save(cache, cache.backups, lambda path: True)
        cache.tree = workspace.built
        cache.present = cache.built
        build_outputs.discard_backups(cache.backups, cache.built.values())

    def share_dependencies(self, workspace: Workspace, seen_at: Path) -> None:
        """Share the Go packages that a command on the baseline has just compiled, except the project's own.

        With its own packages or its tests' results, the baseline would skip work that each candidate has to do.
        `seen_at` is where the command saw the workspace. Go records that path in all that it compiles from there.
        """
        cache = self._cache_of(workspace)
        if not (cache.folder / _GO).is_dir():
            return
        project = os.fsencode(seen_at)

        def is_shared(path: str) -> bool:
            if not is_within(path, [_GO]):
                return False
            if (cache.folder / path).is_dir():
                return path.count("/") < 2  # a deeper folder holds a linked program
            if path in cache.present or path in self._dependencies:
                return False
            content = read_regular(cache.folder / path, _LARGEST_ENTRY)
            return content is not None and project not in content and not content.startswith(_GO_TEST_RESULT)

        with self._lock:
            added = _save(cache, self._shared_backups, is_shared)
            self._dependencies = self._dependencies | added
        cache.present = cache.present | added

    def _cache_of(self, workspace: Workspace) -> _Cache:
        with self._lock:
            if workspace.folder not in self._caches:
                own = self._folder / str(len(self._caches))
                self._caches[workspace.folder] = _Cache(fresh_folder(own / "cache"), fresh_folder(own / "backups"))
            return self._caches[workspace.folder]


def _save(cache: _Cache, backups: Path, is_wanted: Callable[[str], bool]) -> Outputs:
    saved = {}
    now = time.time_ns()
    for path in _walk(cache.folder, "", is_wanted):
        with suppress(PermissionError):
            if output := build_outputs.save(cache.folder, path, backups, cache.present, now):
                saved[path] = output
    return saved


def _walk(root: Path, prefix: str, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    """The wanted files and folders below `prefix`, each folder before its contents. Links are left out."""
    with suppress(OSError):
        for entry in list(os.scandir(root / prefix)):
            path = prefix + entry.name
            if not entry.is_symlink() and not is_too_long(path) and is_wanted(path):
                yield path
                if entry.is_dir():
                    yield from _walk(root, path + "/", is_wanted)


def _remove_all_but(wanted: Outputs, root: Path, prefix: str) -> None:
    reset_folder(root / prefix)
    for entry in list(os.scandir(root / prefix)):
        path = prefix + entry.name
        if path not in wanted:
            remove(root / path)
        elif entry.is_dir(follow_symlinks=False):
            _remove_all_but(wanted, root, path + "/")
