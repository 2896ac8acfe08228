"""Counting the instructions that a command executes, with the processor's counters or else with valgrind."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from ramet.evaluation.meters.base import Meter, rounded
from ramet.records import limits
from ramet.records.measurement import BadResult
from ramet.records.process import Finished, Program
from ramet.workspace.files import read_regular

_FOLDER = "counts"
_STEADY = {"PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0", "OMP_WAIT_POLICY": "passive"}
"""These remove the usual causes of differences between two counts: random hash seeds, and threads that spin."""
_SAVED_BEFORE = ("fork", "vfork", "clone", "posix_spawn*", "execve")
"""A child inherits its parent's count and `exec` loses it, so callgrind saves and clears it before these calls."""
_PERF = "perf stat -x, -e instructions:u"
HAS_COUNTERS = f"{_PERF} true 2>&1 | grep -q '^[1-9]'"
"""A shell command that succeeds if `perf` can read the processor's counters."""
# The choice is made inside the sandbox, which may forbid counters that work outside it.
# perf exits with 0 if a signal ends its child, so a shell in between turns the signal into a status.
_SCRIPT = """\
if {has_counters}; then
    exec {perf} -o {report} -- /bin/sh -c '"$@"; exit $?' sh "$@"
fi
command -v valgrind > /dev/null && exec valgrind {options} "$@"
echo 'Counting instructions needs valgrind, or perf on a machine with hardware counters. Install one of them.' >&2
exit 127
"""
_PERF_COUNT = re.compile(rb"^(\d+),[^,]*,[^,]*instructions", re.MULTILINE)
_VALGRIND_COUNT = re.compile(rb"^(?:summary|totals): (\d+)$", re.MULTILINE)


class Instructions(Meter):
    """The instructions that all processes execute outside the kernel."""

    objective = "instructions"
    _digits = 4
    _tool = "callgrind"
    _tool_options: tuple[str, ...] = (*(f"--dump-before={call}" for call in _SAVED_BEFORE), "--dump-line=no")

    def wrap(self, program: Program, scratch: Path) -> Program:
        folder = scratch / _FOLDER
        folder.mkdir(exist_ok=True)
        prefix = str(folder).replace("%", "%%")
        options = [f"--tool={self._tool}", *self._tool_options, "--trace-children=yes", "--vgdb=no", "--quiet"]
        options += [f"--log-file={prefix}/log.%p", f"--{self._tool}-out-file={prefix}/count.%p"]
        report = shlex.quote(str(folder / "perf"))
        script = _SCRIPT.format(has_counters=HAS_COUNTERS, perf=_PERF, report=report, options=shlex.join(options))
        return replace(program, argv=("/bin/sh", "-c", script, "sh", *program.argv), env={**program.env, **_STEADY})

    def read(self, finished: Finished, scratch: Path) -> float:
        folder = scratch / _FOLDER
        if report := read_regular(folder / "perf", limits.RESULT_BYTES):
            # A processor with two kinds of core has a line for each.
            total = sum(map(int, _PERF_COUNT.findall(report)))
        else:
            total = _valgrind_total(folder)
        if not total:
            raise BadResult("no instructions were counted")
        return rounded(total, self._digits)


class QuickInstructions(Instructions):
    """The count that guides a search. With valgrind it takes half as long, but counts the work before a fork twice."""

    _digits = 6
    _tool = "cachegrind"
    _tool_options = ("--cache-sim=no",)


def _valgrind_total(folder: Path) -> int:
    counts = {}
    for path in folder.glob("count.*"):
        if found := _VALGRIND_COUNT.findall(read_regular(path, limits.RESULT_BYTES) or b""):
            counts[path.name] = int(found[-1])
    # Each process starts a log, and writes its count only when it ends.
    if any(f"count{log.suffix}" not in counts for log in folder.glob("log.*")):
        raise BadResult(
            "a process was killed or left running, so its instructions were not counted; "
            "the command must wait for the processes that it starts"
        )
    return sum(counts.values())
