"""Ramet's side of an Agent Client Protocol session.

The agent runs in the sandbox like any other, and is reached through two named pipes. Its messages are also copied to
its standard output, so that the transcript alone shows how a call ended.
"""

import asyncio
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from ramet.config.table import suggest
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.seats.agents.progress import MALFORMED, Event
from ramet.seats.agents.settings import AgentSettings
from ramet.seats.agents.supervision import KillSwitch, named_pipe

_PIPED = 'input=$1 output=$2; shift 2; "$@" < "$input" | tee "$output"'
_PARTING_SECONDS = 3


class Conversation:
    """One ACP session. It sets the seat's model and effort, then sends the prompt if there is one."""

    def __init__(
        self, folder: Path, project: Path, settings: AgentSettings, prompt: str | None, switch: KillSwitch
    ) -> None:
        self._input = folder / "to-agent"
        self._output = folder / "from-agent"
        self._project = project
        self._settings = settings
        self._prompt = prompt
        self._switch = switch
        self.version = self.model = ""
        self.opened = False
        self.refusal: SetupError | None = None

    @contextmanager
    def held(self, argv: Sequence[str]) -> Iterator[list[str]]:
        """Yield `argv` connected to the named pipes, and talk to the agent while the block runs that command."""
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._converse(named_pipe(self._input), named_pipe(self._output)))
        thread = threading.Thread(target=loop.run_until_complete, args=(asyncio.wait([task]),), daemon=True)
        thread.start()
        try:
            yield ["/bin/sh", "-c", _PIPED, "sh", str(self._input), str(self._output), *argv]
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()
        if not task.cancelled():
            task.result()

    async def _converse(self, to_agent: int, from_agent: int) -> None:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limits.LOG_BYTES)
        incoming, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(from_agent, "rb", buffering=0)
        )
        connection = Connection(_answer, _Pipes(reader, to_agent))
        try:
            with suppress(ConnectionError):
                await self._talk(connection)
            await connection.close()
            if self._prompt is not None:  # give the agent time to save its state, now that its input is closed
                await asyncio.sleep(_PARTING_SECONDS)
        finally:
            self._switch.pull()
            incoming.close()
            await connection.close()

    async def _talk(self, connection: Connection) -> None:
        try:
            session = await self._open(connection)
            self.opened = True
            if self._prompt is not None:
                prompt = [{"type": "text", "text": self._prompt.encode(errors="replace").decode()}]
                await connection.send_request("session/prompt", {"sessionId": session, "prompt": prompt})
        except RequestError as error:
            self.refusal = SetupError(f"the agent answered: {error} {error.data or ''}".strip())
        except SetupError as error:
            self.refusal = error
        except MALFORMED:
            self.refusal = SetupError("the agent's answer does not follow the protocol.", "Update the agent.")

    async def _open(self, connection: Connection) -> str:
        client = {"name": "ramet", "version": version("ramet")}
        greeting = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": client}
        answer = await connection.send_request("initialize", greeting)
        agent = answer.get("agentInfo") or {}
        self.version = f"{agent.get('name', '')} {agent.get('version', '')}".strip()
        session = await self._new_session(connection, answer.get("authMethods") or [])
        id = str(session["sessionId"])
        options = session.get("configOptions") or []
        wanted = (("model", "model", self._settings.model), ("effort", "thought_level", self._settings.effort))
        for key, category, value in wanted:
            option = next((option for option in options if option.get("category") == category), None)
            if key == "model" and option:
                self.model = str(option.get("currentValue", ""))
            if value is not None:
                choice = {"sessionId": id, "configId": _offering(option, key, value), "value": value}
                answer = await connection.send_request("session/set_config_option", choice)
                options = (answer or {}).get("configOptions") or options  # the efforts depend on the model
        return id

    async def _new_session(self, connection: Connection, methods: Sequence[Event]) -> Any:
        """Open a session. Authenticate only if the agent asks, since that can replace the user's stored login."""
        request = {"cwd": str(self._project), "mcpServers": []}
        try:
            return await connection.send_request("session/new", request)
        except RequestError as error:
            method = _unattended_method(methods, self._settings.env)
            if method is None or error.code != RequestError.auth_required().code:
                raise
        await connection.send_request("authenticate", {"methodId": method})
        return await connection.send_request("session/new", request)


def _unattended_method(methods: Sequence[Event], variables: Sequence[str]) -> str | None:
    """The id of a way to authenticate that needs no browser: a key that the seat names, or else a stored token."""
    ids = {re.sub(r"\W", "_", method["id"]).upper(): str(method["id"]) for method in methods}
    wanted = list(variables)
    if any(re.search("API_?KEY", name) for name in variables):
        wanted += [name for name in ids if re.search("API_?KEY", name)]
    wanted += [name for name in ids if "CACHED" in name]
    return next((ids[name] for name in wanted if name in ids), None)


def _offering(option: Event | None, key: str, value: str) -> str:
    """Return the option's id, or raise SetupError if the option does not offer this value."""
    if option is None:
        fix = f"Remove `{key}` from that seat, and choose it with the agent's own option in `command`."
        raise SetupError(f"the agent offers no choice of {key} over ACP.", fix)
    values = [choice["value"] for entry in option["options"] for choice in entry.get("options", [entry])]
    if value not in values:
        raise SetupError(f"the agent offers no {key} `{value}`.", suggest(value, values))
    return str(option["id"])


async def _answer(method: str, params: Any, is_notification: bool) -> Any:
    """Answer an agent's request. Every permission is granted, since the sandbox and screens restrict the agent."""
    if is_notification:
        return None
    if method != "session/request_permission":
        raise RequestError.method_not_found(method)
    offered = {option["kind"]: option["optionId"] for option in reversed(params["options"])}
    choice = offered.get("allow_once", offered.get("allow_always"))
    if choice is None:
        return {"outcome": {"outcome": "cancelled"}}
    return {"outcome": {"outcome": "selected", "optionId": choice}}


class _Pipes:
    """A JSON-lines transport over the named pipes, for the ACP library. It skips lines that are not JSON objects."""

    def __init__(self, reader: asyncio.StreamReader, to_agent: int) -> None:
        self._reader = reader
        self._to_agent = os.fdopen(to_agent, "wb", buffering=0)
        self._turn = asyncio.Lock()

    async def send(self, message: Event) -> None:
        data = json.dumps(message).encode() + b"\n"
        async with self._turn:
            while data := data[self._to_agent.write(data) or 0 :]:
                await asyncio.sleep(0.01)  # the pipe is full

    async def receive(self) -> Event | None:
        while not self._reader.at_eof():
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(await self._reader.readline()), dict):
                    return message
        return None

    async def close(self) -> None:
        self._to_agent.close()
