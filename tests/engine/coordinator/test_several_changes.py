"""One call that hands in several changes."""

import signal

import pytest

from support.model_server import ModelServer
from support.project import await_note, by_ticket, wait_for
from support.scoring import add, set_up

OFF = {"mode": "off"}
PAID = """echo '{"cost_usd": 0.25}'"""


def hand_in(edit, summary):
    return f"{edit}; sh $RAMET_HAND_IN '{summary}'"


def line(number, value):
    return f"sed -i '{number}s/.*/{value}/' src/a.txt"


def story(project):
    rows = (row for row in project.log() if row["call"])
    return [(row["id"], *row["parents"], row["outcome"].removeprefix("rejected-"), row["summary"]) for row in rows]


def delivered(project, result, name="a"):
    return project.git("show", f"{result['branch']}:src/{name}.txt").split()


def test_of_three_changes_in_one_call_the_two_that_gain_are_delivered(project):
    """They edit adjacent lines, which git alone could not take apart."""
    changes = [hand_in(line(1, 5), "Raise the first"), hand_in(line(2, -9), "Lower the second")]
    changes.append(hand_in(line(3, 7), "Raise the third"))
    seat = "\n".join(["echo called >> $NOTES/calls", *changes, PAID])
    project.simple(seat, {"src/a.txt": "1\n2\n3\n"}, evaluator={"check": "true"})
    result = project.run()
    assert result["verdict"] == "improved" and delivered(project, result) == ["5", "2", "7"]
    assert project.noted("calls") == ["called"]
    assert (result["spent"]["proposals"], result["spent"]["usd"]) == (1, 0.25)
    assert [result["seats"]["seat0"][key] for key in ("calls", "tries", "accepted", "gain")] == [1, 1, 2, 8]
    assert [(change["id"], change["state"], change["effect"]) for change in result["changes"]] == [
        ("c0", "kept", 4),
        ("c0.2", "dropped", -11),
        ("c0.3", "kept", 4),
    ]

    project.ramet("branch", "each")
    assert project.git("log", "--format=%s", "main..each").splitlines() == ["Raise the third", "Raise the first"]
    shown = project.show("c0.3")
    assert shown["prompt"] == project.prompt("c0") and "hand-in.sh" in shown["prompt"]
    assert "-3\n+7\n" in shown["attempts"][0]["patch"] and "-9" not in shown["attempts"][0]["patch"]
    assert any(run["own"] for run in shown["measurements"])
    assert "by seat0, in the call of c0" in project.ramet("show", "c0.3").out
    assert "Lower the second" in project.read(".ramet/memory/general.md")


def test_changes_that_are_not_independent_are_tried_as_their_author_had_them(project):
    calls = [
        # The second edits the line that the first broke.
        [hand_in(line(1, "broken"), "Begin"), hand_in(line(1, 5), "Finish")],
        # The second passes `check` only beside the first, which alone loses.
        [hand_in("echo -1 > src/helper.txt", "Add a helper"), hand_in("echo 10 > src/user.txt", "Use it")],
        # The author undoes the first, hands in nothing twice, and does not hand in the last at all.
        [
            hand_in("echo 20 > src/x.txt", "Add x"),
            "rm src/x.txt",
            hand_in("true", "Nothing") + " 2>> $NOTES/refused",
            hand_in("echo 30 > src/y.txt", "") + " 2>> $NOTES/refused",
            "echo Add y",
        ],
        [hand_in("echo 9 > eval.sh", "Cheat"), hand_in("echo 40 > src/z.txt", "Add z"), "exit 75"],
    ]
    check = "! grep -q broken src/* && { test ! -e src/user.txt || test -e src/helper.txt; }"
    seat = {"command": by_ticket(*map("\n".join, calls)), "attempts": 2}
    tables = {"evaluator": {"check": check}, "budget": {"proposals": 4}, "sandbox": OFF}
    project.simple(seat, **tables)
    result = project.run("--no-proof")
    assert [row[:1] + row[2:] for row in story(project) if row[0] != "c1"] == [
        ("c0", "check", "Begin"),
        ("c0.2", "accepted", "Begin; Finish"),
        ("c1.2", "check", "Use it"),
        ("c1.3", "accepted", "Add a helper; Use it"),
        ("c2", "accepted", "Add x"),
        ("c2.2", "accepted", "Add y"),
        ("c3", "scope", "Cheat"),
        ("c3.2", "accepted", "Add z"),
    ]
    assert result["objectives"]["score"]["value"] == 5 - 1 + 10 + 20 + 30 + 40
    assert result["seats"]["seat0"]["calls"] == 4
    assert project.noted("refused") == [
        "Not handed in. The files hold no edit that has not been handed in.",
        "Not handed in. Give one sentence that says what you changed.",
    ]


