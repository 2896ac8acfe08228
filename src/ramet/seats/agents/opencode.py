"""The `opencode` seat: OpenCode."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ramet.config.seat import SeatConfig
from ramet.config.table import suggest
from ramet.records.errors import SetupError
from ramet.records.seat import ProgramWorkspace, SeatInfo, amount
from ramet.seats.agents.clouds import AWS, GOOGLE, Cloud
from ramet.seats.agents.invocation import AgentInvocation, CallSetup
from ramet.seats.agents.login import read_login, user_folder
from ramet.seats.agents.progress import CallProgress, Event, Fault, tokens
from ramet.seats.agents.seat import AgentSeat
from ramet.seats.retry_after import retry_after

_QUIET = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    # The project's opencode.json could send the key elsewhere.
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": "600000",
}
_CLOUDS = {"amazon-bedrock": AWS, "google-vertex": GOOGLE, "google-vertex-anthropic": GOOGLE}
_OWN_LIMITS = ("ContextOverflowError", "MessageOutputLengthError")


class OpenCodeSeat(AgentSeat):
    """Runs `opencode run`, and reads its JSON events."""

    title = "OpenCode"
    programs = ("opencode",)
    install = "Install or update it: npm install -g opencode-ai"
    sign_in = "Run `opencode auth login`, or name the provider's key in `env`"
    session_patterns = ("data/opencode/*.db", "data/opencode/*.db-wal")

    def __init__(self, config: SeatConfig, project: Path) -> None:
        super().__init__(config, project)
        self._provider, _, self._model = (self.settings.model or "").partition("/")
        if not (self._provider and self._model):
            # Without a model, OpenCode would choose the provider that is paid and that sees the code.
            raise SetupError(
                f"{config.where} needs a `model`, as PROVIDER/MODEL.", "Give one of those that `opencode models` lists."
            )

    def invocation(self, setup: CallSetup) -> AgentInvocation:
        # --dir overrides $PWD, --title saves a request, and only --print-logs reveals retries.
        arguments = ["run", "--format", "json", "--auto", "--pure", "--dir", str(setup.project), "--title", "ramet"]
        arguments += ["--print-logs", "--log-level", "ERROR", "--model", f"{self._provider}/{self._model}"]
        arguments += ["--variant", self.settings.effort] if self.settings.effort else []
        arguments += ["--session", setup.session] if setup.session else []
        system_prompt = setup.state / "system-prompt.md"
        env = {f"XDG_{kind}_HOME": str(setup.state / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
        env |= _QUIET | {"OPENCODE_CONFIG_CONTENT": json.dumps(self._own_settings(setup, system_prompt))}
        env["OPENCODE_TEST_HOME"] = str(setup.state)  # where it looks for the user's skills and CLAUDE.md
        users = _user_files()
        return AgentInvocation(
            arguments,
            env | {name: str(path) for name, path in users.items()},
            files={system_prompt: self.profile.system_prompt} | _plugin_kit_present(setup.state / "config/opencode"),
            logins={_login(): setup.state / "data/opencode"} if self._stored_login else {},
            readable=list(users.values()),
        )

    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        listed = self._listed_model(workspace)
        variants = listed.get("variants") or {}
        if self.settings.effort and self.settings.effort not in variants:
            fix = "Remove `effort` from that seat."
            if variants:
                fix = suggest(self.settings.effort, variants)
            raise SetupError(f"{self.config.where}: {self.settings.model} has no effort `{self.settings.effort}`.", fix)
        priced = bool(amount(listed.get("cost", {}).get("output"))) or self.has_list_price
        if self._stored_login.get("type") == "oauth":
            return SeatInfo(billing="subscription", priced=priced)
        return SeatInfo(billing="api-key" if self.key or self._stored_login else "unknown", priced=priced)

    def read_event(self, event: Event, progress: CallProgress) -> None:
        progress.note_session(event.get("sessionID"))
        match event["type"]:
            case "step_start":
                progress.closed = False
                progress.fault = None
            case "text":
                progress.summary = str(event["part"]["text"])
            case "step_finish":
                part = event["part"]
                counts = part["tokens"]
                output = counts["output"] + counts["reasoning"]
                usage = tokens(counts["input"], counts["cache"]["read"], counts["cache"]["write"], output)
                # OpenCode gives 0 for a subscription, and for a model whose price it does not know.
                usd = amount(part.get("cost"))
                progress.count(str(part["id"]), replace(usage, usd=usd) if usd else self.priced(usage))
                progress.turns += 1
                progress.closed = part["reason"] not in ("tool-calls", "unknown")
            case "error":
                name = event["error"]["name"]
                data = event["error"].get("data", {})
                status = 401 if name == "ProviderAuthError" else int(data.get("statusCode") or 0) or None
                wait = retry_after(data.get("responseHeaders", {}))
                progress.fault = Fault(str(data.get("message") or name), status, wait, own=name in _OWN_LIMITS)
                progress.closed = True

    @property
    def key(self) -> str | None:
        """The variable with the API key: the first in `env` that has KEY or TOKEN in its name."""
        return next((name for name in self.settings.env if re.search("KEY|TOKEN", name)), None)

    @property
    def cloud(self) -> Cloud | None:
        return _CLOUDS.get(self._provider)

    @property
    def _stored_login(self) -> dict[str, Any]:
        login = None if self.key else read_login(_login()).get(self._provider)
        return login if isinstance(login, dict) else {}

    def _own_settings(self, setup: CallSetup, system_prompt: Path) -> dict[str, Any]:
        # Subagents are disabled, because the output omits what they spend.
        settings: dict[str, Any] = {"share": "disabled", "snapshot": False, "permission": {"task": "deny"}}
        settings["instructions"] = _instruction_files(setup)
        if self.profile.system_prompt:
            settings["instructions"].append(str(system_prompt))
        skills = [seen / ".opencode" for seen, real in setup.levels.items() if (real / ".opencode").is_dir()]
        settings["skills"] = {"paths": [str(folder) for folder in skills]}
        if self.settings.base_url:
            options = {"baseURL": self.settings.base_url} | ({"apiKey": f"{{env:{self.key}}}"} if self.key else {})
            settings["provider"] = {self._provider: {"options": options, "models": {self._model: {}}}}
        return settings

    def _listed_model(self, workspace: ProgramWorkspace) -> dict[str, Any]:
        """Look up the seat's model in `opencode models`, which lists only providers that are logged in."""
        finished = self.probe(workspace, "models", self._provider, "--verbose", "--pure")
        if b"Provider not found" in finished.stderr:
            raise SetupError(
                f"{self.config.where}: OpenCode is not logged in to `{self._provider}`.", f"{self.sign_in}."
            )
        if not finished.ok:
            raise self.broken("`opencode models`", finished)
        listing = dict(re.findall(r"(?ms)^(\S+)\n(\{\n.*?^\})$", finished.stdout.decode(errors="replace")))
        with suppress(KeyError, ValueError):
            return dict(json.loads(listing[f"{self._provider}/{self._model}"]))
        cause = f"{self.config.where}: OpenCode does not list the model {self.settings.model}."
        raise SetupError(cause, suggest(self.settings.model or "", listing))


