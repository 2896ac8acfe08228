"""The same search as a whole `ramet run`, with git, processes, trim and proof."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit

from benchmarks.exploration.in_process import search_settings
from benchmarks.exploration.landscapes import PROPOSALS


def delivered(problem, strategy, *, merges):
    """The score that is proven and delivered, or else the baseline's."""
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch, "project")
        _write_project(top, problem, strategy, merges)
        env = {"PATH": os.environ["PATH"], "HOME": scratch}

        def run(*command):
            done = subprocess.run(command, cwd=top, env=env, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(done.stderr[-2000:])
            return done.stdout

        run("git", "init", "-q", "-b", "main")
        run("git", "add", ".")
        run("git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "commit", "-qm", "Start")
        result = json.loads(run(sys.executable, "-m", "ramet", "run", "--json"))
    return result["objectives"]["score"]["value" if result["verdict"] == "improved" else "baseline"]


def _write_project(top, problem, strategy, merges):
    (top / "bits").mkdir(parents=True)
    for name in ("project.py", "landscapes.py"):
        shutil.copy(Path(__file__).with_name(name), top)
    start = problem.as_text(frozenset())
    for number, part in enumerate(start if merges else [start]):
        (top / "bits" / f"{number:02}.txt").write_text(f"{part}\n")
    command = f"{sys.executable} -BS project.py {{}} {problem.landscape} {problem.most_flips} {problem.seed}"
    config = {
        "goal": "Raise the score.",
        "evaluator": {"command": command.format("evaluate"), "format": "json"},
        "scope": {"edit": ["bits/**"]},
        "seats": [{"name": "blind", "kind": "command", "command": command.format("seat"), "attempts": 1}],
        "budget": {"proposals": PROPOSALS},
        "search": search_settings(problem, strategy),
        "sandbox": {"mode": "off"},
    }
    (top / "ramet.toml").write_text(tomlkit.dumps(config))
