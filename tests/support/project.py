"""A throwaway repository, driven through the real `ramet` command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
import pytest
import tomlkit

from ramet.workspace.sandbox.landlock import Landlock
from support.warm_start import Forked

COLD = ("env",)

# The score is the sum of the numbers in src/*.txt. Lines that start with "#" are idle.
SUM_EVALUATOR = """\
total=$(cat src/*.txt | awk '/^#/ {next} /^-?[0-9.]+$/ {s += $1; next} NF {bad = 1} END {print bad ? "NaN" : s + 0}')
echo "{\\"score\\": $total}" > "$RAMET_RESULT"
"""


@cache
def has_sandbox():
    probe = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(probe, capture_output=True).returncode == 0


needs_sandbox = pytest.mark.skipif(not has_sandbox(), reason="bubblewrap is missing or cannot run here")
needs_landlock = pytest.mark.skipif(bool(Landlock().why_unavailable()), reason="the kernel has no Landlock")
both_modes = pytest.mark.parametrize("mode", [pytest.param("on", marks=needs_sandbox), "off"])


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def by_ticket(*scripts):
    """A seat command that runs the nth script for ticket n, and nothing for later tickets."""
    arms = "".join(f"{number}) {script}\n;;\n" for number, script in enumerate(scripts))
    return f"case $RAMET_TICKET in\n{arms}esac"


def saying(summary, script):
    """A seat command that runs the script and gives this summary."""
    return f"{script}; printf '%s\\n' {shlex.quote(json.dumps({'summary': summary}))}"


def await_note(name):
    """Shell that waits until a file of this name is in the notes folder."""
    return f'until [ -e "$NOTES/{name}" ]; do sleep 0.02; done'


def processes_with(marker):
    """The live processes whose command line or environment holds the marker."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE and marker in f"{process.cmdline()} {process.environ()}":
                found.append(process)
    return found


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, folder, scratch):
        self.folder = folder
        self.root = self.cwd = folder / "repo"
        self.home = folder / "home"
        self.notes = folder / "notes"
        """Seats and evaluators can write here, as $NOTES, to tell a test what happened."""
        for path in (self.root, self.home, self.notes):
            path.mkdir()
        programs = [Path(sys.executable).parent, *(Path(p).parent for p in map(shutil.which, ("git", "bwrap")) if p)]
        self.env = {
            "PATH": os.pathsep.join([*map(str, programs), "/usr/local/bin", "/usr/bin", "/bin"]),
            "HOME": str(self.home),
            "TMPDIR": str(scratch),
            "LANG": "C.UTF-8",
            "NOTES": str(self.notes),
        }
        self.children = []
        self.git("init", "-q", "-b", "main")

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def read(self, name):
        return (self.root / name).read_text()

    def noted(self, name):
        """The lines of a file in the notes folder."""
        path = self.notes / name
        return path.read_text().splitlines() if path.exists() else []

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", *arguments]
        done = subprocess.run(command, cwd=cwd or self.root, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").rstrip("\n")

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work")

    def configure(self, seat="true", *, path="ramet.toml", **tables):
        """Write a config for the sum evaluator, with these tables laid over it. None removes a key.

        `seat` is a command seat's script, or its settings. Pass `seats` for several.
        """
        reach = {"env": ["NOTES"], "writable": [str(self.notes)]}
        config = {
            "goal": "Raise the score.",
            "evaluator": {"command": "sh eval.sh", **reach},
            "scope": {"edit": ["src/**"]},
            "budget": {"proposals": 1},
            "search": {"workers": 1},
            "proof": {"pairs": 7},
        }
        seats = [{"command": s} if isinstance(s, str) else s for s in tables.pop("seats", [seat])]
        tables["seats"] = [
            s if "kind" in s else {"name": f"seat{n}", "kind": "command", "attempts": 1, **reach, **s}
            for n, s in enumerate(seats)
        ]
        for name, table in tables.items():
            merged = {**config.get(name, {}), **table} if isinstance(table, dict) else table
            config[name] = {k: v for k, v in merged.items() if v is not None} if isinstance(table, dict) else table
        self.write({path: tomlkit.dumps(config).encode()})

    def simple(self, seat="echo 2 > src/a.txt", files=None, **tables):
        """Commit a project whose score is the sum of the numbers in src/*.txt, 1 at the start."""
        self.configure(seat, **tables)
        self.commit({"eval.sh": SUM_EVALUATOR, "src/a.txt": "1\n", **(files or {})})

    def ramet(self, *arguments, code=0, cwd=None, env=None, prefix=()):
        """Run a command to its end. `code=None` accepts any exit status."""
        return self.finish(self.spawn(*arguments, cwd=cwd, env=env, prefix=prefix), code)

    def spawn(self, *arguments, cwd=None, env=None, prefix=()):
        """A `prefix` such as COLD, or a variable that Python reads at its start, gets a new interpreter."""
        number, variables = len(self.children), {name: str(value) for name, value in (self.env | (env or {})).items()}
        streams = (self.folder / f"out{number}", self.folder / f"err{number}")
        if not prefix and not any(name.startswith(("PYTHON", "LC_")) for name in variables):
            self.children.append(Forked([*map(str, arguments)], cwd or self.cwd, variables, *streams))
            return self.children[-1]
        with streams[0].open("w") as out, streams[1].open("w") as err:
            child = subprocess.Popen(
                [*prefix, sys.executable, "-P", "-m", "ramet", *map(str, arguments)],
                cwd=cwd or self.cwd,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.children.append(child)
        return child

    def finish(self, child, code=0):
        child.wait(600)
        number = self.children.index(child)
        streams = ((self.folder / f"{name}{number}").read_text(errors="replace") for name in ("out", "err"))
        ran = Ran(child.returncode, *streams)
        assert code is None or ran.code == code, f"exit {ran.code}\n{ran.out}\n{ran.err}"
        assert ran.code == 1 or "Traceback (most recent call last):\n  File" not in ran.err.partition("error: ")[0]
        return ran

    def run(self, *arguments, **options):
        return self.ramet("run", "--json", *arguments, **options).json

    def resume(self, *arguments, **options):
        return self.ramet("resume", "--json", *arguments, **options).json

    def status(self):
        return self.ramet("status", "--json").json

    def log(self):
        return self.ramet("log", "--json").json["candidates"]

    def rows(self):
        return {row["id"]: row for row in self.log()}

    def outcomes(self):
        return {row["id"]: row["outcome"] for row in self.log()}

    def show(self, id):
        return self.ramet("show", id, "--json").json

    def refused(self, *arguments):
        """The message of a command that must end with exit 2, a cause and a fix."""
        ran = self.ramet(*arguments or ["run"], code=2)
        assert "error: " in ran.err and "fix: " in ran.err, ran.err
        return ran.err

    @property
    def run_folder(self):
        return max((self.root / ".ramet/runs").iterdir())

    def prompt(self, id, attempt=0):
        return (self.run_folder / "jobs" / id / f"attempt-{attempt}" / "prompt.md").read_text()

    def survivors(self):
        """Whatever is still alive of the processes that Ramet started here."""
        return processes_with(str(self.home))

    def end_children(self):
        for child in self.children:
            if child.poll() is None:
                child.send_signal(signal.SIGKILL)
                child.wait()


@contextmanager
def shared_project(folder):
    """A project for a fixture that several tests use."""
    with tempfile.TemporaryDirectory(prefix="ramet-test-", ignore_cleanup_errors=True) as scratch:
        project = Project(folder, scratch)
        try:
            yield project
        finally:
            project.end_children()


@contextmanager
def project_outside_tmp():
    """A project where users keep theirs. A repository in /tmp would keep Landlock from opening /tmp to programs."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(folder).resolve(), scratch)
        try:
            yield project
        finally:
            project.end_children()
