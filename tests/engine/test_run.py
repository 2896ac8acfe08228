"""A run from its config to its verdict, with scripted seats."""

import hashlib

from support.project import COLD, SUM_EVALUATOR, await_note, both_modes, by_ticket, wait_for

REFUSE_BAD = "! grep -q bad src/a.txt || { echo 'a.txt is bad'; exit 1; }"


@both_modes
def test_a_gain_is_proven_and_delivered_as_one_commit(project, mode):
    project.simple("""echo 5 > src/a.txt; echo '{"summary": "Raise a", "cost_usd": 0.25}'""", sandbox={"mode": mode})
    result = project.run()
    assert (result["state"], result["verdict"], result["candidate"]) == ("finished", "improved", "c0")
    assert result["branch"] == f"ramet/{result['run']}"
    score = result["objectives"]["score"]
    assert (score["baseline"], score["value"], score["gain"], score["interval"]) == (1, 5, 4, [4, 4])
    assert (result["frontier"], result["spent"]["proposals"], result["spent"]["usd"]) == (["c0"], 1, 0.25)
    assert result["sandbox"]["enabled"] == (mode == "on")
    assert project.git("rev-parse", f"{result['branch']}^") == project.git("rev-parse", "HEAD")
    assert project.git("show", f"{result['branch']}:src/a.txt") == "5"
    message = project.git("log", "-1", "--format=%B", result["branch"])
    assert all(part in message for part in ("Raise the score", "score: 1 -> 5", "src/a.txt", "Raise a", "sh eval.sh"))
    assert project.status() == result


def test_no_gain_leaves_no_branch(project):
    project.simple("echo 0 > src/a.txt")
    result = project.run()
    assert (result["verdict"], result["branch"], result["candidate"]) == ("unchanged", None, None)
    assert result["spent"]["usd"] is None
    assert project.git("branch", "--list", "ramet/*") == ""


def test_each_screen_gives_its_outcome_and_keeps_the_patch(project):
    seat = by_ticket(
        """echo '{"summary": "I doubled it"}'""",
        "echo 9 > src/a.txt; echo >> eval.sh",
        "echo '# bad' >> src/a.txt",
        "echo '# unbuildable' >> src/a.txt",
        "echo 0 > src/a.txt",
        "echo 0 > src/a.txt",
        "echo out of luck >&2; exit 3",
    )
    evaluator = {
        "command": "cat src/a.txt >> $NOTES/measured; sh eval.sh",
        "check": REFUSE_BAD,
        "build": "! grep -q unbuildable src/a.txt",
        "files": ["eval.sh"],
    }
    project.simple(seat, evaluator=evaluator, budget={"proposals": 7})
    project.run()
    rows = project.rows()
    assert [row["outcome"] for row in rows.values()] == [
        *("no-change", "rejected-scope", "rejected-check", "rejected-check"),
        *("rejected-no-gain", "rejected-duplicate", "failed-agent"),
    ]
    assert "eval.sh" in rows["c1"]["reason"] and "out of luck" in rows["c6"]["reason"]
    assert "c4" in rows["c5"]["reason"] and "no gain" in rows["c5"]["reason"]
    measured = project.noted("measured")
    assert measured.count("0") == 1 and not {"9", "# bad", "# unbuildable"} & set(measured)
    for id, stage in {"c1": "scope", "c2": "check", "c3": "build", "c4": "measure"}.items():
        (attempt,) = project.show(id)["attempts"]
        assert attempt["stage"] == stage and attempt["reason"] and "src/a.txt" in attempt["patch"]
        assert attempt["patch_hash"] == hashlib.sha256(attempt["patch"].encode()).hexdigest()


def test_a_change_that_the_build_overwrites_is_rejected(project):
    seat = "echo -100 > src/made.txt; echo 2 > src/a.txt"
    project.simple(seat, {"src/made.txt": "0\n"}, evaluator={"build": "echo 0 > src/made.txt"})
    assert project.run()["branch"] is None
    assert "`build` overwrote src/made.txt" in project.rows()["c0"]["reason"]


def test_a_screened_out_attempt_goes_back_with_the_reason(project):
    seat = """cat > $NOTES/prompt$RAMET_ATTEMPT
        case $RAMET_ATTEMPT in 0) echo '# bad' >> src/a.txt;; 1) touch stray;; *) echo 3 >> src/a.txt;; esac"""
    project.simple({"command": seat, "attempts": 3}, evaluator={"check": REFUSE_BAD, "files": ["eval.sh"]})
    result = project.run()
    assert "a.txt is bad" in project.noted("prompt1") and "a.txt is bad" not in project.noted("prompt0")
    assert any("stray is outside" in line for line in project.noted("prompt2"))
    outcomes = [attempt["outcome"] for attempt in project.show("c0")["attempts"]]
    assert outcomes == ["rejected-check", "rejected-scope", "accepted"]
    assert project.git("show", f"{result['branch']}:src/a.txt") == "1\n3"