def _instruction_files(setup: CallSetup) -> list[str]:
    """The project's instruction files, which OpenCode drops with the project's settings."""
    for name in ("AGENTS.md", "CLAUDE.md"):
        if found := [str(seen / name) for seen, real in setup.levels.items() if (real / name).is_file()]:
            return found
    return []


def _login() -> Path:
    return user_folder("XDG_DATA_HOME", ".local/share") / "opencode/auth.json"


def _plugin_kit_present(config: Path) -> dict[Path, str]:
    """Files that make OpenCode's plugin kit look installed, so that it is not downloaded for every call."""
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    return {config / "node_modules/.keep": "", config / "package-lock.json": json.dumps(lock)}


def _user_files() -> dict[str, Path]:
    """The user's OpenCode config file and cached list of models, by the variable that points OpenCode to each."""
    config = user_folder("XDG_CONFIG_HOME", ".config")
    cache = user_folder("XDG_CACHE_HOME", ".cache")
    places = [("OPENCODE_CONFIG", config / "opencode" / name) for name in ("opencode.json", "opencode.jsonc")]
    places.append(("OPENCODE_MODELS_PATH", cache / "opencode/models.json"))
    return {name: path.resolve() for name, path in places if path.is_file()}


KIND = replace(OpenCodeSeat.kind(), skill_folders=[".agents"])
