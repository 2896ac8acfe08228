"""The `gemini` seat: Gemini CLI."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.process import Finished
from ramet.records.seat import ProgramWorkspace, SeatInfo, Usage
from ramet.seats.agents.clouds import GOOGLE, Cloud
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.login import user_folder
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens, total
from ramet.seats.agents.seat import AgentSeat
from ramet.workspace.processes.environment import inherited

_GOOGLE_LOGIN = "oauth-personal"
_API_KEY = "gemini-api-key"
_VERTEX = "vertex-ai"
_LOGIN_FILES = {
    _GOOGLE_LOGIN: ("oauth_creds.json", "gemini-credentials.json"),
    _API_KEY: ("gemini-credentials.json",),
}
# A project's .gemini/.env fills in only the variables that are unset, so these decide where the key goes.
_ADDRESSES = {
    "GOOGLE_GEMINI_BASE_URL": "",
    "GOOGLE_VERTEX_BASE_URL": "",
    "CODE_ASSIST_ENDPOINT": "https://cloudcode-pa.googleapis.com",
    "NODE_TLS_REJECT_UNAUTHORIZED": "1",
}
_PROXIES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
_EXIT_UNAUTHENTICATED = 41
_EXIT_TURN_LIMIT = 53
# After a failed request Gemini CLI exits with the HTTP status, cut to its low byte.
_HTTP_STATUS_BY_EXIT = {status % 256: status for status in (400, 401, 402, 403, 404, 408, 413, 429, 500, 502, 503, 504)}
# For an unknown model, or when Ramet ends the process first, only the report on standard error has the status.
_REPORT_OPENING = b"Error when talking to Gemini API"
_REPORTED_STATUS = re.compile(rb"^  (?:status|code): ([45]\d\d),?$", re.M)
# When it is told to end, Gemini CLI takes back every turn since its prompt. Those are paid for, and their edits stay.
_LAST_REWIND = re.compile(r'^\{"\$rewindTo":.*\n(?:\{"\$.*\n)*\Z', re.M)


class GeminiSeat(AgentSeat):
    """Runs `gemini`, and reads its JSON events, session logs and exit status."""

    title = "Gemini CLI"
    programs = ("gemini",)
    install = "Install or update it: npm install -g @google/gemini-cli"
    sign_in = "Run `gemini` and sign in"
    keys = ("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI")
    efforts = ("minimal", "low", "medium", "high")
    shells = ("bash",)
    session_patterns = (".gemini/tmp/*/chats", ".gemini/tmp/*/.project_root")
    session_logs = ".gemini/tmp/*/chats/**/*.jsonl"

    def __init__(self, config: SeatConfig, project: Path) -> None:
        super().__init__(config, project)
        if self.settings.effort and not re.match(r"gemini-(?![12]\.)\d", self.settings.model or ""):
            raise SetupError(
                f"{config.where} cannot honour `effort` unless `model` is the full name of a Gemini 3 or later model.",
                "Name such a model, or remove `effort`.",
            )

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        home = setup.state / ".gemini"
        # Unlike GEMINI_CLI_TRUST_WORKSPACE, --skip-trust leaves out the project's settings, hooks and MCP servers.
        arguments = ["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"]
        arguments += self.model_option
        if setup.session:
            arguments += ["--resume", setup.session]
        for folder in (str(setup.scratch), *self.settings.writable):
            arguments += ["--include-directories", folder]
        env = {"GEMINI_CLI_HOME": str(setup.state), "GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"}
        env |= {name: value for name, value in _ADDRESSES.items() if name not in self.settings.env}
        env |= {name: os.environ.get(name, os.environ.get(name.swapcase(), "")) for name in _PROXIES}
        if self._method() == _GOOGLE_LOGIN:  # a company's account must name its project
            env |= inherited(["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"])
        if setup.sandbox.confines_writes:
            env["GEMINI_SANDBOX"] = "false"
        if self.settings.base_url:
            env["GOOGLE_VERTEX_BASE_URL" if self.cloud else "GOOGLE_GEMINI_BASE_URL"] = self.settings.base_url
        files = {
            home / "settings.json": json.dumps(self._own_settings()),
            home / "GEMINI.md": self.profile.system_prompt,
        }
        for log in setup.state.glob(self.session_logs):
            files[log] = _LAST_REWIND.sub("", log.read_text(encoding="utf-8", errors="replace"))
        return AgentInvocation(arguments, env, files, dict.fromkeys(self._logins(), home))

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        if not (self.key or self.cloud or self._logins()):
            if self._method() != _API_KEY:
                raise self.logged_out()
            if sys.platform != "darwin":  # elsewhere the keyring is reached through the session bus
                raise SetupError(
                    f"{self.config.where}: Gemini CLI's key is in your keyring or environment, which no call can read.",
                    'Set GEMINI_API_KEY, and name it in that seat: env = ["GEMINI_API_KEY"].',
                )
        subscribed = self._method() == _GOOGLE_LOGIN
        return SeatInfo(billing="subscription" if subscribed else "api-key", priced=self.has_list_price)

    @property
    def cloud(self) -> Cloud | None:
        return GOOGLE if self._method() == _VERTEX else None

    def read_event(self, event: Event, progress: CallProgress) -> None:
        match event["type"]:
            case "init":
                progress.note_session(event["session_id"])
            case "message" if event["role"] == "assistant":
                progress.began = True
                progress.summary += event["content"]
            case "tool_use":
                progress.began = True
                progress.summary = ""
            case "error" if event.get("severity") == "error":
                progress.fault = Fault(str(event["message"]))
            case "result" if event.get("error", {}).get("type") == "FatalCancellationError":
                pass  # Ramet ended it, and knows why
            case "result":
                progress.closed = True
                if event["status"] == "success":
                    progress.fault = None
                elif error := event.get("error"):
                    progress.fault = Fault(str(error["message"]), own="TurnLimit" in str(error.get("type")))
                else:
                    progress.fault = progress.fault or Fault("it reported an error")
                used = {model: _tokens(counts, "_tokens") for model, counts in event["stats"]["models"].items()}
                if sum(usage.tokens for usage in used.values()) > progress.usage.tokens:
                    progress.totals = total(self.priced(usage, model) for model, usage in used.items() if usage.tokens)

    def read_log_event(self, event: Event, progress: CallProgress) -> None:
        if event["type"] == "gemini":
            progress.count(str(event["id"]), self.priced(_tokens(event["tokens"]), event.get("model")))

    def read_exit(self, progress: CallProgress, finished: Finished) -> None:
        code = finished.code if finished.ending == "exited" else 0
        if code == _EXIT_UNAUTHENTICATED and not progress.fault:
            progress.fault = Fault(f"authentication failed: {finished.tail(500)}")
        elif code == _EXIT_TURN_LIMIT:
            progress.fault = Fault("stopped at the seat's `max_turns`", own=True)
        elif progress.fault:
            report = finished.stderr.rpartition(_REPORT_OPENING)[2]
            stated = _REPORTED_STATUS.search(report)
            delay = re.search(rb"retryDelayMs: (\d{1,12})", report)
            status = _HTTP_STATUS_BY_EXIT.get(code) or (int(stated[1]) if stated else None)
            wait = int(delay[1]) / 1000 if delay else None
            progress.fault = replace(progress.fault, http_status=status, retry_after=wait)

    def _own_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "security": {"auth": {"selectedType": self._method()}},
            "general": {"maxAttempts": 3, "enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "advanced": {"ignoreLocalEnv": True},
            "privacy": {"usageStatisticsEnabled": False},
            "billing": {"overageStrategy": "never"},
            "model": {"maxSessionTurns": self.settings.max_turns or -1},
        }
        if self.settings.effort:
            thinking = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": self.settings.effort.upper()}}}
            override = {"match": {"model": self.settings.model}, "modelConfig": thinking}
            settings["modelConfigs"] = {"customOverrides": [override]}
        return settings

    def _method(self) -> str:
        if self.key:
            return _API_KEY if self.key == "GEMINI_API_KEY" else _VERTEX
        with suppress(OSError):  # the file may hold comments, so it is not JSON
            text = (_user_folder() / "settings.json").read_text(errors="replace")
            if chosen := re.search(r'"selectedType"\s*:\s*"([^"]+)"', text):
                return chosen[1]
        return _GOOGLE_LOGIN

    def _logins(self) -> list[Path]:
        if self.key:
            return []
        files = [_user_folder() / name for name in _LOGIN_FILES.get(self._method(), ())]
        return [file for file in files if file.is_file()]


def _user_folder() -> Path:
    return user_folder("GEMINI_CLI_HOME", "") / ".gemini"


def _tokens(counts: Event, suffix: str = "") -> Usage:
    """Convert Gemini's token counts. Thoughts are billed as output, and appear only in the total."""
    prompt = counts[f"input{suffix}"] + counts.get("tool", 0)
    output = max(counts[f"output{suffix}"], counts[f"total{suffix}"] - prompt)
    return tokens(prompt - counts["cached"], counts["cached"], 0, output)


KIND = replace(GeminiSeat.kind(), skill_folders=[".agents"])
