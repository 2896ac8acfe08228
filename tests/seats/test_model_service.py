"""The `model` seat's dealings with a service, on each API."""

import time
from email.utils import formatdate
from pathlib import Path
from threading import Event, Thread

import pytest

from ramet.config.seat import SeatConfig
from ramet.records.errors import Cancelled, SetupError
from ramet.records.seat import Usage
from ramet.seats.advisor import Advisor
from ramet.seats.prices import price
from support.model_server import ModelServer, Refuse, Say
from support.model_studio import FolderStudio, brief, load_seat

EDIT = "Summary: Use two.\n<<<<<<< SEARCH a.py\nA = 1\n=======\nA = 2\n>>>>>>> REPLACE\n"
KEY = "sk-scripted-0123456789"
DOLLAR_A_THOUSAND = {"input": 0.0, "output": 1000.0}


@pytest.fixture(params=["openai", "responses", "anthropic"])
def api(request):
    return request.param


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "MY_KEY": KEY})


@pytest.fixture
def studio(tmp_path):
    return FolderStudio.holding(tmp_path, {"a.py": "A = 1\n"})


def seat(server, api, **settings):
    table = {"kind": "model", "api": api, "model": "scripted", "base_url": server.url(api)} | settings
    return load_seat(SeatConfig.model_validate(table), Path())


def test_usage_is_normalised_and_priced(api, studio):
    with ModelServer(Say(EDIT, input=1000, cache_read=2000, cache_write=400, output=100)) as server:
        author = seat(server, api, model="claude-haiku-4-5")
        assert author.launch().priced
        done = author.author(brief(), studio)
    assert (done.status, done.summary, studio.read("a.py")) == ("done", "Use two.", "A = 2\n")
    assert done.usage == Usage(1000, 2000, 400, 100, pytest.approx(0.001 + 0.0002 + 0.0005 + 0.0005))
    assert "THE BRIEF" in studio.transcript
    assert EDIT in studio.transcript


def test_an_unknown_price_is_not_zero(api, studio):
    with ModelServer(EDIT) as server:
        assert not seat(server, api).launch().priced
        assert seat(server, api).author(brief(), studio).usage == Usage(1000, 0, 0, 100, None)
        with pytest.raises(SetupError, match="price of scripted is not known"):
            seat(server, api, max_usd=1.0).launch()


def test_prices_are_found_under_a_providers_prefix():
    usage = Usage(input=1000, output=1000)
    assert price("anthropic/claude-haiku-4-5", usage) == price("claude-haiku-4-5", usage) == 0.006
    assert price("nobody/nothing", usage) is None


def test_usage_is_estimated_when_the_server_does_not_count(studio):
    with ModelServer(Say(EDIT, counted=False)) as server:
        usage = seat(server, "openai", price=DOLLAR_A_THOUSAND).author(brief(), studio).usage
    assert len(EDIT) / 4 < usage.output < len(EDIT) / 2
    assert usage.usd == usage.output / 1000


def test_settings_reach_the_service(api, studio):
    with ModelServer(EDIT) as server:
        seat(server, api, effort="high", temperature=0.0, max_tokens=77).author(brief(), studio)
    body = server.requests[0].body
    assert (body["model"], body["temperature"], server.requests[0].limit) == ("scripted", 0, 77)
    expected = {
        "openai": {"reasoning_effort": "high"},
        "responses": {"reasoning": {"effort": "high"}, "store": False},
        "anthropic": {"output_config": {"effort": "high"}, "thinking": {"type": "adaptive"}},
    }
    assert body == body | expected[api]


@pytest.mark.parametrize("named", [[], ["MY_KEY"]], ids=["keyless", "named key"])
def test_nothing_is_taken_from_the_ambient_environment(api, studio, monkeypatch, named):
    maker = "ANTHROPIC" if api == "anthropic" else "OPENAI"
    with ModelServer(EDIT) as server, ModelServer(EDIT) as decoy:
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{maker}_{name}", "ambient")
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "Authorization: ambient\nX-Extra: ambient")
        monkeypatch.setenv(f"{maker}_BASE_URL", decoy.url(api))
        assert seat(server, api, env=named).author(brief(), studio).status == "done"
    headers = server.requests[0].headers
    assert "ambient" not in str(headers)
    assert headers.get("authorization") == (f"Bearer {KEY}" if named else None)
    assert decoy.requests == []


def test_an_echoed_key_is_recorded_nowhere(api, studio):
    with ModelServer(f"Your key is {KEY}", Refuse(500, f"bad key {KEY}")) as server:
        done = seat(server, api, env=["MY_KEY"]).author(brief(), studio)
    assert "bad key [key]" in done.error
    assert [file.name for file in studio.folder.iterdir() if KEY in file.read_text()] == []


