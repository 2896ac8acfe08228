"""The journal's events. Stored runs depend on these names: add fields with defaults, and rename nothing."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ramet.records.baseline import Baseline
from ramet.records.measurement import Cases
from ramet.records.proof import Calibration, ProofPlan, ProofResult, Trim
from ramet.records.seat import SeatInfo
from ramet.records.steps import Step
from ramet.records.ticket import Outcome, Ticket


@dataclass(frozen=True)
class EarlierParent:
    origin: str
    tree: str


@dataclass(frozen=True)
class RunStarted:
    run: str
    version: str
    config: dict[str, Any]
    config_file: str | None
    """Relative to the repository's top, if it is inside."""
    overrides: dict[str, Any]
    baseline: Baseline
    cases: Cases
    evaluator_files: tuple[str, ...]
    inputs: dict[str, str]
    """Fingerprints of what the evaluator uses that the store does not hold."""
    salt: int
    earlier_parents: tuple[EarlierParent, ...] = ()


@dataclass(frozen=True)
class Launched:
    """A process took charge of the run."""

    config: dict[str, Any]
    overrides: dict[str, Any]
    sandboxed: bool
    not_enforced: tuple[str, ...] = ()
    seats: dict[str, SeatInfo] = field(default_factory=dict)


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration


@dataclass(frozen=True)
class TicketDrawn:
    ticket: Ticket


@dataclass(frozen=True)
class CallReserved:
    job: str
    key: str
    seat: str
    usd: float
    advice: bool = False


@dataclass(frozen=True)
class StepDone:
    job: str
    key: str
    step: Step


@dataclass(frozen=True)
class TicketSettled:
    job: str
    outcome: Outcome
    leader: str
    rematch: bool = False


@dataclass(frozen=True)
class SeatHeld:
    seat: str
    until: float
    reason: str


@dataclass(frozen=True)
class Released:
    """The user lets a quarantined candidate be measured. Another process appends this."""

    candidate: str


@dataclass(frozen=True)
class Steered:
    """A request of the user's, which holds from the next ticket. Another process appends this."""

    action: Literal["boost", "freeze"]
    subject: str = ""


@dataclass(frozen=True)
class SearchEnded:
    reason: str


@dataclass(frozen=True)
class ProofPlanned:
    plan: ProofPlan


@dataclass(frozen=True)
class Trimmed:
    trim: Trim


@dataclass(frozen=True)
class ProofEnded:
    result: ProofResult


@dataclass(frozen=True)
class ResultCommitted:
    commit: str


@dataclass(frozen=True)
class Delivered:
    branch: str


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class RunEnded:
    state: Literal["finished", "stopped", "crashed"]
    reason: str = ""


Event = (
    RunStarted
    | Launched
    | Calibrated
    | TicketDrawn
    | CallReserved
    | StepDone
    | TicketSettled
    | SeatHeld
    | Released
    | Steered
    | SearchEnded
    | ProofPlanned
    | Trimmed
    | ProofEnded
    | ResultCommitted
    | Delivered
    | Notice
    | RunEnded
)