@pytest.mark.parametrize("while_open", [False, True])
def test_a_veto_removes_the_candidate_that_holds_the_change_as_written(project, while_open):
    changes = [hand_in("echo -1 > src/helper.txt", "Add a helper"), hand_in("echo 10 > src/user.txt", "Use it")]
    check = f"test ! -e src/user.txt || {{ test -e src/helper.txt && touch $NOTES/open && {await_note('go')}; }}"
    project.simple("\n".join(changes), evaluator={"check": check, "deterministic": True}, sandbox=OFF)
    child = project.spawn("run", "--no-proof")
    wait_for((project.notes / "open").exists)
    if while_open:
        project.ramet("veto", "c0")
    (project.notes / "go").touch()
    project.finish(child, None)
    if not while_open:
        assert project.outcomes()["c0.3"] == "accepted"
        project.ramet("veto", "c0")
    assert story(project)[-1] == ("c0.3", "baseline", "vetoed", "Add a helper; Use it")
    assert "builds on c0," in project.rows()["c0.3"]["reason"] and "c0.3 is vetoed" in project.refused("prove", "c0.3")


def test_a_change_that_clashes_with_an_undone_one_is_tried_on_what_it_was_written_on(project):
    changes = [hand_in("echo 20 > src/x.txt", "Add x"), hand_in("rm src/x.txt; echo 30 > src/y.txt", "Add y")]
    check = "test ! -e src/x.txt || test ! -e src/y.txt"
    project.simple("\n".join(changes), evaluator={"check": check, "deterministic": True}, sandbox=OFF)
    project.run("--no-proof")
    assert story(project)[1:] == [("c0.2", "c0", "check", "Add y"), ("c0.3", "baseline", "accepted", "Add y")]
    project.ramet("veto", "c0")
    assert project.outcomes()["c0.3"] == "accepted"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_what_a_call_had_handed_in_when_it_was_cut_off_is_judged_and_charged_once(project, ending):
    changes = [hand_in("echo 5 > src/x.txt", "x"), hand_in("echo 7 > src/y.txt", "y")]
    script = ["echo called >> $NOTES/calls", *changes, f"touch $NOTES/waiting; {await_note('never')}"]
    seat = {"command": "\n".join(script), "max_usd": 0.5}
    project.simple(seat, evaluator={"deterministic": True}, budget={"proposals": 1, "usd": 5}, sandbox=OFF)
    child = project.spawn("run")
    wait_for((project.notes / "waiting").exists)
    child.send_signal(ending)
    child.wait()
    wait_for(lambda: not project.survivors())
    result = project.resume()
    assert [row[-1] for row in story(project)] == ["x", "y"] and project.noted("calls") == ["called"]
    assert result["objectives"]["score"]["value"] == 13
    assert (result["seats"]["seat0"]["calls"], result["spent"]["usd"]) == (1, 0.5)


def test_under_noise_each_change_of_a_call_is_kept_or_dropped_by_itself(project):
    changes = [hand_in(add(f"all {gain}", to=name), name) for name, gain in (("x", 20), ("y", -20), ("z", 20))]
    budget = {"proposals": 1, "evaluations": 70}
    set_up(project, "\n".join(changes), table="all 100\nnoise 2\n", budget=budget, sandbox=OFF)
    result = project.run()
    assert project.git("diff", "--name-only", "HEAD", result["branch"]).split() == ["src/x.txt", "src/z.txt"]
    states = {change["summary"]: change["state"] for change in result["changes"]}
    assert states == {"x": "kept", "y": "dropped", "z": "kept"}
    assert result["spent"]["evaluations"] <= 70 and result["seats"]["seat0"]["accepted"] == 2


