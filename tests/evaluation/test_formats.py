import pytest

from ramet.records import limits

TWO = [{"name": "score", "direction": "max"}, {"name": "size", "direction": "min"}]


@pytest.mark.parametrize(
    ("evaluator", "objectives", "expected"),
    [
        ({"format": "json", "command": """echo log; echo '{"score": '$(cat src/a.txt)'}'"""}, None, {"score": 2}),
        ({"format": "numbers", "command": "echo 9 9; echo $(cat src/a.txt), 1.5e1"}, TWO, {"score": 2, "size": 15}),
        ({"format": "exitcode", "command": "grep -qx 2 src/a.txt"}, None, {"score": 1}),
        (
            {"command": """printf '\\357\\273\\277{"score":\\r\\n%s}\\r\\n\\r\\n' $(cat src/a.txt) > $RAMET_RESULT"""},
            None,
            {"score": 2},
        ),
    ],
    ids=["json", "numbers", "exitcode", "ramet with a BOM and CRLF"],
)
def test_a_format_measures_a_gain(project, evaluator, objectives, expected):
    project.simple(evaluator=evaluator | {"files": []}, **({"objectives": objectives} if objectives else {}))
    result = project.run()
    assert result["verdict"] == "improved"
    assert {name: row["value"] for name, row in result["objectives"].items()} == expected


def test_only_the_fresh_result_file_is_read(project):
    evaluator = 'sh src/talk; [ -e src/quiet ] || sh eval.sh; echo "$RAMET_RESULT" >> $NOTES/paths'
    seat = """echo 'echo {\\"score\\": 99}' > src/talk; [ $RAMET_TICKET = 0 ] || touch src/quiet"""
    files = {"src/talk": "", "result": '{"score": 99}', "result.json": '{"score": 99}'}
    project.simple(seat, files, evaluator={"command": evaluator, "files": ["eval.sh"]}, budget={"proposals": 2})
    assert project.run()["verdict"] == "unchanged"
    assert project.outcomes() == {"c0": "stepping-stone", "c1": "failed-evaluation"}
    assert len(set(project.noted("paths"))) == len(project.noted("paths"))


def test_an_outage_is_retried_and_neither_cached_nor_charged(project):
    outage = "grep -qx 2 src/a.txt && mkdir $NOTES/down 2>/dev/null && exit 75; echo >> $NOTES/runs; sh eval.sh"
    project.simple(evaluator={"command": outage, "files": ["eval.sh"]})
    result = project.run()
    assert (project.notes / "down").exists() and project.rows()["c0"]["metrics"] == {"score": 2}
    assert result["spent"]["evaluations"] == len(project.noted("runs"))


def test_an_outage_that_lasts_stops_the_run_resumably(project):
    outage = "grep -qx 2 src/a.txt && [ ! -e $NOTES/up ] && exit 75; sh eval.sh"
    project.simple("echo >> $NOTES/calls; echo 2 > src/a.txt", evaluator={"command": outage, "files": ["eval.sh"]})
    assert project.run(code=3)["state"] == "stopped"
    (project.notes / "up").touch()
    assert project.resume()["verdict"] == "improved" and len(project.noted("calls")) == 1


def test_input_beyond_a_limit_is_refused_by_name(project):
    project.simple(evaluator={"command": f"head -c {limits.RESULT_BYTES + 1} /dev/zero > $RAMET_RESULT"})
    assert "over the limit of 32 MB" in project.refused()
    project.configure(cases={"command": f"seq {limits.CASES + 1}"})
    assert "the limit is 100000" in project.refused()
    project.configure(f"head -c {limits.DIFF_BYTES + 1} /dev/zero > src/huge")
    project.run()
    assert "over the limit of 16 MB; the largest is src/huge" in project.rows()["c0"]["reason"]
