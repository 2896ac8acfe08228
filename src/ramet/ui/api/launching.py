"""Starting and resuming runs for a program instead of a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ramet.config.load import find_config, read_toml
from ramet.engine.live_state import Activity
from ramet.engine.observer import ScopedFiles
from ramet.engine.start.forecast import Forecast
from ramet.journal.state import RunState
from ramet.records.errors import SetupError
from ramet.records.events import Event
from ramet.workspace.git.repository import Repository


class Silent:
    """An observer that prints nothing."""

    def __init__(self) -> None:
        self.run: str | None = None

    def launched(self, state: RunState, files: ScopedFiles) -> None:
        self.run = state.started.run

    def preparing(self, note: str) -> None:
        pass

    def calibrated(self, state: RunState, forecast: Forecast) -> None:
        pass

    def event(self, event: Event, state: RunState) -> None:
        pass

    def tick(self, state: RunState, activities: Sequence[Activity], seconds: float) -> None:
        pass


def repository_around(folder: Path) -> Repository:
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder.", "Give a folder of your repository.")
    return Repository.around(folder)


def written_config(folder: Path, file: Path | None) -> dict[str, Any] | None:
    """Read the config file that a run from this folder would use, without validating it. None if there is none."""
    file = file or find_config(folder, repository_around(folder).top)
    return read_toml(file) if file else None
