"""The `model` seat against replies and errors in the shapes that real services give them."""

import select
import socket
import socketserver
from threading import Event, Thread

import pytest

from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.seat import Usage
from ramet.seats.model.apis.dialect import Dialect
from ramet.seats.model.settings import ModelSettings
from ramet.seats.prices import price
from support.model_server import ModelServer, Raw, Refuse, Say
from support.model_studio import FolderStudio, brief, load_seat

EDIT = "Summary: Use two.\n<<<<<<< SEARCH a.py\nA = 1\n=======\nA = 2\n>>>>>>> REPLACE\n"
APIS = ["openai", "responses", "anthropic"]
PRICE = {"input": 1.0, "output": 10.0}


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})


@pytest.fixture
def studio(tmp_path):
    return FolderStudio.holding(tmp_path, {"a.py": "A = 1\n"})


def seat(server, api="openai", **settings):
    table = {"kind": "model", "api": api, "model": "scripted", "base_url": server.url(api)} | settings
    return load_seat(SeatConfig.model_validate(table), None)


def call(studio, *script, **settings):
    with ModelServer(*script) as server:
        return seat(server, **settings).author(brief(), studio), server.requests


def ask(author, prompt="A question?"):
    return author.complete(prompt, Event(), 60).text


def chat(*deltas, ending="stop", **last):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return Raw([*chunks, {"choices": [{"finish_reason": ending}], **last}])


def response(kind, **fields):
    created = {"type": "response.created", "response": {"status": "in_progress"}}
    return Raw([created, {"type": f"response.{kind}", "response": {"status": kind, **fields}}])


