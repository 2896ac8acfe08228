"""Calling git."""

import os
import re
import signal
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ramet.records.errors import RametError, RunStopped, SetupError, StateFault
from ramet.records.process import Finished
from ramet.workspace.processes.process import Command, run
from ramet.workspace.shortages import shortage_reported

_ALL_OUTPUT = 1 << 31
_OLDEST_GIT = (2, 31)
"""The first to read GIT_CONFIG_COUNT."""


@dataclass(frozen=True)
class Git:
    """Runs git commands in one folder, with a fixed environment and options."""

    cwd: Path
    env: Mapping[str, str]
    options: tuple[str, ...] = ()
    fault: type[RametError] = StateFault
    """The error to raise when a command fails."""
    timeout: float | None = None

    def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a command that must succeed, and return its output."""
        finished = self.attempt(*arguments, stdin=stdin)
        if not finished.ok:
            message = finished.stderr.decode(errors="replace").strip() or finished.describe()
            raise self.fault(f"`git {arguments[0]}` failed in {self.cwd}: {message}")
        return finished.stdout

    def attempt(self, *arguments: str, stdin: bytes = b"") -> Finished:
        """Run a command and return its result even if it fails. Raises if git cannot run, as on a full disk."""
        argv = ("git", "--literal-pathspecs", *self.options, *arguments)
        finished = run(Command(argv, self.cwd, self.env, stdin, self.timeout, keep=_ALL_OUTPUT))
        if finished.ending == "not-started" and b"'git'" in finished.stderr:
            raise SetupError("The program `git` was not found.", "Install git and put it on PATH.")
        if finished.ending == "not-started":
            raise self.fault(f"git cannot be started in {self.cwd}: {finished.tail()}", "Check that folder.")
        if finished.ending == "lost" or (finished.ending == "exited" and finished.code == -signal.SIGKILL):
            raise RunStopped(
                f"`git {arguments[0]}` was killed from outside, as when the machine is out of memory.",
                "Try again; a run goes on with `ramet resume`.",
            )
        if not finished.ok and (stop := shortage_reported(finished.stderr, f"`git {arguments[0]}` failed")):
            raise stop
        return finished

    def line(self, *arguments: str, stdin: bytes = b"") -> str:
        """A command's output as text, without the final newline."""
        return os.fsdecode(self(*arguments, stdin=stdin)).rstrip("\n")

    def maybe(self, *arguments: str) -> str | None:
        """Like `line`, but None if the command fails."""
        finished = self.attempt(*arguments)
        return os.fsdecode(finished.stdout).rstrip("\n") if finished.ok else None

    def fields(self, *arguments: str) -> list[str]:
        """The NUL-terminated fields that a command prints when given `-z`."""
        return os.fsdecode(self(*arguments)).split("\0")[:-1]

    def using(self, cwd: Path | None = None, **env: str | Path) -> "Git":
        """A copy that runs in another folder, or with more environment variables."""
        added = {name: str(value) for name, value in env.items()}
        return replace(self, cwd=cwd or self.cwd, env={**self.env, **added})


def git_version() -> tuple[int, ...]:
    """The major and minor version of the git on PATH."""
    return _version_on(os.environ.get("PATH", os.defpath))


@cache
def _version_on(path: str) -> tuple[int, ...]:
    printed = Git(Path("/"), {"PATH": path}, fault=SetupError).line("version")
    return tuple(map(int, re.findall(r"\d+", printed)[:2]))


def require_recent_git() -> None:
    if git_version() < _OLDEST_GIT:
        found = ".".join(map(str, git_version()))
        oldest = ".".join(map(str, _OLDEST_GIT))
        raise SetupError(f"Ramet needs git {oldest} or later, and this is {found}.", "Put a newer git first on PATH.")


def start_repository(folder: Path, author: str, message: str) -> Git:
    """Run `git init` in a folder, and commit all its files."""
    identity = settings(f"user.name={author}", "user.email=ramet@localhost", "init.defaultBranch=main")
    git = Git(folder, {"PATH": os.environ.get("PATH", os.defpath)}, identity, SetupError)
    git("init", "--quiet")
    git("add", "--all")
    git("commit", "--quiet", "--message", message)
    return git


def terminated(fields: Iterable[str]) -> bytes:
    """End each field with a NUL, as the input of a command that is given `-z`."""
    return b"".join(os.fsencode(text) + b"\0" for text in fields)


def settings(*pairs: str) -> tuple[str, ...]:
    """The git options that set each `KEY=VALUE` pair for one command."""
    options: list[str] = []
    for pair in pairs:
        options += ["-c", pair]
    return tuple(options)
