"""The backlog of ideas that authors named and did not try."""

import re
from collections import deque
from dataclasses import dataclass
from functools import lru_cache

from ramet.journal.directions import Directed, DirectionLog
from ramet.records.outcome import Outcome
from ramet.records.ticket import Ticket
from ramet.search.directions import names_function_of

_MOST_KEPT = 30
_MOST_REMEMBERED = 200
_LONGEST_SUMMARY = 30
"""A summary with more different words than this may have all those of an idea by chance."""
_FILLERS = frozenset(("a", "an", "the", "also", "could", "might", "maybe", "try", "to", "of", "in", "for", "with"))


@dataclass(frozen=True)
class Idea:
    """An untried idea. Its text is a seat's, so it is only ever shown as quoted text."""

    text: str
    source: str
    """The proposal whose author named it."""
    target: str | None
    """That proposal's target."""
    horizon: int
    """That proposal's `Ticket.horizon`. Its author knew of nothing that was settled later."""
    rank: int
    """Its position among that author's ideas, which come best first."""


class Backlog:
    """The part of a run's state that is about ideas."""

    def __init__(self, directions: DirectionLog) -> None:
        self._directions = directions
        self.waiting: list[Idea] = []
        """Every author's first idea, the newest first, then every author's second, and so on."""
        self._taken: dict[str, Idea] = {}
        """The idea of each open proposal that has one."""
        self._tried: deque[frozenset[str]] = deque(maxlen=_MOST_REMEMBERED)
        """The words of the ideas that were handed out, and of the summaries of attempts."""

    def draw(self, ticket: Ticket) -> None:
        for idea in self.waiting:
            if ticket.idea and idea.text == ticket.idea.text:
                self.waiting.remove(idea)
                self._taken[ticket.id] = idea
                self._tried.append(_words(idea.text))
                return

    def settle(self, ticket: Ticket, outcome: Outcome) -> None:
        taken = self._taken.pop(ticket.id, None)
        if taken and outcome.status in ("withdrawn", "failed-agent", "skipped-perfect", "needs-remap"):
            self.waiting.insert(0, taken)  # no author has worked on it
        if not ticket.author:
            return
        for attempt in outcome.attempts:
            said = _words(attempt.summary)
            if attempt.patch_hash and len(said) <= _LONGEST_SUMMARY:
                self._tried.append(said)
                self.waiting = [idea for idea in self.waiting if not _words(idea.text) <= said]
        target = ticket.target.id if ticket.target else None
        named = [text for attempt in outcome.attempts for text in attempt.ideas]
        for rank, text in enumerate(filter(self._is_new, named)):
            self.waiting.insert(0, Idea(text, ticket.id, target, ticket.horizon, rank))
        if self.waiting:
            improved = [entry for entry in self._directions.latest() if entry.is_admitted]
            current = [idea for idea in self.waiting if not any(_overtakes(entry, idea) for entry in improved)]
            self.waiting = sorted(current, key=lambda idea: idea.rank)[:_MOST_KEPT]

    def _is_new(self, text: str) -> bool:
        """Whether it has a word that no single known idea or summary has, so that rewording alone adds nothing."""
        words = _words(text)
        known = [*self._tried, *(_words(idea.text) for idea in self.waiting)]
        return bool(words) and not any(words <= other for other in known)


def _overtakes(entry: Directed, idea: Idea) -> bool:
    """Whether a proposal worked on a function that the idea names, unknown to the idea's author."""
    is_unseen = entry.is_open_at(idea.horizon) and entry.ticket.id != idea.source
    return is_unseen and names_function_of(idea.text, entry.direction)


@lru_cache(maxsize=256)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold())) - _FILLERS
