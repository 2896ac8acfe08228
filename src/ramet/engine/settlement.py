"""Turning a ticket into an assignment, and its outcome into the event that settles it."""

from bisect import bisect_left
from dataclasses import replace

from ramet.engine.screens import as_duplicate
from ramet.journal.state import RunState
from ramet.records.events import TicketSettled
from ramet.records.ticket import Assignment, Outcome, Rejection, Ticket
from ramet.search.acceptance import decide

MOST_EXHIBITS = 3
_HISTORY = 12


def assign(state: RunState, ticket: Ticket, seconds_left: float | None) -> Assignment:
    lineage = state.lineage
    known = bisect_left(lineage.history, ticket.horizon, key=lambda row: row[0])
    imports = (lineage.population.get(f"p{number}") for number in range(lineage.drawn["import"]))
    again = lineage.candidates.get(ticket.candidate)
    return Assignment(
        ticket,
        tuple(lineage.population[id] for id in ticket.parents),
        lineage.population[ticket.rival],
        history=tuple(told for _, told in lineage.history[max(0, known - _HISTORY) : known]),
        evidence=tuple(c for c in imports if c and ticket.operator == "mutate")[:MOST_EXHIBITS],
        attempts=again.outcome.attempts if again else (),
        seconds_left=seconds_left,
    )


def settle(state: RunState, ticket: Ticket, outcome: Outcome) -> TicketSettled:
    lineage, calibration = state.lineage, state.calibration
    assert calibration is not None
    leader = lineage.leader
    if outcome.status != "accepted":
        return TicketSettled(ticket.id, outcome, leader)
    # In ticket order a worker cannot know of a twin that was still in flight.
    if ticket.id == ticket.candidate and (twin := lineage.trees.get(outcome.tree or "")):
        return TicketSettled(ticket.id, _turned_down(outcome, as_duplicate(twin[1], twin[2])), leader)
    decision = decide(
        outcome,
        lineage.population[ticket.rival],
        lineage.population[leader],
        list(lineage.population.values()),
        state.goals,
        deterministic=calibration.deterministic,
        worthy=ticket.operator == "import",
        gained_on_train=ticket.operator == "mutate" and bool(state.cases.val),
    )
    if decision.rejection:
        return TicketSettled(ticket.id, _turned_down(outcome, decision.rejection), leader)
    return TicketSettled(ticket.id, outcome, ticket.candidate if decision.leads else leader, decision.rematch)


def _turned_down(outcome: Outcome, rejection: Rejection) -> Outcome:
    *earlier, last = outcome.attempts
    attempts = (*earlier, replace(last, rejection=rejection))
    return replace(outcome, status=rejection.status, reason=rejection.reason, attempts=attempts, scores={})
