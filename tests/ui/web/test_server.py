"""The server's guard, the snapshots and the Markdown report, none of which needs a browser."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from ramet.journal.home import RunFolder
from ramet.views import snapshot
from support.large_journal import extend
from support.project import await_note, wait_for
from support.web import serve


def ask(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_the_page_with_its_token_is_answered(project):
    assert "no run yet" in project.refused("ui")
    summary = "Fixes #1 for @you <b>*now*</b> [x](y)"
    project.simple(f"printf '2\\n#```\\n' > src/a.txt; echo '{json.dumps({'summary': summary})}'")
    project.run()
    address = serve(project)
    port, token = urlsplit(address).port, urlsplit(address).query
    listening = psutil.Process(project.children[-1].pid).net_connections()
    assert [tuple(each.laddr) for each in listening] == [("127.0.0.1", port)]
    assert "cannot be used" in project.refused("ui", "--port", port)

    hint = json.dumps({"action": "hint", "subject": "refused"})
    for path, body in (("/", None), ("/plotly.js", None), ("/api/board", None), ("/api/steer", hint)):
        assert ask(address, path, body)[0] == 403
        assert ask(address, f"{path}?token=%C3%A9", body)[0] == 403
        assert ask(address, f"{path}?{token}", body, Host=f"localhost.example:{port}")[0] == 403
        for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
            assert ask(address, f"{path}?{token}", body, Origin=origin)[0] == 403
    assert ask(address, f"/?{token}", Host="localhost:8000", Origin="http://localhost:8000")[0] == 200
    for path, body in (
        ("/api/board?after=x&", None),
        ("/api/board?run=../..&", None),
        ("/api/candidate?id=c9&", None),
        ("/api/diff?old=--output=x&new=c0&", None),
        *(("/api/steer?", body) for body in ("{", '{"action": "fly"}', '{"action": "pause"}', '{"action": "budget"}')),
    ):
        status, reply = ask(address, path + token, body)
        assert status == 400 and json.loads(reply)["error"], path
    assert project.status()["hints"] == []

    project.ramet("report", "--out", out := project.folder / "pull.md")
    markdown = out.read_text()
    assert "**Improved:** the branch" in markdown and "| score | 1 | 2 | 100.0% better | exact |" in markdown
    assert "| Fixes #\u20601 for @\u2060you \\<b\\>\\*now\\*\\</b\\> \\[x\\](y)" in markdown
    assert "cannot be written" in project.refused("report", "--out", project.root)


def test_a_large_run_is_read_from_snapshots_until_they_are_stale(project):
    project.simple(f"[ $RAMET_TICKET = 0 ] || {await_note('go')}; echo 2 > src/a.txt", search={"merge": False})
    project.run()
    extend(run := RunFolder(project.run_folder), 200)
    folded = project.ramet("status").out
    imports = project.ramet("status", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert imports.out == folded and "201 of" in folded
    assert "ramet.views.snapshot" in imports.err and "ramet.journal.state" not in imports.err
    project.ramet("hint", "newer than the snapshot")
    assert project.status()["hints"] == ["newer than the snapshot"]
    (run.path / "status.snapshot").write_bytes((run.path / "status.snapshot").read_bytes()[:200])
    assert project.status()["spent"]["proposals"] == 201

    address = serve(project)

    def board(after):
        return json.loads(ask(address, f"/api/board?after={after}&{urlsplit(address).query}")[1])

    first = board(0)
    assert len(first["rows"]) == 202 and board(first["seq"])["rows"] == []
    child = project.spawn("resume", "--proposals", "202")
    wait_for(lambda: (found := snapshot.current(run, "status", live=True)) and found["summary"]["activities"])
    assert project.status()["state"] == "running"
    child.kill()
    child.wait()
    assert project.status()["state"] == "crashed"
    (project.notes / "go").touch()
    result = project.resume()
    assert snapshot.current(run, "status", live=False)["summary"] == result
    assert [row["id"] for row in board(first["seq"])["rows"]] == ["c201"]
