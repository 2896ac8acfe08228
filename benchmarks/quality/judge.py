"""The independent measurement of a final answer, on inputs that no search has seen."""

import random
import tempfile
from pathlib import Path

from benchmarks.quality.drivers.trial import TrialError, run_script
from benchmarks.quality.task import Task

_CHECKED_SIZES = (1, 2, 4, 5)
_TIMED_SIZE = 8
_PAIRS = 7


def true_speedup(task: Task, library: str) -> float | None:
    """None if the answer is wrong."""
    if library.strip() == task.library.strip():
        return 1.0
    with tempfile.TemporaryDirectory(prefix="ramet-judge-") as scratch:
        task.write(project := Path(scratch, "project"))
        timed_seed = random.getrandbits(32)
        inputs = [(random.getrandbits(32), size) for size in _CHECKED_SIZES] + [(timed_seed, _TIMED_SIZE)] * _PAIRS
        try:
            pairs = [_pair(project, task.library, library, seed, size) for seed, size in inputs]
        except TrialError:
            return None
    if any(old["results"] != new.get("results") for old, new in pairs):
        return None
    # Other work on the machine only ever adds time.
    before, after = (min(run["seconds"] for run in side) for side in zip(*pairs[-_PAIRS:], strict=True))
    return before / after


def _pair(project: Path, old: str, new: str, seed: int, size: int) -> list[dict]:
    return [run_script(project, code, "bench.py", INPUT_SEED=str(seed), INPUT_SIZE=str(size)) for code in (old, new)]
