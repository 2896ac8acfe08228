"""The commands that steer a run."""

from collections.abc import Callable

from ramet.journal.home import RunFolder
from ramet.ui.inspecting import find_run
from ramet.ui.output import emit, text


def steer(run_id: str | None, as_json: bool, action: str, request: Callable[[RunFolder], None], said: str) -> None:
    home, run = find_run(run_id)
    request(run)
    live = home.is_live(run)
    later = "" if live else " The run is not live, so this holds from the next `ramet resume`."
    emit({"run": run.id, "action": action, "live": live}, [text(said + later)], as_json)
