"""Errors for a search that could not really run, so that it is not reported as "no improvement"."""

from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.planner import Planner
from ramet.engine.start.least_budget import too_small
from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.errors import InternalFault, SeatsFailing
from ramet.records.ticket import BASELINE
from ramet.search.strategies import load_strategy
from ramet.views.wording import counted

_FEWEST_FAILED_CALLS = 3


def require_a_fair_search(run: RunFolder, state: RunState, proposals_before: int) -> None:
    """Raise if the search found nothing because of its budget, its seats or a fault in Ramet."""
    candidates = [candidate for candidate in state.lineage.candidates.values() if candidate.id != BASELINE]
    # In a dimension's run, an internal error is fatal only if no candidate was measured.
    is_excused = state.started.is_part and any(candidate.metrics for candidate in candidates)
    if state.faulted and state.lineage.leader == BASELINE and not is_excused:
        raise internal_fault(run, state)
    if state.search_end in ("evaluations", "usd", "minutes") and not (candidates or state.open or state.proposals):
        raise too_small(state, state.search_end)
    proposals = [candidate.outcome for candidate in candidates if candidate.seat]
    calls_failed = all(outcome.attempts and outcome.status == "failed-agent" for outcome in proposals)
    if calls_failed and len(proposals) >= proposals_before + _FEWEST_FAILED_CALLS:
        raise SeatsFailing(
            f"Every call to a seat failed; at the last, {proposals[-1].reason}",
            "Put that right, then run `ramet resume` with a larger budget.",
        )


def refuse_unless_a_candidate_fits(state: RunState) -> None:
    """For `doctor`: raise if the budget left after preflight has no room for a first proposal."""
    budget = Allowance(state)
    planner = Planner(state, load_strategy(state.config.search.strategy), budget, retired=())
    if state.has_proposals_left and budget.search_seconds is not None and budget.search_seconds <= state.seconds:
        raise too_small(state, "minutes")
    seats = [seat.name for seat in state.config.seats if seat.takes_tickets]
    if planner.draw(seats) is None and planner.obstacle in ("evaluations", "usd"):
        raise too_small(state, planner.obstacle)


def internal_fault(run: RunFolder, state: RunState) -> InternalFault:
    last = next(reversed(state.faulted))
    trace = run.job(last) / "error.txt"
    cause = f"A fault in Ramet cut short the work on {counted(len(state.faulted), 'candidate')}."
    if candidate := state.lineage.candidates.get(last):
        cause += f" For {last}, {candidate.outcome.reason}"
    fix = f"Please report the trace in {trace}. `ramet resume` tries them again, and repeats no finished call."
    if state.lineage.leader != BASELINE and not state.started.is_part:
        fix += f" To prove {state.lineage.leader} with no more calls, run `ramet resume --proposals {state.proposals}`."
    return InternalFault(cause, fix)
