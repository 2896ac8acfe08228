"""Steering from the command line."""

from support.project import await_note, by_ticket, wait_for

RAISE = "echo $((RAMET_TICKET + 2)) > src/a.txt"
GATED = f"touch $NOTES/at$RAMET_TICKET; {await_note('go$RAMET_TICKET')}; {RAISE}"


def reach(project, ticket):
    wait_for((project.notes / f"at{ticket}").exists, 120)


def let_go(project, *tickets):
    for ticket in tickets:
        (project.notes / f"go{ticket}").touch()


def test_a_live_run_is_hinted_paused_rebudgeted_and_stopped(project):
    project.simple(GATED)
    child = project.spawn("run", "--json")
    reach(project, 0)
    project.ramet("hint", "Try `$(touch pwned)` {{ x }}.")
    project.ramet("budget", "--proposals", "9")
    project.ramet("pause")
    let_go(project, 0)
    wait_for(project.log)
    status = project.status()
    assert (status["state"], status["spent"]["proposals"], status["budget"]["proposals"]) == ("paused", 1, 9)

    assert project.resume()["state"] == "running"
    reach(project, 1)
    assert "Try `$(touch pwned)` {{ x }}." in project.prompt("c1") and "pwned" not in project.prompt("c0")
    project.ramet("stop")
    let_go(project, 1)
    stopped = project.finish(child, 3).json
    assert (stopped["state"], stopped["verdict"], stopped["outcomes"]) == ("stopped", None, {"accepted": 2})
    assert "not running" in project.refused("pause")

    child = project.spawn("resume", "--json")
    reach(project, 2)
    project.ramet("stop", "--prove")
    let_go(project, 2)
    result = project.finish(child).json
    assert (result["verdict"], result["candidate"], result["limit"]) == ("improved", "c2", "request")
    assert result["budget"]["proposals"] == 9 and "pwned" in project.prompt("c2")


def test_a_veto_takes_a_candidate_and_its_heirs_out_of_the_run(project):
    seat = by_ticket(RAISE, "echo 9 > src/b.txt", "echo 9 > src/c.txt", GATED, "echo 9 > src/b.txt")
    project.simple(seat, budget={"proposals": 5})
    child = project.spawn("run", "--json")
    reach(project, 3)
    project.ramet("veto", "gen-2/all/mutate-1")
    let_go(project, 3)
    result = project.finish(child).json
    assert list(project.outcomes().values()) == ["accepted", "vetoed", "vetoed", "vetoed", "rejected-duplicate"]
    assert (result["verdict"], result["candidate"]) == ("improved", "c0") and "vetoed" in project.prompt("c4")
    assert "is vetoed" in project.refused("prove", "c2") + project.refused("continue", "c2")

    worked, _, failed = project.read(".ramet/memory/general.md").partition("## Set aside")
    assert "gen-2/all/mutate-1" in failed and "gen-2/all/mutate-1" not in worked
    project.ramet("veto", "c0")
    assert project.status()["verdict"] == "unchanged" and "no better change" in project.refused("apply")


def test_the_user_submits_a_branch_and_chooses_where_to_continue(project):
    project.simple("echo $((RAMET_TICKET + 2)) > src/part$RAMET_TICKET.txt", search={"merge": False})
    project.run()
    project.git("switch", "-qc", "mine")
    project.commit({"src/a.txt": "100\n"})
    project.git("switch", "-q", "main")
    assert "not a commit" in project.refused("submit", "theirs")
    project.ramet("submit", "mine")
    project.ramet("continue", "c0")
    result = project.resume("--proposals", "3")
    rows = project.rows()
    assert (result["candidate"], rows["p0"]["summary"]) == ("p0", "mine")
    assert (rows["c1"]["parents"], rows["c2"]["parents"]) == (["c0"], ["c1"])


def test_a_pause_stops_the_clock_though_tickets_are_waiting(project):
    project.simple(GATED, search={"order": "ticket"}, budget={"proposals": 2})
    project.spawn("run")
    reach(project, 0)
    project.ramet("pause")
    let_go(project, 0)
    wait_for(project.log)
    assert project.status()["spent"]["minutes"] == project.status()["spent"]["minutes"]
    assert not (project.notes / "at1").exists()


def test_an_edit_that_time_left_unmeasured_is_measured_by_a_resume(project):
    slow = f"grep -qx 2 src/a.txt && touch $NOTES/measuring && {await_note('go')}; sh eval.sh"
    project.simple(f"echo >> $NOTES/calls; {RAISE}", evaluator={"command": slow, "files": ["eval.sh"]})
    child = project.spawn("run", "--json")
    wait_for((project.notes / "measuring").exists, 120)
    project.ramet("budget", "--minutes", "0.001")
    assert project.finish(child).json["limit"] == "minutes"
    (project.notes / "go").touch()
    assert project.resume("--minutes", "60")["verdict"] == "improved" and len(project.noted("calls")) == 1
