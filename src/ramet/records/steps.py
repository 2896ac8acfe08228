"""The results of paid steps. Each is journalled when it ends, and replayed instead of repeated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ramet.records.behaviour import Findings
from ramet.records.hand_in import HandIn
from ramet.records.measurement import HotLine, Hotspot, Measurement
from ramet.records.seat import Authored


@dataclass(frozen=True)
class Call:
    """A finished call to a seat, with the tree of the files after its edits."""

    seat: str
    authored: Authored
    tree: str | None = None
    unstorable: str = ""
    activation: str | None = None
    """The sign of activation (a check that the changed code runs), exactly as the seat wrote it."""
    seconds: float = 0.0
    cut_off: bool = False
    """Whether the run ended during the call. The cost then comes from its transcript, or else its reservation."""
    advice: str | None = None
    """The reply, if the seat was asked a question instead of given a ticket."""
    left_out: tuple[str, ...] = ()
    """Editable files that the seat wrote and `tree` lacks, because git ignores them or `setup` made them."""
    changes: tuple[HandIn, ...] = ()
    """The changes, if the seat handed in several. `tree` and the summary are then those of the first."""
    kind: Literal["call"] = "call"

    def with_changes(self, changes: Sequence[HandIn]) -> "Call":
        """The call with the first of these changes as its result."""
        authored = replace(self.authored, summary=changes[0].summary)
        several = tuple(changes) if len(changes) > 1 else ()
        return replace(self, authored=authored, tree=changes[0].tree, changes=several)


@dataclass(frozen=True)
class Gate:
    """The result of running `build` and `check` on a tree."""

    failed: Literal["build", "check"] | None = None
    reason: str = ""
    seconds: float = 0.0
    """How long `check` took."""
    kind: Literal["gate"] = "gate"


@dataclass(frozen=True)
class Profile:
    """Where the evaluator spent its time on one tree."""

    hotspots: tuple[Hotspot, ...]
    evaluations: int
    usd: float | None = None
    profilers: tuple[str, ...] = ()
    cut_short: bool = False
    """Whether the profiled run failed or reached its time limit, so that only its start is covered."""
    advice: tuple[str, ...] = ()
    """What the user could do to get a better profile."""
    kind: Literal["profile"] = "profile"

    @property
    def hottest_functions(self) -> list[Hotspot]:
        """The hotspots whose share does not round to 0%."""
        return [spot for spot in self.hotspots if round(100 * spot.share)]

    @property
    def hottest_lines(self) -> list[tuple[Hotspot, HotLine]]:
        """The hot lines of all functions, the hottest first."""
        lines = [(spot, line) for spot in self.hotspots for line in spot.lines]
        return sorted(lines, key=lambda pair: -pair[1].share)


@dataclass(frozen=True)
class Answer:
    """A saved text result of a step that was costly, or that could give a different result after a resume."""

    text: str
    kind: Literal["finding"] = "finding"


@dataclass(frozen=True)
class Refund:
    """Evaluations wasted by an outage, which are subtracted from the number spent."""

    evaluations: int
    kind: Literal["refund"] = "refund"


Step = Call | Gate | Measurement | Profile | Answer | Refund | Findings
