"""The `ramet compare` command that repeats a run's proof in another clone."""

import shlex
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from ramet.config.load import FILE_NAME
from ramet.config.measuring import STANDARD_INPUT, load_measuring_config
from ramet.config.model import Config
from ramet.evaluation.formats import apply_format
from ramet.journal.state import RunState
from ramet.records.errors import SetupError
from ramet.workspace.git.repository import Repository

_FLAGS = {"command": "--time", "measure": "--measure", "build": "--build", "check": "--check"}
_ONLY_FOR_A_SEARCH = {"evaluator": {"guide", "max_cost_ratio", "allow_blind"}, "scope": {"edit", "protect"}}


def compare_command(repository: Repository, state: RunState, base: str, head: str) -> str:
    """A shell command to run at the top of a checkout of `head`. It carries the settings that the checkout lacks."""
    project = state.origin.project
    # A proof has no tolerance, so without this flag a small proven gain would be called `same`.
    command = f"ramet compare {base[:12]} {head[:12]} --tolerance 0"
    if project:
        command = f"cd {shlex.quote(project)} && {command}"
    settings = _measuring_settings(state.config)
    committed = repository.git.maybe("cat-file", "blob", f"{head}:{project}{FILE_NAME}")
    if committed is not None and _settings_in(committed) == settings:
        return command
    if committed is None and (flags := _as_flags(settings)):
        return f"{command} {shlex.join(flags)}"
    return f"{command} --config {STANDARD_INPUT} <<'EOF'\n{tomlkit.dumps(settings)}EOF"


def _measuring_settings(config: Config) -> dict[str, Any]:
    """The tables that decide what is measured, without the keys that have their defaults."""
    tables = {"evaluator", "objectives", "cases", "scope", "sandbox"}
    found = config.model_dump(mode="json", include=tables, exclude=_ONLY_FOR_A_SEARCH, exclude_defaults=True)
    return {name: table for name, table in found.items() if table}


def _settings_in(content: str) -> dict[str, Any] | None:
    with tempfile.TemporaryDirectory() as folder, suppress(SetupError):
        file = Path(folder, FILE_NAME)
        file.write_text(content, encoding="utf-8", errors="replace")
        return _measuring_settings(apply_format(load_measuring_config(file, {})))
    return None


def _as_flags(settings: dict[str, Any]) -> list[str] | None:
    """The flags that give exactly these settings, if there are any."""
    evaluator = settings["evaluator"]
    given = [key for key in _FLAGS if key in evaluator]
    overrides = {"evaluator.format": "time"} | {f"evaluator.{key}": evaluator[key] for key in given}
    if _measuring_settings(apply_format(load_measuring_config(None, overrides))) != settings:
        return None
    return [word for key in given for word in (_FLAGS[key], evaluator[key])]
