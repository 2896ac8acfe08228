"""Tickets, which are a worker's units of work."""

from dataclasses import dataclass, field
from typing import Literal

from ramet.records.direction import Direction
from ramet.records.hand_in import FurtherChange
from ramet.records.measurement import Metrics
from ramet.records.target import Target

BASELINE = "baseline"

UNCHANGED_SHAPE = "shape-baseline"

Operator = Literal[
    "mutate",
    "structural",
    "crossover",
    "synergy",
    "assemble",
    "seed",
    "merge",
    "import",
    "rematch",
    "release",
    "experiment",
    "stack",
    "confirm",
    "rebase",
]
Kind = Literal["proposal", "further", "merge", "import", "rematch", "release", "experiment", "stack", "confirm"]
Move = Literal["insert", "merge", "split", "extract", "decouple", "parallelise", "pipeline", "stratify", "cache"]


@dataclass(frozen=True)
class NoiseScale:
    """How noisy one objective is."""

    noise: float
    """The standard deviation of the difference between two runs."""
    worthwhile: float
    """The smallest gain that the search should rarely miss."""
    confidence: int = 4
    """Unused. Runs stored by release 0.1.0 have it."""


@dataclass(frozen=True)
class BudgetLeft:
    """What the search may still spend after one ticket. None where the budget sets no limit."""

    proposals: int | None = None
    evaluations: int | None = None
    usd: float | None = None


@dataclass(frozen=True)
class Ticket:
    """One piece of work for a worker, with everything that is chosen before it starts."""

    id: str
    candidate: str
    """The id of its candidate. It differs from `id` when the ticket is about an earlier candidate."""
    operator: Operator
    parents: tuple[str, ...]
    rival: str
    generation: int
    seed: int
    horizon: int
    """How many tickets had been settled when this one was drawn."""
    number: int | None = None
    """The proposal's number. None for a ticket whose change no seat writes."""
    seat: str | None = None
    tree: str | None = None
    """The tree to measure, if no seat is to write one."""
    origin: str = ""
    summary: str = ""
    """The description of `tree` by its author."""
    minibatch: tuple[str, ...] = ()
    first_slice: tuple[str, ...] = ()
    yardsticks: dict[str, NoiseScale] = field(default_factory=dict)
    """Each objective's noise. Empty if the evaluator is deterministic."""
    evaluations: int = 0
    """The most evaluations that it may spend. Under a cap, `seat_evaluations` and `retry_evaluations` enforce this."""
    most_pairs: int | None = None
    """Unused. Runs stored by release 0.1.0 have it."""
    seat_evaluations: int | None = None
    usd: float = 0.0
    call_usd: float = 0.0
    calls: int = 1
    """How many seat calls, of `call_usd` each, the reservation `usd` covers."""
    budget_left: BudgetLeft | None = None
    label: str = ""
    target: Target | None = None
    move: Move | None = None
    plateau: int = 0
    """The number of proposals since the leader last changed, if the search counts as stalled. Otherwise zero."""
    angle: int | None = None
    """In a diverse first population: the index of the approach that the brief asks for."""
    hints: int = 0
    """How many of the user's hints had arrived when the ticket was drawn."""
    mends: str | None = None
    """The id of a failed assembly, or of a change that does not fit a new base, that the seat is to fix."""
    condense: bool = False
    """Whether the worker also asks an advisor to condense the run's memory."""
    retry_evaluations: int | None = None
    """Under a cap: how many of `evaluations` are for repeating runs that fail."""
    pairs: int = 3
    """Under noise: how many pairs of runs it measures. Tickets stored without this field reserved at least three."""
    sample_size: int = 0
    """How many selection cases are sampled for a pair of runs, or to confirm a new leader. Zero means all."""
    sides: tuple[tuple[str, ...], ...] = ()
    """The two combinations of changes that an experiment compares. For a stack: the leader's, then the new one."""
    estimate: Metrics = field(default_factory=dict)
    """Under noise: the results that the search expects of the candidate."""
    to_beat: Metrics = field(default_factory=dict)
    """The leader's results."""
    rechecks: int = 0
    """Under noise: on how many further minibatches, or runs, a parent must be perfect for the ticket to be skipped."""
    retests: int = 0
    """Under noise: how many more pairs may be run on the minibatch's cases that the parent fell short on."""
    slowdown_pairs: int = 0
    """If no benchmark may get slower: how many more pairs may be run while one seems to."""
    counts: tuple[float | None, ...] = ()
    """If it is to count the instructions of its two sides: each one's count, or None where that is not known yet."""
    is_directed: bool = False
    """Whether it gets a direction, and is told those of the others."""
    idea: Direction | None = None
    """Its direction, if that is an idea from the backlog. Any other is chosen once its parent has been studied."""
    backlog: tuple[str, ...] = ()
    """Some of the ideas that are kept for later tickets."""
    being_judged: tuple[str, ...] = ()
    """The summaries of the changes that other calls had handed in, and that had no outcome yet."""
    takes_several: bool = False
    """Whether its seat may hand in several changes."""
    further: FurtherChange | None = None
    """Its work, if it judges a later change of an earlier proposal's call."""

    @property
    def author(self) -> str | None:
        """The seat that writes its change, or that wrote it in an earlier proposal's call."""
        return self.further.call.seat if self.further else self.seat

    @property
    def kind(self) -> Kind:
        if self.seat:
            return "proposal"
        if self.further:
            return "further"
        if self.operator in ("import", "rematch", "release", "experiment", "stack", "confirm"):
            return self.operator
        return "merge"

    @property
    def is_confined(self) -> bool:
        """Whether its change must stay inside its target."""
        return self.target is not None and self.operator != "structural"

    @property
    def is_batch_merge(self) -> bool:
        """Whether it merges several gains into the leader at once. It may leave out those that conflict."""
        return self.kind == "merge" and self.operator != "assemble" and len(self.parents) > 2

    @property
    def starts_from_a_stone(self) -> bool:
        """Whether its parent is a stepping stone, so that its rival is an earlier candidate."""
        return self.varies_one_parent and self.rival != self.parents[0]

    @property
    def varies_one_parent(self) -> bool:
        return self.operator in ("mutate", "structural")
