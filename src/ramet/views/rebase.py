"""What became of each change in a run that moves an earlier result or leaves changes out."""

from dataclasses import asdict, dataclass
from typing import Any

from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.rebase import CarriedChange
from ramet.views.changes import delivered_changes
from ramet.views.wording import one_line

_LONGEST_REASON = 200


@dataclass(frozen=True)
class LeftOut:
    """A change of the earlier result that the new one lacks."""

    id: str
    summary: str
    reason: str


def document(state: RunState, id: str) -> dict[str, Any] | None:
    """The value of `rebase` in the JSON of `status`, for the candidate `id`. None if the run made its own search."""
    rebase = state.started.rebase
    if rebase is None:
        return None
    return {
        "searched_in": rebase.searched_in,
        "onto": rebase.onto,
        "left_out": [asdict(change) for change in left_out(state, id)],
        "rewritten": rewritten(state, id),
    }


def tries_of(state: RunState, change: CarriedChange) -> list[Candidate]:
    """The candidates that were made of a carried change, oldest first. Only the last can be part of a result."""
    return [candidate for candidate in state.lineage.candidates.values() if candidate.origin == change.id]


def left_out(state: RunState, id: str) -> list[LeftOut]:
    """The carried changes that have been tried, and that the candidate `id` lacks."""
    if state.started.rebase is None or state.calibration is None:
        return []
    kept = delivered_changes(state, id)
    found: list[LeftOut] = []
    missing: list[str] = []
    for change in state.started.rebase.changes:
        tries = tries_of(state, change)
        if not tries or tries[-1].id in kept:
            continue
        found.append(LeftOut(change.id, change.summary, _why(tries, missing)))
        if tries[0].outcome.status != "no-change":
            missing.append(change.id)
    return found


def _why(tries: list[Candidate], missing: list[str]) -> str:
    """`missing` has the older changes that are left out."""
    last = tries[-1]
    if last.outcome.status == "accepted":
        return "the rest do as well without it"
    if last.seat:
        return f"{_why(tries[:-1], missing)}, and the seat {last.seat} did not mend that: {public_reason(last)}"
    if last.outcome.status == "rejected-check" and missing:
        return f"{public_reason(last)}; it may need {' or '.join(missing)}"
    if last.outcome.status == "rejected-behaviour":
        return f"it changes behaviour: {public_reason(last)}"
    return public_reason(last)


def public_reason(candidate: Candidate) -> str:
    """The first line of the reason. It will be published, so it is the one for seats, which has nothing private."""
    reason = candidate.outcome.reason
    for attempt in candidate.outcome.attempts[-1:]:
        if attempt.rejection and attempt.rejection.told and candidate.outcome.status != "failed-agent":
            reason = attempt.rejection.told
    return one_line(reason.partition("\n")[0])[:_LONGEST_REASON].rstrip(".:")


def rewritten(state: RunState, id: str) -> dict[str, str]:
    """The changes of the candidate `id` that a seat rewrote to fit another base, each with that seat's name."""
    if state.started.rebase is None or state.calibration is None:
        return {}
    kept = delivered_changes(state, id)
    seats = {}
    for change in state.started.rebase.changes:
        for candidate in tries_of(state, change):
            if candidate.id in kept and (seat := candidate.seat or change.rewritten_by):
                seats[candidate.id] = seat
    return seats


def base_name(state: RunState) -> str:
    """What to call the baseline, as in "main (5d1c0a97be)"."""
    rebase = state.started.rebase
    head = state.origin.head
    if rebase is None or rebase.onto is None or head is None:
        return "the baseline"
    if head.startswith(rebase.onto):
        return head[:10]
    return f"{one_line(rebase.onto)} ({head[:10]})"


def rewrite_warnings(state: RunState, id: str) -> list[str]:
    return [
        f"The seat {seat} rewrote {change} to fit the new base. Read it, to see that it undoes none of your work."
        for change, seat in rewritten(state, id).items()
    ]
