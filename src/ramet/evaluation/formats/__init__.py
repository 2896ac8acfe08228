"""Result formats, one module each."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import cast

from ramet.config.table import suggest
from ramet.evaluation.formats.plugin import Plugin
from ramet.records.errors import SetupError
from ramet.records.measurement import Format

_FORMATS = {
    "ramet": "result_file:ResultFile",
    "time": "wall_time:WallTime",
    "json": "json_line:JsonLine",
    "numbers": "number_line:NumberLine",
    "metric": "metric_lines:MetricLines",
    "regex": "labelled_lines:LabelledLines",
    "exitcode": "exit_code:ExitCode",
    "junit": "junit:JUnit",
    "helix": "helix:Helix",
    "openevolve": "openevolve:OpenEvolve",
    "shinka": "shinka:Shinka",
    "evo": "evo:Evo",
}
BUILT_IN = tuple(_FORMATS)


def load_format(name: str) -> Format:
    """By short name, by import path (`package.module:Class`), or by an entry point in the group `ramet.formats`."""
    if name in _FORMATS:
        return cast(Format, resolve_name(f"{__name__}.{_FORMATS[name]}")())
    registered = entry_points(group="ramet.formats")
    if ":" not in name and name not in registered.names:
        known = [*_FORMATS, *registered.names]
        raise SetupError(f"`evaluator.format` is {name!r}, which Ramet does not know.", suggest(name, known))
    try:
        built = (registered[name].load() if name in registered.names else resolve_name(name))()
    except Exception as error:  # importing can fail in any way that code can
        raise SetupError(
            f"The format {name!r} cannot be loaded: {type(error).__name__}: {error}",
            "Install it where Ramet is installed, and give it as package.module:Class, a class that takes no argument.",
        ) from None
    if not isinstance(getattr(built, "per_case", None), bool) or not callable(getattr(built, "read", None)):
        raise SetupError(f"{name!r} is not a format.", "Give the class a boolean `per_case` and a method `read`.")
    return Plugin(built)
