"""What a worker is given for one ticket, and the interface through which it reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ramet.records.behaviour import Expectations
from ramet.records.candidate import Candidate
from ramet.records.change import Patch
from ramet.records.direction import Direction, Teamwork
from ramet.records.measurement import CaseResult, Split
from ramet.records.outcome import Attempt
from ramet.records.seat import Tried
from ramet.records.steps import Step
from ramet.records.target import Target
from ramet.records.ticket import Ticket


@dataclass(frozen=True)
class Recollection:
    """The text from the run's memory that goes into one ticket's brief."""

    general: str = ""
    target: str = ""


@dataclass(frozen=True)
class Assignment:
    """A worker's input: a ticket, with the candidates, history and memory as they were when it was drawn."""

    ticket: Ticket
    parents: tuple[Candidate, ...]
    rival: Candidate
    history: tuple[Tried, ...] = ()
    evidence: tuple[Candidate, ...] = ()
    """The imported candidates (`EarlierParent`) that the run started with."""
    attempts: tuple[Attempt, ...] = ()
    """If an earlier candidate is measured again: the attempts that made it."""
    seconds_left: float | None = None
    parent_seconds: float | None = None
    """How long the evaluator took on the first parent, if the run has no cases and that is known."""
    targets: tuple[Target, ...] = ()
    """The targets to look for again after a structural change."""
    memory: Recollection = field(default_factory=Recollection)
    recent: tuple[Candidate, ...] = ()
    """The latest proposals, oldest first."""
    hints: tuple[str, ...] = ()
    failed: Candidate | None = None
    """The failed candidate that `Ticket.mends` names."""
    saved_calls: tuple[str, ...] = ()
    """If the seat may not be called again: the keys of its finished calls, whose edits are still to be judged."""
    patches: tuple[Patch, ...] = ()
    """For an experiment or a stack: the changes that it may have to combine, oldest first."""
    overdraft: int = 0
    """Extra evaluations for repeating failed runs, once the ticket's own are used up."""
    expected: Expectations = field(default_factory=Expectations)

    @property
    def trees(self) -> list[str | None]:
        """Every git tree that the work may read. An executor copies them, and the parents' commits, to the worker."""
        ticket = self.ticket
        candidates = [*self.parents, self.rival, *self.evidence, self.failed]
        trees = [ticket.tree, *(candidate.tree for candidate in candidates if candidate)]
        for patch in (*self.patches, *self.expected.intended):
            trees += [patch.before, patch.after]
        if ticket.target:
            trees += [ticket.target.tree, ticket.target.seen]
        return trees


class Reporter(Protocol):
    """The only way in which one job's worker reads and writes the run's journal."""

    def recall(self, key: str) -> Step | None: ...

    def record(self, key: str, step: Step) -> None:
        """Write a finished step to the journal, and return once it is durable."""

    def reserve(self, key: str, advisor: str | None = None) -> bool:
        """Reserve dollars for a call to the ticket's seat, or an advisor. False if the cap has no room for it."""

    def steps(self) -> dict[str, Step]:
        """A copy of the job's finished steps, by their stored key."""

    def announce(self, phase: str, log: Path | None = None) -> None: ...

    def direct(self, leads: Sequence[Direction]) -> Teamwork:
        """Get the ticket's direction, given those that its parent's profile and findings suggest."""

    def earlier(self, tree: str) -> tuple[str, Tried] | None:
        """The id and result of the first candidate with this tree or shape hash. None if there is none."""

    def cached(self, tree: str, split: Split, seed: int) -> Mapping[str, CaseResult]: ...
