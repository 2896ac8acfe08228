"""Records of changes, the units that a search keeps or drops, and of their measurements and constraints."""

from dataclasses import dataclass
from typing import Literal

from ramet.records.measurement import Metrics

Stack = frozenset[str]
"""A combination of changes, by id. The empty one is the baseline."""

ChangeState = Literal["kept", "undecided", "dropped"]

MADE_IT_WORSE = "it made the result worse when measured"
MAKES_RUNS_FAIL = "it makes the evaluator fail in some runs"


@dataclass(frozen=True)
class Patch:
    """One proposal's change as its author wrote it: the difference between two trees. Its id is the candidate's."""

    id: str
    before: str
    after: str
    written_on: Stack
    """The changes already applied in `before`."""


@dataclass(frozen=True)
class Constraint:
    """A reason why some combinations do not merge, build, pass `check` or run."""

    change: str
    kind: Literal["needs", "excludes", "fails"]
    other: str = ""
    """The change that is needed or excluded."""
    reason: str = ""


@dataclass(frozen=True)
class Pair:
    """Two combinations that were measured back to back, on the same seed and cases."""

    one: Stack
    other: Stack
    before: Metrics
    """The result of `one`."""
    after: Metrics
    """The result of `other`."""
    weight: float = 1.0
    """The fraction of the selection cases (`Cases.selection`) that the pair ran on."""
    failures: tuple[int, int] = (0, 0)
    """How many runs of each side failed and were repeated."""
    cpu: tuple[float, float] | None = None
    """The CPU time of each side, if the search has a guide."""


@dataclass(frozen=True)
class Count:
    """The instructions of one combination, without and with one more change."""

    base: Stack
    without: float
    including: float
    paths: frozenset[str] = frozenset()
    """The files that the change edits."""
    number: int = 1
    """How many times the change has been counted, including any counts that failed."""

    @property
    def ratio(self) -> float:
        return self.including / self.without


@dataclass(frozen=True)
class Effect:
    """The search's unproven estimate of one change's gain, in the units of an objective."""

    gain: float
    interval: tuple[float, float]
