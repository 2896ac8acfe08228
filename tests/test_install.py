"""The package as a user gets it, outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parent.parent


def test_the_release_of_skills_ref_whose_module_has_another_name_is_ruled_out():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    (needed,) = [each for each in map(Requirement, listed) if each.name == "skills-ref"]
    assert "0.1.0" not in needed.specifier


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(project, source):
    copy, home = project.folder / "copy", project.folder / "venv"
    shutil.copytree(CHECKOUT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "ramet"]):
        project.git(*words, cwd=copy)

    def run(*command):
        done = subprocess.run(command, env=project.env, cwd=project.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # The new environment borrows the dependencies, so that the test needs no registry.
    venv.create(home)
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    what = f"git+{copy.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
        what = next((copy / "dist").glob("*.whl"))
    python = home / "bin/python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-compile",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        what,
    )
    shutil.rmtree(copy)

    assert run(python, "-c", "import ramet; print(ramet.__file__)").startswith(str(packages))
    assert all((packages / "ramet/demo" / name).exists() for name in ("ramet.toml", ".gitignore", "tests"))
    project.simple()
    assert "Improved" in run(home / "bin/ramet", "run")
