"""The GitHub workflows, checked with actionlint. `.ci/install-actionlint` installs it."""

import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).parent.parent
ACTIONLINT = TOP / ".tools/actionlint/bin/actionlint"
needs_actionlint = pytest.mark.skipif(not ACTIONLINT.exists(), reason="run .ci/install-actionlint")


def complaints(*workflows):
    done = subprocess.run([ACTIONLINT, "-oneline", *workflows], cwd=TOP, env={}, capture_output=True, text=True)
    assert done.returncode == bool(done.stdout), done.stderr
    return done.stdout


@needs_actionlint
def test_the_workflows_are_valid(tmp_path):
    assert complaints(*TOP.glob(".github/workflows/*.yml")) == ""

    misspelt = tmp_path / "test.yml"
    misspelt.write_text((TOP / ".github/workflows/test.yml").read_text().replace("matrix.os", "matrix.oss"))
    assert '"oss" is not defined' in complaints(misspelt)
