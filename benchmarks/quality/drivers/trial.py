"""Running model-written code in a scratch copy of a project, with no environment and with limits."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 20
# No limit on CPU time: under one, Linux counts that time in whole ticks, and fast code takes 0 s.
_LIMITED = 'ulimit -v 2000000; exec "$@"'


class TrialError(Exception):
    """The code crashed, hung or gave wrong results."""


def run_script(project: Path, library: str, script: str, **variables: str) -> dict:
    """What the script wrote as its result, if anything."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, result = shutil.copytree(project, Path(scratch, "project")), Path(scratch, "result.json")
        (copy / "library.py").write_text(library)
        try:
            ended = subprocess.run(
                ["/bin/sh", "-c", _LIMITED, "sh", sys.executable, "-S", script],
                cwd=copy,
                env={"HOME": scratch, "RAMET_RESULT": str(result), **variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TrialError("It took too long.") from None
        if ended.returncode:
            raise TrialError(ended.stderr.strip().rpartition("\n")[2][:300] or "It crashed.")
        return json.loads(result.read_text()) if result.exists() else {}


def speed(project: Path, library: str) -> tuple[float, str]:
    """The peers' evaluator: workloads a second, or 0 and the reason. It runs the two scripts that Ramet runs."""
    try:
        run_script(project, library, "check.py")
        seconds = run_script(project, library, "bench.py").get("seconds")
    except TrialError as error:
        return 0.0, str(error)
    return (1 / seconds, "") if seconds else (0.0, "The workload did not run.")
