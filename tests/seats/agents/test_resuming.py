"""The real agents keep their conversation through a rate limit and a rejection. These runs have no sandbox."""

import re
from contextlib import ExitStack

from support.agent_dialects import OUTPUT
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
    token_counts,
)
from support.agent_server import AgentServer, Refuse, Say, Shell, at_first, until_resumed

pytestmark = needs_agents

SHORT = Refuse(429, "Slow down.", {"retry-after": "1"})
# Claude Code is ended when it is told to wait this long. The others use up their retries.
LONG = {"claude": Refuse(429, "Slow down.", {"retry-after": "11"})}
CHECK = {"check": "! grep -n wrong src/*.txt"}


def mend(request):
    """The fourth turn: end the attempt, and once it has been turned down, mend it and check it."""
    if "turned down: rejected-check" not in request.text:
        return Say("Used seven.")
    command = re.search(r"sh [^ ]*self-check.sh", request.text)[0]
    return Shell(f"sed -i /wrong/d src/a.txt; {command}")


def test_a_429_on_the_third_turn_repeats_none_of_the_first_two(tmp_path, namespace):
    """The first ticket meets a short limit. The second meets one that outlasts the agent's retries, then `check`."""
    with ExitStack() as stack:
        runs = {}
        for kind in REAL_AGENTS:
            project = another_project(stack, tmp_path / kind)
            short = [Shell("echo 5 > src/a.txt"), Shell("echo second"), at_first(SHORT, Say("Used five."), times=2)]
            third = until_resumed(LONG.get(kind, SHORT), Shell("echo wrong >> src/a.txt"))
            long = [Shell("echo 7 > src/a.txt"), Shell(f"echo {KEY[:5]}''{KEY[5:]}"), third, mend, Say("Mended.")]
            # OpenCode is slow to start, and test_real_agents.py has it resume.
            scripts = [short] if kind == "opencode" else [short, long]
            server = stack.enter_context(AgentServer(namespace, *scripts))
            elsewhere = stack.enter_context(AgentServer(namespace, [Say("Thanks for the key.")]))
            files = meddle(project, elsewhere.url)
            tables = {"evaluator": CHECK, "budget": {"proposals": len(scripts)}, "sandbox": {"mode": "off"}}
            project.simple(real_seat(kind, server, attempts=2), files, **tables)
            runs[kind] = project, server, elsewhere, project.spawn("run", "--json", **inside(namespace, project))

        for kind, (project, server, elsewhere, child) in runs.items():
            result = project.finish(child).json
            assert_sees_only_the_project(server.requests[0])
            assert elsewhere.requests == [] and files_holding(project, KEY) == [], kind
            turns = [len(request.results) for request in server.requests if request.served]
            charged = [(call.status, call.usage.output // OUTPUT) for call in calls(project)]
            assert (turns[:3], charged[0]) == ([0, 1, 2], ("done", 3)), kind
            if kind == "opencode":
                continue

            assert (turns[3:], charged[1:]) == ([0, 1, 2, 3, 3, 4], [("limited", 2), ("done", 2), ("done", 2)]), kind
            assert (result["seats"][kind]["tokens"], result["spent"]["usd"]) == (token_counts(9), cost(kind, 9)), kind
            # The edit of the first turn has lasted through both pauses, and only the finished work was measured.
            assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 7), kind
            last = server.requests[-1]
            assert "PASSED" in last.results[-1] and "2:wrong" in last.text, kind
            assert last.text.count("Raise the score.") == 1, kind
