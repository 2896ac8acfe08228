"""A run's state, computed by replaying its journal. The engine and every viewer share this code."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING

from ramet.config.model import Budget, Config
from ramet.journal.behaviour import BehaviourLog
from ramet.journal.dimensions import DimensionStages
from ramet.journal.directions import DirectionLog
from ramet.journal.estimates import Estimates
from ramet.journal.hand_ins import HandIns
from ramet.journal.ideas import Backlog
from ramet.journal.lineage import Lineage
from ramet.journal.log import Entry
from ramet.journal.proofs import Proof
from ramet.journal.spend import Spend
from ramet.journal.steering import Steering
from ramet.journal.timeline import Timeline
from ramet.records import events
from ramet.records.measurement import WHOLE, CaseResult, Cases, Measurement, Metrics, Split, mean_metrics
from ramet.records.outcome import Outcome
from ramet.records.proof import Calibration, ExpectedCosts
from ramet.records.seat import SeatInfo
from ramet.records.step_names import Phase
from ramet.records.steps import Call, Step
from ramet.records.ticket import NoiseScale, Ticket
from ramet.search.frontier import Frontier
from ramet.search.goals import Goals
from ramet.search.noise import noise_scales
from ramet.search.strategy import Population

if TYPE_CHECKING:
    from ramet.search.changes import ChangePool

PREFLIGHT = Phase.PREFLIGHT.job()


class RunState:
    """All that is known of a run. `apply` updates it with each event, and nothing else changes it."""

    def __init__(self, first: Entry) -> None:
        assert isinstance(first.event, events.RunStarted)
        self.started = first.event
        self.origin = self.started.baseline
        """The user's original files. `started.baseline` differs from them once a seat has written a first candidate."""
        self.seeded: events.Seeded | None = None
        self.imports = list(self.started.earlier_parents)
        self.steering = Steering()
        self.parts = DimensionStages()
        self.timeline = Timeline()
        self.seq = first.seq
        self.config = Config.model_validate(self.started.config)
        self.launched: events.Launched | None = None
        self.not_enforced: tuple[str, ...] = ()
        self.seat_info: dict[str, SeatInfo] = {}
        self.calibration: Calibration | None = None
        self.costs: ExpectedCosts | None = None
        self.lineage = Lineage()
        self.behaviour = BehaviourLog(self.lineage)
        if rebase := self.started.rebase:
            self.behaviour.reviews += rebase.reviews
            self.behaviour.intended += [change.id for change in rebase.changes if change.is_released]
        self.directions = DirectionLog()
        self.backlog = Backlog(self.directions)
        self.hand_ins = HandIns(self.lineage)
        self.spend = Spend()
        self.open: dict[str, Ticket] = {}
        """The tickets that have not ended, in the order in which they were drawn."""
        self.faulted: dict[str, Ticket] = {}
        """The tickets that an internal error interrupted. Their finished steps are kept for a resume."""
        self.steps: defaultdict[str, dict[str, Step]] = defaultdict(dict)
        """The finished steps of each job that has not ended, by key."""
        self.claims: dict[str, str] = {}
        """The first job in which a seat wrote each tree."""
        self.cache: dict[tuple[str, Split, int], tuple[int, dict[str, CaseResult]]] = {}
        """Deterministic results by tree, split and seed, each with the number of settled tickets when it was cached."""
        self.run_seconds: dict[str, float] = {}
        """In a run without cases: how long the evaluator took on each tree, the first time."""
        self.holds: dict[str, events.SeatHeld] = {}
        self.proofs: list[Proof] = []
        self.branches: dict[str, events.Branched] = {}
        """The latest branch to which `ramet branch` wrote each candidate."""
        self.notices: list[str] = []
        self.unmetered = 0
        """Proposals in a row that counted against no limit of the budget."""
        self.search_end = ""
        self.ended: events.RunEnded | None = None
        self.seconds = 0.0
        """For how long a process has been working on the run, up to `last_time`."""
        self.last_time = first.time
        self._estimates = Estimates(self.lineage, self.parts)
        self._requests: list[tuple[int, events.Request]] = []
        """The budget changes, pauses and stops since the last launch. The next launch may apply them again."""

    @classmethod
    def fold(cls, entries: Iterable[Entry]) -> "RunState":
        rest = iter(entries)
        state = cls(next(rest))
        for entry in rest:
            state.apply(entry)
        return state

    def apply(self, entry: Entry) -> None:
        self.seq = entry.seq
        if isinstance(entry.event, events.Branched):  # it comes after the run, and takes none of its time
            self.branches[entry.event.candidate] = entry.event
            return
        if not isinstance(entry.event, events.Request | events.Launched):
            self.seconds = self.seconds_at(entry.time)
        if self.steering.idle or not isinstance(entry.event, events.Request):
            self.last_time = entry.time
        self.parts.apply(entry.event)
        self.behaviour.apply(entry.event)
        match entry.event:
            case events.Launched() as launched:
                self._launch(launched)
            case events.Calibrated(calibration):
                self.calibration = calibration
                self.lineage.add_baseline(self.started.baseline, calibration)
                self._close(PREFLIGHT, cache=True)
            case events.TicketDrawn(ticket, costs):
                self.costs = costs or self.costs
                self.open[ticket.id] = ticket
                self.lineage.draw(ticket)
                self.directions.draw(ticket)
                self.backlog.draw(ticket)
                self.hand_ins.draw(ticket)
                self.search_end = ""
            case events.DirectionsChosen(directions):
                self.directions.choose(directions)
            case events.CallReserved() as reserved:
                self.spend.reserve(reserved)
            case events.StepDone(job, key, step) as done:
                self.steps[job][key] = step
                self.spend.receive(done)
                if isinstance(step, Call) and step.tree:
                    self.claims.setdefault(step.tree, job)
            case events.TicketSettled() as settled:
                self._settle(settled)
            case events.ChangesDropped(reasons):
                self.lineage.drop(reasons)
            case events.Reinstated(candidate):
                self.lineage.reinstate(candidate)
            case events.TicketReopened(job):
                self.open[job] = self.faulted.pop(job)
                self.lineage.reopen(self.open[job])
            case events.FoundUnreadable() as unreadable:
                self._give_up(unreadable)
            case events.SeatHeld() as held:
                self.holds[held.seat] = held
            case events.Seeded(tree, commit) as seeded:
                self.started = replace(self.started, baseline=replace(self.origin, tree=tree, commit=commit))
                self.seeded = seeded
            case events.DimensionCompleted() as done:
                self.spend.carry(done.spend)
            case events.AssemblyStarted(winners):
                self.imports += winners
            case request if isinstance(request, events.Request):
                self._apply_request(request)
                if _is_undone_by_a_launch(request):
                    self._requests.append((entry.seq, request))
            case other:
                self._apply_ending(other)
        self.timeline.note(entry.event, self.seconds, self.spend.total.usage.usd, self.lineage.leader)

    def _launch(self, launched: events.Launched) -> None:
        self.launched = launched
        self.config = Config.model_validate(launched.config)
        if self.ended:  # the user asks for another try, which a resume after a crash does not
            self.lineage.duplicates_in_a_row = 0
        self.ended = None
        self.seat_info |= launched.seats
        self.unmetered = 0
        self._estimates.forget_frontier()
        self.lineage.aims.configure(self.config, self.started.baseline.tree)
        self.not_enforced = launched.not_enforced or self.not_enforced
        self.steering.end(None)
        for seq, request in self._requests:
            if launched.hears_after is not None and seq > launched.hears_after:
                self._apply_request(request)
        self._requests.clear()

    def _settle(self, settled: events.TicketSettled) -> None:
        job = settled.job
        outcome = settled.outcome
        ticket = self.open.pop(job)
        self.directions.settle(job, outcome, self.lineage.settled)
        if outcome.status == "failed-internal":
            self.faulted[job] = ticket
            self.lineage.set_aside(ticket, outcome, self.spend.by_job[job])
            return
        self._close(job, cache=outcome.status in ("accepted", "stepping-stone"))
        self.backlog.settle(ticket, outcome)
        if outcome.status == "withdrawn":
            self.lineage.withdraw(ticket)
            return
        self._meter(ticket)
        self.lineage.settle(ticket, settled, self.spend.by_job[job], self.goals.first)
        self.hand_ins.settle(ticket, outcome, self.goals)
        assert self.calibration
        changes = self.lineage.changes
        if outcome.is_noisy and self.calibration.deterministic:
            self.calibration = replace(self.calibration, deterministic=False)
            changes.add_exact_results()
            if ticket.kind == "confirm":
                self.lineage.reconsider(ticket.candidate)
        elif not self.calibration.deterministic and (ticket.sides or ticket.candidate in self.lineage.ancestry):
            changes.add_pairs(ticket, outcome, len(self.cases.selection[1]))

    def _give_up(self, unreadable: events.FoundUnreadable) -> None:
        reason = "the run's store was damaged, and its files or those that it rests on could not be read"
        for job in unreadable.jobs:
            if job in self.faulted:
                del self.faulted[job]
            else:
                self.lineage.set_aside(self.open.pop(job), Outcome("failed-internal", reason), self.spend.by_job[job])
            self._close(job, cache=False)
        self.lineage.lose(unreadable.candidates, reason)
        self.hand_ins.lose(unreadable.handed_in)

    def _rebudget(self, rebudgeted: events.Rebudgeted) -> None:
        """Apply a budget change. Only the overridden limits are used, as the event's others may be out of date."""
        named = {key.removeprefix("budget."): value for key, value in rebudgeted.overrides.items()}
        limits = self.config.budget.model_dump() | named if named else rebudgeted.budget
        self.config = self.config.model_copy(update={"budget": Budget(**limits)})
        if self.launched:
            self.launched = replace(self.launched, overrides=self.launched.overrides | rebudgeted.overrides)

    def _apply_request(self, request: events.Request) -> None:
        if not isinstance(request, events.Steered) or request.action == "veto":
            self.steering.requests_for_work += 1
        match request:
            case events.Released(candidate) if self.is_releasable(candidate):
                self.behaviour.release(candidate)
            case events.Submitted(change):
                self.imports.append(change)
            case events.Rebudgeted():
                self._rebudget(request)
            case events.Steered("hint", text):
                self.steering.sent_hints.append(text)
            case events.Steered("unhint", text):
                self.steering.remove_hint(text)
            case events.Steered("pause"):
                self.steering.pause()
            case events.Steered("unpause"):
                self.steering.unpause()
            case events.Steered("stop" | "conclude" as ending):
                self.steering.end(ending)
            case events.Steered("veto", candidate):
                self._veto(candidate)
            case events.Steered("continue", candidate):
                self.lineage.reinstate(candidate)
                self.steering.favour(candidate, self.lineage.proposals)
            case events.Steered("boost", target):
                self.lineage.aims.boost(target)
            case events.Steered("freeze", target):
                self.lineage.aims.freeze(target)

    def _veto(self, candidate: str) -> None:
        leader = self.lineage.leader
        self.lineage.veto(candidate)
        self.hand_ins.veto(candidate)
        self.steering.has_vetoed = True
        self.steering.is_leader_vetoed |= self.lineage.leader != leader

    def _apply_ending(self, event: events.Event) -> None:
        match event:
            case events.Idled():
                self.steering.idle = self.steering.halt == "pause"
            case events.Slept(seconds):
                self.seconds = max(0.0, self.seconds - seconds)
            case events.SearchEnded(reason):
                self.search_end = reason
                self.steering.is_leader_vetoed = False
            case events.Audited(refuted=refuted, moved=moved):
                self._close(Phase.AUDIT.job(self.behaviour.audits), cache=False)
                self.imports += moved
                self.steering.requests_for_work += bool(refuted)
            case events.ProofPlanned(plan):
                self.proofs.append(Proof(plan))
            case events.Trimmed(trim):
                self.proofs[-1].trim = trim
                self._close(Phase.TRIM.job(len(self.proofs)), cache=True)
            case events.ProofEnded(result):
                self.proofs[-1].result = result
                self._close(Phase.PROOF.job(len(self.proofs)), cache=False)
            case events.ResultCommitted(commit):
                self.proofs[-1].commit = commit
            case events.Delivered(branch):
                for earlier in self.proofs[:-1]:
                    if earlier.branch == branch:
                        earlier.is_superseded = True
                self.proofs[-1].branch = branch
            case events.Notice(text):
                self.notices.append(text)
            case events.RunEnded() as ended:
                self.ended = ended

    def _meter(self, ticket: Ticket) -> None:
        limits = self.config.budget.or_default()
        cost = self.spend.by_job[ticket.id]
        metered = (limits.usd and cost.charged) or (limits.evaluations and cost.evaluations)
        if metered or limits.proposals is not None or limits.minutes:
            self.unmetered = 0
        elif ticket.seat:
            self.unmetered += 1

    def _close(self, job: str, *, cache: bool) -> None:
        steps = self.steps.pop(job, {})
        for step in steps.values():
            # A count of instructions for the guide takes far longer, and lacks the objectives.
            if isinstance(step, Measurement) and self.config.objectives[0].name in step.scores.get(WHOLE, ()):
                self.run_seconds.setdefault(step.tree, step.seconds)
        if cache and self.calibration and self.calibration.deterministic:
            for step in steps.values():
                if isinstance(step, Measurement) and step.cases:
                    key = (step.tree, step.split, step.seed)
                    self.cache.setdefault(key, (self.lineage.settled, {}))[1].update(step.cases)

    def seconds_at(self, moment: float) -> float:
        """The run's elapsed time at `moment`, assuming that it is still live. Paused time does not count."""
        return self.seconds + (0.0 if self.steering.idle else max(0.0, moment - self.last_time))

    @property
    def proposals(self) -> int:
        """How many proposals count against the budget, including those of finished dimensions."""
        return self.lineage.proposals - self.lineage.withdrawn + self.parts.proposals

    def is_unfinished(self, job: str) -> bool:
        return job in self.open or job in self.faulted or (Phase.of_job(job) is Phase.SEED and not self.seeded)

    def is_releasable(self, id: str) -> bool:
        waiting = id in self.lineage.released or any(ticket.candidate == id for ticket in self.open.values())
        return self.behaviour.awaits_the_user(id) and not waiting

    @property
    def cases(self) -> Cases:
        return self.calibration.cases if self.calibration else self.started.cases

    @cached_property
    def goals(self) -> Goals:
        assert self.calibration
        slack = {name: scale.noise / 2 for name, scale in self.noise_scales().items()}
        baseline = mean_metrics(self.calibration.samples)
        return Goals(self.config.objectives, baseline, slack, self.calibration.pass_fail)

    def noise_scales(self, at: Metrics | None = None) -> dict[str, NoiseScale]:
        """Each objective's noise from preflight; a timing's is rescaled to the results `at`. Empty if deterministic."""
        assert self.calibration
        return noise_scales(self.config, self.calibration, at)

    def pool(self) -> "ChangePool":
        """Under noise: the changes and their estimated effects. Cached until the evidence or the leader changes."""
        assert self.calibration
        return self._estimates.pool(self.config, self.calibration, self.goals)

    def metrics(self, id: str) -> Metrics:
        """The search's best estimate of a candidate's results."""
        candidate = self.lineage.candidates[id]
        if candidate.stack is None and id not in self.lineage.changes.revisable:
            return candidate.metrics
        return self.pool().predict(self.lineage.changes.stack_of(id))

    def frontier(self) -> Frontier:
        """The members that are best on some case or objective. It is computed again only when they may have changed."""
        assert self.calibration
        return self._estimates.frontier(self.config, self.calibration, self.goals)

    def population(self) -> Population:
        """The view of the run that a strategy gets."""
        assert self.calibration
        lineage = self.lineage
        return Population(
            members=MappingProxyType(lineage.population),
            leader=lineage.population[lineage.leader],
            frontier=self.frontier,
            pool=self.pool,
            ancestry=MappingProxyType(lineage.ancestry),
            merged=lineage.merges.keys(),
            goals=self.goals,
            cases=self.cases,
            settings=self.config.search,
            deterministic=self.calibration.deterministic,
            proposals=lineage.proposals,
            imports=lineage.drawn["import"],
            plateau=lineage.plateau,
            further=lineage.drawn["further"],
            rejected=MappingProxyType(lineage.rejected),
            tries=MappingProxyType(lineage.tries),
            duplicates=MappingProxyType(lineage.duplicates),
            duplicates_in_a_row=lineage.duplicates_in_a_row,
        )

    @property
    def is_on_trust(self) -> bool:
        """Whether the user has declared the evaluator deterministic, and no spot check has shown otherwise."""
        has_failed = any(proof.result and proof.result.spot_check == "failed" for proof in self.proofs)
        is_exact = self.calibration is not None and self.calibration.deterministic
        return bool(self.config.evaluator.deterministic) and is_exact and not has_failed

    @property
    def next_proof_rank(self) -> int:
        """The `ProofPlan.rank` of the next proof."""
        rebase = self.started.rebase
        return (rebase.failed_proofs if rebase else 0) + len(self.proofs) + 1

    @property
    def has_proposals_left(self) -> bool:
        limit = self.config.budget.or_default().proposals
        return limit is None or self.proposals < limit

    @property
    def proof_under_way(self) -> Proof | None:
        """The latest proof, if it has yet to be finished and its candidate is not vetoed."""
        if self.proofs and not self.proofs[-1].complete and self.proofs[-1].plan.candidate in self.lineage.population:
            return self.proofs[-1]
        return None

    @property
    def result(self) -> Proof | None:
        """The proof that gives the verdict: the latest success, preferring one not from `prove`, else the latest."""
        complete = [
            proof for proof in self.proofs if proof.complete and proof.plan.candidate in self.lineage.population
        ]
        ranked = sorted(complete, key=lambda proof: (proof.improved, proof.improved and not proof.plan.requested))
        return ranked[-1] if ranked else None

    @property
    def best(self) -> str:
        return self.result.plan.candidate if self.result else self.lineage.leader


def _is_undone_by_a_launch(request: events.Request) -> bool:
    if isinstance(request, events.Steered):
        return request.action in ("pause", "unpause", "stop", "conclude")
    return isinstance(request, events.Rebudgeted)
