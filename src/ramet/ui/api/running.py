"""`ramet.run`, `ramet.resume` and `ramet.open_run`.

The engine is imported lazily, because a function evaluator re-imports the user's script for every measurement.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsFloat

from ramet.records.errors import SetupError
from ramet.records.task import Task
from ramet.ui.api.evaluation import LOADING, Evaluation

if TYPE_CHECKING:
    from ramet.ui.api.reading import Run

_Path = str | os.PathLike[str]
_Seats = Mapping[str, Callable[[Task], str | Mapping[str, Any] | None]]
_NEEDED_WITHOUT_A_FILE = ("goal", "evaluator.command", "scope.edit", "seats")


def run(
    folder: _Path = ".",
    *,
    config: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
    seats: _Seats | None = None,
    evaluator: Callable[[Evaluation], SupportsFloat | Mapping[str, Any]] | None = None,
    proof: bool = True,
) -> "Run":
    """Run a search and its proof in the repository around `folder`, and return the finished run.

    `config` is a file to read instead of ramet.toml. `settings` has that file's shape, and overrides it key by key.
    A list is replaced whole. No file is needed if the call gives a goal, an evaluator, `scope.edit` and a seat.

    `seats` gives functions by name, which replace the config's seats; see `Task`. To mix them with other seats, or to
    set `timeout`, `attempts` or `max_usd`, list each in the config with `kind = "function"` and the same `name`.
    `evaluator` is a function that measures a candidate; see `Evaluation`. The other [evaluator] keys still apply.
    With `proof=False` the run only searches, and `ramet prove` can prove its leader later.

    The call blocks, prints nothing and installs no signal handler. On the main thread, Ctrl-C stops the run so that it
    can be resumed, and raises KeyboardInterrupt. On another thread, `ramet stop` ends it. A repository has one live
    run at a time. Raises SetupError for a wrong set-up, and RunStopped if the run ended early and can be resumed.
    """
    _refuse_while_measuring()
    from ramet.engine.start.new_run import Invocation, read_source
    from ramet.recipes import stages
    from ramet.ui.api import functions
    from ramet.ui.api.launching import Silent, repository_around, written_config

    project = Path(folder).resolve()
    file = _absolute(config)
    overrides = _overrides(settings)
    repository = repository_around(project)
    written = written_config(project, file)
    if given := _named(seats):
        listed = overrides.get("seats", (written or {}).get("seats"))
        overrides["seats"] = functions.seat_entries(given, listed if isinstance(listed, list) else [])
    if evaluator is not None:
        overrides |= {"evaluator.command": "to be filled in", "evaluator.format": "ramet"}
    if written is None and (missing := [key for key in _NEEDED_WITHOUT_A_FILE if key not in overrides]):
        raise SetupError(
            f"There is no ramet.toml in {project}, and the call lacks {', '.join(missing)}.",
            "Write one, or give those in `settings`.",
        )
    invocation = Invocation(project, file, overrides, hosted=functions.seat_factories(given), no_proof=not proof)
    if evaluator is not None:
        command = functions.evaluator_settings(evaluator, repository.top, read_source(repository, invocation))
        invocation = replace(invocation, overrides=overrides | command)
    observer = Silent()
    stages.start(invocation, observer)
    return open_run(project, observer.run)


def resume(
    folder: _Path = ".",
    id: str | None = None,
    *,
    config: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
    seats: _Seats | None = None,
) -> "Run":
    """Go on with a run, by default the latest, or extend a finished one with a larger budget in `settings`.

    The run remembers its settings and its evaluator. Function seats must be passed again. In all else it is like `run`.
    """
    _refuse_while_measuring()
    from ramet.engine.start.new_run import Invocation
    from ramet.recipes import stages
    from ramet.ui.api import functions
    from ramet.ui.api.launching import Silent

    found = open_run(folder, id)
    overrides = _overrides(settings)
    given = _named(seats)
    if given and "seats" in overrides:
        overrides["seats"] = functions.seat_entries(given, overrides["seats"])
    elif given:
        kinds = {name: seat["kind"] for name, seat in found.status()["seats"].items()}
        functions.require_seats(given, [name for name, kind in kinds.items() if kind == "function"])
    hosted = functions.seat_factories(given)
    stages.resume(Invocation(found.repository, _absolute(config), overrides, found.id, hosted=hosted), Silent())
    return found


def open_run(folder: _Path = ".", id: str | None = None) -> "Run":
    """A run of the repository around `folder`, by default the latest. It may be live in another process."""
    from ramet.journal.home import Home
    from ramet.ui.api.launching import repository_around
    from ramet.ui.api.reading import Run

    top = repository_around(Path(folder).resolve()).top
    return Run(top, Home(top).find(id).id)


def _refuse_while_measuring() -> None:
    if LOADING in os.environ:
        raise SetupError(
            "The evaluator's file starts a run when it is imported.",
            'Put that call under `if __name__ == "__main__":`.',
        )


def _absolute(path: _Path | None) -> Path | None:
    return None if path is None else Path(path).absolute()


def _named(seats: _Seats | None) -> _Seats:
    if seats is not None and not isinstance(seats, Mapping):
        raise SetupError("`seats` is not a mapping.", 'Give functions by name, as in seats={"mine": write}.')
    return seats or {}


def _overrides(settings: Mapping[str, Any] | None) -> dict[str, Any]:
    """Flatten settings to dotted keys, so that a table's other keys stay as the file has them."""
    if settings is not None and not isinstance(settings, Mapping):
        raise SetupError("`settings` is not a mapping.", 'Shape it like ramet.toml: {"budget": {"proposals": 10}}.')
    overrides: dict[str, Any] = {}
    for table, value in (settings or {}).items():
        if isinstance(value, Mapping):
            overrides |= {f"{table}.{key}": value[key] for key in value}
        else:
            overrides[str(table)] = value
    return overrides
