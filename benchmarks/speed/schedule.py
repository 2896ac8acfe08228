"""The order in which the trials run."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from benchmarks.speed.repository import template
from benchmarks.speed.results import Results, Sample, Trial
from benchmarks.speed.rows import Row
from benchmarks.speed.trial import run_trial


def interleave(rows: list[Row], repeats: int) -> list[Trial]:
    """Each repeat covers every row, and starts each with another tool, so that drift favours none."""
    trials = []
    for repeat in range(repeats):
        for row in rows:
            first = repeat % len(row.runs)
            trials += [Trial(tool, work, repeat) for tool, work in row.runs[first:] + row.runs[:first]]
    return list(dict.fromkeys(trials))


def run_all(trials: list[Trial], results: Results, keep: Path | None, overlap: bool) -> None:
    together = [trial for trial in trials if overlap and _mostly_waits(trial)]
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        scratch = Path(name)
        if together:
            template(together[0].work, scratch / "templates")  # before several threads ask for it
            with ThreadPoolExecutor(len(together)) as pool:
                for future in as_completed([pool.submit(run_trial, trial, scratch, keep) for trial in together]):
                    _record(future.result(), results)
        for trial in trials:
            if trial not in together:
                _record(run_trial(trial, scratch, keep), results)


def _mostly_waits(trial: Trial) -> bool:
    """These two wait for the slowest agent of each generation, and so leave the processor almost idle."""
    return trial.tool in ("helix", "gepa") and trial.work.agent_median_seconds > 0


def _record(sample: Sample, results: Results) -> None:
    results.add(sample)
    trial, seconds = sample.trial, sample.figures["seconds"]
    print(f"Repeat {trial.repeat + 1}: {trial.tool}, {trial.work}: {seconds:.1f} s", file=sys.stderr)
    for fault in sample.faults:
        print(f"  FAILED: {fault}", file=sys.stderr)
