"""Small gains on the real wall clock: `ramet run` with default settings and a scripted seat.

The program wraps text with the standard library's `textwrap`, in 16 stages. A stage that wraps its text twice, to no
purpose, adds about 3% to the time. Each scenario is a list of proposals, which the seat makes in a random order.
The scenario that starts a second process needs two idle cores. docs/results.md has the figures.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """\
import os, textwrap, time

def setting(name):
    with open(f"src/{name}") as file:
        return int(file.read())

def stages(numbers):
    for number in numbers:
        text = " ".join(f"word{n * number % 977}," for n in range(100)) * 7
        for _ in range(setting("rounds") * setting(f"stage{number}")):
            textwrap.fill(text, 30)

time.sleep(setting("sleep") / 1000)
if setting("processes") == 1:
    stages(range(16))
elif os.fork():
    stages(range(0, 16, 2))
    os.wait()
else:
    stages(range(1, 16, 2))
"""
CONFIG = """\
goal = "Make it faster."
[evaluator]
format = "time"
command = {command}
guide = "{guide}"
[scope]
edit = ["src/**"]
[[seats]]
kind = "command"
command = 'eval "$(sed -n "$((RAMET_TICKET + 1))p" proposals)"'
attempts = 1
[budget]
proposals = {proposals}
[search]
seed = {seed}
"""
START = {f"stage{number}": 2 if number < 8 else 1 for number in range(16)} | {"sleep": 0, "processes": 1, "rounds": 1}
LOSSES = {f"stage{number}": 2 for number in range(8, 16)}
TWO_LOSSES = {"stage8": 2, "stage9": 2}
SCENARIOS = {  # what differs at the start, the gains and the losses
    "eight-and-eight": ({}, {f"stage{number}": 1 for number in range(8)}, LOSSES),
    "parallelise": ({"rounds": 5}, {"processes": 2}, TWO_LOSSES),  # a shorter program gains nothing from a fork
    "remove-a-sleep": ({"sleep": 15}, {"sleep": 0}, TWO_LOSSES),
}


def shell(command, folder):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, check=True
    ).stdout


def run(scenario, guide, seed, folder):
    """Returns the run's status, and how many gains and losses it delivered."""
    start, gains, losses = SCENARIOS[scenario]
    proposals = [f"echo {value} > src/{name}\n" for name, value in (gains | losses).items()]
    random.Random(seed).shuffle(proposals)
    python = shlex.quote(sys.executable)
    command = json.dumps(f"{python} -S program.py")
    (folder / "src").mkdir()
    for name, value in (START | start).items():
        (folder / "src" / name).write_text(f"{value}\n")
    (folder / "program.py").write_text(PROGRAM)
    (folder / "proposals").write_text("".join(proposals))
    (folder / "ramet.toml").write_text(CONFIG.format(command=command, guide=guide, proposals=len(proposals), seed=seed))
    shell("git init && git add . && git -c user.name=bench -c user.email=bench@localhost commit -m start", folder)
    status = json.loads(shell(f"{python} -m ramet run --json", folder))
    changed = []
    if status["verdict"] == "improved":
        changed = shell(f"git diff --name-only --relative=src HEAD {status['branch']}", folder).split()
    return status, len(gains.keys() & changed), len(losses.keys() & changed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), help=", ".join(SCENARIOS))
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--guide", default="auto", choices=("auto", "instructions", "cpu", "none"))
    options = parser.parse_args()
    print("| Scenario | Seed | Guide | Verdict | Gains | Losses | Evaluations | Minutes | Load |\n" + "|---" * 9 + "|")
    for scenario in options.scenarios:
        for seed in range(options.runs):
            with tempfile.TemporaryDirectory() as folder:
                status, gains, losses = run(scenario, options.guide, seed, Path(folder))
            spent = status["spent"]
            cells = [scenario, seed, status["guide"] or "none", status["verdict"], gains, losses, spent["evaluations"]]
            cells += [f"{spent['minutes']:.1f}", f"{os.getloadavg()[0]:.1f}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
