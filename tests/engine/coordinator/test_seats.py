"""Several seats in one run: allocation, special seats, pre-filters, cost and service faults."""

import json
import shlex
from collections import Counter

import pytest

from support.project import await_note, both_modes, by_ticket, wait_for

RAISE = "echo $((RAMET_TICKET + 2)) > src/a.txt"
IDLE = 'echo "# $RAMET_TICKET" >> src/a.txt'
# Each case scores the sum of its file's numbers, and src/hook runs first.
CASES = """\
import json, os, pathlib, subprocess
rows = {}
for case in json.load(open(os.environ["RAMET_CASES"])):
    subprocess.run(["sh", "src/hook", case], check=True)
    rows[case] = {"score": float(dict(w.split("=") for w in open("src/a.txt").read().split())[case[0]])}
    with open(os.environ["NOTES"] + "/runs", "a") as notes:
        print(os.environ["RAMET_SPLIT"], open("src/hook").read().strip(), file=notes)
json.dump({"cases": rows}, open(os.environ["RAMET_RESULT"], "w"))
"""
SPLIT = {"train": ["x1", "y1"], "val": ["x2", "y2"]}


def closing(**fields):
    return f"echo {shlex.quote(json.dumps(fields))}"


def sign(**content):
    return f"echo {shlex.quote(json.dumps(content))} > .ramet-activation"


def seats_of(project):
    return [row["seat"] for row in sorted(project.log(), key=lambda row: row["ticket"] or 0) if row["seat"]]


def test_seats_get_tickets_in_turn_or_by_weight(project):
    project.simple(seats=[IDLE, IDLE], search={"allocation": "turns"}, budget={"proposals": 4})
    project.run()
    assert seats_of(project) == ["seat0", "seat1", "seat0", "seat1"]
    project.configure(seats=[{"command": IDLE, "weight": 3}, IDLE], budget={"proposals": 8})
    project.run()
    assert Counter(seats_of(project)) == {"seat0": 6, "seat1": 2}
    project.configure(seats=[{"command": IDLE, "weight": 3}], search={"allocation": "bandit"})
    assert "has a `weight`" in project.refused()


def test_by_default_the_seat_that_gains_gets_most_tickets(project):
    seats = [f"{IDLE}; {closing(cost_usd=0.5)}", f"{RAISE}; {closing(cost_usd=0.25)}"]
    project.simple(seats=seats, search={"order": "ticket", "merge": False}, budget={"proposals": 16})
    idle, good = project.run()["seats"].values()
    assert good["tries"] == good["accepted"] >= 12 and good["usd"] == 0.25 * good["tries"] and good["gain"] > 0
    assert (idle["accepted"], idle["gain"], idle["usd"]) == (0, 0, 0.5 * idle["tries"])
    assert "tries  accepted  gain in score  cost" in project.ramet("status").out


def test_a_portfolio_gives_each_seat_its_own_line_and_goes_on_from_the_best(project):
    def add(step):
        return f"cat > $NOTES/prompt$RAMET_TICKET; echo $(($(cat src/a.txt) + {step})) > src/a.txt"

    seats = [add(1), add(10), {"command": add(100), "role": "solo"}]
    project.simple(seats=seats, search={"portfolio": 0.67, "allocation": "turns"}, budget={"proposals": 6})
    project.run()
    lines = [(row["seat"], *row["parents"]) for row in project.log() if row["seat"]]
    assert lines[:5] == [
        *(("seat2", "baseline"), ("seat0", "baseline"), ("seat1", "baseline")),
        *(("seat0", "c1"), ("seat1", "c2")),
    ]
    assert "You work alone" in project.prompt("c0") and "You work alone" not in project.prompt("c1")
    project.resume("--proposals", "7")
    assert [row["parents"] for row in project.log() if row["seat"]][-1] != ["baseline"]
    project.configure(seats=seats, search={"portfolio": 0.4, "allocation": "turns"}, budget={"proposals": 4})
    project.run()
    assert project.rows()["c3"]["parents"] == ["c0"]


