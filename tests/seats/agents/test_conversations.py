"""How a run treats an agent's interrupted conversation, with a stand-in. test_resuming.py has the real agents."""

import signal

from support.agent_fakes import FAKES, lines, log_in, seat_in
from support.agent_project import calls
from support.project import await_note, both_modes, wait_for

CODEX = FAKES["codex"]
LIMIT = CODEX.failure(429, "Try again in 10ms.")


def agent(project, *turns, **settings):
    """A Codex whose nth call in a conversation runs the nth script. It notes each call, and has the prompt in $text."""
    log_in(project.home, CODEX)
    arms = "".join(f"{n}) {CODEX.reply().replace('r1', f'r{n}')}{turn}\n;;\n" for n, turn in enumerate(turns, 1))
    script = f"""text=$(cat); mkdir -p $CODEX_HOME/sessions; echo >> $CODEX_HOME/sessions/turns
        turn=$(wc -l < $CODEX_HOME/sessions/turns); echo $turn $(cat src/*.txt) >> $NOTES/calls
        {lines({"type": "thread.started", "thread_id": "t"})}case $turn in\n{arms}esac"""
    return seat_in(project, "codex", script, **settings)


@both_modes
def test_a_conversation_outlasts_a_stop_with_its_edits_and_what_it_handed_in(project, mode):
    hand_in = """$(echo "$text" | grep -o 'sh [^ ]*hand-in.sh') 'Used five.'"""
    first = f"echo 5 > src/a.txt; {hand_in}; echo 1 > src/b.txt; pwd > $NOTES/was; {LIMIT}"
    second = f"pwd | cmp - $NOTES/was && echo 2 > src/b.txt; {CODEX.success('Used two.')}"
    project.simple(agent(project, first, second, max_wait=0), {"src/b.txt": "0\n"}, sandbox={"mode": mode})
    project.ramet("run", code=3)
    result = project.resume()
    assert project.noted("calls") == ["1 1 0", "2 5 1"]
    assert [row["summary"] for row in result["changes"]] == ["Used five.", "Used two."]
    assert (result["objectives"]["score"]["value"], result["spent"]["usd"]) == (7, 2 * CODEX.usd)


def test_a_resumed_call_that_ended_as_ramet_died_is_charged_for_its_own_replies(project):
    whole = lines({"type": "turn.completed", "usage": {"input_tokens": 9000, "output_tokens": 9000}})
    second = f"{await_note('stopped')}; echo 7 > src/a.txt; {whole}"
    project.simple(agent(project, f"echo 5 > src/a.txt; {LIMIT}", second))
    child = project.spawn("run")
    wait_for(lambda: project.noted("calls") and list(project.run_folder.glob("jobs/c0/*again1/replies.json")))
    child.send_signal(signal.SIGSTOP)
    (project.notes / "stopped").touch()
    wait_for(lambda: list(project.run_folder.glob("work/receipts/c0-attempt-0-again1")))
    child.kill()
    child.wait()
    result = project.resume()
    assert (result["objectives"]["score"]["value"], result["spent"]["usd"]) == (7, 2 * CODEX.usd)
    assert project.noted("calls") == ["1 1", "2 5"]


def test_edits_out_of_scope_are_undone_and_a_failed_conversation_is_not_resumed(project):
    first = f"echo 5 > src/a.txt; echo x > CLAUDE.md; {CODEX.success('Five.')}"
    second = f"echo bad > src/a.txt; ls > $NOTES/files; {CODEX.failure(400, 'prompt is too long')}"
    project.simple(agent(project, first, second, attempts=3), evaluator={"check": "! grep bad src/*.txt"})
    project.run()
    assert project.noted("calls") == ["1 1", "2 1", "1 1"] and "CLAUDE.md" not in project.noted("files")
    assert "It has been undone." in project.prompt("c0", 1) and "Raise the score." in project.prompt("c0", 2)


def test_unfinished_edits_are_judged_when_the_budget_allows_no_further_call(project):
    project.simple(agent(project, f"echo 5 > src/a.txt; {LIMIT}", max_usd=0.005), budget={"usd": 0.006})
    assert project.run()["verdict"] == "improved"
    assert [call.status for call in calls(project)] == ["limited"]


def test_a_request_on_which_the_service_always_fails_does_not_retire_the_seat(project):
    turn = f"""case $(wc -l < $NOTES/calls) in
        1) echo 5 > src/a.txt; {CODEX.success("Five.")};;
        2) {CODEX.failure(500, "Something broke.")};;
        *) echo 7 > src/a.txt; {CODEX.success("Seven.")};;
    esac"""
    project.simple(agent(project, turn, retries=0), budget={"proposals": 3})
    assert project.run()["objectives"]["score"]["value"] == 7
    assert "Something broke." in project.rows()["c1"]["reason"]
