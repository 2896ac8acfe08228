"""The form of request that a server accepts.

A table of models would be out of date within months, and a gateway can give a model any name. So Ramet guesses, and
corrects its guess when the server rejects a parameter. A rejected request is not billed.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from ramet.seats.model.settings import ModelSettings

_LARGEST_LIMIT = 128_000
"""The most output tokens that the large hosted models allow. Their reasoning counts towards it."""
_SMALLEST_LIMIT = 4_000


@dataclass(frozen=True)
class Dialect:
    """Which API a seat's requests use, and which optional parameters they have."""

    api: Literal["openai", "responses", "anthropic"]
    limit_name: str
    """The parameter that limits a reply's tokens."""
    largest_limit: int = _LARGEST_LIMIT
    """The limit to ask for when one is needed and the seat has no `max_tokens`."""
    cache_mark: Literal["cache_control", "prompt_cache_breakpoint"] | None = None
    """The parameter that marks the end of a piece of the prompt for the service to cache."""
    asks_to_think: bool = False

    @classmethod
    def guess(cls, settings: ModelSettings) -> Self:
        if settings.api == "anthropic":
            # Claude 4.6 to 4.8 do not think unless asked, whatever the effort.
            return cls("anthropic", "max_tokens", cache_mark="cache_control", asks_to_think=bool(settings.effort))
        # Some of OpenAI's own models have no other API.
        if settings.api == "responses" or not (settings.base_url or settings.cloud):
            return cls._responses(settings.model)
        # OpenAI's reasoning models reject `max_tokens`, and some other servers ignore `max_completion_tokens`.
        is_openai = (urlsplit(settings.url or "").hostname or "").endswith((".openai.com", ".azure.com"))
        limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        return cls("openai", limit_name, cache_mark="cache_control" if settings.is_claude else None)

    @classmethod
    def _responses(cls, model: str) -> Self:
        return cls("responses", "max_output_tokens", cache_mark="prompt_cache_breakpoint" if "gpt" in model else None)

    def corrected(self, rejection: str, model: str) -> Self | None:
        """The dialect without what the text of this rejection objects to. None if it objects to something else."""
        if self.api == "openai" and "/responses" in rejection:
            return self._responses(model)
        wants_new_name = "max_completion_tokens" in rejection and "support" in rejection
        if self.api == "openai" and self.limit_name == "max_tokens" and wants_new_name:
            return replace(self, limit_name="max_completion_tokens")
        if self.cache_mark and "cach" in rejection:
            return replace(self, cache_mark=None)
        if self.asks_to_think and "thinking" in rejection:
            return replace(self, asks_to_think=False)
        return None

    def below(self, limit: int) -> Self | None:
        """The dialect that asks for at most half of `limit`. None if that would be too few tokens to be the cause."""
        return replace(self, largest_limit=limit // 2) if limit // 2 >= _SMALLEST_LIMIT else None

    @property
    def mark(self) -> dict[str, Any]:
        """The fields to add to a part of a message, so that the prompt is cached up to that part's end."""
        if self.cache_mark == "cache_control":
            return {"cache_control": {"type": "ephemeral"}}
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
