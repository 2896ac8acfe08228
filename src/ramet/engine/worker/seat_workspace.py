"""The workspace that a seat gets for one call, with the services that it may use meanwhile."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event

from ramet.engine.behaviour.guard import Guard
from ramet.engine.steps.retries import RetryPolicy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.steps.saved_edits import left_out
from ramet.engine.worker.context import Context
from ramet.engine.worker.hand_ins import HandedIn, HandInRefused
from ramet.engine.worker.seat_runs import is_affordable, profile_parent
from ramet.engine.worker.self_check import answering
from ramet.records.baseline import LINK
from ramet.records.candidate import Candidate
from ramet.records.measurement import Hotspot, Measurement, Metrics
from ramet.records.outcome import left_out_note
from ramet.records.process import Finished, Program
from ramet.records.step_names import StepKey
from ramet.records.ticket import Ticket
from ramet.search.seeds import derive
from ramet.workspace.files import fresh_folder
from ramet.workspace.pools.handover import hand_over, take_back
from ramet.workspace.pools.workspace import Unstorable, Workspace
from ramet.workspace.processes.environment import blank

_LONGEST_REPORT = 2000


class LocalSeatWorkspace:
    """The SeatWorkspace that a seat is given for one call. That Protocol describes the methods."""

    def __init__(
        self,
        context: Context,
        runner: StepRunner,
        ticket: Ticket | None,
        parent: Candidate,
        workspace: Workspace,
        key: str,
        timeout: float,
        guard: Guard | None = None,
        scratch: Path | None = None,
    ) -> None:
        """A call without a ticket only answers a question, so nothing is measured for it."""
        self._context = context
        self._files = context.files
        self._launcher = context.machine.launcher
        self._runner = runner
        self._ticket = ticket
        self._parent = parent
        self._workspace = workspace
        self._guard = guard
        self.folder = self._files.run.job(runner.job) / key
        spec = runner.launch_spec(key, workspace, timeout)
        if scratch and scratch != spec.scratch:
            spec = replace(spec, scratch=fresh_folder(scratch))
        self._spec = replace(spec, log=self.folder / "transcript.txt", error_log=self.folder / "stderr.txt")
        self.root = workspace.root / self._files.baseline.project
        self.sandbox = self._launcher.capabilities
        self.inside = self._launcher.inside(workspace.root)
        self.scratch = spec.scratch
        self.timeout = timeout
        self.cancel = runner.cancel
        self.train = context.cases.train
        self.finished: list[Finished] = []
        """How each of the seat's programs ended."""
        self.handed_in = HandedIn(self._files.store, parent.tree, self.folder)

    def editable(self) -> Sequence[str]:
        changes = self._files.store.changes(self._files.baseline.tree, self._parent.tree)
        gone = {change.path for change in changes if change.deleted or change.new_mode == LINK}
        paths = {*self._files.editable, *(change.path for change in changes)} - gone
        return sorted(path.removeprefix(self._files.baseline.project) for path in paths)

    def run(self, program: Program) -> Finished:
        over = Event()
        # Self-checks get their own runner, so that one still running is cancelled when the program ends.
        runner = self._runner.with_policy(RetryPolicy(), over)
        evidence = evidence_folder(self.scratch)
        if evidence.is_dir():
            program = replace(program, readable=[*program.readable, evidence])
        with answering(self.scratch, lambda: self._self_check(runner), over, self.hand_in):
            finished = self._launcher.run(program, self._spec, self.cancel)
        self.finished.append(finished)
        return finished

    def hand_in(self, summary: str) -> str | None:
        if self._ticket is None or not self._ticket.takes_several:
            return "This call makes one change. Leave all your edits in the files."
        try:
            self.handed_in.add(self._workspace, bounded_report(self._context, summary))
        except HandInRefused as refusal:
            return str(refusal)
        return None

    def lend(self) -> Path:
        return hand_over(self._workspace) / self._files.baseline.project

    def take_back(self, *, still_at_work: bool) -> None:
        take_back(self._workspace, still_at_work=still_at_work)

    def profile(self) -> Sequence[Hotspot]:
        if self._ticket is None:
            return ()
        profile = profile_parent(self._context, self._runner, self._ticket, self._parent)
        self.announce()
        return profile.hotspots if profile else ()

    def is_perfect(self, metrics: Metrics) -> bool:
        return self._context.goals.is_perfect(metrics)

    def merit(self, metrics: Metrics, *, limits: bool = True) -> float:
        goals = self._context.goals
        within = not limits or goals.excess(metrics) <= goals.excess(self._parent.metrics or metrics)
        return goals.merits(metrics)[0] if within else float("-inf")

    def trial(self, cases: Sequence[str] | None = None) -> Measurement | None:
        return self._trial_on(self._runner, cases)

    def _self_check(self, runner: StepRunner) -> Measurement | None:
        """A trial that also compares behaviour, so that an agent can mend a difference within its call."""
        measured = self._trial_on(runner, None)
        if measured is None or measured.status != "ok" or self._guard is None:
            return measured
        rejection = replace(self._guard, runner=runner).rejection(measured.tree, self._parent.tree)
        self.announce()
        return replace(measured, status="failed", reason=rejection.told or "") if rejection else measured

    def _trial_on(self, runner: StepRunner, cases: Sequence[str] | None) -> Measurement | None:
        ticket = self._ticket
        if ticket is None:
            return None
        cases = [case for case in cases or () if case in self.train] or self._context.train_cases(ticket)
        try:
            return self._trial(runner, ticket, cases)
        finally:
            self.announce()

    def announce(self) -> None:
        self._runner.reporter.announce("authoring", self._spec.log)

    def _trial(self, runner: StepRunner, ticket: Ticket, cases: Sequence[str]) -> Measurement | None:
        seed = self._context.seed(ticket, "trial")
        try:
            snapshot = self._workspace.snapshot()
        except Unstorable as error:
            return Measurement("", "train", seed, "failed", reason=str(error))
        key = str(StepKey(f"trial-{snapshot.tree[:10]}-{derive(0, *cases):x}", for_seat=True))
        if not runner.has_measured(key) and not is_affordable(runner, ticket, cases):
            return None
        measured = self._screen_and_measure(runner, ticket, key, snapshot.tree, cases, seed)
        if measured.status == "failed":
            return replace(measured, reason=measured.reason + left_out_note(left_out(self._files, snapshot)))
        return measured

    def _screen_and_measure(
        self, runner: StepRunner, ticket: Ticket, key: str, tree: str, cases: Sequence[str], seed: int
    ) -> Measurement:
        redactor = self._context.redactor
        change = self._files.change(self._parent.tree, tree)
        for screen in (*self._context.screens.scope, self._context.screens.tampering):
            if rejection := screen(change):
                return Measurement(tree, "train", seed, "failed", reason=rejection.reason)
        gate = runner.gate(tree)
        if gate.failed:
            return Measurement(tree, "train", seed, "failed", reason=redactor.output(gate.reason))
        request = runner.request(tree, "train", cases, seed, "trial")
        measured = runner.measure(key, request, cache=self._context.is_exact(ticket), retry=False)
        results = {id: replace(row, feedback=redactor.feedback(row.feedback)) for id, row in measured.cases.items()}
        return replace(
            measured,
            cases=results,
            feedback=redactor.feedback(measured.feedback),
            reason=redactor.output(measured.reason),
        )


def evidence_folder(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.evidence")


def bounded_report(context: Context, text: str) -> str:
    """The end of a seat's text, with secrets blanked."""
    return blank(text, context.machine.secrets)[-_LONGEST_REPORT:].strip()
