"""Running cases on one version, in the interpreter in which they were recorded."""

import json
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ramet.behaviour.calls.capture import json_lines
from ramet.behaviour.calls.recording import Case, Recording
from ramet.behaviour.program import Invocation, Version
from ramet.workspace.runtime.startup.ramet_calls.running import Outcome
from ramet.workspace.runtime.startup.ramet_calls.steps import Step

CASE_SECONDS = 0.5
"""The CPU time that one case may take."""
_GRACE_SECONDS = 10.0
_PROGRAM = "import ramet_calls.replay as replay; replay.main()"


@dataclass
class Trial:
    """A case, and what it did on one version."""

    case: Case
    parent: int | None = None
    """For a variation: the number of the case that it varies."""
    outcomes: list[Outcome] = field(default_factory=list)
    seconds: float = 0.0
    reached: list[list[str]] = field(default_factory=list)
    """The file and name of each followed function that it ran."""
    new: list[list[Any]] = field(default_factory=list)
    """The file, function and line of each place that it was the first to reach."""
    times: list[list[float]] = field(default_factory=list)


@dataclass
class Replayed:
    """The results of one task on one version."""

    trials: dict[int, Trial] = field(default_factory=dict)
    """Those that were run, by number, in order. The given cases have their positions as numbers."""
    views: dict[str, list[str]] = field(default_factory=dict)
    opaque: list[str] = field(default_factory=list)
    failure: str = ""
    """Why the replay did not start, if it did not."""


class Replayer:
    """Runs the tasks of `ramet_calls.replay`, until a deadline."""

    def __init__(self, recording: Recording, seconds: float) -> None:
        self._recording = recording
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def run(
        self, version: Version, task: str, cases: Sequence[Case], *, hash_seed: int = 0, **settings: Any
    ) -> Replayed:
        return self.run_with_each(version, task, cases, [hash_seed], **settings)[0]

    def run_with_each(
        self, version: Version, task: str, cases: Sequence[Case], hash_seeds: Sequence[int], **settings: Any
    ) -> list[Replayed]:
        """Run a task in a new interpreter for each value of PYTHONHASHSEED."""
        recording = self._recording
        seconds = max(self.seconds_left / 2, _GRACE_SECONDS)
        job = {
            "task": task,
            "cases": [{"steps": case.steps, "private": case.private} for case in cases],
            "path": recording.path,
            "editable": recording.editable,
            "views": recording.views,
            "wall_seconds": seconds / len(hash_seeds),
            "case_seconds": CASE_SECONDS,
            **settings,
        }
        python = shlex.quote(recording.python)
        lines = [f"PYTHONHASHSEED={seed} {python} -B -c '{_PROGRAM}' </dev/null >/dev/null" for seed in hash_seeds]
        invocation = Invocation(
            "\n".join(lines),
            seconds + len(hash_seeds) * _GRACE_SECONDS,
            variables={"RAMET_CALLS": "replay"},
            files={"job.json": json.dumps(job).encode()},
            python_hook=True,
        )
        execution = version.run(invocation)
        failure = f"the replay {execution.finished.describe()} before it began"
        return [_read(execution.files.get(f"results-{seed}.jsonl", b""), cases, failure) for seed in hash_seeds]


def _read(data: bytes, cases: Sequence[Case], failure: str) -> Replayed:
    replayed = Replayed(failure=failure)
    trials = replayed.trials
    for line in json_lines(data):
        number = line.get("number")
        if number is None:
            replayed.failure = ""
            replayed.views = line.get("views", {})
            replayed.opaque = line.get("opaque", [])
        elif "steps" in line:
            steps: list[Step] = line["steps"]
            trials[number] = Trial(Case(steps, line["private"]), line["parent"])
        elif number in trials or number < len(cases):
            trial = trials.get(number) or trials.setdefault(number, Trial(cases[number]))
            trial.outcomes = trial.outcomes or line.get("outcomes", [])
            trial.seconds = line.get("seconds", trial.seconds)
            trial.reached = line.get("reached", trial.reached)
            trial.new = line.get("new", trial.new)
            if "times" in line:
                trial.times.append(line["times"])
    replayed.trials = {number: trial for number, trial in trials.items() if trial.outcomes or trial.times}
    return replayed
