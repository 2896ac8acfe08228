"""Finding pytest-benchmark and pyperf suites."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from ramet.setup.folder import Folder
from ramet.setup.sources import TESTS
from ramet.setup.suites.suite import Suite

_TAKES_THE_FIXTURE = re.compile(r"def \w+\((?:[^()]*,)?\s*benchmark(?:_weave)?\s*[,:)]")
_CALLS_THE_FIXTURE = re.compile(r"\bbenchmark(\.pedantic|\.weave|_weave)?\(|@benchmark\b")
_MAKES_A_RUNNER = re.compile(r"\bpyperf\.Runner\(|from pyperf import [^\n]*\bRunner\b")
_PYTEST_CONFIGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")

# Rounds of a millisecond keep the report small, since it lists every round.
_SHORT_PYTEST_PASS = "--benchmark-min-time=0.001 --benchmark-max-time=0.1 --benchmark-min-rounds=3"
_SHORT_PYPERF_PASS = "--processes 1 --values 5 --warmups 1 --min-time 0.01"


def pytest_benchmark(folder: Folder, modules: Sequence[str], python: str, check: str | None) -> Iterator[Suite]:
    """`python` is the command that starts the project's Python, and `check` the one that runs its tests."""
    files = [name for name in modules if _may_hold_tests(name) and _uses_fixture(folder.text(name))]
    if not files:
        return
    options = "\n".join(re.findall(r"addopts.*(?:\n[ \t].*)*", "\n".join(map(folder.text, _PYTEST_CONFIGS))))
    command = f"{python} -m pytest -q {shlex.join(files)} --benchmark-only {_SHORT_PYTEST_PASS}"
    if "--benchmark-disable" in options:
        command += " --benchmark-enable"
    if "--cov" in options:
        command += " --no-cov"
    if re.search(r"""["'\s=](-n|--numprocesses)""", options):  # pytest-xdist turns benchmarks off
        command += " -n 0"
    stages = {}
    if check and "-m pytest" in check:
        stages["check"] = f"{check} --benchmark-disable"  # each runs once, for the sake of its assertions
    lacks = None if folder.python_has("pytest_benchmark") else "pytest-benchmark"
    yield Suite("pytest-benchmark", f"{command} --benchmark-json=$RAMET_RESULT", files, stages, lacks)


def pyperf(folder: Folder, modules: Sequence[str], start: Callable[[str], str]) -> Iterator[Suite]:
    """`start` gives the command that runs a script."""
    files = [name for name in modules if _MAKES_A_RUNNER.search(folder.text(name))]
    if not files:
        return
    # pyperf's workers get no variables of their parent's unless it is told to copy them.
    runs = [f"{start(name)} --quiet --copy-env {_SHORT_PYPERF_PASS} --output $RAMET_RESULT" for name in files]
    command = runs[0]
    if len(files) > 1:
        reports = [shlex.quote(name.removesuffix(".py").replace("/", ".")) for name in files]
        # A line for each script makes it easy to leave one out, and the echo shows which one was slow or failed.
        lines = (
            f"echo Running {shlex.quote(name)}; {run}/{report}.json"
            for name, run, report in zip(files, runs, reports, strict=True)
        )
        command = "\n".join(["set -e; mkdir $RAMET_RESULT", *lines, ""])
    yield Suite("pyperf", command, files, lacks=None if folder.python_has("pyperf") else "pyperf")


def _may_hold_tests(name: str) -> bool:
    return (name in TESTS or "bench" in name.lower() or "perf" in name.lower()) and not name.endswith("conftest.py")


def _uses_fixture(code: str) -> bool:
    return bool(_TAKES_THE_FIXTURE.search(code) and _CALLS_THE_FIXTURE.search(code))
