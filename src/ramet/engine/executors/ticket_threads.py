"""A thread for each open ticket, so that the coordinator never waits for the executor."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ramet.engine.executors.executor import Executor
from ramet.engine.live_state import LocalReporter
from ramet.engine.worker.context import Context
from ramet.records.assignment import Assignment
from ramet.records.errors import Cancelled
from ramet.records.outcome import Deferred, Outcome
from ramet.records.ticket import Ticket

_STOP_SECONDS = 4


class TicketThreads:
    """Hands tickets to an Executor, each from a thread of its own."""

    def __init__(
        self,
        executor: Executor,
        context: Context,
        open_reporter: Callable[[Ticket], LocalReporter],
        workers: threading.Semaphore,
    ) -> None:
        """`workers` limits how many tickets run at once, over all the dimensions of a run."""
        self._executor = executor
        self._workers = workers
        self._context = context
        self._open_reporter = open_reporter
        self._cancel = threading.Event()
        self._threads: list[threading.Thread] = []

    def submit(self, assignment: Assignment, done: Callable[[Outcome | Deferred | BaseException], None]) -> None:
        """Start the ticket. `done` gets its result or exception, on the ticket's thread."""
        reporter = self._open_reporter(assignment.ticket)

        def run() -> None:
            result: Outcome | Deferred | BaseException
            try:
                with self._worker_slot():
                    reporter.announce("starting")
                    result = self._executor.work(assignment, self._context, reporter, self._cancel)
            except BaseException as error:
                result = error
            reporter.leave()
            done(result)

        # A daemon, so that a seat stuck in a library call cannot keep Ramet from exiting.
        thread = threading.Thread(target=run, name=assignment.ticket.id, daemon=True)
        thread.start()
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    @contextmanager
    def _worker_slot(self) -> Iterator[None]:
        while not self._workers.acquire(timeout=0.1):
            if self._cancel.is_set():
                raise Cancelled
        try:
            yield
        finally:
            self._workers.release()

    def stop(self) -> None:
        """Cancel the running tickets, and wait briefly for them to end."""
        self._cancel.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
