"""Launching a seat inside the sandbox that its calls will get."""

from threading import Event

from ramet.config.seat import SeatConfig
from ramet.engine.machine import Machine
from ramet.engine.run_files import RunFiles
from ramet.records.process import Finished, Program
from ramet.records.seat import LaunchesInSandbox, Seat, SeatInfo
from ramet.seats import launch
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.pools.workspace import Workspace
from ramet.workspace.sandbox.launcher import LaunchSpec

_PROBE_SECONDS = 60


def launch_seat(config: SeatConfig, seat: Seat, files: RunFiles, machine: Machine) -> SeatInfo:
    """Launch a seat without spending anything. Raises SetupError if it cannot work on this machine."""
    if not isinstance(seat, LaunchesInSandbox):
        return launch(config, seat)
    with machine.seat_pool.lend() as workspace:
        workspace.reset(files.baseline.tree, files.baseline.commit)
        probing = _ProbeWorkspace(files, machine, workspace)
        try:
            return seat.launch_in(probing)
        finally:
            remove(probing.scratch)


class _ProbeWorkspace:
    """A ProgramWorkspace with the baseline's files. Nothing that runs in it is recorded."""

    def __init__(self, files: RunFiles, machine: Machine, workspace: Workspace) -> None:
        self._launcher = machine.launcher
        self.root = workspace.root / files.baseline.project
        self.inside = self._launcher.inside(workspace.root)
        self.scratch = fresh_folder(machine.scratch / "launch")
        self.sandbox = self._launcher.capabilities
        log = machine.scratch / "launch.log"
        self._spec = LaunchSpec(workspace.root, self.scratch, _PROBE_SECONDS, log, log, sees_private=False)

    def run(self, program: Program) -> Finished:
        return self._launcher.run(program, self._spec, Event())
