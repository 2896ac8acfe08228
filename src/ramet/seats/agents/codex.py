"""The `codex` seat: Codex CLI."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from ramet.records.errors import SetupError
from ramet.records.sandbox import Capabilities
from ramet.records.seat import ProgramWorkspace, SeatInfo, Usage, amount
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.login import read_login, user_folder
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens
from ramet.seats.agents.seat import AgentSeat
from ramet.seats.agents.verdict import last_words

_QUIET = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": {"apps": False, "plugins": False, "unbounded_connection_retries": False},
}


class CodexSeat(AgentSeat):
    """Runs `codex exec`, and reads its JSON events and session logs."""

    title = "Codex"
    programs = ("codex",)
    install = "Install or update it: npm install -g @openai/codex"
    sign_in = 'Run `codex login` (with its default cli_auth_credentials_store = "file")'
    keys = ("OPENAI_API_KEY", "CODEX_API_KEY")
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    unsupported = ("command",)
    session_patterns = ("codex/sessions",)
    session_logs = "codex/sessions/**/*.jsonl"

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        home = setup.state / "codex"
        temporary = setup.state / "tmp"
        sandbox = "workspace-write" if self._uses_own_sandbox(setup.sandbox) else "danger-full-access"
        arguments = ["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox]
        arguments += self.model_option
        if self._uses_own_sandbox(setup.sandbox):
            for folder in (str(setup.scratch), *self.settings.writable):
                arguments += ["--add-dir", folder]
        if setup.session:
            arguments += ["resume", setup.session]
        chosen = {"model_reasoning_effort": self.settings.effort, "developer_instructions": self.profile.system_prompt}
        config = _QUIET | {key: value for key, value in chosen.items() if value}
        config |= {"model_provider": "ramet", "model_providers": {"ramet": self._provider()}}
        # Codex reads ~/.agents whatever its home is.
        if skills := sorted(Path.home().glob(".agents/skills/*/**/SKILL.md")):
            config["skills"] = {"config": [{"path": str(skill), "enabled": False} for skill in skills]}
        return AgentInvocation(
            [*arguments, "-"],
            # Codex sets up its helper programs only if its home is outside the temporary folder.
            env={"CODEX_HOME": str(home), "TMPDIR": str(temporary)},
            files={home / "config.toml": tomlkit.dumps(config), temporary / ".keep": ""},
            logins={_login(): home} if self._uses_login else {},
        )

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        priced = self.has_list_price
        if self._uses_login:
            login = read_login(_login())
            by_key = login.get("auth_mode") == "apikey" or not login.get("tokens")
            return SeatInfo(billing="api-key" if by_key else "subscription", priced=priced)
        if not self.key and not self.settings.base_url:
            raise self.logged_out()
        return SeatInfo(billing="api-key" if self.key else "unknown", priced=priced)

    def try_a_command(self, workspace: ProgramWorkspace) -> None:
        super().try_a_command(workspace)
        if not self._uses_own_sandbox(workspace.sandbox):
            return
        finished = self.probe(workspace, "sandbox", "--", "/bin/sh", "-c", ":")
        if not finished.ok:
            raise SetupError(
                f"{self.config.where}: Codex could run no command, because its own sandbox does not work here: "
                f"{last_words(finished.stderr) or finished.describe()}",
                "Use Ramet's sandbox (`sandbox.mode`), or let Codex run any command as you: `own_sandbox = false`.",
            )

    def read_event(self, event: Event, progress: CallProgress) -> None:
        match event["type"]:
            case "thread.started":
                progress.note_session(event["thread_id"])
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                progress.began = True
                progress.fault = None
                if event["item"]["type"] == "agent_message":
                    progress.summary = str(event["item"]["text"])
            case "error":  # also sent for a warning or a retry, so a later item clears the fault
                progress.fault = Fault(str(event["message"]))
            case "turn.failed":
                progress.closed = True
                progress.fault = Fault(str(event["error"]["message"]))
            case "turn.completed":
                progress.closed = True
                progress.fault = None
                usage = _tokens(event["usage"])
                if usage.tokens > progress.usage.tokens and not progress.resumed:
                    progress.totals = self.priced(usage)

    def read_log_event(self, event: Event, progress: CallProgress) -> None:
        """Count tokens from the session log, since standard output gives them only at a successful end."""
        payload = event["payload"]
        if event["type"] == "token_usage_record":
            progress.count(str(payload["response_id"]), self.priced(_tokens(payload["usage"]), payload.get("model")))
        elif payload["type"] == "token_count":  # sent after a reply's tools have run, so it marks the end of a turn
            progress.turns = len(progress.replies)
            windows = filter(None, map(payload["rate_limits"].get, ("primary", "secondary")))
            full = [amount(window["resets_at"]) or 0 for window in windows if window["used_percent"] >= 100]
            progress.resets_at = max(full, default=None)

    def _uses_own_sandbox(self, sandbox: Capabilities) -> bool:
        """Codex's own sandbox cannot start inside Ramet's."""
        return self.settings.own_sandbox and not sandbox.confines_writes

    @property
    def _uses_login(self) -> bool:
        return not self.key and bool(read_login(_login()))

    def _provider(self) -> dict[str, Any]:
        """Codex's config for a custom provider, used because the built-in provider's retries cannot be limited."""
        provider: dict[str, Any] = {"name": "OpenAI", "request_max_retries": 0, "stream_max_retries": 4}
        if self.key:
            provider["env_key"] = self.key
        else:
            provider["requires_openai_auth"] = self._uses_login
        if self.settings.base_url:
            provider |= {"name": "custom", "base_url": self.settings.base_url}
        return provider


def _login() -> Path:
    return user_folder("CODEX_HOME", ".codex") / "auth.json"


def _tokens(counts: Event) -> Usage:
    read = counts.get("cached_input_tokens", 0)
    written = counts.get("cache_write_input_tokens", 0)
    return tokens(counts["input_tokens"] - read - written, read, written, counts["output_tokens"])


KIND = replace(CodexSeat.kind(), skill_folders=[".agents"])