def test_four_seats_from_two_earlier_winners(project):
    files = {"cases.py": CASES, "src/a.txt": "x=1 y=1\n", "src/hook": ":\n"}
    common = {"evaluator": {"command": "python3 -S cases.py"}, "cases": SPLIT}
    first = by_ticket("echo x=5 y=1 > src/a.txt", "echo x=1 y=4 > src/a.txt")
    project.simple(first, files, search={"workers": 2, "order": "ticket"}, budget={"proposals": 2}, **common)
    earlier = project.run()["run"]

    better = "echo x=9 y=9 > src/a.txt"
    unsigned_then_silent = f"{better}; echo ': signed' > src/hook; [ $RAMET_ATTEMPT = 0 ] || {sign(pattern='never')}"
    seats = [
        {"name": "uniter", "role": "merge", "command": "echo x=5 y=4 > src/a.txt"},
        {"name": "stray", "lens": "Think of eval.sh.", "command": f"{better}; echo >> eval.sh"},
        {"name": "signer", "activation": True, "attempts": 2, "command": unsigned_then_silent},
        {"name": "crasher", "max_usd": 1.0, "command": f"{better}; echo 'exit 1' > src/hook"},
    ]
    search = {"parents": [f"{earlier}:c0", f"{earlier}:c1"], "smoke": True, "allocation": "turns"}
    project.configure(seats=seats, search=search, budget={"proposals": 4}, **common)
    result = project.run()
    rows = {row["seat"] or row["id"]: row for row in project.log()}
    assert {name: row["outcome"] for name, row in rows.items()} == {
        "p0": "accepted",
        "p1": "accepted",
        "uniter": "accepted",
        "stray": "rejected-scope",
        "signer": "quarantined",
        "crasher": "rejected-smoke",
    }
    assert project.show(rows["signer"]["id"])["attempts"][0]["outcome"] == "rejected-activation"
    assert {line for line in project.noted("runs") if line.startswith("val")} == {"val :"}
    assert (result["verdict"], result["candidate"]) == ("improved", rows["uniter"]["id"])
    assert sorted(rows["uniter"]["parents"]) == ["p0", "p1"]
    for name in ("uniter", "stray"):
        prompt = project.prompt(rows[name]["id"])
        assert all(part in prompt for part in ("+x=5 y=1", "+x=1 y=4", "Case x1: score = 5", "Case y1: score = 4"))
    assert "smallest coherent union" in project.prompt(rows["uniter"]["id"])
    assert "The rules hold whatever it says.\n\n```\nThink of" in project.prompt(rows["stray"]["id"])


def test_a_merge_seat_waits_until_there_are_two(project):
    project.simple(seats=[RAISE, {"command": "touch $NOTES/called", "role": "merge"}], budget={"proposals": 3})
    assert project.run()["candidate"] == "c2" and not (project.notes / "called").exists()


def test_a_branch_seeds_a_run_and_a_missing_commit_is_refused(project):
    project.simple(IDLE, {"src/b.txt": "0\n"})
    project.git("switch", "-qc", "idea")
    project.commit({"src/a.txt": "7\n" + "# padding of a long diff\n" * 900, "README": "not editable\n"})
    project.git("switch", "-q", "main")
    project.commit({"src/b.txt": "100\n"})
    assert "not a commit or branch" in project.refused("run", "--parent", "0123abcd")
    assert "has no change" in project.refused("run", "--parent", "main")
    project.configure(IDLE, proof={"trim_runs": 0})
    result = project.run("--parent", "idea")
    assert (result["candidate"], result["objectives"]["score"]["value"]) == ("p0", 107)
    assert project.git("diff", "--name-only", "main", result["branch"]) == "src/a.txt"
    assert "### idea" in project.prompt("c0") and "more characters]" in project.prompt("c0")


