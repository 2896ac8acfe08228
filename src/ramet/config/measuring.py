"""Reading ramet.toml for a command that only measures, and so needs no goal, seats or editable files."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ramet.config.load import Overrides, build_config, read_toml
from ramet.config.model import Config, EvaluatorSettings, Patterns, Scope
from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError

STANDARD_INPUT = Path("/dev/stdin")


class _Scope(Scope):
    edit: Patterns = Field(default_factory=list)


class _Config(Config):
    goal: str = ""
    scope: _Scope = Field(default_factory=_Scope)
    seats: list[SeatConfig] = Field(default_factory=list)


def load_measuring_config(path: Path | None, overrides: Overrides) -> Config:
    """Load the config without its seats. Raises SetupError if it is invalid, or cannot measure without them."""
    if path is None:
        return build_config({}, overrides, "The command line", _Config)
    data = read_toml(path)
    if "skill" in data:
        raise SetupError(
            "A skill is scored by a seat, and this command calls none.",
            "Use `ramet skill evolve --parent REF` to measure another version of the skill.",
        )
    data.pop("seats", None)
    if isinstance(data.get("evaluator"), dict):
        _adapt_to_flags(data, overrides)
    return build_config(data, overrides, path.name, _Config)


def _adapt_to_flags(data: dict[str, Any], overrides: Overrides) -> None:
    """Remove what the file says of its own result, such as "more is better", if the flags ask for another result."""
    evaluator = data["evaluator"]
    evaluator.pop("guide", None)  # only a search has one

    def is_replaced(key: str) -> bool:
        own = evaluator.get(key, EvaluatorSettings.model_fields[key].default)
        return bool(overrides.get(f"evaluator.{key}", own) != own)

    if is_replaced("format"):
        data.pop("cases", None)
        evaluator.pop("target", None)
        evaluator.pop("pattern", None)
    if is_replaced("format") or is_replaced("measure"):
        data.pop("objectives", None)
        evaluator.pop("timed", None)
        evaluator.pop("deterministic", None)
