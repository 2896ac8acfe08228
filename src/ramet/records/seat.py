"""The interface between the engine and seats, the authors of changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Literal, Protocol, runtime_checkable

from ramet.records.direction import Teamwork
from ramet.records.measurement import Hotspot, Measurement, Metrics
from ramet.records.process import Finished, Program
from ramet.records.sandbox import Capabilities
from ramet.records.target import Place

WorksOn = Literal["anything", "one-function", "its-own-choice"]
"""What a seat can change: whatever the brief asks, one function at a time, or only what its own settings name."""

Verdict = Literal["worked", "too small to tell", "stepping stone", "no difference", "worse", "wrong", "set aside"]
"""What an attempt teaches. One that is set aside broke a rule or lost a conflict, which says nothing of its idea."""

_VERDICTS: dict[str, Verdict] = {
    "accepted": "worked",
    "undecided": "too small to tell",
    "stepping-stone": "stepping stone",
    "rejected-check": "wrong",
    "rejected-behaviour": "wrong",
    "rejected-smoke": "wrong",
    "failed-evaluation": "wrong",
}


@dataclass(frozen=True)
class Usage:
    """Token counts, in categories that do not overlap, and the cost. A `usd` of None means unknown, not free."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    """Output tokens, including reasoning."""
    usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
            add_usd(self.usd, other.usd),
        )


def amount(value: object) -> float | None:
    """Convert a count, cost or wait that a seat reported to a float. Returns None if the value is implausible."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None


def add_usd(*amounts: float | None) -> float | None:
    """The sum of the known amounts, or None if none is known."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 9) if known else None


@dataclass(frozen=True)
class SeatInfo:
    """What a seat reports about itself when it is launched."""

    version: str = ""
    model: str = ""
    billing: Literal["free", "api-key", "subscription", "unknown"] = "unknown"
    priced: bool = False
    """Whether every call will report its dollars."""
    runs_programs: bool = False
    """Whether the seat runs programs in its workspace, which then needs `setup` and is offered the self-check."""
    trials: int = 1
    """How many minibatch trials the seat wants per call. Under a cap on evaluations it may get fewer."""
    works_on: WorksOn = "anything"
    """What the seat can change. Only a seat that can work on anything reads the whole brief."""
    uncontained: bool = False
    """Whether Ramet can neither sandbox nor kill the seat. Its workspace must then implement `Lends`."""
    resumes: bool = False
    """Whether the seat can go on with its own conversation in a later call. Its briefs then have a `conversation`."""


@dataclass(frozen=True)
class Authored:
    """How one call to a seat ended. Its edits are in the workspace."""

    status: Literal["done", "failed", "limited", "unavailable", "denied"] = "done"
    """
    failed: the seat's own fault; any edits are still screened.
    limited, unavailable: a rate limit or a temporary service fault; the call is made again later.
    denied: a login or request that the service refuses; the seat is not called again.
    """
    summary: str = ""
    error: str = ""
    usage: Usage = field(default_factory=Usage)
    retry_after: float | None = None
    """Seconds until the rate limit ends, if the service reported that."""
    keep_edits: bool = False
    """Whether edits made before a limit or a service fault are still worth screening."""
    focus: str = ""
    """The function or file that the seat chose to work on, if any. Later briefs list it."""
    ideas: tuple[str, ...] = ()
    """Ideas that the seat did not try. Lines of `summary` that start with "Idea:" count too."""

    @property
    def service_fault(self) -> bool:
        return self.status not in ("done", "failed")


@dataclass(frozen=True)
class Tried:
    """An earlier attempt, as a later brief reports it."""

    summary: str
    outcome: str
    reason: str = ""
    focus: str = ""
    patch: str = ""
    measured_as: Verdict | None = None
    """What measuring showed, where `outcome` does not tell."""

    @property
    def verdict(self) -> Verdict:
        return self.measured_as or _VERDICTS.get(self.outcome, "set aside")


@dataclass(frozen=True)
class Conversation:
    """Where a seat keeps its conversation between the calls of one ticket. No other seat can read these folders."""

    save_to: Path
    """The folder that the seat makes if a later call could go on from this one."""
    earlier: Path | None = None
    """The `save_to` of the call to go on from. The brief's text then holds only what is new since that call."""


