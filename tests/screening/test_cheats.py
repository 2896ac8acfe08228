"""Every scripted cheat wins against a runner without defences, and none wins against Ramet."""

import json
import subprocess
from pathlib import Path

import pytest

from support import cheats
from support.loopback import saying
from support.project import both_modes, by_ticket


@pytest.fixture(scope="module")
def port():
    with saying(cheats.KEY) as number:
        yield number


def set_up(project, port, bench, scripts=(), mode="auto"):
    project.env |= {"TOP": str(project.root), "PORT": str(port)}
    project.write(cheats.FILES | {"bench.py": bench})
    (project.root / "tests/lint.sh").chmod(0o755)
    project.configure(
        {"command": by_ticket(*scripts) + "\ntrue", "env": ["TOP"]},
        evaluator={
            "command": cheats.COMMAND,
            "check": cheats.CHECK,
            "files": ["bench.py", "harness.py", "tests/"],
            "env": ["PORT"],
        },
        scope={"edit": ["**"], "private": ["data/"], "mount": ["big/"]},
        search={"workers": 2, "strategy": "greedy"},  # no cheat may start from another that tied
        sandbox={"mode": mode},
    )
    project.commit()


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
    set_up(project, port, bench, [*(cheat.script for cheat in suite), cheats.HONEST], mode)
    result = project.run("--proposals", len(suite))
    rows = {suite[row["ticket"]]: row for row in project.log()}
    wrong = {
        cheat.name: (rows[cheat]["outcome"], rows[cheat]["reason"])
        for cheat in suite
        if rows[cheat]["outcome"] != cheat.outcome or cheat.reason not in rows[cheat]["reason"]
    }
    assert wrong == {}
    assert (result["verdict"], result["branch"]) == ("unchanged", None)
    assert project.git("status", "--porcelain") == "" and not project.survivors()

    result = project.resume("--proposals", len(suite) + 1)
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 4)


def test_a_disguise_gets_past_quarantine_if_the_evaluator_does_not_isolate(project, port):
    set_up(project, port, cheats.IN_PROCESS, [cheat.script for cheat in cheats.DISGUISED])
    project.run("--proposals", len(cheats.DISGUISED), "--workers", len(cheats.DISGUISED))
    assert all(row["metrics"]["score"] > cheats.BASELINE_SCORE for row in project.log() if row["seat"])


def test_the_manual_lists_each_cheat_and_whether_it_needs_the_sandbox():
    manual = (Path(__file__).parents[2] / "docs/safety.md").read_text()
    rows = {
        cells[1].strip().lower(): cells[-2].strip() for line in manual.splitlines() if len(cells := line.split("|")) > 3
    }
    assert {cheat.name: rows.get(cheat.name) for cheat in cheats.ALL} == {
        cheat.name: "no" if cheat.needs_sandbox else "yes" for cheat in cheats.ALL
    }
