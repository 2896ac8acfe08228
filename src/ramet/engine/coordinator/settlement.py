"""Turning a ticket into an assignment, and its outcome into the event that settles it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ramet.briefing.templating import exact
from ramet.engine.worker.screening import as_duplicate
from ramet.journal.state import RunState
from ramet.records.assignment import Assignment, Recollection
from ramet.records.candidate import new_candidate
from ramet.records.change import Patch
from ramet.records.events import TicketSettled
from ramet.records.measurement import mean_metrics
from ramet.records.outcome import Outcome, Rejection
from ramet.records.ticket import Ticket
from ramet.search.acceptance import decide
from ramet.search.simplicity import wins_a_tie
from ramet.search.strategy import Strategy

MOST_EXHIBITS = 3
_HISTORY = 12
_DOSSIERS = 20

T = TypeVar("T")


def assign(state: RunState, ticket: Ticket, memory: Recollection, seconds_left: float | None) -> Assignment:
    lineage = state.lineage
    imports = (lineage.population.get(f"p{number}") for number in range(lineage.drawn["import"]))
    again = lineage.candidates.get(ticket.candidate)
    horizon = ticket.horizon if state.config.search.memory else 0
    return Assignment(
        ticket,
        tuple(lineage.candidates[id] for id in ticket.parents),
        lineage.candidates[ticket.rival],
        history=tuple(dict(_latest(lineage.attempts.history, horizon, _HISTORY)).values()),
        evidence=tuple(c for c in imports if c and ticket.varies_one_parent)[:MOST_EXHIBITS],
        attempts=again.outcome.attempts if again else (),
        seconds_left=seconds_left,
        parent_seconds=state.run_seconds.get(lineage.candidates[ticket.parents[0]].outcome.tree or ""),
        targets=tuple(target for id, target in lineage.aims.targets.items() if id not in lineage.aims.lost),
        memory=memory,
        hints=state.steering.hints_for_brief(ticket.hints),
        failed=lineage.candidates.get(ticket.mends or ""),
        recent=tuple(lineage.candidates[id] for id in _latest(lineage.proposed, horizon, _DOSSIERS)),
        patches=_patches(state, ticket),
        expected=state.behaviour.for_ticket(ticket),
    )


def _patches(state: RunState, ticket: Ticket) -> tuple[Patch, ...]:
    """The patches of the changes in `ticket.sides`, and of those that they were written on, oldest first."""
    changes = state.lineage.changes
    ids = frozenset().union(*(changes.stack_of(id) for side in ticket.sides for id in side))
    return tuple(map(changes.patch, changes.in_order(ids)))


def _latest(rows: Sequence[tuple[int, T]], horizon: int, most: int) -> tuple[T, ...]:
    known = bisect_left(rows, horizon, key=lambda row: row[0])
    return tuple(item for _, item in rows[max(0, known - most) : known])


def settle(state: RunState, strategy: Strategy, ticket: Ticket, outcome: Outcome) -> TicketSettled:
    lineage = state.lineage
    leader = lineage.leader
    if outcome.status != "accepted":
        return TicketSettled(ticket.id, outcome, leader)
    if ticket.kind == "stack":
        is_allowed = lineage.changes.removed.isdisjoint(ticket.sides[1])
        return TicketSettled(ticket.id, outcome, ticket.candidate if is_allowed else leader)
    needed = [*ticket.parents, ticket.candidate] if ticket.kind == "rematch" else ticket.parents
    removed = (id for id in needed if id not in lineage.population)
    if vetoed := next(removed, None) or state.hand_ins.vetoed_part(ticket, outcome):
        rejection = Rejection("vetoed", "veto", f"it builds on {vetoed}, which is vetoed")
        return TicketSettled(ticket.id, _turned_down(outcome, rejection), leader)
    *earlier, last = outcome.attempts
    # In ticket order a worker cannot see a duplicate that was still in flight, so check again here.
    identities = (last.tree, last.shape) if ticket.id == ticket.candidate else ()
    for identity in identities:
        if twin := lineage.attempts.trees.get(identity or ""):
            rejection = as_duplicate(twin[1], twin[2], exactly=identity == last.tree)
            return TicketSettled(ticket.id, _turned_down(outcome, rejection), leader)
    if not state.cases.val:
        outcome = replace(outcome, attempts=(*earlier, replace(last, measured=_in_figures(state, ticket, outcome))))
    candidate = replace(new_candidate(ticket, outcome), metrics=mean_metrics(outcome.samples) or ticket.estimate)
    decision = decide(strategy, state.population(), candidate, lineage.candidates[ticket.rival])
    if decision.is_undecided:
        return TicketSettled(ticket.id, replace(outcome, status="undecided"), leader)
    if decision.rejection:
        return TicketSettled(ticket.id, _turned_down(outcome, decision.rejection), leader)
    if decision.is_stone:
        return TicketSettled(ticket.id, replace(outcome, status="stepping-stone"), leader)
    if decision.leads and wins_a_tie(candidate, lineage.candidates[leader]):
        outcome = replace(outcome, reason=f"{outcome.reason}; it equals {leader}, and is simpler or cheaper")
    return TicketSettled(ticket.id, outcome, ticket.candidate if decision.leads else leader, decision.rematch)


def _in_figures(state: RunState, ticket: Ticket, outcome: Outcome) -> str:
    """A result as seats are told it. An exact one has all its digits, so that it compares with any other."""
    if ticket.yardsticks or not outcome.samples:
        return outcome.reason
    before = state.lineage.candidates[ticket.rival].metrics
    changes = (f"{name} {exact(before[name])} -> {exact(value)}" for name, value in outcome.samples[0].items())
    return f"{', '.join(changes)} against {ticket.rival}"


def _turned_down(outcome: Outcome, rejection: Rejection) -> Outcome:
    *earlier, last = outcome.attempts
    attempts = (*earlier, replace(last, rejection=rejection))
    scores = outcome.scores if rejection.status == "rejected-no-gain" else {}  # it may yet become a parent
    return replace(outcome, status=rejection.status, reason=rejection.reason, attempts=attempts, scores=scores)
