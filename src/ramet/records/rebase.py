"""The plan of a run that makes no search: it moves an earlier run's result to another base, or leaves changes out."""

from dataclasses import dataclass, field
from typing import Any

from ramet.records.behaviour import Review


@dataclass(frozen=True)
class CarriedChange:
    """One change of the earlier result, as the difference between two trees, with what the search knew of it."""

    id: str
    before: str
    after: str
    summary: str
    effect: float | None = None
    interval: tuple[float, float] | None = None
    baseline: float = 0.0
    """The first objective's value on the base to which `effect` applies."""
    is_unwanted: bool = False
    """Whether the user has left it out."""
    was_on_the_base: bool = False
    """Whether a commit in the new base's history has it. If the base now lacks it, that was someone's decision."""
    is_released: bool = False
    """Whether the user has said that its different behaviour is intended."""
    rewritten_by: str | None = None
    """The seat that has rewritten it to fit another base, if one has."""


@dataclass(frozen=True)
class Rebase:
    """What is carried over from the earlier run."""

    searched_in: str
    """The id of the run whose search found the changes."""
    onto: str | None
    """The new base as the user named it. None if the base is the search's own."""
    changes: tuple[CarriedChange, ...]
    resolver: str | None = None
    """The seat that rewrites the changes that do not fit. Without one they are left out."""
    reviews: tuple[Review, ...] = ()
    config_file: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """The search's flags. They and `config_file` are needed only if the result is moved again."""
    failed_proofs: int = 0
    """How many proofs had failed in the search's run and its other rebases. Each has used up some error budget."""
