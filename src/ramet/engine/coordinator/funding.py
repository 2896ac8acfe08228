"""Reserving evaluations and dollars for a ticket."""

import math
from dataclasses import replace

from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.costs import SPARE_RUNS, run_cost, sample_cost
from ramet.engine.coordinator.settlement import MOST_EXHIBITS
from ramet.journal.state import RunState
from ramet.records.ticket import Ticket
from ramet.search import retesting, slowdowns
from ramet.search.noise import FEWEST_COMPARISONS

_PROBES = 24
"""Under a cap, a ticket on combinations reserves this many measurements for finding out why one fails."""
_RECHECKS = 3


class Funding:
    """Works out what a ticket may spend, and whether the budget has that much left."""

    def __init__(self, state: RunState, budget: Allowance) -> None:
        assert state.calibration is not None
        self._state = state
        self._budget = budget
        self._calibration = state.calibration
        self._config = state.config
        self._lineage = state.lineage
        self._cases = state.cases

    @property
    def can_fall_short(self) -> bool:
        """Whether there are train cases, and the first objective has a perfect value that a case could miss."""
        goals = self._state.goals
        return bool(self._cases.train) and goals.perfect(goals.first) is not None

    def fund(self, ticket: Ticket) -> tuple[Ticket | None, str | None]:
        """Return the ticket with its reservations, or None if they do not fit, and the name of the nearest limit."""
        if ticket.kind == "stack" and not ticket.pairs:
            return ticket, None
        budget = self._budget
        price = self._calibration.usd_per_case
        known_usd = budget.call_usd(ticket.seat) if ticket.seat else 0.0
        is_calling = any(other.seat == ticket.seat for other in self._state.open.values())
        if known_usd is None and budget.limits.usd and is_calling:  # wait to see what one call costs
            return None, None
        call_usd = known_usd or 0.0
        usd_left = budget.usd_left()
        room = budget.evaluations_left()
        limit = "evaluations" if usd_left >= call_usd else "usd"
        if price and (usd_left - call_usd) / price < room:
            room = (usd_left - call_usd) / price
            limit = "usd"
        is_priced = bool(ticket.seat or price)
        if (is_priced and usd_left < call_usd) or (known_usd is None and usd_left <= 0):
            return None, limit
        if (sized := self._sized(ticket, room)) is None:
            return None, limit
        usd_for_calls = usd_left - sized.evaluations * price
        calls = 1
        if ticket.seat and call_usd and self._config.search.order == "ticket":
            calls = int(max(1, min(self._config.seat(ticket.seat).attempts, usd_for_calls / call_usd)))
        return replace(sized, call_usd=call_usd, calls=calls, usd=calls * call_usd + sized.evaluations * price), limit

    def evaluations_for(self, ticket: Ticket) -> int:
        """What a ticket needs if the budget is ample."""
        sized = self._sized(ticket, math.inf)
        assert sized is not None
        return sized.evaluations

    def _prefilter_cases(self, ticket: Ticket) -> int:
        if ticket.further:
            return bool(self._calibration.smoke_case)
        if ticket.seat is None:
            return 0
        seat = self._config.seat(ticket.seat)
        probes = 0
        if seat.activation:
            probes = 2 * (len(ticket.minibatch) or 1)
        return seat.attempts * (bool(self._calibration.smoke_case) + probes)

    def _with_repeats(self, ticket: Ticket) -> Ticket:
        """Under noise, allow extra runs to confirm that a parent is perfect, and to retry cases it fell short on."""
        goals = self._state.goals
        if not (ticket.yardsticks and ticket.varies_one_parent):
            return ticket
        if ticket.minibatch:
            can_be_perfect = all(goals.perfect(objective) is not None for objective in goals.objectives)
        else:
            can_be_perfect = goals.is_perfect(self._lineage.candidates[ticket.parents[0]].metrics)
        return replace(
            ticket,
            rechecks=_RECHECKS if can_be_perfect and ticket.seat else 0,
            retests=retesting.MOST_RETESTS if self.can_fall_short else 0,
        )

    def _slowdown_pairs(self, ticket: Ticket, room: float) -> int:
        """If no benchmark may get slower: how many more pairs fit in `room` evaluations, to check a new candidate."""
        if ticket.sides or not (self._calibration.benchmarks and self._state.goals.first.no_worse_than_baseline):
            return 0
        affordable = room / (2 * sample_cost(self._config, self._cases)) - FEWEST_COMPARISONS - SPARE_RUNS
        return int(max(0, min(slowdowns.PAIRS_TO_DECIDE - ticket.pairs, affordable)))

    def _sized(self, ticket: Ticket, room: float) -> Ticket | None:
        repeats = self._config.cases.repeats
        sample = sample_cost(self._config, self._cases)
        batches = len(ticket.parents) + 1 + min(self._lineage.drawn["import"], MOST_EXHIBITS)
        needed = (batches * len(ticket.minibatch) + len(ticket.first_slice) + self._prefilter_cases(ticket)) * repeats
        if ticket.yardsticks:
            run = sample
            needed += 2 * ticket.pairs * sample + ticket.counts.count(None) * len(self._cases.selection[1])
            ticket = replace(ticket, slowdown_pairs=self._slowdown_pairs(ticket, room - needed))
            needed += 2 * ticket.slowdown_pairs * sample
        else:
            run = sample if ticket.kind == "confirm" else run_cost(self._config, self._cases)
            needed += run
        thorough = self._with_repeats(ticket)
        for_repeats = (thorough.rechecks + 2 * thorough.retests) * (len(ticket.minibatch) or 1) * repeats
        if room >= needed + for_repeats + SPARE_RUNS * run:  # a small budget does without them
            ticket = thorough
            needed += for_repeats
        if math.isinf(room):
            return replace(ticket, evaluations=needed)
        # The first proposal may go without spare runs, so that the smallest budgets still pay for one.
        # A call's further changes, the last merge and the confirmation are paid from what the last proposal left.
        is_closing = ticket.kind in ("further", "merge", "confirm")
        needs_spare = self._lineage.proposals and not ticket.sides and not is_closing
        spare = SPARE_RUNS * run if needs_spare else 0
        if ticket.yardsticks and ticket.seat:  # a change is of no use unless it can be measured later
            spare += 2 * sample * max(0, FEWEST_COMPARISONS - ticket.pairs)
        if room < needed + spare:
            return None
        trials = self._state.seat_info[ticket.seat].trials if ticket.seat else 0
        for_seat = int(min(trials * (len(ticket.minibatch) or 1) * repeats, room - needed - spare))
        for_retries = int(min((_PROBES if ticket.sides else SPARE_RUNS) * run, room - needed - for_seat))
        evaluations = needed + for_seat + for_retries
        if room - needed - for_seat < run:  # nothing would be left to measure a second change with
            ticket = replace(ticket, takes_several=False)
        return replace(ticket, evaluations=evaluations, seat_evaluations=for_seat, retry_evaluations=for_retries)
