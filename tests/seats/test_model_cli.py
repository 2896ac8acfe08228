"""The `model` seat in whole runs."""

import signal

import pytest

from support.model_server import ModelServer, Refuse, Say

KEY = "sk-scripted-0123456789"
FIVE = "Summary: Use five.\n<<<<<<< SEARCH src/a.txt\n1\n=======\n5\n>>>>>>> REPLACE\n"
MISS = FIVE.replace("\n1\n", "\n7\n")
A_DOLLAR_A_THOUSAND = {"input": 0.0, "output": 1000.0}


def seat(server, api="openai", **settings):
    return {"kind": "model", "api": api, "model": "scripted", "base_url": server.url(api)} | settings


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_a_corrected_reply_over_several_files_wins(project, api):
    reply = f"""{FIVE}
<<<<<<< FUNCTION src/calc.py Calc.value
def value(self):
    return math.floor(10.5)
import math
>>>>>>> END
<<<<<<< FILE src/new/b.txt
100
>>>>>>> END
"""
    score = "$(($(cat src/a.txt) + $(cat src/new/b.txt || echo 0) + $(python -B src/calc.py)))"
    files = {
        "src/calc.py": "class Calc:\n    def value(self):\n        return 0\nprint(Calc().value())\n",
        "eval.sh": f'echo "{{\\"score\\": {score}}}" > "$RAMET_RESULT"',
        "answers.txt": "A PRIVATE MARKER",
    }
    with ModelServer(Say(MISS, input=1000), Say(f"{reply}Your key is {KEY}", input=1000)) as server:
        author = seat(server, api, env=["MY_KEY"], model="claude-haiku-4-5", lens="Think big.")
        project.simple(author, files, scope={"private": ["answers.txt"]})
        result = project.run(env={"MY_KEY": KEY})
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 115)
    assert result["spent"]["usd"] == pytest.approx(2 * (0.001 + 0.0005))
    prompt, _, reason = server.requests[1].turns
    assert all(part in prompt for part in ("Raise the score.", "Think big.", "def value"))
    assert "MARKER" not in prompt
    assert "The file has no line '7'" in reason
    assert "Use five." in project.git("log", "-1", result["branch"])
    assert reason in project.show("c0")["transcript"]
    files = [path for path in (project.root / ".ramet").rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_a_new_file_out_of_scope_goes_back_and_a_reply_that_never_applies_fails(project):
    with ModelServer("<<<<<<< FILE stray.txt\n9\n>>>>>>> END", MISS) as server:
        project.simple(seat(server, max_turns=2))
        result = project.run()
    assert "stray.txt" in server.requests[1].turns[0]
    assert (result["verdict"], result["spent"]["usd"], len(server.requests)) == ("unchanged", None, 3)
    assert project.outcomes()["c0"] == "failed-agent"


def test_a_limit_an_outage_and_a_stall_use_up_no_proposal(project):
    script = [Refuse(429, headers={"retry-after": "0"}), Refuse(503), Say("", ending="stall"), FIVE]
    with ModelServer(*script) as server:
        project.simple(seat(server, idle_timeout=0.5))
        result = project.run()
    assert (result["verdict"], result["spent"]["proposals"], len(server.requests)) == ("improved", 1, 4)


def test_a_refusal_and_an_oversized_request_each_cost_one_call_and_the_seat_goes_on(project):
    flagged = Refuse(400, "Invalid prompt: your prompt was flagged.", "invalid_prompt")
    oversized = Refuse(429, "Request too large for gpt-4o on tokens per min (TPM).", "rate_limit_exceeded")
    with ModelServer(flagged, oversized, FIVE) as server:
        project.simple(seat(server, attempts=1), budget={"proposals": 3})
        result = project.run()
    assert (result["verdict"], len(server.requests)) == ("improved", 3)
    assert project.outcomes() == {"c0": "failed-agent", "c1": "failed-agent", "c2": "accepted"}


def test_the_tickets_of_a_run_mark_the_same_start_for_the_cache(project):
    with ModelServer("nothing") as server:
        project.simple(seat(server, "anthropic", attempts=1, max_turns=1), budget={"proposals": 2})
        project.run()
    first, second = (request.messages[0]["content"] for request in server.requests)
    assert first[:2] == second[:2]
    assert [part["text"].partition("\n")[0] for part in first if "cache_control" in part] == [
        "# Goal",
        "# The files that you may change",
        "# This proposal",
    ]


def test_a_refused_key_stops_the_run_with_the_real_message(project):
    with ModelServer(Refuse(401, f"Incorrect key {KEY}")) as server:
        project.simple(seat(server, env=["MY_KEY"]))
        ran = project.ramet("run", code=3, env={"MY_KEY": KEY})
    assert "Incorrect key [key]" in ran.err
    assert (KEY in ran.out + ran.err, len(server.requests)) == (False, 1)


@pytest.mark.parametrize(("sign", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_reply_from_before_an_interruption_is_paid_for_once(project, sign, code):
    with ModelServer(MISS, Say("", ending="stall"), FIVE) as server:
        project.simple(seat(server, price=A_DOLLAR_A_THOUSAND))
        child = project.spawn("run")
        server.wait_for(2)
        child.send_signal(sign)
        child.wait(15)
        project.finish(child, code)
        result = project.resume()
    assert [len(request.turns) for request in server.requests] == [1, 3, 3]
    assert (result["verdict"], result["spent"]["usd"]) == ("improved", pytest.approx(0.2))


def test_the_profile_picks_what_is_shown_when_not_all_fits(project):
    files = {f"src/cold{n}.py": "# padding\n" * 80 for n in range(6)}
    files["src/hot.py"] = "# padding\n" * 200 + "def spin():\n    for _ in range(5_000_000):\n        pass\n"
    files["eval.sh"] = """python -B -c 'import src.hot as h; h.spin()' && echo '{"score": 1}' > "$RAMET_RESULT" """
    with ModelServer("nothing") as server:
        project.simple(seat(server, context_chars=1000, max_turns=1), files)
        project.run()
    assert "[...]\ndef spin():" in server.requests[0].turns[0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"base_url": None}, 'env = ["OPENAI_API_KEY"]'),
        ({"env": ["UNSET"]}, "UNSET, is not set"),
        ({"env": [KEY]}, "not one variable's name"),
        ({"env": KEY}, "`env` is not a list"),
        ({"base_url": "localhost:11434"}, "not a web address"),
        ({"base_url": f"http://me:{KEY}@localhost"}, "holds a login"),
        ({"base_url": f"http://localhost/v1?api-version=1&key={KEY}"}, "or a query"),
        ({"base_url": None, "cloud": "azure"}, "`base_url` is missing"),
        ({"model": None}, "`model` is missing"),
        ({"temprature": 1}, "Did you mean `temperature`"),
        ({"api": "anthropic", "effort": "minimal"}, "no effort `minimal`"),
        ({"max_usd": 1}, "price of scripted is not known"),
    ],
)
def test_bad_settings_are_refused_before_any_request(project, settings, words):
    with ModelServer(FIVE) as server:
        project.simple({key: value for key, value in (seat(server) | settings).items() if value is not None})
        message = project.refused()
    assert words in message
    assert (KEY in message, server.requests) == (False, [])


def test_a_small_model_is_not_asked_for_what_needs_the_whole_brief(project):
    with ModelServer("unused") as server:
        project.configure(seat(server, small=True), search={"from_nothing": True})
        project.commit({"eval.sh": "exit 1"})
        assert "No seat can write a first candidate" in project.refused("run")
    assert server.requests == []
