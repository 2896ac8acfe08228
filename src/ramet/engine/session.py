"""The stages of a run that one process carries out: seeding, preflight, search and proof."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ramet.config.model import Config
from ramet.engine.behaviour.audit import Audit
from ramet.engine.checkpoints import checkpoint
from ramet.engine.coordinator.budget import Allowance, DollarCap
from ramet.engine.coordinator.endings import internal_fault, require_a_fair_search
from ramet.engine.coordinator.loop import Coordinator, TicketSource
from ramet.engine.coordinator.search import SearchTickets
from ramet.engine.coordinator.seat_health import SeatHealth
from ramet.engine.coordinator.unreported_calls import settle_cut_off_calls
from ramet.engine.executors.executor import Executor
from ramet.engine.executors.threads import ThreadExecutor
from ramet.engine.executors.ticket_threads import TicketThreads
from ramet.engine.finish.deliver import conclude, plan_proof
from ramet.engine.finish.rebase.tickets import RebaseTickets
from ramet.engine.live_state import CallBudget, LiveState, LocalReporter
from ramet.engine.observer import Observer
from ramet.engine.run_files import RunFiles
from ramet.engine.services import Services
from ramet.engine.shared import Shared
from ramet.engine.start.find_tools import with_tools
from ramet.engine.start.fixed_seeds import with_fixed_seed
from ramet.engine.start.forecast import forecast
from ramet.engine.start.from_nothing import SeedTickets
from ramet.engine.start.observe_behaviour import with_behaviour
from ramet.engine.start.preflight import preflight
from ramet.engine.start.saved_preflight import SavedPreflight
from ramet.engine.start.suggest_targets import Suggestion, by_asking, by_profile, profile_baseline
from ramet.engine.start.trial_calls import Quote, TrialCall, quotes, try_seat
from ramet.engine.steps.resources import Resources
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.engine.worker.find_target import missing_targets
from ramet.engine.worker.prefilters import choose_smoke_case
from ramet.engine.worker.questions import ask
from ramet.journal.state import PREFLIGHT
from ramet.records import events
from ramet.records.proof import Calibration
from ramet.records.rebase import Rebase
from ramet.records.steps import Profile
from ramet.records.ticket import BASELINE
from ramet.search.goals import Goals


class Session:
    """Runs a run's stages in this process. `launch.open_session` builds it."""

    def __init__(
        self,
        live: LiveState,
        observer: Observer,
        shared: Shared,
        services: Services,
        build_services: Callable[[Config], Services],
    ) -> None:
        """`build_services` is called again if seeding gives the run a new baseline."""
        self.observer = observer
        self.shared = shared
        self.services = services
        self.state = live.state
        self.lock = live.lock
        self.activities = live.activities
        self.record = live.record
        self.catch_up = live.catch_up
        self.seconds = live.seconds
        self._live = live
        self._build_services = build_services
        self._to_reopen = list(self.state.faulted)
        self._requests_served = 0

    @property
    def files(self) -> RunFiles:
        return self.services.resources.files

    def seed(self) -> None:
        """If there is no editable file yet, have a seat write the first candidate, and make that the baseline."""
        if self.files.editable:
            return
        state = self.state
        health = SeatHealth(self._live)
        tickets = SeedTickets(self.files, self._live, health)
        context = self.services.context(
            Calibration.unmeasured(state.cases), Goals(state.config.objectives, {}), state.seat_info
        )
        # Seed tickets run in this process, since only it can read the cases that their briefs show.
        self._run_tickets(tickets, DollarCap(state), health, ThreadExecutor(), context)
        state.lineage.aims.configure(state.config, state.started.baseline.tree)
        self.services = self._build_services(state.config)

    def calibrate(self, *, as_doctor: bool = False) -> None:
        """Record what preflight finds, unless the journal already has that.

        `doctor` always measures, and saves its findings. Any other run reuses them if their inputs are unchanged.
        """
        if self.state.calibration is not None:
            return
        saved = SavedPreflight(self.files, self.state)
        if as_doctor:
            saved.forget()
        found = saved.load() or self._preflight()
        if as_doctor:
            saved.save(found)
        warnings = (*found.warnings, *missing_targets(self.state.config, self.files))
        self.record(events.Calibrated(replace(found, warnings=warnings)))
        self.activities.pop(PREFLIGHT, None)
        with self.lock:
            self.observer.calibrated(self.state, forecast(self.state))

    def _preflight(self) -> Calibration:
        runner = self._runner(self.services.resources.with_reference({}), PREFLIGHT)
        found = preflight(runner, self.state.cases, lambda: checkpoint(self._live, self.shared.cancel), self._tell)
        found = with_fixed_seed(runner, found)
        found = with_behaviour(runner, found)
        found = with_tools(runner, found)
        return replace(found, smoke_case=choose_smoke_case(runner, found))

    def _tell(self, note: str) -> None:
        with self.lock:
            self.observer.preparing(note)

    def search(self) -> str:
        """Run tickets until no more can be drawn. Return the name of the limit that ended the search."""
        self._reopen_faulted()
        budget = Allowance(self.state)
        health = SeatHealth(self._live)
        tickets = SearchTickets(self.files, self._live, budget, health)
        is_exhausted = self._run_tickets(tickets, budget, health, self.shared.executor, self._context())
        machine = self.services.resources.machine
        self._requests_served = self.state.steering.requests_for_work
        settle_cut_off_calls(self.files.run, machine.receipts, self.services.seats, self._live)
        return tickets.obstacle if is_exhausted else "minutes"

    def _reopen_faulted(self) -> None:
        while self._to_reopen:
            self.record(events.TicketReopened(self._to_reopen.pop(0)))

    def rebase_and_prove(self, rebase: Rebase) -> None:
        """Put the carried changes on the baseline and prove them. If the audit removes one, repeat with the rest."""
        state = self.state
        self._finish_proof()
        self._reopen_faulted()
        while True:
            tickets = RebaseTickets(self.files, self._live, rebase)
            self._run_tickets(tickets, DollarCap(state), SeatHealth(self._live), self.shared.executor, self._context())
            if state.faulted:
                raise internal_fault(self.files.run, state)
            leader = state.lineage.leader
            if leader == BASELINE or any(proof.plan.candidate == leader for proof in state.proofs):
                return
            self.prove(leader)

    def _run_tickets(
        self, source: TicketSource, budget: CallBudget, health: SeatHealth, executor: Executor, context: Context
    ) -> bool:
        live = self._live
        threads = TicketThreads(executor, context, lambda t: LocalReporter(live, t.id, t, budget), self.shared.workers)
        return Coordinator(source, context.resources, live, health, threads, self.shared.cancel).run()

    def search_to_the_end(self) -> None:
        """Search, and record why the search ended. Raise if the seats, the budget or a fault kept it from running."""
        before = self.state.lineage.proposals
        self.record(events.SearchEnded(self.search()))
        require_a_fair_search(self.files.run, self.state, before)

    def search_and_prove(self) -> None:
        """Search and prove the leader. Repeat if a request made more work meanwhile, such as a larger budget."""
        self._finish_proof()
        while True:
            self.search_to_the_end()
            if not self.state.started.no_proof:
                self._prove_the_leader()
            self.catch_up()
            if self.state.steering.requests_for_work == self._requests_served:
                return

    def _prove_the_leader(self) -> None:
        state = self.state
        leader = state.lineage.leader
        if leader == BASELINE or any(proof.plan.candidate == leader for proof in state.proofs):
            return
        if not self._passes_audit(leader):
            return
        with ThreadPoolExecutor(1) as background:
            emptied = background.submit(self.services.resources.machine.empty_seat_pools)
            if state.config.timed:  # removing the workspaces would disturb the proof's timings
                emptied.result()
            self.record(events.ProofPlanned(plan_proof(state, leader)))
            self._finish_proof()

    def _passes_audit(self, id: str) -> bool:
        passes = Audit(self._context(), self._live, self.shared.cancel, id).passes()
        return passes and id in self.state.lineage.population  # the user may have vetoed it meanwhile

    def profile(self) -> Profile | None:
        """Profile the baseline. None if this run's briefs have no profile."""
        context = self._context()
        if not (context.is_about_speed and context.may_profile):
            return None
        return profile_baseline(context, self._runner(context.resources, "profile"))

    def propose_targets(self, seat: str | None) -> list[Suggestion]:
        context = self._context()
        runner = self._runner(context.resources, "targets")
        if seat:
            return by_asking(context, runner, seat)
        return by_profile(context, runner)

    def ask(self, seat: str, question: str) -> str:
        context = self._context()
        return ask(context, self._runner(context.resources, "question"), "answer", seat, question)

    def quote_trial_calls(self) -> list[Quote]:
        return quotes(self._context())

    def make_trial_call(self, quote: Quote) -> TrialCall:
        context = self._context()
        return try_seat(context, self._runner(context.resources, "trial"), quote)

    def prove(self, id: str) -> None:
        """Prove the candidate that the user named, unless it has been proven already."""
        self._finish_proof()
        if id in self.state.lineage.rejected:
            self.record(events.Reinstated(id))
        is_proven = any(proof.improved and proof.plan.candidate == id for proof in self.state.proofs)
        if not is_proven and self._passes_audit(id):
            self.record(events.ProofPlanned(plan_proof(self.state, id, requested=True)))
            self._finish_proof()

    def _runner(self, resources: Resources, job: str) -> StepRunner:
        return StepRunner(resources, LocalReporter(self._live, job), self.shared.cancel, job, BASELINE)

    def _context(self) -> Context:
        assert self.state.calibration and self.state.launched
        return self.services.context(self.state.calibration, self.state.goals, self.state.launched.seats)

    def _finish_proof(self) -> None:
        if self.state.proof_under_way:
            conclude(self._context(), self._live, self.shared.repository, self.shared.cancel)
