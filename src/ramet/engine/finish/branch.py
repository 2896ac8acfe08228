"""`ramet branch`: writing a result to a new branch, with one commit for each change."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Event

from ramet.engine.combiner import Combiner
from ramet.engine.live_state import LiveState, LocalReporter
from ramet.engine.machine import Machine, remove_workspaces
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.job import Job
from ramet.engine.steps.measuring import BuildAndCheck
from ramet.evaluation.lease import divide_machine
from ramet.journal.home import Home, RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.change import Stack
from ramet.records.errors import RunStopped, SetupError
from ramet.records.sandbox import Sandbox
from ramet.records.steps import Gate
from ramet.search.commit_order import order_commits
from ramet.views import commit_messages
from ramet.views.changes import delivered_changes, trim_of
from ramet.views.lookup import tree_to_hand_over
from ramet.views.rebase import LeftOut, left_out
from ramet.workspace.delivery.branches import create_branch, require_new_name, require_writable
from ramet.workspace.delivery.commit import Undeliverable, commit_series
from ramet.workspace.git.merge import merge_trees
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.processes.process import end_survivors
from ramet.workspace.sandbox.registry import choose_sandbox, not_enforced

Check = Callable[[str], Gate]
"""Runs `build` and `check` on a tree."""


@dataclass(frozen=True)
class Commit:
    """One commit of the branch."""

    commit: str
    subject: str
    changes: list[str]


@dataclass(frozen=True)
class Branch:
    """A branch that was written, with its commits oldest first."""

    branch: str
    candidate: str
    proven: bool
    commits: list[Commit]
    not_enforced: tuple[str, ...]
    """The protections that were missing from the sandbox in which `check` ran."""
    run: str
    """The run that holds its proof."""
    left_out: list[LeftOut]


def write_branch(repository: Repository, run: RunFolder, name: str, id: str | None, recipe: Recipe) -> Branch:
    """Write a candidate, by default the proven result, to a new branch."""
    home = Home(repository.top)
    if home.is_live(run):
        raise SetupError(f"Run {run.id} is still going on.", "Let it finish, or end it with `ramet stop --prove`.")
    require_new_name(repository, name)
    require_writable(repository)
    with home.locked(), closing(LiveState(Journal(run.journal), lambda *_: None)) as live:
        state = live.state
        id, tree, proven = chosen_result(state, id)
        files = RunFiles(repository.top, run, state.started, state.config)
        sandbox = choose_sandbox(state.config.sandbox)
        with _checking(repository, files, live, recipe, sandbox, id) as check:
            steps = _steps(state, files.store, id, tree, check)
        messages = [_message(state, id, changes, step == steps[-1][0]) for step, changes in steps]
        series = [(step, message) for (step, _), message in zip(steps, messages, strict=True)]
        try:
            written = commit_series(repository, files.store, state.origin, series)
        except Undeliverable as error:
            raise SetupError(f"{id} cannot be put on a branch as it was measured: {error.why}.", error.fix) from None
        create_branch(repository, name, written[-1])
        if proven:  # so that the report can name these commits
            base = written[0] if state.seeded else repository.resolve(f"{written[0]}^")
            live.record(events.Branched(id, name, base, written[-1]))
    commits = []
    for commit, message, (_, changes) in zip(written, messages, steps, strict=True):
        commits.append(Commit(commit, message.partition("\n")[0], changes))
    return Branch(name, id, proven, commits, not_enforced(sandbox), run.id, left_out(state, id))


def chosen_result(state: RunState, id: str | None) -> tuple[str, str, bool]:
    """The candidate's id, its tree as delivered, and whether it is proven."""
    candidate, tree, proven = tree_to_hand_over(state, id)
    if id is None and not proven:
        raise SetupError(
            f"Run {state.started.run} has no proven result.",
            f"To take its leader all the same, run `ramet branch NAME {candidate.id}`.",
        )
    if candidate.id not in state.lineage.population:
        raise SetupError(
            f"{candidate.id} is {candidate.outcome.status}.", "Name an accepted candidate; `ramet log` lists them."
        )
    if tree == state.origin.tree:
        raise SetupError(f"{candidate.id} changes no file.", "Name a candidate from `ramet log`.")
    return candidate.id, tree, proven


@contextmanager
def _checking(
    repository: Repository, files: RunFiles, live: LiveState, recipe: Recipe, sandbox: Sandbox, id: str
) -> Iterator[Check]:
    """Yield a cached function that builds and checks a tree on this machine, with the run's latest config."""
    state = live.state
    config = state.config
    end_survivors(files.run.pid_files)
    lease = divide_machine(config, measures_here=True)
    machine = Machine(config, files, lease, recipe, {}, sandbox=sandbox, hidden=repository.other_homes())
    job = Job(config, files, machine, LocalReporter(live, "branch"), Event(), "branch", id)

    def check(tree: str) -> Gate:
        if not (config.evaluator.build or config.evaluator.check):
            return Gate()
        key = f"check-{tree[:10]}"
        job.forget(key)  # an interrupted command may have left a receipt
        return BuildAndCheck(tree).carry_out(job, key)

    try:
        yield cache(check)
    except RunStopped as stopped:  # there is nothing to resume
        raise SetupError(stopped.cause, "Put that right, and run the command again.") from None
    finally:
        if state.ended and state.ended.state == "finished":  # an unfinished run needs its workspaces to resume
            remove_workspaces(files.run)


def _steps(state: RunState, store: Store, id: str, result: str, check: Check) -> list[tuple[str, list[str]]]:
    """The tree after each commit, with the changes that the commit adds. The last tree is `result`."""
    if (gate := check(result)).failed:
        raise SetupError(
            f"{id} passed during the run and fails now: {gate.reason}",
            f"Restore what `{gate.failed}` depends on, or take the files with `ramet apply {id}`.",
        )
    changes = state.lineage.changes
    baseline = state.started.baseline.tree
    everything = delivered_changes(state, id)
    combiner = Combiner(store, baseline)
    trim = trim_of(state, id)
    untrimmed = state.lineage.candidates[id].tree

    @cache
    def tree_of(stack: Stack) -> str | None:
        if stack == everything:
            return result
        tree = combiner.tree([changes.patch(each) for each in changes.in_order(stack)])
        if tree and trim and trim.removed and not trim.dropped:  # no commit should add a hunk that was trimmed
            return merge_trees(store, [untrimmed], tree, result).tree or tree
        return tree

    def passes(stack: Stack) -> bool:
        tree = tree_of(stack)
        return tree is not None and not check(tree).failed

    steps: list[tuple[str, list[str]]] = [(baseline, [])]
    done: Stack = frozenset()
    for group in order_commits(changes.in_order(everything), passes):
        done = done.union(group)
        tree = tree_of(done)
        assert tree is not None
        if tree != steps[-1][0]:  # skip an empty commit, as from a trimmed or duplicated change
            steps.append((tree, group))
    return steps if state.seeded else steps[1:]


def _message(state: RunState, id: str, changes: list[str], is_last: bool) -> str:
    if changes:
        return commit_messages.for_changes(state, id, changes, is_last=is_last)
    return commit_messages.for_first_candidate(state, id)
