"""When each job ran and when the leader changed, in run time, which excludes the gaps between processes."""

from dataclasses import dataclass, field
from typing import Literal

from ramet.records import events
from ramet.records.behaviour import Findings
from ramet.records.measurement import Measurement
from ramet.records.steps import Call, Gate, Profile, Step
from ramet.records.ticket import BASELINE

Moment = tuple[int, float, float]
"""A point in a run: the number of settled proposals, the elapsed seconds and the dollars spent."""

Work = Literal["agent", "check", "measure"]


@dataclass
class JobTimes:
    """The start, end and work spans of one job."""

    candidate: str | None
    seat: str | None
    start: float
    end: float
    spans: list[tuple[Work, float, float]] = field(default_factory=list)
    settled: Moment | None = None

    def add(self, step: Step, now: float) -> None:
        if isinstance(step, Call | Measurement):
            self._add("agent" if isinstance(step, Call) else "measure", max(self.end, now - step.seconds), now)
        elif isinstance(step, Gate | Profile | Findings):  # these do not record how long they took
            self._add("measure" if isinstance(step, Profile) else "check", self.end, now)
        self.end = now

    def _add(self, work: Work, start: float, end: float) -> None:
        if self.spans and self.spans[-1][0] == work and start - self.spans[-1][2] < 1:
            start = self.spans.pop()[1]
        self.spans.append((work, round(start, 2), round(end, 2)))


class Timeline:
    """The times of a run's jobs and of its changes of leader, for the page's charts."""

    def __init__(self) -> None:
        self.shifts: dict[str, JobTimes] = {}
        self.leads: list[tuple[str, Moment]] = [(BASELINE, (0, 0.0, 0.0))]
        self.now: Moment = (0, 0.0, 0.0)

    def note(self, event: events.Event, seconds: float, usd: float | None, leader: str) -> None:
        """Update the timeline with an event. The other arguments are the run's values after that event."""
        proposals, before, _ = self.now
        if isinstance(event, events.StepDone):
            if event.job not in self.shifts:
                self.shifts[event.job] = JobTimes(None, None, before, before)
            self.shifts[event.job].add(event.step, seconds)
        elif isinstance(event, events.TicketDrawn):
            self.shifts[event.ticket.id] = JobTimes(event.ticket.candidate, event.ticket.seat, seconds, seconds)
        elif isinstance(event, events.TicketSettled):
            shift = self.shifts[event.job]
            if shift.seat and shift.settled is None and event.outcome.status != "withdrawn":
                proposals += 1
            shift.end = seconds
            shift.settled = (proposals, seconds, usd or 0.0)
        self.now = (proposals, seconds, usd or 0.0)
        if leader != self.leads[-1][0]:
            self.leads.append((leader, self.now))
