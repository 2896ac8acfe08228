"""Confirming that the changes are what their labels say, as far as running them can."""

import shutil
from pathlib import Path

from benchmarks.behaviour.edits import apply_edits
from benchmarks.behaviour.projects import Project
from benchmarks.behaviour.suite import Change
from benchmarks.replay.projects import shell


def find_fault(project: Project, change: Change, release: Path) -> str | None:
    """Why the change does not belong in the suite, or None."""
    trial = release.with_name("trial")
    shutil.rmtree(trial, ignore_errors=True)
    shutil.copytree(release, trial)
    before = _run_witness(project, change, trial)
    if before and before[0]:
        return "its witness fails on the release"
    if before != _run_witness(project, change, trial):
        return "its witness does not repeat its output"
    apply_edits(trial, change.edits)
    for name, command in (("check", project.check), ("workload", project.measure)):
        done = shell(command, trial)
        if done.returncode:
            return f"the {name} fails: {(done.stdout + done.stderr).strip()[-300:]}"
    if change.label == "wrong" and before == _run_witness(project, change, trial):
        return "its witness shows no difference"
    return None


def _run_witness(project: Project, change: Change, folder: Path) -> tuple[int, str] | None:
    """The witness's exit status and output. None if the change has none."""
    if change.witness is None:
        return None
    (folder / f"witness{project.suffix}").write_text(change.witness)
    done = shell(f"{project.interpreter} witness{project.suffix}", folder)
    return done.returncode, done.stdout