def test_a_broken_candidate_fails_alone(project):
    results = ["NaN", "Infinity", "-Infinity", '"7"', "\\377\\376"]
    bodies = ["kill -SEGV $$", "sleep 600", "exit 0", *(f"printf '{{\"score\": {r}}}' > $1" for r in results)]
    variants = {f"variants/{n}": body for n, body in enumerate([*bodies, "echo '{\"score\": 2}' > $1"])}
    project.simple(
        "cp variants/$RAMET_TICKET src/run",
        {"src/run": "echo '{\"score\": 1}' > $1", **variants},
        evaluator={"command": 'sh src/run "$RAMET_RESULT"', "timeout": 2, "files": []},
        budget={"proposals": len(variants)},
        search={"workers": 2},
    )
    result = project.run()
    rows = project.rows()
    winner = rows.pop(f"c{len(bodies)}")
    assert (result["verdict"], result["frontier"]) == ("improved", [winner["id"]])
    assert {(row["outcome"], len(row["metrics"])) for row in rows.values()} == {("failed-evaluation", 0)}
    assert "timed out" in rows["c1"]["reason"] and "finite" in rows["c3"]["reason"] and "UTF-8" in rows["c7"]["reason"]


def test_two_runs_in_ticket_order_give_the_same_log(project):
    seat = """sleep 0.$(($(od -An -N1 -tu1 /dev/urandom) % 4))
        echo $((RAMET_TICKET * 7 % 5 - 1)) > src/part$((RAMET_TICKET % 4)).txt"""
    project.simple(seat, search={"workers": 3, "order": "ticket"}, budget={"proposals": 12})
    first, log = project.run(), project.log()
    second = project.run(prefix=COLD)
    assert project.log() == log and len({tuple(row["parents"]) for row in log}) > 2
    assert [row["ticket"] for row in log if row["seat"]] == list(range(12))
    assert (first["objectives"], first["spent"]["evaluations"]) == (
        second["objectives"],
        second["spent"]["evaluations"],
    )


def test_in_arrival_order_a_slow_seat_holds_up_nobody(project):
    seat = f"[ $RAMET_TICKET != 0 ] || {await_note('go')}; echo $((RAMET_TICKET + 2)) > src/a.txt"
    project.simple(seat, search={"workers": 2}, budget={"proposals": 7})
    child = project.spawn("run")
    wait_for(lambda: project.ramet("log", "--json", code=None).out.count('"ticket"') == 6)
    (project.notes / "go").touch()
    project.finish(child)
    assert [row["ticket"] for row in project.log() if row["seat"]] == [1, 2, 3, 4, 5, 6, 0]


def test_a_workers_exception_fails_only_its_own_ticket(project):
    # Without a sandbox, a seat can take away the folder in which its worker is about to write the patch.
    wreck = "echo 9 > src/a.txt; mkdir ../../../../jobs/c0/attempt-0/change.patch"
    project.simple(by_ticket(wreck, "echo 2 > src/a.txt"), budget={"proposals": 2}, sandbox={"mode": "off"})
    assert project.run()["candidate"] == "c1"
    assert "its worker raised IsADirectoryError" in project.rows()["c0"]["reason"]
    assert project.outcomes()["c0"] == "failed-internal" and "A fault in Ramet" in project.status()["warnings"][0]


def test_a_fault_in_the_store_ends_the_run_loudly(project):
    wreck = "echo 9 > src/a.txt; rm ../../../../store.git/HEAD"
    project.simple(wreck, budget={"proposals": 3}, sandbox={"mode": "off"})
    assert "store.git" in project.ramet("run", code=1).err
    assert project.status()["state"] == "crashed" and project.log() == []


def test_a_finished_run_is_extended_with_a_larger_budget(project):
    project.simple("echo $((RAMET_TICKET + 2)) > src/a.txt")
    first = project.run()
    assert project.resume()["spent"]["evaluations"] == first["spent"]["evaluations"]
    second = project.resume("--proposals", "3")
    assert (second["candidate"], second["spent"]["proposals"], second["branch"]) == ("c2", 3, first["branch"])
    assert project.git("show", f"{second['branch']}:src/a.txt") == "4"
    assert project.git("rev-list", "--count", f"main..{second['branch']}") == "1"
    out = project.ramet("status").out
    assert "c0 is proven better" in out and "It is on the branch" not in out
    levels = [proof["alpha"] for proof in second["proofs"]]
    assert len(levels) == 2 and sum(levels) < 0.025


def test_the_limit_on_evaluations_holds_with_the_proof_inside_it(project):
    project.simple(
        "echo $((RAMET_TICKET + 2)) > src/a.txt",
        evaluator={"command": "echo >> $NOTES/runs; sh eval.sh"},
        budget={"proposals": None, "evaluations": 30},
        search={"workers": 3},
    )
    result = project.run()
    assert (result["verdict"], result["limit"]) == ("improved", "evaluations")
    assert len(project.noted("runs")) == result["spent"]["evaluations"] <= 30


def test_the_time_limit_ends_a_seat_and_still_leaves_a_proof(project):
    project.simple(by_ticket("echo 2 > src/a.txt", "sleep 600"), budget={"proposals": None, "minutes": 0.2})
    result = project.run()
    assert (result["verdict"], result["limit"]) == ("improved", "minutes")


def test_flags_alone_time_a_command(project):
    project.commit({"work.sh": ". ./src/step.sh\n", "src/step.sh": "sleep 0.2\n", "eval.sh": SUM_EVALUATOR})
    flags = ["--goal", "Be quick.", "--time", "sh work.sh", "--check", "sh -n src/step.sh", "--edit", "src/**"]
    message = project.refused("run", *flags, "--seat", "command:echo : > src/step.sh")
    assert "src/step.sh belongs to the evaluator" in message
    flags[5] = "sh work.sh"
    result = project.run(*flags, "--seat", "command:echo : > src/step.sh", "--proposals", "1", "--workers", "1")
    seconds = result["objectives"]["seconds"]
    assert result["verdict"] == "improved" and 0 < seconds["interval"][0] < seconds["gain"] < seconds["interval"][1]
