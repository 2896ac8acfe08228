"""Running a command on many inputs in one launch of the sandbox."""

import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pathspec import GitIgnoreSpec
from pydantic import TypeAdapter, ValidationError

from ramet.behaviour.program import Invocation, Version

STDOUT = ""
"""The name of standard output among an `Observation`'s outputs."""

_DRIVER = Path(__file__).with_name("driver.py")
_SECONDS_TO_SAVE = 30
_SECONDS_OF_STALLS = 3


@dataclass(frozen=True)
class Trial:
    """What one run of a command is given: RAMET_SEED, a file in RAMET_INPUT, or neither."""

    seed: int | None = None
    name: str = ""
    content: bytes | None = None


@dataclass(frozen=True)
class Observation:
    """What one run of a command did."""

    status: int | None
    """The exit status. None if it ran out of time."""
    seconds: float
    outputs: Mapping[str, bytes | None]
    """Standard output and the files that it left, by path. None stands for one that is too large to compare."""


@dataclass(frozen=True)
class _Result:
    """The driver's account of one trial. Each output is the name of a file that it saved."""

    status: int | None
    seconds: float
    outputs: dict[str, str | None]


_RESULTS = TypeAdapter(list[_Result])


class NotRun(Exception):
    """The batch as a whole failed. The message says how."""


@dataclass(frozen=True)
class Batch:
    """A command whose output is compared. The invocation's timeout is for one trial."""

    invocation: Invocation
    files: Sequence[str] = ()
    """Gitignore-style patterns for the files to read after each trial."""

    def run(self, version: Version, trials: Sequence[Trial], seconds: float, stall: float = 0) -> list[Observation]:
        """Run the trials in order, and start no more of them after `seconds`. Raises NotRun.

        With `stall`, which is how long a trial usually takes, the command is paused now and then.
        """
        timeout = self.invocation.timeout
        if stall:
            timeout += stall + _SECONDS_OF_STALLS
        files = {**self.invocation.files, "driver.py": _DRIVER.read_bytes()}
        planned = []
        for number, trial in enumerate(trials):
            file = None
            if trial.content is not None:
                file = f"input-{number}"
                files[file] = trial.content
            variables = {} if trial.seed is None else {"RAMET_SEED": str(trial.seed)}
            planned.append({"variables": variables, "file": file, "name": trial.name})
        plan = {"trials": planned, "timeout": timeout, "seconds": seconds, "stall": stall, "files": self._regexes()}
        files["plan.json"] = json.dumps(plan).encode()
        whole = seconds + timeout + _SECONDS_TO_SAVE
        execution = version.run(replace(self.invocation, command=self._command(), timeout=whole, files=files))
        try:
            results = _RESULTS.validate_python(json.loads(execution.files.get("results.json", b"")))
        except (ValidationError, ValueError):
            results = []
        if not results:
            raise NotRun(f"the command {execution.finished.describe()}")
        return [_observation(result, execution.files) for result in results[: len(trials)]]

    def once(self, version: Version, trial: Trial, stall: float = 0) -> Observation:
        return self.run(version, [trial], 0, stall)[0]

    def _command(self) -> str:
        # Outside Ramet's virtual environment, which the sandbox may hide. Another node may have it elsewhere.
        python = shlex.quote(str(Path(sys.executable).resolve()))
        choose = f'own={python}; [ -x "$own" ] || own=python3'
        return f'{choose}; exec "$own" -I -S "$RAMET_EXCHANGE/driver.py" {shlex.quote(self.invocation.command)}'

    def _regexes(self) -> list[tuple[bool, str]]:
        patterns = GitIgnoreSpec.from_lines(self.files).patterns
        return [(bool(pattern.include), pattern.regex.pattern) for pattern in patterns if pattern.regex]


def _observation(result: _Result, saved: Mapping[str, bytes]) -> Observation:
    outputs = {path: saved.get(name or "") for path, name in result.outputs.items()}
    return Observation(result.status, result.seconds, outputs)