def message(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


def error(status, message, headers=None, **fields):
    return Refuse(status, headers=headers or {}, body={"error": {"code": status, "message": message, **fields}})


def gemini(status, message):
    return Refuse(status, body=[{"error": {"code": status, "message": message}}])


TPM = "Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000, Requested 35000."
FAULTS = {
    "openai over a minute's tokens": (Refuse(429, TPM, "rate_limit_exceeded"), "failed", "`context_chars`"),
    "openai passing limit": (Refuse(429, "Rate limit reached for gpt-4o (TPM): Limit 30000"), "limited", "429"),
    "openai spend limit": (Refuse(429, code="project_spend_limit_exceeded"), "denied", "credit"),
    "openai flagged": (Refuse(400, "Invalid prompt: flagged", "invalid_prompt"), "failed", "Reword"),
    "azure filter": (Refuse(400, "The response was filtered", "content_filter"), "failed", "Reword"),
    "gemini overflow": (
        gemini(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
        "failed",
        "400: The input token count",
    ),
    "gemini no quota": (gemini(429, "Quota exceeded for metric: requests, limit: 0, model: m"), "denied", "credit"),
    "llama.cpp overflow": (
        error(400, "request (5031 tokens) exceeds the available context size", type="exceed_context_size_error"),
        "failed",
        "`context_chars`",
    ),
    "openrouter busy credit": (error(402, "In-flight budget", {"retry-after": "2"}), "limited", "402"),
    "openrouter no credit": (error(402, "Insufficient credits"), "denied", "credit"),
    "openrouter flagged": (error(403, "Forbidden", metadata={"flagged_input": "kill"}), "failed", "Reword"),
    "openrouter upstream": (
        error(400, "Provider returned error", metadata={"raw": "prompt is too long"}),
        "failed",
        "prompt is too long",
    ),
    "429 in a stream": (Raw([{"error": {"code": 429, "message": "Slow down"}}]), "limited", "429: Slow down"),
    "429 in a whole reply": (Raw({"error": {"code": 429, "message": "Slow down"}}), "limited", "429: Slow down"),
    "overflow in a stream": (
        Raw([{"error": {"code": 400, "message": "This endpoint's maximum context length is 8192 tokens."}}]),
        "failed",
        "`context_chars`",
    ),
    "responses limit": (response("failed", error={"code": "rate_limit_exceeded", "message": "x"}), "limited", "429"),
    "responses overflow": (
        Raw([{"type": "response.created"}, {"type": "error", "code": "context_length_exceeded", "message": "x"}]),
        "failed",
        "`context_chars`",
    ),
    "anthropic spend limit": (
        error(429, "Paused", type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        "denied",
        "credit",
    ),
    "anthropic no credit": (Refuse(400, "Your credit balance is too low"), "denied", "credit"),
    "anthropic overflow": (Refuse(400, "prompt is too long: 210000 tokens > 200000"), "failed", "`context_chars`"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_only_a_fault_that_lifts_is_waited_on_and_only_the_seats_own_retires_it(studio, name):
    step, status, words = FAULTS[name]
    api = name.split()[0] if name.split()[0] in APIS else "openai"
    done, requests = call(studio, step, api=api, max_tokens=1000)
    assert (done.status, len(requests), done.usage) == (status, 1, Usage())
    assert words in done.error


def test_an_unknown_rejection_retires_only_a_seat_that_was_never_answered(studio):
    with ModelServer(Refuse(400), "An answer.", Refuse(400)) as server:
        author = seat(server)
        assert author.author(brief(), studio).status == "denied"
        ask(author)
        assert author.author(brief(), studio).status == "failed"


FRONTIER = {"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": "frontier_llm"}}
MIDWAY = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": EDIT}}


@pytest.mark.parametrize(
    ("api", "step", "status", "words"),
    [
        ("anthropic", Raw([{"type": "message_delta", "delta": FRONTIER}]), "failed", "refused the request (frontier"),
        ("anthropic", Raw([MIDWAY, {"type": "message_delta", "delta": FRONTIER}]), "failed", "frontier_llm"),
        ("openai", chat({"refusal": "I can't "}, {"refusal": "help."}), "failed", "(I can't help.)"),
        ("openai", chat({"content": EDIT}, ending="content_filter"), "failed", "(content_filter)"),
        ("openai", chat(ending="content_filter: PROHIBITED_CONTENT"), "failed", "PROHIBITED_CONTENT"),
        ("openai", chat({"content": EDIT}, ending="error"), "unavailable", "broke off"),
        (
            "responses",
            response("completed", output=[{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]),
            "failed",
            "(No.)",
        ),
    ],
)
def test_a_refusal_is_named_paid_for_once_and_not_applied(studio, api, step, status, words):
    done, requests = call(studio, step, api=api, price=PRICE)
    assert (done.status, len(requests), studio.read("a.py")) == (status, 1, "A = 1\n")
    assert words in done.error
    assert done.usage.usd > 0


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("text", "turns"), [("", 1), ("<think>Let me see", 1), (EDIT[:30], 3)])
def test_a_reply_that_is_all_reasoning_is_not_bought_again_and_the_limit_is_named(studio, api, text, turns):
    done, requests = call(studio, Say(text, output=9000, ending="length"), api=api, max_tokens=9000)
    assert (done.status, len(requests), done.usage.output) == ("failed", turns, 9000 * turns)
    assert "Raise the seat's `max_tokens`" in done.error


@pytest.mark.parametrize("api", APIS)
def test_the_limit_leaves_room_to_reason_and_falls_to_the_models_maximum(api):
    def model(request):
        return Refuse(400, "max_tokens is too large.") if request.limit > 40_000 else "An answer."

    with ModelServer(model) as server:
        author = seat(server, api, price=PRICE, max_usd=50.0)
        assert [ask(author), ask(author)] == ["An answer."] * 2
    assert [request.limit for request in server.requests] == [128_000, 64_000, 32_000, 32_000]


def test_a_limit_that_one_long_prompt_forces_down_is_not_kept_and_the_users_is_never_changed(studio):
    def model(request):
        fits = len(request.turns[0]) + request.limit < 130_000
        return "An answer." if fits else Refuse(400, "This model's maximum context length is 130000 tokens.")

    with ModelServer(model) as server:
        author = seat(server, "anthropic")
        ask(author, "long " * 1000)
        ask(author)
        assert author.author(brief(text="long " * 30_000), studio).status == "failed"
        assert "`max_tokens`" in seat(server, "anthropic", max_tokens=200_000).author(brief(), studio).error
    halvings = [128_000, 64_000, 32_000, 16_000, 8_000, 4_000]
    assert [request.limit for request in server.requests] == [128_000, 64_000, 128_000, *halvings, 200_000]


@pytest.mark.parametrize(
    ("settings", "rejected", "words"),
    [
        ({}, "chat/completions", "This model is only supported in v1/responses and not in v1/chat/completions."),
        ({}, "'max_tokens'", "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        ({"api": "anthropic", "effort": "high"}, "adaptive", "adaptive thinking is not supported on this model"),
        ({"api": "responses"}, "prompt_cache_breakpoint", "prompt_cache_breakpoint is not supported on this model"),
    ],
    ids=["responses only", "name of the limit", "thinking", "cache marks"],
)
def test_a_guess_that_the_server_rejects_is_corrected_once(tmp_path, settings, rejected, words):
    with ModelServer(lambda request: Refuse(400, words) if rejected in repr(request) else EDIT) as server:
        author = seat(server, model="gpt-5-codex", max_tokens=5000, **settings)
        for name in "ab":
            assert author.author(brief(), FolderStudio.holding(tmp_path / name, {"a.py": "A = 1\n"})).error == ""
    assert [request.limit for request in server.requests] == [5000] * 3


def test_openais_own_service_is_asked_through_the_responses_api():
    assert Dialect.guess(ModelSettings(model="gpt-5-codex", env=["KEY"])).api == "responses"


@pytest.mark.parametrize("streamed", [True, False])
def test_only_the_final_answer_of_a_response_is_read(studio, streamed):
    output = [message(EDIT.replace("2", "3"), phase="commentary"), message(EDIT, phase="final_answer")]
    step = response("completed", output=output) if streamed else Raw({"status": "completed", "output": output})
    call(studio, step, api="responses")
    assert studio.read("a.py") == "A = 2\n"


@pytest.mark.parametrize(
    ("api", "model", "mark"),
    [
        ("anthropic", "claude-haiku-4-5", "cache_control"),
        ("openai", "anthropic/claude-haiku-4.5", "cache_control"),
        ("responses", "gpt-5.6", "prompt_cache_breakpoint"),
    ],
)
def test_the_shared_start_and_earlier_turns_are_cached_and_a_single_question_is_not(studio, api, model, mark):
    with ModelServer("no blocks", "no blocks", EDIT) as server:
        author = seat(server, api, model=model)
        author.author(brief(text="THE GOAL\n\n# This proposal\n\nTHE TASK"), studio)
        ask(author)
    *requests, question = server.requests
    for request in requests:
        parts = [part for each in request.messages[::2] for part in each["content"]]
        assert [part["text"] for part in parts[:3]] == [part["text"] for part in requests[0].messages[0]["content"]]
        assert [part for part in parts if mark in part] == [*parts[:2], parts[-1]]
        assert parts[0]["text"] == "THE GOAL\n\n"
    assert (len(requests), question.messages[0]["content"]) == (3, "A question?")
    assert api != "responses" or {each["type"] for each in requests[2].messages} == {"message"}


@pytest.mark.parametrize(
    ("usage", "output", "usd"),
    [
        ({"total_tokens": 9050}, 8050, 0.001 + 0.0805),
        ({"cost": 0.25, "cost_details": {"upstream_inference_cost": 0.25}}, 50, 0.25),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 50, 0.21),
        ({"cost": 0}, 50, 0.0015),
    ],
    ids=["reasoning only in the total", "a gateway's cost", "the user's own key", "a gateway without a price"],
)
def test_all_that_is_billed_is_counted(studio, usage, output, usd):
    counts = {"prompt_tokens": 1000, "completion_tokens": 50} | usage
    done, _ = call(studio, chat({"content": EDIT}, usage=counts), price=PRICE)
    assert (done.usage.output, done.usage.usd) == (output, pytest.approx(usd))


@pytest.mark.parametrize(("stated", "usd"), [({}, 1 + 1.25), ({"cache_read": 0.1, "cache_write": 2.0}, 2.1)])
def test_a_stated_price_covers_the_cache(studio, stated, usd):
    step = Say(EDIT, input=0, cache_read=10**6, cache_write=10**6, output=0)
    assert call(studio, step, price=PRICE | stated)[0].usage.usd == usd


def test_max_usd_allows_for_the_price_of_writing_the_cache(studio):
    def dearest(request):
        return Say(EDIT, input=0, cache_write=len(request.turns[0]) // 3, output=request.limit)

    done, _ = call(studio, dearest, api="anthropic", price={"input": 100.0, "output": 100.0}, max_usd=0.5)
    assert 0.49 < done.usage.usd <= 0.5


def test_a_model_on_this_machine_does_not_get_its_makers_price():
    usage = Usage(input=1000, output=1000)
    assert price("deepseek-r1", usage, "https://gateway.example.com/v1") > 0
    for host in ("localhost:11434", "192.168.1.7", "[::1]:8000", "gpu-box", "host.docker.internal"):
        assert price("deepseek-r1:14b", usage, f"http://{host}/v1") is None


@pytest.mark.parametrize(("idle_timeout", "status"), [({}, "failed"), ({"idle_timeout": 0.3}, "unavailable")])
def test_silence_ends_a_request_only_at_a_limit_that_the_seat_has_and_is_counted(studio, idle_timeout, status):
    studio.timeout = 60 if idle_timeout else 0.5
    with ModelServer(lambda request: server.closing.wait() and "") as server:
        done = seat(server, price=PRICE, **idle_timeout).author(brief(), studio)
    assert done.status == status
    assert min(done.usage.input, done.usage.output, done.usage.usd) > 0
    assert ModelSettings(model="m", env=["KEY"]).idle_timeout is None


CODE = "".join(f"def add_{n}(left, right):\n    return left + right * {n}\n\n\n" for n in range(300))
"""It has about 5,900 tokens."""


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("script", "cut"),
    [
        ([Say(EDIT, input=2050)], "read only 2,050 tokens"),
        ([Say("no blocks", input=6300), Say(EDIT, input=60)], "read only 60 tokens"),
        ([Say(EDIT, input=300, cache_read=6000)], None),
    ],
    ids=["its start", "its first message", "nothing"],
)
def test_a_prompt_that_the_server_cut_in_silence_fails_the_call(tmp_path, api, script, cut):
    studio = FolderStudio.holding(tmp_path, {"a.py": "A = 1\n", "b.py": CODE})
    done, _ = call(studio, *script, api=api)
    assert (done.status, studio.read("a.py")) == (("failed", "A = 1\n") if cut else ("done", "A = 2\n"))
    assert not cut or (cut in done.error and "OLLAMA_CONTEXT_LENGTH" in done.error)


class Socks(socketserver.BaseRequestHandler):
    """A SOCKS 5 proxy to the ports of 127.0.0.1."""

    def handle(self):
        client = self.request
        client.recv(256)
        client.sendall(b"\5\0")
        port = int.from_bytes(client.recv(256)[-2:])
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as target:
            client.sendall(b"\5\0\0\1" + bytes(6))
            other = {client: target, target: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_socks_proxy_is_used_and_an_unknown_kind_of_proxy_is_explained(monkeypatch, api):
    with ModelServer("An answer.") as server, socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.ports = []
        Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert (ask(seat(server, api)), len(proxy.ports)) == ("An answer.", 1)
        monkeypatch.setenv("ALL_PROXY", f"socks4://me:secret@127.0.0.1:{proxy.server_address[1]}")
        with pytest.raises(SetupError, match="proxy") as refused:
            seat(server, api).launch()
    assert "secret" not in str(refused.value)
