"""A reviewer seat's tests count only once Ramet has run them on both sides."""

import json

import pytest

from support.behaviour_projects import delivered_files, gain, set_up
from support.project import by_ticket, wait_for

TRUE = {"claim": "it leaves a mess", "file": "checks/tidy.sh", "content": "[ ! -e src/mess ]\n"}
FALSE = [
    {"claim": "passes on both", "file": "both.sh", "content": "true\n"},
    {"claim": "fails on both", "file": "neither.sh", "content": "false\n"},
    {"claim": "overwrites a file", "file": "eval.sh", "content": "[ ! -e src/b.txt ]\n"},
    {"claim": "leaves the project", "file": "../out.sh", "content": "[ ! -e src/b.txt ]\n"},
]
AUTHOR = by_ticket(gain("b"), "touch src/mess; " + gain("c"), gain("d"), "touch src/mess; " + gain("e"))


def reviewer(project, tests):
    answer = [{**test, "command": f"sh {test['file']}"} for test in tests]
    (project.notes / "answer").write_text(json.dumps(answer))
    command = 'cat > "$NOTES/question"; ls src >> "$NOTES/seen"; cp "$NOTES/answer" ramet-answer.json'
    return {"name": "critic", "role": "reviewer", "command": f"{command}; echo '{{\"cost_usd\": 0.25}}'"}


@pytest.mark.parametrize("noisy", [False, True])
def test_a_true_counter_example_removes_one_change_and_guards_the_rest_of_the_run(project, noisy):
    set_up(project, AUTHOR, reviewer(project, [*FALSE, TRUE]), noisy=noisy, budget={"proposals": 3})

    said = project.ramet("run").out

    result = project.status()
    assert result["verdict"] == "improved"
    assert delivered_files(project, result) == ["src/b.txt", "src/d.txt"]
    row = project.rows()["c1"]
    assert row["outcome"] == "rejected-behaviour" and "it leaves a mess" in row["reason"]
    assert "gain in c" in project.read(".ramet/memory/general.md").partition("## What was wrong")[2]
    assert "src/d.txt" in (project.notes / "question").read_text() and "mess" in project.noted("seen")
    (test,) = result["behaviour"]["tests"]
    assert project.read(test["copy"]) == TRUE["content"] and test["copy"] in said
    assert result["seats"]["critic"]["tries"] == 0 and result["seats"]["critic"]["usd"] == 0.25

    project.resume("--proposals", 4)
    assert project.outcomes()["c3"] == "rejected-behaviour"

    project.ramet("release", "c1")
    result = project.resume()
    assert delivered_files(project, result) == ["src/b.txt", "src/c.txt", "src/d.txt", "src/mess"]


def test_false_counter_examples_remove_nothing_and_nor_does_a_reviewer_that_fails(project):
    broken = {"name": "broken", "role": "reviewer", "command": "exit 1"}
    set_up(project, AUTHOR, reviewer(project, FALSE), broken, budget={"proposals": 3})

    project.run("--no-proof")
    assert not project.noted("seen")
    said = project.ramet("prove").out

    result = project.status()
    assert delivered_files(project, result) == ["src/b.txt", "src/c.txt", "src/d.txt", "src/mess"]
    critic, broken = result["behaviour"]["reviews"]
    assert (critic["upheld"], len(critic["dismissed"])) == (0, 4) and "status 1" in broken["failure"]
    assert "critic offered 4 tests, which showed no difference" in said and "broken gave no review" in said


def test_the_rest_of_the_stack_is_delivered_although_the_time_is_up(project):
    critic = reviewer(project, [TRUE])
    critic["command"] = f'touch "$NOTES/asked"; until [ -e "$NOTES/go" ]; do sleep 0.02; done; {critic["command"]}'
    set_up(project, AUTHOR, critic, noisy=True, budget={"proposals": 3})
    child = project.spawn("run", "--json")
    wait_for((project.notes / "asked").exists)
    project.ramet("budget", "--minutes", 0.001)
    (project.notes / "go").touch()

    result = project.finish(child).json

    assert result["limit"] in ("minutes", "proposals")
    assert delivered_files(project, result) == ["src/b.txt", "src/d.txt"]
