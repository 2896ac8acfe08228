"""`ramet ui`: the loopback web server for the page and its API."""

import secrets
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ramet.journal.home import Home, RunFolder
from ramet.records.errors import RametError, SetupError
from ramet.ui.output import emit, text
from ramet.ui.web import details, diffs, page
from ramet.ui.web.follower import Follower
from ramet.ui.web.guard import AccessGuard
from ramet.views.lookup import find_candidate
from ramet.views.snapshot import as_json
from ramet.workspace.git.store import Store

_RUNS_KEPT = 4


class Handlers:
    """The web server's request handlers."""

    def __init__(self, home: Home, run: RunFolder, token: str) -> None:
        self._home = home
        self._token = token
        self._first = run
        self._followers = {run.path: Follower(home, run)}
        self._lock = threading.Lock()

    def app(self) -> AccessGuard:
        routes = [
            Route("/", self.page),
            Route("/plotly.js", self.plotly),
            Route("/api/runs", self.runs),
            Route("/api/board", self.board),
            Route("/api/candidate", self.candidate),
            Route("/api/diff", self.diff),
            Route("/api/steer", self.steer, methods=["POST"]),
        ]
        return AccessGuard(Starlette(routes=routes, exception_handlers={RametError: _explain}), self._token)

    def page(self, _: Request) -> Response:
        return HTMLResponse(page.live_page())

    def plotly(self, _: Request) -> Response:
        kept = {"Cache-Control": "private, max-age=86400"}
        return Response(page.plotly_script().read_bytes(), headers=kept, media_type="text/javascript")

    def runs(self, _: Request) -> Response:
        return _json({"runs": [run.id for run in reversed(self._home.runs())]})

    def board(self, request: Request) -> Response:
        try:
            after = int(request.query_params.get("after", "0"))
        except ValueError:
            raise SetupError("`after` is not a whole number.") from None
        return Response(self._follower(request).board(after), media_type="application/json")

    def candidate(self, request: Request) -> Response:
        follower = self._follower(request)
        with follower.state() as state:
            candidate = find_candidate(state, request.query_params.get("id", ""))
            return _json(details.detail(follower.run, state, candidate))

    def diff(self, request: Request) -> Response:
        follower = self._follower(request)
        query = request.query_params
        with follower.state() as state:
            trees = details.trees(state, query.get("old", ""), query.get("new", ""))
        return _json(diffs.compare(Store(follower.run.store), *trees))

    async def steer(self, request: Request) -> Response:
        return await run_in_threadpool(self._steer, request, await request.body())

    def _steer(self, request: Request, body: bytes) -> Response:
        from ramet.ui.web import actions  # it loads the engine, which a page that only watches never needs

        run = self._follower(request).run
        return _json(actions.perform(run, body))

    def _follower(self, request: Request) -> Follower:
        id = request.query_params.get("run")
        run = self._home.find(id) if id else self._first
        with self._lock:
            follower = self._followers.pop(run.path, None) or Follower(self._home, run)
            self._followers = dict([*self._followers.items(), (run.path, follower)][-_RUNS_KEPT:])
        return follower


def _json(document: object, status: int = 200) -> Response:
    return Response(as_json(document), status, media_type="application/json")


def _explain(_: Request, error: Exception) -> Response:
    assert isinstance(error, RametError)
    return _json({"error": error.cause, "fix": error.fix}, 400 if isinstance(error, SetupError) else 500)


def serve(home: Home, run: RunFolder, port: int, as_json: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise SetupError(f"Port {port} cannot be used: {cause}.", "Name another, or leave out --port.") from None
    token = secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/?{urlencode({'token': token})}"
    app = Handlers(home, run, token).app()
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=2)
    lines = [text(f"Run {run.id}: ") + text(address, "bold"), text("Ctrl-C ends the page, not the run.", "dim")]
    emit({"run": run.id, "url": address}, lines, as_json)
    sys.stdout.flush()
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
