"""A run's candidates, population and leader, updated as tickets are settled."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations

from ramet.config.model import Objective
from ramet.journal.attempts import REASONS, AttemptLog
from ramet.journal.changes import ChangeLog
from ramet.journal.credit import Credit
from ramet.journal.spend import Tally
from ramet.journal.targets import TargetStates
from ramet.records.baseline import Baseline
from ramet.records.candidate import Candidate, new_candidate
from ramet.records.change import ChangeState, Stack
from ramet.records.events import TicketSettled
from ramet.records.measurement import Metrics, mean_metrics
from ramet.records.outcome import Outcome, Refutation, Rejection, Status
from ramet.records.proof import Calibration
from ramet.records.ticket import BASELINE, Kind, Operator, Ticket
from ramet.search.allocation import SeatRecord
from ramet.search.simplicity import wins_a_tie

_SAMPLES_KEPT = 200
_MOST_CHALLENGERS = 8
_STATUS_OF: dict[ChangeState, Status] = {"kept": "accepted", "undecided": "undecided", "dropped": "rejected-no-gain"}


class Lineage:
    """The part of a run's state that tracks candidates, the population, the leader and each seat's results."""

    def __init__(self) -> None:
        self.candidates: dict[str, Candidate] = {}
        self.population: dict[str, Candidate] = {}
        """The baseline and the admitted candidates, oldest first."""
        self.rejected: dict[str, Candidate] = {}
        """The candidates that were measured in full and showed no gain. Each can be reinstated as a stepping stone."""
        self.leader = BASELINE
        self.former_leaders = [BASELINE]
        self.samples: defaultdict[str, list[Metrics]] = defaultdict(list)
        self.ancestry: dict[str, int] = {BASELINE: 0}
        """For each admitted candidate, a bit mask of the changes that it includes."""
        self.settled = 0
        """How many tickets have ended."""
        self.changes = ChangeLog(self.candidates)
        self.revised: dict[str, Status] = {}
        """The previous status of each change whose status the latest settlement or drop revised."""
        self.attempts = AttemptLog()
        self.drawn: Counter[Kind] = Counter()
        self.withdrawn = 0
        """How many proposals were drawn but never worked on. They keep their numbers, and count against no limit."""
        self.operators: Counter[Operator] = Counter()
        self.labels: Counter[str] = Counter()
        """How many tickets have each label, ignoring the label's number suffix."""
        self.aims = TargetStates()
        self.plateau = 0
        """Proposals settled since the leader's results last changed."""
        self.tries: Counter[str] = Counter()
        """How many proposals have started from each parent."""
        self.duplicates: Counter[str] = Counter()
        """How many of each parent's proposals were duplicates."""
        self.duplicates_in_a_row = 0
        self.simplifications: set[str] = set()
        """The candidates that took the lead without a gain, by being simpler or cheaper."""
        self.proposed: list[tuple[int, str]] = []
        """Each settled proposal, with how many tickets were settled before it."""
        self.records: defaultdict[str, SeatRecord] = defaultdict(SeatRecord)
        self.contenders: list[str] = []
        """Candidates waiting for a rematch, which measures them directly against the leader."""
        self.released: list[str] = []
        """Candidates waiting to be measured: released from quarantine, or rejected for what may have been luck."""
        self.confirmed = {BASELINE}
        """The candidates that have been sent for a run on a second seed."""
        self.merges: dict[frozenset[str], None] = {}
        """The groups that git was asked to merge. It is a dict so that its keys can be shown read-only."""
        self.conflicts: list[tuple[str, ...]] = []
        self.crossovers: set[frozenset[str]] = set()
        self.refuted: set[str] = set()
        """The admitted changes that were then found to behave differently."""
        self._credit = Credit(self.candidates, self.records, self.aims)

    @property
    def proposals(self) -> int:
        return self.drawn["proposal"]

    def add_baseline(self, baseline: Baseline, calibration: Calibration) -> None:
        outcome = Outcome(
            "accepted",
            tree=baseline.tree,
            commit=baseline.commit,
            scores=calibration.scores,
            samples=calibration.samples,
            feedback=calibration.feedback,
        )
        self.population[BASELINE] = self.candidates[BASELINE] = Candidate(BASELINE, outcome)
        self.attempts.add_baseline(baseline.tree)
        self._add_samples(BASELINE, calibration.samples)

    def draw(self, ticket: Ticket) -> None:
        self.drawn[ticket.kind] += 1
        self.labels[ticket.label.rpartition("-")[0]] += 1
        if ticket.further:  # its call has been counted
            return
        self.operators[ticket.operator] += 1
        group = frozenset(ticket.parents)
        if ticket.kind == "rematch":
            self.contenders = [id for id in self.contenders if id != ticket.candidate]
        elif ticket.kind == "release":
            self.released.remove(ticket.candidate)
        elif ticket.kind == "confirm":
            self.confirmed.add(ticket.candidate)
        elif ticket.kind == "merge":
            self.merges[group] = None
        elif len(group) > 1:
            self.crossovers.update(map(frozenset, combinations(group, 2)))
            self.conflicts = [conflict for conflict in self.conflicts if not group.issuperset(conflict)]
        if ticket.seat:
            self.records[ticket.seat].drawn += 1
            self.records[ticket.seat].pending += 1
            self.tries[ticket.parents[0]] += 1
            self.reinstate(ticket.parents[0])
        if ticket.target:
            self.aims.draw(ticket.target.id)

    def reinstate(self, id: str) -> None:
        """If this candidate is one of `rejected`, make it a member: a stepping stone, unless it breaks a hard limit."""
        if candidate := self.rejected.pop(id, None):
            self.candidates[id] = replace(self.candidates[id], outcome=replace(candidate.outcome, gained=False))
            self.revised = {}
            if not candidate.breaks_a_limit:
                self.revised[id] = candidate.outcome.status
                self._set_verdict(id, "stepping-stone", None, candidate.outcome.reason)
            self._join(self.candidates[id])

    def nearest_gain(self, id: str) -> str:
        """The candidate itself, or its nearest ancestor that is no stone and not rejected. A child must beat that."""
        while id != self.leader and (
            id in self.rejected or self.candidates[id].is_stone or self.candidates[id].breaks_a_limit
        ):
            id = self.candidates[id].parents[0]
        return id

    def withdraw(self, ticket: Ticket) -> None:
        """Undo the counts of a drawn proposal whose seat never worked on it."""
        assert ticket.seat
        self.withdrawn += 1
        self.records[ticket.seat].drawn -= 1
        self.records[ticket.seat].pending -= 1
        if ticket.target:
            self.aims.standings[ticket.target.id].tickets -= 1
        self.settled += 1

    def set_aside(self, ticket: Ticket, outcome: Outcome, cost: Tally) -> None:
        """Record a ticket that an internal error interrupted. It counts against no seat, target or change."""
        if ticket.id == ticket.candidate and not ticket.sides:
            self.candidates[ticket.id] = replace(new_candidate(ticket, outcome), usage=cost.usage)
        if ticket.seat:
            self.records[ticket.seat].pending -= 1
        self.settled += 1

    def reopen(self, ticket: Ticket) -> None:
        """Count an interrupted ticket as pending again. Its failed candidate stays listed until it is settled."""
        if ticket.seat:
            self.records[ticket.seat].pending += 1

    def settle(self, ticket: Ticket, event: TicketSettled, cost: Tally, objective: Objective) -> None:
        outcome = event.outcome
        id = ticket.candidate
        self.revised = {}
        self.changes.constraints += outcome.constraints
        if ticket.seat:
            self._credit.add_proposal(ticket, outcome, cost, objective)
        elif ticket.further and outcome.status == "accepted":
            self._credit.add_further(ticket, outcome, objective)
        if ticket.author:
            self._count_duplicates(ticket, outcome)
            self.proposed.append((self.settled, id))
        self._record(ticket, outcome, cost)
        # Only remaps in the old or new leader's tree move a target. Other candidates' are ignored.
        leading = {self.candidates[leader].tree for leader in (self.leader, event.leader)}
        for remap in outcome.remaps:
            if remap.tree in leading:
                self.aims.remap(remap)
        self.plateau += bool(ticket.seat)
        if event.leader != self.leader:
            self._change_leader(ticket, event, objective)
        if event.rematch:
            self.contenders.append(id)
        self.settled += 1
        # A veto may have come between the decision and its record.
        if ticket.kind == "stack" or id in self.changes.revisable:
            vetoed = [each for each in self.changes.removed if id in self.population and self.holds(id, each)]
        else:
            vetoed = [each for each in (*ticket.parents, id) if each in self.ancestry and each not in self.population]
        for each in vetoed:
            self.veto(each)
        for refutation in outcome.refuted:
            self.refute(refutation)
        if self.leader not in self.population:
            self._regroup()
        self._revise()

    def _change_leader(self, ticket: Ticket, event: TicketSettled, objective: Objective) -> None:
        is_tie = not ticket.yardsticks and wins_a_tie(self.candidates[event.leader], self.candidates[self.leader])
        self.former_leaders.append(self.leader)
        self.leader = event.leader
        if is_tie:
            if not self.candidates[event.leader].outcome.gained:
                self.simplifications.add(event.leader)
        elif ticket.kind != "stack" or self._credit.add_stack(ticket, self.changes.revisable, objective):
            self.plateau = 0

    def _count_duplicates(self, ticket: Ticket, outcome: Outcome) -> None:
        # A seat that repeats itself changes nothing once it is given its own change as the parent.
        is_idle_repeat = outcome.status == "no-change" and self.duplicates_in_a_row
        if outcome.status != "rejected-duplicate" and not is_idle_repeat:
            self.duplicates_in_a_row = 0
        elif ticket.seat:
            self.duplicates[ticket.parents[0]] += 1
            self.duplicates_in_a_row += 1

    def reconsider(self, noisy: str) -> None:
        """Reopen the decisions that may rest on luck, now that the candidate `noisy` has failed its confirmation.

        Every change that no confirmed leader holds becomes revisable. What lost to one of them is measured again.
        """
        changes = self.changes
        self.confirmed.discard(noisy)
        trusted = frozenset().union(*map(changes.stack_of, self.confirmed))
        changes.revisable |= changes.ids.keys() - trusted - changes.removed
        for candidate in self.candidates.values():
            is_rejected = candidate.outcome.status == "rejected-no-gain" and candidate.id not in self.ancestry
            if is_rejected and not candidate.is_git_merge:
                rival = candidate.parents[0]
                if rival in self.population and not changes.stack_of(rival) <= trusted:
                    self.released.append(candidate.id)
                    self.rejected.pop(candidate.id, None)
        self._revise()

    def drop(self, reasons: Mapping[str, str]) -> None:
        self.changes.dropped = reasons
        self.revised = {}
        self._revise()

    @property
    def leading_stack(self) -> Stack:
        return self.changes.stack_of(self.leader)

    def holds(self, id: str, other: str) -> bool:
        """Whether the admitted candidate `id` includes the change `other`, or every change of a combination `other`."""
        if other in self.changes.ids:
            return bool(self.ancestry[id] >> self.changes.ids[other] & 1)
        return other in self.ancestry and self.ancestry[id] | self.ancestry[other] == self.ancestry[id]

    def veto(self, id: str, named: str | None = None) -> None:
        """Remove a candidate, and every member that includes its change, from the population.

        `named` is the candidate that the user vetoed, if that is another one whose edits this one repeats.
        """
        named = named or id
        self.reinstate(id)
        changes = self.changes
        status: Status = "vetoed"
        inherited = f"it builds on {named}, which you vetoed"
        if id in self.refuted:
            status = "rejected-behaviour"
            inherited = f"it builds on {id}, which behaves differently"
        ruled_out = [id] if id in self.population or id in changes.revisable - changes.removed else []
        live = [*self.population, *changes.in_order(frozenset(changes.revisable - changes.removed))]
        for heir in [member for member in dict.fromkeys(live) if self.holds(member, id)]:
            self.population.pop(heir, None)
            # A change that was only written on top of the vetoed one may still work without it.
            is_separable = heir in changes.revisable and id in changes.stack_of(heir)
            if heir != id and not is_separable:
                ruled_out.append(heir)
        for each in ruled_out:
            if status == "vetoed":
                reason = "you vetoed it" if each == named else inherited
                self.attempts.rule_out(self._set_outcome(each, status, reason), self.settled)
            elif each != id:
                self.attempts.revise(self._set_outcome(each, status, inherited), self.settled)
                self.attempts.forget([each])  # the same tree is right if the user releases the change
        changes.removed |= changes.ids.keys() & ruled_out
        for stack in [member for member in self.population.values() if member.stack]:
            if not changes.removed.isdisjoint(changes.stack_of(stack.id)):
                del self.population[stack.id]
                self._set_outcome(stack.id, status, inherited)
        self._regroup()

    def refute(self, refutation: Refutation) -> None:
        """Remove a change that behaves differently, as a veto would."""
        id = refutation.change
        if id in self.changes.removed:
            return
        self.refuted.add(id)
        self.revised[id] = self.candidates[id].outcome.status
        self._set_verdict(id, "rejected-behaviour", refutation.rejection, refutation.rejection.reason)
        self.veto(id)

    def restore(self, id: str) -> None:
        """Undo `refute` for the change itself, whose difference is intended."""
        changes = self.changes
        self.refuted.remove(id)
        changes.removed.remove(id)
        changes.dropped = {other: reason for other, reason in changes.dropped.items() if other != id}
        self._set_verdict(id, "undecided" if id in changes.revisable else "accepted", None, "you released it")
        if changes.removed.isdisjoint(changes.stack_of(id)):
            self.population[id] = self.candidates[id]
            if id not in changes.revisable:
                self.contenders.append(id)

    def _set_verdict(self, id: str, status: Status, rejection: Rejection | None, reason: str) -> None:
        """Revise an admitted candidate's outcome and its last attempt, which is what seats are told of."""
        candidate = self._set_outcome(id, status, reason)
        *earlier, last = candidate.outcome.attempts
        attempts = (*earlier, replace(last, rejection=rejection))
        self.candidates[id] = replace(candidate, outcome=replace(candidate.outcome, attempts=attempts))
        self.attempts.revise(self.candidates[id], self.settled)

    def lose(self, ids: Collection[str], reason: str) -> None:
        """Remove candidates whose files were lost. Unlike after a veto, the same change may be proposed again."""
        for id in ids:
            self.population.pop(id, None)
            self.rejected.pop(id, None)
            self._set_outcome(id, "failed-internal", reason)
        self.changes.removed |= self.changes.ids.keys() & ids
        self.attempts.forget(ids)
        self._regroup()

    def _regroup(self) -> None:
        """Drop removed candidates' conflicts and rematches. Replace a removed leader by the latest surviving one."""
        self.conflicts = [group for group in self.conflicts if all(member in self.population for member in group)]
        self.contenders = [member for member in self.contenders if member in self.population]
        self.rejected = {id: each for id, each in self.rejected.items() if self._has_its_parents(each)}
        if self.leader not in self.population:
            self.leader = next(leader for leader in reversed(self.former_leaders) if leader in self.population)
            gainers = [c.id for c in self.population.values() if c.outcome.gained and not self.holds(self.leader, c.id)]
            self.contenders = [id for id in reversed(gainers) if id not in self.changes.revisable][:_MOST_CHALLENGERS]
        self._revise()

    def _record(self, ticket: Ticket, outcome: Outcome, cost: Tally) -> None:
        """Record the ticket's conflict, or its candidate and samples, whichever it produced."""
        id = ticket.candidate
        if outcome.status == "conflict" and not ticket.sides and not ticket.is_batch_merge:
            self.conflicts.append(ticket.parents)
        if outcome.status in ("conflict", "measured") or (ticket.sides and outcome.status != "accepted"):
            return
        if ticket.kind == "release":
            self._admit(replace(self.candidates[id], outcome=outcome, metrics=ticket.estimate))
        elif ticket.id == id:
            self._admit(replace(new_candidate(ticket, outcome), usage=cost.usage))
        if ticket.kind != "stack":
            self._add_samples(id, outcome.samples)
            self._add_samples(ticket.rival, outcome.rival_samples)
        is_measured = outcome.status == "rejected-no-gain" and outcome.commit and outcome.samples
        if is_measured and id not in self.ancestry and self._has_its_parents(self.candidates[id]):
            self.rejected[id] = self.candidates[id]

    def _has_its_parents(self, candidate: Candidate) -> bool:
        return all(parent in self.population for parent in candidate.parents)

    def _revise(self) -> None:
        """Update the outcome of each change admitted as undecided to its current state: kept, undecided or dropped."""
        changes = self.changes
        if not changes.revisable:
            return
        failing = {constraint.change for constraint in changes.constraints if constraint.kind == "fails"}
        leader = self.leading_stack
        for id in changes.in_order(frozenset(changes.revisable - changes.removed)):
            status = _STATUS_OF[changes.state(id, leader)]
            if status == "rejected-no-gain" and id in failing:
                status = "failed-evaluation"
            if status != self.candidates[id].outcome.status:
                self.revised[id] = self.candidates[id].outcome.status
                candidate = self._set_outcome(id, status, REASONS.get(status) or changes.dropped[id])
                self.attempts.revise(candidate, self.settled - 1)

    def _set_outcome(self, id: str, status: Status, reason: str) -> Candidate:
        candidate = self.candidates[id]
        self.candidates[id] = replace(candidate, outcome=replace(candidate.outcome, status=status, reason=reason))
        if id in self.population:
            self.population[id] = self.candidates[id]
        return self.candidates[id]

    def _admit(self, candidate: Candidate) -> None:
        self.candidates[candidate.id] = candidate
        self.attempts.add(candidate, self.settled)
        if candidate.outcome.status in ("accepted", "undecided", "stepping-stone"):
            self._join(candidate)

    def _join(self, candidate: Candidate) -> None:
        self.changes.add(candidate)
        if candidate.outcome.status == "undecided":
            self.changes.revisable |= {candidate.id} & self.changes.ids.keys()
        bits = 0
        for id in self.changes.ids.keys() & {candidate.id, *(candidate.stack or ())}:
            bits |= 1 << self.changes.ids[id]
        for parent in candidate.parents:
            bits |= self.ancestry[parent]
        self.population[candidate.id] = candidate
        self.ancestry[candidate.id] = bits

    def _add_samples(self, id: str, samples: tuple[Metrics, ...]) -> None:
        if samples:
            self.samples[id] = [*self.samples[id], *samples][-_SAMPLES_KEPT:]
            self.candidates[id] = replace(self.candidates[id], metrics=mean_metrics(self.samples[id]))
            if id in self.population:
                self.population[id] = self.candidates[id]
