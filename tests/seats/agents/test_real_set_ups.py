"""The real agents with other logins and on other machines, and `doctor --call`."""

import re
import shutil

from support.agent_namespace import needs_agents
from support.agent_project import (
    calls,
    cost,
    files_holding,
    inside,
    real_seat,
    skill,
    store,
    without_namespaces,
)
from support.agent_server import AgentServer, Refuse, Say, Shell, Tool
from support.project import needs_landlock, needs_sandbox

pytestmark = [needs_agents, needs_sandbox]

SANDBOX = {"mode": "on"}


def do_as_doctor_says(request):
    return Shell(f"sed -i s/40/41/ ramet_doctor.py; {re.search(r'sh /[^ ]*/doctor.sh', request.text)[0]}")


def test_codex_is_refused_unpaid_where_its_own_sandbox_cannot_start(project, namespace):
    with AgentServer(namespace, [Shell("echo 5 > src/a.txt"), Say("Used five.")]) as server:
        project.simple(real_seat("codex", server), sandbox={"mode": "off"})
        error = project.ramet("run", code=2, **without_namespaces(namespace, project)).err
        assert all(part in error for part in ("could run no command", "bwrap", "own_sandbox = false"))
        assert server.requests == []
        project.configure(real_seat("codex", server, own_sandbox=False), sandbox={"mode": "off"})
        assert project.run(**without_namespaces(namespace, project))["verdict"] == "improved"


def test_claude_on_a_console_login_writes_a_skill_and_outlives_a_refusal(project, namespace):
    key, path = "sk-ant-api03-from-the-console", ".claude/skills/new/SKILL.md"
    store(project.home / ".claude.json", {"primaryApiKey": key})
    write = Tool("Write", {"file_path": str(project.root / path), "content": skill("new")})
    refusal = Refuse(400, "This model's safeguards flagged this message.")

    def first_turn(request):
        return refusal if "c0-attempt" in request.text else write

    with AgentServer(namespace, [first_turn, Shell("env; echo 5 > src/a.txt"), Say("Done.")]) as server:
        project.simple(
            real_seat("claude", server, env=None, retries=0),
            {"CLAUDE.md": "PROJECT MARK", "src/deep/CLAUDE.md": "Keep it short."},
            scope={"edit": ["src/**", ".claude/skills/**"]},
            budget={"proposals": 2},
            sandbox=SANDBOX,
        )
        result = project.run(**inside(namespace, project))
    assert [call.status for call in calls(project)] == ["failed", "done"]
    assert "safeguards" in calls(project)[0].error
    assert path in (project.run_folder / "jobs/c1/attempt-0/change.patch").read_text()
    assert (result["verdict"], result["seats"]["claude"]["billing"]) == ("improved", "api-key")
    assert server.requests[-1].headers["x-api-key"] == key and files_holding(project, key) == []
    assert server.requests[-1].text.count("PROJECT MARK") == 1
    assert "src/deep/CLAUDE.md" in server.requests[0].text


@needs_landlock
def test_claude_signs_for_bedrock_with_a_profile_that_the_evaluator_cannot_read(project, namespace):
    store(project.home / ".aws/credentials", "[work]\naws_access_key_id = AKIAMADEUP\naws_secret_access_key = made-up")
    with AgentServer(namespace, [Say("")]) as server:
        variables = {
            "CLAUDE_CODE_USE_BEDROCK": "1",
            "ANTHROPIC_BEDROCK_BASE_URL": server.url,
            "AWS_ENDPOINT_URL": server.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        seat = {"kind": "claude", "model": "us.anthropic.claude-sonnet-4-6", "env": list(variables)}
        project.simple(seat, evaluator={"check": "! cat ~/.aws/credentials"}, sandbox=SANDBOX)
        options = inside(namespace, project)
        options["env"] |= variables | {"AWS_PROFILE": "work", "AWS_REGION": "eu-west-3"}
        for prefix in (options["prefix"], without_namespaces(namespace, project)["prefix"]):
            server.unanswered.clear()
            # The call fails, since the server does not speak Bedrock's format.
            project.ramet("doctor", "--call", code=2, prefix=prefix, env=options["env"])
            signatures = [headers.get("authorization") for path, headers in server.unanswered if "/invoke" in path]
            assert signatures and all(re.search("Credential=AKIAMADEUP/.*/eu-west-3/", text) for text in signatures)

        shutil.rmtree(project.home / ".aws")
        error = project.ramet("run", code=3, **options).err
    assert [call.status for call in calls(project)] == ["denied"] and "aws sso login" in error


def test_doctor_says_the_cost_first_and_finds_the_agent_that_ran_no_command(project, namespace):
    idle = [Shell("sed -i s/40/41/ ramet_doctor.py"), Say("I may not run that.")]
    with AgentServer(namespace, [do_as_doctor_says, Say("Done.")]) as good, AgentServer(namespace, idle) as bad:
        seats = [real_seat("claude", good, max_usd=0.5), real_seat("codex", bad)]
        project.simple(seats=seats, sandbox=SANDBOX)
        ran = project.ramet("doctor", "--call", "--json", code=2, **inside(namespace, project))
    claude, codex = ran.json["calls"].values()
    assert (claude["ok"], claude["edited"], claude["ran_command"]) == (True, True, True)
    assert (codex["ok"], codex["edited"], codex["ran_command"]) == (False, True, False)
    assert (claude["usage"]["usd"], codex["usage"]["usd"]) == (cost("claude", 2), cost("codex", 2))
    told = r"may cost:\n  claude: .*\$0\.\d\d.* past \$0.50\n  codex: .* past \$1.00\nclaude: works.*\ncodex: failed"
    assert re.search(told, ran.err) and 'did not run the command, said "I may not run that."' in ran.err
    assert not ran.json["ok"] and project.git("status", "--porcelain") == ""
