"""The calls that handed in several changes, and which of those changes is to be judged next."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import takewhile

from ramet.journal.lineage import Lineage
from ramet.records.candidate import Candidate
from ramet.records.hand_in import FurtherChange, HandIn, SharedCall, can_join, chain, joined
from ramet.records.outcome import Outcome
from ramet.records.ticket import Ticket
from ramet.search.goals import Goals

_MAY_NEED_THE_EARLIER = (
    "accepted",
    "stepping-stone",
    "rejected-check",
    "rejected-behaviour",
    "rejected-smoke",
    "rejected-no-gain",
    "failed-evaluation",
)
"""The outcomes of a change that might have done better beside the earlier changes that were left out."""


@dataclass
class CallInProgress:
    """A call whose changes are being judged, one at a time, each on top of those that were kept."""

    proposal: Ticket
    call: SharedCall
    further: list[Ticket] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    """The trees that were lost with a damaged store."""

    @property
    def done(self) -> int:
        return _work_of(self.further[-1]).done if self.further else 1

    @property
    def waiting(self) -> tuple[HandIn, ...]:
        later = self.call.changes[self.done :]
        return tuple(takewhile(lambda change: self.unreadable.isdisjoint((change.before, change.tree)), later))

    @property
    def trees(self) -> set[str]:
        """The trees that its remaining tickets may read, including a second try at the latest change."""
        latest = {ticket.tree for ticket in self.further[-1:] if ticket.tree} - self.unreadable
        return latest.union(*((change.before, change.tree) for change in self.waiting))

    @property
    def next_id(self) -> str:
        return f"{self.proposal.id}.{len(self.further) + 2}"

    def next_work(self, lineage: Lineage, goals: Goals, *, together: bool) -> tuple[str, FurtherChange] | None:
        """The parent and the work of the next ticket, or None if there is nothing to do.

        With `together`, that ticket takes all the changes that are left.
        """
        kept = self._kept_so_far(lineage, goals)
        parent, held = kept[-1]
        alone = None
        done = self.done
        if together and self.waiting and can_join(self.waiting):
            alone = joined(self.waiting)
            done += len(self.waiting)
        elif self._is_second_try_due(lineage, parent):
            # The files as written lack any change that the author undid, so their parent must lack it too.
            written = set(chain(self.call.changes[:done]))
            parent, held = next((id, changes) for id, changes in reversed(kept) if changes <= written)
        elif self.waiting:
            alone = self.waiting[0]
            done += 1
        else:
            return None
        if parent not in lineage.population:
            return None
        lacking = [change for change in chain(self.call.changes[:done]) if change not in held]
        as_written = None if self._has_veto(lineage) else joined(lacking)
        return parent, FurtherChange(self.call, done, alone, as_written)

    def _kept_so_far(self, lineage: Lineage, goals: Goals) -> list[tuple[str, set[HandIn]]]:
        """The call's parent, then its candidates that are worth building on, each with the changes that it holds."""
        changes = self.call.changes
        kept: list[tuple[str, set[HandIn]]] = [(self.proposal.parents[0], set())]
        begun = 0
        for ticket in (self.proposal, *self.further):
            done = ticket.further.done if ticket.further else 1
            candidate = lineage.population.get(ticket.id)
            if candidate and _is_worth_keeping(candidate, lineage, goals):
                if candidate.tree == changes[done - 1].tree:
                    held = set(chain(changes[:done]))
                else:
                    held = dict(kept).get(ticket.parents[0], set()).union(changes[begun:done])
                kept.append((candidate.id, held))
            begun = done
        return kept

    def _is_second_try_due(self, lineage: Lineage, parent: str) -> bool:
        """Whether the latest change failed without earlier ones that its author had, and so may need them."""
        if not self.further or self._has_veto(lineage):
            return False
        last = self.further[-1]
        candidate = lineage.candidates.get(last.id)
        if candidate is None or last.id == parent or _work_of(last).alone is None or last.tree in self.unreadable:
            return False
        return candidate.outcome.status in _MAY_NEED_THE_EARLIER and candidate.outcome.tree != last.tree

    def _has_veto(self, lineage: Lineage) -> bool:
        candidates = (lineage.candidates.get(ticket.id) for ticket in (self.proposal, *self.further))
        return any(candidate and candidate.outcome.status == "vetoed" for candidate in candidates)


