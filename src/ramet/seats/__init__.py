"""The authors of changes, one module per kind."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from ramet.config.seat import SeatConfig
from ramet.config.table import suggest
from ramet.records.errors import SetupError
from ramet.records.seat import Seat

_KINDS = {
    "command": "ramet.seats.command:CommandSeat",
    "embedded": "ramet.seats.embedded:EmbeddedSeat",
    "model": "ramet.seats.model:ModelSeat",
}


def load_seat(config: SeatConfig, project: Path) -> Seat:
    """Build a seat and validate its settings. Paths in them are relative to `project`."""
    if config.kind not in _KINDS:
        raise SetupError(f'Seat "{config.name}": unknown kind `{config.kind}`.', suggest(config.kind, _KINDS))
    build: Callable[[SeatConfig, Path], Seat] = resolve_name(_KINDS[config.kind])
    return build(config, project)
