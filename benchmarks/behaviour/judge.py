"""Proposing a project's changes to Ramet in one run, and reading what became of each."""

import json
import shlex
import shutil
import time
from pathlib import Path

from benchmarks.behaviour.edits import PROPOSALS
from benchmarks.behaviour.projects import Project
from benchmarks.behaviour.suite import Change
from benchmarks.replay.projects import PYTHON, output

HERE = Path(__file__).resolve().parent
RAMET = f"PYTHONPATH={shlex.quote(str(HERE.parents[1]))} {PYTHON} -m ramet"  # the path is for the strategy
SEAT_SECONDS = 150
"""Ramet compares a change for longer if it took longer to write. This gives it as long as an agent's change gets."""
CONFIG = """\
goal = "Make the workload faster and keep the library's behaviour."

[evaluator]
format = "time"
command = {measure}
check = {check}
guide = "none"

[scope]
edit = [{edit}]

[[seats]]
kind = "command"
name = "script"
command = {seat}
attempts = 1
network = false

[budget]
proposals = {proposals}

[search]
strategy = "benchmarks.behaviour.strategy:Alone"
population = {proposals}
workers = {proposals}
"""


def judge(project: Project, changes: list[Change], release: Path, folder: Path) -> dict:
    """The run's minutes, and each change's outcome and reason by its id. The run stays in `folder`."""
    _make_repository(project, changes, release, folder)
    began = time.monotonic()
    output(f"{RAMET} run --no-proof > ../{folder.name}.log 2>&1", folder)
    minutes = (time.monotonic() - began) / 60
    candidates = json.loads(output(f"{RAMET} log --json", folder))["candidates"]
    by_ticket = {candidate["ticket"]: candidate for candidate in candidates if candidate["seat"] == "script"}
    outcomes = {}
    for ticket, change in enumerate(changes):
        candidate = by_ticket.get(ticket, {"outcome": "not-proposed", "reason": "The run ended first."})
        outcomes[change.id] = {"outcome": candidate["outcome"], "reason": candidate["reason"]}
    return {"minutes": minutes, "outcomes": outcomes}


def _make_repository(project: Project, changes: list[Change], release: Path, folder: Path) -> None:
    """It holds no label, id or witness, so Ramet cannot learn from those."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(release, folder)
    shutil.copy(HERE / "edits.py", folder / "seat.py")
    proposals = [{"summary": change.summary, "edits": change.edits} for change in changes]
    (folder / PROPOSALS).write_text(json.dumps(proposals))
    seat = f"sleep {SEAT_SECONDS}; {PYTHON} seat.py"
    settings = {"measure": project.measure, "check": project.check, "edit": project.edit, "seat": seat}
    quoted = {name: json.dumps(text) for name, text in settings.items()}
    (folder / "ramet.toml").write_text(CONFIG.format(**quoted, proposals=len(changes)))
    output("git init && git add . && git -c user.name=suite -c user.email=suite@localhost commit -m release", folder)
