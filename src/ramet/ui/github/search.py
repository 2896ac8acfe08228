"""The Action on a schedule: a search within a budget, which opens a pull request if it proves a gain."""

import json
from pathlib import Path

from ramet.engine.finish.rebase.plan import RebaseRequest
from ramet.engine.start.new_run import Invocation
from ramet.journal.home import Home, RunFolder
from ramet.journal.state import RunState
from ramet.recipes import stages
from ramet.records.errors import SetupError
from ramet.ui.describe import describe_run
from ramet.ui.github import runner
from ramet.ui.output import emit, first_line
from ramet.ui.progress import Progress
from ramet.ui.running import result_of
from ramet.ui.web.markdown import as_markdown
from ramet.views import documents
from ramet.workspace.git.local_edits import name_some
from ramet.workspace.git.repository import Repository

_PREFIX = "ramet/pr-"


def look_for_open_pull_request() -> None:
    """Skip the search while the last one's pull request is open, since it would pay for the same gains again."""
    base = _checked_out_branch(Repository.around(Path.cwd()))
    listed = runner.gh("pr", "list", f"--base={base}", "--limit=1000", "--json=number,headRefName,isCrossRepository")
    for each in json.loads(listed):
        if each["headRefName"].startswith(_PREFIX) and not each["isCrossRepository"]:
            runner.add_summary(f"No search was made, since #{each['number']} is still open.\n")
            runner.set_output("skip", "true")
            return


def search() -> None:
    repository = Repository.around(Path.cwd())
    _refuse_an_unsafe_checkout(repository)
    limits = {f"budget.{name}": runner.given_number(name) for name in ("minutes", "usd")}
    # Outside a sandbox, a seat could change what the next step runs with the token.
    overrides = {"sandbox.mode": "on"} | {key: value for key, value in limits.items() if value is not None}
    progress = Progress(as_json=False)
    result_of(lambda: stages.start(Invocation(Path.cwd(), runner.given_config(), overrides), progress), progress)
    assert progress.state is not None
    run = Home(repository.top).find(progress.state.started.run)
    summary = documents.summary(run, progress.state, live=False)
    emit({}, describe_run(progress.state, summary), as_json=False)
    runner.set_output("verdict", summary["verdict"] or "unproven")
    if summary["verdict"] == "improved":
        result_of(lambda: stages.branch(run, _PREFIX + run.id, RebaseRequest(), progress), progress)
        runner.set_output("run", run.id)
    runner.add_summary(_report(run, run.state()))


def _refuse_an_unsafe_checkout(repository: Repository) -> None:
    if repository.git.maybe("config", "--get-regexp", r"^http\..*extraheader$"):
        raise SetupError(
            "The checkout has saved a token, which must stay away from seats and their code.",
            "Give `actions/checkout` the input `persist-credentials: false`.",
        )
    if modified := repository.modified():
        raise SetupError(
            f"An earlier step changed {name_some(modified)}, and the pull request would publish that.",
            "Undo it before this step, with `git restore .`.",
        )


def publish() -> None:
    repository = Repository.around(Path.cwd())
    run = Home(repository.top).find(runner.given("run"))
    state = run.state()
    written = state.branches[state.best]
    pushed = runner.git_with_token(repository).attempt(
        "push", "origin", f"{written.commit}:refs/heads/{written.branch}"
    )
    if not pushed.ok:
        raise SetupError(f"The branch could not be pushed: {pushed.tail(300)}", "Give the job `contents: write`.")
    address = runner.gh(
        "pr",
        "create",
        f"--base={_checked_out_branch(repository)}",
        f"--head={written.branch}",
        f"--title={first_line(state.config.goal)}",
        "--body-file=-",
        stdin=_report(run, state),
    )
    print(f"Opened {address}")
    runner.set_output("pull-request", address)


def _report(run: RunFolder, state: RunState) -> str:
    return as_markdown(run, state, documents.summary(run, state, live=False))


def _checked_out_branch(repository: Repository) -> str:
    ref = repository.git.maybe("symbolic-ref", "--quiet", "HEAD")
    if ref is None:
        raise SetupError("No branch is checked out.", "Run the search on `schedule` or `workflow_dispatch`.")
    return ref.removeprefix("refs/heads/")
