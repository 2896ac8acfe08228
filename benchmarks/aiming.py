"""How many proposals the embedded seat needs for a gain, with aiming and memory on and off.

Each file in tasks/ has four short functions, one of them slow, and below them the workload that is timed.
"""

import argparse
import json
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import tomlkit

from ramet.journal.home import Home

TASKS = sorted((Path(__file__).parent / "tasks").glob("*.py"))
GAIN = 2.0
"""How many times faster counts as a gain."""

BENCH = """\
import json, os, random, time
from workload import run
began = time.process_time()
run(random.Random(0), 10)
json.dump({"seconds": time.process_time() - began}, open(os.environ["RAMET_RESULT"], "w"))
"""
CHECK = """\
import random, original, workload
for size in (1, 2, 3):
    assert workload.run(random.Random(size), size) == original.run(random.Random(size), size)
"""


def create(folder: Path, task: Path, seed: int, proposals: int, *, on: bool) -> None:
    library, _, workload = task.read_text().partition("# workload\n")
    python = shlex.quote(sys.executable)
    config = {
        "goal": "Make the workload faster and keep its results.",
        "evaluator": {"command": f"{python} bench.py", "check": f"{python} check.py", "timeout": 10},
        "objectives": [{"name": "seconds", "direction": "min", "min_gain": 0.4}],
        "scope": {"edit": ["library.py"]},
        "seats": [{"kind": "embedded", "samples": 4}],
        "budget": {"proposals": proposals},
        "search": {"workers": 1, "seed": seed, "aim": on, "memory": on},
    }
    files = {"library.py": library.rstrip() + "\n", "workload.py": f"from library import *\n\n\n{workload}"}
    files |= {
        "original.py": task.read_text(),
        "bench.py": BENCH,
        "check.py": CHECK,
        "ramet.toml": tomlkit.dumps(config),
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)


def proposals_to_gain(folder: Path) -> int | None:
    """None if the budget ends first."""
    command, home = [sys.executable, "-m", "ramet", "run"], Home(folder)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run:
        while True:
            time.sleep(0.5)
            ended, state = run.poll() is not None, home.runs()[-1].state() if home.runs() else None
            members = list(state.lineage.population.values()) if state else []
            gained = [c for c in members if c.metrics["seconds"] * GAIN <= members[0].metrics["seconds"]]
            if gained or (state and state.search_end):
                run.send_signal(signal.SIGINT)
                return (gained[0].ticket or 0) + 1 if gained else None
            if ended:
                raise SystemExit(f"Ramet ended with status {run.returncode} in {folder}")


def report(rows: list[dict], proposals: int) -> None:
    print(f"A miss (-) counts as {proposals + 1} in the mean.\n\n| Task | On | Off |\n|---|---|---|")
    for task in dict.fromkeys(row["task"] for row in rows):
        cells = (" ".join(str(r["count"] or "-") for r in rows if (r["task"], r["on"]) == (task, on)) for on in (1, 0))
        print(f"| {task} | {' | '.join(cells)} |")
    for on in (True, False):
        counts = [row["count"] for row in rows if row["on"] == on]
        mean = fmean(count or proposals + 1 for count in counts)
        print(f"{'On' if on else 'Off'}: {sum(map(bool, counts))} of {len(counts)} reached the gain; mean {mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--proposals", type=int, default=3)
    parser.add_argument("--results", type=Path, required=True, help="a JSONL file; runs already in it are kept")
    options = parser.parse_args()
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text().splitlines()]
    for seed, task, on in ((s, t, on) for s in range(options.seeds) for t in TASKS for on in (True, False)):
        row = {"task": task.stem, "seed": seed, "on": on}
        if not any(row.items() <= done.items() for done in rows):
            with tempfile.TemporaryDirectory(prefix="ramet-aiming-") as folder:
                create(Path(folder), task, seed, options.proposals, on=on)
                rows.append(row | {"count": proposals_to_gain(Path(folder))})
            with options.results.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
    report(rows, options.proposals)


if __name__ == "__main__":
    main()
