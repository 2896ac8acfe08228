"""The projects whose releases are replayed, and the commands that check and measure them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
PYTHON = shlex.quote(sys.executable)
# With -B no method gains from bytecode that an earlier run left.
_VARIABLES = "PYTHONPATH=src PYTHONHASHSEED=0"
_WORKLOAD = f"{PYTHON} -B workload.py"
MEASURE = f"{_VARIABLES} {_WORKLOAD}"
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -B -m pytest -qx --assert=plain --tb=no -p no:cacheprovider"


@dataclass(frozen=True)
class Project:
    """Two releases of a package, a workload, and the tests of the older release that serve as `check`."""

    name: str
    old: str
    new: str
    workload: str
    tests: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    """Tests that are slow, or that the newer release fails because it changed the behaviour on purpose."""

    @property
    def check(self) -> str:
        return self._pytest(*(f"tests/test_{name}.py" for name in self.tests))

    def _pytest(self, *arguments: str) -> str:
        if self.skipped:
            arguments += ("-k", f"not ({' or '.join(self.skipped)})")
        return f"{_VARIABLES} {PYTEST} {shlex.join(arguments)}"

    def first_failure(self, folder: Path) -> str | None:
        """The command that runs the workload or else the first failing test. None if nothing fails."""
        if shell(MEASURE, folder).returncode:
            return MEASURE
        tests = shell(self.check, folder)
        if failed := re.search(r"^FAILED (tests/[\w.:]+)", tests.stdout, re.MULTILINE):
            return self._pytest(failed[1])
        return self.check if tests.returncode else None

    def fetch(self, version: str, folder: Path) -> None:
        """Make `folder` hold a release's package under `src`, its tests and the workload."""
        with tempfile.TemporaryDirectory() as scratch:
            release = download_sdist(self.name, version, Path(scratch))
            source = release / "src" if (release / "src").is_dir() else release
            shutil.copytree(source / self.name, folder / "src" / self.name)
            shutil.copytree(release / "tests", folder / "tests", ignore=shutil.ignore_patterns("toml-test"))
        shutil.copy(HERE / "workloads" / self.workload, folder / "workload.py")
        (folder / "pytest.ini").touch()


PROJECTS = [
    Project(
        "packaging",
        "25.0",
        "26.0",
        "resolve_versions.py",
        tests=("markers", "utils", "structures"),
        skipped=("test_parses_valid", "test_prefers_pep440", "test_falls_back_to_python"),
    ),
    Project(
        "tomlkit",
        "0.15.0",
        "0.15.1",
        "edit_toml.py",
        tests=("api", "build", "items", "parser", "toml_document", "utils", "write"),
        skipped=("kwargs13",),
    ),
    Project("humanize", "4.15.0", "4.16.0", "describe_amounts.py", tests=("filesize", "lists", "number")),
    Project("sqlparse", "0.5.5", "0.6.0", "format_sql.py", tests=("format", "grouping", "parse", "split", "tokenize")),
]


def download_sdist(name: str, version: str, scratch: Path) -> Path:
    """Unpack a release from PyPI in an empty folder, and return its top."""
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", name]
    subprocess.run([*download, "--dest", scratch, f"{name}=={version}"], check=True)
    return unpack(scratch)


def unpack(scratch: Path) -> Path:
    """Unpack the one archive in a folder, and return its top."""
    with tarfile.open(next(scratch.glob("*gz"))) as archive:
        archive.extractall(scratch, filter="data")
    return next(path for path in scratch.iterdir() if path.is_dir())


def shell(command: str, folder: Path) -> subprocess.CompletedProcess:
    """Run a command with no variable of the caller's but PATH.

    It gets a session of its own, as Ramet's commands do. Linux shares the cores by session, so the noise is alike.
    """
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "LANG": "C.UTF-8"}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, start_new_session=True
    )


def output(command: str, folder: Path) -> str:
    """Run a command that must succeed, and return what it printed."""
    done = shell(command, folder)
    if done.returncode:
        raise RuntimeError(f"{command} failed in {folder}:\n{done.stdout}{done.stderr}")
    return done.stdout


def count_instructions(folder: Path) -> int:
    """The instructions that the workload takes, which do not depend on the machine's load."""
    valgrind = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null --log-fd=1"
    with tempfile.TemporaryDirectory() as scratch:  # the length of the folder's path changes the count
        copy = Path(scratch, "project")
        shutil.copytree(folder / "src", copy / "src")
        shutil.copy(folder / "workload.py", copy)
        report = output(f"{_VARIABLES} {valgrind} {_WORKLOAD}", copy)
    return int(re.search(r"I\s+refs:\s+([\d,]+)", report)[1].replace(",", ""))
