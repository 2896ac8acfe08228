"""One call to a seat: its workspace, the services that it may use meanwhile, and storing its edits."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from threading import Event

from ramet.briefing.templating import one_line
from ramet.engine.behaviour.guard import Guard
from ramet.engine.machine_faults import machine_fault
from ramet.engine.steps.retries import RetryPolicy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.steps.saved_edits import claimed, collect, left_out, rescued
from ramet.engine.worker.call_faults import excused
from ramet.engine.worker.context import Context
from ramet.engine.worker.conversations import Conversations, Resumption
from ramet.engine.worker.hand_ins import HandedIn, HandInRefused
from ramet.engine.worker.self_check import answering
from ramet.records.baseline import LINK
from ramet.records.candidate import Candidate
from ramet.records.measurement import Hotspot, Measurement, Metrics
from ramet.records.outcome import left_out_note
from ramet.records.process import Finished, Program
from ramet.records.seat import Authored, Brief, Conversation, Seat, SeatInfo
from ramet.records.step_names import StepKey
from ramet.records.steps import Call, Profile
from ramet.records.ticket import Ticket
from ramet.replies.ideas import split_ideas
from ramet.search.seeds import derive
from ramet.tracing import traced
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.pools.handover import hand_over, take_back
from ramet.workspace.pools.workspace import Unstorable, Workspace
from ramet.workspace.processes import clock
from ramet.workspace.processes.environment import blank

_LONGEST_REPORT = 2000
_LONGEST_IDEA = 300
_MOST_IDEAS = 5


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
            self.handed_in.add(self._workspace, _report(self._context, summary))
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
        if not runner.has_measured(key) and not _affordable(runner, ticket, cases):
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


def scratch_folder(runner: StepRunner, key: str, info: SeatInfo) -> Path:
    """A call's scratch folder. A conversation names its path, so all the calls that may share one get the same."""
    return runner.scratch("attempts" if info.resumes else key)


