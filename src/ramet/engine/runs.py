"""Starting, resuming and cleaning up runs. Each holds the repository's lock for as long as it works."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ramet.config.model import Config
from ramet.config.seat import SeatConfig
from ramet.engine.finish.rebase.begin import begin_rebase
from ramet.engine.finish.rebase.plan import RebasePlan
from ramet.engine.launch import Launch, open_session
from ramet.engine.live_state import LiveState
from ramet.engine.machine import remove_workspaces
from ramet.engine.machine_faults import keep_spare_room
from ramet.engine.observer import Observer
from ramet.engine.recipe import Recipe
from ramet.engine.run_guard import guarded, refuse_while_stashed
from ramet.engine.session import Session
from ramet.engine.start.new_run import Invocation, begin, read_source
from ramet.engine.start.resume_check import resumed_config
from ramet.journal.home import Home, RunFolder
from ramet.journal.log import Journal
from ramet.records.errors import SetupError, StateFault
from ramet.records.rebase import Rebase
from ramet.seats import load_seats, refuse_unfit_analysts
from ramet.workspace.delivery.apply import refuse_after_killed_apply
from ramet.workspace.files import remove, require_space
from ramet.workspace.git.repository import Repository
from ramet.workspace.processes.process import end_survivors


def clean(home: Home, *, everything: bool) -> None:
    """Remove every run's workspaces and scratch files. With `everything`, remove all of `.ramet`."""
    if not home.path.exists():
        return
    if everything:
        refuse_after_killed_apply(home.path.parent)
    with home.locked():
        for folder in home.runs_path.glob("*"):
            _discard(RunFolder(folder), everything=everything)
        if everything:
            remove(home.path)


@contextmanager
def new_session(invocation: Invocation, observer: Observer, recipe: Recipe, *, keep: bool) -> Iterator[Session]:
    """Create a run and open its session. Without `keep`, the run is never listed and is deleted afterwards."""
    repository = Repository.around(invocation.folder)
    source = read_source(repository, invocation)
    refuse_unfit_analysts(source.config)
    seats = load_seats(source.config.seats, repository.top / source.project, invocation.hosted)
    with _created(
        repository,
        lambda run: begin(repository, run, source, invocation),
        lambda run: Launch(repository, run, source.config, invocation.overrides, seats, recipe, is_trial=not keep),
        observer,
        keep=keep,
    ) as session:
        yield session


@contextmanager
def rebase_session(repository: Repository, plan: RebasePlan, observer: Observer, recipe: Recipe) -> Iterator[Session]:
    """Create the run of a rebase and open its session."""
    project = repository.top / plan.earlier.origin.project
    seats = load_seats(_seats_of_a_rebase(plan.config, plan.rebase), project, {})
    with _created(
        repository,
        lambda run: begin_rebase(repository, plan, run),
        lambda run: Launch(repository, run, plan.config, {}, seats, recipe),
        observer,
        keep=True,
    ) as session:
        yield session


def _seats_of_a_rebase(config: Config, rebase: Rebase) -> list[SeatConfig]:
    return [seat for seat in config.seats if seat.role == "reviewer" or seat.name == rebase.resolver]


@contextmanager
def _created(
    repository: Repository,
    create: Callable[[RunFolder], None],
    launch: Callable[[RunFolder], Launch],
    observer: Observer,
    *,
    keep: bool,
) -> Iterator[Session]:
    """Make a run's folder, have `create` write its store and journal there, and open its session."""
    home = Home(repository.top)
    refuse_while_stashed(repository)
    with home.locked():
        for earlier in map(RunFolder, home.runs_path.glob("*")):
            for part in earlier.with_parts():
                end_survivors(part.pid_files)
            earlier.restore_folders()
            if not earlier.journal.exists():
                _discard(earlier, everything=True)
        run = home.new_run() if keep else home.trial_run()
        home.mark_live(run)
        live = None
        try:
            _discard(run, everything=True)
            run.path.mkdir(parents=True)
            require_space(run.path)
            with guarded(repository, run):
                create(run)
                keep_spare_room(run)
                live = LiveState(Journal(run.journal), observer.event)
                with open_session(launch(run), live, observer) as session:
                    yield session
        except (StateFault, OSError):
            require_space(home.path)
            raise
        except SetupError:
            # A run that was refused before it had any result is not worth resuming.
            if live and not (live.state.calibration or live.state.spend.total.calls):
                keep = False
            raise
        finally:
            if not keep or live is None:
                _discard(run, everything=True)


@contextmanager
def resumed_session(
    invocation: Invocation, observer: Observer, recipe: Recipe, *, with_seats: bool
) -> Iterator[Session]:
    """Open a session on an existing run. Without `with_seats`, only the reviewers are loaded and launched."""
    repository = Repository.around(invocation.folder)
    home = Home(repository.top)
    run = home.find(invocation.run)
    if run.whole != run:
        raise SetupError(f"{run.id} is one dimension of a run.", f"Name the whole run, {run.whole.id}.")
    refuse_while_stashed(repository)
    with home.locked():
        require_space(run.path)
        live = LiveState(Journal(run.journal), observer.event)
        home.mark_live(run)  # after reading the journal, so that the session hears every later request
        config, overrides = resumed_config(repository.top, live.state, invocation.config_file, invocation.overrides)
        project = repository.top / live.state.started.baseline.project
        refuse_unfit_analysts(config)
        needed = config.seats if with_seats else config.reviewers
        if rebase := live.state.started.rebase:
            needed = _seats_of_a_rebase(config, rebase)
        seats = load_seats(needed, project, invocation.hosted)
        keep_spare_room(run)
        plan = Launch(repository, run, config, overrides, seats, recipe)
        with guarded(repository, run), open_session(plan, live, observer) as session:
            yield session


def _discard(run: RunFolder, *, everything: bool) -> None:
    for part in run.with_parts():
        end_survivors(part.pid_files)
        remove_workspaces(part)
    remove(run.marker)
    if everything:
        remove(run.path)
