"""Case files as people have them, and the rows that the evaluator is given."""

import datetime
import json
import tomllib

import pyarrow
import pytest
from pyarrow import parquet

from ramet.evaluation.case_files import rows_by_id
from ramet.records.errors import SetupError
from support.project import needs_sandbox

ROWS = [{"Question": f"what is riddle {number:02}, then?", "answer": f"é{number}"} for number in range(24)]
EVALUATOR = """\
import json, os
rows = json.load(open(os.environ["RAMET_ROWS"]))
assert list(rows) == json.load(open(os.environ["RAMET_CASES"]))
score = int(open("src/a.txt").read())
with open(os.environ["NOTES"] + "/rows", "a") as note:
    print(json.dumps([os.environ["RAMET_SPLIT"], rows]), file=note)
cases = {id: {"score": score, "feedback": row["Question"]} for id, row in rows.items()}
json.dump({"cases": cases}, open(os.environ["RAMET_RESULT"], "w"))
"""


def as_parquet(rows):
    sink = pyarrow.BufferOutputStream()
    parquet.write_table(pyarrow.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def set_up(project, name, content, seat="true", **cases):
    (project.notes / "rows").unlink(missing_ok=True)
    files = {name: content, "score.py": EVALUATOR}
    project.simple(seat, files, evaluator={"command": "python -IS score.py"}, cases={"file": name, **cases})


def given(project):
    """The split and the row of each id that the evaluator was given."""
    return {id: (split, row) for split, rows in map(json.loads, project.noted("rows")) for id, row in rows.items()}


def read(project, name, content, **cases):
    set_up(project, name, content, **cases)
    project.ramet("doctor")
    return given(project)


def test_every_type_of_file_gives_the_same_cases_and_new_rows_move_none(project):
    expected = read(project, "cases.jsonl", as_lines(ROWS))
    assert sorted((row for _, row in expected.values()), key=str) == ROWS
    assert expected["row-d33895b42682"][1] == ROWS[0] and len({split for split, _ in expected.values()}) == 3
    numbered = "".join(f'{n};"{row["Question"]}";{row["answer"]}\r\n' for n, row in enumerate(ROWS))
    assert read(project, "cases.csv", f"\r\n;Question;answer\r\n{numbered}".encode("utf-16")) == expected
    assert read(project, "cases.json", json.dumps([*ROWS, ROWS[0]], indent=1)) == expected

    new = [{"Question": f"new {n}", "answer": "", "day": datetime.date(2024, 1, n), "x": float("nan")} for n in (1, 2)]
    grown = read(project, "cases.parquet", as_parquet([*new, *reversed(ROWS)]))
    assert {id: grown[id][0] for id in expected} == {id: split for id, (split, _) in expected.items()}
    assert {"Question": "new 1", "answer": "", "day": "2024-01-01", "x": None} in [row for _, row in grown.values()]


def test_an_id_survives_another_spelling_but_rows_that_differ_stay_apart():
    (id,) = rows_by_id('[{"q": "caf\u00e9", "n": 3}]'.encode(), "a.json", None)
    assert list(rows_by_id("N,Q\n3.0,cafe\u0301\n".encode(), "a.csv", None)) == [id]
    assert len(rows_by_id(b'[{"n": 3}, {"n": 3.0}, {"n": "3"}, {"n": 3}]', "a.json", None)) == 3


def test_a_row_that_holds_the_word_id_is_not_taken_for_the_header():
    queries = b"ask\tsql\nWho?\tSELECT name, id, age FROM t\nAll?\tSELECT * FROM t\n"
    assert [row["ask"] for row in rows_by_id(queries, "a.tsv", None).values()] == ["Who?", "All?"]
    languages = b"text,language\nhello,en\nhalo,id\nyes,en\nno,en\n"
    assert [row["text"] for row in rows_by_id(languages, "a.csv", None).values()] == ["hello", "halo", "yes", "no"]
    assert list(rows_by_id(b"Exported,2024\nID,q\n1,a\n2,b\n", "a.csv", None)) == ["1", "2"]
    for title in (b"", b"My cases\n", b"My cases,\n"):
        with pytest.raises(SetupError, match="used twice"):
            rows_by_id(title + b"id,q\n1,a\n1,b\n", "a.csv", None)


def test_init_takes_a_case_file_and_finds_its_id_column(project):
    rows = [{"task_id": f"Task/{n}", "group_id": n % 2, **row} for n, row in enumerate(ROWS)]
    project.commit({"data/tasks.json": json.dumps(rows), "score.py": EVALUATOR, "src/a.txt": "1"})
    init = ("init", "--force", "--goal", "g", "--edit", "src/**", "--seat", "command:true", "--evaluator")
    assert "--cases FILE, since" in project.refused(*init, "python score.py")
    ids_only = "python -c \"import os; os.environ['RAMET_CASES']\""
    said = project.refused(*init, ids_only)
    assert "`ramet init --cases FILE`" in said and "scope.mount" not in said
    assert "cannot be read" in project.refused(*init, "python score.py", "--cases", "tasks.json")

    project.write({"score.py": EVALUATOR.replace('os.environ["NOTES"] + "/rows"', "os.devnull")})
    report = project.ramet(*init, "python score.py", "--cases", project.root / "data/tasks.json", "--json").json
    assert tomllib.loads(project.read("ramet.toml"))["cases"] == {"file": "data/tasks.json", "id": "task_id"}
    assert sum(report["cases"].values()) == 24 and "data/tasks.json" in report["files"]["private"]


@needs_sandbox
def test_a_seat_finds_no_held_out_row(project):
    seat = f"{{ cat; env; grep -rs riddle . {project.env['TMPDIR']} {project.root}; }} >> $NOTES/seen"
    rows = [{"name": f"case-{n}", **row} for n, row in enumerate(ROWS)]
    set_up(project, "cases.json", json.dumps(rows), f"{seat}; echo $((RAMET_TICKET + 2)) > src/a.txt", id="name")
    assert project.run("--proposals", 2)["objectives"]["score"]["gain"] == 2
    seen = "\n".join(project.noted("seen"))
    cases = given(project)
    assert set(cases) == {row["name"] for row in rows}
    assert {split for split, row in cases.values() if row["Question"] in seen} == {"train"}


@pytest.mark.parametrize(
    ("name", "content", "id", "said"),
    [
        ("cases.csv", "q,a\n1,2\n", "task", "has no such column.\nfix: Name one of: q, a."),
        ("cases.csv", "My cases;\nq;a\n1;2\n", None, "remove any title above the header"),
        ("cases.csv", "My cases\nq;a\n1;2\n", None, "line 2: the header has 1 columns"),
        ("cases.json", '{"data": [{"q": 1}]}', None, "is not a JSON array"),
        ("cases.json", '[{"id": 1}, {"q": 1}]', None, 'row 2: the row has no "id"'),
        ("cases.parquet", b"PAR1\xff", None, "cannot be read as Parquet"),
    ],
    ids=["no such column", "padded title", "title", "wrapped", "some ids", "cut short"],
)
def test_a_file_that_cannot_be_read_says_why(project, name, content, id, said):
    set_up(project, name, content, id=id)
    assert said in project.refused("doctor")


def test_a_function_gets_the_row_and_an_isolated_candidate_does_not(project):
    score = """\
        from ramet_isolate import Candidate

        def score(evaluation):
            assert evaluation.row["answer"].startswith("é")
            with Candidate("src.peek") as candidate:
                assert not candidate.call("peek")
            return 1
    """
    peek = "import os\ndef peek():\n    return 'RAMET_ROWS' in os.environ\n"
    files = {"cases.jsonl": as_lines(ROWS[:1]), "score.py": score, "src/peek.py": peek}
    command = "python -m ramet.ui.api.call score.py score:score score"
    project.simple(files=files, evaluator={"command": command}, cases={"file": "cases.jsonl"})
    assert project.ramet("doctor", "--json").json["baseline"] == {"score": 1}
