"""Budget arithmetic: what is left after reserving for the proof and the open tickets."""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace

from ramet.config.model import Budget as Limits
from ramet.config.model import Config
from ramet.config.seat import SeatConfig
from ramet.engine.coordinator.reserve import Reserve, reserve
from ramet.journal.state import PREFLIGHT, RunState
from ramet.records.errors import SetupError
from ramet.records.seat import SeatInfo
from ramet.records.ticket import BudgetLeft, Ticket

_REVIEWERS_SHARE_OF_TIME = 0.1


def refuse_unpriced_seats(config: Config, seats: Mapping[str, SeatInfo]) -> None:
    cap = config.budget.usd
    if not cap:
        return
    for seat in config.seats:
        info = seats.get(seat.name)
        if info and seat.max_usd is None and not info.priced and info.billing != "free":
            raise SetupError(
                f"{seat.where} has no known price, so the dollar cap cannot be kept.",
                "Give that seat `max_usd`, the most that one call can cost, or remove the cap.",
            )
        if seat.max_usd and seat.max_usd > cap:
            raise SetupError(
                f"{seat.where} may spend ${seat.max_usd:g} in one call, and the whole budget is ${cap:g}.",
                "Raise `budget.usd` or lower `max_usd`.",
            )
    if cheapest_call(config) * len(config.dimensions) > cap:
        raise SetupError(
            f"A budget of ${cap:g} cannot pay for one call in each of {len(config.dimensions)} dimensions.",
            "Raise `budget.usd`, or lower a seat's `max_usd`.",
        )


def cheapest_call(config: Config) -> float:
    return min(seat.max_usd or 0.0 for seat in config.seats if seat.role == "author")


def review_seconds(config: Config, seat: SeatConfig) -> float:
    """How long a reviewer's call may take."""
    if config.budget.minutes is None:
        return seat.timeout
    return min(seat.timeout, config.budget.minutes * 60 * _REVIEWERS_SHARE_OF_TIME / len(config.reviewers))


def _kept_back(state: RunState) -> Reserve:
    """What the search must leave for audit, trim and proof. A later `ramet prove` is not bound by the budget."""
    if state.started.no_proof:
        return Reserve(pairs=0, trim_runs=0, evaluations=0, usd=0.0, seconds=0.0)
    size = reserve(state)
    if state.started.is_part:
        return size
    assert state.calibration is not None
    config = state.config
    usd = sum(seat.max_usd or 0.0 for seat in config.reviewers)
    seconds = state.calibration.behaviour_seconds + sum(review_seconds(config, seat) for seat in config.reviewers)
    return replace(size, usd=size.usd + usd, seconds=size.seconds + seconds)


