"""Starting from nothing: a seat writes the first candidate, which becomes the baseline of the search."""

from ramet.engine.checkpoints import stopped_on_request
from ramet.engine.coordinator.seat_health import SeatHealth
from ramet.engine.live_state import LiveState
from ramet.engine.run_files import RunFiles
from ramet.evaluation.formats import find_format
from ramet.records import events
from ramet.records.assignment import Assignment
from ramet.records.candidate import Candidate
from ramet.records.errors import InternalFault, RunStopped, SetupError
from ramet.records.outcome import Outcome
from ramet.records.step_names import Phase
from ramet.records.ticket import BASELINE, Ticket
from ramet.search.seeds import derive

_MOST_NEW_TICKETS = 3
"""The most seed tickets that one session tries. Tickets replayed from the journal do not count."""


def _out_of_budget() -> RunStopped:
    return RunStopped("The budget ended before a first candidate passed.", "Run `ramet resume` with a larger one.")


class SeedTickets:
    """The TicketSource of seeding: one ticket at a time, with the seats taking turns.

    Only a seed ticket's steps are journaled, so it is neither a proposal nor a candidate. A resume draws the same
    tickets again, and replays their steps.
    """

    def __init__(self, files: RunFiles, live: LiveState, health: SeatHealth) -> None:
        state = live.state
        self.open: dict[str, Ticket] = {}
        self._files = files
        self._live = live
        self._state = state
        self._health = health
        authors = [seat.name for seat in state.config.seats if seat.role == "author"]
        self._seats = [name for name in authors if state.seat_info[name].works_on == "anything"]
        if not self._seats:
            raise SetupError("No seat can write a first candidate.", "Add an agent, `command` or `model` seat.")
        self._drawn = 0
        self._replayed = {job for job, steps in state.steps.items() if steps}
        self._tickets_left = _MOST_NEW_TICKETS
        self._last_rejected: Candidate | None = None

    def draw(self, seats: list[str]) -> bool:
        if self.open or self._state.seeded:
            return False
        self._health.require_one_of(self._seats)
        config = self._state.config
        seat = config.seat(self._seats[self._drawn % len(self._seats)])
        job = Phase.SEED.job(self._drawn)
        self._drawn += 1
        # Cases that only a command can list are not known yet, so nothing can be measured on them.
        is_listed = config.cases.command or find_format(config.evaluator.format).lists_cases
        self.open[job] = Ticket(
            id=job,
            candidate=job,
            operator="seed",
            parents=(BASELINE,),
            rival=BASELINE,
            generation=0,
            seed=derive(config.search.seed, job),
            horizon=0,
            number=0,
            seat=seat.name,
            seat_evaluations=0 if is_listed and not self._state.cases else None,
            call_usd=seat.max_usd or 0.0,
        )
        return True

    def assign(self, ticket: Ticket) -> Assignment:
        empty = self._files.baseline_as_parent
        return Assignment(ticket, (empty,), empty, failed=self._last_rejected)

    def settle(self, ticket: Ticket, outcome: Outcome) -> None:
        del self.open[ticket.id]
        candidate = Candidate(ticket.id, outcome)
        if outcome.status == "accepted":
            commit = self._files.store.commit(candidate.tree, [self._files.baseline.commit], "seed")
            self._live.record(events.Seeded(candidate.tree, commit, candidate.summary))
        elif outcome.status == "failed-internal":
            raise InternalFault(
                f"A fault in Ramet cut short the work on the first candidate: {outcome.reason}",
                f"Please report the trace in {self._files.run.job(ticket.id) / 'error.txt'}.",
            )
        elif outcome.attempts:
            self._last_rejected = candidate
            if ticket.id not in self._replayed:
                self._tickets_left -= 1
            if not self._tickets_left:
                raise RunStopped(
                    f"No first candidate passed in {_MOST_NEW_TICKETS} tickets; at the last, {outcome.reason}",
                    "Run `ramet resume` to try again, with a clearer goal if that would help.",
                )
        elif ticket.seat not in self._health.retired:
            raise _out_of_budget()

    def is_exhausted(self) -> bool:
        return self._state.seeded is not None

    def must_end(self, *, is_idle: bool) -> bool:
        """Whether seeding is over. Raises on a spent budget or `conclude`, but never while a ticket is running."""
        state = self._state
        if not is_idle:
            return False
        if state.seeded:
            return True
        if state.steering.halt == "conclude":  # there is nothing to prove yet
            raise stopped_on_request()
        if state.steering.halt:  # the user may raise the budget during a pause
            return False
        limits = state.config.budget
        if limits.minutes and self._live.seconds() / 60 >= limits.minutes:
            raise _out_of_budget()
        if limits.evaluations and state.spend.total.evaluations >= limits.evaluations:
            raise _out_of_budget()
        return False
