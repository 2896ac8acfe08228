"""One job's files on this machine: scratch folders, logs, receipts and prepared workspaces."""

from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from ramet.config.model import Config
from ramet.engine.machine import Machine
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.saved_edits import has_edits
from ramet.evaluation.evaluator import Stage
from ramet.journal.state import PREFLIGHT
from ramet.records.assignment import Reporter
from ramet.records.errors import RunStopped, SetupError
from ramet.records.process import Finished
from ramet.workspace.files import fresh_folder, remove, require_space
from ramet.workspace.pools.workspace import Workspace
from ramet.workspace.processes.process import read_receipt
from ramet.workspace.sandbox.launcher import LaunchSpec


class Job:
    """Prepares workspaces and launch settings for the steps of the job named `job`. A `key` names one step."""

    def __init__(
        self,
        config: Config,
        files: RunFiles,
        machine: Machine,
        reporter: Reporter,
        cancel: Event,
        job: str,
        candidate: str,
    ) -> None:
        self.config = config
        self.files = files
        self.machine = machine
        self.reporter = reporter
        self.cancel = cancel
        self.job = job
        self.candidate = candidate

    def hold_lease(self) -> AbstractContextManager[object]:
        """Wait for one of this machine's measuring slots, and keep it for the length of the block."""
        return self.machine.lease.hold(self.cancel, lambda: self.reporter.announce("waiting to measure"))

    def launch_spec(
        self, key: str, workspace: Workspace, timeout: float | None = None, held_out: bool = False
    ) -> LaunchSpec:
        """Prepare to run a step's program. If the program finished just before a crash, its scratch files are kept."""
        receipt = self.receipt(key)
        scratch = self.scratch(key)
        log = self.files.run.job(self.job) / ("held-out" if held_out else "") / f"{key}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        if read_receipt(receipt) is None:
            fresh_folder(scratch)
            remove(log)
        return LaunchSpec(
            workspace.root,
            scratch,
            timeout or self.config.evaluator.timeout,
            log,
            log,
            receipt,
            cores=self.machine.lease.rest.cores,
            sees_private=workspace.layout.sees_private,
            devices=self.machine.lease.current.devices,
            pool=workspace.folder.parent.name,
            cache=self.machine.caches.restore(workspace),
        )

    def scratch(self, key: str) -> Path:
        return self.machine.scratch / self._name(key)

    def receipt(self, key: str) -> Path:
        """The file that records how the step's program ended, so that a resume need not run it again."""
        return self.machine.receipts / self._name(key)

    def forget(self, key: str) -> None:
        """Delete a step's receipt and scratch files."""
        self.receipt(key).unlink(missing_ok=True)
        self.receipt(f"{key}.edits").unlink(missing_ok=True)
        remove(self.scratch(key))

    def require_space(self, key: str) -> None:
        """Stop the run if a disk is full, and discard the step's result, which the full disk may have spoiled."""
        try:
            require_space(self.files.run.path)
            require_space(self.machine.scratch)
        except RunStopped:
            with suppress(OSError):
                if not has_edits(self.machine, self.receipt(key)):  # a seat's edit is screened and measured anyway
                    self.forget(key)
            raise

    def set_up(self, workspace: Workspace, tree: str) -> None:
        """Run `evaluator.setup` on `tree`, once for each workspace."""
        if workspace.is_set_up or not self.config.evaluator.setup:
            return
        workspace.reset(tree, self.files.baseline.commit)
        finished = self._run_unrecorded("setup", workspace)
        if not finished.ok:
            require_space(self.files.run.path)
            mounts = ", ".join(self.files.baseline.mounts)
            hint = f" If it writes to {mounts}, which is read-only, set `scope.mount = []`." if mounts else ""
            failure = SetupError if self.job == PREFLIGHT else RunStopped
            raise failure(finished.explain("`setup`"), f"Make `evaluator.setup` succeed.{hint}")
        workspace.keep_setup()

    def prepare(self, workspace: Workspace, tree: str) -> str | None:
        """Reset the workspace to exactly this tree, and build it. Returns why the build failed, or None."""
        baseline = self.files.baseline.tree
        self.set_up(workspace, self.files.private.added_to(baseline))
        if tree != baseline and self._lacks_baseline_build(workspace):
            self._build(workspace, baseline, "-baseline")  # if it fails, there is just nothing to start from
        return self._build(workspace, tree)

    def _lacks_baseline_build(self, workspace: Workspace) -> bool:
        """Whether a candidate's build would be cold, as in a new workspace or after a resume."""
        settings = self.config.evaluator
        if not settings.build or workspace.cached is not None:
            return False
        return bool(settings.cache) or ("go" in self.files.languages and not self.machine.caches.has_baseline)

    def _build(self, workspace: Workspace, tree: str, label: str = "") -> str | None:
        whole = self.files.private.added_to(tree)
        workspace.reset(whole, self.files.baseline.commit)
        if not self.config.evaluator.build or workspace.built == whole:
            return None
        is_baseline = tree == self.files.baseline.tree
        cargo_outputs = self.machine.measuring_pool.cargo_outputs
        if is_baseline and workspace.cached is None:
            workspace.cached = {}
            workspace.start_from(cargo_outputs.copy())
        changed = [change.path for change in self.files.store.changes(self.files.baseline.tree, tree)]
        before = {path: _content(workspace.root / path) for path in changed}
        finished = self._run_unrecorded("build", workspace, label)
        if not finished.ok:
            return finished.explain("`build`")
        for path, content in before.items():
            if content is not None and _content(workspace.root / path) != content:
                return f"`build` overwrote {path}, so the change to that file would be delivered but never measured"
        workspace.keep_build(whole, is_baseline=is_baseline)
        self.machine.caches.keep_build(workspace, is_baseline=is_baseline)
        cargo_outputs.offer(workspace.cached or {})
        return None

    def share_dependencies(self, workspace: Workspace, tree: str) -> None:
        """If a command has just run on the baseline, let every tree use the dependencies that it compiled."""
        if tree == self.files.baseline.tree:
            self.machine.caches.share_dependencies(workspace, self.machine.launcher.top_inside(workspace.root))

    def run_stage(self, stage: Stage, spec: LaunchSpec) -> Finished:
        self.reporter.announce(stage, spec.log)
        return self.machine.evaluator.run_stage(stage, spec, self.cancel)

    def _run_unrecorded(self, stage: Stage, workspace: Workspace, label: str = "") -> Finished:
        """Run `setup` or `build` without a receipt, since a receipt cannot restore the files that they make."""
        key = f"{stage}-{workspace.folder.parent.name}-{workspace.folder.name}{label}"  # a job may use several
        finished = self.run_stage(stage, replace(self.launch_spec(key, workspace), receipt=None))
        self.forget(key)
        return finished

    def _name(self, key: str) -> str:
        return f"{self.job}-{key.replace('/', '-')}"


def _content(file: Path) -> bytes | None:
    if file.is_symlink() or not file.is_file():
        return None
    return file.read_bytes()
