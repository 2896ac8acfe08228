"""The Action as a gate: comparing a pull request with its base. It names commits by id, and never by branch."""

import json
import os
import re
import sys
from pathlib import Path
from typing import get_args

from ramet.engine.comparison.comparison import Question
from ramet.records.errors import SetupError
from ramet.search.verdicts import Verdict
from ramet.ui import compare, compare_output
from ramet.ui.github import runner
from ramet.ui.output import emit
from ramet.workspace.git.repository import Repository

_USUAL_MINUTES = 5.0


def find_base() -> None:
    """Find the commit to compare the checkout with, and fetch it if the checkout is shallow."""
    repository = Repository.around(Path.cwd())
    git = runner.git_with_token(repository)
    is_shallow = git.line("rev-parse", "--is-shallow-repository") == "true"
    base, head = _commits_of_the_event()
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request" and repository.resolve("HEAD") == head:
        # The base may have moved on, and its newer commits are not this pull request's doing.
        git("fetch", "--no-tags", *(["--unshallow"] if is_shallow else []), "origin", base, head)
        base = git.line("merge-base", base, head)
    elif os.environ["GITHUB_EVENT_NAME"] == "pull_request":
        base = _first_parent_of_the_merge(repository, head)
    if not repository.resolve(base):
        git("fetch", "--no-tags", *(["--depth=1"] if is_shallow else []), "origin", base)
    runner.set_output("base", base)


def _commits_of_the_event() -> tuple[str, str]:
    name = os.environ["GITHUB_EVENT_NAME"]
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if name == "pull_request":
        return event[name]["base"]["sha"], event[name]["head"]["sha"]
    if name == "merge_group":
        return event[name]["base_sha"], event[name]["head_sha"]
    raise SetupError(f"The gate cannot run on the event {name}.", "Use it on `pull_request` or `merge_group`.")


def _first_parent_of_the_merge(repository: Repository, head: str) -> str:
    """What GitHub merged the pull request into. The event's own base can be older."""
    # A shallow clone hides a commit's parents from every other command.
    header = repository.git.line("cat-file", "commit", "HEAD").partition("\n\n")[0]
    parents: list[str] = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    if parents[1:] != [head]:
        raise SetupError(
            "The checkout is neither this pull request nor its merge commit.", "Remove `ref` from `actions/checkout`."
        )
    return parents[0]


def measure() -> None:
    fail_on = (runner.given("fail-on") or "").replace(",", " ").split()
    if not set(fail_on) <= set(get_args(Verdict)):
        raise SetupError(
            f"The input `fail-on` is {' '.join(fail_on)!r}.", f"Use any of: {' '.join(get_args(Verdict))}."
        )
    minutes = runner.given_number("minutes")
    limits = compare.parse_limits(runner.given("tolerance") or "", None, _USUAL_MINUTES if minutes is None else minutes)
    result = compare.answer(Question(Path.cwd(), runner.given("base") or "", None, limits, runner.given_config()))
    emit({}, compare_output.as_lines(result), as_json=False)
    runner.add_summary(compare_output.as_markdown(result))
    runner.set_output("verdict", result.verdict)
    if result.verdict in fail_on:
        sys.exit(compare.FAILED_ON_VERDICT)