@pytest.mark.parametrize(
    ("step", "status", "words"),
    [
        (Refuse(429), "limited", "429: scripted refusal"),
        (Refuse(429, code="insufficient_quota"), "denied", "credit"),
        (Refuse(500), "unavailable", "500"),
        (Refuse(529), "unavailable", "529"),
        (Refuse(400), "denied", "Check the seat's settings"),
        (Refuse(401), "denied", "`env`"),
        (Refuse(403), "denied", "403"),
        (Refuse(404), "denied", "`model`, `api` and `base_url`"),
        (Refuse(307, headers={"location": "/elsewhere"}), "denied", "307"),
        (Say(EDIT, ending="stall"), "unavailable", "sent nothing for 0.5 s"),
        (Say(EDIT, ending="drop"), "unavailable", "before it was complete"),
        (Say(EDIT, ending="error"), "unavailable", "Overloaded"),
    ],
)
def test_faults_are_told_apart_and_not_retried(api, studio, step, status, words):
    with ModelServer(step) as server:
        done = seat(server, api, idle_timeout=0.5).author(brief(), studio)
    assert (done.status, len(server.requests), studio.read("a.py")) == (status, 1, "A = 1\n")
    assert words in done.error
    assert (done.usage.output > 10) == isinstance(step, Say)


def test_a_server_that_hangs_up_is_unavailable(api, studio):
    def hang_up(_request):
        raise ConnectionResetError

    with ModelServer(hang_up) as server:
        done = seat(server, api).author(brief(), studio)
    assert done.status == "unavailable"
    assert server.url(api) in done.error


def test_retry_after_in_each_form(api, studio):
    forms = [{"retry-after": "7"}, {"retry-after-ms": "1500"}, {"retry-after": "nan"}]
    forms.append({"retry-after": formatdate(time.time() + 100, usegmt=True)})
    with ModelServer(*(Refuse(429, headers=headers) for headers in forms)) as server:
        waits = [seat(server, api).author(brief(), studio).retry_after for _ in forms]
    assert waits == [7, 1.5, None, pytest.approx(90, abs=10)]


def test_cancel_and_timeout_end_a_stalled_stream(api, studio):
    with ModelServer(Say("", ending="stall")) as server:
        author, studio.timeout = seat(server, api), 0.3
        assert "`timeout`" in author.author(brief(), studio).error
        studio.timeout, asked = 60, len(server.requests)
        Thread(target=lambda: (server.wait_for(asked + 1), studio.cancel.set())).start()
        began = time.monotonic()
        with pytest.raises(Cancelled):
            author.author(brief(), studio)
    assert time.monotonic() - began < 5


def test_max_usd_limits_each_reply_and_the_turns(api, studio):
    with ModelServer(Say("no blocks", output=400)) as server:
        done = seat(server, api, price=DOLLAR_A_THOUSAND, max_usd=1.0, max_turns=9).author(brief(), studio)
    assert [request.limit for request in server.requests] == pytest.approx([1000, 600], abs=1)
    assert (done.status, done.usage.usd) == ("failed", 0.8)
    assert "`max_usd`" in done.error


def test_a_max_usd_that_buys_no_reply_sends_nothing(api, studio):
    with ModelServer(EDIT) as server:
        done = seat(server, api, price=DOLLAR_A_THOUSAND, max_usd=0.01).author(brief(), studio)
    assert (done.status, server.requests) == ("denied", [])


def test_a_repeated_call_pays_for_no_reply_twice(api, studio):
    def crash(_request):
        studio.cancel.set()
        return Say("", ending="stall")

    with ModelServer("no blocks", crash, EDIT) as server:
        assert seat(server, api).salvage(studio.folder) is None
        with pytest.raises(Cancelled):
            seat(server, api).author(brief(), studio)
        assert seat(server, api).salvage(studio.folder) == Usage(1000, 0, 0, 100)
        studio.cancel.clear()
        done = seat(server, api).author(brief(), studio)
    assert (done.status, done.usage) == ("done", Usage(2000, 0, 0, 200))
    assert [len(request.turns) for request in server.requests] == [1, 3, 3]


def test_plain_completion(api):
    with ModelServer("An answer.") as server:
        author = seat(server, api)
        assert isinstance(author, Advisor)
        reply = author.complete("A question?", Event(), 60)
    assert (reply.text, reply.usage.output, server.requests[0].turns) == ("An answer.", 100, ["A question?"])
