"""Ramet's files on a node: one git store for each run, which its actors share, and a folder for each actor."""

import fcntl
import os
import socket
import stat
import tempfile
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ramet.engine.executors.ray.channel import Channel
from ramet.engine.executors.ray.services import PrivateService, RunService
from ramet.engine.machine import remove_workspaces
from ramet.journal.home import RunFolder
from ramet.records.baseline import Baseline
from ramet.records.errors import SetupError
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.git import bundles
from ramet.workspace.git.store import Store
from ramet.workspace.processes.process import end_survivors

_COMMITS_REMEMBERED = 16


class NodeStore:
    """One actor's access to the run's files on its node. Opening it also deletes what dead actors left there."""

    def __init__(self, name: str, excludes: bytes) -> None:
        self.root = _own_root()
        self._run = self.root / name
        self.own = self._run / "workers" / uuid.uuid4().hex[:12]
        self.store = Store(self._run / "store.git")
        self._shared = self._run / "shared"
        """A folder with an empty file for each tree or commit that both the node and the coordinator have in full."""
        self._baselines: list[str] = []
        self._recent: deque[str] = deque(maxlen=_COMMITS_REMEMBERED)
        with _locked(self.root):
            self.own.mkdir(parents=True)
            self._presence = os.open(self.own, os.O_RDONLY)  # its lock tells other actors that this one is alive
            fcntl.flock(self._presence, fcntl.LOCK_EX)
            self._remove_abandoned()
            if not self._shared.exists():
                remove(self.store.folder)
                self.store.create(excludes)
                self._shared.mkdir()

    def fetch_baseline(self, channel: Channel, baseline: Baseline) -> None:
        """Fetch the baseline under a lock, so that only the node's first actor makes this large transfer."""
        with _locked(self._run):
            self.fetch(channel, [], [baseline.commit])
            self._mark([baseline.tree])
            self._baselines.insert(0, baseline.commit)
            if baseline.private_tree and self._unshared([baseline.private_tree]):
                bundles.unpack(self.store, channel.call(PrivateService.bundle), private=True)
                self._mark([baseline.private_tree])

    def checkout(self, baseline: Baseline, top: Path) -> Path:
        """Return a substitute for the user's checkout: the baseline's public files, and links to the mounts."""
        folder = self._run / f"checkout-{baseline.tree}"
        with _locked(self._run):
            if not folder.exists():
                draft = fresh_folder(self.own / "checkout")
                self.store.export(baseline.tree, draft)
                for mount in baseline.mounts:
                    (draft / mount).parent.mkdir(parents=True, exist_ok=True)
                    (draft / mount).symlink_to(top / mount)
                draft.rename(folder)
        return folder

    def fetch(self, channel: Channel, trees: Iterable[str | None], commits: Iterable[str | None] = ()) -> None:
        """Get from the coordinator whichever of these trees and commits the node lacks."""
        new_trees = self._unshared(trees)
        new_commits = self._unshared(commits)
        if new_trees or new_commits:
            bundles.unpack(self.store, channel.call(RunService.bundle, new_trees, new_commits, self._known))
            self._mark([*new_trees, *new_commits])
            self._recent.extend(new_commits)

    def push(self, channel: Channel, trees: Iterable[str | None], commits: Iterable[str | None] = ()) -> None:
        """Send the coordinator whichever of these trees and commits it may lack."""
        new_trees = self._unshared(trees)
        new_commits = self._unshared(commits)
        if new_trees or new_commits:
            channel.call(RunService.unpack, bundles.pack(self.store, new_trees, new_commits, self._known))
            self._mark([*new_trees, *new_commits])

    def close(self) -> None:
        """Delete this actor's folder. The node's last actor also deletes the run's store, with its private files."""
        with _locked(self.root):
            os.close(self._presence)
            self._remove_abandoned()

    @property
    def _known(self) -> list[str]:
        """Commits that both sides have, so that a bundle can leave their content out. The baseline is first."""
        return [*self._baselines, *self._recent]

    def _unshared(self, ids: Iterable[str | None]) -> list[str]:
        return [id for id in dict.fromkeys(ids) if id and not (self._shared / id).exists()]

    def _mark(self, ids: Sequence[str]) -> None:
        for id in ids:
            (self._shared / id).touch()

    def _remove_abandoned(self) -> None:
        """Remove the folders of actors that have ended, and of runs that have no actor left."""
        for worker in self.root.glob("*/workers/*"):
            with suppress(BlockingIOError), _locked(worker, fcntl.LOCK_NB):
                for work in list(worker.glob("*/work")):
                    end_survivors(work / "badges")
                    remove_workspaces(RunFolder(work.parent))  # its scratch folder lies elsewhere
                remove(worker)
        for run in self.root.iterdir():
            if not any(run.glob("workers/*")):
                remove(run)


def _own_root() -> Path:
    """This user's folder for all of Ramet's files on the node."""
    root = Path(tempfile.gettempdir()).resolve() / f"ramet-node-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    found = root.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise SetupError(
            f"On {socket.gethostname()}, {root} belongs to someone else.", "Start Ray there with another TMPDIR."
        )
    return root


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
