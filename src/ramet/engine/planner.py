"""Drawing the next ticket. A draw reads the state and changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ramet.engine.budget import Budget, run_cost
from ramet.engine.settlement import MOST_EXHIBITS
from ramet.journal.state import RunState
from ramet.records.ticket import BASELINE, Operator, Ticket
from ramet.search import pairing, racing, seeds
from ramet.search.frontier import Frontier

_PREFIXES = {"merge": "m", "import": "p", "rematch": "r", "release": "q"}


class Planner:
    def __init__(self, state: RunState, budget: Budget) -> None:
        assert state.calibration is not None
        self._state, self._budget, self._calibration = state, budget, state.calibration
        self._config, self._lineage, self._cases = state.config, state.lineage, state.cases
        self._frontier: tuple[object, Frontier] | None = None
        self.obstacle = ""
        """Which limit stopped the last draw."""

    def draw(self, seats: Sequence[str], *, proposals: bool = True) -> Ticket | None:
        """Work that is owed comes first, then what costs no seat call, then a proposal for one of `seats`."""
        self.obstacle = "proposals" if not self._budget.proposals_left else "minutes"
        for ticket in self._wanted(seats if proposals and self._budget.proposals_left else ()):
            if funded := self._funded(ticket):
                return funded
            if ticket.operator == "rematch":
                break
        return None

    def frontier(self) -> Frontier:
        lineage = self._lineage
        version = (len(lineage.population), lineage.leader, self._calibration.deterministic or lineage.settled)
        if self._frontier is None or self._frontier[0] != version:
            self._frontier = (version, self._state.frontier())
        return self._frontier[1]

    def _wanted(self, seats: Sequence[str]) -> Iterator[Ticket]:
        lineage = self._lineage
        running = {ticket.operator for ticket in self._state.open.values()}
        if lineage.contenders and "rematch" not in running:
            yield self._again("rematch", lineage.contenders[0], lineage.leader)
        if lineage.released:
            yield self._again("release", lineage.released[0], lineage.candidates[lineage.released[0]].parents[0])
        for earlier in self._state.started.earlier_parents[lineage.drawn["import"] :][:1]:
            yield replace(self._ticket("import", (BASELINE,)), tree=earlier.tree, origin=earlier.origin)
        if "import" in running:  # the first proposals should start from the earlier parents, not beside them
            return
        if not running & {"merge", "rematch"} and (pair := self._pair_to_merge()):
            yield self._merge(pair)
        yield from self._proposals(seats)

    def _proposals(self, seats: Sequence[str]) -> Iterator[Ticket]:
        number, search = self._lineage.proposals, self._config.search
        rng = seeds.generator(search.seed, "parent", number)
        for seat in sorted(seats, key=lambda name: (self._state.tickets_by_seat[name], seats.index(name))):
            if group := self._conflict_to_resolve():
                ticket = self._ticket("crossover", group)
            else:
                ticket = self._ticket("mutate", (self.frontier().draw(rng),))
            batch = seeds.minibatch(self._cases.train, search.minibatch, number, search.seed)
            first_slice = self._cases.val[: search.val_slice] if search.val_slice < len(self._cases.val) else ()
            yield replace(ticket, number=number, seat=seat, minibatch=batch, first_slice=first_slice)

    def _pair_to_merge(self) -> tuple[str, str] | None:
        lineage = self._lineage
        if not self._config.search.merge or lineage.drawn["merge"] >= lineage.proposals + lineage.drawn["import"]:
            return None
        members = self.frontier().members
        spent = {id for pair in lineage.merges for id in pair if id not in members}
        outsiders = [id for id, c in lineage.population.items() if c.outcome.gained and id not in (*spent, *members)]
        pair = next(pairing.merge_pairs(members, outsiders[::-1], lineage.ancestry, lineage.merges), None)
        # Pairs without the leader are many, so they get at most one merge for two proposals.
        paced = self._budget.proposals_left and 2 * lineage.drawn["merge"] < lineage.proposals
        return pair if pair and (pair[0] == lineage.leader or paced) else None

    def _merge(self, pair: tuple[str, str]) -> Ticket:
        ticket = self._ticket("merge", pair)
        if len(self._cases.selection[1]) <= 5:
            return ticket
        one, other = (self._lineage.population[id] for id in ticket.parents)
        rng = seeds.generator(ticket.seed)
        return replace(ticket, first_slice=pairing.telling_cases(one, other, self._state.goals, rng))

    def _conflict_to_resolve(self) -> tuple[str, ...] | None:
        members = set(self.frontier().members)
        return next((pair for pair in self._lineage.conflicts if members.issuperset(pair)), None)

    def _again(self, operator: Operator, id: str, rival: str) -> Ticket:
        candidate = self._lineage.candidates[id]
        ticket = self._ticket(operator, candidate.parents, rival)
        return replace(ticket, candidate=id, tree=candidate.tree)

    def _ticket(self, operator: Operator, parents: Sequence[str], rival: str | None = None) -> Ticket:
        lineage, goals = self._lineage, self._state.goals
        id = f"{_PREFIXES[operator]}{lineage.drawn[operator]}" if operator in _PREFIXES else f"c{lineage.proposals}"
        best_first = sorted(
            parents, key=lambda id: (id == lineage.leader, goals.rank(lineage.population[id].metrics)), reverse=True
        )
        rival = rival or best_first[0]
        return Ticket(
            id,
            id,
            operator,
            tuple(best_first),
            rival,
            generation=1 + max(lineage.population[parent].generation for parent in parents),
            seed=seeds.derive(self._config.search.seed, "ticket", id),
            horizon=lineage.settled,
            yardsticks=self._state.yardsticks(rival),
        )

    def _funded(self, ticket: Ticket) -> Ticket | None:
        """The ticket with its reservations, or None if the budget cannot cover it now."""
        budget, price = self._budget, self._calibration.usd_per_case
        call_usd = budget.call_usd(ticket.seat) if ticket.seat else 0.0
        if call_usd is None and budget.limits.usd and any(t.seat == ticket.seat for t in self._state.open.values()):
            return None
        call_usd, usd_left = call_usd or 0.0, budget.usd_left()
        room = min(budget.evaluations_left(), (usd_left - call_usd) / price if price else float("inf"))
        self.obstacle = "evaluations" if room == budget.evaluations_left() and usd_left >= call_usd else "usd"
        if usd_left < call_usd or (ticket.seat and usd_left <= 0 and budget.call_usd(ticket.seat) is None):
            return None
        if (sized := self._sized(ticket, room)) is None:
            return None
        usd_for_calls, calls = usd_left - sized.evaluations * price, 1
        if ticket.seat and call_usd and self._config.search.order == "ticket":
            calls = int(max(1, min(self._config.seat(ticket.seat).attempts, usd_for_calls / call_usd)))
        return replace(sized, call_usd=call_usd, calls=calls, usd=calls * call_usd + sized.evaluations * price)

    def _sized(self, ticket: Ticket, room: float) -> Ticket | None:
        repeats, run = self._config.cases.repeats, run_cost(self._config, self._cases)
        batches = len(ticket.parents) + 1 + min(self._lineage.drawn["import"], MOST_EXHIBITS)
        early = (batches * len(ticket.minibatch) + len(ticket.first_slice)) * repeats
        pairs = racing.longest_race(ticket.yardsticks) if ticket.yardsticks else 0
        trials = self._state.seat_info[ticket.seat].trials if ticket.seat else 0
        for_seat = trials * (len(ticket.minibatch) or 1) * repeats
        full = early + (2 * pairs * run or run)
        if room == float("inf"):
            return replace(ticket, evaluations=full)
        if room >= full:
            for_seat = int(min(for_seat, room - full))
            return replace(ticket, evaluations=full + for_seat, seat_evaluations=for_seat)
        pairs = int((room - early) // (2 * run))
        if self._state.open or not ticket.yardsticks or pairs < racing.FEWEST_PAIRS:
            return None
        return replace(ticket, evaluations=early + 2 * pairs * run, most_pairs=pairs, seat_evaluations=0)