class HandIns:
    """The part of a run's state that is about calls with several changes."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self.calls: dict[str, CallInProgress] = {}
        """By proposal: the calls that may need another ticket."""
        self._brought: dict[str, set[HandIn]] = {}
        """By candidate: which of its call's changes it adds to its parent. Several candidates may bring the same."""
        self._vetoed: list[str] = []
        """Those of these candidates that the user vetoed by name."""

    def draw(self, ticket: Ticket) -> None:
        if ticket.further:
            self.calls[ticket.further.call.proposal].further.append(ticket)

    def settle(self, ticket: Ticket, outcome: Outcome, goals: Goals) -> None:
        if ticket.further:
            self._brought[ticket.id] = self._brought_by(ticket, outcome)
        if vetoed := self.vetoed_part(ticket, outcome):  # the veto came while the ticket was open
            self._lineage.veto(ticket.candidate, vetoed)
        if ticket.seat and outcome.attempts and (call := outcome.attempts[-1].call):
            self.calls[ticket.id] = CallInProgress(ticket, call)
            self._brought[ticket.id] = {call.changes[0]}
        elif ticket.further and (progress := self.calls.get(ticket.further.call.proposal)):
            is_latest = progress.further[-1].id == ticket.id
            if is_latest and not progress.waiting and not progress.next_work(self._lineage, goals, together=False):
                del self.calls[progress.proposal.id]

    def veto(self, id: str) -> None:
        """Remove the candidates that hold a vetoed one's change without descending from it."""
        if id in self._brought:
            self._vetoed.append(id)
            for other, changes in self._brought.items():
                if other != id and self._brought[id] <= changes:
                    self._lineage.veto(other, id)

    def vetoed_part(self, ticket: Ticket, outcome: Outcome) -> str | None:
        """A vetoed candidate whose change is part of the one that this ticket judged."""
        changes = self._brought_by(ticket, outcome) if ticket.further else self._brought.get(ticket.candidate, set())
        return next((id for id in self._vetoed if self._brought[id] <= changes), None)

    def lose(self, trees: Collection[str]) -> None:
        for progress in self.calls.values():
            progress.unreadable.update(trees)

    def _brought_by(self, ticket: Ticket, outcome: Outcome) -> set[HandIn]:
        work = _work_of(ticket)
        changes = work.call.changes[: work.done]
        if work.alone and not (work.as_written and outcome.tree == work.as_written.tree):
            first = max(index for index, change in enumerate(changes) if change.before == work.alone.before)
            return set(changes[first:])
        brought = set(chain(changes))
        ancestor = ticket.parents[0]
        while ancestor in self._brought:
            brought -= self._brought[ancestor]
            ancestor = self._lineage.candidates[ancestor].parents[0]
        return brought | {changes[-1]}

    @property
    def unjudged(self) -> dict[str, int]:
        """By proposal: how many of its call's changes have had no ticket, unless its parent has been removed."""
        return {
            id: len(progress.waiting)
            for id, progress in self.calls.items()
            if progress.waiting and progress.proposal.parents[0] in self._lineage.population
        }


def _is_worth_keeping(candidate: Candidate, lineage: Lineage, goals: Goals) -> bool:
    """Under noise a change counts until it is dropped. Otherwise it must beat its parent, as a near miss does not."""
    if candidate.id in lineage.changes.revisable:
        return candidate.id not in lineage.changes.dropped
    return goals.rank(candidate.metrics) > goals.rank(lineage.candidates[candidate.parents[0]].metrics)


def _work_of(ticket: Ticket) -> FurtherChange:
    assert ticket.further
    return ticket.further