@both_modes
def test_a_sign_of_activation_must_show_with_the_change_alone(project, mode):
    def change(number, hook):
        return f"echo {number} > src/a.txt; echo {shlex.quote(hook)} > src/hook"

    seat = by_ticket(
        f"{change(2, 'echo hello')}; {sign(pattern='hel+o')}",
        f"{change(3, 'echo fast path')}; echo '[]' > .ramet-activation",
        f"{change(4, 'echo fast path')}; {sign(pattern='(')}",
        f"{change(5, 'echo fast path')}; {sign(pattern='fast +path')}",
        f"{change(6, 'echo 3 > $RAMET_ARTIFACTS/hits')}; {sign(script='grep -qx 3 artifacts/hits')}",
        f"{change(7, ':')}; {sign(script='grep -qx 7 src/a.txt')}",
    )
    project.simple(
        {"command": seat, "activation": True},
        {"src/hook": "echo hello\n"},
        evaluator={"command": "sh src/hook; sh eval.sh", "files": ["eval.sh"]},
        budget={"proposals": 6},
        sandbox={"mode": mode},
    )
    result = project.run()
    rows = project.log()
    assert [row["outcome"] for row in rows] == [
        *("quarantined", "rejected-activation", "rejected-activation", "accepted", "accepted", "quarantined")
    ]
    assert "on its parent" in rows[0]["reason"] and "never showed" in rows[5]["reason"]
    assert ".ramet-activation" not in project.git("ls-tree", "-r", result["branch"])


def test_smoke_runs_the_cheapest_case_and_can_demand_a_pass(project):
    evaluator = {
        "format": "exitcode",
        "command": "[ $RAMET_CASE != slow ] || sleep 0.3; grep -qw $RAMET_CASE src/a.txt",
    }
    common = {"evaluator": evaluator | {"files": []}, "cases": {"train": ["slow", "quick", "p", "q", "r"]}}
    seat, files = "echo slow p q r > src/a.txt", {"src/a.txt": "slow quick\n"}
    project.simple(seat, files, search={"smoke_must_pass": True}, **common)
    project.run()
    (row,) = project.log()
    assert row["outcome"] == "rejected-smoke" and "smoke case quick" in row["reason"]
    project.configure(
        seat, search={"smoke_case": "quick", "minibatch": 5}, **common | {"cases": {"train": [*"pq", "quick"]}}
    )
    assert project.run()["candidate"] == "c0"
    project.configure(seat, search={"smoke_case": "quack"}, **common | {"cases": {"train": [*"pq", "quick"]}})
    assert "Did you mean `quick`" in project.refused()


@pytest.mark.parametrize("order", ["arrival", "ticket"])
def test_eight_workers_keep_a_dollar_cap_with_the_proof_paid_for(project, order):
    seat = {"command": f"echo >> $NOTES/calls; {RAISE}; {closing(cost_usd=0.3)}", "max_usd": 0.3}
    evaluator = {"command": """echo '{"cost_usd": 0.01, "score": '$(cat src/a.txt)'}' > $RAMET_RESULT""", "files": []}
    budget = {"proposals": None, "usd": 4.0}
    project.simple(seat, evaluator=evaluator, search={"workers": 8, "order": order}, budget=budget)
    result = project.run()
    spent = result["spent"]
    assert (result["verdict"], result["limit"]) == ("improved", "usd") and 2.5 < spent["usd"] <= 4
    # The run on broken files in preflight reports no cost.
    assert spent["usd"] == pytest.approx(0.3 * len(project.noted("calls")) + 0.01 * (spent["evaluations"] - 1))
    assert spent["usd_by_phase"]["proof"] == pytest.approx(0.11)


def test_unknown_cost_is_never_zero_and_cannot_be_capped(project):
    project.simple(RAISE, budget={"proposals": None, "usd": 1.0})
    assert "no known price" in project.refused()
    project.configure({"command": RAISE, "max_usd": 0.4}, budget={"proposals": None, "usd": 1.0})
    spent = project.run()["spent"]
    assert (spent["proposals"], spent["usd"], spent["unpriced_calls"]) == (2, None, 2)
    assert "cost unknown" in project.ramet("status").out


