"""Saving what `ramet doctor` measured, so that a run with the same inputs need not measure it again."""

import hashlib
import json
import os
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter

from ramet.config.model import Config
from ramet.engine.run_files import RunFiles
from ramet.journal.home import Home
from ramet.journal.state import RunState
from ramet.records.proof import Calibration
from ramet.version import __version__
from ramet.workspace.files import write_atomically
from ramet.workspace.processes.environment import child_environment
from ramet.workspace.processes.shell import words_of

_LONGEST_KEPT_SECONDS = 24 * 3600
_LONGEST_KEPT_SECONDS_UNDER_NOISE = 3600
"""Shorter, because a machine's speed and noise drift."""
_TABLES = ("evaluator", "objectives", "cases", "scope", "behaviour", "sandbox", "skill")
_SEARCH_KEYS = ("seed", "workers", "order", "executor", "smoke", "smoke_case", "smoke_must_pass")
_INSTALLED_PACKAGES = ("*", "@*/*", "lib/python*/site-packages/*")


class SavedPreflight:
    """The repository's one saved preflight, as seen by a run with these files and settings."""

    def __init__(self, files: RunFiles, state: RunState) -> None:
        self._files = files
        self._state = state
        self._path = Home(files.top).path / "preflight.json"

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def save(self, calibration: Calibration) -> None:
        if not self._state.config.search.is_local:
            return
        record = {"inputs": self._fingerprint(calibration), "time": time.time(), "calibration": asdict(calibration)}
        with suppress(OSError):  # the run can measure again
            write_atomically(self._path, json.dumps(record).encode())

    def load(self) -> Calibration | None:
        """The saved calibration, or None if there is none, it is too old, or one of its inputs has changed."""
        try:
            record = json.loads(self._path.read_bytes())
            calibration = TypeAdapter(Calibration).validate_python(record["calibration"])
            age = time.time() - record["time"]
            inputs = record["inputs"]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        longest = _LONGEST_KEPT_SECONDS if calibration.deterministic else _LONGEST_KEPT_SECONDS_UNDER_NOISE
        if not 0 <= age <= longest or inputs != self._fingerprint(calibration):
            return None
        return replace(calibration, reused_after=age)

    def _fingerprint(self, calibration: Calibration) -> str:
        """One hash of all that preflight's results depend on. It reveals no variable's value."""
        state = self._state
        config = state.config
        baseline = state.started.baseline
        assert state.launched is not None
        inputs: list[object] = [
            __version__,
            (platform.uname()[:5], os.cpu_count(), state.launched.sandbox, str(self._files.top)),
            (baseline.tree, baseline.private_tree, baseline.project, baseline.mounts),
            (state.started.cases, state.started.inputs),
            _settings(config),
            _variables(config),
            [_stamp(path) for path in (*_programs(config), *self._installed_packages())],
        ]
        if calibration.guide_note:  # the choice of a guide depends on what it would cost, and on what can count
            inputs += [config.budget.minutes, config.budget.evaluations, config.budget.proposals]
            inputs += map(shutil.which, ("valgrind", "perf"))
        return hashlib.sha256(ascii(inputs).encode()).hexdigest()

    def _installed_packages(self) -> Iterator[Path]:
        """The packages in mounted and active environments. The run's own fingerprints leave these out."""
        folders = [self._files.top / mount for mount in self._files.baseline.mounts]
        for program in _programs(self._state.config):
            if (program.parent.parent / "pyvenv.cfg").exists():
                folders.append(program.parent.parent)
        for folder in folders:
            for pattern in _INSTALLED_PACKAGES:
                yield from sorted(path for path in folder.glob(pattern) if path.name != "__pycache__")


def _settings(config: Config) -> object:
    """The settings that bear on measuring. Seats do so only where they are the ones that score a skill."""
    tables = config.model_dump(mode="json")
    seats = tables["seats"] if config.skill else None
    return [tables[name] for name in _TABLES], [tables["search"][key] for key in _SEARCH_KEYS], seats


def _variables(config: Config) -> object:
    """The evaluator's environment, and which of the seats' variables are unset, since preflight warns of those."""
    evaluator = config.evaluator
    environment = child_environment(evaluator.env, Path(), network=evaluator.network)
    unset = {name for seat in config.seats for name in seat.variables if name not in os.environ}
    return sorted(environment.items()), sorted(unset)


def _programs(config: Config) -> list[Path]:
    """The programs outside the project that the evaluator's commands name."""
    evaluator = config.evaluator
    commands = filter(None, (evaluator.command, evaluator.check, evaluator.build, evaluator.setup))
    words = [word for command in commands for word in words_of(command) if "/" not in word or word.startswith("/")]
    return [Path(found) for found in map(shutil.which, words) if found]


def _stamp(path: Path) -> tuple[str, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path), status.st_size, status.st_mtime_ns
