"""How this package runs the baseline or a candidate. The engine implements it, with a workspace and the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ramet.records.process import Finished


@dataclass(frozen=True)
class Invocation:
    """A shell command to run in the project's folder.

    The command gets an empty folder of its own, outside the project, whose path is in `RAMET_EXCHANGE`.
    """

    command: str
    timeout: float
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Files to put in that folder first, by name."""
    python_hook: bool = False
    """Whether every Python that the command starts must load Ramet's start-up hook."""


@dataclass(frozen=True)
class Execution:
    """How a command ended, and the files that it left in its folder."""

    finished: Finished
    files: Mapping[str, bytes]


class Version(Protocol):
    """The baseline or a candidate, built and ready to run."""

    def run(self, invocation: Invocation) -> Execution: ...
