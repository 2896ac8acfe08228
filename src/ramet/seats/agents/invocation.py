"""Describing one start of an agent, and putting its files in place."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ramet.records.sandbox import Capabilities
from ramet.seats.agents.login import SharedLogin


@dataclass(frozen=True)
class CallSetup:
    """The folders, sandbox and prompt of one start of an agent."""

    state: Path
    """A new folder for the agent's own files."""
    project: Path
    """The project's folder, at the path that the agent sees."""
    root: Path
    """The same folder, as Ramet's own process reaches it."""
    scratch: Path
    sandbox: Capabilities
    prompt: str = ""
    session: str | None = None
    """The id of the session to go on with, whose files are in `state`."""

    @property
    def levels(self) -> dict[Path, Path]:
        """The project's folder and those above it in its repository: for each path that the agent sees, Ramet's."""
        levels = {}
        for seen, real in zip((self.project, *self.project.parents), (self.root, *self.root.parents), strict=False):
            levels[seen] = real
            if (real / ".git").exists():
                return levels
        return {self.project: self.root}


@dataclass(frozen=True)
class AgentInvocation:
    """How to start an agent: its arguments, its variables and the files that it needs."""

    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)
    """Files to write before the agent starts, with their text."""
    logins: Mapping[Path, Path] = field(default_factory=dict)
    """The user's login files, each with the folder in which the agent will look for it."""
    readable: Sequence[Path] = ()
    links: Mapping[Path, Path] = field(default_factory=dict)
    """Symbolic links to make before the agent starts, with their targets."""


@contextmanager
def prepared(invocation: AgentInvocation, setup: CallSetup) -> Iterator[list[SharedLogin]]:
    """Write the agent's files, and share the user's login with it while the block runs."""
    for path, text in invocation.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    for path, target in invocation.links.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    with ExitStack() as stack:
        mirrored = setup.sandbox.restricts_files
        logins = (SharedLogin(real, folder, mirrored=mirrored) for real, folder in invocation.logins.items())
        yield [stack.enter_context(closing(login)) for login in logins]
