"""Which of the user's variables a command gets, and what is said of the others."""

import os
import shutil
import sys

import pytest

from ramet.config.load import build_config
from ramet.evaluation.lease import divide_machine
from ramet.records.errors import SetupError

INDEX = "https://me:open-sesame@mirror.invalid/simple"
HARMLESS = {"OMP_NUM_THREADS": "3", "CUDA_HOME": "/opt/cuda", "SDKROOT": "/sdk", "NIX_CFLAGS_COMPILE": "-O1"}
WITH_NETWORK = {"GOPROXY": "https://mirror.invalid/go", "ALL_PROXY": "socks5://proxy.invalid"}
DROPPED = {"HF_TOKEN": "hf-value", "TORCH_LOGS": "logs-value", "DATASET": "data-value", "EDITOR": "editor-value"}
USERS = HARMLESS | WITH_NETWORK | DROPPED | {"PIP_INDEX_URL": INDEX, "CUDA_VISIBLE_DEVICES": "5,3"}


def seen_by(project, name):
    return dict(line.partition("=")[::2] for line in project.noted(name))


def test_each_command_gets_the_harmless_ones_and_only_setup_gets_a_login(project):
    evaluator = {"setup": "env | tee $NOTES/setup", "command": "env > $NOTES/evaluator; sh eval.sh", "devices": [1]}
    project.simple("env > $NOTES/seat; echo 2 > src/a.txt", evaluator=evaluator)
    project.run("--no-proof", env=USERS)
    setup, evaluator, seat = (seen_by(project, name) for name in ("setup", "evaluator", "seat"))

    def of_the_users(seen):
        return {name: value for name, value in seen.items() if name in USERS}

    assert of_the_users(evaluator) == HARMLESS | {"CUDA_VISIBLE_DEVICES": "3"}
    assert of_the_users(seat) == HARMLESS | WITH_NETWORK | {"CUDA_VISIBLE_DEVICES": ""}
    assert setup["PIP_INDEX_URL"] == INDEX
    logs = "".join(log.read_text() for log in project.run_folder.rglob("*.log"))
    assert "https://[secret]@mirror.invalid" in logs and "open-sesame" not in logs
    assert "CUDA_VISIBLE_DEVICES shows only 1" in project.ramet("run", env={"CUDA_VISIBLE_DEVICES": "5"}, code=2).err


def test_doctor_names_the_dropped_ones_that_may_matter(project):
    project.simple(evaluator={"command": 'echo "$DATASET$CUDA_VISIBLE_DEVICES" > $NOTES/seen; sh eval.sh'})
    said = project.ramet("doctor", env=USERS).out
    assert "not passed on: DATASET, HF_TOKEN, TORCH_LOGS." in said and "-value" not in said
    assert project.noted("seen") == ["5,3"]


def test_a_long_temporary_folder_still_has_room_for_a_socket(project):
    tmp = project.folder / ("t" * 60)
    tmp.mkdir()
    manager = f"{sys.executable} -c 'import multiprocessing; multiprocessing.Manager()'"
    project.simple(evaluator={"check": f"{manager} && echo $TMPDIR > $NOTES/tmp"}, sandbox={"mode": "off"})
    project.ramet("doctor", env={"TMPDIR": tmp})
    (link,) = project.noted("tmp")
    assert len(link) < 56 and not os.path.lexists(link)


def test_too_old_a_git_is_refused_by_name(project):
    project.simple()
    git = project.notes / "git"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.27.0;; *) exec {shutil.which("git")} "$@";; esac'
    )
    git.chmod(0o755)
    project.env["PATH"] = f"{project.notes}{os.pathsep}{project.env['PATH']}"
    assert "needs git 2.31 or later, and this is 2.27" in project.refused()


def test_cores_are_refused_plainly_on_a_system_that_cannot_assign_them(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    tables = {"goal": "g", "scope": {"edit": ["a"]}, "seats": [{"kind": "command", "command": "true"}]}
    config = build_config(tables | {"evaluator": {"command": "true", "cores": 1}}, {}, "test")
    with pytest.raises(SetupError, match="this system cannot keep a program on chosen cores"):
        divide_machine(config, measures_here=True)
