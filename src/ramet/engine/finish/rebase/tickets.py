"""Putting the carried changes on the new base one at a time, each as a ticket."""

from collections.abc import Mapping
from dataclasses import replace

from ramet.engine.checkpoints import stopped_on_request
from ramet.engine.combiner import Combiner
from ramet.engine.coordinator.costs import sample_size
from ramet.engine.live_state import LiveState
from ramet.engine.run_files import RunFiles
from ramet.records import events
from ramet.records.assignment import Assignment
from ramet.records.candidate import Candidate
from ramet.records.change import Patch
from ramet.records.errors import SetupError
from ramet.records.outcome import Attempt, Outcome, Rejection
from ramet.records.rebase import CarriedChange, Rebase
from ramet.records.ticket import BASELINE, Ticket
from ramet.search.seeds import derive
from ramet.views.rebase import tries_of
from ramet.workspace.git.local_edits import name_some
from ramet.workspace.git.merge import MergeResult, merge_trees

_FOR_A_SEAT = ("rejected-conflict", "rejected-check", "rejected-behaviour", "failed-evaluation")


class RebaseTickets:
    """The TicketSource of a rebase.

    A change that passes the screens and can be measured becomes the leader. Only the proof judges the gain.
    """

    def __init__(self, files: RunFiles, live: LiveState, rebase: Rebase) -> None:
        self._store = files.store
        self._live = live
        self._state = live.state
        self._lineage = live.state.lineage
        self._rebase = rebase
        self._changes = {change.id: change for change in rebase.changes}
        if rebase.resolver and self._state.seat_info[rebase.resolver].works_on != "anything":
            raise SetupError(
                f"The seat {rebase.resolver} cannot rewrite a whole change.",
                "Name an agent, `command` or `model` seat.",
            )

    @property
    def open(self) -> Mapping[str, Ticket]:
        return self._state.open

    def draw(self, seats: list[str]) -> bool:
        while not self.open and (due := self._due()):
            change, seat = due
            ticket = self._ticket(change, seat)
            if seat:
                self._live.record(events.TicketDrawn(ticket))
                return True
            merge = self._merge(change.before, self._leader.tree, change.after)
            rejection = self._obstacle(change, merge)
            self._live.record(events.TicketDrawn(replace(ticket, tree=merge.tree)))
            if rejection is None:
                return True
            attempt = Attempt(change.summary, rejection=rejection)
            self.settle(ticket, Outcome(rejection.status, rejection.reason, (attempt,)))
        return False

    def assign(self, ticket: Ticket) -> Assignment:
        change = self._changes[ticket.origin]
        parent = self._lineage.candidates[ticket.rival]
        expected = self._state.behaviour.for_candidate(parent.id)
        if ticket.id in self._state.behaviour.intended and ticket.tree:
            own = Patch(ticket.id, parent.tree, ticket.tree, self._lineage.changes.stack_of(parent.id))
            expected = replace(expected, intended=(*expected.intended, own))
        return Assignment(
            ticket,
            (parent,),
            parent,
            failed=self._lineage.candidates.get(ticket.mends or ""),
            patches=(Patch(change.id, change.before, change.after, frozenset()),),
            expected=expected,
        )

    def settle(self, ticket: Ticket, outcome: Outcome) -> None:
        if outcome.status == "withdrawn":
            outcome = Outcome("failed-agent", "it could not be called within the budget")
        if outcome.status == "accepted" and ticket.rival not in self._lineage.population:
            outcome = replace(outcome, status="vetoed", reason=f"it builds on {ticket.rival}, which is vetoed")
        # A rewritten change is still the same change to the reader.
        outcome = replace(outcome, attempts=tuple(replace(each, summary=ticket.summary) for each in outcome.attempts))
        leader = ticket.id if outcome.status == "accepted" else self._lineage.leader
        self._live.record(events.TicketSettled(ticket.id, outcome, leader))

    def is_exhausted(self) -> bool:
        return self._due() is None

    def must_end(self, *, is_idle: bool) -> bool:
        if is_idle and self._state.steering.halt == "conclude" and self._due():  # a part would pass for the whole
            raise stopped_on_request()
        return False

    @property
    def _leader(self) -> Candidate:
        return self._lineage.candidates[self._lineage.leader]

    def _due(self) -> tuple[CarriedChange, str | None] | None:
        """The next change to try, and the seat that is to rewrite it, if any."""
        if self._state.faulted:
            return None
        tried = [(change, tries_of(self._state, change)) for change in self._rebase.changes]
        for change, tries in tried:
            if not tries or self._went_with_another(tries[-1]):
                return change, None
            is_rewritten = any(each.seat for each in tries)
            if self._rebase.resolver and tries[-1].outcome.status in _FOR_A_SEAT and not is_rewritten:
                return change, self._rebase.resolver
        for change, (first, *later) in tried:  # it may pass now that the newer changes are there
            if first.outcome.status == "rejected-check" and not later and first.parents != (self._lineage.leader,):
                return change, None
        return None

    def _went_with_another(self, candidate: Candidate) -> bool:
        """Whether it was removed only because it lay on top of a change that was removed."""
        changes = self._lineage.changes
        return candidate.id in changes.removed and not changes.removed.isdisjoint(
            changes.stack_of(candidate.parents[0])
        )

    def _ticket(self, change: CarriedChange, seat: str | None) -> Ticket:
        state = self._state
        tries = tries_of(state, change)
        id = f"{change.id}-{len(tries) + 1}" if tries else change.id
        leader = self._leader
        ticket = Ticket(
            id=id,
            candidate=id,
            operator="import",
            parents=(leader.id,),
            rival=leader.id,
            generation=leader.generation + 1,
            seed=derive(state.config.search.seed, "ticket", id),
            horizon=self._lineage.settled,
            origin=change.id,
            summary=change.summary,
            yardsticks=state.noise_scales(),
            pairs=1,
            sample_size=sample_size(state.config, state.cases),
        )
        if seat is None:
            return ticket
        call_usd = state.config.seat(seat).max_usd or 0.0
        number = self._lineage.proposals
        return replace(ticket, operator="rebase", seat=seat, number=number, mends=tries[-1].id, call_usd=call_usd)

    def _merge(self, base: str, ours: str, theirs: str) -> MergeResult:
        """Merge as git does, which follows renames. Failing that, merge edits that only touch each other."""
        merge = merge_trees(self._store, [base], ours, theirs)
        tree = merge.tree or Combiner(self._store, ours).apply(Patch("", base, theirs, frozenset()))
        if tree is None:
            return merge
        self._store.sync(tree, without=ours)
        return MergeResult(tree)

    def _obstacle(self, change: CarriedChange, merge: MergeResult) -> Rejection | None:
        """Why the change need not even be checked, if there is a reason."""
        base = self._rebase.onto or "the baseline"
        if change.is_unwanted:
            return Rejection("vetoed", "veto", "you left it out")
        if merge.tree == self._leader.tree:
            baseline = self._lineage.candidates[BASELINE].tree
            is_on_the_base = self._merge(change.before, baseline, change.after).tree == baseline
            holder = base if is_on_the_base else "an earlier change"
            return Rejection("no-change", "merge", f"{holder} already has it")
        if change.was_on_the_base:
            return Rejection("no-change", "merge", f"{base} had it once, and has changed or undone it since")
        if merge.tree:
            return None
        reason = f"it conflicts with {base} in {name_some(merge.conflicts)}"
        if needed := self._needed_by(change):
            reason = f"it edits lines of {' and '.join(needed)}, and cannot go in alone"
        return Rejection("rejected-conflict", "merge", reason)

    def _needed_by(self, change: CarriedChange) -> list[str]:
        """The older changes that are left out, and that cannot be undone once this change is made."""
        needed = []
        for older in self._rebase.changes[: self._rebase.changes.index(change)]:
            is_left_out = tries_of(self._state, older)[-1].outcome.status not in ("accepted", "no-change")
            if is_left_out and self._merge(older.after, change.after, older.before).tree is None:
                needed.append(older.id)
        return needed