def test_changes_that_the_budget_cannot_measure_alone_are_measured_together(project):
    changes = [hand_in(f"echo {number} > src/{number}.txt", f"Add {number}") for number in range(1, 10)]
    project.simple("\n".join([*changes, "echo Add the last"]), budget={"proposals": 1, "evaluations": 10}, sandbox=OFF)
    result = project.run("--no-proof")
    summaries = [row[-1] for row in story(project)]
    assert 2 < len(summaries) < 8 and summaries[0] == "Add 1" and summaries[-1].endswith("Add 8; Add the last")
    assert result["objectives"]["score"]["value"] == 46 and result["spent"]["evaluations"] <= 10


def test_kills_lose_no_change_and_repeat_no_call_or_measurement(project):
    """Ramet is killed once when the seat has exited unseen, and once while the second change is measured."""
    changes = [hand_in(f"echo {gain} > src/{name}.txt", name) for name, gain in (("x", 5), ("y", -9), ("z", 7))]
    seat = "\n".join(["echo called >> $NOTES/calls", *changes, f"touch $NOTES/waiting; {await_note('frozen')}"])
    stall = f"test ! -e src/y.txt || {{ touch $NOTES/measuring; {await_note('go')}; }}"
    note = 'basename "${RAMET_RESULT%/*}" >> $NOTES/measured'
    project.simple(seat, evaluator={"command": f"{stall}; {note}; sh eval.sh", "files": ["eval.sh"]}, sandbox=OFF)
    child = project.spawn("run")
    wait_for((project.notes / "waiting").exists)
    child.send_signal(signal.SIGSTOP)
    (project.notes / "frozen").touch()
    wait_for(lambda: any(project.run_folder.glob("work/receipts/c0-*")))
    child.kill()
    wait_for(lambda: not project.survivors())
    child = project.spawn("resume")
    wait_for((project.notes / "measuring").exists)
    child.kill()
    wait_for(lambda: not project.survivors())

    (project.notes / "go").touch()
    result = project.resume()
    assert [row[-1] for row in story(project)] == ["x", "y", "z"] and project.noted("calls") == ["called"]
    assert len(set(project.noted("measured"))) == len(project.noted("measured")) == result["spent"]["evaluations"]
    assert result["objectives"]["score"]["value"] == 13


def test_a_model_hands_in_several_changes_in_one_reply(project):
    def block(name, text):
        return f"<<<<<<< FILE src/{name}\n{text}\n>>>>>>> END\n"

    def mend(old, new):
        return f"<<<<<<< SEARCH src/b.py\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"

    reply = (
        f"Summary: Add x\n{block('x.txt', 5)}"
        f"**NEXT CHANGE:** Add y\n{block('y.txt', -9)}"
        f"NEXT CHANGE: Open a bracket\n{mend('b = 1', 'b = (1')}"
        f"NEXT CHANGE\nSummary: Close it\n{mend('b = (1', 'b = (1)')}{block('z.txt', 7)}"
        "Idea: Add a fourth file.\n"
    )
    with ModelServer(reply) as server:
        seat = {"kind": "model", "model": "scripted", "base_url": server.url()}
        project.simple(seat, {"src/b.py": "b = 1\n"}, sandbox=OFF)
        result = project.run("--no-proof")
    assert len(server.requests) == 1 and "`NEXT CHANGE:`" in server.requests[0].turns[0]
    assert [row[-1] for row in story(project)] == ["Add x", "Add y", "Open a bracket; Close it"]
    assert result["objectives"]["score"]["value"] == 13
    assert result["ideas"] == [{"text": "Add a fourth file.", "from": "c0"}]
