"""Records of directions, which keep the seats that work at the same time on different things."""

from dataclasses import dataclass
from typing import Any, Literal

from ramet.records.target import Place


@dataclass(frozen=True)
class Direction:
    """A suggestion of what one proposal should try."""

    source: Literal["profile", "finding", "idea", "approach", "free"]
    text: str
    key: str
    """What it has in common with a direction that suggests the same."""
    place: Place | None = None
    weight: float = 0.0
    """How promising it is, from 0 to 1."""


@dataclass(frozen=True)
class Teamwork:
    """What a brief says about its ticket's share of the work."""

    direction: Direction | None = None
    others: tuple[str, ...] = ()
    """What the other open proposals are trying."""

    def as_data(self) -> dict[str, Any]:
        """The form in which `command` and function seats get it. This is public: add keys, and rename nothing."""
        direction = self.direction or Direction("free", "", "")
        place = direction.place
        return {
            "source": direction.source,
            "text": direction.text,
            "file": place and place.file,
            "function": place and place.function,
            "others": list(self.others),
        }
