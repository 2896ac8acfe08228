"""Drawing the next ticket: what it is for, and which comes first."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from ramet.config.model import DEFAULT_PROPOSALS
from ramet.config.seat import SeatConfig
from ramet.engine.coordinator.assembly import assembly_need
from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.costs import run_cost, sample_cost, sample_size
from ramet.engine.coordinator.directions import being_judged, next_idea
from ramet.engine.coordinator.funding import Funding
from ramet.engine.coordinator.proposals import Proposal, Proposer
from ramet.journal.hand_ins import CallInProgress
from ramet.journal.state import RunState
from ramet.records.change import Stack
from ramet.records.proof import Calibration
from ramet.records.ticket import BASELINE, Kind, Operator, Ticket
from ramet.search import pairing, seeds
from ramet.search.noise import FEWEST_COMPARISONS
from ramet.search.strategy import MOST_DUPLICATES_IN_A_ROW, Experiment, Merge, Recount, Restack, Room, Strategy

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
_MOST_FAULTS = 2
_IDEAS_SHOWN = 8
CLOSING_SHARE = 0.25
"""Under noise, this share of the search's evaluations is kept for measuring the changes that have been made."""


class Planner:
    """Turns what the strategy and the user want into tickets that the budget can cover."""

    def __init__(self, state: RunState, strategy: Strategy, budget: Allowance, retired: Collection[str]) -> None:
        assert state.calibration is not None
        self._strategy = strategy
        self._state = state
        self._budget = budget
        self._config = state.config
        self._lineage = state.lineage
        self._cases = state.cases
        self._funding = Funding(state, budget)
        self._proposer = Proposer(state, strategy, retired)
        self.obstacle = ""
        """The name of the limit that stopped the last draw."""

    @property
    def _calibration(self) -> Calibration:
        assert self._state.calibration is not None
        return self._state.calibration

    def draw(self, seats: Sequence[str], *, has_time: bool = True, seats_are_held: bool = False) -> Ticket | None:
        """Return the first ticket that the budget can cover, or None.

        The changes that calls have handed in come first, then rematches, releases and imports, then the strategy's
        measurements, then a proposal for `seats`.
        If no more proposals will come, the strategy is asked once more, so that it can finish its measuring.
        """
        exhausted = self._exhausted()
        self.obstacle = exhausted or ("targets" if has_time else "minutes")
        room = self._room(has_time=has_time)
        for ticket in self._further_changes(room, has_time=has_time):
            if ticket and (funded := self._funded(self._with_pairs(ticket, room))):
                return funded
            if self._state.open:  # what they have reserved and do not spend goes to this change first
                return None
        for ticket in self._wanted(seats if has_time and not exhausted else (), room):
            if funded := self._funded(ticket):
                return funded
            if ticket.kind == "rematch":
                break
        awaited = any(ticket.kind != "experiment" for ticket in self._state.open.values())
        if awaited or (seats_are_held and not exhausted):
            return None
        obstacle = self.obstacle
        closing = self._measuring(replace(room, proposals=0, can_wait=False))
        funded = next(filter(None, map(self._funded, closing)), None)
        self.obstacle = obstacle
        return funded

    def _room(self, *, has_time: bool) -> Room:
        state = self._state
        budget = self._budget
        evaluations = budget.evaluations_left()
        if price := self._calibration.usd_per_case:
            evaluations = min(evaluations, budget.usd_left() / price)
        pairs = max(0.0, evaluations) / (2 * sample_cost(self._config, self._cases))
        is_noisy = not self._calibration.deterministic
        if not has_time or (is_noisy and state.steering.halt == "conclude" and self._is_every_change_measured()):
            pairs = 0
        room = Room(
            pairs, None, is_noisy and budget.share_left() < CLOSING_SHARE, is_noisy and self._funding.can_fall_short
        )
        # With a time limit the search may end at any proposal, so no measuring is saved for the last.
        has_merge_seat = any(seat.role == "merge" for seat in self._config.seats)  # it takes what git has tried
        room = replace(room, can_wait=not budget.limits.minutes and not has_merge_seat)
        if (limit := budget.limits.proposals) is None or (is_noisy and budget.limits.minutes):
            return room
        under_way = sum(bool(ticket.seat) for ticket in state.open.values()) if is_noisy else 0
        return replace(room, proposals=max(0, limit - state.proposals) + under_way)

    def _is_every_change_measured(self) -> bool:
        """Whether there are enough pairs to choose a stack at all, which is what `stop --prove` waits for."""
        pool = self._state.pool()
        usable = pool.constraints.needs
        enough = (pool.times_compared(id) >= (1 if pool.is_timed_alone(id) else FEWEST_COMPARISONS) for id in usable)
        return len(pool.pairs) >= len(usable) and all(enough)

    def _exhausted(self) -> str | None:
        patience = self._config.search.patience
        if not self._state.has_proposals_left:
            return "proposals"
        if self._state.unmetered >= DEFAULT_PROPOSALS:
            return "unmetered"
        if self._state.steering.halt == "conclude":
            return "request"
        if self._lineage.duplicates_in_a_row >= MOST_DUPLICATES_IN_A_ROW:
            return "duplicates"
        return "patience" if patience and self._lineage.plateau >= patience else None

    def _wanted(self, seats: Sequence[str], room: Room) -> Iterator[Ticket]:
        return (self._with_pairs(ticket, room) for ticket in self._in_order_of_need(seats, room))

    def _with_pairs(self, ticket: Ticket, room: Room) -> Ticket:
        """Under noise, add how a ticket's new candidate is compared with its rival."""
        if not ticket.yardsticks or ticket.sides:
            return ticket
        # A candidate gets at least one pair if no seat wrote it, or if `max_cost_ratio` must be checked.
        fewest = int(not ticket.author or self._config.evaluator.max_cost_ratio is not None)
        pairs = max(fewest, self._strategy.pairs(self._state.population(), room))
        counts: tuple[float | None, ...] = ()
        if ticket.kind in ("proposal", "further", "import", "release"):
            counts = self._known_counts(self._lineage.changes.stack_of(ticket.rival), None)
        return replace(ticket, pairs=pairs, counts=counts)

    def _further_changes(self, room: Room, *, has_time: bool) -> Iterator[Ticket | None]:
        """Yield the next ticket of each call that has changes left to judge, or None if it should wait for budget.

        If the budget would not last for another such ticket, this one takes all the call's remaining changes.
        """
        state = self._state
        for progress in state.hand_ins.calls.values():
            is_busy = any(ticket.id in state.open for ticket in progress.further)
            if is_busy or not (ticket := self._further(progress, together=False)):
                continue
            left = room.pairs * 2 * sample_cost(self._config, self._cases)
            needed = 2 * self._funding.evaluations_for(ticket) + run_cost(self._config, self._cases)
            if left >= needed or not progress.waiting:
                yield ticket
            elif has_time and state.open:
                yield None
            else:
                yield self._further(progress, together=True)

    def _further(self, progress: CallInProgress, *, together: bool) -> Ticket | None:
        found = progress.next_work(self._lineage, self._state.goals, together=together)
        if found is None:
            return None
        parent, work = found
        proposal = progress.proposal
        aim = proposal.target.id if proposal.target else None
        return replace(
            self._ticket("further", proposal.operator, (parent,), aim=aim, id=progress.next_id),
            number=proposal.number,
            further=work,
            tree=work.call.changes[work.done - 1].tree,
            target=proposal.target,
            move=proposal.move,
            minibatch=proposal.minibatch,
            first_slice=proposal.first_slice,
        )

    def _in_order_of_need(self, seats: Sequence[str], room: Room) -> Iterator[Ticket]:
        lineage = self._lineage
        running = {ticket.kind for ticket in self._state.open.values()}
        if lineage.contenders and "rematch" not in running:
            yield self._again("rematch", lineage.contenders[0], lineage.leader)
        if lineage.released:
            yield self._again("release", lineage.released[0], lineage.candidates[lineage.released[0]].parents[0])
        for earlier in self._state.imports[lineage.drawn["import"] :][:1]:
            if earlier.parent not in self._state.open:
                parent = earlier.parent if earlier.parent in lineage.population else BASELINE
                ticket = self._ticket("import", "import", (parent,))
                yield replace(ticket, tree=earlier.tree, origin=earlier.origin, summary=earlier.summary)
        if "import" in running:  # wait, so that the first proposals can build on the imported candidates
            return
        if self._state.parts.assembling:
            yield from () if running else self._assembly(seats, room)
            return
        measuring = self._measuring(room)
        # A stack that has its tree already becomes the leader at once, so the next proposal waits for it.
        is_lead_changing = any(ticket.kind == "stack" and ticket.tree for ticket in self._state.open.values())
        if is_lead_changing or (room.is_nearly_spent and not running.isdisjoint(("experiment", "stack"))):
            seats = ()
        proposals = map(self._proposal, self._proposer.choices(seats)) if seats else ()
        if self._proposer.portfolio_seats():  # in portfolio mode, proposals come before merges and experiments
            yield from chain(proposals, measuring)
        else:
            yield from chain(measuring, proposals)

    def _assembly(self, seats: Sequence[str], room: Room) -> Iterator[Ticket]:
        """Yield the ticket that joins all the dimensions' winners, if one is due, and then the strategy's choice."""
        if (need := assembly_need(self._state)) and not need.by_seat:
            yield self._ticket("merge", "assemble", need.parts)
        elif need:
            for seat in self._proposer.assemblers(seats):
                ticket = self._proposal(Proposal(seat, "assemble", need.parts))
                yield replace(ticket, mends=need.failed.id if need.failed else None)
        yield from self._chosen_by_strategy(replace(room, can_wait=False))

    def _proposal(self, proposal: Proposal) -> Ticket:
        number = self._lineage.proposals
        search = self._config.search
        val = self._cases.val
        is_exact = self._calibration.deterministic
        aim = proposal.target.id if proposal.target else None
        ticket = replace(
            self._ticket("proposal", proposal.operator, proposal.parents, aim=aim),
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

    def _measuring(self, room: Room) -> Iterator[Ticket]:
        """Yield the tickets that need no seat: the strategy's choice, then the leader's confirmation."""
        yield from self._chosen_by_strategy(room)
        if self._is_confirmation_due(room):
            leader = self._lineage.leader
            yield replace(self._ticket("confirm", "confirm", (leader,)), candidate=leader)

    def _is_confirmation_due(self, room: Room) -> bool:
        """Whether to run the leader on a second seed now, to see whether it has brought noise.

        One such run vouches for every change that the leader holds, so it is saved up unless it takes only a few cases.
        """
        state = self._state
        lineage = self._lineage
        if not self._calibration.deterministic or state.is_on_trust or lineage.leader in lineage.confirmed:
            return False
        if any(ticket.kind in ("confirm", "merge") for ticket in state.open.values()):
            return False
        if any(proof.plan.candidate == lineage.leader for proof in state.proofs):
            return False
        return bool(self._cases) or room.is_batch_due(lineage.drawn["confirm"], lineage.proposals)

    def _chosen_by_strategy(self, room: Room) -> Iterator[Ticket]:
        state = self._state
        running = Counter(ticket.kind for ticket in state.open.values())
        is_busy = running["merge"] or running["rematch"] or running["stack"]
        if is_busy or running["experiment"] >= self._config.evaluator.parallel:
            return
        if sum(bool(ticket.sides) for ticket in state.faulted.values()) >= _MOST_FAULTS:
            return
        rng = seeds.generator(self._config.search.seed, "measure", self._lineage.drawn["experiment"])
        match self._strategy.measure_next(state.population(), room, rng):
            case Merge(one, other, more):
                yield self._merge((one, other, *more))
            case Experiment(one, other):
                ticket = self._ticket("experiment", "experiment", (BASELINE,))
                yield replace(ticket, sides=self._sides(one, other), pairs=self._pairs_per_build(room))
            case Recount(base, change):
                ticket = self._ticket("experiment", "experiment", (BASELINE,))
                sides = (base, base | {change})
                yield replace(ticket, sides=self._sides(*sides), pairs=0, counts=self._known_counts(*sides))
            case Restack() as restack:
                yield self._stack(restack)

    def _known_counts(self, *sides: Stack | None) -> tuple[float | None, ...]:
        """The value for `Ticket.counts`. A side is None if a seat has yet to write it."""
        guide = self._calibration.guide
        if guide is None or guide.meter != "instructions":
            return ()
        known: dict[Stack | None, float] = {frozenset(): guide.baseline}
        known.update(self._lineage.changes.instructions.items())
        if self._config.search.executor != "threads":  # counts from different machines do not compare
            known = {}
        return tuple(map(known.get, sides))

    def _pairs_per_build(self, room: Room) -> int:
        """How many pairs an experiment runs on one build: more if the build is slow, but one in ticket order."""
        calibration = self._calibration
        if not self._config.evaluator.build or self._config.search.order == "ticket":
            return 1
        run_seconds = calibration.seconds_per_case * sample_cost(self._config, self._cases)
        worthwhile = math.sqrt(calibration.gate_seconds / run_seconds)
        # Under a limit on evaluations, each pair should test new combinations.
        return 1 if math.isfinite(room.pairs) else max(1, min(_MOST_PAIRS_PER_BUILD, int(worthwhile)))

    def _stack(self, restack: Restack) -> Ticket:
        lineage = self._lineage
        ticket = replace(
            self._ticket("stack", "stack", (BASELINE,), rival=lineage.leader),
            sides=self._sides(lineage.leading_stack, restack.changes),
            pairs=restack.pairs,
            estimate=self._state.pool().predict(restack.changes),
        )
        for candidate in lineage.population.values():
            if lineage.changes.stack_of(candidate.id) == restack.changes:
                return replace(ticket, candidate=candidate.id, tree=candidate.tree, pairs=0)
        return ticket

    def _sides(self, *stacks: Stack) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(self._lineage.changes.in_order(stack)) for stack in stacks)

    def _merge(self, group: Sequence[str]) -> Ticket:
        targets = {self._lineage.candidates[id].target for id in group}
        ticket = self._ticket("merge", "synergy" if len(targets - {None}) > 1 else "merge", group)
        if len(self._cases.selection[1]) <= 5 or ticket.yardsticks or ticket.is_batch_merge:
            return ticket
        one, other = (self._lineage.candidates[id] for id in ticket.parents)
        rng = seeds.generator(ticket.seed)
        return replace(ticket, first_slice=pairing.discriminating_cases(one, other, self._state.goals, rng))

    def _again(self, kind: Literal["rematch", "release"], id: str, rival: str) -> Ticket:
        candidate = self._lineage.candidates[id]
        return replace(self._ticket(kind, kind, candidate.parents, rival), candidate=id, tree=candidate.tree)

    def _ticket(
        self,
        kind: Kind,
        operator: Operator,
        parents: Sequence[str],
        rival: str | None = None,
        aim: str | None = None,
        id: str | None = None,
    ) -> Ticket:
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

    def _funded(self, ticket: Ticket) -> Ticket | None:
        """Return the ticket with its reservations, or None if the budget cannot cover it now."""
        funded, limit = self._funding.fund(ticket)
        self.obstacle = limit or self.obstacle
        return funded
