"""The `acp` seat: any agent that speaks the Agent Client Protocol on its standard input and output."""

import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from ramet.config.paths import expanded
from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.process import Program
from ramet.records.seat import ProgramWorkspace, SeatInfo, Usage, amount
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens
from ramet.seats.agents.seat import AgentSeat, new_setup, real_location
from ramet.seats.agents.supervision import KillSwitch
from ramet.workspace.processes.environment import blank, inherited, secrets_in

_AUTHENTICATION_REQUIRED = -32000


class AcpSeat(AgentSeat):
    """Starts the seat's `command`, and sends it the brief over the Agent Client Protocol."""

    title = "the agent"
    install = "Install the agent, or correct the seat's `command`, which must start it in ACP mode."
    sign_in = "Log in to the agent and list its folder in `writable`, or name its key in `env`"
    unsupported = ("own_sandbox", "max_turns", "base_url", "system_prompt")

    def __init__(self, config: SeatConfig, project: Path) -> None:
        super().__init__(config, project)
        example = 'Give the command that starts the agent, such as command = "gemini --acp".'
        if not self.settings.command:
            raise SetupError(f"{config.where}: `command` is missing.", example)
        try:
            self._words = shlex.split(self.settings.command)
        except ValueError as error:
            raise SetupError(f"{config.where}: `command` cannot be split into words: {error}.", example) from None

    def executable(self) -> str:
        name = self._words[0]
        program = self.project / expanded(name, self.config.where) if "/" in name else name
        if found := shutil.which(program):
            return real_location(found)
        raise SetupError(f"{self.config.where}: the program `{name}` was not found.", self.install)

    @property
    def key(self) -> str | None:
        return next((name for name in self.settings.env if re.search("API_?KEY", name)), None)

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        env = {f"XDG_{kind}_HOME": str(setup.state / kind.lower()) for kind in ("CACHE", "STATE")}
        return AgentInvocation(self._words[1:], env)

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        from ramet.seats.agents.acp_client import Conversation

        setup = new_setup(workspace)
        program = self.program(self.invocation(setup))
        with closing(KillSwitch(setup.state)) as switch:
            conversation = Conversation(setup.state, setup.project, self.settings, None, switch)
            with conversation.held(program.argv) as argv:
                finished = workspace.run(replace(program, argv=switch.wrap(argv)))
        if refusal := conversation.refusal:
            cause = blank(f"{self.config.where}: {refusal.cause}", secrets_in(inherited(self.settings.env)))
            raise SetupError(cause, refusal.fix or f"{self.sign_in}.")
        if not conversation.opened:
            raise self.broken("the agent opened no session and", finished)
        return SeatInfo(conversation.version or "unknown", conversation.model, "api-key" if self.key else "unknown")

    @contextmanager
    def with_prompt(self, program: Program, setup: CallSetup, switch: KillSwitch) -> Iterator[Program]:
        from ramet.seats.agents.acp_client import Conversation

        with Conversation(setup.state, setup.project, self.settings, setup.prompt, switch).held(program.argv) as argv:
            yield replace(program, argv=argv)

    def read_event(self, event: Event, progress: CallProgress) -> None:
        if event.get("method") == "session/update":
            _read_update(event["params"]["update"], progress)
        elif error := event.get("error"):
            code = error["code"]
            if code == _AUTHENTICATION_REQUIRED:
                code = 401
            status = code if 400 <= code < 600 else None
            message = f"{error['message']} {error.get('data') or ''}".strip()
            progress.closed = True
            progress.fault = Fault(message, status)
        elif "sessionId" in event["result"]:  # a refusal before this only asked Ramet to authenticate
            progress.closed = False
            progress.fault = None
        elif reason := event["result"]["stopReason"]:
            progress.closed = True
            progress.fault = None if reason == "end_turn" else Fault(f"it stopped early ({reason})", own=True)
            progress.totals = replace(_tokens(event["result"]["usage"]), usd=progress.usage.usd)


def _read_update(update: Event, progress: CallProgress) -> None:
    match update["sessionUpdate"]:
        case "agent_message_chunk":
            progress.began = True
            progress.summary += update["content"]["text"]
        case "tool_call":
            progress.began = True
            progress.summary = ""
        case "usage_update" if update["cost"]["currency"] == "USD":
            # Use only the reported cost: agents count tokens for just some requests, so those would give too little.
            progress.totals = replace(progress.usage, usd=amount(update["cost"]["amount"]) or None)


def _tokens(counts: Event) -> Usage:
    """Convert ACP token counts. Agents differ on whether input includes cached tokens, and the total shows which."""
    read, written, thoughts = (counts.get(f"{name}Tokens") or 0 for name in ("cachedRead", "cachedWrite", "thought"))
    given = counts["inputTokens"]
    output = counts["outputTokens"]
    cache_is_apart = counts["totalTokens"] >= given + output + read + written
    return tokens(given if cache_is_apart else given - read - written, read, written, output + thoughts)


KIND = AcpSeat.kind()
