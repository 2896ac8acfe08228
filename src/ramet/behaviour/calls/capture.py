"""Running one of the user's commands with the recorder in each Python that it starts."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from ramet.behaviour.program import Invocation, Version
from ramet.behaviour.python_hook import with_python_hook
from ramet.workspace.runtime.startup.ramet_calls.steps import Step

_PROLOGUE = 'export RAMET_CALLS_ROOT="$(pwd -P)" RAMET_CALLS=record\n'


@dataclass(frozen=True)
class Call:
    """One recorded step, with what is needed to put it into a case."""

    step: Step
    site: str
    """Where in the callers' code it was made."""
    weight: int
    """How many calls from that place it stands for."""
    private: bool
    mutates: bool


@dataclass
class Process:
    """What the recorder wrote in one process."""

    python: str = ""
    path: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    hints: dict[str, dict[str, Any]] = field(default_factory=dict)
    raised: set[tuple[str, str]] = field(default_factory=set)
    not_copied: Counter[tuple[str, str]] = field(default_factory=Counter)


def capture(
    baseline: Version,
    command: str,
    editable: Collection[str],
    private: Collection[str],
    *,
    is_workload: bool,
    timeout: float,
) -> list[Process]:
    """The calls that a command makes. If it fails or runs out of time, those that it made until then."""
    # A test of a private helper does not make the helper part of what callers rely on.
    job = {"editable": list(editable), "private": list(private), "private_calls": is_workload}
    files = {"job.json": json.dumps(job).encode()}
    execution = baseline.run(with_python_hook(Invocation(_PROLOGUE + command, timeout, files=files)))
    # The recorder sees only what its own process opens. A script may pass private data on, as with `< data.txt`.
    is_private = any(is_workload or PurePosixPath(path).name in command for path in private)
    logs = [data for name, data in sorted(execution.files.items()) if name.startswith("calls-")]
    return [_read(data, is_private) for data in logs]


def json_lines(data: bytes) -> Iterator[dict[str, Any]]:
    """The lines that are whole. A process may have been ended in the middle of one."""
    for line in data.splitlines():
        try:
            yield json.loads(line)
        except (ValueError, RecursionError):
            continue


def _read(data: bytes, is_private: bool) -> Process:
    process = Process()
    for line in json_lines(data):
        if "step" in line:
            private = is_private or line["private"]
            process.calls.append(Call(line["step"], line["site"], line["weight"], private, line.get("mutates", False)))
            if "raised" in line:
                process.raised.add((line["step"]["subject"], line["raised"]))
        elif "names" in line:
            process.read.update(line["names"])
        elif "hints" in line:
            process.hints[line["subject"]] = line["hints"]
        elif "not_copied" in line:
            process.not_copied[line["subject"], line["not_copied"]] += 1
        else:
            process.python = line["python"]
            process.path = line["path"]
    return process
