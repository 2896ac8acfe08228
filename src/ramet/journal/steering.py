"""The state of the user's steering requests."""

from dataclasses import dataclass, field
from typing import Literal

HINTS_IN_A_BRIEF = 5
_FAVOURED_PROPOSALS = 8

Halt = Literal["pause", "stop", "conclude"]


@dataclass
class Steering:
    """The user's requests that are in force."""

    sent_hints: list[str | None] = field(default_factory=list)
    """Every hint so far. A removed one leaves None, because a ticket names its hints by their count."""
    removed_hints: set[str] = field(default_factory=set)
    paused: bool = False
    ending: Literal["stop", "conclude"] | None = None
    idle: bool = False
    """Whether a paused run has finished its work in progress."""
    favourite: str | None = None
    """The candidate that the user chose with `continue`. The next proposals build on it."""
    favoured: range = range(0)
    """The numbers of the proposals that build on `favourite`."""
    requests_for_work: int = 0
    """How many requests so far may have given the search more to do."""
    has_vetoed: bool = False
    is_leader_vetoed: bool = False
    """Whether a veto has removed the leader since the search last ended."""

    @property
    def hints(self) -> list[str]:
        return [hint for hint in self.sent_hints if hint]

    def hints_for_brief(self, sent: int) -> tuple[str, ...]:
        """The hints for a ticket that was drawn when this many had been sent."""
        return tuple(hint for hint in self.sent_hints[:sent] if hint)[-HINTS_IN_A_BRIEF:]

    def remove_hint(self, text: str) -> None:
        if text in self.sent_hints:
            self.sent_hints[self.sent_hints.index(text)] = None
            self.removed_hints.add(text)

    @property
    def halt(self) -> Halt | None:
        """The pause or ending now in effect. A stop overrides a pause, and a pause overrides `conclude`."""
        if self.paused and self.ending != "stop":
            return "pause"
        return self.ending

    def pause(self) -> None:
        self.paused = True

    def unpause(self) -> None:
        self.paused = False
        self.idle = False

    def end(self, ending: Literal["stop", "conclude"] | None) -> None:
        """Set how the run should end, or clear that with None. Either also unpauses the run."""
        self.ending = ending
        self.unpause()

    def favour(self, candidate: str, next_proposal: int) -> None:
        self.favourite = candidate
        self.favoured = range(next_proposal, next_proposal + _FAVOURED_PROPOSALS)
