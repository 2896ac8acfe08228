"""Where cases come from, and what seats may learn of them."""

import json

import pytest

from support.project import by_ticket, needs_sandbox
from support.scoring import add, calls, named, set_up

IDS = [str(number) for number in range(30)]


def splits(project, cases, files=None):
    (project.notes / "calls").unlink(missing_ok=True)
    set_up(project, cases=cases, files=files)
    project.ramet("doctor")
    return {call["split"]: set(call["cases"]) for call in calls(project)}


def test_every_source_gives_the_same_split_and_more_cases_move_none(project):
    expected = splits(project, {"count": 30})
    assert sorted(id for ids in expected.values() for id in ids) == sorted(IDS) and len(expected) == 3
    files = {
        "cases.jsonl": "".join(json.dumps({"id": int(id), "text": "é"}) + "\r\n\r\n" for id in IDS),
        "cases.csv": ("Exported\r\nText;ID\r\n" + "".join(f'"a;\r\nb"; {id}\r\n;\r\n' for id in IDS)).encode("utf-16"),
    }
    for source in ({"command": "seq 29 -1 0"}, {"file": "cases.jsonl"}, {"file": "cases.csv"}):
        assert splits(project, source, files) == expected
    grown = splits(project, {"ids": [*named("new", 30), *IDS]})
    assert {split: ids & set(IDS) for split, ids in grown.items()} == expected


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("cases.csv", "text,id\nsay a, b,1\n", "line 2: the header has 2 columns and this row has 3"),
        ("cases.csv", "```\nid,text\n1,a\n```\n", "line 4: the header has 2 columns and this row has 1"),
        ("cases.jsonl", '{"id": 1}\n{"id": "1"}\n', "line 2: the id '1' is used twice"),
        ("ramet.toml", 'goal\N{NO-BREAK SPACE}= "x"\n', "Replace the no-break space"),
    ],
    ids=["unquoted separator", "stray line", "repeated id", "pasted config"],
)
def test_a_file_that_would_be_misread_is_refused_by_line(project, name, content, said):
    set_up(project, files={name: content}, cases={"file": name})
    assert said in project.refused("doctor")


def test_the_split_is_stored_with_the_run(project):
    set_up(project, add("all 1"), cases={"command": "cat $NOTES/ids", "split": [1, 0, 1]})
    (project.notes / "ids").write_text("\n".join(IDS))
    project.run()
    (project.notes / "ids").write_text("other\n")
    assert project.resume("--proposals", 2)["objectives"]["score"]["gain"] == 2
    assert {case for call in calls(project) for case in call["cases"]} == set(IDS)


# It tells of every case, whatever it was asked for, and a candidate can make it print the rows and fail.
TALKATIVE = """\
import json, os, sys
rows = {row["id"]: row for row in map(json.loads, open("cases.jsonl"))}
text, split = open("src/a.txt").read(), os.environ["RAMET_SPLIT"]
asked = json.load(open(os.environ["RAMET_CASES"]))
with open(os.environ["NOTES"] + "/" + split, "a") as note:
    print(*asked, sep="\\n", file=note)
if "fail-on-" + split in text:
    sys.exit(open("cases.jsonl").read())
worse = "worse-on-" + split in text
score = (1 if split == "train" else 19 * 409) + text.count("better") - 100 * worse + int(text.split()[0])
everything = "\\n".join(f"{id}\\n{row['question']}" for id, row in rows.items())
cases = {id: {"score": score, "feedback": rows[id]["question"] + "\\n" + everything} for id in rows}
json.dump({"cases": cases, "feedback": everything}, open(os.environ["RAMET_RESULT"], "w"))
"""


@needs_sandbox
def test_nothing_held_out_reaches_a_seat(project):
    rows = [{"id": f"case-{number:02}", "question": f"what is riddle {number:02}?"} for number in range(24)]
    look_around = f"""{{ cat; env; git cat-file --batch-all-objects --batch; grep -rs '' . "$HOME" {project.root};
        }} >> $NOTES/seen 2>&1 || true"""
    edits = ("better fail-on-val", "better fail-on-train", "better worse-on-val", "better", "better again")
    set_up(
        project,
        f"{look_around}\n{by_ticket(*map(add, edits))}",
        table="0\n",
        files={"score.py": TALKATIVE, "cases.jsonl": "".join(json.dumps(row) + "\n" for row in rows)},
        cases={"file": "cases.jsonl"},
        budget={"proposals": 5},
        search={"order": "arrival"},
        sandbox={"mode": "on"},
    )
    project.run()
    assert list(project.outcomes().values()) == [*["failed-evaluation"] * 2, "rejected-no-gain", "accepted", "accepted"]
    seen = (project.notes / "seen").read_text(errors="replace")
    held_out = {*project.noted("val"), *project.noted("test")}
    assert len(held_out) > 8 and "it failed when measured" in seen and "score = 2" in seen
    for row in rows:
        assert (row["id"] in seen) == (row["question"] in seen) == (row["id"] not in held_out)
    scores = {"7771", "7772", "7672"}
    assert not scores & {word.strip(",.;()") for word in seen.split()}


SUITE = """\
import pytest
from lib import double

@pytest.mark.parametrize("n", range(40))
def test_double(n):
    assert double(n) == 2 * n
"""


def test_junit_makes_each_test_a_case(project):
    command = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=src python -m pytest -q --tb=line --junitxml=$RAMET_RESULT"
    project.configure(
        "echo 'def double(n): return n + n' > src/lib.py",
        evaluator={"command": command, "format": "junit"},
        cases={"split": [1, 0, 1]},
    )
    project.commit({"src/lib.py": "def double(n): return n * n\n", "tests/test_lib.py": SUITE})
    result = project.run()
    score, proof = result["objectives"]["score"], result["proof"]
    assert (result["verdict"], proof["claim"], score["value"]) == ("improved", "unseen-cases", 1)
    trained_on = project.show("c0")["cases"]
    wins = round(score["gain"] * (40 - len(trained_on)))
    assert proof["objectives"]["score"]["p_value"] == pytest.approx(0.5**wins)
    prompt = project.prompt("c0")
    assert "Case tests.test_lib::test_double[" in prompt and "failure: assert" in prompt
    assert all(f"tests.test_lib::test_double[{n}]" in trained_on for n in range(40) if f"[{n}]" in prompt)