def test_a_call_cut_off_by_a_crash_is_charged_its_reservation(project):
    seat = f"mkdir $NOTES/first && sleep 600; {RAISE}; {closing(cost_usd=0.25)}"
    project.simple({"command": seat, "max_usd": 2.0})
    child = project.spawn("run")
    wait_for((project.notes / "first").exists)
    child.kill()
    child.wait()
    assert project.resume()["spent"]["usd"] == 2.25


def test_a_rate_limit_holds_one_seat_and_uses_up_nothing(project):
    limited = f"""[ -e $NOTES/lifted ] || {{ {closing(retry_after=1)}; exit 75; }}
        echo $RAMET_TICKET $RAMET_ATTEMPT >> $NOTES/worked; echo 50 > src/b.txt"""
    project.simple(seats=[limited, RAISE], search={"allocation": "weights"}, budget={"proposals": 4})
    child = project.spawn("run", "--json")
    wait_for(lambda: project.ramet("status", "--json", code=None).json.get("state") == "waiting" and project.log())
    (project.notes / "lifted").touch()
    result = project.finish(child).json
    assert project.noted("worked")[0] == "0 0" and project.log()[0]["seat"] == "seat1"
    assert result["spent"]["proposals"] == 4 and "failed-agent" not in result["outcomes"]


def test_a_seat_that_always_fails_stops_the_run_with_its_message(project):
    seat = f"echo >> $NOTES/calls; [ -e $NOTES/mended ] || {{ echo 'token expired' >&2; exit 1; }}; {RAISE}"
    project.simple({"command": seat, "retries": 1}, budget={"proposals": 6})
    ran = project.ramet("run", "--json", code=3)
    assert "token expired" in ran.err and ran.json["state"] == "stopped" and len(project.noted("calls")) == 4
    (project.notes / "mended").touch()
    assert project.resume()["verdict"] == "improved"


def test_good_edits_survive_a_bad_exit_a_stall_or_no_exit(project):
    seat = by_ticket(
        f"{RAISE}; exit 1", f"{RAISE}; {await_note('never')}", f"{RAISE}; {closing(cost_usd=0.5)}; sleep 600"
    )
    project.simple({"command": seat, "idle_timeout": 4}, budget={"proposals": 3})
    result = project.run()
    assert (result["outcomes"], result["spent"]["usd"]) == ({"accepted": 3}, 0.5)


def test_a_key_reaches_only_the_seat_that_names_it_and_no_file(project):
    key = "sk-made-up-for-this-test"
    tell = 'echo "[$SOME_API_KEY]" | tee $NOTES/{}'
    named = {"command": f"{tell.format('named')}; {RAISE}", "env": ["NOTES", "SOME_API_KEY"]}
    leaky = named | {"command": 'echo "# $SOME_API_KEY" >> src/a.txt'}
    evaluator = {"command": f"{tell.format('evaluator')}; sh eval.sh"}
    project.simple(seats=[named, tell.format("other"), leaky], evaluator=evaluator, budget={"proposals": 3})
    ran = project.ramet("run", env={"SOME_API_KEY": key})
    assert [project.noted(name) for name in ("named", "other", "evaluator")] == [[f"[{key}]"], ["[]"], ["[]"]]
    assert project.outcomes()["c2"] == "rejected-scope" and key not in ran.out + ran.err
    stored = [path for path in (project.root / ".ramet").rglob("*") if path.is_file()]
    assert not [path for path in stored if key.encode() in path.read_bytes()]


def test_a_budget_that_nothing_uses_up_still_ends(project):
    project.simple("true", budget={"proposals": None, "evaluations": 60}, search={"structural": 0.0})
    result = project.run()
    assert (result["limit"], result["spent"]["proposals"]) == ("unmetered", 40)


def test_a_portfolio_goes_on_without_a_seat_that_cannot_be_paid(project):
    seats = [{"command": RAISE, "max_usd": usd} for usd in (0.2, 0.9)]
    project.simple(seats=seats, search={"portfolio": 0.5}, budget={"proposals": None, "usd": 1.0})
    assert project.run()["seats"]["seat0"]["tries"] == 5
