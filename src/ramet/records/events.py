"""The journal's events. Stored runs depend on these names: add fields with defaults, and rename nothing."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ramet.records.baseline import Baseline
from ramet.records.behaviour import Findings, Review
from ramet.records.direction import Direction
from ramet.records.measurement import Cases
from ramet.records.outcome import Outcome, Refutation
from ramet.records.proof import Calibration, ExpectedCosts, ProofPlan, ProofResult, Trim
from ramet.records.rebase import Rebase
from ramet.records.seat import SeatInfo, Usage
from ramet.records.steps import Step
from ramet.records.ticket import BASELINE, Ticket


@dataclass(frozen=True)
class EarlierParent:
    """A change from outside the search: a commit, a branch, an earlier run's candidate or a dimension's winner."""

    origin: str
    tree: str
    parent: str = BASELINE
    id: str = ""
    """The candidate id to give the change, if other events must refer to it. Otherwise empty."""
    summary: str = ""
    fork: str = ""
    """If `origin` is a ref of the user's repository: the commit at which it branched off."""


@dataclass(frozen=True)
class RunStarted:
    """The first event of every journal, with all that is fixed for the life of the run."""

    run: str
    version: str
    config: dict[str, Any]
    config_file: str | None
    """The config file's path: relative to the repository root if it is inside, else absolute. None without a file."""
    overrides: dict[str, Any]
    baseline: Baseline
    cases: Cases
    evaluator_files: tuple[str, ...]
    inputs: dict[str, str]
    """Fingerprints of the evaluator's inputs that are not in the run's git store."""
    salt: int
    earlier_parents: tuple[EarlierParent, ...] = ()
    withheld: tuple[str, ...] = ()
    """In a dimension's run: the val and test cases of the parent run."""
    no_proof: bool = False
    """Whether the run only searches, and leaves the proof to `ramet prove`."""
    rebase: Rebase | None = None
    """Set if the run makes no search, and only proves an earlier result on another base or with fewer changes."""

    @property
    def is_part(self) -> bool:
        return "/" in self.run


@dataclass(frozen=True)
class Launched:
    """A process started or resumed the run."""

    config: dict[str, Any]
    overrides: dict[str, Any]
    sandboxed: bool
    not_enforced: tuple[str, ...] = ()
    seats: dict[str, SeatInfo] = field(default_factory=dict)
    hears_after: int | None = None
    """The journal's last event number when the process started. The process obeys requests after that number."""
    sandbox: str = ""
    """The name of the sandbox back end."""
    sandbox_limits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Seeded:
    """A seat wrote the first candidate, which is the baseline from here on."""

    tree: str
    commit: str
    summary: str


@dataclass(frozen=True)
class Classified:
    """The project was classified, at the start of a run with dimensions."""

    domain: str
    focus: str
    language: str


@dataclass(frozen=True)
class Decomposed:
    """The run was split into dimensions."""

    tiers: dict[str, str]
    """Each dimension's tier, by its name."""


@dataclass(frozen=True)
class DimensionStarted:
    """A dimension began its own run, from this tree and with this part of the budget."""

    dimension: str
    tree: str
    commit: str
    budget: dict[str, Any]


@dataclass(frozen=True)
class Account:
    """The cost of a dimension's run: in total, or for one seat or phase."""

    of: Literal["total", "seat", "phase"]
    name: str
    evaluations: int
    calls: int
    unpriced_calls: int
    usage: Usage
    charged: float


@dataclass(frozen=True)
class DimensionCompleted:
    """A dimension's run ended, with a winner or without one."""

    dimension: str
    tier: str
    failure: str
    winner: str | None = None
    tree: str | None = None
    commit: str | None = None
    gain: float | None = None
    """The winner's gain over the dimension's starting tree, by the dimension's own evaluator."""
    proposals: int = 0
    spend: tuple[Account, ...] = ()
    summary: str = ""


@dataclass(frozen=True)
class AssemblyStarted:
    """The dimensions' winners are about to be joined."""

    winners: tuple[EarlierParent, ...]


@dataclass(frozen=True)
class AssemblyCompleted:
    """The dimensions' winners were joined in this candidate."""

    candidate: str


@dataclass(frozen=True)
class Calibrated:
    """Preflight has measured the baseline."""

    calibration: Calibration


@dataclass(frozen=True)
class TicketDrawn:
    """The coordinator opened a ticket."""

    ticket: Ticket
    costs: ExpectedCosts | None = None
    """The coordinator's estimates at that moment."""


@dataclass(frozen=True)
class DirectionsChosen:
    """Open proposals were given their directions."""

    directions: dict[str, Direction]


@dataclass(frozen=True)
class CallReserved:
    """Dollars were set aside for a call to a seat that is about to begin."""

    job: str
    key: str
    seat: str
    usd: float
    advice: bool = False


