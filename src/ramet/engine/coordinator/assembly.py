"""Choosing the next step in assembling the dimensions' winners."""

from dataclasses import dataclass

from ramet.journal.state import RunState
from ramet.records.candidate import Candidate

SEAT_PASSES = 2
"""The most seat passes in an assembly: one to resolve a conflict or fix a failure, and one to refine that."""
_MENDABLE = ("rejected-check", "rejected-behaviour", "rejected-smoke", "failed-evaluation")


@dataclass(frozen=True)
class Need:
    """The next step of an assembly: the winners to join, by git or by a seat, and any failed attempt to fix."""

    parts: tuple[str, ...]
    by_seat: bool
    failed: Candidate | None = None


def assembly_need(state: RunState) -> Need | None:
    """The next step, or None. Git merges the winners first, and a seat is asked only after a conflict or a failure."""
    lineage = state.lineage
    sound = [id for id in state.parts.imports.values() if id in lineage.population]
    parts = tuple(id for id in sound if not any(other != id and lineage.holds(other, id) for other in sound))
    if len(parts) < 2:
        return None
    if frozenset(parts) not in lineage.merges:
        return Need(parts, by_seat=False)
    tries = [candidate for candidate in lineage.candidates.values() if candidate.operator == "assemble"]
    if sum(candidate.seat is not None for candidate in tries) >= SEAT_PASSES:
        return None
    if not tries:
        return Need(parts, by_seat=True)
    if tries[-1].outcome.status in _MENDABLE:
        return Need(parts, by_seat=True, failed=tries[-1])
    return None