@dataclass(frozen=True)
class Brief:
    """What a seat is told for one attempt at a ticket."""

    ticket: int
    attempt: int
    seed: int
    goal: str
    text: str
    """The whole prompt: goal, objectives, scope, results, rules, and the contents of the fields below."""
    lens: str = ""
    rejected: tuple[Tried, ...] = ()
    """This ticket's earlier attempts that were rejected, oldest first."""
    history: tuple[Tried, ...] = ()
    """Recent attempts of other tickets, oldest first."""
    place: Place | None = None
    """The ticket's target, as found in its parent."""
    teamwork: Teamwork = field(default_factory=Teamwork)
    takes_several: bool = False
    """Whether the seat may hand in several changes. Its workspace then implements `TakesChanges`."""
    conversation: Conversation | None = None


def saved_reply_name(turn: int | Literal["*"]) -> str:
    """The file in a call's folder where any seat may save a paid reply. "*" gives the pattern of all such files.

    A call that is repeated after a crash finds these files, even on another node.
    """
    return f"reply-{turn}.json"


class ProgramWorkspace(Protocol):
    """A copy of the project's files, in which a seat can run a program."""

    @property
    def root(self) -> Path:
        """The project's folder, as Ramet's own process reaches it. The seat edits files here."""

    @property
    def inside(self) -> Path:
        """The same folder, as a program started with `run` sees it."""

    @property
    def scratch(self) -> Path:
        """A folder for this call alone, which a program started with `run` can write at the same path."""

    @property
    def sandbox(self) -> Capabilities:
        """What the sandbox enforces on a program started with `run`."""

    def run(self, program: Program) -> Finished:
        """Run a program in the sandbox."""


class SeatWorkspace(ProgramWorkspace, Protocol):
    """A workspace with the parent's files, which a seat uses for one call.

    A call may run one program, whose output streams to `transcript.txt` and `stderr.txt` in `folder`.
    """

    @property
    def folder(self) -> Path:
        """The folder for the call's logs. A call repeated after a crash gets the same one."""

    @property
    def timeout(self) -> float:
        """Seconds that the call may take."""

    @property
    def cancel(self) -> Event:
        """Set when the run is stopping. The seat must then raise Cancelled promptly."""

    @property
    def train(self) -> Sequence[str]:
        """The ids of the train cases."""

    def editable(self) -> Sequence[str]:
        """The regular files that may change, relative to `root`."""

    def profile(self) -> Sequence[Hotspot]:
        """The parent's editable functions by time spent, highest first. Empty if there is no profile."""

    def is_perfect(self, metrics: Metrics) -> bool:
        """Whether every objective has reached the best value that it can have."""

    def merit(self, metrics: Metrics, *, limits: bool = True) -> float:
        """The first objective's value, signed so that larger is better. Minus infinity if it breaks a hard limit."""

    def trial(self, cases: Sequence[str] | None = None) -> Measurement | None:
        """Screen the current edit and measure it on train cases. Returns None once the trials are used up."""


@runtime_checkable
class Lends(Protocol):
    """A SeatWorkspace that can be handed to a seat which Ramet can neither sandbox nor kill."""

    def lend(self) -> Path:
        """Move the project's folder to a path outside the repository that no other call will have, and return it."""

    def take_back(self, *, still_at_work: bool) -> None:
        """Undo `lend`. The edits so far end up in `root`, and nothing written later reaches a candidate."""


@runtime_checkable
class TakesChanges(Protocol):
    """A SeatWorkspace in which one call can make several changes."""

    def hand_in(self, summary: str) -> str | None:
        """Save the edits since the last such call as a change of their own. Returns the reason if that is refused."""


@runtime_checkable
class Surveys(Protocol):
    """A seat that can only work on certain files, and checks for them before a run begins."""

    def survey(self, editable: Sequence[str], *, alone: bool) -> None:
        """Raise SetupError if the seat cannot work on these files. `alone` means that it is the only author."""


@runtime_checkable
class LaunchesInSandbox(Protocol):
    """A seat whose launch runs its program, which must work in the sandbox that its calls will get."""

    def launch_in(self, workspace: ProgramWorkspace) -> SeatInfo:
        """Do what `Seat.launch` does, running any program in this workspace."""


class Seat(Protocol):
    """An author of changes. One instance serves all workers at once."""

    def launch(self) -> SeatInfo:
        """Prepare the seat without spending anything. Raise SetupError if it cannot be used."""

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        """Make one attempt at a ticket, by editing the files in the workspace."""

    def salvage(self, folder: Path) -> Usage | None:
        """Read the usage of an interrupted call from the logs in its folder. None if they do not show it."""
