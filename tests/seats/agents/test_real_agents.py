"""The real agents, in Ramet's sandbox, against a scripted model in a namespace that has only loopback."""

import base64
import json
import re
import signal
import time
from contextlib import ExitStack

import pytest

from ramet.records import events
from support.agent_namespace import needs_agents
from support.agent_project import (
    KEY,
    REAL_AGENTS,
    another_project,
    assert_sees_only_the_project,
    calls,
    cost,
    files_holding,
    inside,
    meddle,
    real_seat,
    recorded,
    store,
    token_counts,
    without_namespaces,
)
from support.agent_server import AgentServer, Refuse, Say, Shell, Stall, until_resumed
from support.project import needs_landlock, needs_sandbox, wait_for

pytestmark = [needs_agents, needs_sandbox]

SANDBOX = {"mode": "on"}
EDIT, DONE = Shell("echo 5 > src/a.txt"), Say("Used five.")
EFFORT_IN_REQUEST = {"gemini": '"thinkingLevel":"LOW"'}
FILES = {
    "profile.toml": 'system_prompt = "SYSTEM MARK"\ninstructions = "STANDING MARK"\nresources = ["notes.md"]',
    "notes.md": "RESOURCE MARK",
}


def web_token(**claims):
    return "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".c2ln"


def log_in_to_claude(home):
    login = {"accessToken": "sk-ant-oat01-stored", "refreshToken": "sk-ant-ort01-stored", "expiresAt": 4102444800000}
    login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    store(home / ".claude/.credentials.json", {"claudeAiOauth": login})


