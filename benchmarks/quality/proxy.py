"""A chat-completions server on loopback, through which one run gets its calls and no more."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from benchmarks.quality.models import Model, Reply


class Proxy(HTTPServer):
    def __init__(self, model: Model, allowed: int, seed: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model, self.allowed, self.seeds = model, allowed, random.Random(seed)
        self.calls = 0
        self.transcript: list[dict] = []
        self.fault: Exception | None = None
        """A tool would take the model's failure for a poor reply, so it is kept to void the run."""


@contextmanager
def counting(model: Model, allowed: int, seed: str) -> Iterator[Proxy]:
    with Proxy(model, allowed, seed) as proxy:
        Thread(target=proxy.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
    if proxy.fault:
        raise RuntimeError(f"The model failed: {proxy.fault}")


class _Handler(BaseHTTPRequestHandler):
    server: Proxy

    def do_POST(self) -> None:
        proxy, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if proxy.calls >= proxy.allowed:
            return self._send(402, json.dumps({"error": {"message": "The run has had all its calls."}}))
        proxy.calls += 1
        if self.path.endswith("/spend"):
            return self._send(200, "{}")
        try:
            reply = proxy.model(request["messages"], proxy.seeds.getrandbits(31))
        except Exception as error:
            proxy.fault = error
            return self._send(402, json.dumps({"error": {"message": "The model failed."}}))
        proxy.transcript.append({"messages": request["messages"], "reply": reply.text})
        if request.get("stream"):
            return self._send(200, f"data: {_completion(reply, 'delta')}\n\ndata: [DONE]\n\n", "text/event-stream")
        return self._send(200, _completion(reply, "message"))

    def _send(self, status: int, body: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def _completion(reply: Reply, key: str) -> str:
    message, reason = {"role": "assistant", "content": reply.text}, "length" if reply.cut_short else "stop"
    return json.dumps({"id": "reply", "choices": [{"index": 0, key: message, "finish_reason": reason}]})
