"""Judging a reply that arrived without an error: it may still be refused, unfinished, or blind to its prompt."""

import re

from ramet.replies.reasoning import read_answer
from ramet.seats.model.apis.events import PartialReply
from ramet.seats.model.apis.requests import Request
from ramet.seats.model.completion import ModelFault
from ramet.seats.model.faults import REFUSED
from ramet.seats.model.settings import ModelSettings
from ramet.targets.source import EditError

MORE_ROOM = "Reasoning counts towards that limit. Raise the seat's `max_tokens` or `max_usd`, or lower its `effort`."

# The reasons for stopping that servers give.
_FILTERED = ("refusal", "content_filter", "safety", "prohibited_content", "recitation", "sensitive")
_BROKEN_OFF = ("error", "failed", "abort", "cancelled", "insufficient_system_resource")
_CUT_SHORT = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    "pause_turn",
    "incomplete",
    "reasoning_deadline_exceeded",
)
_PIECE = re.compile(r"[^\w\n]?_*[^\W\d_]+| ?\d{1,3}| ?(?:[^\s\w]|_)+\n*|\s+(?!\S)|\s+")
"""Roughly the pieces that tokenizers split text into first. Each piece then becomes one token or more."""
_FITS_ANY_CONTEXT = 1000
_LEAST_TOKENS_PER_PIECE = 0.8
"""Code has 1.1 to 1.6 tokens a piece. Ollama cuts a prompt that does not fit to less than half of its tokens."""


def is_cut_short(reply: PartialReply) -> bool:
    return _reason(reply) in _CUT_SHORT


def raise_if_useless(text: str, reply: PartialReply, request: Request, settings: ModelSettings, url: str) -> None:
    """Raise ModelFault if nothing in the reply can be used, and telling the model so would not help."""
    reason = _reason(reply)
    if reply.refusal or reason in _FILTERED:
        why = " ".join(reply.refusal.split()) or reply.stop_reason
        raise ModelFault("failed", f"{settings.model} refused the request ({why}).\n{REFUSED}")
    if reason in _BROKEN_OFF:
        raise ModelFault("unavailable", f"{url} broke off the reply ({reply.stop_reason}).")
    # Claude's service never cuts a prompt, and some gateways to it leave cached tokens out of their counts.
    if settings.base_url and not settings.is_claude:
        _raise_if_the_prompt_was_cut(reply, request, url)
    if reason in _CUT_SHORT and not _has_an_answer(text, request.turns[0]):
        limit = f"its limit of {request.limit:,} tokens" if request.limit else "the server's limit on tokens"
        raise ModelFault("failed", f"The model reached {limit} before it began to answer.\n{MORE_ROOM}")


def _reason(reply: PartialReply) -> str:
    return (reply.stop_reason or "").lower().partition(":")[0]  # Gemini adds the filter's name after a colon


def _raise_if_the_prompt_was_cut(reply: PartialReply, request: Request, url: str) -> None:
    read = reply.usage.tokens - reply.usage.output if reply.usage else 0
    pieces = sum(len(_PIECE.findall(turn)) for turn in request.turns)
    if pieces > _FITS_ANY_CONTEXT and 0 < read < _LEAST_TOKENS_PER_PIECE * pieces:
        raise ModelFault(
            "failed",
            f"{url} read only {read:,} tokens of a prompt that has about {pieces:,} or more, and dropped the rest.\n"
            "Give the server a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH where it starts), "
            "or lower the seat's `context_chars` and `brief_chars`.",
        )


def _has_an_answer(text: str, prompt: str) -> bool:
    try:
        return bool(read_answer(text, prompt).strip())
    except EditError:
        return False
