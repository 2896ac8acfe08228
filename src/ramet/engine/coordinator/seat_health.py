"""Which seats may be called now: rate limits, back-off, and giving up."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from ramet.config.seat import SeatConfig
from ramet.engine.live_state import LiveState
from ramet.records import events
from ramet.records.errors import RunStopped, SeatsFailing
from ramet.records.seat import Authored
from ramet.workspace.processes import clock

_FAILURES_BEFORE_BACKING_OFF = 3
_LONGEST_PAUSE = 300


@dataclass
class _Trouble:
    """A seat's failures since its last successful call."""

    began: float
    failures: int = 0
    rounds: int = 0
    last_round: float = 0.0
    tickets: set[str] = field(default_factory=set)


class SeatHealth:
    """Tracks how each seat's calls have ended, and pauses or retires seats that keep failing."""

    def __init__(self, live: LiveState) -> None:
        self._live = live
        self._trouble: dict[str, _Trouble] = {}
        self._busy: Counter[str] = Counter()
        self.retired: dict[str, str] = {}
        """Seats that are not called again, each with its last message."""
        self.given_up: dict[str, str] = {}
        """Tickets whose seat is not called for them again, each with the reason."""
        self._has_worked: set[str] = set()
        self._service_at_fault = False
        """Whether the latest failure was the fault of a model service."""

    def live_seats(self) -> list[str]:
        """The seats that may still get tickets. Raises RunStopped if every author is retired."""
        seats = self._live.state.config.seats
        self.require_one_of([seat.name for seat in seats if seat.role == "author"])
        return [seat.name for seat in seats if seat.name not in self.retired and seat.takes_tickets]

    def require_one_of(self, seats: Collection[str]) -> None:
        """Stop the run if all of these seats are retired."""
        if all(seat in self.retired for seat in seats):
            name, message = next(reversed(self.retired.items()))
            stop = RunStopped if self._service_at_fault else SeatsFailing
            raise stop(f'Seat "{name}" cannot go on: {message}', "Put that right, then run `ramet resume`.")

    def is_ready(self, seat: str) -> bool:
        """Whether the seat can be called now. One that is backing off gets one ticket at a time until it succeeds."""
        hold = self._live.state.holds.get(seat)
        trouble = self._trouble.get(seat)
        held = hold is not None and hold.until > time.time()
        return seat not in self.retired and not held and not (trouble and trouble.rounds and self._busy[seat])

    def began(self, seat: str) -> None:
        self._busy[seat] += 1

    def ended(self, seat: str) -> None:
        self._busy[seat] -= 1

    def heard(self, seat: SeatConfig, ticket: str, authored: Authored, called_at: float, edited: bool) -> None:
        """Record a call's result. A success clears the seat's failures; a failure may pause or retire the seat."""
        if authored.status == "done" or (edited and not authored.service_fault):
            self._trouble.pop(seat.name, None)
            self._has_worked.add(seat.name)
            return
        now = time.time()
        trouble = self._trouble.setdefault(seat.name, _Trouble(clock.now()))
        trouble.failures += authored.status != "limited"
        trouble.tickets.add(ticket)
        self._service_at_fault = authored.service_fault
        if authored.status == "denied":
            self._retire(seat, authored.error)
        elif authored.service_fault or trouble.failures >= _FAILURES_BEFORE_BACKING_OFF:
            if called_at >= trouble.last_round:  # calls that fail together are one round
                trouble.rounds += 1
                trouble.last_round = now
            self._hold(seat, authored, trouble, now)

    def _hold(self, seat: SeatConfig, authored: Authored, trouble: _Trouble, now: float) -> None:
        pause = max(0.5, authored.retry_after or min(_LONGEST_PAUSE, 2.0 ** min(trouble.rounds - 1, 16)))
        if authored.status == "limited" and clock.now() + pause - trouble.began > seat.max_wait:
            self._retire(seat, f"its limit lasts longer than `max_wait` ({seat.max_wait:g} s): {authored.error}")
        elif authored.status != "limited" and min(trouble.rounds, trouble.failures) > seat.retries:
            if authored.service_fault and seat.name in self._has_worked and len(trouble.tickets) == 1:
                # The service may be failing on this one request. The next ticket will tell.
                self.given_up[next(iter(trouble.tickets))] = f"the service kept failing on it: {authored.error}"
            else:
                self._retire(seat, authored.error)
        elif (hold := self._live.state.holds.get(seat.name)) is None or hold.until < now + pause - 0.5:
            self._live.record(events.SeatHeld(seat.name, now + pause, authored.error))

    def _retire(self, seat: SeatConfig, message: str) -> None:
        if seat.name not in self.retired:
            self.retired[seat.name] = message
            self._live.record(events.Notice(f'Seat "{seat.name}" is no longer called: {message}'))
