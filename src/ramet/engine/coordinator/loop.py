"""The one loop that runs tickets. It obeys pause and stop, waits for seats, and hands back each outcome."""

import queue
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event
from typing import Protocol

from ramet.engine.checkpoints import stopped_on_request
from ramet.engine.coordinator.endings import internal_fault
from ramet.engine.coordinator.seat_health import SeatHealth
from ramet.engine.executors.ticket_threads import TicketThreads
from ramet.engine.live_state import LiveState
from ramet.engine.machine_faults import machine_fault
from ramet.engine.steps.resources import Resources
from ramet.records import events
from ramet.records.assignment import Assignment
from ramet.records.errors import Cancelled, RametError
from ramet.records.outcome import Deferred, Outcome, Status
from ramet.records.steps import Call
from ramet.records.ticket import Ticket
from ramet.tracing import traced

_WINDOW_PER_WORKER = 2
_POLL_SECONDS = 0.1
_MOST_FAULTS = 3
"""The run stops after this many exceptions in workers with no candidate measured in between."""


class TicketSource(Protocol):
    """Supplies tickets to the Coordinator and handles their outcomes. The search and seeding each implement it."""

    @property
    def open(self) -> Mapping[str, Ticket]:
        """The tickets that are drawn and not settled, in the order drawn."""

    def draw(self, seats: list[str]) -> bool:
        """Open another ticket, given the seats that can take one now. False if there is none to open."""

    def assign(self, ticket: Ticket) -> Assignment: ...

    def settle(self, ticket: Ticket, outcome: Outcome) -> None: ...

    def is_exhausted(self) -> bool:
        """Whether no more tickets will come. It is asked only while none is open."""

    def must_end(self, *, is_idle: bool) -> bool:
        """Whether to abandon the open tickets. `is_idle` says that none is running or waiting to be settled."""


@dataclass(frozen=True)
class _Running:
    """A ticket that a worker has now."""

    assignment: Assignment
    since: float
    earlier_steps: frozenset[str]
    """The keys of the steps that the worker only replays."""


