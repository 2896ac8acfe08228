"""`ramet branch`: following its work, and printing what it wrote."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.console import RenderableType

from ramet.engine.finish.branch import Branch
from ramet.engine.finish.rebase.plan import RebaseRequest as RebaseRequest
from ramet.journal.state import RunState
from ramet.recipes import stages
from ramet.ui.describe import describe_gaps, describe_left_out
from ramet.ui.inspecting import find_run
from ramet.ui.output import emit, text
from ramet.ui.progress import Progress
from ramet.ui.running import result_of
from ramet.views import behaviour, wording
from ramet.views.caveats import caveats
from ramet.views.rebase import base_name
from ramet.views.verdict import describe_losses
from ramet.workspace.git.repository import Repository

_STOPPED = "Stopped before the branch was written."


def branch(name: str, request: RebaseRequest, run: str | None, as_json: bool) -> None:
    folder = find_run(run)[1]
    progress = Progress(as_json=as_json)
    try:
        written = result_of(lambda: stages.branch(folder, name, request, progress), progress)
    except SystemExit:
        fix = "Give the command again."
        if progress.state:
            fix = f"Go on with `ramet resume --run {progress.state.started.run}`, and then `ramet branch NAME`."
        emit({"error": _STOPPED, "fix": fix}, [text(f"{_STOPPED} {fix}")], as_json)
        raise
    lines = list(_describe(written, progress.state))
    if written.proven and progress.state is None and _has_moved_on(Repository(folder.top), written):
        command = f"ramet branch NAME --onto HEAD --run {written.run}"
        lines.append(text("Your checkout has newer commits. To prove it on those: ") + text(command, "bold"))
    emit(asdict(written), lines, as_json)


def _has_moved_on(repository: Repository, written: Branch) -> bool:
    ahead = repository.git.maybe("rev-list", "--count", f"{written.commits[-1].commit}..HEAD")
    return ahead not in (None, "0")


def _describe(written: Branch, rebased: RunState | None) -> Iterator[RenderableType]:
    """`rebased` is the new run's state, if the result had to be proven again."""
    commits = wording.counted(len(written.commits), "commit")
    if rebased:
        yield from _new_proof(rebased)
        yield text(f"\nWrote the branch {written.branch}, in {commits}:")
    else:
        yield text(f"Wrote {written.candidate} to the branch {written.branch}, in {commits}:")
    for commit in written.commits:
        changes = f"  ({', '.join(commit.changes)})" if commit.changes else ""
        yield text(f"  {commit.commit[:10]}  {commit.subject}") + text(changes, "dim")
    yield from describe_left_out([asdict(change) for change in written.left_out])
    warnings = caveats(rebased, rebased.result) if rebased else []
    if not written.proven:
        warnings.append(f"{written.candidate} is not proven better.")
    if written.not_enforced:
        warnings.append(describe_gaps(written.not_enforced))
    yield from (text(f"warning: {warning}", "yellow") for warning in warnings)
    if written.proven:
        yield text("\nDescribe it for a pull request: ") + text(f"ramet report --markdown --run {written.run}", "bold")


def _new_proof(state: RunState) -> Iterator[RenderableType]:
    proof = state.result
    assert proof is not None and proof.result is not None
    yield text(f"\nImproved: the changes are proven better than {base_name(state)}.", "bold green")
    for objective in state.config.objectives:
        yield text(f"  {wording.describe_estimate(state, objective, proof.result.estimates[objective.name])}", "bold")
    yield from (text(f"  {loss}", "yellow") for loss in describe_losses(state, proof))
    yield text(f"  {wording.describe_method(state, proof)}", "dim")
    yield from (text(f"  {line}") for line in behaviour.sentences(state, proof.plan.candidate))
