"""The Executor interface, between a run and the machines that do its work."""

from collections.abc import Collection
from threading import Event
from typing import Protocol

from ramet.engine.live_state import LocalReporter
from ramet.engine.steps.measurer import Measurer
from ramet.engine.steps.resources import Resources
from ramet.engine.worker.context import Context
from ramet.records.assignment import Assignment
from ramet.records.outcome import Deferred, Outcome


class Executor(Measurer, Protocol):
    """Runs tickets and, as a Measurer, measuring steps. A run and its dimensions share one, from many threads."""

    def check(self, resources: Resources, seats: Collection[str]) -> None:
        """Raise a SetupError if a measurement or one of these seats could not run. Nothing is paid for yet."""

    def work(
        self, assignment: Assignment, context: Context, reporter: LocalReporter, cancel: Event
    ) -> Outcome | Deferred:
        """Run `worker.work.work` somewhere and wait for it. Afterwards its logs and trees are in the run's folder."""
