"""Each mistake ends with exit 2, a cause and a fix, before any seat is called."""

import pytest

SEAT = "touch $NOTES/called; echo 2 > src/a.txt"

MISTAKES = {
    "misspelt key": ({"evaluator": {"timeuot": 5}}, "Did you mean `timeout`"),
    "unknown table": ({"serach": {"workers": 2}}, "Did you mean `search`"),
    "seat key": ({"seats": [{"command": SEAT, "modle": "x"}]}, "unknown key `modle`"),
    "wrong type": ({"search": {"workers": "two"}}, "whole number"),
    "missing key": ({"evaluator": {"command": None}}, "`evaluator.command` is missing"),
    "unknown format": ({"evaluator": {"format": "jsno"}}, "Did you mean `json`"),
    "unknown kind": ({"seats": [{"kind": "clade"}]}, "Did you mean `claude`"),
    "setting beyond a kind": ({"seats": [{"kind": "embedded", "activation": True}]}, "cannot honour `activation`"),
    "twin seats": ({"seats": [{"command": SEAT, "name": "a"}] * 2}, "two seats are named 'a'"),
    "reserved name": ({"objectives": [{"name": "cases", "direction": "max"}]}, "reserved"),
    "missing seat program": ({"seats": ["no-such-agent --go"]}, "`no-such-agent` was not found"),
    "missing evaluator": ({"evaluator": {"command": "no-such-bench"}}, "not found"),
    "edit matches nothing": ({"scope": {"edit": ["lib/**"]}}, "matches no file"),
    "baseline fails check": ({"evaluator": {"check": "echo 3 tests failed; false"}}, "3 tests failed"),
    "baseline has no result": ({"evaluator": {"command": "true"}}, "wrote no result"),
    "setup fails": ({"evaluator": {"setup": "echo no registry; false"}}, "no registry"),
    "budget too small": ({"budget": {"evaluations": 5}}, "Raise `budget.evaluations`"),
}


def test_mistakes_are_named_and_the_next_try_needs_no_cleaning(project):
    project.simple()
    for name, (tables, words) in MISTAKES.items():
        project.configure(SEAT, **tables)
        assert words in project.refused(), name
    project.write({"ramet.toml": 'goal = "x"\n[evaluator\n'})
    assert "line 2" in project.refused()
    assert not (project.notes / "called").exists()
    assert "no run yet" in project.refused("status")
    project.configure(SEAT)
    assert project.run()["verdict"] == "improved"


def test_no_repository_and_no_config(project):
    assert "--goal" in project.refused()
    project.cwd = project.home
    assert "git init" in project.refused()
    assert "not in a git repository" in project.ramet("run", "--json", code=2).json["error"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_from_another_editor_reads_like_a_clean_one(project, encoding):
    project.simple()
    project.write({"ramet.toml": (project.read("ramet.toml").replace("\n", "\r\n") + "\r\n\r\n").encode(encoding)})
    assert project.ramet("doctor", "--json").json["baseline"] == {"score": 1}


def test_a_demo_that_cannot_get_its_model_leaves_its_folder_empty(project):
    ran = project.ramet("demo", "demo", code=2, env={"HF_HUB_OFFLINE": "1"})
    assert "model" in ran.err and list((project.root / "demo").iterdir()) == []
