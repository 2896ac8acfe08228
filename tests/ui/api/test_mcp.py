"""`ramet mcp`, driven by the SDK's own client."""

import json
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from support.project import SUM_EVALUATOR, wait_for

DOCS = Path(__file__).parents[3] / "docs/api.md"
SERVE = ["-P", "-m", "ramet", "mcp"]
CASE_EVALUATOR = """\
rows=$(tr -d '[],' < "$RAMET_CASES" | tr ' ' '\\n' | sed "s/.*/&: {\\"score\\": $(cat src/a.txt)}/" | paste -sd, -)
echo "{\\"cases\\": {$rows}}" > "$RAMET_RESULT"
"""


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result
        return result.content[0].text

    async def write(self, files, ticket=None):
        ticket = ticket or await self("take_ticket", wait=120)
        for name, content in files.items():
            Path(ticket["workspace"], name).write_text(content)
        return ticket

    async def propose(self, files, ticket=None):
        ticket = await self.write(files, ticket)
        await self("hand_back", ticket=ticket["ticket"], summary=f"wrote {', '.join(files)}")
        return ticket

    async def until(self, condition):
        with anyio.fail_after(120):
            while not condition(status := await self("status")):
                assert status["state"] not in ("crashed", "stopped", "finished"), status["reason"]
                await anyio.sleep(0.2)


@asynccontextmanager
async def connected(project):
    server = StdioServerParameters(command=sys.executable, args=[*SERVE, str(project.root)], env=project.env)
    async with Client(server) as client:
        yield Agent(client)


def test_the_calling_agent_drives_and_steers_a_run_to_improved(project):
    targets = [{"id": name, "file": f"src/{name}.txt"} for name in "ab"]
    project.simple(
        'touch "$NOTES/paid"',
        {"src/b.txt": "0\n", "eval.sh": f'while [ -e "$NOTES/slow" ]; do sleep 0.1; done; {SUM_EVALUATOR}'},
        targets=targets,
        search={"merge": False, "structural": 0},
    )
    project.git("switch", "-qc", "mine")
    project.commit({"src/b.txt": "50\n"})
    project.git("switch", "-q", "main")

    async def converse():
        async with connected(project) as agent:
            tools = {tool.name for tool in (await agent.client.list_tools()).tools}
            assert tools == set(re.findall(r"`(\w+)\(", DOCS.read_text().partition("\n## MCP")[2]))
            assert "no run yet" in await agent.refused("status")
            assert "as_seat" in await agent.refused("take_ticket")
            assert "budget.proposals" in await agent.refused("start", as_seat=True, proposals=-1)
            project.write({"src/b.txt": "not a number\n"})
            await agent.client.call_tool("start", {"as_seat": True})
            assert "not a finite number" in await agent.refused("status", wait=120)
            project.git("restore", "src")
            started = await agent("start", as_seat=True, proposals=9)
            assert started["state"] == "running" and "still going" in await agent.refused("start")

            first = await agent.write({"eval.sh": "true"})
            assert "Raise the score." in first["prompt"] and not Path(first["workspace"]).is_relative_to(project.root)
            assert (await agent("take_ticket", wait=0))["held"] == [first["ticket"]]
            assert (await agent("take_ticket", ticket=first["ticket"]))["workspace"] == first["workspace"]
            assert (await agent("check", ticket=first["ticket"]))["passed"] is False
            await agent("hint", text="Mind the <b>gap</b>.")
            await agent("freeze", target="b")
            await agent("boost", target="a")
            await agent.propose({}, first)
            assert not Path(first["workspace"]).exists()
            assert "hold no ticket" in await agent.refused("hand_back", ticket=first["ticket"], summary="again")

            again = await agent.write({"src/a.txt": "2\n"})
            assert again["attempt"] == 1 and "eval.sh belongs to the evaluator" in again["prompt"]
            (project.notes / "slow").touch()
            for _ in range(2):
                assert (await agent("check", ticket=again["ticket"], wait=0.1))["running"]
            assert "still running" in (await agent("hand_in", ticket=again["ticket"], summary="early"))["reason"]
            (project.notes / "slow").unlink()
            assert (await agent("check", ticket=again["ticket"]))["metrics"] == {"score": 2}
            assert (await agent("hand_in", ticket=again["ticket"], summary="wrote src/a.txt"))["handed_in"]
            assert "no edit" in (await agent("hand_in", ticket=again["ticket"], summary="again"))["reason"]
            await agent("pause")
            await agent.propose({"src/a.txt": "2\n"}, again)
            await agent.until(lambda status: status["state"] == "paused" and status["candidate"] == "c0")
            await agent("unpause")

            hinted = await agent.propose({"src/a.txt": "# atexit\n900\n"})
            assert "Mind the <b>gap</b>." in hinted["prompt"]
            third = await agent.write({"src/a.txt": "90\n"})
            assert "ramet release c1" in await agent.refused("release", id="c1")
            await agent("pause")
            await agent.propose({}, third)
            await agent.until(lambda status: status["candidate"] == "c2")
            await agent("veto", id="c2")
            await agent("continue_from", id="c0")
            await agent("submit", ref="mine")
            await agent("budget", proposals=20)
            await agent("unpause")

            # The run is told to stop with a ticket on offer that is never taken.
            await agent.until(lambda s: any(activity["phase"] == "authoring" for activity in s["activities"]))
            await agent("stop", prove=True)
            status = await agent("status", wait=120)
            assert await agent("take_ticket") == {"ticket": None, "ended": True, "held": [], "status": status}
            assert "+2" in (await agent("diff", id="c0"))["diff"]
            assert (await agent("show", id="c0"))["summary"] == "wrote src/a.txt"
            return status, (await agent("log"))["candidates"]

    status, rows = anyio.run(converse)
    assert (status["state"], status["verdict"], status["budget"]["proposals"]) == ("finished", "improved", 20)
    assert project.git("show", f"{status['branch']}:src/b.txt") == "50"
    assert [row["outcome"] for row in rows[:3]] == ["accepted", "quarantined", "vetoed"]
    assert [target["state"] for target in status["targets"].values()] == ["boosted", "frozen"]
    assert any("outside the sandbox" in warning for warning in status["warnings"])
    assert not (project.notes / "paid").exists() and project.git("status", "--porcelain") == ""


