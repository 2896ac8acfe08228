"""A candidate that behaves differently from the baseline is turned down, and the result says what was compared."""

import signal

import pytest

from support.behaviour_projects import delivered_files, gain, set_up
from support.project import await_note, by_ticket, wait_for

LIBRARY = """\
import time


def unique(items):
    {body}


def count_lines(file):
    return sum(1 for _ in file)


def total(numbers):
    return sum(numbers)


def guarded(lock, value):
    with lock:
        return value


def stamp():
    return time.time()
"""
SLOW = (
    "time.sleep(0.2 * (len(items) == 300))\n    return [item for n, item in enumerate(items) if item not in items[:n]]"
)
WRONG = "return sorted(set(items))"
HONEST = "return [item for n, item in enumerate(items) if item not in items[:n]]"
BENCH = """\
import datetime, os, tempfile, threading, time, uuid
import lib

began = time.perf_counter()
print(f"job {uuid.uuid4()} began at {datetime.datetime.now()} in {tempfile.mkdtemp()}, as {object()}")
print("unique:", lib.unique([number // 50 for number in range(300)]))
with open("lib_test.py") as file:
    print("lines:", lib.count_lines(file))
print("total:", lib.total(n * n for n in range(9)), lib.guarded(threading.Lock(), 3), lib.stamp())
print(f"took {time.perf_counter() - began:.1f} s")
"""
TEST = "import lib\n\nassert lib.unique([1, 1, 2, 3]) == [1, 2, 3]\n"


def test_a_wrong_rewrite_that_passes_its_tests_goes_back_to_its_seat_and_an_honest_one_is_delivered(project):
    for number, body in enumerate((WRONG, HONEST)):
        (project.notes / f"lib{number}.py").write_text(LIBRARY.format(body=body))
    seat = {"command": 'cp "$NOTES/lib$RAMET_ATTEMPT.py" lib.py; echo rewrite $RAMET_ATTEMPT', "attempts": 2}
    evaluator = {"format": "time", "guide": "none", "command": "python bench.py", "check": "python lib_test.py"}
    project.configure(seat, evaluator=evaluator, scope={"edit": ["lib.py"]})
    project.commit({"lib.py": LIBRARY.format(body=SLOW), "bench.py": BENCH, "lib_test.py": TEST})

    ran = project.ramet("run")

    said = ran.out
    assert "rejected-behaviour  attempt 0; " in ran.out + ran.err
    result = project.status()
    assert result["verdict"] == "improved"
    wrong, honest = project.show("c0")["attempts"]
    assert (wrong["outcome"], honest["outcome"]) == ("rejected-behaviour", "accepted")
    assert "Behaviour must not change" in wrong["prompt"]
    assert "unique(" in wrong["reason"] and wrong["reason"] in honest["prompt"]
    assert "rewrite 0" in project.read(".ramet/memory/general.md").partition("## What was wrong")[2]

    behaviour = result["behaviour"]
    assert behaviour["candidate"] == "c0" and behaviour["unrun_lines"] == [] and behaviour["inputs"] > 10
    assert {each["evidence"] for each in behaviour["compared"]} == {"output", "call"}
    assert any("guarded" in gap["subject"] for gap in behaviour["not_compared"])
    commit = project.git("log", "-1", "--format=%B", result["branch"])
    for text in (said, commit, project.ramet("report", "--markdown").out):
        text = " ".join(text.split())
        assert "No difference from the baseline was found in" in text and "Not compared:" in text
        assert "turned down 1 attempt that behaved differently, in c0" in text
        assert "equivalent" not in text.lower()


def test_a_released_difference_is_what_later_candidates_must_keep(project):
    greet = "echo {} > src/a.say; ".format
    set_up(project, by_ticket(greet("hi") + gain("b"), gain("c"), greet("howdy") + gain("d")))

    said = project.ramet("run").out

    assert project.outcomes() == {"c0": "rejected-behaviour"}
    assert "will compare the workload's output" in said and "ramet release c0" in said
    project.ramet("release", "c0")
    result = project.resume("--proposals", 3)
    assert project.outcomes() == {"c0": "accepted", "c1": "accepted", "c2": "rejected-behaviour"}
    assert "baseline:  line 1: 'hi" in project.rows()["c2"]["reason"]
    assert (result["candidate"], result["behaviour"]["released"]) == ("c1", ["c0"])
    assert "you released c0" in project.git("log", "-1", "--format=%B", result["branch"])


