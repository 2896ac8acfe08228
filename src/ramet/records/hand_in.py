"""Records of the separate changes that a seat hands in during one call."""

from collections.abc import Sequence
from dataclasses import dataclass

from ramet.records.target import Place

MOST_CHANGES = 8
"""The most changes that one call may hand in."""
HAND_IN_SCRIPT = "hand-in.sh"
"""The script in a call's scratch folder by which a program hands in a change."""


@dataclass(frozen=True)
class HandIn:
    """One of a call's changes: the difference between two trees that its author had in the workspace."""

    summary: str
    before: str
    tree: str


@dataclass(frozen=True)
class SharedCall:
    """A call that handed in several changes. Its proposal judges the first, and further tickets judge the others."""

    proposal: str
    seat: str
    folder: str
    """The folder with the call's prompt and transcript, relative to the run's folder."""
    place: Place | None
    """The proposal's target, as found in its parent."""
    changes: tuple[HandIn, ...]


@dataclass(frozen=True)
class FurtherChange:
    """The work of a ticket that judges a later change of a call."""

    call: SharedCall
    done: int
    """How many of the call's changes have had a ticket, counting this one's."""
    alone: HandIn | None
    """The change to apply to the ticket's parent. None if only `as_written` is left to try."""
    as_written: HandIn | None
    """The change together with the earlier ones that the parent lacks. None if the user has ruled one of them out."""


def chain(changes: Sequence[HandIn]) -> list[HandIn]:
    """The last of these changes, and those of the others that it was written on, oldest first."""
    found = [changes[-1]]
    for change in reversed(changes[:-1]):
        if change.tree == found[0].before:
            found.insert(0, change)
    return found


def can_join(changes: Sequence[HandIn]) -> bool:
    """Whether the last one's tree holds them all. It does not if the author undid one before making the next."""
    return len(chain(changes)) == len(changes)


def joined(changes: Sequence[HandIn]) -> HandIn:
    """Several changes as one."""
    summary = "; ".join(change.summary.rstrip(".") for change in changes if change.summary)
    return HandIn(summary, changes[0].before, changes[-1].tree) if len(changes) > 1 else changes[0]
