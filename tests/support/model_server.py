"""A scripted model service on loopback. It speaks Chat Completions, Responses and Messages, also as clouds do."""

import base64
import json
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import socket
from threading import Condition, Event, Thread
from typing import Any, Literal, Self
from zlib import crc32


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    """With names in lower case."""
    body: dict[str, Any]

    @property
    def turns(self) -> list[str]:
        contents = [message["content"] for message in self.messages]
        return [text if isinstance(text, str) else "".join(part["text"] for part in text) for text in contents]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body.get("messages") or self.body["input"]

    @property
    def limit(self) -> int | None:
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in names if name in self.body), None)


@dataclass(frozen=True)
class Say:
    """A streamed reply. The token counts do not overlap."""

    text: str
    input: int | None = None
    """By default 1000, or as many as a longer prompt may have."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 100
    counted: bool = True
    """Whether a chat completion reports its usage."""
    ending: Literal["whole", "length", "stall", "drop", "error"] = "whole"


@dataclass(frozen=True)
class Raw:
    """A reply in some server's own shape: a list of events to stream, or one object to send whole."""

    body: list[dict[str, Any]] | dict[str, Any]


@dataclass(frozen=True)
class Refuse:
    status: int
    message: str = "scripted refusal"
    code: str = "scripted"
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    """The whole error in some server's own shape, in place of `message` and `code`."""


Step = str | Say | Raw | Refuse


class ModelServer:
    """Answers requests with the steps in order. The last repeats; a function is asked for its step."""

    def __init__(self, *script: Step | Callable[[Request], Step], listener: socket | None = None) -> None:
        self.requests: list[Request] = []
        self.closing = Event()
        self._script = script
        self._arrival = Condition()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        if listener:
            self._http.socket.close()
            self._http.socket, self._http.server_port = listener, listener.getsockname()[1]

    def __enter__(self) -> Self:
        Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def url(self, api: str = "openai") -> str:
        return f"http://127.0.0.1:{self._http.server_port}" + ("" if api == "anthropic" else "/v1")

    def wait_for(self, requests: int, timeout: float = 180) -> None:
        with self._arrival:
            assert self._arrival.wait_for(lambda: len(self.requests) >= requests, timeout)

    def answer(self, request: Request) -> Say | Raw | Refuse:
        with self._arrival:
            step = self._script[min(len(self.requests), len(self._script) - 1)]
            self.requests.append(request)
            self._arrival.notify_all()
        step = step(request) if callable(step) else step
        step = Say(step) if isinstance(step, str) else step
        if isinstance(step, Say) and step.input is None:
            return replace(step, input=max(1000, len("".join(request.turns)) // 3))
        return step


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, owner: ModelServer, *args: Any) -> None:
        self.owner = owner
        with suppress(ConnectionError):
            super().__init__(*args)

    def log_message(self, *_: Any) -> None:
        """Keep the tests' output clean."""

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        path = self.path.partition("?")[0]
        dialect = next((dialect for pattern, dialect in _DIALECTS.items() if re.fullmatch(pattern, path)), None)
        step = self.owner.answer(request) if dialect else Refuse(404, f"no such path: {self.path}")
        if isinstance(step, Refuse):
            self._begin(step.status, {"content-type": "application/json", **step.headers})
            error = {"type": step.code, "code": step.code, "message": step.message}
            self.wfile.write(json.dumps(step.body or {"type": "error", "error": error}).encode())
            return
        if isinstance(step, Raw):
            self._send_raw(step.body)
            return
        self._begin(200, {"content-type": "text/event-stream"})
        for event in dialect(step, body.get("model", "")):
            self.wfile.write(event if isinstance(event, bytes) else event.encode())
        if step.ending == "stall":
            self.owner.closing.wait()
        elif step.ending == "error":
            self.wfile.write(_event("error", error={"type": "overloaded_error", "message": "Overloaded"}).encode())

    def _send_raw(self, body: list[dict[str, Any]] | dict[str, Any]) -> None:
        if isinstance(body, dict):
            self._begin(200, {"content-type": "application/json"})
            self.wfile.write(json.dumps(body).encode())
            return
        self._begin(200, {"content-type": "text/event-stream"})
        for event in body:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _chat_completion(say: Say, model: str) -> Iterator[str]:
    def chunk(**fields: Any) -> str:
        head = {"id": "chat-1", "object": "chat.completion.chunk", "created": 0, "model": model}
        return f"data: {json.dumps(head | fields)}\n\n"

    for piece in _pieces(say.text):
        yield chunk(choices=[{"index": 0, "delta": {"role": "assistant", "content": piece}}])
    if say.ending not in ("whole", "length"):
        return
    yield chunk(choices=[{"index": 0, "delta": {}, "finish_reason": "stop" if say.ending == "whole" else "length"}])
    if say.counted:
        prompt = say.input + say.cache_read + say.cache_write
        usage = {"prompt_tokens": prompt, "completion_tokens": say.output, "total_tokens": prompt + say.output}
        details = {"cached_tokens": say.cache_read, "cache_write_tokens": say.cache_write}
        yield chunk(choices=[], usage=usage | {"prompt_tokens_details": details})
    yield "data: [DONE]\n\n"


def _message(say: Say, model: str) -> Iterator[str]:
    usage = {
        "input_tokens": say.input,
        "cache_read_input_tokens": say.cache_read,
        "cache_creation_input_tokens": say.cache_write,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    yield _event("message_start", message=message | {"usage": usage})
    yield _event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in _pieces(say.text):
        yield _event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    if say.ending not in ("whole", "length"):
        return
    yield _event("content_block_stop", index=0)
    reason = "end_turn" if say.ending == "whole" else "max_tokens"
    yield _event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": say.output})
    yield _event("message_stop")


def _response(say: Say, model: str) -> Iterator[str]:
    response = {"id": "resp_1", "object": "response", "model": model, "status": "in_progress", "output": []}
    yield _event("response.created", response=response)
    for piece in _pieces(say.text):
        yield _event("response.output_text.delta", delta=piece)
    if say.ending not in ("whole", "length"):
        return
    prompt = say.input + say.cache_read + say.cache_write
    details = {"cached_tokens": say.cache_read, "cache_write_tokens": say.cache_write}
    response["usage"] = {"input_tokens": prompt, "input_tokens_details": details, "output_tokens": say.output}
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": say.text}]}
    response["output"] = [{"type": "reasoning", "summary": []}, message]
    if say.ending == "whole":
        yield _event("response.completed", response=response | {"status": "completed"})
    else:
        ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        yield _event("response.incomplete", response=response | ending)


def _bedrock_message(say: Say, model: str) -> Iterator[bytes]:
    """The same events, each in a frame of AWS's binary event stream."""
    names = {b":message-type": b"event", b":event-type": b"chunk"}
    headers = b"".join(bytes([len(n)]) + n + struct.pack(">BH", 7, len(v)) + v for n, v in names.items())
    for event in _message(say, model):
        payload = json.dumps({"bytes": base64.b64encode(event.partition("data: ")[2].encode()).decode()}).encode()
        lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
        yield frame + struct.pack(">I", crc32(frame))


def _event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _pieces(text: str) -> list[str]:
    return [text[start : start + 16] for start in range(0, len(text), 16)] or [""]


_DIALECTS = {
    "/v1(/deployments/[^/]+)?/chat/completions": _chat_completion,
    "/v1/responses": _response,
    "/v1/messages|/projects/.*:streamRawPredict": _message,
    "/model/.*/invoke-with-response-stream": _bedrock_message,
}
