"""Deciding what a rebase carries over from the earlier run: its changes and its config."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ramet.config.load import load_config
from ramet.config.model import Budget, Config
from ramet.config.table import suggest
from ramet.engine.finish.branch import chosen_result
from ramet.evaluation.formats import apply_format
from ramet.journal.home import Home, RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records.baseline import FileChange
from ramet.records.errors import RametError, SetupError
from ramet.records.events import RunStarted
from ramet.records.rebase import CarriedChange, Rebase
from ramet.screening.protection import Protection
from ramet.views.changes import credit, delivered_changes, trim_of
from ramet.views.rebase import rewritten, tries_of
from ramet.workspace.git import history
from ramet.workspace.git.checkout import require_commit
from ramet.workspace.git.merge import Version, merge_file, merge_trees
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.patterns import Patterns, literal


@dataclass(frozen=True)
class RebaseRequest:
    """What the user wants done to a result."""

    id: str | None = None
    """The candidate. None means the run's best."""
    onto: str | None = None
    without: Sequence[str] = ()
    resolver: str | None = None


@dataclass(frozen=True)
class RebasePlan:
    """All that is needed to begin the new run."""

    source: RunFolder
    earlier: RunState
    rebase: Rebase
    config: Config
    commit: str | None
    """The new base. None keeps the earlier run's baseline."""


def plan_rebase(repository: Repository, run: RunFolder, request: RebaseRequest) -> RebasePlan:
    """Check the request, and plan the new run. It changes nothing."""
    if Home(repository.top).is_live(run):
        raise SetupError(f"Run {run.id} is still going on.", "Let it finish, or end it with `ramet stop --prove`.")
    if run.whole != run:
        raise SetupError(f"{run.id} is one dimension of a run.", f"Name the whole run, {run.whole.id}.")
    state = run.state()
    commit = None if request.onto is None else require_commit(repository, request.onto)
    launched = state.launched or state.started
    before = state.started.rebase or Rebase(
        run.id, None, (), config_file=state.started.config_file, overrides=launched.overrides
    )
    config = state.config
    if commit:
        config = _following_renames(repository, state, _config_at(repository, state, before, commit), commit)
    seats = [seat.name for seat in config.seats if seat.role != "reviewer"]
    if request.resolver is not None and request.resolver not in seats:
        raise SetupError(
            f"There is no seat {request.resolver!r} that writes changes.", suggest(request.resolver, seats)
        )

    changes = _marked_unwanted(state, _carried(state, Store(run.store), request.id), request.without)
    if commit:
        changes = list(_marked_from_history(repository, state, Store(run.store), changes, commit))
    if config.objectives[0] != state.config.objectives[0]:  # the estimates are of something else
        changes = [replace(change, effect=None, interval=None) for change in changes]
    rebase = replace(
        before,
        onto=request.onto or before.onto,
        changes=tuple(changes),
        resolver=request.resolver,
        reviews=tuple(state.behaviour.reviews),
        failed_proofs=_failed_proofs(Home(repository.top), before.searched_in),
    )
    return RebasePlan(run, state, rebase, _without_a_search(config, rebase), commit)


def _failed_proofs(home: Home, searched_in: str) -> int:
    """Count the failed proofs of a search and its rebases. Otherwise a user could try until one passed by luck.

    A proof that succeeded hands its share of the error budget on to the next.
    """
    failed = 0
    for run in home.runs():
        with suppress(RametError), closing(Journal(run.journal)) as journal:  # another run may be damaged
            started = next(journal.read()).event
            assert isinstance(started, RunStarted)
            if searched_in == (started.rebase.searched_in if started.rebase else started.run):
                failed += sum(not proof.result.improved for proof in run.state().proofs if proof.result)
    return failed


def _carried(state: RunState, store: Store, id: str | None) -> list[CarriedChange]:
    """The result's changes, oldest first. Those that an earlier rebase could not fit get another chance."""
    rebase = state.started.rebase
    if rebase is None:
        id = chosen_result(state, id or state.best)[0]
        kept = state.lineage.changes.in_order(delivered_changes(state, id))
        if not kept:
            raise SetupError(f"Run {state.started.run} has found no better change.", "`ramet log` shows why.")
        return [_carry(state, store, id, change) for change in kept]
    id = chosen_result(state, id)[0] if id else state.best
    carried = []
    for change in rebase.changes:
        tries = tries_of(state, change)
        if tries and tries[-1].id in delivered_changes(state, id):
            change = replace(_carry(state, store, id, tries[-1].id), id=change.id)
        elif tries and tries[-1].outcome.status == "vetoed":
            change = replace(change, is_unwanted=not tries[-1].outcome.reason.startswith("it builds on"))
        carried.append(change)
    return carried


