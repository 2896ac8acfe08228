"""Tickets, which are a worker's units of work, and their outcomes and candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Protocol

from ramet.records.behaviour import Expectations
from ramet.records.change import Constraint, Patch
from ramet.records.direction import Direction, Teamwork
from ramet.records.hand_in import FurtherChange, SharedCall
from ramet.records.measurement import CaseResult, Metrics, Scores, Split
from ramet.records.seat import Authored, Tried, Usage, Verdict
from ramet.records.steps import Step
from ramet.records.target import Remap, Target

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
Status = Literal[
    "accepted",
    "undecided",
    "stepping-stone",
    "no-change",
    "skipped-perfect",
    "needs-remap",
    "rejected-scope",
    "rejected-duplicate",
    "rejected-conflict",
    "rejected-check",
    "rejected-behaviour",
    "rejected-activation",
    "rejected-smoke",
    "rejected-no-gain",
    "rejected-cost",
    "quarantined",
    "vetoed",
    "failed-agent",
    "failed-evaluation",
    "failed-internal",
    "conflict",
    "withdrawn",
    "measured",
]
"""The last three are internal: a combination that failed, a proposal that no seat worked on, and an experiment."""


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


@dataclass(frozen=True)
class Rejection:
    """Why an attempt was turned down, and at which stage."""

    status: Status
    stage: str
    reason: str
    told: str | None = None
    """The text that seats get instead of `reason`, if `reason` contains something that they must not see."""


@dataclass(frozen=True)
class Refutation:
    """The finding that an admitted change behaves differently after all."""

    change: str
    rejection: Rejection


def left_out_note(paths: Sequence[str]) -> str:
    """A note that lists files which a seat wrote but which are not in its change. It is added to a rejection."""
    if not paths:
        return ""
    return f" (not part of the change, because git ignores the path or `setup` made it: {', '.join(paths)})"


@dataclass(frozen=True)
class Attempt:
    """One try at a ticket's change. A seat whose attempt is rejected may get another."""

    summary: str = ""
    focus: str = ""
    tree: str | None = None
    folder: str = ""
    """The folder with the prompt, transcript and patch, relative to the run's folder."""
    patch_hash: str | None = None
    rejection: Rejection | None = None
    shape: str | None = None
    """A hash that is the same for trees that differ only in the formatting or comments of code."""
    measured: str = ""
    """The attempt's result in words, if it was measured on train cases. Otherwise empty."""
    left_out: tuple[str, ...] = ()
    """Editable files that the seat wrote and the tree lacks, because git ignores them or `setup` made them."""
    call: SharedCall | None = None
    """The call that it comes from, if that handed in several changes."""
    ideas: tuple[str, ...] = ()
    """The ideas that its author did not try."""

    @property
    def is_final(self) -> bool:
        """Whether its seat needs no other try: it passed, or its call has further changes to go on with."""
        return self.rejection is None or self.call is not None

    @property
    def settles(self) -> list[str]:
        """The tree and shape hashes that make a later attempt a duplicate of this one."""
        stage = self.rejection.stage if self.rejection else None
        if stage in ("target", "activation", "duplicate"):  # the same tree may pass in another ticket
            return []
        # The shape ignores formatting, which a linter in `check` may have rejected.
        return list(filter(None, (self.tree, None if stage in ("build", "check") else self.shape)))

    def rejected(self, rejection: Rejection) -> "Attempt":
        """Return a copy with this rejection. Its reason also lists the `left_out` files, a possible cause."""
        note = left_out_note(self.left_out)
        told = None if rejection.told is None else rejection.told + note
        return replace(self, rejection=replace(rejection, reason=rejection.reason + note, told=told))

    def as_told(self, patch: str = "") -> Tried:
        if (rejection := self.rejection) is None:
            return Tried(self.summary, "accepted", self.measured, self.focus, patch)
        reason = rejection.reason if rejection.told is None else rejection.told
        reason = f"{reason}: {self.measured}" if self.measured and rejection.stage == "measure" else reason
        return Tried(self.summary, rejection.status, reason, self.focus, patch)


