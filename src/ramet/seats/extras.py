"""Checking for the optional libraries that some seats need."""

from importlib.util import find_spec

from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError


def require_extra(config: SeatConfig, extra: str, *modules: str) -> None:
    """Raise SetupError if any of these modules, which come with one of Ramet's extras, is not installed."""
    if missing := [name for name in modules if not _is_installed(name)]:
        raise SetupError(
            f"{config.where} needs {', '.join(missing)}, which the extra `{extra}` installs.",
            f"Install Ramet again as 'ramet[{extra}]'.",
        )


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing too
        return False
