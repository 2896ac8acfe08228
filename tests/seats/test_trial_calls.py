"""`ramet doctor --call` with seats other than agents. agents/test_real_set_ups.py has those."""

from support.model_server import ModelServer, Refuse

EDIT = "Summary: Done.\n<<<<<<< SEARCH ramet_doctor.py\n    total = 40\n=======\n    total = 41\n>>>>>>> REPLACE\n"


def model(name, server, **settings):
    return {"name": name, "kind": "model", "model": "scripted", "base_url": server.url()} | settings


def test_each_seat_is_called_once_and_only_with_the_flag(project):
    with ModelServer(EDIT) as author, ModelServer("ready") as advisor, ModelServer(Refuse(401, "Bad key.")) as locked:
        seats = [model("author", author, price={"input": 1.0, "output": 5.0}), model("asked", advisor, role="advisor")]
        project.simple(seats=[*seats, "echo 2 > src/a.txt"])
        assert "calls" not in project.ramet("doctor", "--json").json and author.requests == []

        out = project.ramet("doctor", "--call").out
        assert (len(author.requests), len(advisor.requests)) == (1, 1)
        assert out.index("past $1.00") < out.index("asked: an unknown amount") < out.index("author: works: edited a")
        assert "asked: works: answered a question" in out and "seat2: answered: did not edit the file" in out

        project.configure(seats=[model("locked", locked), *seats])
        ran = project.ramet("doctor", "--call", "--json", code=2)
    assert [name for name, call in ran.json["calls"].items() if call["ok"]] == ["author", "asked"]
    assert "Bad key." in ran.err and "failed for: locked" in ran.err
    assert not (project.root / "ramet_doctor.py").exists()