class Allowance:
    """The budget left for new work. Open tickets count at their reservations, so draws ignore their progress."""

    def __init__(self, state: RunState) -> None:
        assert state.calibration is not None
        self._state = state
        self._calibration = state.calibration
        self._sized_for = (state.config, state.lineage.settled)
        self._reserve = _kept_back(state)
        self._in_order = state.config.search.order == "ticket"

    @property
    def limits(self) -> Limits:
        return self._state.config.budget.or_default()

    @property
    def reserve(self) -> Reserve:
        state = self._state
        config, settled = self._sized_for
        if config is not state.config or settled != state.lineage.settled:  # the budget or the evidence has changed
            self._sized_for = (state.config, state.lineage.settled)
            self._reserve = _kept_back(state)
        return self._reserve

    @property
    def search_seconds(self) -> float | None:
        return self.limits.minutes and self.limits.minutes * 60 - self.reserve.seconds

    def evaluations_left(self) -> float:
        if self.limits.evaluations is None:
            return float("inf")
        spend = self._state.spend
        unspent = (ticket.evaluations - spend.by_job[id].evaluations for id, ticket in self._state.open.items())
        promised = sum(max(0, evaluations) for evaluations in unspent)
        return self.limits.evaluations - self.reserve.evaluations - spend.total.evaluations - promised

    def usd_left(self) -> float:
        if self.limits.usd is None:
            return float("inf")
        promised = sum(map(self._still_promised, self._state.open.values()))
        return round(self.limits.usd - self.reserve.usd - self._state.spend.total.charged - promised, 9)

    def left_after(self, ticket: Ticket) -> BudgetLeft:
        """What will be left once a proposal that is about to be drawn has its reservations."""
        limits = self.limits
        return BudgetLeft(
            proposals=None if limits.proposals is None else max(0, limits.proposals - self._state.proposals - 1),
            evaluations=limits.evaluations and max(0, int(self.evaluations_left()) - ticket.evaluations),
            usd=limits.usd and max(0.0, self.usd_left() - ticket.usd),
        )

    def share_left(self) -> float:
        """The fraction of the search's budget for evaluations that is neither spent nor reserved."""
        limits = self.limits
        preflight = self._state.spend.by_job[PREFLIGHT]
        shares = [1.0]
        if limits.evaluations:
            at_first = limits.evaluations - self.reserve.evaluations - preflight.evaluations
            shares.append(self.evaluations_left() / at_first if at_first > 0 else 0.0)
        if limits.usd and self._calibration.usd_per_case:
            usd_at_first = limits.usd - self.reserve.usd - preflight.charged
            shares.append(self.usd_left() / usd_at_first if usd_at_first > 0 else 0.0)
        return min(shares)

    def overdraft(self) -> int:
        """One worker's share of the evaluations not promised to a ticket, the proof's reserve included."""
        room = self.evaluations_left()
        if self._calibration.usd_per_case:
            room = min(room, self.usd_left() / self._calibration.usd_per_case)
        if math.isinf(room):
            return sys.maxsize
        return max(0, int(room + self.reserve.evaluations) // self._state.config.search.workers)

    def call_usd(self, seat: str) -> float | None:
        """The dollars to reserve for a call. None if a paid seat has no `max_usd` and no call of known cost yet."""
        assert self._state.launched is not None
        stated = self._state.config.seat(seat).max_usd
        if self._state.launched.seats[seat].billing == "free":
            return 0.0
        dearest = self._state.lineage.records[seat].dearest_call
        return None if stated is None and dearest is None else max(stated or 0.0, dearest or 0.0)

    def for_call(self, ticket: Ticket) -> float | None:
        """The dollars to reserve for a ticket's next call, or None if the budget has no room for it."""
        spent = self._state.spend.by_job[ticket.id]
        if self.limits.usd is None or spent.call_usd == 0:
            fits = True
        elif self._in_order:
            fits = spent.call_usd + ticket.call_usd <= ticket.calls * ticket.call_usd + 1e-9
        else:
            fits = self.usd_left() >= max(ticket.call_usd, spent.dearest_call or 0.0)
        return ticket.call_usd if fits else None

    def for_advice(self, seat: str) -> float | None:
        """The dollars to reserve for a question to an advisor, or None if the budget has no room for it."""
        usd = self._state.config.seat(seat).max_usd or self._state.spend.by_seat[seat].dearest_advice
        return usd if self.usd_left() > usd or self._state.seat_info[seat].billing == "free" else None

    def _still_promised(self, ticket: Ticket) -> float:
        spend = self._state.spend
        spent = spend.by_job[ticket.id]
        reserved = [reservation for (job, _), reservation in spend.reservations.items() if job == ticket.id]
        advice = sum(reservation.usd for reservation in reserved if reservation.advice)
        if self._in_order:
            return ticket.usd - (spent.charged - spent.advice_usd) + advice
        calling = spent.call_usd == 0 or any(not reservation.advice for reservation in reserved)
        measuring = max(0, ticket.evaluations - spent.evaluations) * self._calibration.usd_per_case
        call = ticket.call_usd if calling else 0.0
        return measuring + call + advice


class DollarCap:
    """The CallBudget outside a search. Its tickets run one at a time, and keep nothing back."""

    def __init__(self, state: RunState) -> None:
        self._state = state

    def for_call(self, ticket: Ticket) -> float | None:
        """The dollars to reserve for a call, or None if they would take the spending over the cap."""
        cap = self._state.config.budget.usd
        return ticket.call_usd if cap is None or self._state.spend.total.charged + ticket.call_usd <= cap else None

    def for_advice(self, seat: str) -> float | None:
        return None