@dataclass(frozen=True)
class Outcome:
    """How a ticket ended, with all that was measured for it."""

    status: Status
    reason: str = ""
    attempts: tuple[Attempt, ...] = ()
    tree: str | None = None
    commit: str | None = None
    scores: Scores = field(default_factory=dict)
    """The results by case on val, or on train if there is no val."""
    samples: tuple[Metrics, ...] = ()
    rival_samples: tuple[Metrics, ...] = ()
    feedback: str = ""
    """The evaluator's feedback on the candidate, from train cases only."""
    gained: bool = False
    """Whether the candidate beat its rival on some objective."""
    shortfall: Verdict | None = None
    """If measuring showed no clear gain: whether it showed a loss, a tie, or too little to tell."""
    ahead: bool = False
    """Unused. Runs stored by release 0.1.0 have it."""
    remaps: tuple[Remap, ...] = ()
    lessons: str = ""
    """The run's memory, condensed."""
    minibatch: tuple[Metrics, Metrics] | None = None
    """Under noise: the results of the parent and of the candidate on the train minibatch."""
    odds_of_gain: float = 1.0
    """Under noise: the factor by which retesting the minibatch's weak cases raised the odds of a gain."""
    failures: tuple[int, int] = (0, 0)
    """Under noise: how many runs of the rival, and of the candidate, failed and were repeated."""
    constraints: tuple[Constraint, ...] = ()
    """Why the ticket's combinations failed."""
    refuted: tuple[Refutation, ...] = ()
    """The changes of a stack that behave differently by themselves."""
    is_noisy: bool = False
    """Whether the candidate scored differently on a second seed, although the evaluator had seemed deterministic."""
    merged: tuple[str, ...] = ()
    """Of a merge of more than two candidates: those that it holds. The others conflict with them."""
    counts: tuple[float, ...] = ()
    """The instructions of the rival and of the candidate, if they were counted."""
    paths: tuple[str, ...] = ()
    """If instructions were counted: the files that the change edits."""
    cpu: tuple[tuple[float, float], ...] = ()
    """If the search has a guide: the CPU time of the rival and of the candidate, for each of `samples`."""
    gained_on_train: bool = False
    """Without noise: whether it beat its rival on the train minibatch."""
    features: Metrics = field(default_factory=dict)
    """Numbers that describe the candidate: `size`, `diff`, `runtime`, `cost_usd`, and those of `search.features`."""

    @property
    def count_note(self) -> str:
        """The change in instructions, to put before a reason. Empty if they were not counted."""
        return f"instructions {self.counts[1] / self.counts[0] - 1:+.2%}; " if self.counts else ""


@dataclass(frozen=True)
class Deferred:
    """A worker's result when the seat's service is down or rate-limited. The ticket runs again later."""

    authored: Authored


@dataclass(frozen=True)
class Candidate:
    """A version of the user's files that a ticket produced, or the baseline."""

    id: str
    outcome: Outcome
    ticket: int | None = None
    parents: tuple[str, ...] = ()
    seat: str | None = None
    operator: Operator | None = None
    generation: int = 0
    origin: str = ""
    usage: Usage = field(default_factory=Usage)
    metrics: Metrics = field(default_factory=dict)
    """The mean of the candidate's samples, including those measured when it was another's rival."""
    label: str = ""
    target: str | None = None
    move: Move | None = None
    stack: tuple[str, ...] | None = None
    """The candidate's change ids, if it is a combination that the search put together."""

    @property
    def is_stone(self) -> bool:
        """Whether it is a stepping stone: a member that gained nothing, and that proposals may start from."""
        return self.outcome.status == "stepping-stone"

    @property
    def breaks_a_limit(self) -> bool:
        """Whether it is rejected for a hard limit. It stays so even as a member, which the user can make it."""
        rejection = self.outcome.attempts[-1].rejection if self.outcome.attempts else None
        return self.outcome.status == "rejected-no-gain" and rejection is not None and rejection.stage == "limit"

    @property
    def is_git_merge(self) -> bool:
        return self.seat is None and len(self.parents) > 1

    @property
    def summary(self) -> str:
        return self.outcome.attempts[-1].summary if self.outcome.attempts else ""

    @property
    def tree(self) -> str:
        assert self.outcome.tree, f"{self.id} has no tree"
        return self.outcome.tree

    @property
    def commit(self) -> str:
        assert self.outcome.commit, f"{self.id} has no commit"
        return self.outcome.commit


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
