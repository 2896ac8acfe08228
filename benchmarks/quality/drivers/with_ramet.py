"""Ramet with its default search, and a seat whose every call is a proposal of its own."""

import shlex
import subprocess
import sys
import urllib.request

from assignment import Answer, Assignment
from trial import SECONDS

import ramet
from ramet.records.errors import SeatsFailing


def count_embedded_samples(job: Assignment) -> None:
    """The embedded seat runs the model itself, so it draws on the run's calls before each sample."""
    from ramet.seats.embedded.runtime import Runtime

    write = Runtime.write

    def counted(*arguments: object) -> list:
        try:
            urllib.request.urlopen(f"{job.url}/spend", b"{}").close()
        except OSError:
            return []
        return write(*arguments)

    Runtime.write = counted


def git(job: Assignment, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=job.project, check=True, capture_output=True, text=True).stdout


def search(job: Assignment, kind: str) -> Answer:
    if kind == "embedded":
        count_embedded_samples(job)
        seat = {"kind": "embedded", "samples": 1, "temperature": job.temperature, "threads": 1}
    else:
        seat = {"kind": "model", "model": "served", "base_url": job.url, "max_turns": 1, "idle_timeout": 3600}
        seat["small"] = kind == "small"
    python = shlex.quote(sys.executable)
    settings = {
        "goal": job.goal,
        "evaluator": {"command": f"{python} bench.py", "check": f"{python} check.py", "timeout": SECONDS},
        "objectives": [{"name": "seconds", "direction": "min"}],
        "scope": {"edit": ["library.py"]},
        "seats": [seat | {"attempts": 1, "timeout": 3600}],
        "budget": {"proposals": job.calls},
        "search": {"workers": 1, "seed": job.seed},
    }
    git(job, "init")
    try:
        status = ramet.run(job.project, settings=settings).status()
    except SeatsFailing:  # No reply could be applied, so Ramet delivers nothing.
        return Answer(job.library, 1.0)
    if status["verdict"] != "improved":
        return Answer(job.library, 1.0)
    seconds = status["objectives"]["seconds"]
    return Answer(git(job, "show", f"{status['branch']}:library.py"), seconds["baseline"] / seconds["value"])


if __name__ == "__main__":
    assignment = Assignment.read()
    assignment.hand_in(search(assignment, sys.argv[1]))
