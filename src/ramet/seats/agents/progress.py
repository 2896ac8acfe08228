"""The state of an agent's call (usage, summary and errors), in one form for all agents."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ramet.records.seat import Usage, amount
from ramet.seats.prices import price

Event = dict[str, Any]
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
"""The exceptions that reading an event of an unexpected shape raises. Such an event is ignored."""


@dataclass(frozen=True)
class Fault:
    """An error that an agent reported."""

    message: str
    http_status: int | None = None
    retry_after: float | None = None
    own: bool = False
    """The agent reached one of its own limits, so the service is not to blame."""


@dataclass
class CallProgress:
    """What is known of one call so far, built up from the agent's output."""

    replies: dict[str, Usage] = field(default_factory=dict)
    """Each model reply's usage, by the reply's id. These are summed if the agent reports no totals."""
    totals: Usage | None = None
    turns: int = 0
    summary: str = ""
    fault: Fault | None = None
    """The latest error that the agent reported. Reset to None if the agent recovers."""
    began: bool = False
    """Whether the model has answered at all."""
    closed: bool = False
    """Whether the agent has nothing more to do."""
    resets_at: float | None = None
    """When the rate limit that the agent has hit resets, in seconds since the epoch."""
    session: str | None = None
    """The id by which the agent can go on with this conversation."""
    resumed: bool = False
    """Whether the call goes on from an earlier one. Totals for the whole conversation then do not apply."""
    earlier: frozenset[str] = frozenset()
    """The ids of the replies in the session logs that earlier calls were charged for."""

    def note_session(self, id: object) -> None:
        if isinstance(id, str) and re.fullmatch(r"\w[\w-]{0,200}", id):  # it becomes an argument
            self.session = id

    def count(self, id: str, usage: Usage) -> None:
        """Record a reply's usage. A reply may be reported several times as it grows, so the largest count is kept."""
        if id not in self.earlier and usage.tokens > self.replies.get(id, Usage()).tokens:
            self.replies[id] = usage
            self.began = True

    @property
    def usage(self) -> Usage:
        """The call's usage: the agent's totals, or the sum of the replies if the totals are too low or have no cost."""
        counted = total(self.replies.values())
        if self.totals is None or self.totals.tokens < counted.tokens:
            return counted
        # Prefer the replies' prices: a provider's higher rate for long prompts applies to each request separately.
        if self.totals.usd is None and self.totals.tokens == counted.tokens:
            return counted
        return self.totals


def tokens(fresh: object, cache_read: object, cache_write: object, output: object) -> Usage:
    """Build a Usage from counts that an agent reported. An implausible count is taken as zero."""
    fresh_count, read, written, out = (int(amount(number) or 0) for number in (fresh, cache_read, cache_write, output))
    return Usage(fresh_count, read, written, out)


def total(parts: Iterable[Usage]) -> Usage:
    """Add up usages. The dollars are unknown unless they are known for every part."""
    listed = list(parts)
    summed = sum(listed, Usage())
    return summed if all(part.usd is not None for part in listed) else replace(summed, usd=None)


@lru_cache(maxsize=1024)
def priced(model: str | None, usage: Usage, base_url: str | None = None) -> Usage:
    """Add the model's list price to a usage, if the model is known."""
    return replace(usage, usd=price(model, usage, base_url)) if model and usage.tokens else usage
