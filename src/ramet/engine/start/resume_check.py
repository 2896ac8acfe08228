"""Checking on resume that the evaluator, cases and scope are unchanged, so that scores stay comparable."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ramet.config.conflicts import refuse_idle_behaviour
from ramet.config.load import build_config, load_config
from ramet.config.model import Config, EvaluatorSettings
from ramet.evaluation.formats import apply_format
from ramet.journal.state import RunState
from ramet.records.baseline import LINK, Baseline
from ramet.records.errors import SetupError
from ramet.records.events import RunStarted
from ramet.workspace.files import walk_files
from ramet.workspace.git.store import Store
from ramet.workspace.patterns import Patterns
from ramet.workspace.processes.shell import words_of

_MAY_CHANGE = {"timeout", "parallel", "cores", "writable", "max_cost_ratio", "allow_blind", "devices", "resources"}
_MUST_NOT_CHANGE = {
    "evaluator": set(EvaluatorSettings.model_fields) - _MAY_CHANGE,
    "objectives": None,
    "cases": None,
    "dimensions": None,
    "scope": None,
    "behaviour": None,
    "search": {"order", "seed", "parents", "smoke", "smoke_case", "smoke_must_pass"},
}
"""The keys of each table that decide what is measured. None means all of them."""
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb")


def resumed_config(
    top: Path, state: RunState, file: Path | None, flags: Mapping[str, Any]
) -> tuple[Config, dict[str, Any]]:
    """Load the current config with the run's earlier flags and `flags`. Raise if what is measured has changed."""
    started = state.started
    overrides = {**(state.launched or started).overrides, **flags}
    original_file = top / started.config_file if started.config_file else None
    file = file or original_file
    if file and (file.exists() or file != original_file):
        config = apply_format(load_config(file, overrides))
    else:
        config = build_config(state.config.model_dump(mode="json"), overrides, "The command line")
    inputs = fingerprint_inputs(top, state.config, started.baseline)
    changed = [f"`{key}`" for key in _differences(state.config, config)]
    changed += [name for name, fingerprint in started.inputs.items() if inputs.get(name) != fingerprint]
    if changed:
        raise SetupError(
            f"The evaluator, cases or scope changed since run {started.run} began: {', '.join(changed)}. "
            "Its scores would not be comparable with new ones.",
            "Undo that change to resume, or start afresh with `ramet run`.",
        )
    refuse_idle_behaviour(config)
    return config, overrides


def _differences(old: Config, new: Config) -> Iterator[str]:
    for table, keys in _MUST_NOT_CHANGE.items():
        before = getattr(old, table)
        after = getattr(new, table)
        if isinstance(before, list):
            if before != after:
                yield table
        else:
            names = [name for name in type(before).model_fields if keys is None or name in keys]
            yield from (f"{table}.{name}" for name in names if getattr(before, name) != getattr(after, name))


def fingerprint_inputs(top: Path, config: Config, baseline: Baseline) -> dict[str, str]:
    """Fingerprint the inputs that are not in the store: mounts, and evaluator scripts outside the repository."""
    evaluator = config.evaluator
    found = {}
    for mount in baseline.mounts:
        path = top / mount
        if not (path / "pyvenv.cfg").exists() and path.name not in (".venv", "node_modules"):
            files = (file for file in (walk_files(path) if path.is_dir() else [path]) if file.is_file())
            listing = [(str(file.relative_to(top)), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
            found[mount] = hashlib.sha256(repr(listing).encode()).hexdigest()
    for command in filter(None, (evaluator.command, evaluator.check, evaluator.build)):
        scripts = [Path(word) for word in words_of(command) if word.startswith("/") and word.endswith(_SCRIPTS)]
        for path in scripts:
            if os.access(path, os.R_OK) and path.is_file() and not path.is_relative_to(top):
                found[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def changed_evaluator_files(top: Path, store: Store, started: RunStarted) -> list[str]:
    """The evaluator's and private files whose working copy is no longer the one that the run stores and uses."""
    baseline = started.baseline
    owned = Patterns(started.evaluator_files, baseline.project)
    entries = [entry for entry in store.entries(baseline.tree) if entry[0] in owned]
    if baseline.private_tree:
        entries += store.entries(baseline.private_tree)
    return [path for path, mode, blob in entries if mode != LINK and _blob_id(top / path) != blob]


def _blob_id(file: Path) -> str | None:
    try:
        with file.open("rb") as content:
            header = b"blob %d\0" % file.stat().st_size
            return hashlib.file_digest(content, lambda: hashlib.sha1(header, usedforsecurity=False)).hexdigest()
    except OSError:
        return None
