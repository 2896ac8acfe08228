"""Getting a change from a seat: each attempt is screened, and a rejected one goes back with the reason."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from itertools import count

from ramet.briefing.brief import Facts, write_brief, write_follow_up
from ramet.briefing.templating import one_line
from ramet.config.seat import SeatConfig
from ramet.engine.behaviour.guard import Guard
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.engine.worker.conversations import Conversations, Resumption
from ramet.engine.worker.evidence import INDEX
from ramet.engine.worker.hand_ins import on_parent, saved_changes
from ramet.engine.worker.screening import Screening
from ramet.engine.worker.seat_call import call_seat, scratch_folder
from ramet.engine.worker.seat_runs import runs_left
from ramet.engine.worker.seat_workspace import evidence_folder
from ramet.engine.worker.self_check import hand_in_command, self_check_command
from ramet.records.assignment import Assignment
from ramet.records.candidate import Candidate
from ramet.records.direction import Direction
from ramet.records.hand_in import FurtherChange, SharedCall, can_join, joined
from ramet.records.outcome import Attempt, Deferred, Rejection
from ramet.records.seat import Authored, Tried
from ramet.records.steps import Call
from ramet.records.target import Place
from ramet.search import directions
from ramet.search.seeds import derive
from ramet.workspace.processes import clock
from ramet.workspace.processes.environment import blank_bytes

_LONGEST_DIRECTION = 500
_LEAST_SECONDS_TO_GO_ON = 60


class Authoring:
    """Calls one ticket's seat until an attempt passes the screens, or no attempts are left."""

    def __init__(self, context: Context, runner: StepRunner, assignment: Assignment, start: Candidate) -> None:
        """`start` is the candidate whose files the seat edits."""
        self._context = context
        self._files = context.files
        self._runner = runner
        self._ticket = assignment.ticket
        self._parent = start
        self._recent = assignment.recent
        self._guard = Guard(context, runner, assignment.expected)
        left = assignment.seconds_left
        self._deadline = float("inf") if left is None else clock.now() + left
        self._conversations = Conversations(context.machine, self._ticket)
        self._last_key: str | None = None
        """The key of the ticket's latest call."""
        self._last_attempt: Attempt | None = None
        """That call's attempt, or None if a service fault interrupted it."""

    @cached_property
    def _seat(self) -> SeatConfig:
        """The seat's config. It is looked up late, since `screen_saved` must work after the seat has been removed."""
        assert self._ticket.seat
        return self._context.config.seat(self._ticket.seat)

    def screen_saved(self, keys: Sequence[str], place: Place | None) -> list[Attempt]:
        """Screen the edits of calls that have already finished, without calling the seat."""
        attempts: list[Attempt] = []
        calls = {key: call for key in keys if isinstance(call := self._runner.reporter.recall(key), Call)}
        with_edits = [key for key, call in calls.items() if call.tree != self._parent.tree]
        for key, call in calls.items():
            if call.authored.service_fault and key in with_edits[:-1]:
                continue  # a later call went on from it, or replaced it
            attempts.append(self._judged(call, key, place, attempts))
            if attempts[-1].is_final:
                break
        self._conversations.discard()
        return attempts

    def screen_further(self, work: FurtherChange) -> Attempt:
        """Screen a later change of an earlier proposal's call."""
        change = on_parent(self._files.store, work, self._parent.tree)
        if change is None:
            assert work.alone
            rejection = Rejection("vetoed", "veto", "it cannot be parted from a change of the same call that is vetoed")
            return Attempt(work.alone.summary, rejection=rejection, call=work.call)
        call = Call(work.call.seat, Authored(summary=change.summary), change.tree)
        return replace(self._screened(call, "attempt-0", work.call.place, ()), call=work.call)

    def run(self, facts: Facts) -> list[Attempt] | Deferred:
        """Return the attempts made, or Deferred if the seat's service failed and the ticket should be tried later.

        The last attempt passed every screen, unless it has a rejection. There are none if the budget ended first.
        """
        attempts: list[Attempt] = []
        told: list[Tried] = []
        for number in range(self._seat.attempts):
            attempt = self._attempt(number, facts, told, attempts)
            if isinstance(attempt, Deferred):
                if not (self._last_key and self._conversations.find(self._last_key)):
                    self._conversations.discard()
                return attempt
            if attempt is None:
                break
            attempts.append(attempt)
            if attempt.is_final or (attempt.rejection and attempt.rejection.status in ("failed-agent", "quarantined")):
                break
            patch = ""
            if attempt.patch_hash:
                patch = (self._files.run.path / attempt.folder / "change.patch").read_text(errors="replace")
            told.append(attempt.as_told(patch))
            self._last_attempt = attempt
        self._conversations.discard()
        return attempts

    def _attempt(
        self, number: int, facts: Facts, told: Sequence[Tried], earlier: Sequence[Attempt]
    ) -> Attempt | Deferred | None:
        """Make or replay one attempt. None if the budget allows no call. A service fault is not an attempt."""
        unjudged: tuple[Call, str] | None = None
        for retry in count():
            key = _call_key(number, retry)
            replayed = self._runner.reporter.recall(key) is not None
            timeout = min(self._seat.timeout, self._deadline - clock.now())
            if not replayed and (timeout <= 0 or not self._runner.reporter.reserve(key)):
                break
            call = self._runner.once(key, partial(self._call, key, facts, told, timeout))
            self._last_key = key
            self._last_attempt = None
            if not call.authored.service_fault:
                return self._judged(call, key, facts.place, earlier)
            if call.tree and self._goes_on(call, key, _call_key(number, retry + 1)):
                unjudged = (call, key)
            elif call.tree:
                unjudged = None
                if (attempt := self._judged(call, key, facts.place, earlier)).is_final:
                    return attempt
            if not replayed:
                return Deferred(call.authored)
        if unjudged and (attempt := self._judged(*unjudged, facts.place, earlier)).is_final:
            return attempt
        return None

    def _goes_on(self, call: Call, key: str, next_key: str) -> bool:
        """Whether another call follows this interrupted one, so that its unfinished edits need not be judged."""
        if self._runner.reporter.recall(next_key) is not None:
            return True
        has_time = clock.now() + (call.authored.retry_after or 0) + _LEAST_SECONDS_TO_GO_ON < self._deadline
        return has_time and call.authored.status != "denied" and self._conversations.find(key) is not None

    def _resumption(self, facts: Facts) -> Resumption | None:
        """How the next call goes on from the latest one. None if it must begin a new conversation."""
        key = self._last_key
        if key is None or (reached := self._conversations.find(key)) is None:
            return None
        attempt = self._last_attempt
        # Files that may not be there at all, such as an agent's settings or a secret, are not put back.
        undone = bool(attempt and attempt.rejection and (attempt.rejection.stage == "scope" or not attempt.tree))
        handed_in = [] if attempt else saved_changes(self._files.run.job(self._ticket.id) / key)
        rejected = attempt.as_told() if attempt else None
        follow_up = write_follow_up(self._context.templates, facts, rejected, undone=undone)
        tree = self._parent.tree if undone else reached.tree
        return Resumption(self._conversations.folder(key), reached.inside, tree, tuple(handed_in), follow_up)

    def _call(self, key: str, facts: Facts, told: Sequence[Tried], timeout: float) -> Call:
        """Write the brief and call the seat. A seat that runs programs also gets the self-check and the evidence."""
        context = self._context
        ticket = self._ticket
        scratch = scratch_folder(self._runner, key, context.seat_info[self._seat.name])
        evidence: AbstractContextManager[None] = nullcontext()
        if context.seat_info[self._seat.name].runs_programs:
            folder = evidence_folder(scratch)
            evidence = context.evidence.laid_out(ticket.id, self._recent, folder)
            checks = runs_left(self._runner, ticket, context.train_cases(ticket))
            command = "" if checks == 0 else self_check_command(scratch)
            facts = replace(facts, self_check=command, self_checks=checks, evidence_index=str(folder / INDEX))
            facts = replace(facts, call_seconds=timeout)
            if ticket.takes_several:
                facts = replace(facts, hand_in=hand_in_command(scratch))
        if ticket.is_directed:
            facts = replace(facts, teamwork=self._runner.reporter.direct(self._leads(facts)))
        brief = write_brief(context.templates, context.config, ticket, facts, told, derive(ticket.seed, len(told)))
        resumption = self._resumption(facts)
        with evidence:
            call = call_seat(context, self._runner, ticket, self._parent, brief, key, timeout, self._guard, resumption)
        return self._with_first_change(call)

    def _leads(self, facts: Facts) -> list[Direction]:
        """The directions that the profile and the findings suggest, as far as the seat is shown those."""
        leads = []
        if facts.profile and self._seat.slice in ("all", "mechanics"):
            leads = directions.from_profile(
                facts.profile.hotspots, coarse=self._context.config.search.order == "ticket"
            )
        for finding in facts.findings:
            # Pointing at one case's feedback says nothing new, except to keep several workers apart.
            is_a_lead = not finding.repeats or (finding.is_about_cases and self._context.config.search.workers > 1)
            if is_a_lead and self._seat.slice in ("all", finding.area):
                text = one_line(f"{finding.claim} {finding.action} Evidence: {finding.evidence}", _LONGEST_DIRECTION)
                leads.append(Direction("finding", text, finding.evidence, weight=finding.confidence))
        return leads

    def _with_first_change(self, call: Call) -> Call:
        """Make the call's first change its result. Those that there is no time to measure alone become one."""
        calibration = self._context.calibration
        changes = call.changes
        each = (calibration.gate_seconds + 2 * calibration.evaluator_seconds) * self._context.config.search.workers
        seconds_left = max(0.0, self._deadline - clock.now())
        if seconds_left < each * (len(changes) - 1):
            alone = int(seconds_left / each)
            if can_join(changes[alone:]):
                changes = (*changes[:alone], joined(changes[alone:]))
        return call.with_changes(changes) if changes else call

    def _judged(self, call: Call, key: str, place: Place | None, earlier: Sequence[Attempt]) -> Attempt:
        """Screen a call's edit, and return it as an Attempt. A rejection also names the call's `left_out` files."""
        attempt = replace(self._screened(call, key, place, earlier), left_out=call.left_out, ideas=call.authored.ideas)
        if call.changes:
            attempt = replace(attempt, call=SharedCall(self._ticket.id, call.seat, attempt.folder, place, call.changes))
        return attempt.rejected(attempt.rejection) if attempt.rejection else attempt

    def _screened(self, call: Call, key: str, place: Place | None, earlier: Sequence[Attempt]) -> Attempt:
        authored = call.authored
        folder = self._files.run.job(self._ticket.id) / key
        attempt = Attempt(authored.summary, authored.focus, call.tree, str(folder.relative_to(self._files.run.path)))
        if call.tree is None:
            return replace(attempt, rejection=Rejection("rejected-scope", "snapshot", call.unstorable))
        if call.tree == self._parent.tree:
            if authored.status == "done":
                return replace(attempt, rejection=Rejection("no-change", "snapshot", "no file was changed"))
            if clock.now() >= self._deadline:
                return replace(attempt, rejection=Rejection("failed-agent", "budget", "the time budget ended first"))
            return replace(attempt, rejection=Rejection("failed-agent", "author", authored.error, "the seat failed"))
        patch = blank_bytes(self._files.store.patch(self._parent.tree, call.tree), self._context.machine.secrets)
        folder.mkdir(parents=True, exist_ok=True)  # the call may have been made on another node
        (folder / "change.patch").write_bytes(patch)
        attempt = replace(attempt, patch_hash=hashlib.sha256(patch).hexdigest())
        screening = Screening(self._context, self._runner, self._ticket, self._parent, self._guard)
        attempt = screening.authored(attempt, place, call.activation, earlier)
        if attempt.rejection and attempt.rejection.stage == "secret":
            return replace(attempt, tree=None)  # so that no command can show the secret
        return attempt


def _call_key(attempt: int, retry: int) -> str:
    return f"attempt-{attempt}" + (f"-again{retry}" if retry else "")
