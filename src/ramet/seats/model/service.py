"""Requests to a model API, with cancellation, a cap on cost, and the API key kept out of the replies."""

import os
from collections.abc import Sequence
from dataclasses import replace
from threading import Event

from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.seat import Usage
from ramet.seats.extras import require_extra
from ramet.seats.model.apis.clients import CLOUD_MODULES
from ramet.seats.model.apis.dialect import Dialect
from ramet.seats.model.apis.events import PartialReply
from ramet.seats.model.apis.requests import Api, Request
from ramet.seats.model.billing import Billing
from ramet.seats.model.completion import Completion, ModelFault, watched
from ramet.seats.model.endings import is_cut_short, raise_if_useless
from ramet.seats.model.faults import Failure, classify
from ramet.seats.model.settings import ModelSettings
from ramet.workspace.processes import clock

_SHORTEST_SECRET = 8
"""A shorter API key is not redacted. Local servers get keys such as "x", and replacing those would corrupt code."""


class Service:
    """One seat's connection to its model."""

    def __init__(self, settings: ModelSettings, config: SeatConfig) -> None:
        self._settings = settings
        self._key = _read_key(settings.env[0], config.where) if settings.env else None
        self._api = _connect(settings, config, self._key)
        self._dialect = Dialect.guess(settings)
        self._has_answered = False
        self.billing = Billing(settings, self._api.url)

    def ask(
        self, turns: Sequence[str], usd: float | None, cancel: Event, deadline: float, shared: Sequence[str] = ()
    ) -> Completion:
        """
        Return one reply that costs at most `usd`. Raises ModelFault, which holds what the failed request used.

        `shared` has the pieces that the first turn starts with and that are worth caching. A write to a cache costs
        extra, so without them nothing is marked for it.
        """
        request = Request(turns, shared, self._dialect, limit=None)
        while True:
            request = replace(request, limit=self.billing.limit(request, usd))
            reply = PartialReply()
            sent = clock.now()
            try:
                failure = self._receive(request, reply, cancel, deadline)
                if failure is None:
                    return self._completion(request, reply)
            except ModelFault as fault:
                usage = self.billing.used(request, reply, clock.now() - sent) if sent < deadline else Usage()
                raise ModelFault(fault.status, self._tidied(str(fault)), usage=usage) from None
            if _is_billed(reply, failure):
                raise self._fault(failure, self.billing.used(request, reply, clock.now() - sent))
            if (dialect := self._corrected(request, failure)) is None:
                raise self._fault(failure, Usage())
            request = replace(request, dialect=dialect)

    def blank(self, text: str) -> str:
        """The text without the API key."""
        if self._key and len(self._key) >= _SHORTEST_SECRET:
            return text.replace(self._key, "[key]")
        return text

    def _receive(self, request: Request, reply: PartialReply, cancel: Event, deadline: float) -> Failure | None:
        """Fill in `reply`, or return why that failed. Raises ModelFault at the deadline."""
        # Without `idle_timeout`, the deadline comes first, and this only ends the abandoned thread.
        silence = self._settings.idle_timeout or deadline - clock.now() + 5

        def receive(unwanted: Event) -> Failure | None:
            try:
                for _ in self._api.stream(request, silence, reply):
                    if unwanted.is_set():
                        return None
                if reply.stop_reason is None:
                    raise ConnectionError("the reply ended before it was complete")
            except Exception as error:  # The SDKs let errors of the transport, of JSON and of logins through.
                return Failure.of(error, begun=reply.begun)
            return None

        return watched(receive, cancel, deadline)

    def _completion(self, request: Request, reply: PartialReply) -> Completion:
        self._has_answered = True
        # A lone surrogate is valid in JSON, but cannot be written to a file.
        text = "".join(reply.parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        raise_if_useless(text, reply, request, self._settings, self._api.url)
        return Completion(self.blank(text), self.billing.used(request, reply, 0), is_cut_short(reply))

    def _corrected(self, request: Request, failure: Failure) -> Dialect | None:
        """The dialect in which to send the request again, if a choice of Ramet's own made it fail."""
        if failure.is_rejection and (corrected := request.dialect.corrected(failure.body, self._settings.model)):
            self._dialect = corrected
            return corrected
        if not request.limit or self._settings.max_tokens or not (failure.is_too_large or failure.blames_the_limit):
            return None
        lower = request.dialect.below(request.limit)
        if lower and failure.is_rejection and not failure.is_too_large:
            self._dialect = lower  # the model's own maximum, which holds for any prompt
        return lower

    def _fault(self, failure: Failure, usage: Usage) -> ModelFault:
        status, message = classify(failure, self._settings, self._api.url, has_answered=self._has_answered)
        wait = failure.wait if status in ("limited", "unavailable") else None
        return ModelFault(status, self._tidied(message), wait, usage)

    def _tidied(self, message: str) -> str:
        """An error without the key, and with each line cut short, since a proxy's error can be a whole web page."""
        return "\n".join(line[:500] for line in self.blank(message).splitlines())


def _is_billed(reply: PartialReply, failure: Failure) -> bool:
    """Whether the model may have worked on a request that failed. A stream may begin only to turn the request down."""
    if failure.timed_out or any(reply.parts) or (reply.usage and reply.usage.tokens):
        return True
    is_turned_down = failure.is_too_large or (failure.status is not None and failure.status < 500)
    return reply.begun and not is_turned_down


def _connect(settings: ModelSettings, config: SeatConfig, key: str | None) -> Api:
    if settings.cloud:
        require_extra(config, settings.cloud, CLOUD_MODULES[settings.cloud])
    try:
        return Api(settings, key)
    except Exception as error:  # Each cloud's library has its own errors.
        variables = "your cloud's region, project and profile" if settings.cloud else "HTTPS_PROXY and ALL_PROXY"
        raise SetupError(f"{config.where} cannot set up its connection: {error}", f"Check {variables}.") from None


def _read_key(name: str, where: str) -> str:
    key = os.environ.get(name, "").strip()
    if not key:
        raise SetupError(f"{where}: the variable that `env` names, {name}, is not set.", "Export the API key in it.")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{where}: {name} holds characters that no API key has.", "Export the key alone in it.")
    return key
