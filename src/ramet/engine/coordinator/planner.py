"""Drawing the next ticket: what it is for, and which comes first."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ramet.config.model import DEFAULT_PROPOSALS
from ramet.engine.coordinator.assembly import assembly_need
from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.costs import run_cost, sample_cost
from ramet.engine.coordinator.funding import Funding
from ramet.engine.coordinator.proposals import Proposal, Proposer
from ramet.engine.coordinator.tickets import TicketBuilder
from ramet.journal.state import RunState
from ramet.records.proof import Calibration
from ramet.records.ticket import BASELINE, Ticket
from ramet.search import seeds
from ramet.search.noise import FEWEST_COMPARISONS
from ramet.search.strategy import MOST_DUPLICATES_IN_A_ROW, Experiment, Merge, Recount, Restack, Room, Strategy

_MOST_FAULTS = 2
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
        self._tickets = TicketBuilder(state)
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
            counts = self._tickets.known_counts(self._lineage.changes.stack_of(ticket.rival), None)
        return replace(ticket, pairs=pairs, counts=counts)

    def _further_changes(self, room: Room, *, has_time: bool) -> Iterator[Ticket | None]:
        """Yield the next ticket of each call that has changes left to judge, or None if it should wait for budget.

        If the budget would not last for another such ticket, this one takes all the call's remaining changes.
        """
        state = self._state
        for progress in state.hand_ins.calls.values():
            is_busy = any(ticket.id in state.open for ticket in progress.further)
            if is_busy or not (ticket := self._tickets.further(progress, together=False)):
                continue
            left = room.pairs * 2 * sample_cost(self._config, self._cases)
            needed = 2 * self._funding.evaluations_for(ticket) + run_cost(self._config, self._cases)
            if left >= needed or not progress.waiting:
                yield ticket
            elif has_time and state.open:
                yield None
            else:
                yield self._tickets.further(progress, together=True)

    def _in_order_of_need(self, seats: Sequence[str], room: Room) -> Iterator[Ticket]:
        lineage = self._lineage
        running = {ticket.kind for ticket in self._state.open.values()}
        if lineage.contenders and "rematch" not in running:
            yield self._tickets.again("rematch", lineage.contenders[0], lineage.leader)
        if lineage.released:
            yield self._tickets.again(
                "release", lineage.released[0], lineage.candidates[lineage.released[0]].parents[0]
            )
        for earlier in self._state.imports[lineage.drawn["import"] :][:1]:
            if earlier.parent not in self._state.open:
                parent = earlier.parent if earlier.parent in lineage.population else BASELINE
                ticket = self._tickets.new("import", "import", (parent,))
                yield replace(ticket, tree=earlier.tree, origin=earlier.origin, summary=earlier.summary)
        if "import" in running:  # wait, so that the first proposals can build on the imported candidates
            return
        if self._state.parts.assembling:
            if not running:
                yield from self._assembly(seats, room)
            return
        measuring = self._measuring(room)
        # A stack that has its tree already becomes the leader at once, so the next proposal waits for it.
        is_lead_changing = any(ticket.kind == "stack" and ticket.tree for ticket in self._state.open.values())
        if is_lead_changing or (room.is_nearly_spent and not running.isdisjoint(("experiment", "stack"))):
            seats = ()
        proposals = map(self._tickets.proposal, self._proposer.choices(seats)) if seats else ()
        if self._proposer.portfolio_seats():  # in portfolio mode, proposals come before merges and experiments
            yield from chain(proposals, measuring)
        else:
            yield from chain(measuring, proposals)

    def _assembly(self, seats: Sequence[str], room: Room) -> Iterator[Ticket]:
        """Yield the ticket that joins all the dimensions' winners, if one is due, and then the strategy's choice."""
        if (need := assembly_need(self._state)) and not need.by_seat:
            yield self._tickets.new("merge", "assemble", need.parts)
        elif need:
            for seat in self._proposer.assemblers(seats):
                ticket = self._tickets.proposal(Proposal(seat, "assemble", need.parts))
                yield replace(ticket, mends=need.failed.id if need.failed else None)
        yield from self._chosen_by_strategy(replace(room, can_wait=False))

    def _measuring(self, room: Room) -> Iterator[Ticket]:
        """Yield the tickets that need no seat: the strategy's choice, then the leader's confirmation."""
        yield from self._chosen_by_strategy(room)
        if self._is_confirmation_due(room):
            leader = self._lineage.leader
            yield replace(self._tickets.new("confirm", "confirm", (leader,)), candidate=leader)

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
                yield self._tickets.merge((one, other, *more))
            case Experiment(one, other):
                yield self._tickets.experiment(one, other, room)
            case Recount(base, change):
                yield self._tickets.recount(base, change)
            case Restack() as restack:
                yield self._tickets.stack(restack)

    def _funded(self, ticket: Ticket) -> Ticket | None:
        """Return the ticket with its reservations, or None if the budget cannot cover it now."""
        funded, limit = self._funding.fund(ticket)
        self.obstacle = limit or self.obstacle
        return funded
