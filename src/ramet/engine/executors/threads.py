"""The default executor, which does all work in the coordinator's process."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from threading import Event

from ramet.engine.live_state import LocalReporter
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import MeasuringStep, S
from ramet.engine.steps.resources import Resources
from ramet.engine.worker.context import Context
from ramet.engine.worker.work import work
from ramet.records.assignment import Assignment
from ramet.records.outcome import Deferred, Outcome


class ThreadExecutor:
    """Runs each ticket and measuring step on the thread that asks for it."""

    shares_machine = True

    def check(self, resources: Resources, seats: Collection[str]) -> None:
        """Do nothing, since the launch has already checked this machine."""

    def work(
        self, assignment: Assignment, context: Context, reporter: LocalReporter, cancel: Event
    ) -> Outcome | Deferred:
        return work(assignment, context, reporter, cancel)

    def turn(self, job: Job) -> AbstractContextManager[object]:
        return job.hold_lease()

    def run(self, job: Job, key: str, step: MeasuringStep[S]) -> S:
        return step.carry_out(job, key)
