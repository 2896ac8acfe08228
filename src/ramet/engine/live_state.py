"""A live run's journal and state behind one lock, and the Reporter of jobs in the same process."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ramet.engine.coordinator.directions import direct
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.direction import Direction, Teamwork
from ramet.records.measurement import CaseResult, Split
from ramet.records.seat import Tried
from ramet.records.steps import Step
from ramet.records.ticket import Ticket
from ramet.workspace.processes import clock

_SHORTEST_SLEEP = 0.1


@dataclass(frozen=True)
class Activity:
    """What one job is doing at the moment, for display."""

    job: str
    seat: str | None
    phase: str
    since: float
    log: str | None


class CallBudget(Protocol):
    """Prices seat calls. Each method returns the dollars to reserve, or None if the budget cannot pay."""

    def for_call(self, ticket: Ticket) -> float | None: ...

    def for_advice(self, seat: str) -> float | None: ...


class LiveState:
    """Appends events to the journal and applies them to the RunState. It is safe to use from any thread."""

    def __init__(self, journal: Journal, on_event: Callable[[events.Event, RunState], None]) -> None:
        self.state = RunState.fold(journal.read())
        self.lock = threading.RLock()
        self.activities: dict[str, Activity] = {}
        self._journal = journal
        self._on_event = on_event
        self._asleep: float | None = None
        """The seconds of machine sleep that are already in the journal. None until this process launches the run."""

    def record(self, event: events.Event) -> None:
        with self.lock:
            self._record_sleep()
            entry = self._journal.append(event)
            if entry.seq == self.state.seq + 1:
                self.state.apply(entry)
            else:
                self.catch_up()
            if isinstance(event, events.Launched):
                self._asleep = clock.asleep()
            self._on_event(event, self.state)

    def catch_up(self) -> None:
        """Apply the events that other processes have appended."""
        with self.lock:
            self._record_sleep()
            for entry in list(self._journal.read(after=self.state.seq)):
                self.state.apply(entry)

    def seconds(self) -> float:
        """How long the run has been working, without pauses and machine sleep."""
        with self.lock:
            return self.state.seconds_at(time.time()) - self._unrecorded_sleep()

    def _unrecorded_sleep(self) -> float:
        return 0.0 if self._asleep is None else clock.asleep() - self._asleep

    def _record_sleep(self) -> None:
        seconds = self._unrecorded_sleep()
        if self._asleep is None or seconds < _SHORTEST_SLEEP:
            return
        self._asleep += seconds
        if not self.state.steering.idle:  # a pause has stopped the run's clock already
            self.record(events.Slept(seconds))

    def close(self) -> None:
        with self.lock:
            self._journal.close()


class LocalReporter:
    """The Reporter of a job that runs in the coordinator's process."""

    def __init__(
        self, live: LiveState, job: str, ticket: Ticket | None = None, budget: CallBudget | None = None
    ) -> None:
        self.live = live
        self._state = live.state
        self._job = job
        self._ticket = ticket
        self._budget = budget
        # In ticket order a worker sees only what was settled at its draw, however much has finished since.
        in_order = ticket and self._state.config.search.order == "ticket"
        self._horizon = ticket.horizon if ticket and in_order else None

    def recall(self, key: str) -> Step | None:
        with self.live.lock:
            return self._state.steps[self._job].get(key)

    def steps(self) -> dict[str, Step]:
        with self.live.lock:
            return dict(self._state.steps[self._job])

    def record(self, key: str, step: Step) -> None:
        self.live.record(events.StepDone(self._job, key, step))

    def reserve(self, key: str, advisor: str | None = None) -> bool:
        assert self._ticket and self._ticket.seat and self._budget
        with self.live.lock:
            if (self._job, key) in self._state.spend.reservations:
                return True
            if advisor:
                seat = advisor
                usd = self._budget.for_advice(advisor)
            else:
                seat = self._ticket.seat
                usd = self._budget.for_call(self._ticket)
            if usd is None:
                return False
            self.live.record(events.CallReserved(self._job, key, seat, usd, advice=bool(advisor)))
        return True

    def announce(self, phase: str, log: Path | None = None) -> None:
        seat = self._ticket.seat if self._ticket else None
        self.live.activities[self._job] = Activity(self._job, seat, phase, time.time(), str(log) if log else None)

    def direct(self, leads: Sequence[Direction]) -> Teamwork:
        assert self._ticket
        with self.live.lock:
            chosen, teamwork = direct(self._state, self._ticket, leads)
            if chosen:
                self.live.record(events.DirectionsChosen(chosen))
        return teamwork

    def leave(self) -> None:
        self.live.activities.pop(self._job, None)

    def earlier(self, tree: str) -> tuple[str, Tried] | None:
        with self.live.lock:
            known = self._state.lineage.attempts.trees.get(tree)
            claimant = self._state.claims.get(tree, self._job)
            in_flight = claimant != self._job and claimant in self._state.open
        if known and self._sees(known[0]):
            return known[1], known[2]
        if in_flight and self._horizon is None:
            return claimant, Tried("", "still being measured")
        return None

    def cached(self, tree: str, split: Split, seed: int) -> Mapping[str, CaseResult]:
        with self.live.lock:
            settled, results = self._state.cache.get((tree, split, seed), (0, {}))
            return dict(results) if self._sees(settled) else {}

    def _sees(self, settled_before: int) -> bool:
        """Whether this job may use a result that arrived after `settled_before` tickets had been settled."""
        return self._horizon is None or settled_before < self._horizon
