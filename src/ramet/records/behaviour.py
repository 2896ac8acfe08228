"""What a comparison of a candidate's behaviour with the baseline's found, and how far it reached."""

from dataclasses import dataclass
from typing import Literal

from ramet.records.change import Patch

REPEATED_CALL = "repeated-call"
"""The stage at which a change is quarantined because it gains only from a repeated call."""

Evidence = Literal["output", "file", "input", "call", "review"]
"""What is compared: the workload's output, a file that it writes, `behaviour.command`, a call, or a reviewer's test."""


@dataclass(frozen=True)
class Difference:
    """One case in which a candidate does something else than the baseline. All of it is short text, fit to show."""

    evidence: Evidence
    subject: str
    """What differs, such as a function's qualified name or a file's path. It is the same for every example."""
    example: str
    """The smallest call or input that shows it. Empty if it is the workload as it stands."""
    baseline: str
    candidate: str
    private: bool = False
    """Whether the example and both results may hold something from a private file. No seat may then see them."""


@dataclass(frozen=True)
class Compared:
    """Something that was run on both sides."""

    evidence: Evidence
    subject: str
    inputs: int
    """On how many different inputs."""


@dataclass(frozen=True)
class NotCompared:
    """Something that could not be compared, and why."""

    subject: str
    reason: str


@dataclass(frozen=True)
class UnrunLines:
    """The changed lines of one file that nothing ran, by their number in the candidate."""

    path: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Findings:
    """The result of comparing one tree with the baseline. Several parts of a comparison add up with `+`."""

    differences: tuple[Difference, ...] = ()
    """At most one for each subject."""
    compared: tuple[Compared, ...] = ()
    not_compared: tuple[NotCompared, ...] = ()
    unrun: tuple[UnrunLines, ...] = ()
    repeated_call: str = ""
    """If the tree gains only because the workload repeats an identical call: that call and the evidence, in words."""
    untraced: tuple[NotCompared, ...] = ()
    """The changed files of which it is not known which lines ran."""
    kind: Literal["behaviour"] = "behaviour"

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.differences + other.differences,
            self.compared + other.compared,
            self.not_compared + other.not_compared,
            self.unrun + other.unrun,
            self.repeated_call or other.repeated_call,
            self.untraced + other.untraced,
        )


@dataclass(frozen=True)
class CounterExample:
    """A reviewer's test: a new file, and a command that succeeds on the baseline and is meant to fail on a change."""

    claim: str
    """What the reviewer says that the change gets wrong."""
    file: str
    """The file's path from the project's folder."""
    content: str
    command: str


@dataclass(frozen=True)
class Review:
    """One reviewer's try at breaking a stack of changes."""

    seat: str
    changes: tuple[str, ...]
    upheld: tuple[CounterExample, ...] = ()
    """The tests that passed on the baseline and failed with the changes when Ramet ran them."""
    dismissed: tuple[str, ...] = ()
    """For each of its other tests: why it shows nothing."""
    failure: str = ""
    """Why the reviewer gave no answer, if it gave none."""


@dataclass(frozen=True)
class Expectations:
    """What a run has learnt so far about how a candidate must behave, beyond what the baseline does."""

    intended: tuple[Patch, ...] = ()
    """The changes whose differences the user has released, oldest first."""
    tests: tuple[CounterExample, ...] = ()
