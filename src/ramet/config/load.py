"""Finding and reading ramet.toml, and overriding its values with command-line flags."""

import io
import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ramet.config.conflicts import refuse_conflicts
from ramet.config.model import Config
from ramet.config.table import validate
from ramet.records import limits
from ramet.records.errors import SetupError

FILE_NAME = "ramet.toml"

Overrides = Mapping[str, Any]
"""Values by dotted key, such as {"budget.proposals": 10}."""


def find_config(start: Path, top: Path) -> Path | None:
    """The nearest ramet.toml from `start` up to the repository's top."""
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
    return next((folder / FILE_NAME for folder in folders if (folder / FILE_NAME).is_file()), None)


def load_config(path: Path | None, overrides: Overrides) -> Config:
    return build_config(read_toml(path) if path else {}, overrides, path.name if path else "The command line")


def build_config(data: Mapping[str, Any], overrides: Overrides, where: str, model: type[Config] = Config) -> Config:
    merged = dict(data)
    for dotted, value in overrides.items():
        table, _, key = dotted.partition(".")
        if not key:
            merged[table] = value
        elif isinstance(current := merged.get(table, {}), dict):
            merged[table] = current | {key: value}
    config = validate(model, merged, where)
    refuse_conflicts(config, where)
    return config


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, limits.CONFIG_BYTES)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path.name} is not valid TOML: {error}.", _toml_fix(text, str(error))) from None
    except RecursionError:
        raise SetupError(f"{path.name} is nested too deeply.", "Flatten its lists and tables.") from None


def _toml_fix(text: str, error: str) -> str:
    """Advice for a TOML syntax error. If a non-ASCII character such as a curly quote caused it, name that."""
    if place := re.search(r"line (\d+), column (\d+)\)$", error):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not character.isascii():
            return f"Replace the {unicodedata.name(character, 'character').lower()} there with plain ASCII."
    return "Correct it at that place."


def read_text(path: Path, most: int) -> str:
    """Read a UTF-8, UTF-16 or UTF-32 file. Raises SetupError if it is unreadable or over `most` bytes."""
    return decode_file(read_bytes(path, most), path.name)


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    if len(data) > most:
        raise SetupError(f"{path.name} is over the limit of {most // limits.MEGABYTE} MB.", "Make it smaller.")
    return data


def decode_file(data: bytes, name: str) -> str:
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SetupError(f"{name} is not UTF-8 at line {line}.", "Save it as UTF-8.") from None


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Drops any byte-order mark, and converts line endings to LF."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
