"""A run reuses what `doctor` measured, for as long as none of its inputs has changed."""

import json

from support.project import SUM_EVALUATOR

COUNTING = f"echo >> $NOTES/runs\n{SUM_EVALUATOR}"


def set_up(project, **tables):
    tables["evaluator"] = {"env": ["NOTES", "MODE"], **tables.get("evaluator", {})}
    project.configure("echo 2 > src/a.txt", scope={"mount": ["data"], "private": ["key"]}, **tables)


def is_reused(project, **options):
    result = project.run("--proposals", 0, **options)
    assert result["preflight_reused"] == (result["spent"]["evaluations"] == 0)
    return result["preflight_reused"]


def test_a_run_reuses_doctor_until_an_input_changes(project):
    set_up(project)
    files = {"eval.sh": COUNTING, "src/a.txt": "1\n", "key": "k", "data/rows": "1"}
    project.commit({".gitignore": "data\n", **files})
    project.ramet("doctor")
    before = len(project.noted("runs"))

    set_up(project, goal="Another goal.", budget={"proposals": 1, "evaluations": 99})
    ran = project.ramet("run")
    result = project.status()
    assert "reused from `ramet doctor`" in ran.out and result["verdict"] == "improved"
    assert len(project.noted("runs")) == before + result["spent"]["evaluations"]

    assert not is_reused(project, env={"MODE": "fast"})
    assert is_reused(project, env={"NOT_PASSED": "1"})
    for path in ("src/a.txt", "key"):
        project.write({path: "3\n"})
        assert not is_reused(project), path
        project.write({path: files[path]})
    set_up(project, evaluator={"check": "true"})
    assert not is_reused(project)
    set_up(project)

    saved = project.root / ".ramet/preflight.json"
    record = json.loads(saved.read_text())
    for unusable in (json.dumps(record | {"time": record["time"] - 2 * 86400}), "{"):
        saved.write_text(unusable)
        assert not is_reused(project)
    saved.write_text(json.dumps(record))
    assert is_reused(project)
    project.write({"data/rows": "12"})
    assert not is_reused(project)


def test_the_checks_of_init_count_too_and_doctor_always_measures(project):
    project.commit({"eval.sh": SUM_EVALUATOR, "src/a.txt": "1\n"})
    answers = ("--goal", "Go.", "--time", "sh eval.sh > /dev/null; grep -q 1 src/a.txt", "--edit", "src/**")
    project.ramet("init", *answers, "--seat", "command:true")
    assert project.run()["preflight_reused"]  # with another budget, the guide would be chosen again
    assert "reused" not in project.ramet("doctor").out