class Coordinator:
    """Runs a source's tickets on up to `search.workers` workers."""

    def __init__(
        self,
        source: TicketSource,
        resources: Resources,
        live: LiveState,
        health: SeatHealth,
        threads: TicketThreads,
        cancel: Event,
    ) -> None:
        self._source = source
        self._run = resources.files.run
        self._scratch = resources.machine.scratch
        self._live = live
        self._health = health
        self._threads = threads
        self._cancel = cancel
        self._state = live.state
        self._config = live.state.config
        self._in_order = self._config.search.order == "ticket"
        self._inbox: queue.SimpleQueue[tuple[str, Outcome | Deferred | BaseException]] = queue.SimpleQueue()
        self._running: dict[str, _Running] = {}
        self._ended: dict[str, Outcome] = {}
        self._faults = 0

    def run(self) -> bool:
        """Return True once the source is exhausted, or False if it ends the loop before that."""
        try:
            while True:
                with self._live.lock:
                    self._live.catch_up()
                    if self._source.must_end(is_idle=not self._running and not self._ended):
                        break
                    if not (halted := self._is_halted()):
                        self._dispatch()
                    if self._settle_one():
                        continue
                    if not halted and not self._source.open and self._source.is_exhausted():
                        return True
                if self._running:
                    self._collect()
                else:
                    self._wait_for_a_seat()
        finally:
            self._threads.stop()
        self._abandon_open_tickets()
        return False

    def _is_halted(self) -> bool:
        """Whether to start no more work. After a stop or repeated internal errors, raises once no work is running."""
        halt = self._state.steering.halt
        if self._cancel.is_set():
            raise Cancelled
        is_drained = not self._running and next(iter(self._source.open), None) not in self._ended
        if halt == "stop" and is_drained:
            raise stopped_on_request()
        if self._faults >= _MOST_FAULTS and self._state.has_proposals_left and halt != "conclude":
            if is_drained:
                raise internal_fault(self._run, self._state)
            return True
        if halt == "pause" and not self._running and not self._state.steering.idle:
            self._live.record(events.Idled())
        return halt in ("pause", "stop")

    def _dispatch(self) -> None:
        self._start_waiting()
        while self._has_room():
            seats = [seat for seat in self._health.live_seats() if self._in_order or self._health.is_ready(seat)]
            if not self._source.draw(seats):
                break
            self._start_waiting()

    def _has_room(self) -> bool:
        workers = self._config.search.workers
        if self._in_order:
            return len(self._source.open) < _WINDOW_PER_WORKER * workers
        return len(self._running) < workers and not self._ended  # a new ticket should see every outcome so far

    def _start_waiting(self) -> None:
        for id, ticket in self._source.open.items():
            if id in self._running or id in self._ended:
                continue
            has_room = len(self._running) < self._config.search.workers
            if ticket.seat is None or self._may_call(ticket):
                if has_room and (ticket.seat is None or self._health.is_ready(ticket.seat)):
                    self._submit(ticket)
            elif saved_calls := self._saved_calls(id):
                if has_room:
                    self._submit(ticket, saved_calls)
            else:
                self._ended[id] = Outcome("withdrawn", self._health.given_up.get(id, "its seat is not called again"))

    def _may_call(self, ticket: Ticket) -> bool:
        """Whether the ticket's seat may be called. After `stop --prove`, only to resume a call that had begun."""
        if ticket.seat not in self._health.live_seats() or ticket.id in self._health.given_up:
            return False
        return self._state.steering.halt != "conclude" or self._is_calling(ticket.id)

    def _is_calling(self, id: str) -> bool:
        reservations = self._state.spend.reservations.values()
        return any(reservation.job == id and not reservation.advice for reservation in reservations)

    def _saved_calls(self, id: str) -> tuple[str, ...]:
        """The keys of a ticket's finished calls that produced a tree."""
        return tuple(key for key, step in self._state.steps[id].items() if isinstance(step, Call) and step.tree)

    def _submit(self, ticket: Ticket, saved_calls: tuple[str, ...] = ()) -> None:
        assignment = replace(self._source.assign(ticket), saved_calls=saved_calls)
        self._running[ticket.id] = _Running(assignment, time.time(), frozenset(self._state.steps[ticket.id]))
        if ticket.seat:
            self._health.began(ticket.seat)
        self._threads.submit(assignment, lambda result: self._inbox.put((ticket.id, result)))

    def _collect(self) -> None:
        try:
            id, result = self._inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return
        with self._live.lock:
            self._listen(self._running.pop(id))
        if isinstance(result, BaseException):
            result = self._contain(id, result)
        if isinstance(result, Outcome):
            self._ended[id] = result

    @traced("wait", lambda _: {"phase": "seat"})
    def _wait_for_a_seat(self) -> None:
        soonest = min((hold.until - time.time() for hold in self._state.holds.values()), key=abs, default=0)
        self._cancel.wait(min(max(soonest, 1.0 if self._state.steering.halt else _POLL_SECONDS), 2.0))

    def _listen(self, finished: _Running) -> None:
        """Report the results of this ticket's new seat calls to SeatHealth."""
        ticket = finished.assignment.ticket
        if not ticket.seat:
            return
        self._health.ended(ticket.seat)
        for key, step in list(self._state.steps[ticket.id].items()):
            if (
                isinstance(step, Call)
                and step.advice is None
                and not step.cut_off
                and key not in finished.earlier_steps
            ):
                edited = step.tree not in (None, finished.assignment.parents[0].tree)
                self._health.heard(self._config.seat(ticket.seat), ticket.id, step.authored, finished.since, edited)

    def _contain(self, id: str, error: BaseException) -> Outcome:
        """Turn a worker's exception into a failed outcome. Raise for a machine fault, RametError or cancellation."""
        if fault := machine_fault(self._run, self._scratch, error):
            raise fault
        if isinstance(error, RametError) or not isinstance(error, Exception):
            raise error
        self._run.job(id).mkdir(parents=True, exist_ok=True)
        (self._run.job(id) / "error.txt").write_text("".join(traceback.format_exception(error)))
        return Outcome("failed-internal", f"its worker raised {type(error).__name__}: {error}")

    def _settle_one(self) -> bool:
        """Settle at most one ended ticket, so that in ticket order a draw always sees the same outcomes."""
        due = next(iter(self._source.open if self._in_order else self._ended), None)
        if due is None or due not in self._ended:
            return False
        self._settle(self._source.open[due], self._ended.pop(due))
        return True

    def _settle(self, ticket: Ticket, outcome: Outcome) -> None:
        self._source.settle(ticket, outcome)
        if outcome.status == "failed-internal":
            self._faults += 1
        elif outcome.samples:
            self._faults = 0

    def _abandon_open_tickets(self) -> None:
        """Settle the open tickets when time is up. One that needs no more seat calls stays open for a resume."""
        while not self._inbox.empty():
            with suppress(Cancelled):
                self._collect()
        for id, ticket in list(self._source.open.items()):
            if outcome := self._ended.pop(id, None):
                self._settle(ticket, outcome)
            elif ticket.seat and not self._saved_calls(id):
                status: Status = "failed-agent" if self._is_calling(id) else "withdrawn"
                self._settle(ticket, Outcome(status, "the time budget ended first"))
