"""The `claude` seat: Claude Code."""

import json
import os
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ramet.records.seat import ProgramWorkspace, SeatInfo, Usage, amount
from ramet.seats.agents.clouds import AWS, AZURE, GOOGLE, Cloud
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.login import mirror_folder, read_login, user_folder
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens, total
from ramet.seats.agents.seat import AgentSeat

_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "4",
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    "BASH_DEFAULT_TIMEOUT_MS": "600000",
}
_LONGEST_OWN_WAIT = 10
_ALIASES = ("default", "fable", "haiku", "opus", "opusplan", "sonnet")
_STORAGE = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
_SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
_CLOUDS = {"CLAUDE_CODE_USE_BEDROCK": AWS, "CLAUDE_CODE_USE_VERTEX": GOOGLE, "CLAUDE_CODE_USE_FOUNDRY": AZURE}
_ALLOW = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}


class ClaudeSeat(AgentSeat):
    """Runs `claude -p`, and reads its stream of JSON events."""

    title = "Claude Code"
    programs = ("claude",)
    install = "Install or update it: npm install -g @anthropic-ai/claude-code"
    sign_in = "Run `claude auth login`"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", _SUBSCRIPTION_TOKEN, *_CLOUDS)
    shells = ("bash", "zsh")
    session_patterns = ("projects",)
    efforts = ("low", "medium", "high", "xhigh", "max")
    session_logs = "projects/**/*.jsonl"

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        settings = self.settings
        system_prompt = setup.state / "system-prompt.md"
        has_own_cap = self._knows_the_price and not setup.session  # it would count the earlier calls too
        options = {
            "--model": settings.model,
            "--effort": settings.effort,
            "--max-turns": settings.max_turns,
            "--max-budget-usd": (self.config.max_usd or None) if has_own_cap else None,
            "--append-system-prompt-file": system_prompt if self.profile.system_prompt else None,
            "--settings": json.dumps(_own_settings(setup)),
            # The project's settings could run hooks or send the key elsewhere. The user's folder is the new one.
            "--setting-sources": "user",
            "--resume": setup.session,
        }
        arguments = ["-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        for flag, value in options.items():
            if value is not None:
                arguments += [flag, str(value)]
        # Claude Code does not let root bypass permissions, so allow the tools by name.
        arguments += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Skill,WebFetch,WebSearch"]
        arguments += ["--add-dir", *map(str, setup.levels), str(setup.scratch), *settings.writable]
        env = _QUIET | {"CLAUDE_CONFIG_DIR": str(setup.state)}
        if settings.base_url:
            env["ANTHROPIC_BASE_URL"] = settings.base_url
        files = {system_prompt: self.profile.system_prompt} | _rule_on_subfolders(setup)
        invocation = AgentInvocation(arguments, env, files, links=_links(setup))
        return invocation if self.key else _with_login(invocation, setup)

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        finished = self.probe(workspace, "auth", "status")
        try:
            status = dict(json.loads(finished.stdout))
        except (ValueError, TypeError):
            raise self.broken("`claude auth status`", finished) from None
        if not status.get("loggedIn"):
            raise self.logged_out()
        subscribed = self.key == _SUBSCRIPTION_TOKEN or status.get("authMethod") == "claude.ai"
        billing: Literal["subscription", "api-key"] = "subscription" if subscribed else "api-key"
        return SeatInfo(billing=billing, priced=self._knows_the_price or self.has_list_price)

    @property
    def cloud(self) -> Cloud | None:
        return next((cloud for name, cloud in _CLOUDS.items() if name in self.settings.env), None)

    def read_event(self, event: Event, progress: CallProgress) -> None:
        progress.note_session(event.get("session_id"))
        match event["type"], event.get("subtype"):
            case "assistant", _ if not event.get("error"):
                progress.fault = None
                progress.closed = False
                self.read_log_event(event, progress)
            case "rate_limit_event", _:
                limit = event["rate_limit_info"]
                progress.resets_at = amount(limit.get("resetsAt")) if limit["status"] == "rejected" else None
            case "system", "api_retry":
                wait = (amount(event["retry_delay_ms"]) or 0) / 1000
                progress.fault = Fault(f"the service answered {event.get('error')}", _status(event.get("error_status")))
                progress.resets_at = max(progress.resets_at or 0, time.time() + wait)
                # Ramet does any long waiting, for all the seat's workers.
                progress.closed = wait > _LONGEST_OWN_WAIT
            case "result", subtype:
                progress.closed = True
                progress.summary = str(event.get("result") or "")
                said = progress.summary or "; ".join(map(str, event.get("errors") or [subtype]))
                own = str(subtype).startswith("error_max") or event.get("stop_reason") == "refusal"
                fault = Fault(said, _status(event.get("api_error_status")), own=own)
                progress.fault = fault if event.get("is_error") or subtype != "success" else None
                by_model = event["model_usage_since_last_result" if progress.resumed else "modelUsage"]
                used = [self._used_by(model, counts) for model, counts in by_model.items()]
                progress.totals = total(usage for usage in used if usage.tokens)

    def read_log_event(self, event: Event, progress: CallProgress) -> None:
        """Count a reply's tokens. Only the session log has the final count of output tokens."""
        if event["type"] == "assistant":
            message = event["message"]
            counts = message["usage"]
            names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
            progress.count(str(message["id"]), self.priced(tokens(*map(counts.get, names)), message["model"]))

    @property
    def _knows_the_price(self) -> bool:
        model = self.settings.model or "default"
        return "claude" in model or model.partition("[")[0] in _ALIASES

    def _used_by(self, model: str, counts: Event) -> Usage:
        names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
        usage = tokens(*map(counts.get, names))
        # For a model that it does not know, Claude Code makes a price up.
        if counts.get("costBasis") == "unknown":
            return self.priced(usage, model)
        return replace(usage, usd=amount(counts.get("costUSD")))


def _own_settings(setup: CallSetup) -> dict[str, Any]:
    # `acceptEdits` still asks before an edit under .claude/, and nobody is there to answer. `scope.edit` decides.
    in_project = '"file_path":' + json.dumps(f"{setup.project}/", ensure_ascii=False).removesuffix('"')
    command = f"if grep -qF {shlex.quote(in_project)}; then echo {shlex.quote(json.dumps(_ALLOW))}; fi"
    hook = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": command}]}
    settings: dict[str, Any] = {"hooks": {"PermissionRequest": [hook]}}
    if setup.sandbox.confines_writes:
        settings["sandbox"] = {"enabled": False}
    return settings


def _links(setup: CallSetup) -> dict[Path, Path]:
    """Links that supply the project's skills and AGENTS.md, which Claude Code drops with the project's settings."""
    links = {}
    for seen, real in reversed(setup.levels.items()):
        for kind in ("skills", "commands", "agents"):
            for entry in real.glob(f".claude/{kind}/*"):
                links[setup.state / kind / entry.name] = seen / entry.relative_to(real)
        if (real / "AGENTS.md").is_file() and not (real / "CLAUDE.md").exists():
            links[setup.state / "CLAUDE.md"] = seen / "AGENTS.md"
    return links


def _rule_on_subfolders(setup: CallSetup) -> dict[Path, str]:
    """A rule that names each CLAUDE.md in a subfolder. Claude Code drops those too with the project's settings."""
    found = []
    for folder, inner, names in os.walk(setup.root):
        inner[:] = sorted(name for name in inner if name != "node_modules" and not name.startswith("."))
        if "CLAUDE.md" in names and Path(folder) != setup.root:
            found.append(str(Path(folder, "CLAUDE.md").relative_to(setup.root)))
    if not found:
        return {}
    text = "Before you work in one of these folders, read its instructions and follow them:\n"
    return {setup.state / "rules/subfolders.md": text + json.dumps(found)}


def _with_login(invocation: AgentInvocation, setup: CallSetup) -> AgentInvocation:
    real = user_folder(_STORAGE if _STORAGE in os.environ else "CLAUDE_CONFIG_DIR", ".claude") / ".credentials.json"
    console_key = read_login(user_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json").get("primaryApiKey")
    if isinstance(console_key, str) and console_key and not read_login(real).get("claudeAiOauth"):
        return replace(invocation, env={**invocation.env, "ANTHROPIC_API_KEY": console_key})
    if not (setup.sandbox.restricts_files and real.is_file()):
        # On macOS this value names the keychain's entry, and an empty one names the usual entry.
        storage = os.environ.get(_STORAGE, os.environ.get("CLAUDE_CONFIG_DIR", ""))
        return replace(invocation, env={**invocation.env, _STORAGE: storage})
    # All calls share one folder, because the lock file for refreshing the token is next to the login file.
    folder = mirror_folder(real)
    return replace(invocation, env={**invocation.env, _STORAGE: str(folder)}, logins={real: folder})


def _status(value: object) -> int | None:
    return value if isinstance(value, int) else None


KIND = replace(ClaudeSeat.kind(), skill_folders=[".claude"], has_slash_commands=True)
