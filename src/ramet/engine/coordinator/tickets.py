"""Filling in a ticket of each kind, once the planner has chosen what it is for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ramet.config.seat import SeatConfig
from ramet.engine.coordinator.costs import sample_cost, sample_size
from ramet.engine.coordinator.directions import being_judged, next_idea
from ramet.engine.coordinator.proposals import Proposal
from ramet.journal.hand_ins import CallInProgress
from ramet.journal.state import RunState
from ramet.records.change import Stack
from ramet.records.proof import Calibration
from ramet.records.ticket import BASELINE, Kind, Operator, Ticket
from ramet.search import pairing, seeds
from ramet.search.strategy import Restack, Room

_PREFIXES = {
    "proposal": "c",
    "merge": "m",
    "import": "p",
    "rematch": "r",
    "release": "q",
    "experiment": "x",
    "stack": "s",
    "confirm": "v",
}
_MOST_PAIRS_PER_BUILD = 8
_IDEAS_SHOWN = 8


class TicketBuilder:
    """Builds tickets from the run's state. They have no reservations yet."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._config = state.config
        self._lineage = state.lineage
        self._cases = state.cases

    def new(
        self,
        kind: Kind,
        operator: Operator,
        parents: Sequence[str],
        rival: str | None = None,
        aim: str | None = None,
        id: str | None = None,
    ) -> Ticket:
        """A ticket with the fields that every kind has. `aim` is the id of its target."""
        lineage = self._lineage
        goals = self._state.goals
        id = id or f"{_PREFIXES[kind]}{lineage.drawn[kind]}"
        generation = 1 + max(lineage.candidates[parent].generation for parent in parents)
        label = f"gen-{generation}/{aim or 'all'}/{operator}"
        best_first = sorted(
            parents, key=lambda id: (id == lineage.leader, goals.rank(lineage.candidates[id].metrics)), reverse=True
        )
        rival = lineage.nearest_gain(rival or best_first[0])
        return Ticket(
            id,
            id,
            operator,
            tuple(best_first),
            rival,
            generation,
            label=f"{label}-{lineage.labels[label] + 1}",
            seed=seeds.derive(self._config.search.seed, "ticket", id),
            horizon=lineage.settled,
            yardsticks=self._state.noise_scales(),
            sample_size=sample_size(self._config, self._cases),
            estimate={} if self._calibration.deterministic else self._state.metrics(rival),
            to_beat=self._state.metrics(lineage.leader),
        )

    def proposal(self, proposal: Proposal) -> Ticket:
        number = self._lineage.proposals
        search = self._config.search
        val = self._cases.val
        is_exact = self._calibration.deterministic
        aim = proposal.target.id if proposal.target else None
        ticket = replace(
            self.new("proposal", proposal.operator, proposal.parents, aim=aim),
            number=number,
            seat=proposal.seat,
            target=proposal.target,
            move=proposal.move,
            plateau=proposal.plateau,
            angle=proposal.angle,
            hints=len(self._state.steering.sent_hints),
            minibatch=self._minibatch(number),
            first_slice=val[: search.val_slice] if search.val_slice < len(val) and is_exact else (),
        )
        return self._with_teamwork(ticket, self._config.seat(proposal.seat))

    def further(self, progress: CallInProgress, *, together: bool) -> Ticket | None:
        found = progress.next_work(self._lineage, self._state.goals, together=together)
        if found is None:
            return None
        parent, work = found
        proposal = progress.proposal
        aim = proposal.target.id if proposal.target else None
        return replace(
            self.new("further", proposal.operator, (parent,), aim=aim, id=progress.next_id),
            number=proposal.number,
            further=work,
            tree=work.call.changes[work.done - 1].tree,
            target=proposal.target,
            move=proposal.move,
            minibatch=proposal.minibatch,
            first_slice=proposal.first_slice,
        )

    def merge(self, group: Sequence[str]) -> Ticket:
        targets = {self._lineage.candidates[id].target for id in group}
        ticket = self.new("merge", "synergy" if len(targets - {None}) > 1 else "merge", group)
        if len(self._cases.selection[1]) <= 5 or ticket.yardsticks or ticket.is_batch_merge:
            return ticket
        one, other = (self._lineage.candidates[id] for id in ticket.parents)
        rng = seeds.generator(ticket.seed)
        return replace(ticket, first_slice=pairing.discriminating_cases(one, other, self._state.goals, rng))

    def again(self, kind: Literal["rematch", "release"], id: str, rival: str) -> Ticket:
        """A ticket that measures an earlier candidate again."""
        candidate = self._lineage.candidates[id]
        return replace(self.new(kind, kind, candidate.parents, rival), candidate=id, tree=candidate.tree)

    def stack(self, restack: Restack) -> Ticket:
        lineage = self._lineage
        ticket = replace(
            self.new("stack", "stack", (BASELINE,), rival=lineage.leader),
            sides=self._sides(lineage.leading_stack, restack.changes),
            pairs=restack.pairs,
            estimate=self._state.pool().predict(restack.changes),
        )
        for candidate in lineage.population.values():
            if lineage.changes.stack_of(candidate.id) == restack.changes:
                return replace(ticket, candidate=candidate.id, tree=candidate.tree, pairs=0)
        return ticket

    def experiment(self, one: Stack, other: Stack, room: Room) -> Ticket:
        ticket = self.new("experiment", "experiment", (BASELINE,))
        return replace(ticket, sides=self._sides(one, other), pairs=self._pairs_per_build(room))

    def recount(self, base: Stack, change: str) -> Ticket:
        ticket = self.new("experiment", "experiment", (BASELINE,))
        sides = (base, base | {change})
        return replace(ticket, sides=self._sides(*sides), pairs=0, counts=self.known_counts(*sides))

    def known_counts(self, *sides: Stack | None) -> tuple[float | None, ...]:
        """The value for `Ticket.counts`. A side is None if a seat has yet to write it."""
        guide = self._calibration.guide
        if guide is None or guide.meter != "instructions":
            return ()
        known: dict[Stack | None, float] = {frozenset(): guide.baseline}
        known.update(self._lineage.changes.instructions.items())
        if not self._config.search.is_local:  # counts from different machines do not compare
            known = {}
        return tuple(map(known.get, sides))

    def _with_teamwork(self, ticket: Ticket, seat: SeatConfig) -> Ticket:
        """Add a direction, the backlog and leave to hand in several changes, if the task and the seat allow that."""
        state = self._state
        if not ticket.varies_one_parent or state.seat_info[seat.name].works_on != "anything":
            return ticket
        ticket = replace(ticket, takes_several=not seat.activation)  # a call has only one sign of activation
        if seat.role != "author":
            return ticket
        ticket = replace(ticket, is_directed=True, being_judged=being_judged(state))
        if not self._config.search.memory:
            return ticket
        has_approach = ticket.move is not None or ticket.angle is not None
        idea = None if has_approach else next_idea(state, ticket.target)
        backlog = [each.text for each in state.backlog.waiting if idea is None or each.text != idea.text]
        return replace(ticket, idea=idea, backlog=tuple(backlog[:_IDEAS_SHOWN]))

    def _minibatch(self, number: int) -> tuple[str, ...]:
        """The train cases for proposal `number`: a minibatch, plus every case for a suite that failed to load."""
        search = self._config.search
        drawn = seeds.minibatch(self._cases.train, search.minibatch, number, search.seed)
        unloaded = [case for case in self._cases.unloaded if case in self._cases.train and case not in drawn]
        return (*drawn, *unloaded)

    def _pairs_per_build(self, room: Room) -> int:
        """How many pairs an experiment runs on one build: more if the build is slow, but one in ticket order."""
        calibration = self._calibration
        if not self._config.evaluator.build or self._config.search.order == "ticket":
            return 1
        run_seconds = calibration.seconds_per_case * sample_cost(self._config, self._cases)
        worthwhile = math.sqrt(calibration.gate_seconds / run_seconds)
        # Under a limit on evaluations, each pair should test new combinations.
        return 1 if math.isfinite(room.pairs) else max(1, min(_MOST_PAIRS_PER_BUILD, int(worthwhile)))

    def _sides(self, *stacks: Stack) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(self._lineage.changes.in_order(stack)) for stack in stacks)

    @property
    def _calibration(self) -> Calibration:
        assert self._state.calibration is not None
        return self._state.calibration
