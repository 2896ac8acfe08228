"""The `Strategy` seam: the decisions that a search makes, and what it may know when it makes them."""

import math
import random
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from ramet.config.model import Search
from ramet.records.candidate import Candidate
from ramet.records.change import Stack
from ramet.records.measurement import Cases
from ramet.search.frontier import Frontier
from ramet.search.goals import Goals

if TYPE_CHECKING:  # it loads NumPy and SciPy, which a deterministic run never needs
    from ramet.search.changes import ChangePool

PLATEAU = 8
"""After this many proposals without a new leader, the search counts as stalled."""
MOST_DUPLICATES_IN_A_ROW = 20
"""After this many, the search ends: it has widened, and its seats still write nothing new."""
BATCH = 8
"""A deterministic search merges its gains, and confirms its leader, once for this many proposals and at its end."""
_AMPLE_PAIRS_PER_PROPOSAL = 8

Admission = Literal["lead", "keep", "stone", "undecided", "reject"]
Variation = Literal["mutate", "structural"]


@dataclass(frozen=True)
class Population:
    """A read-only view of a run's state after the tickets settled so far."""

    members: Mapping[str, Candidate]
    """The baseline and the admitted candidates by id, oldest first. Stepping stones are among them."""
    leader: Candidate
    """The member that would be proven and delivered if the search ended now."""
    frontier: Callable[[], Frontier]
    """Computes which members are best on some case or objective."""
    pool: Callable[[], "ChangePool"]
    """Under noise: the changes, with an estimate of each one's effect."""
    ancestry: Mapping[str, int]
    """For each member, a bit mask of the changes that it includes."""
    merged: Set[frozenset[str]]
    """The groups of members that git has been asked to merge."""
    goals: Goals
    cases: Cases
    settings: Search
    deterministic: bool
    """Whether the evaluator gives the same score every time."""
    proposals: int
    """How many proposals have been asked of seats."""
    imports: int
    """How many candidates came from the user or from earlier work."""
    plateau: int
    """How many proposals have ended since the leader's results last changed."""
    further: int = 0
    """How many candidates came from calls that had handed in another change before."""
    rejected: Mapping[str, Candidate] = field(default_factory=dict)
    """The candidates that were measured and showed no gain, oldest first. One chosen as a parent becomes a member."""
    tries: Mapping[str, int] = field(default_factory=dict)
    """How many proposals have started from each parent, open ones included. A parent without any may be missing."""
    duplicates: Mapping[str, int] = field(default_factory=dict)
    """How many of those proposals repeated an earlier candidate."""
    duplicates_in_a_row: int = 0

    @property
    def is_stalled(self) -> bool:
        """Whether so many proposals in a row have found nothing that the search should widen."""
        return self.plateau >= min(PLATEAU, (self.settings.patience or 2 * PLATEAU) / 2)


@dataclass(frozen=True)
class Room:
    """What is left of the budget for the search."""

    pairs: float
    """How many more pairs of runs the budget can pay for. It may be infinite."""
    proposals: int | None
    """How many proposals have yet to end. None if their number has no limit, and zero once no more will come."""
    is_nearly_spent: bool = False
    """Whether the budget left is kept for measuring. A proposal is then made only if there is nothing to measure."""
    retests: bool = False
    """Whether each proposal is retested on the train cases that its parent fell short on."""
    can_wait: bool = False
    """Whether work can be saved up, because the strategy is sure to be asked again once the last proposal has ended."""

    def is_batch_due(self, batches: int, proposals: int) -> bool:
        """Whether work that has been saved up should be done now, after this many batches and proposals."""
        if not self.can_wait:
            return True
        ends_soon = self.proposals is not None and self.proposals < BATCH
        return batches < proposals // BATCH and not ends_soon

    @property
    def has_ample_pairs(self) -> bool:
        """Whether the budget has enough pairs to measure each remaining proposal alone, rather than in combinations."""
        if self.proposals is None:
            return math.isinf(self.pairs) or not self.retests
        return self.pairs >= _AMPLE_PAIRS_PER_PROPOSAL * self.proposals


@dataclass(frozen=True)
class Experiment:
    """A request to compare two combinations of changes in a pair of runs. It adds evidence, and no candidate."""

    one: Stack
    other: Stack


@dataclass(frozen=True)
class Recount:
    """A request to count the instructions of `base` without and with one more change, if counts guide the search."""

    base: Stack
    change: str


@dataclass(frozen=True)
class Restack:
    """A request to make this combination the leader, once it has passed `check` and `pairs` pairs of runs."""

    changes: Stack
    pairs: int = 0


@dataclass(frozen=True)
class Merge:
    """A request to merge members with git, and to measure the result as a new candidate."""

    one: str
    other: str
    more: tuple[str, ...] = ()
    """Further members. If there are any, the merge leaves out each member that conflicts with better ones."""


Work = Merge | Experiment | Recount | Restack


class Strategy(Protocol):
    """The rules of a search.

    A strategy does no I/O, keeps no state, and draws at random only from `rng`. That lets a run resume and repeat.
    Ramet itself applies the budget, hard limits, the user's steering and the final proof.
    """

    def parent(self, population: Population, rng: random.Random) -> str:
        """Choose the member, or rejected candidate, that the next proposal starts from, and return its id."""

    def operator(self, population: Population, misses: int, rng: random.Random) -> Variation:
        """Choose between a focused change and a restructuring. `misses` counts recent tries that found no gain."""

    def pairs(self, population: Population, room: Room) -> int:
        """Under noise, choose how many pairs of runs compare a new candidate with its rival before `admit` is asked."""

    def admit(self, population: Population, candidate: Candidate, rival: Candidate) -> Admission:
        """Decide whether a new candidate takes the lead, only joins, or is rejected.

        A "stone" joins as a possible parent, and counts as neither a gain nor a failure. Its children's `rival` is
        its nearest ancestor that is not a stone.
        Under noise it may also be undecided: it joins, and its outcome follows the evidence of later experiments.
        """

    def measure_next(self, population: Population, room: Room, rng: random.Random) -> Work | None:
        """Choose something to measure that needs no seat. It goes ahead of the next proposal."""