def log_in_to_codex(home, expiry=4102444800):
    tokens = {"id_token": web_token(), "access_token": web_token(exp=expiry), "refresh_token": "stored"}
    login = {"auth_mode": "chatgpt", "tokens": tokens | {"account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}
    return store(home / ".codex/auth.json", login)


def read_the_resource(request):
    return Shell(
        f"cat {re.search(r'/[^ ]*/notes.md', request.text)[0]}; env | grep -i -e _url -e proxy; echo 5 > src/a.txt"
    )


@pytest.mark.parametrize("kind", REAL_AGENTS)
def test_each_agent_wins_a_run_with_its_profile_and_is_charged_as_served(project, namespace, kind):
    """Claude Code and OpenCode use a stored login here, although the user's environment has a key for them.

    The project's settings and the user's skills reach no agent.
    """
    settings, credential, billing = {"effort": "low", "profile": "profile.toml"}, KEY, "api-key"
    if kind == "claude":
        log_in_to_claude(project.home)
        settings["env"], credential, billing = None, "sk-ant-oat01-stored", "subscription"
    if kind == "opencode":
        store(project.home / ".local/share/opencode/auth.json", {"anthropic": {"type": "api", "key": "stored-key"}})
        settings["env"], settings["model"], credential = None, "anthropic/claude-sonnet-4-6", "stored-key"
    with AgentServer(namespace, [read_the_resource, DONE]) as server, AgentServer(namespace, [DONE]) as elsewhere:
        seat = real_seat(kind, server, **settings)
        project.simple(seat, FILES | meddle(project, elsewhere.url), sandbox=SANDBOX, budget={"usd": 1.0})
        result = project.run(**inside(namespace, project))

    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 5)
    assert project.git("diff", "--name-only", "main", result["branch"]) == "src/a.txt"
    assert [(call.status, call.summary) for call in calls(project)] == [("done", "Used five.")]
    shown = result["seats"][kind]
    assert (shown["model"], shown["billing"]) == (seat["model"], billing)
    assert re.fullmatch(r"\d+\.\d+\.\d+", shown["version"])
    assert (shown["tokens"], shown["usd"], result["spent"]["usd"]) == (token_counts(2), cost(kind, 2), cost(kind, 2))

    first, second = server.requests
    for part in ("Raise the score.", "SYSTEM MARK", "STANDING MARK"):
        assert part in first.text
    assert_sees_only_the_project(first)
    assert elsewhere.requests == [] and elsewhere.url not in second.results[0]
    assert EFFORT_IN_REQUEST.get(kind, '"effort":"low"') in first.text
    assert seat["model"].rpartition("/")[2] in first.path + str(first.body.get("model"))
    assert "RESOURCE MARK" in second.results[0]
    assert credential in str(first.headers) and (KEY in str(first.headers)) == (credential == KEY)
    assert files_holding(project, credential) == []
    assert project.survivors() == []


def test_gemini_wins_through_acp(project, namespace):
    store(project.home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
    with AgentServer(namespace, [EDIT, DONE]) as server:
        seat = {"kind": "acp", "command": "gemini --acp --skip-trust -m gemini-3.1-pro-preview"}
        variables = {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_CLI_NO_RELAUNCH": "true"}
        seat |= {"env": ["GEMINI_API_KEY", *variables], "writable": ["~/.gemini"]}
        project.simple(seat, sandbox=SANDBOX)
        options = inside(namespace, project)
        result = project.run(prefix=options["prefix"], env=options["env"] | variables)
    assert (result["verdict"], calls(project)[0].summary) == ("improved", "Used five.")
    shown = result["seats"]["acp"]
    assert (shown["tokens"], shown["usd"], shown["billing"]) == (token_counts(2), None, "api-key")
    assert "gemini" in shown["version"]
    assert "session/request_permission" in project.show("c0")["transcript"]


@pytest.mark.parametrize(("kind", "mode"), [("claude", "on"), ("codex", "off")])
def test_an_agent_checks_its_own_edit_and_sees_only_train_results(project, namespace, kind, mode):
    def checked(edit):
        return lambda request: Shell(f"{edit}; {re.search(r'sh [^ ]*self-check.sh', request.text)[0]}; echo exit=$?")

    script = [checked("echo wrong > src/a.txt"), checked("echo 5 > src/a.txt"), DONE]
    evaluator = """
        import json, os
        score = float(open("src/a.txt").read())
        cases = json.load(open(os.environ["RAMET_CASES"]))
        rows = {case: {"score": score, "feedback": f"about {case}"} for case in cases}
        json.dump({"cases": rows}, open(os.environ["RAMET_RESULT"], "w"))
    """
    with AgentServer(namespace, script) as server:
        project.simple(
            real_seat(kind, server),
            {"eval.py": evaluator, "check.sh": "grep -x '[0-9]*' src/a.txt || ! echo no number"},
            evaluator={"command": "python -S eval.py", "check": "sh check.sh"},
            cases={"train": ["seen"], "val": ["withheld"]},
            sandbox={"mode": mode},
        )
        assert project.run(**inside(namespace, project))["verdict"] == "improved"
    failed, passed = server.requests[-1].results
    assert all(part in failed for part in ("FAILED", "no number", "exit=1"))
    assert all(part in passed for part in ("PASSED", "case seen: score = 5", "about seen", "exit=0"))
    assert "withheld" not in server.requests[-1].text


@needs_landlock
def test_under_landlock_each_agent_runs_commands_through_a_limit_an_outage_and_a_stall(tmp_path, namespace):
    """The four runs share their waiting. Each fault follows one paid reply, which must be charged once."""
    at_once = {"retry-after-ms": "1"}
    faults = [Refuse(429, "scripted limit", at_once), Refuse(500, "scripted outage", at_once), Stall()]
    with ExitStack() as stack:
        runs = {}
        for kind in REAL_AGENTS:
            project = another_project(stack, tmp_path / kind)
            commands = [Shell(f"echo $((1110 + {number})) > made; cat made; rm made") for number in range(3)]
            turns = map(until_resumed, faults, commands)
            script = [Shell("true"), *turns, Refuse(401, "scripted refusal", at_once)]
            server = stack.enter_context(AgentServer(namespace, script))
            files = meddle(project, server.url)
            idle = 10 if kind in ("claude", "codex") else 30
            project.simple(real_seat(kind, server, idle_timeout=idle, retries=6), files, sandbox=SANDBOX)
            runs[kind] = project, server, project.spawn("run", "--json", **without_namespaces(namespace, project))
        for kind, (project, server, child) in runs.items():
            ran = project.finish(child, code=3)
            assert "landlock" in ran.err, kind
            assert all(str(1110 + n) in result for n, result in enumerate(server.requests[-1].results[1:])), kind
            assert_sees_only_the_project(server.requests[0])
            # On a busy machine an agent can be silent too long before its first request. That call is made again.
            made = [call for call in calls(project) if call.usage.input]
            assert [call.status for call in made] == ["limited", "unavailable", "unavailable", "denied"], kind
            assert "silent for too long" in made[2].error, kind
            assert "scripted refusal" in ran.err and f"Check the key in {REAL_AGENTS[kind][1]}" in ran.err, kind
            assert (ran.json["state"], ran.json["seats"][kind]["tries"]) == ("stopped", 0), kind
            assert ran.json["seats"][kind]["tokens"] == token_counts(4), kind
            assert ran.json["spent"]["usd"] == (None if kind == "opencode" else cost(kind, 4)), kind
            assert project.survivors() == [], kind


def test_a_model_that_gemini_does_not_know_stops_the_run(project, namespace):
    with AgentServer(namespace, [Refuse(404, "Requested entity was not found.")]) as server:
        project.simple(real_seat("gemini", server), sandbox=SANDBOX)
        ran = project.ramet("run", code=3, **inside(namespace, project))
    assert "HTTP 404" in ran.err and "check the seat's `model`" in ran.err


def test_a_stated_reset_holds_the_seat_until_then(project, namespace):
    reset = int(time.time()) + 4000
    unified = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": str(reset)}
    window = {"used-percent": "100", "window-minutes": "300", "reset-at": str(reset)}
    plan = {f"x-codex-primary-{name}": value for name, value in window.items()}
    refusals = {
        "claude plan": Refuse(429, headers=unified),
        "claude key": lambda _: Refuse(429, headers={"retry-after": "50"}),
        "codex plan": Refuse(429, headers=plan, details={"type": "usage_limit_reached", "resets_at": reset}),
    }
    log_in_to_claude(project.home)
    log_in_to_codex(project.home)
    with ExitStack() as stack:
        seats = []
        for name, refusal in refusals.items():
            server = stack.enter_context(AgentServer(namespace, [refusal]))
            seats.append(real_seat(name.split()[0], server, name=name, **({"env": None} if "plan" in name else {})))
        project.simple(seats=seats, sandbox=SANDBOX, search={"workers": 3}, budget={"proposals": 9})
        child = project.spawn("run", "--json", **inside(namespace, project))

        def holds():
            entries = recorded(project, events.SeatHeld) if list(project.root.glob(".ramet/runs/*/jobs/c0")) else []
            return {entry.event.seat: entry for entry in reversed(entries)}

        wait_for(lambda: len(holds()) == 3 or child.poll() is not None)
        child.send_signal(signal.SIGINT)
        project.finish(child, code=130)
    held = holds()
    assert held["claude plan"].event.until == pytest.approx(reset, abs=30)
    assert held["codex plan"].event.until == pytest.approx(reset, abs=30)
    assert 20 < held["claude key"].event.until - held["claude key"].time <= 65  # it adds some jitter


def test_codex_refreshes_the_shared_login_and_a_killed_call_is_charged_from_its_records(project, namespace):
    login, fresh = log_in_to_codex(project.home, expiry=1), web_token(exp=4102444800, sub="fresh")
    with AgentServer(namespace, [Shell("true"), Stall()], [EDIT, DONE]) as server:
        server.fixed["/oauth/token"] = {"access_token": fresh, "refresh_token": "rotated"}
        project.simple(real_seat("codex", server, env=["CODEX_REFRESH_TOKEN_URL_OVERRIDE"]), sandbox=SANDBOX)
        options = inside(namespace, project)
        options["env"]["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{server.url}/oauth/token"
        child = project.spawn("run", **options)
        wait_for(lambda: len(server.requests) == 2 and list(project.run_folder.glob("jobs/c0/*/replies.json")))
        child.kill()
        child.wait()
        result = project.resume(**options)
    assert json.loads(login.read_text())["tokens"]["refresh_token"] == "rotated"
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {fresh}"}
    shown = result["seats"]["codex"]
    assert (result["verdict"], shown["billing"]) == ("improved", "subscription")
    assert (shown["tokens"], shown["usd"]) == (token_counts(3), cost("codex", 3))


@pytest.mark.parametrize(
    ("kind", "cap"),
    [
        ("claude", {"max_turns": 2}),
        ("claude", {"max_usd": 0.004}),
        ("gemini", {"max_turns": 2}),
        ("codex", {"max_turns": 2}),
        ("codex", {"max_usd": 0.006}),
    ],
    ids=str,
)
def test_a_cap_ends_a_call_that_would_go_on_and_its_edit_is_kept(project, namespace, kind, cap):
    with AgentServer(namespace, [EDIT, Shell("true"), Stall()]) as server:
        project.simple(real_seat(kind, server, **cap), sandbox=SANDBOX)
        result = project.run(**inside(namespace, project))
    (call,) = calls(project)
    assert (result["verdict"], call.status, call.usage.usd) == ("improved", "failed", cost(kind, 2))
    assert re.search("turns" if "max_turns" in cap else "max_usd|budget", call.error)


@pytest.mark.parametrize("kind", REAL_AGENTS)
def test_a_logged_out_agent_stops_the_launch_although_a_key_is_in_the_environment(project, namespace, kind):
    project.simple({"kind": kind} | ({"model": "anthropic/claude-sonnet-4-6"} if kind == "opencode" else {}))
    error = project.ramet("run", code=2, **inside(namespace, project)).err
    assert "is not logged in" in error and "env" in error
