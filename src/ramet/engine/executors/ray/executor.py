"""The coordinator's side of the Ray executor."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from threading import Event

from ramet import tracing
from ramet.engine.coordinator.unreported_calls import settle_cut_off_calls
from ramet.engine.executors.ray.actor import Task
from ramet.engine.executors.ray.actor_handle import ActorHandle, ActorLost
from ramet.engine.executors.ray.actor_pool import ActorPool
from ramet.engine.executors.ray.channel import R
from ramet.engine.executors.ray.node_worker import NodeWorker
from ramet.engine.executors.ray.reservation import Reservation, TooManyLosses
from ramet.engine.executors.ray.role import Role
from ramet.engine.executors.ray.services import PrivateService, RunService, TicketService
from ramet.engine.live_state import LocalReporter
from ramet.engine.machine import Machine
from ramet.engine.recipe import Recipe
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import MeasuringStep, S
from ramet.engine.steps.resources import Resources
from ramet.engine.worker.context import Context
from ramet.engine.worker.work import work
from ramet.records.assignment import Assignment
from ramet.records.errors import RunStopped, SetupError
from ramet.records.measurement import Measurement
from ramet.records.outcome import Deferred, Outcome
from ramet.records.seat import saved_reply_name
from ramet.seats import seat_kind
from ramet.workspace.processes import clock

_WAITING = "waiting for a node"


class RayExecutor:
    """Runs tickets in actors that have only public files, and measuring steps in actors that have private ones too."""

    shares_machine = False

    def __init__(self, pool: ActorPool, recipe: Recipe) -> None:
        self._pool = pool
        self._recipe = recipe
        self._run_keys: defaultdict[Machine, str] = defaultdict(lambda: uuid.uuid4().hex[:8])
        self._turns: dict[int, Reservation] = {}
        """By thread id: the actor reserved for that thread while it is inside `turn`."""

    def check(self, resources: Resources, seats: Collection[str]) -> None:
        """Start one actor of each role. The measuring one comes first, so that seats cannot take its resources."""
        try:
            self._check_node(resources, Role.for_measuring(resources.config), None)
            for seat in map(resources.config.seat, seats):
                if not seat_kind(seat.kind).hosted and seat.takes_tickets:
                    self._check_node(resources, Role.for_tickets(resources.config, seat.name), seat.name)
        except RunStopped as stopped:
            raise SetupError(stopped.cause, stopped.fix) from None

    def work(
        self, assignment: Assignment, context: Context, reporter: LocalReporter, cancel: Event
    ) -> Outcome | Deferred:
        ticket = assignment.ticket
        if ticket.seat is None or assignment.saved_calls or seat_kind(context.config.seat(ticket.seat).kind).hosted:
            # A ticket without a seat only asks for measurements, and any node that it landed on might lack the mounts.
            # Saved calls are on this machine's disk, and a hosted seat lives in this process.
            return work(assignment, context, reporter, cancel)
        run = context.files.run
        began = clock.now()

        def attempt(actor: ActorHandle) -> Outcome | Deferred:
            left = assignment.seconds_left and assignment.seconds_left - (clock.now() - began)
            shortened = replace(assignment, seconds_left=left)
            paid_replies = run.job(ticket.id).glob("*/" + saved_reply_name("*"))
            saved = {str(file.relative_to(run.path)): file.read_bytes() for file in paid_replies}
            task = partial(NodeWorker.work, assignment=shortened, steps=reporter.steps(), saved=saved)
            service = TicketService(context, reporter, assignment, cancel)
            try:
                return self._run(actor, task, context.resources, [reporter, context.redactor], cancel, service)
            except ActorLost:
                settle_cut_off_calls(run, context.machine.receipts, context.seats, reporter.live, ticket.id)
                raise

        try:
            with closing(Reservation(self._pool, Role.for_tickets(context.config, ticket.seat), ticket.id)) as reserved:
                return reserved.run(attempt, cancel, lambda: reporter.announce(_WAITING))
        except TooManyLosses as error:
            raise RuntimeError(error.cause) from None  # fail this ticket, and not the whole run

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._turns:
            yield
            return
        with job.hold_lease(), closing(Reservation(self._pool, Role.for_measuring(job.config), job.job)) as reserved:
            self._turns[thread] = reserved
            try:
                yield
            finally:
                del self._turns[thread]

    def run(self, job: Job, key: str, step: MeasuringStep[S]) -> S:
        def attempt(actor: ActorHandle) -> S:
            task = partial(NodeWorker.measure, id=job.job, candidate=job.candidate, key=key, step=step)
            result = self._run(actor, task, job, [job.reporter], job.cancel)
            if isinstance(result, Measurement) and actor.node:
                return replace(result, places=(f"{actor.node.name}/{actor.name}",))
            return result

        with self.turn(job):
            return self._turns[threading.get_ident()].run(attempt, job.cancel, lambda: job.reporter.announce(_WAITING))

    def _check_node(self, resources: Resources, role: Role, seat: str | None) -> None:
        def attempt(actor: ActorHandle) -> None:
            self._run(actor, partial(NodeWorker.check, seat=seat), resources, [], Event())

        with closing(Reservation(self._pool, role, "the launch")) as reserved:
            reserved.run(attempt, Event(), lambda: None)

    def _run(
        self,
        actor: ActorHandle,
        task: Task[R],
        local: Job | Resources,
        objects: Sequence[object],
        cancel: Event,
        ticket_service: TicketService | None = None,
    ) -> R:
        """Run a task in an actor. The task may call `objects`, and the services that the actor's role allows."""
        run_service = RunService(local.config, local.files, local.machine, self._recipe, actor.role)
        role_service = PrivateService(local.files) if actor.role.measures else ticket_service
        reachable = [run_service, role_service, *objects]
        # One thread serves the task's calls, because a turn at measuring belongs to a thread.
        with ThreadPoolExecutor(1, initializer=tracing.act_for, initargs=(threading.get_native_id(),)) as server:
            try:
                return actor.run(task, self._run_keys[local.machine], reachable, server, cancel)
            finally:
                # These queue behind any measurement that a lost ticket had begun, so its result is still recorded.
                server.submit(run_service.end_all_spans)
                if ticket_service:
                    server.submit(ticket_service.exit_all_turns)