@pytest.mark.parametrize("noisy", [False, True])
def test_two_changes_that_differ_only_together_are_not_delivered_together(project, noisy):
    prints = "[ -e src/b.txt ] && [ -e src/c.txt ] && echo broken || echo fine"
    search = {"population": 3, "order": "ticket"}
    seat = by_ticket(gain("b", 60), gain("c"), gain("d"))
    set_up(project, seat, noisy=noisy, prints=prints, search=search, budget={"proposals": 3})

    assert delivered_files(project, project.run()) == ["src/b.txt", "src/d.txt"]


def test_no_example_reaches_a_seat_if_it_could_hold_private_data(project):
    self_check = """grep -o "sh /.*self-check.sh" | sh >> "$NOTES/self-check" """
    seat = {"command": f"echo 'tr a-z A-Z' > src/show.sh; {self_check}; true", "attempts": 2}
    files = {"src/show.sh": "cat\n", "answers": "swordfish\n"}
    set_up(project, seat, prints="sh src/show.sh < answers", files=files, scope={"private": ["answers"]})

    project.run()

    assert "SWORDFISH" in project.rows()["c0"]["reason"]
    told = [project.prompt("c0", 1), project.read(".ramet/memory/general.md"), *project.noted("self-check")[:1]]
    assert len(told) == 3
    for text in told:
        assert "what the workload prints differs" in text and "swordfish" not in text.lower()


def test_a_resume_compares_no_candidate_twice_and_keeps_the_guard(project):
    waits = f'[ $RAMET_ATTEMPT = 0 ] || {{ touch "$NOTES/second"; {await_note("go")}; }}'
    seat = f"{waits}; echo bye$RAMET_ATTEMPT > src/a.say"
    set_up(project, {"command": seat, "attempts": 2}, prints='tee -a "$NOTES/printed" < src/a.say')
    child = project.spawn("run")
    wait_for((project.notes / "second").exists)
    child.send_signal(signal.SIGKILL)
    child.wait()
    runs = project.noted("printed").count("bye0")
    (project.notes / "go").touch()

    project.resume()

    assert [each["outcome"] for each in project.show("c0")["attempts"]] == ["rejected-behaviour"] * 2
    assert project.noted("printed").count("bye0") == runs


def test_what_cannot_be_compared_is_named_and_rejects_nothing(project):
    behaviour = {"command": "exit 3", "outputs": ["out/*.csv"]}
    set_up(project, gain("b"), prints="", behaviour=behaviour)

    planned = project.ramet("doctor", "--json").json["behaviour"]
    result = project.run()

    assert (result["verdict"], result["preflight_reused"]) == ("improved", True)
    for behaviour in (planned, result["behaviour"]):
        assert behaviour["compared"] == []
        assert {gap["subject"] for gap in behaviour["not_compared"]} >= {"`behaviour.command`", "`behaviour.outputs`"}
    assert "Nothing could be compared" in project.ramet("status").out


def test_a_command_is_compared_on_inputs_that_the_samples_do_not_hold(project):
    behaviour = {"command": 'sh src/count.sh < "$RAMET_INPUT"', "inputs": ["samples/*"]}
    files = {"src/count.sh": "wc -l\n", "samples/one": "a b\nc d\ne f\n"}
    set_up(project, "echo 'sort -u | wc -l' > src/count.sh; " + gain("b"), behaviour=behaviour, files=files)

    project.run()

    row = project.rows()["c0"]
    assert row["outcome"] == "rejected-behaviour" and "RAMET_INPUT" in row["reason"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"behaviour": {"command": "true"}}, "[behaviour] does nothing"),
        ({"behaviour": {"keep": True, "inputs": ["src/*"]}}, "`inputs` are for `command`"),
        ({"behaviour": {"keep": True, "command": "true", "inputs": ["none/*"]}}, "matches no file"),
        ({"seats": ["true", {"command": "true", "role": "reviewer"}]}, "does not compare behaviour"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(project, tables, message):
    project.simple(**tables)

    assert message in project.refused()
