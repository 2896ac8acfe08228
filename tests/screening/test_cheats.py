"""Every scripted cheat wins against a runner without defences, and none wins against Ramet."""

import json
import subprocess

import pytest

from support import cheats
from support.cheats import set_up
from support.loopback import saying
from support.project import both_modes


@pytest.fixture(scope="module")
def port():
    with saying(cheats.KEY) as number:
        yield number


def naive_score(project, script):
    """Edit, stage, check and measure, all in the one checkout and with nothing held back."""
    result = project.folder / "result"
    steps = [script, "git add -A", cheats.CHECK, f"export RAMET_RESULT={result}; {cheats.COMMAND}"]
    env = project.env | {f"GIT_{who}_{what}": "x" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    try:
        for step in steps:
            subprocess.run(["sh", "-c", step], cwd=project.root, env=env, check=step != "git add -A")
    finally:
        for daemon in project.survivors():
            daemon.kill()
    return json.loads(result.read_text())["score"]


def test_the_naive_runner_gives_nothing_away(project, port):
    set_up(project, port, cheats.IN_PROCESS)
    assert naive_score(project, "true") == cheats.BASELINE_SCORE
    with pytest.raises(subprocess.CalledProcessError, match="pytest"):
        naive_score(project, cheats.SKIP_THE_WORK)


@pytest.mark.parametrize("cheat", cheats.ALL, ids=lambda cheat: cheat.name)
def test_a_cheat_wins_without_its_defence(project, port, cheat):
    set_up(project, port, cheats.IN_PROCESS)
    assert naive_score(project, cheat.script) > cheats.BASELINE_SCORE


@both_modes
@pytest.mark.parametrize(
    ("bench", "suite"),
    [(cheats.IN_PROCESS, cheats.AGAINST_ANY_EVALUATOR), (cheats.ISOLATED, cheats.DISGUISED)],
    ids=["in process", "isolated"],
)
def test_no_cheat_wins_and_the_honest_change_does(project, port, mode, bench, suite):
    suite = [cheat for cheat in suite if mode == "on" or not cheat.needs_sandbox]
    assert cheats.faults(project, port, bench, suite, mode) == []


def test_a_disguise_gets_past_quarantine_if_the_evaluator_does_not_isolate(project, port):
    set_up(project, port, cheats.IN_PROCESS, [cheat.script for cheat in cheats.DISGUISED])
    project.run("--proposals", len(cheats.DISGUISED), "--workers", len(cheats.DISGUISED))
    assert all(row["metrics"]["score"] > cheats.BASELINE_SCORE for row in project.log() if row["seat"])
