"""What a request costs, and how long a reply a sum of dollars can pay for."""

import math
from dataclasses import replace

from ramet.records.seat import Usage
from ramet.seats.model.apis.events import PartialReply
from ramet.seats.model.apis.requests import Request
from ramet.seats.model.completion import ModelFault
from ramet.seats.model.settings import ModelSettings
from ramet.seats.prices import price

_BYTES_PER_TOKEN = 3
"""Used to estimate token counts. Code averages nearer four bytes per token, so the estimates are high."""
_TOKENS_PER_SECOND = 100
"""Used to estimate reasoning that a service bills and does not show. The large reasoning models are slower."""
_SHORTEST_USEFUL_REPLY = 256


class Billing:
    """The prices of one seat's model at its service."""

    def __init__(self, settings: ModelSettings, url: str) -> None:
        self._settings = settings
        self._url = url

    def cost(self, usage: Usage) -> float | None:
        if self._settings.price is None:
            return price(self._settings.model, usage, self._url)
        return self._settings.price.of(usage)

    def limit(self, request: Request, usd: float | None) -> int | None:
        """The limit on the reply's tokens that keeps the request within `usd`. Raises ModelFault if there is none."""
        largest = self._settings.max_tokens or request.dialect.largest_limit
        # Anthropic's API requires a limit.
        uncapped = largest if request.dialect.api == "anthropic" else self._settings.max_tokens
        if usd is None:
            return uncapped
        prompt = _prompt(request)
        fixed = self.cost(prompt) or 0.0
        per_token = ((self.cost(replace(prompt, output=largest)) or 0.0) - fixed) / largest
        if not per_token and fixed <= usd:
            return uncapped
        affordable = int((usd - fixed) / per_token) if per_token else 0
        if affordable < min(largest, _SHORTEST_USEFUL_REPLY):
            raise ModelFault(
                "denied",
                f"`max_usd` leaves ${max(usd, 0):.4f}, too little to answer a prompt of ${fixed:.4f}.\n"
                "Raise the seat's `max_usd` or lower its `context_chars`.",
            )
        return min(largest, affordable)

    def used(self, request: Request, reply: PartialReply, seconds: float) -> Usage:
        """The usage that the service reported, with an estimate for what it did not, `seconds` after the request."""
        seen = _tokens("".join([*reply.reasoning, *reply.parts]))
        usage = reply.usage or replace(_prompt(request), output=seen)
        if reply.stop_reason is None:
            unseen = round(seconds * _TOKENS_PER_SECOND)
            estimate = min(max(seen, unseen), request.limit or request.dialect.largest_limit)
            usage = replace(usage, output=max(usage.output, estimate))
        return replace(usage, usd=usage.usd or self.cost(usage))


def _prompt(request: Request) -> Usage:
    """An estimate of the prompt's tokens, at the highest rate that they may be billed at."""
    tokens = _tokens("".join(request.turns))
    return Usage(cache_write=tokens) if request.is_cached else Usage(input=tokens)


def _tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)
