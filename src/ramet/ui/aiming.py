"""The commands about targets."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import tomlkit

from ramet.config.load import FILE_NAME, build_config, read_text
from ramet.engine import runs, steering
from ramet.engine.opening import Invocation, read_source
from ramet.engine.survey import Suggestion
from ramet.journal.aims import id_for
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.ui.inspecting import find_run
from ramet.ui.output import emit, text
from ramet.ui.progress import Progress
from ramet.ui.running import drive
from ramet.workspace.repository import Repository


def propose(config: Path | None, overrides: Mapping[str, Any], seat: str | None, write: bool, as_json: bool) -> None:
    invocation, progress = Invocation(Path.cwd(), config, overrides), Progress(as_json=True)
    source = read_source(Repository.around(invocation.folder), invocation)
    if write and source.file is None:
        raise SetupError(f"There is no {FILE_NAME} to write to.", "Leave out --write.")
    found: list[Suggestion] = []
    if status := drive(lambda: found.extend(runs.propose_targets(invocation, progress, seat)), progress, None):
        sys.exit(status)
    rows = _rows(found, {target.id: (target.file, target.function) for target in source.config.targets})
    listed = {target.id for target in source.config.targets}
    new = _as_toml([row for row in rows if row["id"] not in listed])
    if write and source.file and new:
        content = f"{read_text(source.file, limits.CONFIG_BYTES).rstrip()}\n\n{new}"
        try:
            build_config(tomlkit.parse(content).unwrap(), overrides, source.file.name)
        except ValueError:
            raise SetupError(f"{source.file.name} lists its targets inline.", "Add these without --write.") from None
        source.file.write_text(content, encoding="utf-8")
        said = f"Added to {source.file.name}:\n\n{new}"
    else:
        said = new or "# The config lists all of them already."
    emit({"targets": rows}, [text(said.rstrip())], as_json)


def steer(action: Literal["boost", "freeze"], target: str, run_id: str | None, as_json: bool) -> None:
    run = find_run(run_id)[1]
    steering.aim(run, action, target)
    effect = "gets most of the next tickets" if action == "boost" else "gets no more tickets, until you boost it"
    emit({"run": run.id, action: target}, [text(f"{target} {effect}.")], as_json)


def _rows(found: Sequence[Suggestion], known: dict[str, tuple[str, str | None]]) -> list[dict[str, Any]]:
    rows = []
    for suggestion in found:
        place, name = (suggestion.place.file, suggestion.place.function), id_for(suggestion.place)
        names = [*(id for id in known if known[id] == place), name, *(f"{name}-{n + 2}" for n in range(len(known)))]
        id = next(id for id in names if known.get(id, place) == place)
        known[id], row = place, asdict(suggestion)
        rows.append({"id": id, **row.pop("place"), **row})
    return rows


def _as_toml(rows: Sequence[Mapping[str, Any]]) -> str:
    tables = []
    for row in rows:
        note = f"  # {row['share']:.0%} of the time" if row["share"] else ""
        tables.append(f"[[targets]]{note}\n" + tomlkit.dumps({k: v for k, v in row.items() if v and k != "share"}))
    return "\n".join(tables)
