"""A pool of reusable workspaces, shared between threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ramet.records.errors import Cancelled
from ramet.workspace.files import remove_in_bulk
from ramet.workspace.pools.cargo_outputs import CargoOutputs
from ramet.workspace.pools.workspace import Layout, Workspace


class Pool:
    """A set of reusable workspaces. It grows on demand, so nobody waits for one."""

    def __init__(self, folder: Path, layout: Layout, builds_kept: int = 0) -> None:
        """Until the pool has `builds_kept` workspaces, it creates a new one rather than overwrite a build."""
        self.folder = folder
        self.layout = layout
        self.cargo_outputs = CargoOutputs(folder / "cargo")
        self._builds_kept = builds_kept
        self._idle: list[Workspace] = []
        self._lanes: dict[int, Workspace] = {}
        self._made = 0
        self._lock = threading.Lock()

    @contextmanager
    def lend(self, tree: str | None = None, lane: int | None = None) -> Iterator[Workspace]:
        """Lend a workspace, which the caller must reset. One in which `tree` is built is preferred.

        Calls that name the same `lane` get the same workspace if it is idle, and calls for other lanes do not.
        """
        with self._lock:
            workspace = self._choose(tree, lane)
            if lane is not None:
                self._lanes[lane] = workspace
        workspace.claim.unlink(missing_ok=True)
        try:
            yield workspace
        except BaseException as error:
            # If the claim file exists, the workspace has a seat's unsaved edits. Leave them for a resume.
            if not os.path.lexists(workspace.claim):
                # After a cancellation the workspace can be reset and reused. After other errors it may be damaged.
                workspace.is_reusable = workspace.is_reusable and isinstance(error, Cancelled)
                self._take_back(workspace)
            raise
        self._take_back(workspace)

    @contextmanager
    def throwaway(self) -> Iterator[Workspace]:
        """Lend a new workspace, and delete it afterwards. Only one thread at a time may call this."""
        workspace = Workspace(self.folder / "0", self.layout)
        try:
            yield workspace
        finally:
            remove_in_bulk(workspace.folder)

    def reserve(self, lane: int, folder: Path) -> bool:
        """Give a lane the workspace at `folder`, which an earlier process may have used. False if it is taken."""
        with self._lock:
            while self._made < int(folder.name):
                self._made += 1
                self._idle.append(Workspace(self.folder / str(self._made), self.layout))
            others = [workspace for other, workspace in self._lanes.items() if other != lane]
            free = [workspace for workspace in self._idle if workspace.folder == folder and workspace not in others]
            if free:
                self._lanes[lane] = free[0]
            return bool(free)

    def release(self, lane: int) -> None:
        """Let other lanes have this lane's workspace."""
        with self._lock:
            self._lanes.pop(lane, None)

    def empty(self) -> None:
        """Delete the idle workspaces, to free disk space."""
        with self._lock:
            idle = self._idle
            self._idle = []
        for workspace in idle:
            remove_in_bulk(workspace.folder)

    def _take_back(self, workspace: Workspace) -> None:
        if workspace.is_reusable:
            with self._lock:
                self._idle.append(workspace)
            return
        with suppress(OSError):  # something may still be writing there; what is left goes at the end of the run
            remove_in_bulk(workspace.folder)

    def _choose(self, tree: str | None, lane: int | None) -> Workspace:
        idle = self._idle
        suitable = []
        if lane is not None:
            suitable += [workspace for workspace in idle if workspace is self._lanes.get(lane)]
            idle = [workspace for workspace in idle if workspace not in self._lanes.values()]
        suitable += [workspace for workspace in idle if tree and workspace.built == tree]
        suitable += [workspace for workspace in idle if workspace.built is None]
        if self._made >= self._builds_kept:
            suitable += idle
        if suitable:
            self._idle.remove(suitable[0])
            return suitable[0]
        self._made += 1
        return Workspace(self.folder / str(self._made), self.layout)
