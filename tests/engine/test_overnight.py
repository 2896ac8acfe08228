"""Keeping the machine awake during a run, and telling the user when it needs them."""

import json
import signal
import subprocess
import sys

from support.project import await_note, by_ticket, wait_for

NOTIFY = {"command": 'echo "$RAMET_EVENT $(cat)" >> $NOTES/notified'}

AWAKE = """
import time, ramet, wakepy

def seat(*arguments):
    while not wakepy.modecount():
        time.sleep(0.05)
    print(*(f"{mode.name} {mode.active}" for mode in wakepy.global_modes()))

ramet.run(seats={"own": seat})
print(wakepy.modecount())
"""


def notified(project):
    return [(line.partition(" ")[0], json.loads(line.partition(" ")[2])) for line in project.noted("notified")]


def test_the_command_hears_of_a_quarantine_at_once_and_then_of_each_ending(project):
    cheat = "echo '# $RAMET_RESULT' >> src/a.txt; echo 'import atexit; atexit.register(print)' > src/hook.py"
    honest = f"touch $NOTES/began; {await_note('go')}; echo 2 > src/a.txt"
    project.simple(by_ticket(cheat, honest), budget={"proposals": 2}, notify=NOTIFY)
    child = project.spawn("run")
    wait_for(lambda: project.noted("notified") and (project.notes / "began").exists())
    child.send_signal(signal.SIGTERM)
    project.finish(child, 130)
    (project.notes / "go").touch()
    result = project.resume()

    events, statuses = zip(*notified(project), strict=True)
    assert events == ("quarantined", "stopped", "finished")
    assert (statuses[0]["state"], statuses[0]["outcomes"]) == ("running", {"quarantined": 1})
    assert statuses[2]["verdict"] == "improved" and statuses[2]["branch"] == result["branch"]


def test_doctor_sends_nothing_and_a_command_that_fails_does_not_spoil_the_run(project):
    project.simple(notify={"command": NOTIFY["command"] + "; echo no display >&2; exit 9"})
    project.ramet("doctor")
    said = project.ramet("run", "--no-proof").out
    assert "`notify.command` exited with status 9" in said and "no display" in said
    assert [event for event, _ in notified(project)] == ["finished"]


def test_the_system_is_asked_not_to_sleep_until_the_run_ends(project):
    project.simple(seats=[{"name": "own", "kind": "function", "attempts": 1}])
    env = project.env | {"WAKEPY_FAKE_SUCCESS": "1"}
    done = subprocess.run([sys.executable, "-c", AWAKE], cwd=project.root, env=env, capture_output=True, timeout=180)
    assert done.stdout.decode().splitlines() == ["keep.running True", "0"], done.stderr
