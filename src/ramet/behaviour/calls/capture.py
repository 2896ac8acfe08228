"""Running one of the user's commands with the recorder in each Python that it starts."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from ramet.behaviour.program import Invocation, Version
from ramet.workspace.runtime.startup.ramet_calls.steps import Step

_PYTHON = r"(?:python|pypy)[\d.]*"
_FLAGS = re.compile(rf"""(\b{_PYTHON}["']?)((?:[ \t]+-[bBdEIOPqsSuv]+(?=\s))+)""")
_NAMES = "python python3 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 pytest py.test"

# A script or Makefile may set PYTHONPATH too. These stand first on PATH, and put the hook back.
_SHIM = b"""\
#!/bin/sh
program=$(PATH=$RAMET_CALLS_PATH command -v "${0##*/}")
case ${0##*/}:$1 in python*:-[IES]) shift;; esac
case :$PYTHONPATH: in *:"$RAMET_CALLS_HOOK":*) ;; *) export PYTHONPATH="$RAMET_CALLS_HOOK:$PYTHONPATH";; esac
exec "$program" "$@"
"""
_PROLOGUE = f"""\
export RAMET_CALLS_ROOT="$(pwd -P)" RAMET_CALLS_HOOK="$PYTHONPATH" RAMET_CALLS_PATH="$PATH" RAMET_CALLS=record
mkdir "$RAMET_EXCHANGE/bin" && chmod +x "$RAMET_EXCHANGE/shim"
for name in {_NAMES}; do
  if command -v $name >/dev/null; then ln -s ../shim "$RAMET_EXCHANGE/bin/$name"; fi
done
if [ -x "$RAMET_EXCHANGE/shim" ]; then PATH="$RAMET_EXCHANGE/bin:$PATH"; fi
"""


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
    files = {"job.json": json.dumps(job).encode(), "shim": _SHIM}
    execution = baseline.run(Invocation(_PROLOGUE + _keeping_the_hook(command), timeout, files=files, python_hook=True))
    # The shell may read a private file for the program, as in `< data.txt`.
    is_private = any(os.path.basename(path.rstrip("/")) in command for path in private)  # noqa: PTH119
    logs = [data for name, data in sorted(execution.files.items()) if name.startswith("calls-")]
    return [_read(data, is_private) for data in logs]


def _keeping_the_hook(command: str) -> str:
    """The command, without the ways in which it would keep Python from loading the hook."""

    def without_isolation(match: re.Match[str]) -> str:
        flags = re.sub(r"[-IES\s]", "", match[2])
        return f"{match[1]} -{flags}" if flags else match[1]

    command = _FLAGS.sub(without_isolation, command)
    return re.sub(r"\bPYTHONPATH=", 'PYTHONPATH="$RAMET_CALLS_HOOK":', command)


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
