"""Stand-ins for the agents' programs, which print what the real ones were seen to print (Cursor: what its docs say)."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from ramet.records.sandbox import Capabilities
from ramet.workspace.processes import process
from ramet.workspace.processes.environment import child_environment
from support.agent_dialects import CACHED, FRESH, OUTPUT, PROMPT, REASONING, VISIBLE

REPLY_USD = 0.00267
"""One reply at 3, 0.3 and 15 dollars per million fresh, cached and output tokens."""


def lines(*events, to=""):
    """Shell that prints events, or appends them to a file."""
    printed = "printf '%s\\n' " + " ".join(shlex.quote(json.dumps(event)) for event in events)
    return f'mkdir -p "$(dirname "{to}")"; {printed} >> "{to}"\n' if to else printed + "\n"


class Claude:
    program, state, key = "claude", "$CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY"
    settings = (("model", "claude-sonnet-4-6"),)
    usd = REPLY_USD
    login, login_inside = ".claude/.credentials.json", "${CLAUDE_SECURESTORAGE_CONFIG_DIR:-$HOME/.claude}"
    probes = """auth) echo '{"loggedIn": true, "authMethod": "claude.ai"}'; exit;;"""

    def reply(self):
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 1}
        message = {"id": "m1", "model": "claude-sonnet-4-6", "usage": usage}
        whole = message | {"usage": usage | {"output_tokens": OUTPUT}}
        log = lines({"type": "assistant", "message": whole}, to=f"{self.state}/projects/p/s.jsonl")
        return log + lines({"type": "assistant", "message": message})

    def success(self, text):
        used = {"inputTokens": FRESH, "cacheReadInputTokens": CACHED, "outputTokens": OUTPUT, "costUSD": REPLY_USD}
        result = {"subtype": "success", "is_error": False, "result": text, "modelUsage": {"claude-sonnet-4-6": used}}
        return lines(result | {"type": "result"})

    def failure(self, status, text):
        result = {"subtype": "success", "is_error": True, "result": text, "api_error_status": status, "modelUsage": {}}
        return lines(result | {"type": "result"})


class Codex:
    program, state, key = "codex", "$CODEX_HOME", "OPENAI_API_KEY"
    settings = (("model", "gpt-5.5"),)
    usd = 0.0047
    login, login_inside = ".codex/auth.json", state
    probes = "sandbox) exit;;"
    _usage = (("input_tokens", PROMPT), ("cached_input_tokens", CACHED), ("output_tokens", OUTPUT))

    def reply(self):
        record = {"response_id": "r1", "model": "gpt-5.5", "usage": dict(self._usage)}
        counted = {"type": "event_msg", "payload": {"type": "token_count", "rate_limits": None}}
        log = lines({"type": "token_usage_record", "payload": record}, counted, to=f"{self.state}/sessions/d/s.jsonl")
        return log + lines({"type": "item.completed", "item": {"type": "command_execution"}})

    def success(self, text):
        message = {"type": "item.completed", "item": {"type": "agent_message", "text": text}}
        warning = {"type": "error", "message": "Reconnecting... 1/1"}
        return lines(warning, message, {"type": "turn.completed", "usage": dict(self._usage)})

    def failure(self, status, text):
        return lines({"type": "turn.failed", "error": {"message": f"unexpected status {status}: {text}"}})


class Gemini:
    program, state, key = "gemini", "$GEMINI_CLI_HOME/.gemini", "GEMINI_API_KEY"
    settings = (("model", "gemini-3.1-pro-preview"),)
    usd = 0.00188
    login, login_inside = ".gemini/oauth_creds.json", state
    probes = ""

    def reply(self):
        counts = {"input": PROMPT, "output": VISIBLE, "cached": CACHED, "total": PROMPT + OUTPUT}
        record = {"id": "g1", "type": "gemini", "tokens": counts, "model": "gemini-3.1-pro-preview"}
        return lines(record, record, to=f"{self.state}/tmp/p/chats/s.jsonl") + lines({"type": "tool_use"})

    def success(self, text):
        counts = {"input_tokens": PROMPT, "output_tokens": VISIBLE, "cached": CACHED, "total_tokens": PROMPT + OUTPUT}
        parts = [{"type": "message", "role": "assistant", "content": part} for part in (text[:3], text[3:])]
        stats = {"models": {"gemini-3.1-pro-preview": counts}}
        return lines(*parts, {"type": "result", "status": "success", "stats": stats})

    def failure(self, status, text):
        result = {"type": "result", "status": "error", "error": {"type": "Error", "message": f"[API Error: {text}]"}}
        return lines(result) + f"exit {status % 256}\n"


class OpenCode:
    program, state, key = "opencode", "$XDG_DATA_HOME/opencode", "ANTHROPIC_API_KEY"
    settings = (("model", "anthropic/claude-sonnet-4-6"),)
    usd = REPLY_USD
    login, login_inside = ".local/share/opencode/auth.json", state
    probes = """models) printf 'anthropic/claude-sonnet-4-6\\n{\\n "variants": {"high": {}}\\n}\\n'; exit;;"""

    def reply(self):
        counts = {"input": FRESH, "output": VISIBLE, "reasoning": REASONING, "cache": {"read": CACHED, "write": 0}}
        return lines({"type": "step_finish", "part": {"id": "p1", "reason": "tool-calls", "tokens": counts, "cost": 0}})

    def success(self, text):
        counts = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
        finish = {"type": "step_finish", "part": {"id": "p2", "reason": "stop", "tokens": counts, "cost": 0}}
        return lines({"type": "text", "part": {"text": text}}, finish)

    def failure(self, status, text):
        return lines({"type": "error", "error": {"name": "APIError", "data": {"message": text, "statusCode": status}}})


class Cursor:
    program, state, key = "cursor-agent", "$CURSOR_CONFIG_DIR", "CURSOR_API_KEY"
    settings = ()
    usd = None
    login, login_inside = ".config/cursor/auth.json", "$XDG_CONFIG_HOME/cursor"
    probes = "status) echo 'Logged in'; exit;;"

    def reply(self):
        return lines({"type": "tool_call", "subtype": "completed"})

    def success(self, text):
        usage = {"inputTokens": FRESH, "cacheReadTokens": CACHED, "outputTokens": OUTPUT}
        return lines({"type": "result", "subtype": "success", "is_error": False, "result": text, "usage": usage})

    def failure(self, status, text):
        return f"echo {shlex.quote(f'Error: status {status}: {text}')} >&2; exit 1\n"


class Acp:
    """Its script runs once the prompt has come, with the request in $request."""

    program, state, key = "some-agent", "$XDG_STATE_HOME", "SOME_API_KEY"
    settings = (("command", "some-agent --acp"),)
    usd = REPLY_USD
    login = None
    _models = ({"name": "Small", "value": "small"}, {"name": "Large", "value": "large"})
    _option = (("id", "m"), ("category", "model"), ("currentValue", "small"), ("options", _models))
    probes = f"""--acp) echo 'A banner'; answer() {{ printf '{{"jsonrpc":"2.0","id":%s,"%s":%s}}\\n' $id "$1" "$2"; }}
        id=-1
        while read -r request || exit; do id=$((id + 1)); case $request in
            *'"initialize"'*) answer result '{{"agentInfo": {{"name": "some", "version": "1.2.3"}}}}';;
            *session/new*) answer result '{json.dumps({"sessionId": "s", "configOptions": [dict(_option)]})}';;
            *set_config_option*) echo "$request" >&2; answer result '{{}}';;
            *) break;;
        esac; done;;"""

    def _update(self, kind, **fields):
        params = {"update": {"sessionUpdate": kind, **fields}}
        return lines({"jsonrpc": "2.0", "method": "session/update", "params": params})

    def reply(self):
        return self._update("tool_call") + self._update("usage_update", cost={"amount": REPLY_USD, "currency": "USD"})

    def success(self, text):
        usage = {"inputTokens": FRESH, "cachedReadTokens": CACHED, "outputTokens": OUTPUT}
        result = json.dumps({"stopReason": "end_turn", "usage": usage | {"totalTokens": PROMPT + OUTPUT}})
        return self._update("agent_message_chunk", content={"text": text}) + f"answer result {shlex.quote(result)}\n"

    def failure(self, status, text):
        return f"answer error {shlex.quote(json.dumps({'code': status, 'message': text}))}\n"


FAKES = {
    "acp": Acp(),
    "claude": Claude(),
    "codex": Codex(),
    "cursor": Cursor(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
}


def install(folder, fake, script):
    """Put the stand-in in a folder. It answers the launch's questions itself, and runs `script` for a call."""
    folder.mkdir(exist_ok=True)
    (folder / fake.program).write_text(
        f"#!/bin/sh\ncase $1 in\n--version) echo 1.2.3; exit;;\n{fake.probes}\nesac\n{script}"
    )
    (folder / fake.program).chmod(0o755)


