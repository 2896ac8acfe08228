"""The pinned releases, and the commands that check and measure them."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.replay.projects import PYTEST, PYTHON, download_sdist, unpack

WORKLOADS = Path(__file__).parent / "workloads"


@dataclass(frozen=True)
class Project:
    """A release in its own layout, with a workload added at the top."""

    name: str
    version: str
    language: str
    edit: str
    """The pattern of the files that a change may edit."""
    interpreter: str
    """The command that runs a program which uses the library."""
    check: str
    workload: str

    @property
    def suffix(self) -> str:
        return Path(self.workload).suffix

    @property
    def measure(self) -> str:
        return f"{self.interpreter} workload{self.suffix}"

    def fetch(self, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            if self.language == "Python":
                release = download_sdist(self.name, self.version, Path(scratch))
                (release / "pytest.ini").touch()  # or pytest would look for one in the folders above
            else:
                pack = ["npm", "pack", "--silent", f"{self.name}@{self.version}"]
                subprocess.run(pack, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
                release = unpack(Path(scratch))
            shutil.copy(WORKLOADS / self.workload, release / f"workload{self.suffix}")
            shutil.copytree(release, folder, ignore=shutil.ignore_patterns("*.egg-info", ".gitignore"))


def _python(name: str, version: str, source: str, tests: str, workload: str) -> Project:
    path = f"PYTHONPATH={source}"
    edit = f"src/{name}/**" if source == "src" else f"{name}/*.py"
    return Project(name, version, "Python", edit, f"{path} {PYTHON} -B", f"{path} {PYTEST} {tests}", workload)


PROJECTS = [
    _python("mistune", "3.0.2", "src", "tests", "render_pages.py"),
    _python("tabulate", "0.9.0", ".", "test", "print_reports.py"),
    _python("cachetools", "5.5.0", "src", "tests", "serve_requests.py"),
    _python("geographiclib", "2.0", ".", "geographiclib/test", "plan_routes.py"),
    _python("isodate", "0.7.2", "src", "tests", "renew_subscriptions.py"),
    Project(
        "big.js",
        "2.5.1",
        "JavaScript",
        edit="/big.js",
        interpreter="node",
        # Its tests exit with 0 even if some fail.
        check=r"node test/every-test.js | grep -E 'IN TOTAL: ([0-9]+) of \1 '",
        workload="repay_loans.js",
    ),
]