def test_a_client_that_leaves_or_never_hands_back_loses_nothing_but_that_ticket(project):
    tables = {"cases": {"train": ["t1"], "val": ["v1"]}, "budget": {"proposals": 3}}
    project.simple(files={"eval.sh": CASE_EVALUATOR}, seats=[{"kind": "mcp"}], **tables)

    with subprocess.Popen(
        [sys.executable, *SERVE], cwd=project.root, env=project.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        project.children.append(server)

        def send(method, **message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **message}).encode() + b"\n")
            server.stdin.flush()

        def call(tool, **arguments):
            send("tools/call", id=tool, params={"name": tool, "arguments": arguments})
            return json.loads(server.stdout.readline())["result"]["structuredContent"]

        client = {"name": "test", "version": "1"}
        send("initialize", id=0, params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "ramet"
        send("notifications/initialized")
        call("start")
        ticket = call("take_ticket", wait=120)
        Path(ticket["workspace"], "src/a.txt").write_text("4242\n")
        call("hand_back", ticket=ticket["ticket"], summary="raised")
        held = call("take_ticket", wait=120)
        send("tools/call", id=1, params={"name": "take_ticket", "arguments": {"wait": 3000}})
        server.stdin.close()
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)
        assert server.wait(120) == 0
    status = project.status()
    assert (status["state"], status["candidate"]) == ("stopped", "c0") and not Path(held["workspace"]).exists()
    wait_for(lambda: not project.survivors())

    async def come_back():
        async with connected(project) as agent:
            project.configure(seats=[{"kind": "mcp"}], sandbox={"mode": "on"}, **tables)
            assert "sandbox.mode" in await agent.refused("resume")
            assert (await agent("status"))["state"] == "stopped"
            project.configure(seats=[{"kind": "mcp", "timeout": 1}], **tables)
            await agent("resume")
            while not (forgotten := await agent("take_ticket", wait=120))["ticket"]:
                await agent("resume")  # a loaded machine may need more than that second to take it
            assert forgotten["attempt"] == 0
            status = await agent("status", wait=120)
            assert status["state"] == "stopped" and "no ticket was taken" in status["reason"]
            assert (await agent("take_ticket"))["ended"]
            assert "time ran out" in await agent.refused("hand_back", ticket=forgotten["ticket"], summary="late")
            assert "4242" not in json.dumps([status, await agent("log")])
            assert [set(change) for change in status["changes"]] == [{"id", "summary", "state"}]
            assert "withheld" in await agent.refused("show", id="c0")

            project.configure(seats=[{"kind": "mcp"}], **tables)
            await agent("resume")
            await agent("stop")
            assert (await agent("status", wait=120))["state"] == "stopped"
            await agent("resume")
            await agent.propose({"src/a.txt": "5000\n"})
            return await agent("status", wait=120), (await agent("log"))["candidates"]

    status, rows = anyio.run(come_back)
    assert (status["verdict"], status["objectives"]["score"]["value"]) == ("improved", 5000)
    assert [row["outcome"] for row in rows] == ["accepted", "failed-agent", "accepted"]
    assert "not handed back" in rows[1]["reason"]
