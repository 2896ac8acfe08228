"""Programs that will not stop, will not speak, or will not keep quiet. benchmarks/containment.py times them."""

from ramet.records import limits
from support.project import await_note, both_modes, by_ticket, processes_with, wait_for

RUN_THE_CANDIDATE = {"command": "sh src/run; sh eval.sh", "files": ["eval.sh"]}
DAEMON = "python -Sc 'import os, time; os.fork() or (os.setsid(), time.sleep(600))' stubborn-daemon"


@both_modes
def test_a_timeout_ends_the_whole_tree_and_frees_the_slot(project, mode):
    stubborn = f"trap '' TERM; {DAEMON}; touch $NOTES/started; while :; do sleep 600; done"
    seat = by_ticket("cp stubborn src/run", f"touch $NOTES/next; {await_note('go')}; echo 2 > src/a.txt")
    project.simple(
        seat,
        {"src/run": "", "stubborn": stubborn},
        evaluator=RUN_THE_CANDIDATE | {"timeout": 3},
        budget={"proposals": 2},
        sandbox={"mode": mode},
    )
    child = project.spawn("run", "--json")
    wait_for((project.notes / "next").exists)
    assert (project.notes / "started").exists()
    assert not set(processes_with("stubborn-daemon") + processes_with("'600'")) & set(project.survivors())
    (project.notes / "go").touch()
    assert project.finish(child).json["candidate"] == "c1"
    assert "timed out" in project.rows()["c0"]["reason"]


@both_modes
def test_memory_and_output_are_capped(project, mode):
    candidates = {
        "hog": "python -Sc 'import time; held = b\"x\" * 200_000_000; time.sleep(600)'",
        "flood": f"echo first; yes | head -c {4 * limits.LOG_BYTES}; echo last; yes >&2 & sleep 0.2",
    }
    project.simple(
        by_ticket(*(f"cp {name} src/run" for name in candidates)),
        {"src/run": "", **candidates},
        evaluator=RUN_THE_CANDIDATE,
        budget={"proposals": 2},
        sandbox={"mode": mode, "memory_mb": 100},
    )
    project.run()
    rows = project.rows()
    assert "memory limit" in rows["c0"]["reason"] and rows["c1"]["outcome"] == "stepping-stone"
    (log,) = (file.read_bytes() for file in project.run_folder.glob("jobs/c1/*.log"))
    assert len(log) <= limits.LOG_BYTES and log.startswith(b"first\n") and b"\nlast\n" in log and b"bytes cut]" in log


def test_a_silent_seat_is_ended_and_its_finished_edits_and_cost_are_kept(project):
    seats = [
        {"command": "echo 2 > src/b.txt; sleep 600", "idle_timeout": 2},
        {"command": "echo 3 > src/c.txt; while :; do echo thinking; sleep 0.1; done", "timeout": 2},
        {"command": """echo 4 > src/d.txt; echo '{"summary": "Done", "cost_usd": 0.5}'; sleep 600"""},
        {"command": "sleep 600", "idle_timeout": 1},
    ]
    project.simple(seats=seats, budget={"proposals": 4}, search={"workers": 4, "merge": False}, proof={"trim_runs": 0})
    result = project.run()
    rows = {row["seat"]: row for row in project.log() if row["seat"]}
    assert [rows[f"seat{n}"]["metrics"] for n in range(3)] == [{"score": 3}, {"score": 4}, {"score": 5}]
    assert rows["seat3"]["outcome"] == "failed-agent" and "silent" in rows["seat3"]["reason"]
    assert result["spent"]["usd"] == 0.5 and not project.survivors()


def test_a_candidate_that_kills_its_supervisor_fails_alone(project):
    registered = "until grep -qs . ../../../badges/*; do sleep 0.01; done"
    project.simple(
        by_ticket("echo 'kill -9 $KEEPER; sleep 600' > src/run", "echo 2 > src/a.txt"),
        {"src/run": ""},
        evaluator=RUN_THE_CANDIDATE | {"command": f"{registered}; KEEPER=$PPID sh src/run; sh eval.sh"},
        budget={"proposals": 2},
        sandbox={"mode": "off"},
    )
    assert project.run()["candidate"] == "c1"
    assert "supervised" in project.rows()["c0"]["reason"] and not project.survivors()


def test_status_tells_slow_work_from_a_crash(project):
    slow = f"! grep -qx 2 src/a.txt || {{ echo 'half way'; {await_note('never')}; }}; sh eval.sh"
    seat = """echo 2 > src/a.txt; echo '{"cost_usd": 0.25}'"""
    project.simple(seat, evaluator={"command": slow, "files": ["eval.sh"]})
    child = project.spawn("run")
    wait_for(lambda: any(project.root.glob(".ramet/runs/*/jobs/c0/measure.log")))
    wait_for(lambda: any("measure.log" in live.read_text() for live in project.run_folder.glob("live.json")))
    for state in ("running", "crashed"):
        status = project.status()
        (activity,) = status["activities"]
        assert (status["state"], status["spent"]["usd"]) == (state, 0.25)
        assert (activity["job"], activity["phase"], activity["log_tail"]) == ("c0", "measure", "half way\n")
        assert activity["seconds"] > 0
        child.kill()
        child.wait()


def test_a_seat_that_always_fails_at_once_stops_the_run_with_its_error(project):
    seat = "echo >> $NOTES/calls; [ -e $NOTES/mended ] || { echo 'not logged in' >&2; exit 1; }; echo 2 > src/a.txt"
    project.simple({"command": seat, "retries": 1}, budget={"proposals": 40})
    ran = project.ramet("run", "--json", code=3)
    assert ran.json["state"] == "stopped" and "not logged in" in ran.json["reason"]
    assert len(project.noted("calls")) < 6
    (project.notes / "mended").touch()
    assert project.resume("--proposals", 6)["verdict"] == "improved"
