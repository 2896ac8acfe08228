"""The search's TicketSource, which draws tickets and applies their outcomes to the run."""

from collections.abc import Mapping
from dataclasses import replace

from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.costs import run_cost, sample_cost
from ramet.engine.coordinator.memory import MemoryUpdater
from ramet.engine.coordinator.planner import Planner
from ramet.engine.coordinator.seat_health import SeatHealth
from ramet.engine.coordinator.settlement import assign, settle
from ramet.engine.coordinator.tuning import Tuners
from ramet.engine.live_state import LiveState
from ramet.engine.run_files import RunFiles
from ramet.engine.start.forecast import expected_costs
from ramet.records import events
from ramet.records.assignment import Assignment
from ramet.records.outcome import Outcome
from ramet.records.ticket import Ticket
from ramet.search.strategies import load_strategy
from ramet.seats.tune.marks import nothing_to_tune

_LAST_RUNS = 8
_NOISE_FOUND = "{} scored differently on a second seed, so the evaluator counts as noisy from here on."


class SearchTickets:
    """The TicketSource of the search. It journals each ticket and its outcome."""

    def __init__(self, files: RunFiles, live: LiveState, budget: Allowance, health: SeatHealth) -> None:
        self._run = files.run
        self._live = live
        self._budget = budget
        self._state = live.state
        self._config = live.state.config
        self._health = health
        self._strategy = load_strategy(self._config.search.strategy)
        self._planner = Planner(self._state, self._strategy, budget, self._health.retired)
        self._tuners = Tuners(self._config, files)
        self._memory = MemoryUpdater(files.run, self._state)

    @property
    def open(self) -> Mapping[str, Ticket]:
        return self._state.open

    @property
    def obstacle(self) -> str:
        """The limit that kept the last ticket from being drawn."""
        return self._planner.obstacle

    def must_end(self, *, is_idle: bool) -> bool:
        left = self._seconds_left()
        # What is left of a refuted leader is put together again even now, or one change would cost the whole stack.
        return left is not None and left <= 0 and not self._state.behaviour.is_restack_due

    def is_exhausted(self) -> bool:
        if self._draw(self._health.live_seats()):
            return False
        self._refuse_idle_authors()
        return True

    def draw(self, seats: list[str]) -> bool:
        if ticket := self._draw(seats):
            if ticket.seat:
                ticket = replace(ticket, budget_left=self._budget.left_after(ticket))
            costs = expected_costs(self._state, self._budget.reserve)
            is_reinstated = ticket.parents[0] in self._state.lineage.rejected
            self._live.record(events.TicketDrawn(self._memory.brief(ticket), costs))
            if is_reinstated:
                self._memory.note_revisions()
        return ticket is not None

    def _draw(self, seats: list[str]) -> Ticket | None:
        left = self._seconds_left()
        are_held = len(seats) < len(self._health.live_seats())
        idle = self._idle_tuners()
        seats = [seat for seat in seats if seat not in idle]
        has_time = left is None or left > self._seconds_to_judge()
        return self._planner.draw(seats, has_time=has_time, seats_are_held=are_held)

    def _idle_tuners(self) -> set[str]:
        """The `tune` seats that have nothing to do, because no frontier member has a marked constant."""
        if not self._tuners.names:
            return set()
        candidates = self._state.lineage.candidates
        if self._tuners.have_work(candidates[id].tree for id in self._state.frontier().members):
            return set()
        return self._tuners.names

    def _refuse_idle_authors(self) -> None:
        """Raises SetupError if the search ends with proposals left because only idle `tune` seats remain."""
        authors = [name for name in self._health.live_seats() if self._config.seat(name).role == "author"]
        is_dimension = self._run.whole != self._run  # other dimensions may have marks
        if self._planner.obstacle == "targets" and not is_dimension and self._idle_tuners().issuperset(authors):
            raise nothing_to_tune(self._config.seat(authors[0]).where)

    def assign(self, ticket: Ticket) -> Assignment:
        left = self._seconds_left()
        assignment = assign(self._state, ticket, self._memory.recall(ticket), left and left - self._seconds_to_judge())
        return replace(assignment, overdraft=self._budget.overdraft())

    def settle(self, ticket: Ticket, outcome: Outcome) -> None:
        was_exact = not self._state.noise_scales()
        self._live.record(settled := settle(self._state, self._strategy, ticket, outcome))
        self._memory.note(ticket, settled.outcome)
        if outcome.is_noisy and was_exact:
            self._live.record(events.Notice(_NOISE_FOUND.format(ticket.candidate)))
        self._drop_changes()

    def _drop_changes(self) -> None:
        """Journal the set of dropped changes, if the latest measurements have changed it."""
        changes = self._state.lineage.changes
        if not changes.revisable:
            return
        pool = self._state.pool()
        reasons = {id: reason for id, reason in changes.dropped.items() if id not in pool.ids} | pool.dropped()
        if reasons != changes.dropped:
            self._live.record(events.ChangesDropped(reasons))
            self._memory.note_revisions()

    def _seconds_left(self) -> float | None:
        allowed = self._budget.search_seconds
        return None if allowed is None else allowed - self._live.seconds()

    def _seconds_to_judge(self) -> float:
        """The estimated time to measure a last edit. Seats are stopped this long before the search ends."""
        calibration = self._state.calibration
        assert calibration is not None
        if calibration.deterministic:
            return (
                calibration.gate_seconds + 2 * run_cost(self._config, self._state.cases) * calibration.seconds_per_case
            )
        # The last change is checked and measured, and then so is the last stack.
        runs = _LAST_RUNS * sample_cost(self._config, self._state.cases)
        counting = 2 * calibration.guide.seconds if calibration.guide else 0.0
        return 2 * calibration.gate_seconds + runs * calibration.seconds_per_case + counting
