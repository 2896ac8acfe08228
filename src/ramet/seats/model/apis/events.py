"""Reading each API's events into one form of reply."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ramet.records.seat import Usage, amount

Event = dict[str, Any]

_TEXT_PARTS = ("text", "text_delta", "output_text")
_ANTHROPIC_COUNTS = {
    "input": "input_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
    "output": "output_tokens",
}


class ErrorInReply(Exception):
    """An error that a server sent after the status 200. It has a `body`, as the SDKs' errors do."""

    def __init__(self, body: Any) -> None:
        super().__init__(body)
        self.body = body


@dataclass
class PartialReply:
    """A streamed reply, filled in as its events arrive."""

    begun: bool = False
    parts: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    """The text that the server marked as reasoning. It is used only to estimate the number of output tokens."""
    refusal: str = ""
    """Why the model or a filter declined to answer, if the server says."""
    usage: Usage | None = None
    """The counts that the server reported. It has dollars only if the server reported those too."""
    stop_reason: str | None = None

    def add(self, content: Any) -> None:
        """Append a message's content, which is a string, a typed part or a list, to the field for its type."""
        if isinstance(content, str):
            self.parts.append(content)
        elif isinstance(content, list):
            for part in content:
                self.add(part)
        elif isinstance(content, dict):
            if content.get("type") == "refusal":
                self.refusal += str(content.get("refusal") or "")
            elif content.get("type", "text") in _TEXT_PARTS and not content.get("thought"):
                self.add(content.get("text"))
            else:
                self.reasoning.append(str(content.get("thinking") or content.get("text") or ""))


def _read_chat(event: Event, reply: PartialReply) -> None:
    if usage := event.get("usage"):
        reply.usage = _openai_usage(usage, "prompt_tokens", "completion_tokens")
    _raise_any_error(event)
    for choice in event.get("choices") or ():
        _raise_any_error(choice)
        message = choice.get("delta") or choice.get("message") or {}
        reply.add(message.get("content"))
        reply.reasoning.append(str(message.get("reasoning_content") or message.get("reasoning") or ""))
        reply.refusal += str(message.get("refusal") or "")
        reply.stop_reason = choice.get("finish_reason") or reply.stop_reason


def _read_response(event: Event, reply: PartialReply) -> None:
    kind = event.get("type")
    if kind == "error":
        raise ErrorInReply(event)
    if kind == "response.output_text.delta":
        reply.add(event.get("delta"))
    elif kind == "response.refusal.delta":
        reply.refusal += str(event.get("delta") or "")
    elif kind in ("response.completed", "response.incomplete", "response.failed"):
        _read_whole_response(event["response"], reply)
    elif kind is None:
        _read_whole_response(event, reply)


def _read_whole_response(response: Event, reply: PartialReply) -> None:
    if usage := response.get("usage"):
        reply.usage = _openai_usage(usage, "input_tokens", "output_tokens")
    _raise_any_error(response)
    # A response may have several messages, which the deltas ran together. Commentary is not part of the answer.
    messages = [item for item in response.get("output") or () if item.get("type") == "message"]
    if messages:
        reply.parts.clear()
        reply.refusal = ""
    for message in messages:
        if message.get("phase") != "commentary":
            reply.add(["\n" if reply.parts else "", message.get("content")])
    reply.stop_reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status")


def _read_message(event: Event, reply: PartialReply) -> None:
    _raise_any_error(event)
    # The event that starts a message holds it, and a reply that is not streamed is the message itself.
    message = event.get("message") or event
    if usage := message.get("usage"):
        # The counts are running totals, and an event may omit those that have not changed.
        counts = {name: usage[key] for name, key in _ANTHROPIC_COUNTS.items() if usage.get(key) is not None}
        reply.usage = replace(reply.usage or Usage(), **counts, usd=_reported_cost(usage))
    if event.get("type") == "message_delta":
        message = event["delta"]
    else:
        reply.add(event.get("content") or event.get("content_block") or event.get("delta"))
    reply.stop_reason = message.get("stop_reason") or reply.stop_reason
    if reply.stop_reason == "refusal" and (details := message.get("stop_details")):
        reply.refusal = ": ".join(filter(None, (details.get("category"), details.get("explanation"))))


READERS: dict[str, Callable[[Event, PartialReply], None]] = {
    "openai": _read_chat,
    "responses": _read_response,
    "anthropic": _read_message,
}


def _raise_any_error(event: Event) -> None:
    if error := event.get("error"):
        raise ErrorInReply(error)


def _openai_usage(usage: Event, input_name: str, output_name: str) -> Usage:
    prompt = usage.get(input_name) or 0
    details = usage.get(f"{input_name}_details") or {}
    read = details.get("cached_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    # xAI and Gemini bill reasoning, but count it only in the total.
    output = max(usage.get(output_name) or 0, (usage.get("total_tokens") or 0) - prompt)
    return Usage(max(0, prompt - read - written), read, written, output, _reported_cost(usage))


def _reported_cost(usage: Event) -> float | None:
    """The dollars that a gateway such as OpenRouter reports. Zero is not believed: it may mean that it has no price."""
    cost = amount(usage.get("cost")) or 0.0
    if usage.get("is_byok"):  # the provider bills the user's own key on top
        cost += amount((usage.get("cost_details") or {}).get("upstream_inference_cost")) or 0.0
    return cost or None
