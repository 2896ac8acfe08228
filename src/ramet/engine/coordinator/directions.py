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
    in_order = state.config.search.order == "ticket"
    known = [entry for entry in state.directions.latest() if not (in_order and entry.settled is None)]
    for idea in state.backlog.waiting:
        direction = Direction("idea", idea.text, idea.text, target.place if target else None)
        # Another seat may have worked on the function that the idea names, unknown to the idea's author.
        unseen = [each.direction for each in known if each.ticket.id != idea.source and each.is_open_at(idea.horizon)]
        is_overtaken = any(other and directions.covers(direction, other) for other in unseen)
        if idea.target == (target.id if target else None) and not is_overtaken:
            return direction
    return None


def direct(state: RunState, ticket: Ticket, leads: Sequence[Direction]) -> tuple[dict[str, Direction], Teamwork]:
    """Return the directions that are newly chosen, by proposal, and what the ticket's brief is to say.

    `leads` are the directions that the profile and the findings of the ticket's parent suggest.
    """
    if state.config.search.order == "ticket":
        return _in_ticket_order(state, ticket, leads)
    log = state.directions
    open = log.entries(state.open)
    ended = [entry for entry in log.latest() if entry.ticket.id not in state.open]
    known = {entry.ticket.id: entry.direction for entry in (*ended, *open) if entry.direction}
    chosen = {}
    for entry in open:
        # Proposals with the same evidence are directed together, so that even the first can be told of the others.
        other = entry.ticket
        if other.id not in known and other.parents == ticket.parents and _sees_alike(state, other, ticket):
            given = [_given(state, other, id, direction, id in state.open) for id, direction in known.items()]
            chosen[other.id] = directions.choose(other, leads, given, is_alone=state.config.search.workers == 1)
            known[other.id] = chosen[other.id]
    others = tuple(known[id].text for id in state.open if id in known and id != ticket.id)
    return chosen, Teamwork(known[ticket.id], others)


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
            given = [_given(state, other, each.ticket.id, own, each.is_open_at(other.horizon)) for each, own in known]
            shared = [lead for lead in leads if lead.source == "profile" or _sees_alike(state, other, ticket)]
            direction = directions.choose(other, shared, given, is_alone=state.config.search.workers == 1)
        if direction is None:  # it ended before its seat was called
            continue
        known.append((entry, direction))
        if is_hidden and other.idea:
            others.append(direction.text)
        elif is_hidden and (direction.source == "profile" or _sees_alike(state, other, ticket)):
            others.append(f"Probably: {direction.text}")
    own = known[-1][1]
    return {} if entries[-1].direction else {ticket.id: own}, Teamwork(own, tuple(others))


def _given(state: RunState, ticket: Ticket, other: str, direction: Direction, is_open: bool) -> Given:
    return Given(direction, is_open, state.lineage.holds(ticket.parents[0], other))


def _sees_alike(state: RunState, one: Ticket, other: Ticket) -> bool:
    """Whether two proposals' briefs have the findings of the same cases and the same area."""
    slices = {seat.name: seat.slice for seat in state.config.seats}
    return set(one.minibatch) == set(other.minibatch) and slices.get(one.seat or "") == slices.get(other.seat or "")
