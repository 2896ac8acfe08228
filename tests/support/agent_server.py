"""A scripted model service that the four real coding agents can talk to, each in its own dialect."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.agent_dialects import DIALECTS, Say, Shell, Tool

__all__ = ["AgentServer", "Refuse", "Say", "Shell", "Stall", "Tool", "at_first", "until_resumed"]


@dataclass
class Refuse:
    status: int
    message: str = "scripted refusal"
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)


class Stall:
    """Begin a reply and then send nothing."""


def at_first(fault, then, times=1):
    """A step that is `fault` for the first requests, and `then` for the rest."""
    faults = iter([fault] * times)
    return lambda _: next(faults, then)


def until_resumed(fault, then):
    """A step that is `fault` however often the agent retries, and `then` once Ramet has told it to go on."""
    seen = []

    def step(request):
        seen.append(request.text.count("You were interrupted"))
        return then if seen[-1] > seen[0] else fault

    return step


@dataclass
class Request:
    dialect: str
    path: str
    headers: dict
    text: str
    results: list
    """What the tools have returned so far in this conversation, as text."""
    step: object = None

    @property
    def body(self):
        return json.loads(self.text)

    @property
    def served(self):
        """Whether it got a reply that counts tokens."""
        return isinstance(self.step, Say | Shell | Tool)


class AgentServer:
    """
    Each script is one conversation: its nth step answers a request that holds n tool results. A new conversation
    takes the next script, and the last script repeats. A step may be a function from the request to a step.
    """

    def __init__(self, namespace, *scripts):
        self.requests = []
        self.fixed = {}
        """JSON answers by path, for what is not a model's."""
        self.unanswered = []
        """The path and headers of each POST that is in no dialect."""
        self._scripts, self._begun = scripts, 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.socket.close()
        self._http.socket, self._http.owner = namespace.listener(), self
        self.url = f"http://127.0.0.1:{self._http.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _choose(self, request):
        with self._lock:
            self._begun += not request.results
            script = self._scripts[min(self._begun, len(self._scripts)) - 1]
            self.requests.append(request)
        step = script[min(len(request.results), len(script) - 1)]
        request.step = step(request) if callable(step) else step
        return request.step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        name = next((name for name, dialect in DIALECTS.items() if dialect.serves(self.path)), None)
        if self.path in self.server.owner.fixed:
            self._begin(200, {"Content-Type": "application/json"})
            return self.wfile.write(json.dumps(self.server.owner.fixed[self.path]).encode())
        headers = {key.lower(): value for key, value in self.headers.items()}
        if name is None:
            self.server.owner.unanswered.append((self.path, headers))
            return self.send_error(404)
        dialect, body, owner = DIALECTS[name], json.loads(text), self.server.owner
        request = Request(name, self.path, headers, text, dialect.results(body))
        # Agents also ask for titles and the like, with no tools on offer.
        step = owner._choose(request) if dialect.offers_tools(body) else Refuse(400, "not scripted")
        with suppress(ConnectionError):
            if isinstance(step, Refuse):
                kind = {"code": step.status} if name == "gemini" else {"type": "error"}
                error = {"message": step.message, **kind, **step.details}
                self._begin(step.status, {"Content-Type": "application/json", **step.headers})
                self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
                return None
            self._begin(200, {"Content-Type": "text/event-stream"})
            if isinstance(step, Stall):
                owner._closing.wait()
                return None
            for event in dialect.reply(step, body, f"{len(owner.requests)}_{len(request.results)}"):
                label = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
                self.wfile.write(f"{label}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
        return None

    def do_GET(self):
        self.send_error(404)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
