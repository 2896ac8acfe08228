"""Resuming a run whose git store may be damaged, for example by a power cut."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from ramet.engine.live_state import LiveState
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.candidate import Candidate
from ramet.records.damage import StateDamaged
from ramet.records.steps import Call
from ramet.records.ticket import BASELINE, Ticket
from ramet.workspace.git.store import Store


def require_sound_baseline(store: Store, state: RunState) -> None:
    """Delete damaged objects, so that they can be stored again. Raise StateDamaged if the baseline is unreadable."""
    store.reader.discard_damaged()
    baseline = state.started.baseline
    try:
        for tree in filter(None, {state.origin.tree, baseline.tree, baseline.private_tree}):
            store.verify(tree)
        store.commit(state.origin.tree, (), "baseline")
        store.reader.verify([baseline.commit])
    except StateDamaged as damage:
        run = state.started.run
        raise StateDamaged(
            f"Run {run} cannot go on, because its copy of your files cannot be read. {damage.cause}",
            f"Start again with `ramet run`. To keep a candidate that can still be read, add `--parent {run}:ID`. "
            "A branch that the run delivered is unharmed.",
        ) from None


def drop_unreadable(store: Store, live: LiveState) -> None:
    """Drop the candidates, tickets and waiting changes whose files cannot be read, together with their descendants.

    If the files of a dropped leader or of an unmeasured edit can still be read, they are submitted again.
    """
    state = live.state
    lineage = state.lineage
    is_sound = cache(partial(_is_sound, store, state.started.baseline.tree))
    unreadable = [
        candidate.id
        for candidate in (*lineage.population.values(), *lineage.rejected.values())
        if candidate.id != BASELINE
        and not (all(map(is_sound, _trees_of(state, candidate))) and _has_commit(store, state, candidate))
    ]
    lost = [id for id in lineage.population if any(lineage.holds(id, other) for other in unreadable)]
    lost += [id for id in unreadable if id in lineage.rejected]
    tickets = [
        ticket
        for ticket in (*state.open.values(), *state.faulted.values())
        if {*ticket.parents, ticket.rival, ticket.candidate}.intersection(lost)
        or not all(map(is_sound, _edits_of(state, ticket)))
    ]
    calls = {id: call.trees for id, call in state.hand_ins.calls.items() if not all(map(is_sound, call.trees))}
    if not lost and not tickets and not calls:
        return
    salvage = {ticket.candidate: tree for ticket in tickets for tree in _edits_of(state, ticket)}
    if lineage.leader in lost:
        salvage[lineage.leader] = lineage.candidates[lineage.leader].tree
    salvage = {id: tree for id, tree in salvage.items() if is_sound(tree)}

    further = (f"some further changes of {id}" for id in calls)
    names = ", ".join(dict.fromkeys([*lost, *(ticket.candidate for ticket in tickets), *further]))
    notice = f"The run's store is damaged, as can happen in a power cut. The run goes on without {names}."
    if salvage:
        notice += f" The files of {', '.join(salvage)} can still be read, and are entered again."
    if branches := [proof.branch for proof in state.proofs if proof.branch and proof.plan.candidate in lost]:
        notice += f" The branch {branches[-1]} is unharmed."
    handed_in = sorted(tree for trees in calls.values() for tree in trees if not is_sound(tree))
    live.record(events.FoundUnreadable(tuple(lost), tuple(ticket.id for ticket in tickets), tuple(handed_in)))
    for id, tree in salvage.items():
        live.record(events.Submitted(events.EarlierParent(f"{state.started.run}:{id}", tree)))
    live.record(events.Notice(notice))


def _is_sound(store: Store, baseline: str, tree: str) -> bool:
    try:
        store.verify(tree, without=baseline)
    except StateDamaged:
        return False
    return True


def _has_commit(store: Store, state: RunState, candidate: Candidate) -> bool:
    """Whether the candidate's commit exists. A missing one is recreated from its tree and parents."""
    with suppress(StateDamaged):
        store.reader.verify([candidate.commit])
        return True
    with suppress(StateDamaged):
        parents = [state.lineage.candidates[id].commit for id in candidate.parents]
        return store.commit(candidate.tree, parents, candidate.id) == candidate.commit
    return False


def _trees_of(state: RunState, candidate: Candidate) -> Iterator[str]:
    yield candidate.tree
    for proof in state.proofs:
        if proof.trim and proof.plan.candidate == candidate.id and (proof.improved or not proof.complete):
            yield proof.trim.tree


def _edits_of(state: RunState, ticket: Ticket) -> Iterator[str]:
    """The trees that a ticket would replay, oldest first."""
    if ticket.further and ticket.further.alone:
        yield ticket.further.alone.before
    if ticket.tree:
        yield ticket.tree
    for step in state.steps[ticket.id].values():
        if isinstance(step, Call) and step.tree:
            yield step.tree
            yield from (change.tree for change in step.changes)