def _carry(state: RunState, store: Store, result: str, id: str) -> CarriedChange:
    patch = state.lineage.changes.patch(id)
    trees = [patch.before, patch.after]
    trim = trim_of(state, result)
    if trim and trim.removed and not trim.dropped:  # the trimmed hunks stay out
        untrimmed = state.lineage.candidates[result].tree
        trees = [merge_trees(store, [untrimmed], tree, trim.tree).tree or tree for tree in trees]
    before, after = trees
    known = credit(state, id)
    return CarriedChange(
        id,
        before,
        after,
        known.summary,
        known.effect,
        known.interval,
        state.goals.baseline[state.goals.first.name],
        is_released=id in state.behaviour.intended,
        rewritten_by=rewritten(state, result).get(id),
    )


def _marked_unwanted(state: RunState, changes: Sequence[CarriedChange], names: Sequence[str]) -> list[CarriedChange]:
    ids = [change.id for change in changes]
    unwanted = set()
    for name in names:
        id = name
        for candidate in state.lineage.candidates.values():
            if name and name.lower() in (candidate.id.lower(), candidate.label.lower()):
                id = candidate.origin if state.started.rebase else candidate.id
        if id not in ids:
            raise SetupError(f"{name!r} is not one of the result's changes.", f"Leave out any of: {', '.join(ids)}.")
        unwanted.add(id)
    marked = [replace(change, is_unwanted=change.is_unwanted or change.id in unwanted) for change in changes]
    if all(change.is_unwanted for change in marked):
        raise SetupError("That would leave out every change of the result.", "Keep at least one.")
    return marked


def _marked_from_history(
    repository: Repository, state: RunState, store: Store, changes: Sequence[CarriedChange], commit: str
) -> Iterator[CarriedChange]:
    """Mark the changes that some commit since the earlier base has. To make one again would undo its revert."""
    git = repository.git
    head = state.origin.head and repository.resolve(state.origin.head)
    files = {change.id: store.changes(change.before, change.after) for change in changes}
    paths = {file.path for edited in files.values() for file in edited}
    histories = history.file_histories(git, head, commit, paths) if head else {}

    def has_been_made(file: FileChange) -> bool:
        old, new = store.blobs([file.old_blob, file.new_blob])
        before = Version(file.old_mode, old)
        after = Version(file.new_mode, new)
        steps = histories.get(file.path, ())
        versions = (history.checked_out(git, file.path, step.new_mode, step.new_blob) for step in steps)
        return any(merge_file(store, before, version, after) == version for version in versions)

    for change in changes:
        is_in_history = all(map(has_been_made, files[change.id]))
        yield replace(change, was_on_the_base=change.was_on_the_base or is_in_history)


def _config_at(repository: Repository, state: RunState, rebase: Rebase, commit: str) -> Config:
    """The config for the new base: its own if it has changed the file, and the working tree's if it has none."""
    if rebase.config_file is None:
        return state.config
    file = repository.top / rebase.config_file

    def blob_at(revision: str | None) -> str | None:
        return revision and repository.git.maybe("rev-parse", "--quiet", "--verify", f"{revision}:{rebase.config_file}")

    blob = blob_at(commit)
    if not blob and file.is_file():
        return apply_format(load_config(file, rebase.overrides))
    if not blob or blob == blob_at(state.origin.head):
        return state.config
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"{file.name} at {commit[:10]}")  # errors quote this name
        copy.write_bytes(repository.git("cat-file", "blob", blob))
        return apply_format(load_config(copy, rebase.overrides))


def _following_renames(repository: Repository, state: RunState, config: Config, commit: str) -> Config:
    """Keep an editable file editable under its new name, unless the new base has its own `scope.edit`."""
    head = state.origin.head and repository.resolve(state.origin.head)
    if not head or config.scope.edit != state.config.scope.edit:
        return config
    project = state.origin.project
    was_editable = Protection(state.config, state.origin, state.started.evaluator_files).is_editable
    matched = Patterns(config.scope.edit, project)
    added = []
    for old, new in history.renames(repository.git, head, commit).items():
        if was_editable(old) and new.startswith(project) and new not in matched:
            added.append(literal(new.removeprefix(project)))
    scope = config.scope.model_copy(update={"edit": [*config.scope.edit, *added]})
    return config.model_copy(update={"scope": scope})


def _without_a_search(config: Config, rebase: Rebase) -> Config:
    """Remove the settings that only a search needs, since some of them would cost runs in preflight."""
    search = {"parents": [], "workers": 1, "from_nothing": False}
    evaluator = {"guide": "none"} if config.timed else {}
    proposals = len(rebase.changes) if rebase.resolver else 0
    return config.model_copy(
        update={
            "budget": Budget(proposals=proposals, usd=config.budget.usd),
            "search": config.search.model_copy(update=search),
            "evaluator": config.evaluator.model_copy(update=evaluator),
            "targets": [],
            "dimensions": [],
        }
    )
