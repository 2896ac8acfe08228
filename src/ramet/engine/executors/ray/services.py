"""The coordinator's objects that a task on a node may call through its Channel."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from ramet import tracing
from ramet.config.model import Config
from ramet.engine.executors.ray.role import Role
from ramet.engine.machine import Machine
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.measurer import MeasuringStep, S
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.assignment import Assignment, Reporter
from ramet.records.events import RunStarted
from ramet.records.proof import Calibration
from ramet.records.sandbox import Sandbox
from ramet.records.screen import Screen
from ramet.records.seat import SeatInfo
from ramet.screening.tampering import TamperingScreen
from ramet.search.goals import Goals
from ramet.workspace.files import walk_files, write_files
from ramet.workspace.git import bundles
from ramet.workspace.processes.environment import inherited, thread_counts


@dataclass(frozen=True)
class RunSpec:
    """What an actor needs to build its own RunFiles and Machine."""

    top: Path
    started: RunStarted
    config: Config
    sandbox: Sandbox
    hidden: Sequence[Path]
    recipe: Recipe
    role: Role
    variables: Mapping[str, str]
    """The coordinator's values of the environment variables that the actor's programs get."""


@dataclass(frozen=True)
class SearchSpec:
    """The parts of a Context that a node cannot build: preflight's results, and screens made from private files."""

    calibration: Calibration
    goals: Goals
    seat_info: Mapping[str, SeatInfo]
    paths: Screen
    tampering: TamperingScreen


class RunService:
    """What every task may ask for: the run's settings, transfers of public files, and trace spans."""

    def __init__(self, config: Config, files: RunFiles, machine: Machine, recipe: Recipe, role: Role) -> None:
        self._config = config
        self._files = files
        self._machine = machine
        self._recipe = recipe
        self._role = role
        self._spans: dict[int, int] = {}

    def spec(self, node_folder: Path) -> RunSpec:
        """The run's settings for this role. `node_folder` is where the node keeps Ramet's files."""
        config = self._config
        launcher = self._machine.launcher
        launcher.hide(node_folder)  # the node may be this machine, where some seats run too
        started = self._files.started
        variables = thread_counts()
        if self._role.measures or config.evaluator.setup:  # a seat's workspace is set up too
            variables += config.evaluator.env
        if not self._role.measures:
            started = replace(started, baseline=replace(started.baseline, private_tree=None))
            variables += [name for seat in config.seats for name in seat.variables]
        top = self._files.top
        hidden = self._machine.hidden
        return RunSpec(top, started, config, launcher.sandbox, hidden, self._recipe, self._role, inherited(variables))

    def bundle(self, trees: Sequence[str], commits: Sequence[str], known: Sequence[str]) -> bytes:
        """A git bundle of public trees and commits, without the objects of the `known` commits."""
        return bundles.pack(self._files.store, trees, commits, known)

    def unpack(self, bundle: bytes) -> None:
        bundles.unpack(self._files.store, bundle)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Save a job's logs and transcripts. The keys are paths in the run's folder."""
        write_files(self._files.run.path, files)

    def start_span(self, id: int, span: str, attrs: dict[str, object]) -> None:
        """Start a task's span in the coordinator's trace. It uses the coordinator's clock, as nodes' clocks differ."""
        if prompt := attrs.get("prompt_file"):
            attrs["prompt_file"] = str(self._files.run.path.joinpath(*Path(str(prompt)).parts[-4:]))
        if sink := tracing.current_sink():
            self._spans[id] = sink.start(span, attrs)

    def end_span(self, id: int, error_type: str | None) -> None:
        sink = tracing.current_sink()
        if sink and id in self._spans:
            sink.end(self._spans.pop(id), error_type)

    def end_all_spans(self) -> None:
        for id in reversed(list(self._spans)):
            self.end_span(id, "WorkerLost")


class PrivateService:
    """Sends the private files. Only the tasks of a measuring actor can reach this service."""

    def __init__(self, files: RunFiles) -> None:
        self._files = files

    def bundle(self) -> bytes:
        assert self._files.baseline.private_tree
        return bundles.pack(self._files.store, [self._files.baseline.private_tree], (), (), private=True)


class TicketService:
    """The operations that a ticket's actor delegates, because they need private files or other jobs' results."""

    def __init__(self, context: Context, reporter: Reporter, assignment: Assignment, cancel: Event) -> None:
        self._context = context
        self._reporter = reporter
        self._assignment = assignment
        self._turns: list[AbstractContextManager[object]] = []
        self._cancels: defaultdict[str, Event] = defaultdict(lambda: _ChildEvent(cancel))
        """A cancellation event for each slow call, by the token that the task chose for the call."""

    def spec(self) -> SearchSpec:
        context = self._context
        screens = context.screens
        return SearchSpec(context.calibration, context.goals, dict(context.seat_info), screens.paths, screens.tampering)

    def enter_turn(self, token: str) -> None:
        turn = self._runner(token).turn()
        turn.__enter__()
        self._turns.append(turn)

    def exit_turn(self) -> None:
        self._turns.pop().__exit__(None, None, None)

    def exit_all_turns(self) -> None:
        while self._turns:
            self.exit_turn()

    def measure(self, token: str, key: str, step: MeasuringStep[S]) -> S:
        """Run a measuring step and record its result here, so that the result outlives the ticket's node."""
        return self._runner(token).run_step(key, step)

    def cancel(self, token: str) -> None:
        self._cancels[token].set()

    def evidence(self) -> dict[str, bytes]:
        """The files of the ticket's evidence folder, by their path in it."""
        job = self._assignment.ticket.id
        folder = self._context.machine.scratch / f"{job}.evidence"
        with self._context.evidence.laid_out(job, self._assignment.recent, folder):
            return {os.fspath(file.relative_to(folder)): file.read_bytes() for file in walk_files(folder)}

    def read_cache(self, name: str, key: str) -> object:
        return getattr(self._context.caches, name).get(key)

    def write_cache(self, name: str, key: str, value: object) -> None:
        getattr(self._context.caches, name)[key] = value

    def _runner(self, token: str) -> StepRunner:
        ticket = self._assignment.ticket
        return StepRunner(self._context.resources, self._reporter, self._cancels[token], ticket.id, ticket.candidate)


class _ChildEvent(Event):
    """An event whose `is_set` is also true once its parent is set."""

    def __init__(self, parent: Event) -> None:
        super().__init__()
        self._parent = parent

    def is_set(self) -> bool:
        return super().is_set() or self._parent.is_set()
