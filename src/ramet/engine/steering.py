"""Requests to a run from another process. Each is a journal event, so it also survives a resume."""

from contextlib import closing
from typing import Literal

from ramet.config.table import suggest
from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.records import events
from ramet.records.errors import SetupError


def aim(run: RunFolder, action: Literal["boost", "freeze"], target: str) -> None:
    aims = run.state().lineage.aims
    if not aims.targets:
        raise SetupError(f"Run {run.id} has no targets.", "List them in ramet.toml; `ramet targets` proposes some.")
    if target not in aims.targets:
        raise SetupError(f"Run {run.id} has no target {target!r}.", suggest(target, aims.targets))
    if action == "boost" and target in aims.lost:
        heirs = ", ".join(aims.successors.get(target, ()))
        raise SetupError(
            f"The target {target} is gone from the leader.",
            f"Boost another, such as: {heirs}." if heirs else "Boost another.",
        )
    _append(run, events.Steered(action, target))


def _append(run: RunFolder, event: events.Event) -> None:
    with closing(Journal(run.journal)) as journal:
        journal.append(event)
