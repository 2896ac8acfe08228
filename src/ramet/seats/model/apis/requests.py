"""Sending a conversation to a model API, and streaming its reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ramet.records.json_object import as_object
from ramet.seats.model.apis.clients import build_client, key_headers
from ramet.seats.model.apis.dialect import Dialect
from ramet.seats.model.apis.events import READERS, PartialReply
from ramet.seats.model.completion import as_messages
from ramet.seats.model.settings import ModelSettings

_CONNECT_SECONDS = 20


@dataclass(frozen=True)
class Request:
    """What is sent for one reply."""

    turns: Sequence[str]
    """The user has the first turn and the last."""
    shared: Sequence[str]
    """The pieces that the first turn starts with, and that other requests will start with too."""
    dialect: Dialect
    limit: int | None

    @property
    def is_cached(self) -> bool:
        return bool(self.shared and self.dialect.cache_mark)

    def messages(self) -> list[Any]:
        """The turns as messages. The cache is asked to keep each shared piece, and the whole for the next turn."""
        messages = as_messages(self.turns)
        if not self.is_cached:
            return messages
        kind = "input_text" if self.dialect.api == "responses" else "text"
        messages[0]["content"] = self.turns[0].removeprefix("".join(self.shared))
        for message in messages[::2]:
            message["content"] = [{"type": kind, "text": message["content"]}]
        messages[-1]["content"][-1] |= self.dialect.mark
        messages[0]["content"][:0] = [{"type": kind, "text": piece, **self.dialect.mark} for piece in self.shared]
        return messages


class Api:
    """The client for one seat's service."""

    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._client = build_client(settings, key)
        self._headers = key_headers(settings, key)
        self.url = str(self._client.base_url).rstrip("/")

    def stream(self, request: Request, silence: float, reply: PartialReply) -> Iterator[None]:
        """Fill in `reply`, yielding after each event. The server may send nothing for up to `silence` seconds."""
        from httpx2 import Timeout

        create, conversation, options = self._endpoint(request)
        options |= {request.dialect.limit_name: request.limit, "temperature": self._settings.temperature}
        with create(
            **conversation,
            model=self._settings.model,
            stream=True,
            extra_body={name: value for name, value in options.items() if value is not None},
            extra_headers=self._headers,
            timeout=Timeout(silence, connect=_CONNECT_SECONDS),
        ) as stream:
            for event in _events(stream):
                READERS[request.dialect.api](event, reply)
                reply.begun = True
                yield

    def _endpoint(self, request: Request) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        """The SDK's method, its arguments, and the further fields of the request. A field that is None is left out."""
        effort = self._settings.effort
        messages = request.messages()
        if request.dialect.api == "anthropic":
            options = {
                "output_config": {"effort": effort} if effort else None,
                "thinking": {"type": "adaptive"} if request.dialect.asks_to_think else None,
            }
            return self._client.messages.create, {"messages": messages, "max_tokens": request.limit}, options
        if request.dialect.api == "responses":
            # llama.cpp needs the type. By default OpenAI keeps each response, and so the user's code, for 30 days.
            arguments = {"input": [{"type": "message", **message} for message in messages], "store": False}
            return self._client.responses.create, arguments, {"reasoning": {"effort": effort} if effort else None}
        arguments = {"messages": messages, "stream_options": {"include_usage": True}}
        return self._client.chat.completions.create, arguments, {"reasoning_effort": effort}


def _events(stream: Any) -> Iterator[dict[str, Any]]:
    """The events as plain data, since servers stray from the SDKs' types. A reply that is not streamed is one event."""
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        yield as_object(stream.response.read())
        return
    for event in stream:
        yield event.to_dict(warnings=False)
