"""What a run's jobs share on one machine: scratch space, the launcher, the evaluator and workspaces."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path

from ramet.behaviour.oracle import Oracles
from ramet.config.model import Config
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.evaluation.evaluator import Evaluator
from ramet.evaluation.lease import Lease
from ramet.journal.home import RunFolder
from ramet.records.sandbox import Sandbox
from ramet.records.seat import Seat
from ramet.workspace.files import fresh_folder, remove_in_bulk
from ramet.workspace.patterns import Patterns, parents_of
from ramet.workspace.pools.build_caches import BuildCaches
from ramet.workspace.pools.pool import Pool
from ramet.workspace.pools.workspace import Layout
from ramet.workspace.processes.environment import PACKAGE_SOURCES, child_environment, secrets_in
from ramet.workspace.sandbox.launcher import Launcher
from ramet.workspace.sandbox.path_rules import temporary_folder
from ramet.workspace.sandbox.scratch import make_scratch, remove_scratch, scratch_root
from ramet.workspace.shortages import shortage_at


class Machine:
    """The launcher, evaluator and workspace pools of a run on this machine. Each Ray worker builds its own."""

    def __init__(
        self,
        config: Config,
        files: RunFiles,
        lease: Lease,
        recipe: Recipe,
        seats: Mapping[str, Seat],
        *,
        sandbox: Sandbox,
        hidden: Sequence[Path],
    ) -> None:
        """`hidden` lists paths outside the repository that no child process may see."""
        work = files.run.work
        self.lease = lease
        self.hidden = hidden
        self.secrets = _secrets(config)
        self.receipts = work / "receipts"
        self.scratch = _scratch_folder(files.run, self.receipts, temporary_folder(sandbox.capabilities, files.top))
        pid_files = files.run.pid_files
        pid_files.mkdir(exist_ok=True)
        self.launcher = Launcher(
            files.top,
            files.baseline,
            config.sandbox,
            sandbox=sandbox,
            scratch=self.scratch,
            pid_files=pid_files,
            objects=files.store.objects,
            elsewhere=[*hidden, *_config_file_if_outside(files)],
        )
        judge = recipe.judge(config, files, self.launcher, self.scratch, seats)
        self.evaluator = Evaluator(config, files.baseline, self.launcher, judge, files.private.case_rows)
        self.oracles = Oracles()
        self.caches = BuildCaches(self.scratch / "caches")
        # Tools look for settings in the folders above their own, and fail on a file that exists but cannot be read.
        checkout_is_unreadable = sandbox.capabilities.hides_files and not sandbox.capabilities.remaps_paths
        pools = self.scratch if checkout_is_unreadable else work
        self.seat_pool = Pool(pools / "authors", self._layout(config, files, sees_private=False))
        self.uncontained_pool = Pool(self.scratch / "loans", self.seat_pool.layout)
        """The workspaces of seats that Ramet cannot sandbox. They are outside the repository."""
        builds_kept = config.search.workers + 1 if config.evaluator.build else 0
        self.measuring_pool = Pool(pools / "benches", self._layout(config, files, sees_private=True), builds_kept)

    def empty_seat_pools(self) -> None:
        self.seat_pool.empty()
        self.uncontained_pool.empty()

    def with_new_measuring_pool(self, name: str) -> "Machine":
        """A copy that measures in workspaces of its own, in a folder of this name, and shares all else."""
        other = copy(self)
        other.measuring_pool = Pool(self.measuring_pool.folder.with_name(name), self.measuring_pool.layout)
        return other

    def _layout(self, config: Config, files: RunFiles, *, sees_private: bool) -> Layout:
        paths = files.paths
        if sees_private:
            paths = paths.union(path for path, _, _ in files.private.entries)
        return Layout(
            store=files.store,
            sees_private=sees_private,
            objects=self.launcher.objects,
            files=paths,
            folders=frozenset(parents_of(paths)),
            mounts=self.launcher.mounts(sees_private=sees_private),
            sandbox=self.launcher.capabilities,
            cache=Patterns(config.evaluator.cache, files.baseline.project),
        )


def _secrets(config: Config) -> list[str]:
    """The secret values among the environment variables that seats and the evaluator are given."""
    names = [name for seat in config.seats for name in seat.variables]
    return secrets_in(child_environment([*names, *config.evaluator.env, *PACKAGE_SOURCES], Path(), network=True))


def _config_file_if_outside(files: RunFiles) -> list[Path]:
    if not files.started.config_file:
        return []
    path = files.top / files.started.config_file
    return [] if path.is_relative_to(files.top) else [path]


def _scratch_folder(run: RunFolder, receipts: Path, parent: Path) -> Path:
    """Find the scratch folder, or make it in `parent`.

    It lies outside the repository, so that a child sees it at the same path with or without the sandbox.
    """
    folder = _recorded_scratch(run)
    if folder and shortage_at(folder) and folder.parent not in (parent, scratch_root(parent)):
        with suppress(OSError):  # the user has set another TMPDIR to get round the shortage
            remove_scratch(folder)
        folder = None
    if folder is None:
        fresh_folder(receipts)  # the receipts refer to results in the old folder
        folder = make_scratch(parent)
        (run.work / "scratch").write_text(str(folder))
    (folder / "owner").write_text(str(run.path), errors="replace")
    return folder


def _recorded_scratch(run: RunFolder) -> Path | None:
    try:
        folder = Path((run.work / "scratch").read_text())
        owner = RunFolder(Path((folder / "owner").read_text()))
    except (OSError, ValueError):
        return None
    # A moved run keeps its scratch folder. A copy of a run must not use the original's.
    was_moved = owner.id == run.id and not owner.journal.exists()
    return folder if owner == run or was_moved else None


def remove_workspaces(run: RunFolder) -> None:
    """Remove a run's workspaces and scratch files."""
    if scratch := _recorded_scratch(run):
        remove_scratch(scratch)
    remove_in_bulk(run.work)
