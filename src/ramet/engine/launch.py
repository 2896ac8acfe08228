"""Opening a Session: building its parts, opening its executor, and recording how the run ended."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Semaphore
from typing import Any

from ramet.briefing.brief import try_briefs
from ramet.briefing.templating import templates_for
from ramet.config.model import Config
from ramet.engine.coordinator.budget import refuse_unpriced_seats
from ramet.engine.coordinator.unreported_calls import settle_cut_off_calls
from ramet.engine.executors.executor import Executor
from ramet.engine.executors.registry import EXECUTORS
from ramet.engine.keep_awake import kept_awake
from ramet.engine.live_state import LiveState
from ramet.engine.machine import Machine, remove_workspaces
from ramet.engine.machine_faults import machine_fault, release_spare_room
from ramet.engine.notify import notifying
from ramet.engine.observer import Observer, ScopedFiles, heartbeat
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.engine.screens import build_screens
from ramet.engine.services import Services
from ramet.engine.session import Session
from ramet.engine.shared import Shared
from ramet.engine.start.evaluator_imports import evaluator_imports
from ramet.engine.start.launch_seats import launch_seat
from ramet.engine.start.recovery import drop_unreadable, require_sound_baseline
from ramet.engine.start.resume_check import changed_evaluator_files
from ramet.engine.steps.resources import Resources
from ramet.engine.steps.saved_edits import rescue_edits
from ramet.engine.worker.find_target import refuse_unusable_targets
from ramet.engine.worker.questions import require_answers
from ramet.evaluation.lease import divide_machine
from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.records import events
from ramet.records.errors import Cancelled, RametError, RunStopped, SetupError
from ramet.records.sandbox import Capabilities
from ramet.records.seat import Seat, SeatInfo, Surveys
from ramet.views import snapshotting
from ramet.workspace.files import require_space
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.processes.process import end_survivors
from ramet.workspace.sandbox.registry import choose_sandbox, limits_of, not_enforced


@dataclass(frozen=True)
class Launch:
    """The run to open a session on, with its settings."""

    repository: Repository
    run: RunFolder
    config: Config
    overrides: Mapping[str, Any]
    seats: Mapping[str, Seat]
    recipe: Recipe
    within: Shared | None = None
    """If the run is a dimension: the objects that it shares with its parent run."""
    is_trial: bool = False
    """Whether the run is a temporary one, such as that of `ramet doctor`."""


@contextmanager
def open_session(plan: Launch, live: LiveState, observer: Observer) -> Iterator[Session]:
    """Open a session on a run for the length of the block. Closes `live` at the end."""
    # Every request in the journal of a run that was never launched is meant for this process.
    hears_after = live.state.seq if live.state.launched else 0
    try:
        with nullcontext() if plan.within else kept_awake(), _open_executor(plan, live) as executor:
            session = _launch(plan, live, observer, executor, hears_after)
            command = None if plan.is_trial else plan.config.notify.command
            project = plan.repository.top / live.state.started.baseline.project
            with (
                notifying(command, project, plan.run, live),
                _recording_the_end(session),
                heartbeat(plan.run, live, observer),
            ):
                yield session
    finally:
        live.close()
        with live.lock:
            snapshotting.save_all(plan.run, live.state)


def open_part(whole: Session, run: RunFolder, config: Config, observer: Observer) -> AbstractContextManager[Session]:
    """Open the session of one dimension, on the seats and workers of the whole run."""
    shared = whole.shared
    seats = {seat.name: whole.services.seats[seat.name] for seat in config.seats}
    plan = Launch(shared.repository, run, config, {}, seats, shared.recipe, within=shared)
    return open_session(plan, LiveState(Journal(run.journal), observer.event), observer)


def _open_executor(plan: Launch, live: LiveState) -> AbstractContextManager[Executor]:
    if plan.within:
        return nullcontext(plan.within.executor)
    open_executor = EXECUTORS[plan.config.search.executor]
    return open_executor(plan.config, plan.run, plan.recipe, lambda text: live.record(events.Notice(text)))


def _launch(plan: Launch, live: LiveState, observer: Observer, executor: Executor, hears_after: int) -> Session:
    require_space(plan.run.path)
    for run in plan.run.with_parts():
        end_survivors(run.pid_files)
    resumed = live.state.launched is not None
    if resumed:
        require_sound_baseline(Store(plan.run.store), live.state)

    shared = plan.within or _build_shared(plan, executor)
    build_services = partial(_build_services, plan, live, shared)
    services = build_services(plan.config)
    if not plan.within:
        shared = replace(shared, seat_info=_launch_seats(plan, services.resources))
    seat_info = {name: shared.seat_info[name] for name in plan.seats}
    files = services.resources.files
    if not resumed and not plan.within:
        _let_seats_survey(plan, files, seat_info)

    sandbox = shared.sandbox
    config = plan.config.model_dump(mode="json")
    live.record(
        events.Launched(
            config,
            dict(plan.overrides),
            sandboxed=sandbox.capabilities != Capabilities(),
            not_enforced=not_enforced(sandbox),
            seats=seat_info,
            hears_after=hears_after,
            sandbox=sandbox.name,
            sandbox_limits=limits_of(sandbox),
        )
    )
    observer.launched(live.state, _scope(files, live.state.config))

    settle_cut_off_calls(plan.run, services.resources.machine.receipts, plan.seats, live)
    if resumed:
        drop_unreadable(files.store, live)
    if resumed and not plan.within:
        _report_changed_evaluator(files, live)
    return Session(live, observer, shared, services, build_services)


def _build_shared(plan: Launch, executor: Executor) -> Shared:
    config = plan.config
    sandbox = choose_sandbox(config.sandbox)
    return Shared(
        repository=plan.repository,
        recipe=plan.recipe,
        sandbox=sandbox,
        seat_info={},
        lease=divide_machine(config, measures_here=executor.shares_machine),
        workers=Semaphore(config.search.workers),
        cancel=Event(),
        executor=executor,
    )


def _launch_seats(plan: Launch, resources: Resources) -> dict[str, SeatInfo]:
    config = plan.config
    seat_info = {
        name: launch_seat(config.seat(name), seat, resources.files, resources.machine)
        for name, seat in plan.seats.items()
    }
    refuse_unpriced_seats(config, seat_info)
    for reviewer in config.reviewers:
        require_answers(reviewer, plan.seats[reviewer.name], seat_info[reviewer.name])
    return seat_info


def _build_services(plan: Launch, live: LiveState, shared: Shared, config: Config) -> Services:
    files = RunFiles(plan.repository.top, plan.run, live.state.started, config)
    hidden = plan.repository.other_homes()
    machine = Machine(config, files, shared.lease, plan.recipe, plan.seats, sandbox=shared.sandbox, hidden=hidden)
    templates = templates_for(config, files.top / files.baseline.project)
    try_briefs(templates, config)
    refuse_unusable_targets(config, files)
    rescue_edits(files, machine)
    screens = build_screens(config, files, machine, plan.recipe)
    resources = Resources(config, files, machine, shared.executor)
    if not plan.within:
        shared.executor.check(resources, plan.seats)
    return Services(resources, screens, templates, plan.seats)


def _let_seats_survey(plan: Launch, files: RunFiles, seat_info: Mapping[str, SeatInfo]) -> None:
    """Show the editable files to each seat that wants to check, before the run, that it has work to do."""
    editable = [path.removeprefix(files.baseline.project) for path in files.editable]
    writers = [seat.name for seat in plan.config.seats if seat.role in ("author", "solo")]
    for seat in plan.seats.values():
        if isinstance(seat, Surveys) and editable:
            seat.survey(editable, alone=all(seat_info[name].works_on != "anything" for name in writers))


def _scope(files: RunFiles, config: Config) -> ScopedFiles:
    baseline = files.baseline
    protected = {path for path in files.paths if path in files.protection.evaluator_files}
    protected |= {baseline.project + path for path in files.edit_exceptions}
    private = [*baseline.config_files, *baseline.private]
    return ScopedFiles(files.editable, sorted(protected), private, baseline.mounts, evaluator_imports(config, files))


def _report_changed_evaluator(files: RunFiles, live: LiveState) -> None:
    if changed := changed_evaluator_files(files.top, files.store, files.started):
        names = ", ".join(changed[:5])
        notice = f"The evaluator's files changed since the run began ({names}). It keeps using its own copies."
        live.record(events.Notice(notice))


@contextmanager
def _recording_the_end(session: Session) -> Iterator[None]:
    run = session.files.run
    try:
        yield
    except BaseException as error:
        fault = None
        if isinstance(error, Exception):
            fault = machine_fault(run, session.services.resources.machine.scratch, error)
        release_spare_room(run)  # so that the ending can be recorded
        with suppress(RametError):
            session.record(_ending(fault or error))
        if fault is None or fault is error:
            raise
        raise fault from None
    remove_workspaces(run)
    session.record(events.RunEnded("finished"))


def _ending(error: BaseException) -> events.RunEnded:
    if isinstance(error, KeyboardInterrupt | Cancelled):
        return events.RunEnded("stopped", "interrupted")
    if isinstance(error, RunStopped | SetupError):
        return events.RunEnded("stopped", error.cause)
    return events.RunEnded("crashed", error.cause if isinstance(error, RametError) else type(error).__name__)
