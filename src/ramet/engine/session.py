"""One process's time in charge of a run: launch, preflight, search, proof, and recording how it ended."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event
from typing import Any

from ramet.briefing.brief import try_briefs
from ramet.config.model import Config
from ramet.engine.bench import Bench
from ramet.engine.budget import Budget, refuse_unpriced_seats
from ramet.engine.conclusion import conclude, plan_proof
from ramet.engine.context import Context
from ramet.engine.coordinator import Coordinator
from ramet.engine.drift import changed_evaluator_files
from ramet.engine.executor import ThreadExecutor
from ramet.engine.forecast import forecast
from ramet.engine.ledger import Desk, Ledger
from ramet.engine.observer import Files, Observer, heartbeat
from ramet.engine.prefilters import choose_smoke_case
from ramet.engine.preflight import preflight
from ramet.engine.site import Site, clear_site
from ramet.engine.studio import rescue_edits
from ramet.engine.survey import Suggestion, by_asking, by_profile
from ramet.engine.tracking import missing_targets, refuse_unusable_targets
from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import PREFLIGHT
from ramet.records import events
from ramet.records.errors import RametError, RunStopped, SetupError
from ramet.records.seat import Authored, Seat, Surveys, Usage
from ramet.records.steps import Call
from ramet.records.ticket import BASELINE
from ramet.seats import launch
from ramet.workspace import sandbox
from ramet.workspace.files import require_space
from ramet.workspace.process import end_survivors, read_receipt
from ramet.workspace.repository import Repository

_FEWEST_FAILURES_TO_STOP = 3
_ONLY_THE_SANDBOX_ENFORCES = (
    "seats and candidates can read private files and your credentials by their real paths",
    "they can write outside their workspace, mounted inputs included",
    "evaluators can reach the network",
)


class Session:
    def __init__(self, repository: Repository, run: RunFolder, observer: Observer) -> None:
        self._repository, self._run, self._observer = repository, run, observer
        self._ledger = Ledger(Journal(run.journal), observer.event)
        self.state = self._ledger.state

    @contextmanager
    def launched(self, config: Config, overrides: Mapping[str, Any], seats: Mapping[str, Seat]) -> Iterator[None]:
        try:
            self._launch(config, overrides, seats)
            with self._recording_the_end(), heartbeat(self._run, self._ledger, self._observer):
                yield
        finally:
            self._ledger.close()

    def calibrate(self) -> None:
        if self.state.calibration is None:
            desk = Desk(self._ledger, PREFLIGHT)
            bench = Bench(self._site, desk, Event(), PREFLIGHT, BASELINE)
            found = preflight(bench, self.state.cases)
            warnings = (*found.warnings, *missing_targets(self._site))
            smoke_case = choose_smoke_case(bench, found)
            self._ledger.record(events.Calibrated(replace(found, smoke_case=smoke_case, warnings=warnings)))
            desk.leave()
            with self._ledger.lock:
                self._observer.calibrated(self.state, forecast(self.state))

    def search_and_prove(self) -> None:
        self._finish_proof()
        state, budget = self.state, Budget(self.state)
        executor = ThreadExecutor(self._context(), lambda t: Desk(self._ledger, t.id, t, budget))
        before = state.lineage.proposals
        limit = Coordinator(self._site, self._ledger, budget, executor).search()
        self._settle_cut_off_calls()
        self._ledger.record(events.SearchEnded(limit))
        self._stop_if_no_seat_worked(before)
        leader = state.lineage.leader
        if leader != BASELINE and all(proof.plan.candidate != leader for proof in state.proofs):
            self._ledger.record(events.ProofPlanned(plan_proof(state, leader)))
            self._finish_proof()

    def propose_targets(self, seat: str | None) -> list[Suggestion]:
        bench = Bench(self._site, Desk(self._ledger, "targets"), Event(), "targets", BASELINE)
        return by_asking(self._context(), bench, seat) if seat else by_profile(self._context(), bench)

    def prove(self, id: str) -> None:
        self._finish_proof()
        if not any(proof.improved and proof.plan.candidate == id for proof in self.state.proofs):
            self._ledger.record(events.ProofPlanned(plan_proof(self.state, id, requested=True)))
            self._finish_proof()

    def _launch(self, config: Config, overrides: Mapping[str, Any], seats: Mapping[str, Seat]) -> None:
        require_space(self._run.path)
        end_survivors(self._run.work / "badges")
        unavailable = "it is switched off" if config.sandbox.mode == "off" else sandbox.why_unavailable()
        if unavailable and config.sandbox.mode == "on":
            raise SetupError(
                f'`sandbox.mode` is "on", but {unavailable}.',
                'Install bubblewrap and allow user namespaces, or set the mode to "auto".',
            )
        self._seats, info = seats, {name: launch(config.seat(name), seat) for name, seat in seats.items()}
        refuse_unpriced_seats(config, info)
        self._site = site = Site(self._repository, self._run, self.state.started, config, sandboxed=not unavailable)
        site.seats = seats
        try_briefs(site.templates, config)
        refuse_unusable_targets(site)
        rescue_edits(site)
        resumed = self.state.launched is not None
        editable = [path.removeprefix(site.baseline.project) for path in site.editable]
        for seat in seats.values():
            if isinstance(seat, Surveys) and not resumed:
                seat.survey(editable, alone=sum(other.role == "author" for other in config.seats) == 1)
        gaps = (f"there is no sandbox: {unavailable}", *_ONLY_THE_SANDBOX_ENFORCES) if unavailable else ()
        self._ledger.record(
            events.Launched(config.model_dump(mode="json"), dict(overrides), not unavailable, gaps, info)
        )
        self._observer.launched(self.state, self._files())
        self._settle_cut_off_calls()
        if resumed and (changed := changed_evaluator_files(site.top, site.store, self.state.started)):
            names = ", ".join(changed[:5])
            notice = f"The evaluator's files changed since the run began ({names}). It keeps using its own copies."
            self._ledger.record(events.Notice(notice))

    def _files(self) -> Files:
        site, baseline = self._site, self._site.baseline
        protected = {path for path in site.files if path in site.protection.evaluator_files}
        protected |= {baseline.project + path for path in site.exceptions}
        return Files(site.editable, sorted(protected), [*baseline.config_files, *baseline.private], baseline.mounts)

    def _context(self) -> Context:
        assert self.state.calibration and self.state.launched
        return Context(self._site, self.state.calibration, self.state.goals, self._seats, self.state.launched.seats)

    def _finish_proof(self) -> None:
        if self.state.proofs and not self.state.proofs[-1].complete:
            conclude(self._context(), self._ledger, self._repository)

    def _settle_cut_off_calls(self) -> None:
        """A call with no receipt is charged what its transcript shows, or else what it reserved."""
        for (job, key), reservation in list(self.state.spend.reservations.items()):
            seat, folder = self._seats.get(reservation.seat), self._run.job(job) / key
            if seat is None or (job in self.state.open and read_receipt(self._site.receipts / f"{job}-{key}")):
                continue
            assert self.state.launched
            usage = seat.salvage(folder) if folder.is_dir() else None
            if usage and job in self.state.open and not self.state.launched.seats[reservation.seat].runs_programs:
                continue  # its saved replies are used again, and charged then
            usage = usage or Usage()
            usage = replace(usage, usd=reservation.usd or None) if usage.usd is None else usage
            for name in ("transcript.txt", "stderr.txt"):
                with suppress(OSError):
                    (folder / name).replace(folder / f"cut-off-{self.state.seq}-{name}")
            call = Call(reservation.seat, Authored("unavailable", error="cut off", usage=usage), cut_off=True)
            call = replace(call, advice="") if reservation.advice else call
            self._ledger.record(events.StepDone(job, f"{key}#{self.state.seq}", call))

    def _stop_if_no_seat_worked(self, proposals_before: int) -> None:
        """ "Unchanged" would suggest that there was nothing to find."""
        proposals = [c for c in self.state.lineage.candidates.values() if c.seat]
        calls_failed = all(c.outcome.attempts and c.outcome.status == "failed-agent" for c in proposals)
        if calls_failed and len(proposals) >= proposals_before + _FEWEST_FAILURES_TO_STOP:
            raise RunStopped(
                f"Every call to a seat failed; at the last, {proposals[-1].outcome.reason}",
                "Put that right, then run `ramet resume` with a larger budget.",
            )

    @contextmanager
    def _recording_the_end(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            ending = self._diagnose(error)
            expected = isinstance(ending, KeyboardInterrupt | RunStopped | SetupError)
            reason = ending.cause if isinstance(ending, RametError) else type(ending).__name__
            with suppress(RametError):
                interrupted = isinstance(ending, KeyboardInterrupt)
                self._ledger.record(
                    events.RunEnded("stopped" if expected else "crashed", "interrupted" if interrupted else reason)
                )
            if ending is error:
                raise
            raise ending from None
        clear_site(self._run)
        self._ledger.record(events.RunEnded("finished"))

    def _diagnose(self, error: BaseException) -> BaseException:
        if isinstance(error, Exception):
            try:
                require_space(self._run.path)
                require_space(self._site.scratch)
            except RunStopped as full:
                return full
            except OSError:
                return error
        return error
