"""The places at which a search aims."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    file: str
    """Relative to the project's folder."""
    function: str | None = None
    """None for a whole file."""

    def __str__(self) -> str:
        return f"`{self.function}` in {self.file}" if self.function else self.file


@dataclass(frozen=True)
class Target:
    id: str
    place: Place
    tree: str
    """The tree in which it was registered."""
    description: str = ""
    hint: str = ""
    seen: str | None = None
    """The tree of the latest accepted change to it."""


@dataclass(frozen=True)
class Remap:
    """What became of a target in one tree."""

    target: str
    tree: str
    lost: bool
    successors: tuple[Place, ...] = ()
