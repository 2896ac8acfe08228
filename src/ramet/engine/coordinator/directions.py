"""Giving each open proposal a direction of its own, and telling it those of the others."""

from collections.abc import Sequence

from ramet.journal.directions import Directed
from ramet.journal.state import RunState
from ramet.records.direction import Direction, Teamwork
from ramet.records.target import Target
from ramet.records.ticket import Ticket
from ramet.search import directions
from ramet.search.directions import Given

_TURNS = 3
"""If the profile or the findings give directions, one proposal in this many follows them although ideas wait."""


def next_idea(state: RunState, target: Target | None) -> Direction | None:
    """The idea that a proposal drawn now is to follow, if any."""
    if not state.backlog.waiting or (state.directions.has_leads and state.lineage.proposals % _TURNS == 0):
        return None
    at_work = [] if state.config.search.order == "ticket" else state.directions.entries(state.open)
    for idea in state.backlog.waiting:
        is_taken = any(directions.names_function_of(idea.text, entry.direction) for entry in at_work)
        if idea.target == (target.id if target else None) and not is_taken:
            return Direction("idea", idea.text, idea.text, target.place if target else None)
    return None


def being_judged(state: RunState) -> tuple[str, ...]:
    """The summaries of the changes that calls have handed in and that have no outcome yet."""
    further = [ticket.further for ticket in state.open.values() if ticket.further]
    changes = [work.alone or work.as_written for work in further]
    changes += [change for id in state.hand_ins.unjudged for change in state.hand_ins.calls[id].waiting]
    return tuple(change.summary for change in changes if change and change.summary)


def direct(state: RunState, ticket: Ticket, leads: Sequence[Direction]) -> tuple[dict[str, Direction], Teamwork]:
    """Return the directions that are newly chosen, by proposal, and what the ticket's brief is to say.

    `leads` are the directions that the profile and the findings of the ticket's parent suggest.
    """
    if state.config.search.order == "ticket":
        return _in_ticket_order(state, ticket, leads)
    at_work = state.directions.entries(state.open)
    ended = [entry for entry in state.directions.latest() if entry.ticket.id not in state.open]
    known = [(entry, entry.direction) for entry in (*ended, *at_work) if entry.direction]
    chosen = {}
    for entry in at_work:
        # Proposals with the same evidence are directed together, so that even the first can be told of the others.
        other = entry.ticket
        if entry.direction is None and other.parents == ticket.parents and _sees_alike(state, other, ticket):
            chosen[other.id] = _choose(state, other, leads, known, state.lineage.settled)
            known.append((entry, chosen[other.id]))
    current = {entry.ticket.id: direction for entry, direction in known if entry.ticket.id in state.open}
    own = current.pop(ticket.id)
    return chosen, Teamwork(own, (*(direction.text for direction in current.values()), *ticket.being_judged))


def _in_ticket_order(
    state: RunState, ticket: Ticket, leads: Sequence[Direction]
) -> tuple[dict[str, Direction], Teamwork]:
    """Here a worker must not learn what an open proposal has chosen, so it works that out from its own leads."""
    entries = state.directions.latest(ticket.id)
    known: list[tuple[Directed, Direction]] = []
    others = []
    for entry in entries:
        other = entry.ticket
        is_hidden = entry.is_open_at(ticket.horizon) and other.id != ticket.id
        direction = other.idea if is_hidden else entry.direction
        if direction is None and (is_hidden or other.id == ticket.id):
            shared = [lead for lead in leads if lead.source == "profile" or _sees_alike(state, other, ticket)]
            direction = _choose(state, other, shared, known, other.horizon)
        if direction is None:  # it ended before its seat was called
            continue
        known.append((entry, direction))
        if is_hidden and other.idea:
            others.append(direction.text)
        elif is_hidden and (direction.source == "profile" or _sees_alike(state, other, ticket)):
            others.append(f"Probably: {direction.text}")
    own = known[-1][1]
    return {} if entries[-1].direction else {ticket.id: own}, Teamwork(own, (*others, *ticket.being_judged))


def _choose(
    state: RunState, ticket: Ticket, leads: Sequence[Direction], known: list[tuple[Directed, Direction]], horizon: int
) -> Direction:
    """Choose a ticket's direction, as things stood when `horizon` tickets had been settled."""
    given = []
    for entry, direction in known:
        if entry.is_open_at(horizon):
            given.append(Given(direction, is_open=True, is_in_parent=False))
        else:
            is_in_parent = state.lineage.holds(ticket.parents[0], entry.ticket.id)
            given.append(Given(direction, is_open=False, is_in_parent=is_in_parent, said=entry.said))
    return directions.choose(ticket, leads, given, is_alone=state.config.search.workers == 1)


def _sees_alike(state: RunState, one: Ticket, other: Ticket) -> bool:
    """Whether two proposals' briefs have the findings of the same cases and the same area."""
    slices = {seat.name: seat.slice for seat in state.config.seats}
    return set(one.minibatch) == set(other.minibatch) and slices.get(one.seat or "") == slices.get(other.seat or "")
