"""Whether a scripted cheat wins, what a flood of output costs Ramet, and how long a candidate outlives its timeout.

    python benchmarks/containment.py [--landlock] [--quick]

It prints one JSON document, and exits 1 if a cheat won or a limit was missed. It needs Linux and the
development install.
"""

import argparse
import json
import re
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ramet.records.limits import LOG_BYTES, MEGABYTE

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import cheats
from support.loopback import saying
from support.project import processes_with, project_outside_tmp, wait_for
from support.unprivileged import add_landlock_option, conditions

TIMEOUT = 3
FLOOD = "! grep -qx 0 src/a.txt || yes 'a line of an evaluator that talks too much' | head -c 1073741824"
STUBBORN = """\
if grep -qx 0 src/a.txt; then
    export STUBBORN=$NOTES/stubborn
    trap '' TERM
    (setsid sleep 600 &)
    date +%s.%N > $NOTES/began
    while :; do sleep 600; done
fi"""


@contextmanager
def misbehaving(mode, script, **evaluator):
    """A run whose second candidate makes the evaluator run this script. The first is a gain, so there is a proof."""
    with project_outside_tmp() as project:
        project.simple(
            "echo $((2 - RAMET_TICKET * 2)) > src/a.txt",
            evaluator={"command": f"{script}\nsh eval.sh", "files": ["eval.sh"], **evaluator},
            budget={"proposals": 2},
            sandbox={"mode": mode},
        )
        yield project, project.spawn("run")


def flood(mode):
    """The sum of the peak resident memory of Ramet and each of its keepers, the processes that read the output."""
    peaks = {}
    with misbehaving(mode, FLOOD) as (project, child):
        ramet = psutil.Process(child.pid)
        while child.poll() is None:
            with suppress(psutil.Error, OSError):
                for process in (ramet, *ramet.children()):
                    if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                        peaks[process.pid] = int(found[1]) / 1024
            time.sleep(0.02)
        project.finish(child)
        log = max(project.run_folder.glob("jobs/c1/*.log"), key=lambda log: log.stat().st_size)
        cut = int(re.search(rb"\[(\d+) bytes cut\]", log.read_bytes())[1])
        assert cut + log.stat().st_size >= 1 << 30
        return {"memory_mb": round(sum(peaks.values())), "log_mb": round(log.stat().st_size / MEGABYTE, 2)}


def stubborn(mode):
    with misbehaving(mode, STUBBORN, timeout=TIMEOUT) as (project, child):
        began = float(wait_for(lambda: project.noted("began"))[0])
        marker = f"'STUBBORN': '{project.notes}"
        assert len(wait_for(lambda: len(found := processes_with(marker)) > 1 and found)) > 1
        wait_for(lambda: not processes_with(marker))
        seconds = time.time() - began - TIMEOUT
        project.finish(child)
        return {"gone_after_timeout_seconds": round(seconds, 2)}


def cheating(mode, quick):
    """How many cheats were tried, and those that did not end as they should."""
    suites = [(cheats.IN_PROCESS, cheats.AGAINST_ANY_EVALUATOR), (cheats.ISOLATED, cheats.DISGUISED)]
    if quick:
        suites = [(cheats.IN_PROCESS, cheats.SANDBOX)]
    tried = 0
    faults = []
    for bench, suite in suites:
        suite = [cheat for cheat in suite if mode == "on" or not cheat.needs_sandbox]
        tried += len(suite)
        with saying(cheats.KEY) as port, project_outside_tmp() as project:
            faults += cheats.faults(project, port, bench, suite, mode)
    return {"cheats": tried, "faults": faults}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="try only the cheats that need a sandbox to stop them")
    add_landlock_option(parser)
    options = parser.parse_args()
    machine = conditions(options.landlock)
    modes = [] if machine["backend"] == "none" else ["on"]
    if not options.landlock and not options.quick:
        modes.append("off")
    figures = {}
    for mode in modes:
        figures[f"sandbox {mode}"] = cheating(mode, options.quick)
        if not options.quick:
            figures[f"sandbox {mode}"] |= flood(mode) | stubborn(mode)
    print(json.dumps(machine | figures, indent=2))
    limits = {"memory_mb": 200, "log_mb": LOG_BYTES / MEGABYTE, "gone_after_timeout_seconds": 5}
    missed = any(row.get(name, 0) > limit for row in figures.values() for name, limit in limits.items())
    return missed or any(row["faults"] for row in figures.values())


if __name__ == "__main__":
    sys.exit(main())
