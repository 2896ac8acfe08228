"""Runs that a released Ramet stored. Each archive is a whole repository, with what its commands printed beside it."""

import json
import tarfile
from pathlib import Path

import pytest

from ramet.journal.log import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"


def assert_holds(now, then):
    """Keys may have been added since."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_opens_whole_and_goes_on(project, version):
    with tarfile.open(FIXTURES / f"format-{version}.tar.gz") as archive:
        archive.extractall(project.root, filter="data")
    printed = json.loads((FIXTURES / f"format-{version}.json").read_text())
    for command, document in printed.items():
        assert_holds(project.ramet(command, "--json").json, document)
    dimension = printed["status"]["dimensions"]["left"]["run"]
    assert "Raise left." in project.ramet("show", "c0", "--json", "--run", dimension).json["prompt"]

    project.write({"seat.sh": "not the run's copy"})
    result = project.resume("--proposals", "6")
    assert (result["verdict"], result["spent"]["proposals"]) == ("improved", 6)
    assert "Keep going." in project.prompt("c3")
