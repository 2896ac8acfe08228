"""What the user has asked of a run while it went on."""

from dataclasses import dataclass, field
from typing import Literal

_FAVOURED_PROPOSALS = 8


@dataclass
class Wishes:
    hints: list[str] = field(default_factory=list)
    halt: Literal["pause", "stop", "conclude"] | None = None
    idle: bool = False
    favourite: str | None = None
    """The candidate whose line the next proposals continue."""
    favoured: range = range(0)
    """The numbers of those proposals."""

    def favour(self, candidate: str, next_proposal: int) -> None:
        self.favourite, self.favoured = candidate, range(next_proposal, next_proposal + _FAVOURED_PROPOSALS)
