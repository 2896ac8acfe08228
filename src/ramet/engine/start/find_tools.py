"""The part of preflight that finds out which programs and Python packages the evaluator has, for the briefs."""

import re
import shlex
from dataclasses import dataclass, replace

from ramet.briefing.findings import includes_prose
from ramet.engine.steps.job import Job
from ramet.engine.steps.runner import StepRunner
from ramet.evaluation.evaluator import evaluator_program
from ramet.records.proof import Calibration, Tools
from ramet.records.steps import Answer
from ramet.workspace.processes.shell import words_of

_SECONDS = 30
_LIST_PROGRAMS = """
echo "cores $(nproc || getconf _NPROCESSORS_ONLN)"
for name in python3 node deno bun gcc g++ clang clang++ gfortran nvcc make cmake ninja cargo go java dotnet \\
    ruby php julia Rscript perf valgrind; do
    command -v $name > /dev/null && echo "program $name"
done
"""
# It reads folder names, since parsing every package's metadata takes ten times as long.
_LIST_PACKAGES = """
import os, sys
print("python %d.%d" % sys.version_info[:2])
found = []
for folder in filter(os.path.isdir, sys.path):
    for entry in os.listdir(folder):
        name, kind = os.path.splitext(entry)
        if kind in (".dist-info", ".egg-info"):
            record = os.path.join(folder, entry, "RECORD")
            found.append((-os.path.getsize(record) if os.path.isfile(record) else 0, name))
for _, name in sorted(found):
    print("package", *name.split("-")[:2])
"""


@dataclass(frozen=True)
class ListTools:
    """Look around in the evaluator's sandbox, after `setup` and with the cores of a measurement."""

    tree: str

    def carry_out(self, job: Job, key: str) -> Answer:
        machine = job.machine
        script = _LIST_PROGRAMS
        whole = job.files.private.added_to(self.tree)
        with job.hold_lease(), machine.measuring_pool.lend(whole) as workspace:
            job.set_up(workspace, whole)
            workspace.reset(whole, job.files.baseline.commit)
            if "python" in job.files.languages:
                script += _python_command(job.config.evaluator.command)
            spec = job.launch_spec(key, workspace, _SECONDS)
            spec = replace(spec, cores=machine.lease.current.cores, sees_private=False)
            finished = machine.launcher.run(evaluator_program(job.config.evaluator, script), spec, job.cancel)
        return Answer(finished.stdout.decode(errors="replace"))


def _python_command(command: str) -> str:
    """Shell that lists the packages of the Python that the evaluator's command runs, as far as its words show that."""
    words = words_of(command)
    choices = ["python3"]
    if {"uv", "poetry", "pdm"}.intersection(words):
        choices.insert(0, ".venv/bin/python")
    else:
        named = [word for word in words if re.fullmatch(r"(.*/)?(python|pypy)[\d.]*", word)]
        beside = [f"{word.rpartition('/')[0]}/python" for word in words if re.search(r"bin/[^/]+$", word)]
        choices = [*named, *beside, *choices]
    # -I leaves the project's own folder off the path, and with it any private package.
    run = f'command -v "$python" > /dev/null && exec "$python" -I -c {shlex.quote(_LIST_PACKAGES)}'
    return f"for python in {shlex.join(choices)}; do {run}; done"


def with_tools(runner: StepRunner, calibration: Calibration) -> Calibration:
    if not runner.config.skill and all(includes_prose([path]) for path in runner.files.editable):
        return calibration
    listing = runner.run_step("tools", ListTools(runner.files.baseline.tree)).text

    def listed(kind: str, pattern: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(re.findall(rf"^{kind} ({pattern})$", listing, re.MULTILINE)))

    tools = Tools(
        cores=int(next(iter(listed("cores", r"\d+")), 0)),
        programs=listed("program", r"[\w+]+"),
        python=next(iter(listed("python", r"[\d.]+")), ""),
        packages=listed("package", r"[\w.+! ]{1,80}"),
    )
    return replace(calibration, tools=tools)
