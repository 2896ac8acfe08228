"""Talking to GitHub's runner: inputs, outputs, the log, and programs that use the token."""

import base64
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ramet.records.errors import SetupError
from ramet.workspace.git.command import Git
from ramet.workspace.git.repository import Repository
from ramet.workspace.processes.process import Command, run

_GH_SECONDS = 120


def given(name: str) -> str | None:
    """One of the Action's inputs, or an earlier step's output. None if it is empty."""
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip() or None


def given_number(name: str) -> float | None:
    value = given(name)
    try:
        return None if value is None else float(value)
    except ValueError:
        raise SetupError(f"The input `{name}` is {value!r}.", "Give a number.") from None


def given_config() -> Path | None:
    file = given("config")
    return Path(file) if file else None


def set_output(name: str, value: str) -> None:
    """Outputs are ids, verdicts and addresses. Anything else could add outputs, or end up in a user's script."""
    if not re.fullmatch(r"[\w./:-]+", value, re.ASCII):
        raise SetupError(f"The output `{name}` would be {value!r}.", "Please report this.")
    _append("GITHUB_OUTPUT", f"{name}={value}\n")


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, content: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", errors="replace") as file:
        file.write(content)


@contextmanager
def commands_ignored() -> Iterator[None]:
    """Keep the runner from obeying lines such as `::add-mask::`, which a seat or a test could get into the log."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # the runner keeps the order of lines only within one stream
    password = secrets.token_hex(16)
    print(f"::stop-commands::{password}", flush=True)
    try:
        yield
    finally:
        sys.stderr.flush()
        print(f"\n::{password}::", flush=True)


def git_with_token(repository: Repository) -> Git:
    """A Git that logs in to the server. The token is in its environment alone, and so in no file or command line."""
    key = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
    login = base64.b64encode(f"x-access-token:{os.environ['GH_TOKEN']}".encode()).decode()
    git = replace(repository.git, env={**os.environ, **repository.git.env})
    return git.using(
        GIT_TERMINAL_PROMPT="0",
        GIT_CONFIG_COUNT="2",
        GIT_CONFIG_KEY_0=key,
        GIT_CONFIG_VALUE_0="",  # clears the header that `actions/checkout` may have saved
        GIT_CONFIG_KEY_1=key,
        GIT_CONFIG_VALUE_1=f"AUTHORIZATION: basic {login}",
    )


def gh(*arguments: str, stdin: str = "") -> str:
    """Run GitHub's command-line tool on this repository, and return its output."""
    argv = ("gh", *arguments, f"--repo={os.environ['GITHUB_REPOSITORY']}")
    finished = run(Command(argv, Path.cwd(), dict(os.environ), stdin.encode(errors="replace"), _GH_SECONDS))
    if finished.ending == "not-started":
        raise SetupError("The program `gh` was not found.", "Install the GitHub CLI on this runner.")
    if not finished.ok:
        raise SetupError(
            f"`gh {' '.join(arguments[:2])}` failed: {finished.tail(300)}",
            "Give the job `pull-requests: write`, and let Actions create pull requests in the repository's settings.",
        )
    return finished.stdout.decode(errors="replace").strip()
