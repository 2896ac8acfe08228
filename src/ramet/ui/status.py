"""`ramet status`. From a snapshot it answers without loading the journal's machinery."""

from pathlib import Path
from typing import Any

from ramet.journal import snapshot
from ramet.journal.home import Home, RunFolder
from ramet.ui.output import emit
from ramet.ui.result import describe_status
from ramet.workspace.repository import Repository


def show(id: str | None, as_json: bool) -> None:
    home = Home(Repository.around(Path.cwd()).top)
    run = home.find(id)
    live = home.is_live(run)  # asked first, or a run that ends meanwhile would look crashed
    status = snapshot.current(run, "status", live=live) or _from_the_journal(run, live)
    emit(status["summary"], describe_status(status["summary"], status["story"]), as_json)


def _from_the_journal(run: RunFolder, live: bool) -> dict[str, Any]:
    from ramet.journal import snapshotting

    state = run.state()
    if not live:  # it crashed, or was steered after its end
        snapshotting.save_all(run, state)
    return snapshotting.status(run, state, live=live)