@dataclass(frozen=True)
class StepDone:
    """A paid step finished. Its result is replayed if the job runs again."""

    job: str
    key: str
    step: Step


@dataclass(frozen=True)
class TicketSettled:
    """A ticket ended with this outcome. `leader` is the id of the leader afterwards."""

    job: str
    outcome: Outcome
    leader: str
    rematch: bool = False


@dataclass(frozen=True)
class ChangesDropped:
    """The full list of dropped changes was replaced. `reasons` maps each change's id to why it is dropped."""

    reasons: dict[str, str]


@dataclass(frozen=True)
class TicketReopened:
    """A ticket that an internal error had interrupted was opened again."""

    job: str


@dataclass(frozen=True)
class FoundUnreadable:
    """The store is damaged, so the run goes on without these measured candidates and unfinished tickets."""

    candidates: tuple[str, ...]
    jobs: tuple[str, ...]
    handed_in: tuple[str, ...] = ()
    """The unreadable trees of changes that were handed in and had yet to be judged."""


@dataclass(frozen=True)
class SeatHeld:
    """A seat must not be called before the time `until`, because of a rate limit or a failure."""

    seat: str
    until: float
    reason: str


@dataclass(frozen=True)
class Released:
    """The user allowed a candidate that is quarantined or behaves differently. Another process appends this."""

    candidate: str


@dataclass(frozen=True)
class Reinstated:
    """A measured candidate that was rejected becomes a member, because the user wants it proven."""

    candidate: str


@dataclass(frozen=True)
class Steered:
    """A user's steering request, which applies from the next ticket on. It is also relayed to dimensions."""

    action: Literal["hint", "unhint", "pause", "unpause", "stop", "conclude", "veto", "continue", "boost", "freeze"]
    subject: str = ""


@dataclass(frozen=True)
class Submitted:
    """The user's own change, to be measured as a candidate."""

    change: EarlierParent


@dataclass(frozen=True)
class Rebudgeted:
    """The user changed the budget. Another process appends this."""

    budget: dict[str, Any]
    overrides: dict[str, Any]


@dataclass(frozen=True)
class Idled:
    """A paused run finished its work in progress. Time from here on does not count against the budget."""


@dataclass(frozen=True)
class Slept:
    """The run's process was stopped or the machine was asleep, which uses none of the time budget."""

    seconds: float


@dataclass(frozen=True)
class SearchEnded:
    """The search ended, for this reason."""

    reason: str


@dataclass(frozen=True)
class Audited:
    """A tree that is about to be proven was compared with the baseline on fresh variations, and reviewed."""

    tree: str
    findings: Findings
    reviews: tuple[Review, ...] = ()
    refuted: Refutation | None = None
    """The change that is at fault, if there is a difference."""
    moved: tuple[EarlierParent, ...] = ()
    """The changes that were built on that one and cannot be restacked, each rebuilt without it, to be imported."""


@dataclass(frozen=True)
class ProofPlanned:
    """A proof was planned, before any of its runs."""

    plan: ProofPlan


@dataclass(frozen=True)
class Trimmed:
    """The candidate to be proven was trimmed."""

    trim: Trim


@dataclass(frozen=True)
class ProofEnded:
    """The latest proof reached its verdict."""

    result: ProofResult


@dataclass(frozen=True)
class ResultCommitted:
    """The proven tree was written to the user's repository as this commit."""

    commit: str


@dataclass(frozen=True)
class Delivered:
    """This branch now points at the result."""

    branch: str


@dataclass(frozen=True)
class Branched:
    """`ramet branch` wrote a proven candidate to this branch, which goes from the commit `base` to `commit`."""

    candidate: str
    branch: str
    base: str | None
    commit: str


@dataclass(frozen=True)
class Notice:
    """A warning for the user."""

    text: str


@dataclass(frozen=True)
class RunEnded:
    """The run's process stopped working on it."""

    state: Literal["finished", "stopped", "crashed"]
    reason: str = ""


Request = Released | Steered | Submitted | Rebudgeted
"""The events that other processes append to steer a run."""

Event = (
    RunStarted
    | Launched
    | Calibrated
    | TicketDrawn
    | DirectionsChosen
    | CallReserved
    | StepDone
    | TicketSettled
    | ChangesDropped
    | TicketReopened
    | FoundUnreadable
    | SeatHeld
    | Released
    | Reinstated
    | Steered
    | Submitted
    | Rebudgeted
    | Seeded
    | Classified
    | Decomposed
    | DimensionStarted
    | DimensionCompleted
    | AssemblyStarted
    | AssemblyCompleted
    | Idled
    | Slept
    | SearchEnded
    | Audited
    | ProofPlanned
    | Trimmed
    | ProofEnded
    | ResultCommitted
    | Delivered
    | Branched
    | Notice
    | RunEnded
)
