"""What each language's tracer does, and what it reports."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Protocol

from ramet.behaviour.program import Invocation
from ramet.targets.source import Source

FOLDER = "lines"
"""The tracers' own folder in `RAMET_EXCHANGE`. Its file `root` holds the real path of the project's folder."""


@dataclass(frozen=True)
class Wanted:
    """Some executable lines of a file, whose path is from the project's folder."""

    source: Source
    lines: Set[int]


@dataclass(frozen=True)
class Trace:
    """What a tracer saw of one command."""

    started: bool
    """Whether the command started any process that the tracer could follow."""
    ran: Mapping[str, Set[int]] = field(default_factory=dict)
    """For each wanted file that was loaded, the wanted lines that ran."""
    doubt: str = ""
    """Why more lines may have run than the tracer saw."""


class Tracer(Protocol):
    """Finds out which lines of one language a command runs."""

    name: str
    """What runs the language, such as "Node"."""

    def executable(self, source: Source) -> Set[int]:
        """The lines that hold code which can be seen to run."""

    def instrument(self, invocation: Invocation, wanted: Sequence[Wanted]) -> Invocation: ...

    def read(self, files: Mapping[str, bytes], wanted: Sequence[Wanted]) -> Trace:
        """Read the files that the instrumented command left."""