def evidence_folder(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.evidence")


def profile_parent(context: Context, runner: StepRunner, ticket: Ticket, parent: Candidate) -> Profile | None:
    """Where the parent spends its time. None if profiling is off or cannot be paid for."""
    key = str(StepKey("profile", for_seat=True))
    cases = context.train_cases(ticket)
    if not context.machine.evaluator.format.per_case:
        cases = cases[:1]
    if not context.may_profile:
        return None
    # In ticket order, who pays for a profile must not depend on who asked first.
    if context.config.search.order == "arrival":
        known = context.caches.profiles.get(parent.tree)
        if known is not None:
            return known
    if not runner.has_measured(key) and not _affordable(runner, ticket, cases):
        return None
    request = runner.request(parent.tree, "train", cases, context.seed(ticket), "profile")
    profile = runner.profile(key, request, context.calibration.seconds_per_case)
    context.caches.profiles[parent.tree] = profile
    return profile


def _affordable(runner: StepRunner, ticket: Ticket, cases: Sequence[str]) -> bool:
    """Whether the evaluations that the ticket allows its seat can still pay for a run on these cases."""
    return runs_left(runner, ticket, cases) != 0


def runs_left(runner: StepRunner, ticket: Ticket, cases: Sequence[str]) -> int | None:
    """For how many more runs on these cases the ticket's seat can pay. None if there is no limit."""
    if ticket.seat_evaluations is None:
        return None
    spent = 0
    for key, step in runner.reporter.steps().items():
        if isinstance(step, Measurement | Profile) and StepKey.parse(key).for_seat:
            spent += step.evaluations
    return max(0, ticket.seat_evaluations - spent) // (len(cases) * runner.config.cases.repeats)


def call_seat(
    context: Context,
    runner: StepRunner,
    ticket: Ticket,
    parent: Candidate,
    brief: Brief,
    key: str,
    timeout: float,
    guard: Guard,
    resumption: Resumption | None,
) -> Call:
    """Put the parent's files, or those of `resumption`, in a workspace. Let the seat edit them, and store the tree."""
    machine = context.machine
    name = ticket.seat
    assert name is not None
    info = context.seat_info[name]
    pool = machine.uncontained_pool if info.uncontained else machine.seat_pool
    conversations = Conversations(machine, ticket)
    with pool.lend(lane=None if info.uncontained else conversations.lane) as workspace, ExitStack() as stack:
        if info.runs_programs:
            runner.set_up(workspace, context.files.baseline.tree)
        if resumption and resumption.inside != str(machine.launcher.inside(workspace.root)):
            resumption = None
        if resumption:
            conversation = Conversation(conversations.folder(key), resumption.folder)
            brief = replace(brief, text=resumption.follow_up, conversation=conversation)
        elif info.resumes:
            brief = replace(brief, conversation=Conversation(conversations.folder(key)))
        workspace.reset(resumption.tree if resumption else parent.tree, parent.commit)
        scratch = scratch_folder(runner, key, info)
        if info.resumes:
            stack.callback(remove, scratch)
        seat_workspace = LocalSeatWorkspace(context, runner, ticket, parent, workspace, key, timeout, guard, scratch)
        seat_workspace.folder.mkdir(exist_ok=True)
        (seat_workspace.folder / "prompt.md").write_text(brief.text, errors="replace")
        earlier = rescued(runner.receipt(key))
        handed_in = seat_workspace.handed_in
        if earlier:
            handed_in.recover()
        else:
            handed_in.discard()
            if brief.conversation:  # one saved before a crash belongs to edits that are lost
                remove(brief.conversation.save_to)
            if resumption and resumption.handed_in:
                handed_in.extend(resumption.handed_in)
            stack.enter_context(claimed(workspace, runner.receipt(key)))
        seat_workspace.announce()
        began = clock.now()
        authored = _author(context.seats[name], brief, seat_workspace, ticket)
        seconds = clock.now() - began
        call = Call(name, _cleaned(context, authored), seconds=seconds)
        if authored.service_fault and not authored.keep_edits:
            return replace(call, changes=tuple(handed_in.changes))
        edits = earlier or collect(context.files, machine, workspace, runner.receipt(key))
        if edits.tree:
            conversations.checkpoint(key, workspace, edits.tree)
    came_to_nothing = authored.status != "done" or edits.tree in (None, parent.tree)
    if came_to_nothing and (fault := machine_fault(context.files.run, machine.scratch)):
        runner.receipt(key).unlink(missing_ok=True)
        raise fault
    if handed_in.changes:
        call = replace(call, changes=tuple(handed_in.with_the_rest(call.authored.summary, edits.tree)))
    call = replace(call, left_out=tuple(edits.left_out))
    return replace(call, tree=edits.tree, unstorable=edits.unstorable or "", activation=edits.activation)


def _cleaned(context: Context, authored: Authored) -> Authored:
    """Separate the seat's ideas from its summary, and bound and redact all its text."""
    summary, named = split_ideas(authored.summary)
    ideas = []
    for idea in [*authored.ideas, *named][:_MOST_IDEAS]:
        text = _printable(blank(idea, context.machine.secrets))
        if text.strip() and context.redactor.feedback(text) == text:
            ideas.append(one_line(text, _LONGEST_IDEA))
    error = _report(context, authored.error)
    return replace(authored, summary=_report(context, summary), error=error, ideas=tuple(ideas))


def _report(context: Context, text: str) -> str:
    return blank(text, context.machine.secrets)[-_LONGEST_REPORT:].strip()


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _identity(_: Seat, __: Brief, seat_workspace: LocalSeatWorkspace, ticket: Ticket) -> dict[str, object]:
    prompt = str(seat_workspace.folder / "prompt.md")
    return {"candidate_id": ticket.candidate, "generation": ticket.generation, "prompt_file": prompt}


@traced("agent", _identity)
def _author(seat: Seat, brief: Brief, seat_workspace: LocalSeatWorkspace, _: Ticket) -> Authored:
    asleep = clock.asleep()
    authored = seat.author(brief, seat_workspace)
    slept = clock.asleep() > asleep or any(program.slept for program in seat_workspace.finished)
    lost = any(program.ending == "lost" for program in seat_workspace.finished)
    return excused(authored, slept=slept, lost=lost)
