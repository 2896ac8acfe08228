"""The calls that handed in several changes, and which of those changes is to be judged next."""

from dataclasses import dataclass, field

from ramet.journal.lineage import Lineage
from ramet.records.hand_in import FurtherChange, HandIn, SharedCall, can_join, chain, joined
from ramet.records.ticket import Candidate, Outcome, Ticket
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

    @property
    def done(self) -> int:
        return _work_of(self.further[-1]).done if self.further else 1

    @property
    def waiting(self) -> tuple[HandIn, ...]:
        return self.call.changes[self.done :]

    @property
    def next_id(self) -> str:
        return f"{self.proposal.id}.{len(self.further) + 2}"

    def next_work(self, lineage: Lineage, goals: Goals, *, together: bool) -> tuple[str, FurtherChange] | None:
        """The parent and the work of the next ticket, or None if there is nothing to do.

        With `together`, that ticket takes all the changes that are left.
        """
        parent, held = self._kept_so_far(lineage, goals)
        if parent not in lineage.population:
            return None
        alone = None
        done = self.done
        if together and self.waiting and can_join(self.waiting):
            alone = joined(self.waiting)
            done = len(self.call.changes)
        elif not self._is_second_try_due(lineage, parent):
            if not self.waiting:
                return None
            alone = self.waiting[0]
            done += 1
        lacking = [change for change in chain(self.call.changes[:done]) if change not in held]
        as_written = None if self._has_veto(lineage) else joined(lacking)
        return parent, FurtherChange(self.call, done, alone, as_written)

    def _kept_so_far(self, lineage: Lineage, goals: Goals) -> tuple[str, set[HandIn]]:
        """The latest of the call's candidates that is worth building on, and the changes that it holds."""
        changes = self.call.changes
        parent = self.proposal.parents[0]
        held: set[HandIn] = set()
        begun = 0
        for ticket in (self.proposal, *self.further):
            done = ticket.further.done if ticket.further else 1
            candidate = lineage.population.get(ticket.id)
            if candidate and _is_worth_keeping(candidate, lineage, goals):
                if candidate.tree == changes[done - 1].tree:
                    held = set(chain(changes[:done]))
                elif ticket.parents[0] == parent:
                    held |= set(changes[begun:done])
                else:
                    held = set(changes[begun:done])
                parent = candidate.id
            begun = done
        return parent, held

    def _is_second_try_due(self, lineage: Lineage, parent: str) -> bool:
        """Whether the latest change failed without earlier ones that its author had, and so may need them."""
        if not self.further or self._has_veto(lineage):
            return False
        last = self.further[-1]
        candidate = lineage.candidates.get(last.id)
        if candidate is None or last.id == parent or _work_of(last).alone is None:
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

    def draw(self, ticket: Ticket) -> None:
        if ticket.further:
            self.calls[ticket.further.call.proposal].further.append(ticket)

    def settle(self, ticket: Ticket, outcome: Outcome, goals: Goals) -> None:
        if ticket.seat and outcome.attempts and (call := outcome.attempts[-1].call):
            self.calls[ticket.id] = CallInProgress(ticket, call)
        elif ticket.further and (progress := self.calls.get(ticket.further.call.proposal)):
            is_latest = progress.further[-1].id == ticket.id
            if is_latest and not progress.waiting and not progress.next_work(self._lineage, goals, together=False):
                del self.calls[progress.proposal.id]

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
