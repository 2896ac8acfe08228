"""What is learnt from the baseline once, and used for every candidate."""

from dataclasses import dataclass, field
from typing import Any

from ramet.records.behaviour import NotCompared
from ramet.workspace.runtime.startup.ramet_calls.steps import Step


@dataclass(frozen=True)
class Case:
    """A few calls that can run by themselves."""

    steps: list[Step]
    private: bool = False
    """Whether its arguments may come from a private file."""
    reaches: list[int] = field(default_factory=list)
    """The functions that it runs on the baseline, by their position in `Recording.functions`."""
    extends: list[int] = field(default_factory=list)
    """Those of them in which it takes a path that no earlier case took."""
    dearness: int = 0
    """0 if it takes a few milliseconds at most, and one more for each threefold of that."""
    times: int = 0
    """For a case in `Recording.workload`: how many of the workload's calls its last step stands for."""
    repeats: int = 0
    """For such a case: how often the very same call was recorded."""


@dataclass(frozen=True)
class Recording:
    """The calls into the editable code, and how to make them again. With no cases, there is nothing to compare."""

    cases: list[Case] = field(default_factory=list)
    workload: list[Case] = field(default_factory=list)
    """A sample of the workload's calls, if it repeats any."""
    python: str = ""
    path: list[str] = field(default_factory=list)
    """The recorded process's `sys.path`. Here and in `python`, a place in the project is relative to its folder."""
    editable: list[str] = field(default_factory=list)
    functions: list[tuple[str, str]] = field(default_factory=list)
    """The file and name of each function that a case runs."""
    views: dict[str, list[str]] = field(default_factory=dict)
    """For each class, the attributes that are compared."""
    hints: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each subject, what its signature says about its arguments."""
    raises: dict[str, list[str]] = field(default_factory=dict)
    """For each subject, the exceptions that its callers have met."""
    gaps: list[NotCompared] = field(default_factory=list)
    """Each subject that cannot be compared in full, with the reason."""
