"""`init` and then `run`, with no edit of the config, on a suite of each real benchmark tool."""

import os
import shlex
import shutil
import tomllib

import pytest

from support.benchmark_projects import SAMPLES, TOOLS, programs_for
from support.project import needs_sandbox

pytestmark = [
    needs_sandbox,
    pytest.mark.skipif(not (TOOLS / "installed").exists(), reason="the tools are missing: run .ci/install-harnesses"),
]

PROVEN = ("criterion", "google-benchmark")
"""The proof is the same for every tool, so only the two quickest pay for one."""


@pytest.mark.parametrize("format", SAMPLES)
def test_init_finds_the_suite_and_a_gain_in_it_is_found(project, format):
    sample = SAMPLES[format]
    if missing := [program for program in sample.programs if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")
    for profiler in ("perf", "valgrind"):  # they have tests of their own, and would double the cost of these
        (project.notes / profiler).symlink_to(shutil.which("false"))
    project.env["PATH"] = os.pathsep.join([str(project.notes), str(programs_for(format)), project.env["PATH"]])
    project.commit(sample.files)
    seat = f"command:sed -i {shlex.quote(sample.edit)} {sample.source}"

    doctor = project.ramet("init", "--goal", "Make it faster.", "--seat", seat, "--json").json
    config = tomllib.loads(project.read("ramet.toml"))
    assert (config["evaluator"]["format"], config["scope"]["protect"]) == (format, sample.protected)
    assert list(doctor["benchmarks"]) == sample.benchmarks
    assert 1e-5 < doctor["benchmarks"][sample.benchmarks[0]] < 1  # any other unit is off by a thousand or more

    proof = [] if format in PROVEN else ["--no-proof"]
    result = project.run("--proposals", 1, "--workers", 1, "--evaluations", 140, *proof)
    assert [change["state"] for change in result["changes"]] == ["kept"] and result["sandbox"]["enabled"]
    if format in PROVEN:
        assert result["verdict"] == "improved" and list(result["proof"]["benchmarks"]) == sample.benchmarks
        assert project.git("diff", "--name-only", "main", result["branch"]) == sample.source
    assert project.git("status", "--porcelain") == "?? ramet.toml"
