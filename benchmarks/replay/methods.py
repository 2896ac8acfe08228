"""The two searches. Each gets a folder with the older release, and leaves what it delivers there."""

import json
import shutil
import time
from functools import partial
from pathlib import Path

from benchmarks.replay.definitions import PROPOSALS, apply_edits
from benchmarks.replay.projects import HERE, MEASURE, PYTHON, Project, output, shell

CONFIG = """\
goal = "Make the workload faster and keep the library's behaviour."

[evaluator]
format = "time"
command = {measure}
check = {check}
guide = "{guide}"

[behaviour]
keep = {keep}

[scope]
edit = ["src/**"]

[[seats]]
kind = "command"
name = "replay"
command = {seat}
attempts = 1
network = false

[budget]
proposals = {proposals}
evaluations = {evaluations}

[search]
seed = {seed}
"""


def with_ramet(
    guide: str, keep: bool, project: Project, folder: Path, proposals: list[dict], evaluations: int, seed: int
) -> dict:
    """`ramet run` with its default search. The result is the branch that it proves, or else no change.

    `keep` is `behaviour.keep`. A newer release also changes behaviour on purpose, so with it less gain is available.
    """
    shutil.copy(HERE / "definitions.py", folder / "seat.py")
    (folder / PROPOSALS).write_text(json.dumps(proposals))
    commands = {"measure": MEASURE, "check": project.check, "seat": f"{PYTHON} seat.py"}
    quoted = {name: json.dumps(command) for name, command in commands.items()}
    budget = {"proposals": len(proposals), "evaluations": evaluations}
    config = CONFIG.format(**quoted, **budget, guide=guide, keep=json.dumps(keep), seed=seed)
    (folder / "ramet.toml").write_text(config)
    output("git init && git add . && git -c user.name=replay -c user.email=replay@localhost commit -m old", folder)
    output(f"{PYTHON} -m ramet run > ../{folder.name}.log 2>&1", folder)
    status = json.loads(output(f"{PYTHON} -m ramet status --json", folder))
    if status["verdict"] == "improved":
        output(f"git checkout {status['branch']}", folder)
    return {"verdict": status["verdict"], "evaluations": status["spent"]["evaluations"], "guide": status["guide"]}


def keep_if_better(project: Project, folder: Path, proposals: list[dict], evaluations: int, seed: int) -> dict:
    """Run each proposal and the best version so far in turns, and keep the faster on average. Nothing is proven."""
    candidate = folder.with_name(f"{folder.name}-candidate")
    kept = []
    used = 0
    for number, proposal in enumerate(proposals):
        shutil.rmtree(candidate, ignore_errors=True)
        shutil.copytree(folder, candidate)
        apply_edits(candidate, proposal["edits"])
        if shell(project.check, candidate).returncode:
            continue
        pairs = (evaluations - used) // (len(proposals) - number) // 2
        used += 2 * pairs
        seconds = {folder: 0.0, candidate: 0.0}
        for pair in range(pairs):
            for side in (folder, candidate) if (pair + seed) % 2 else (candidate, folder):
                seconds[side] += _seconds(side)
        if seconds[candidate] < seconds[folder]:
            apply_edits(folder, proposal["edits"])
            kept.append(number)
    return {"kept": kept, "evaluations": used}


def _seconds(folder: Path) -> float:
    start = time.perf_counter()
    failed = shell(MEASURE, folder).returncode
    return float("inf") if failed else time.perf_counter() - start


METHODS = {
    "default": partial(with_ramet, "auto", False),
    "unguided": partial(with_ramet, "none", False),
    "guarded": partial(with_ramet, "auto", True),
    "keep-if-better": keep_if_better,
}
