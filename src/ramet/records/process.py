"""A program to start, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Ending = Literal["exited", "timeout", "idle", "lingered", "memory", "not-started", "lost"]

Sampled = Literal["cpu", "memory"]

TRY_AGAIN = 75
"""The exit status (EX_TEMPFAIL) by which a seat or evaluator reports a temporary failure, to be retried."""


@dataclass(frozen=True)
class Program:
    """A program to run in a workspace, and what it may reach beyond it."""

    argv: Sequence[str]
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the allow-listed environment."""
    passed: Sequence[str] = ()
    """Names of the user's environment variables to pass on. Secrets among them are redacted from the output."""
    network: bool = False
    readable: Sequence[Path] = ()
    """Paths that the program may read although the sandbox would otherwise hide them."""
    writable: Sequence[Path] = ()
    idle_timeout: float | None = None
    """Seconds without output after which the program is ended as `idle`."""
    final_output: str | None = None
    """A regular expression. Shortly after output matches it, a program still running is ended as `lingered`."""
    sample: Sampled | None = None
    """What to read often while it runs, to make `Finished.cpu_seconds` or `Finished.peak_bytes` complete."""
    python_hook: bool = False
    """Whether every Python that it starts must load Ramet's start-up hook."""


@dataclass(frozen=True)
class Finished:
    """How a program ended, and the end of its output."""

    ending: Ending
    code: int
    seconds: float
    stdout: bytes = b""
    """The end of the output; the log has the rest."""
    stderr: bytes = b""
    slept: bool = False
    """The machine slept, or the program was stopped together with Ramet, at some time while it ran."""
    memory_mb: int | None = None
    """The memory limit that the program went over."""
    cpu_seconds: float = 0.0
    peak_bytes: int = 0
    denial: str = ""
    """If it failed: a sentence on what the sandbox seems to have refused it, and the key that allows that."""

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.code == 0

    def describe(self) -> str:
        """A phrase for how the program ended, such as "exited with status 1"."""
        if self.ending == "exited" and self.code < 0:
            return f"was ended by signal {-self.code}"
        if self.ending == "memory" and self.memory_mb:
            return f"went over the memory limit of {self.memory_mb} MB (`sandbox.memory_mb`)"
        return {
            "exited": f"exited with status {self.code}",
            "timeout": f"timed out after {self.seconds:.0f} s",
            "idle": f"was silent for too long and was ended after {self.seconds:.0f} s",
            "lingered": "did not exit after its final output",
            "memory": "went over the memory limit",
            "not-started": "could not be started",
            "lost": "lost the process that supervised it",
        }[self.ending]

    def tail(self, characters: int = 2000) -> str:
        """The last characters of the program's output and error output, as text."""
        streams = [stream for stream in (self.stdout.strip(), self.stderr.strip()) if stream]
        share = characters // max(1, len(streams))
        return "\n".join(stream[-4 * share :].decode(errors="replace")[-share:] for stream in streams)

    def explain(self, name: str) -> str:
        """A message that says how the program called `name` ended, and what it printed last."""
        tail = self.tail()
        return f"{name} {self.describe()}" + (f":\n{tail}\n{self.denial}".rstrip() if tail else "")
