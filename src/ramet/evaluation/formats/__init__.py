"""Result formats, one module each."""

from collections.abc import Callable
from pkgutil import resolve_name

from ramet.config.table import suggest
from ramet.records.errors import SetupError
from ramet.records.measurement import Format

_FORMATS = {
    "ramet": "result_file:ResultFile",
    "time": "wall_time:WallTime",
    "json": "json_line:JsonLine",
    "numbers": "number_line:NumberLine",
    "exitcode": "exit_code:ExitCode",
    "junit": "junit:JUnit",
}


def load_format(name: str) -> Format:
    if name not in _FORMATS:
        raise SetupError(f"`evaluator.format` is {name!r}, which Ramet does not know.", suggest(name, _FORMATS))
    build: Callable[[], Format] = resolve_name(f"{__name__}.{_FORMATS[name]}")
    return build()
