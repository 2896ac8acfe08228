"""The temporary store and workspaces in which a comparison runs its steps."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Event

from ramet.config.model import Config
from ramet.engine.comparison.versions import Versions
from ramet.engine.machine import Machine, remove_workspaces
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import MeasuringStep, S
from ramet.engine.steps.resources import BaselineReference, Resources
from ramet.engine.steps.runner import StepRunner
from ramet.evaluation.lease import divide_machine
from ramet.journal.home import Home, RunFolder
from ramet.records.baseline import Baseline
from ramet.records.direction import Direction, Teamwork
from ramet.records.events import RunStarted
from ramet.records.measurement import CaseResult, Cases, Split
from ramet.records.sandbox import Sandbox
from ramet.records.seat import Tried
from ramet.records.steps import Step
from ramet.version import __version__
from ramet.workspace.git.repository import Repository
from ramet.workspace.processes.process import end_survivors
from ramet.workspace.sandbox.scratch import make_scratch, remove_scratch

HEAD = "head"
"""What requests call the head, where a run has a candidate's id. The base is the baseline."""


@contextmanager
def temporary_run(parent: Path) -> Iterator[RunFolder]:
    """A folder laid out as a run's, but outside the repository. It is removed at the end."""
    folder = make_scratch(parent)
    run = Home(folder).trial_run()
    try:
        run.work.mkdir(parents=True)
        yield run
    finally:
        end_survivors(run.pid_files)
        remove_workspaces(run)
        remove_scratch(folder)


def step_runner(
    repository: Repository, run: RunFolder, config: Config, versions: Versions, recipe: Recipe, sandbox: Sandbox
) -> StepRunner:
    """Build the runner that checks and measures both sides on this machine."""

    def files_of(side: Baseline) -> RunFiles:
        started = RunStarted(run.id, __version__, {}, None, {}, side, Cases(), (), {}, salt=0)
        return RunFiles(repository.top, run, started, config)

    files = files_of(versions.base)
    lease = divide_machine(config, measures_here=True)
    machine = Machine(config, files, lease, recipe, {}, sandbox=sandbox, hidden=repository.other_homes())
    head_machine = machine
    # The sides may need different packages, and trading workspaces at every look would repeat a slow build.
    if config.evaluator.setup or config.evaluator.build:
        head_machine = machine.with_new_measuring_pool("head")
        machine = machine.with_new_measuring_pool("base")  # a path of the same length
    measurer = _SideMeasurer(files_of(versions.head), head_machine)
    resources = Resources(config, files, machine, measurer, BaselineReference({}))
    return StepRunner(resources, _Unjournalled(), Event(), "compare", HEAD)


class _SideMeasurer:
    """The Measurer of a comparison. It treats each side as a baseline, so `setup` and `build` see no changes."""

    shares_machine = True

    def __init__(self, head_files: RunFiles, head_machine: Machine) -> None:
        self._head_files = head_files
        self._head_machine = head_machine

    def turn(self, job: Job) -> AbstractContextManager[object]:
        return job.hold_lease()

    def run(self, job: Job, key: str, step: MeasuringStep[S]) -> S:
        if step.tree != job.files.baseline.tree:
            job = Job(job.config, self._head_files, self._head_machine, job.reporter, job.cancel, job.job, HEAD)
        return step.carry_out(job, key)


class _Unjournalled:
    """The Reporter of a job that is never resumed and calls no seat. It keeps the finished steps in memory."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def recall(self, key: str) -> Step | None:
        return self._steps.get(key)

    def record(self, key: str, step: Step) -> None:
        self._steps[key] = step

    def steps(self) -> dict[str, Step]:
        return dict(self._steps)

    def reserve(self, key: str, advisor: str | None = None) -> bool:
        return False

    def announce(self, phase: str, log: Path | None = None) -> None:
        """Show nothing, since printing during a measurement would disturb it."""

    def direct(self, leads: Sequence[Direction]) -> Teamwork:
        return Teamwork()

    def earlier(self, tree: str) -> tuple[str, Tried] | None:
        return None

    def cached(self, tree: str, split: Split, seed: int) -> Mapping[str, CaseResult]:
        return {}
