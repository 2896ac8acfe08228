"""The tasks that an actor can run: check the node, work on a ticket, and run a measuring step."""

import os
import socket
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from threading import Event

from ramet.briefing.templating import Templates, templates_for
from ramet.engine.executors.ray.channel import Channel
from ramet.engine.executors.ray.node_store import NodeStore
from ramet.engine.executors.ray.proxies import RemoteCache, RemoteEvidence, RemoteRedactor, RemoteReporter
from ramet.engine.executors.ray.services import RunService, RunSpec, SearchSpec, TicketService
from ramet.engine.machine import Machine
from ramet.engine.run_files import RunFiles
from ramet.engine.screens import Screens
from ramet.engine.start.launch_seats import launch_seat
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import Measurer, MeasuringStep, S, trees_of
from ramet.engine.steps.resources import Resources
from ramet.engine.worker.context import Caches, Context
from ramet.engine.worker.work import work
from ramet.evaluation.lease import Lease, Slot
from ramet.journal.home import RunFolder
from ramet.records.assignment import Assignment
from ramet.records.errors import SetupError
from ramet.records.outcome import Deferred, Outcome
from ramet.records.seat import Seat
from ramet.records.steps import Call, Step
from ramet.screening.secrets import SecretScreen
from ramet.seats import load_seats, seat_kind
from ramet.workspace.files import write_files
from ramet.workspace.processes.environment import thread_counts


class NodeWorker:
    """One run's files, workspaces and seats in one actor, built from what the coordinator sends."""

    def __init__(self, run_key: str, store: NodeStore, channel: Channel) -> None:
        spec = channel.call(RunService.spec, store.root)
        if gap := spec.sandbox.why_unavailable():
            raise SetupError(
                f"The node {socket.gethostname()} has no sandbox: {gap}.",
                f'Make {spec.sandbox.name} work there as it does here, or set `sandbox.mode = "off"`.',
            )
        for name in thread_counts():  # Ray sets these in every actor, and commands would inherit them
            del os.environ[name]
        for name, value in spec.variables.items():
            os.environ.setdefault(name, value)

        run = RunFolder(store.own / run_key)
        run.work.mkdir(parents=True, exist_ok=True)
        run.store.unlink(missing_ok=True)
        run.store.symlink_to(store.store.folder)
        top = spec.top if spec.top.is_dir() else run.path / "repository"
        baseline = replace(spec.started.baseline, mounts=_mounts_here(spec))
        store.fetch_baseline(channel, baseline)

        # Ray has named this actor's GPUs, and any others belong to someone else.
        has_gpus = "GPU" in dict(spec.role.resources)
        slot = Slot(devices=os.environ.get("CUDA_VISIBLE_DEVICES") if has_gpus else "")
        lease = Lease([slot], slot)
        hidden = [store.root, *spec.hidden]
        self._store = store
        self._config = spec.config
        self._files = RunFiles(top, run, replace(spec.started, baseline=baseline), spec.config)
        self._machine = Machine(spec.config, self._files, lease, spec.recipe, {}, sandbox=spec.sandbox, hidden=hidden)
        self._recipe = spec.recipe
        self._search: SearchSpec | None = None

    def check(self, channel: Channel, cancel: Event, seat: str | None) -> None:
        """Check that this node can launch `seat`, if given. The constructor has checked the sandbox and the mounts."""
        if seat:
            _launched = self._seats[seat]

    def work(
        self, channel: Channel, cancel: Event, assignment: Assignment, steps: dict[str, Step], saved: dict[str, bytes]
    ) -> Outcome | Deferred:
        """Do a ticket's work. `steps` are its finished steps and `saved` its saved replies, from any earlier try."""
        run = self._files.run
        edits = [step.tree for step in steps.values() if isinstance(step, Call)]
        self._store.fetch(channel, [*assignment.trees, *edits], [parent.commit for parent in assignment.parents])
        write_files(run.path, saved)
        reporter = RemoteReporter(channel, self._store, run, assignment.ticket.id, steps)
        try:
            outcome = work(assignment, self._context(channel, reporter), reporter, cancel)
            if isinstance(outcome, Outcome):
                self._store.push(channel, [outcome.tree], [outcome.commit])
            return outcome
        finally:
            reporter.close()

    def measure(self, channel: Channel, cancel: Event, id: str, candidate: str, key: str, step: MeasuringStep[S]) -> S:
        """Run one measuring step of the job `id`, and send its log to the coordinator."""
        self._store.fetch(channel, trees_of(step))
        reporter = RemoteReporter(channel, self._store, self._files.run, id, {})
        job = Job(self._config, self._files, self._machine, reporter, cancel, id, candidate)
        try:
            return step.carry_out(job, key)
        finally:
            job.require_space(key)
            job.forget(key)
            reporter.close()

    def _context(self, channel: Channel, measurer: Measurer) -> Context:
        search = self._search or channel.call(TicketService.spec)
        self._search = search
        resources = Resources(self._config, self._files, self._machine, measurer)
        recipe_screens = self._recipe.screens(self._config, self._files, self._machine.scratch)
        return Context(
            resources=resources.with_reference(search.calibration.reference),
            screens=Screens(SecretScreen(self._machine.secrets), search.paths, search.tampering, recipe_screens),
            templates=self._templates,
            caches=Caches(*(RemoteCache(channel, field.name) for field in fields(Caches))),
            redactor=RemoteRedactor(channel),
            evidence=RemoteEvidence(channel),
            calibration=search.calibration,
            goals=search.goals,
            seats=self._seats,
            seat_info=search.seat_info,
        )

    @cached_property
    def _seats(self) -> dict[str, Seat]:
        configs = [seat for seat in self._config.seats if not seat_kind(seat.kind).hosted]
        return _LaunchedOnUse(load_seats(configs, self._project), self._launch)

    def _launch(self, name: str, seat: Seat) -> None:
        launch_seat(self._config.seat(name), seat, self._files, self._machine)

    @cached_property
    def _templates(self) -> Templates:
        return templates_for(self._config, self._project)

    @cached_property
    def _project(self) -> Path:
        return self._store.checkout(self._files.baseline, self._files.top) / self._files.baseline.project


class _LaunchedOnUse(dict[str, Seat]):
    """Launches each seat when it is first looked up, so that a node needs only the programs of the seats it runs."""

    def __init__(self, loaded: dict[str, Seat], launch: Callable[[str, Seat], None]) -> None:
        self._loaded = loaded
        self._launch = launch

    def __missing__(self, name: str) -> Seat:
        try:
            self._launch(name, self._loaded[name])
        except SetupError as error:
            raise SetupError(f"On the node {socket.gethostname()}: {error.cause}", error.fix) from None
        return self.setdefault(name, self._loaded[name])


def _mounts_here(spec: RunSpec) -> tuple[str, ...]:
    """The mounts that exist on this node. Raises SetupError if one is missing and `scope.mount` is set."""
    baseline = spec.started.baseline
    mounts = [mount for mount in baseline.mounts if spec.role.measures or mount not in baseline.private]
    missing = [mount for mount in mounts if not Path(spec.top, mount).exists()]
    if missing and spec.config.scope.mount:
        raise SetupError(
            f"The node {socket.gethostname()} lacks {spec.top / missing[0]}, which `scope.mount` names.",
            "Put it at that path on every node, or have `evaluator.setup` fetch it.",
        )
    return tuple(mount for mount in mounts if mount not in missing)
