"""`ramet status`. If a current snapshot exists, it answers without importing the journal's modules."""

from pathlib import Path
from typing import Any

from ramet.journal.home import Home, RunFolder
from ramet.ui.describe import describe_status
from ramet.ui.output import emit
from ramet.views import snapshot


def show(id: str | None, as_json: bool) -> None:
    home = _home_around(Path.cwd())
    run = home.find(id)
    live = home.is_live(run)  # asked first, or a run that ends meanwhile would look crashed
    status = snapshot.current(run, "status", live=live) or _from_the_journal(run, live)
    lines = describe_status(status["summary"], status["story"], is_latest=id is None or home.is_latest(run.id))
    emit(status["summary"], lines, as_json)


def _home_around(folder: Path) -> Home:
    """Find the repository's .ramet folder. Git is only a fallback, since running it would slow `status` down."""
    top = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
    if top and Home(top).runs_path.is_dir():
        return Home(top)
    from ramet.workspace.git.repository import Repository

    return Home(Repository.around(folder).top)


def _from_the_journal(run: RunFolder, live: bool) -> dict[str, Any]:
    from ramet.views import snapshotting

    state = run.state()
    if not live:  # it crashed, or was steered after its end
        snapshotting.save_all(run, state)
    return snapshotting.status(run, state, live=live)