def login_with(token):
    return json.dumps({"anthropic": {"type": "oauth", "refresh": token}, "tokens": {"refresh_token": token}})


def log_in(home, fake, token="first"):
    path = home / fake.login
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(login_with(token))
    return path


def seat_in(project, kind, script, folder=None, **settings):
    """Install a stand-in for a test's project, and return a seat for `Project.simple`."""
    folder = folder or project.folder / "bin"
    install(folder, FAKES[kind], script)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    reach = {"env": ["NOTES"], "writable": [str(project.notes)]}
    return {"kind": kind, "attempts": 1, **dict(FAKES[kind].settings), **reach, **settings}


@dataclass
class PlainStudio:
    """A Studio over a plain folder, with no sandbox, to call one agent seat without a run."""

    place: Path
    timeout: float = 120
    sandbox: Capabilities = field(default_factory=Capabilities)
    cancel: Event = field(default_factory=Event)

    def __post_init__(self):
        self.root = self.inside = self.place / "root"
        self.folder, self.scratch = self.place / "call", self.place / "scratch"
        for folder in (self.root, self.folder, self.scratch):
            folder.mkdir(parents=True, exist_ok=True)

    def run(self, program):
        env = child_environment(program.passed, self.scratch, network=False) | program.env
        logs = {"log": self.folder / "transcript.txt", "error_log": self.folder / "stderr.txt"}
        limits = {"timeout": self.timeout, "idle_timeout": program.idle_timeout}
        return process.run(process.Command(program.argv, self.root, env, program.stdin, **limits, **logs), self.cancel)
