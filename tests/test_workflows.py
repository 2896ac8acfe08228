"""The GitHub workflows, checked with actionlint. `.ci/install-actionlint` installs it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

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


@needs_actionlint
def test_the_action_and_its_example_workflows_are_valid(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], env={"PATH": os.environ["PATH"]}, check=True)
    shutil.copy(TOP / "action.yml", tmp_path)
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    for example in TOP.glob("docs/workflows/*.yml"):  # the inputs are checked only if the action is local
        (workflows / example.name).write_text(example.read_text().replace("OWNER/ramet@main", "./"))
    # actionlint reads no steps of an action, so they are checked as those of a workflow.
    action = yaml.safe_load((TOP / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    outputs = {name: output["value"] for name, output in action["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": action["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    assert complaints(*workflows.iterdir()) == ""

    search = workflows / "search.yml"
    search.write_text(search.read_text().replace("usd:", "dollars:"))
    assert '"dollars" is not defined' in complaints(search)
