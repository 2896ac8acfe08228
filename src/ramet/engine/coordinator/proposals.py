"""Choosing the seat, operator, parents and target of the next proposal."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from ramet.journal.state import RunState
from ramet.records.target import Target
from ramet.records.ticket import BASELINE, Move, Operator
from ramet.search import allocation, pairing, portfolio, seeds, targeting
from ramet.search.frontier import Frontier
from ramet.search.strategy import Strategy

_MOST_IN_A_UNION = 4
_PROPOSALS_PER_UNION = 3


@dataclass(frozen=True)
class Proposal:
    """What one seat is to be asked for, before a budget is attached to it."""

    seat: str
    operator: Operator
    parents: tuple[str, ...]
    target: Target | None = None
    move: Move | None = None
    plateau: int = 0
    angle: int | None = None


class Proposer:
    """Matches seats, targets and the user's steering with the strategy's choice of parent and operator."""

    def __init__(self, state: RunState, strategy: Strategy, retired: Collection[str]) -> None:
        self._strategy = strategy
        self._retired = retired
        self._state = state
        self._config = state.config
        self._lineage = state.lineage

    def choices(self, seats: Sequence[str]) -> Iterator[Proposal]:
        """The proposals that could be made now, the most wanted first."""
        frontier = self._state.frontier()
        for seat in self._with_role("solo", seats):
            if not self._lineage.records[seat].drawn:
                yield Proposal(seat, "mutate", (self._start(),))
        if first_parent := self._favourite() or (self._start() if self._in_first_population() else None):
            for seat in self._by_allocation(self._with_role("author", seats)):
                yield from self._variation(seat, first_parent)
            return
        # The other seats' proposals follow, in case no portfolio seat can be called or paid.
        for seat in self._in_turn([seat for seat in self.portfolio_seats() if seat in seats]):
            yield from self._variation(seat, self._own_best(seat))
        for seat in self._in_turn(self._with_role("merge", seats)):
            if group := self._group_to_unite(frontier):
                yield self._combination(seat, group)
        for seat in self._by_allocation(self._with_role("author", seats)):
            if (pair := self._conflict(frontier)) and self._state.seat_info[seat].works_on == "anything":
                yield self._combination(seat, pair)
            else:
                parent = self._strategy.parent(self._state.population(), self._rng("parent"))
                yield from self._variation(seat, parent)

    def assemblers(self, seats: Sequence[str]) -> list[str]:
        ranked = [*self._with_role("merge", seats), *self._by_allocation(self._with_role("author", seats))]
        return [seat for seat in ranked if self._state.seat_info[seat].works_on == "anything"]

    def _in_first_population(self) -> bool:
        return self._lineage.proposals < self._config.search.population

    def _favourite(self) -> str | None:
        """After `ramet continue`: the best of the chosen candidate and the candidates proposed since."""
        steering = self._state.steering
        lineage = self._lineage
        if steering.favourite not in lineage.population or lineage.proposals not in steering.favoured:
            return None
        is_exact = not self._state.noise_scales()  # a stone's child can beat the stone without being a gain
        line = [lineage.population[steering.favourite]]
        for c in (*lineage.population.values(), *lineage.rejected.values()):
            if c.ticket in steering.favoured and (is_exact or c.outcome.gained):
                line.append(c)
        return max(line, key=lambda candidate: self._state.goals.rank(candidate.metrics)).id

    def portfolio_seats(self) -> list[str]:
        search = self._config.search
        records = self._lineage.records
        if not search.portfolio:
            return []
        weights = {seat.name: seat.weight or 1.0 for seat in self._config.seats if seat.role == "author"}
        working = {name: records[name] for name in weights if name not in self._retired}
        limits = self._config.budget.or_default()
        return portfolio.seats_with_room(working, weights, search.portfolio, limits, search.workers)

    def _with_role(self, role: str, seats: Sequence[str]) -> list[str]:
        return [name for name in seats if self._config.seat(name).role == role]

    def _in_turn(self, seats: Sequence[str]) -> list[str]:
        records = {name: self._lineage.records[name] for name in seats}
        return allocation.by_weight(records, {name: self._config.seat(name).weight or 1.0 for name in seats})

    def _by_allocation(self, seats: Sequence[str]) -> list[str]:
        if self._config.allocation != "bandit":
            return self._in_turn(seats)
        records = {name: self._lineage.records[name] for name in seats}
        return allocation.by_promise(records, self._rng("seat"), use_clock=self._config.search.order == "arrival")

    def _variation(self, seat: str, parent: str) -> Iterator[Proposal]:
        """Yield a proposal to change one parent, unless every target is frozen."""
        search = self._config.search
        aims = self._lineage.aims
        works_on = self._state.seat_info[seat].works_on
        target = None
        misses = self._plateau()
        if len(aims.targets) > len(aims.removed) and works_on != "its-own-choice":
            if not aims.active:
                return
            id = targeting.choose_target(aims.active, self._rng("target"), by_gain=search.aim, busy=self._busy())
            target = aims.targets[id]
            misses = max(misses, aims.standings[id].misses)
        # A ticket without a target may restructure anyway, so it gets a named move only on a plateau.
        may_restructure = works_on == "anything" and (target or misses or search.structural == 1)
        operator = self._strategy.operator(self._state.population(), misses, self._rng("operator"))
        if may_restructure and operator == "structural":
            move = targeting.next_move(self._lineage.operators["structural"], seeds.generator(search.seed, "moves"))
            yield Proposal(seat, "structural", (parent,), target, move, self._plateau())
        else:
            angle = self._lineage.proposals if self._in_first_population() else None
            yield Proposal(seat, "mutate", (parent,), target, None, self._plateau(), angle)

    def _busy(self) -> list[str]:
        """The target of each proposal that another worker has."""
        if self._config.search.workers == 1:
            return []
        return [ticket.target.id for ticket in self._state.open.values() if ticket.seat and ticket.target]

    def _combination(self, seat: str, group: tuple[str, ...]) -> Proposal:
        targets = {self._lineage.population[id].target for id in group}
        if None in targets:
            return Proposal(seat, "crossover", group)
        if len(targets) > 1:
            return Proposal(seat, "synergy", group)
        id = targets.pop() or ""
        return Proposal(seat, "crossover", group, self._lineage.aims.targets[id])

    def _conflict(self, frontier: Frontier) -> tuple[str, ...] | None:
        """Two conflicting candidates for an author seat to combine. None if there are none, or a merge seat exists."""
        lineage = self._lineage
        members = set(frontier.members)
        if any(seat.role == "merge" and seat.name not in self._retired for seat in self._config.seats):
            return None
        if left_out := self._left_out():
            return left_out
        for pair in lineage.conflicts:
            if lineage.leader not in pair and not members.issuperset(pair):
                continue
            targets = {lineage.population[id].target for id in pair}
            aimed = targets <= lineage.aims.active.keys()
            if not aimed and None not in targets:
                continue
            bred = aimed or self._config.search.population
            if members.issuperset(pair) or (bred and self._may_unite()):
                return pair
        return None

    def _group_to_unite(self, frontier: Frontier) -> tuple[str, ...] | None:
        """Choose members for a merge seat to combine, after git has tried to merge them. Each pair is chosen once."""
        lineage = self._lineage
        if lineage.changes.revisable:
            return self._left_out()
        merging = {frozenset(ticket.parents) for ticket in self._state.open.values() if ticket.kind == "merge"}
        gainers = [id for id, candidate in reversed(lineage.population.items()) if candidate.outcome.gained]
        members = list(dict.fromkeys([*frontier.members, *gainers]))

        def is_due(one: str, other: str) -> bool:
            pair = frozenset((one, other))
            after_git = not self._config.search.merge or (pair in lineage.merges and pair not in merging)
            return after_git and pair not in lineage.crossovers and pairing.are_unrelated(one, other, lineage.ancestry)

        pairs = [(members[0], other) for other in members[1:]] + list(combinations(frontier.members[1:], 2))
        if not self._may_unite() or not (first := next((pair for pair in pairs if is_due(*pair)), None)):
            return None
        return (first[0], *[other for other in members if is_due(first[0], other)][: _MOST_IN_A_UNION - 1])

    def _left_out(self) -> tuple[str, ...] | None:
        """Under noise: the leader and a clearly gaining change that conflicts with it. Each change is chosen once."""
        lineage = self._lineage
        if not lineage.changes.revisable or not self._may_unite():
            return None
        for id in self._state.pool().outranked():
            if id in lineage.population and not any(id in pair for pair in lineage.crossovers):
                return (lineage.leader, id)
        return None

    def _may_unite(self) -> bool:
        lineage = self._lineage
        united = lineage.proposals - lineage.operators["mutate"] - lineage.operators["structural"]
        return united * _PROPOSALS_PER_UNION <= lineage.proposals

    def _own_best(self, seat: str) -> str:
        own = [c for c in self._lineage.population.values() if c.seat == seat and c.outcome.gained]
        return max(own, key=lambda c: self._state.goals.rank(c.metrics)).id if own else self._start()

    def _start(self) -> str:
        """The id of the best among the baseline and the imported candidates."""
        starts = [c for c in self._lineage.population.values() if c.id == BASELINE or c.operator == "import"]
        return max(starts, key=lambda candidate: self._state.goals.rank(candidate.metrics)).id

    def _plateau(self) -> int:
        return self._lineage.plateau if self._state.population().is_stalled else 0

    def _rng(self, purpose: str) -> random.Random:
        return seeds.generator(self._config.search.seed, purpose, self._lineage.proposals)
