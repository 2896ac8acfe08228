"""What every agent seat must do, whichever agent is behind it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ramet.records.errors import Cancelled, SetupError
from ramet.records.sandbox import Capabilities
from ramet.records.seat import Usage
from support.agent_dialects import CACHED, FRESH, OUTPUT
from support.agent_fakes import FAKES, lines, login_with
from support.model_studio import brief
from support.project import wait_for

FOR_EVER = "sleep 1000\n"
every_kind = pytest.mark.parametrize(("kind", "fake"), FAKES.items(), ids=FAKES)
kinds_with_logins = pytest.mark.parametrize(("kind", "fake"), [(k, f) for k, f in FAKES.items() if f.login])


@every_kind
def test_a_finished_call_gives_its_summary_tokens_and_cost(bench, kind, fake):
    noise = (
        """echo 'not JSON'; echo '[1]'; echo '{"type": "result", "result"'; echo '{"type": 7}'; printf '\\377\\n'\n"""
    )
    summary = "Retry after a 429 rate limit, and ask to log in again on 401. ✓"
    text = "“$(the brief)” " * 20_000 + "END"
    keep = 'printf %s "$request" > prompt\n' if kind == "acp" else "cat > prompt\n"
    authored = bench.call(kind, keep + noise + fake.reply() + fake.success(summary), text)
    assert (authored.status, authored.summary, authored.error) == ("done", summary, "")
    assert authored.usage == Usage(FRESH, CACHED, 0, OUTPUT, fake.usd)
    received = (bench.last.root / "prompt").read_text()
    assert received.count("$(the brief)") == 20_000 and "END" in received


@every_kind
def test_launch_records_the_version_and_billing_or_names_what_is_missing(bench, kind, fake):
    with pytest.raises(SetupError, match=f"the program `{fake.program}` was not found"):
        bench.load(kind).launch()
    info = bench.seat(kind).launch()
    assert (info.version.split()[-1], info.runs_programs) == ("1.2.3", True)
    assert (info.billing, info.priced) == ("subscription" if fake.login else "unknown", kind not in ("acp", "cursor"))
    with pytest.raises(SetupError, match=f"`env` names {fake.key}, which is not set"):
        bench.seat(kind, env=[fake.key]).launch()


@every_kind
def test_a_key_goes_only_to_the_seat_that_names_it_and_then_the_login_does_not(bench, monkeypatch, kind, fake):
    monkeypatch.setenv(fake.key, "a-key-of-the-user")
    script = "env > seen\n" + fake.success("Done.")
    bench.call(kind, script)
    assert "a-key-of-the-user" not in (bench.last.root / "seen").read_text()
    bench.call(kind, script, env=[fake.key])
    seen = (bench.last.root / "seen").read_text()
    assert f"{fake.key}=a-key-of-the-user" in seen and "SECURESTORAGE" not in seen
    assert not any(path.is_symlink() for path in bench.last.scratch.rglob("*"))


@every_kind
def test_a_service_fault_is_told_apart_whatever_the_exit_status(bench, kind, fake):
    faults = [
        (429, "Slow down. Please try again in 1m30s.", "limited"),
        (500, "Something broke.", "unavailable"),
        (503, "The rate limiter is down", "unavailable"),
        (401, "Bad token.", "denied"),
        (404, "No such model.", "denied"),
        (400, "Your credit balance is too low.", "denied"),
        (400, "prompt is too long: 250000 tokens", "failed"),
    ]
    for status, message, expected in faults:
        for code in (0, 1):
            authored = bench.call(kind, f"{fake.failure(status, message)}exit {code}")
            assert (authored.status, message in authored.error) == (expected, True), (status, code, authored)
            assert authored.retry_after == (90 if status == 429 else None)
            assert authored.keep_edits


def test_a_refusal_ends_one_call_and_an_empty_account_ends_them_all(bench):
    """These are the programs' own words, which come with no HTTP status."""
    messages = {
        "This request has been flagged for possible cybersecurity risk.": "failed",
        "Invalid prompt: your prompt was flagged as potentially violating our usage policy.": "failed",
        "Your workspace is out of credits. Add credits to continue.": "denied",
        "You hit your spend cap set in your workspace.": "denied",
        "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.": "denied",
        "You've hit your usage limit. Upgrade to Plus to continue using Codex, or try again in 2 hours.": "limited",
        "This account requires setting the GOOGLE_CLOUD_PROJECT or GOOGLE_CLOUD_PROJECT_ID env var.": "denied",
    }
    for message, expected in messages.items():
        failure = lines({"type": "turn.failed", "error": {"message": message}})
        assert bench.call("codex", failure).status == expected, message

    fake = FAKES["codex"]
    seat = bench.seat("codex", f"[ -e answers ] || {{ {fake.failure(400, 'No.')}exit; }}; {fake.reply()}")
    statuses = []
    for answers in (False, True, False):
        studio = bench.studio()
        if answers:
            (studio.root / "answers").touch()
        statuses.append(seat.author(brief(), studio).status)
    assert (statuses[0], statuses[2]) == ("denied", "failed")  # once it has worked, its settings are not at fault


def test_a_gemini_that_is_ended_before_it_exits_is_judged_by_its_last_report(bench):
    def report(status):
        return f"printf 'Error when talking to Gemini API Error: no\\n  status: {status}\\n}}\\n' >&2\n"

    result = FAKES["gemini"].failure(429, "Wait.").rpartition("exit")[0]
    authored = bench.call("gemini", report(500) + report(429) + result + FOR_EVER)
    assert (authored.status, authored.error) == ("limited", "Gemini CLI: [API Error: Wait.] (HTTP 429)")


@every_kind
def test_a_limit_labelled_success_is_a_limit(bench, kind, fake):
    for notice in ("You've hit your limit · resets 3pm (UTC)", "Claude AI usage limit reached|4102444800"):
        for code in (0, 1):
            authored = bench.call(kind, f"{fake.success(notice)}exit {code}")
            assert (authored.status, authored.summary, notice in authored.error) == ("limited", "", True)
    assert authored.retry_after > 1e9


@every_kind
def test_an_agent_that_cannot_start_is_not_blamed_but_one_that_crashes_at_work_is(bench, kind, fake):
    early = bench.call(kind, "echo 'database is locked' >&2; exit 1")
    assert (early.status, "database is locked" in early.error, early.usage) == ("unavailable", True, Usage())
    late = bench.call(kind, fake.reply() + "echo 'out of luck' >&2; exit 1")
    assert (late.status, "out of luck" in late.error, late.usage.usd) == ("failed", True, fake.usd)
    assert bench.call(kind, fake.reply()).status == "failed"


def test_a_silent_agent_is_ended_and_its_cost_kept(bench):
    """One stalls, one never stops talking, and one ignores SIGTERM after its result. All wait at the same time."""
    calls = {}
    with ThreadPoolExecutor(3 * len(FAKES)) as pool:
        for kind, fake in FAKES.items():
            script = f"""{fake.reply()}case $(cat manner) in
                stalls) {FOR_EVER};;
                talks) while sleep 0.3; do echo .; done;;
                lingers) trap '' TERM; {fake.success("Done.")}{FOR_EVER};;
            esac"""
            bench.seat(kind, script)
        for kind in FAKES:
            for manner, idle, timeout in (("stalls", 6, 900), ("talks", 900, 8), ("lingers", 900, 900)):
                studio = bench.studio(timeout=timeout)
                (studio.root / "manner").write_text(manner)
                calls[kind, manner] = pool.submit(bench.load(kind, idle_timeout=idle).author, brief(), studio)
    expected = {"stalls": ("unavailable", "silent"), "talks": ("failed", "timed out"), "lingers": ("done", "")}
    for (kind, manner), call in calls.items():
        authored, (status, words) = call.result(), expected[manner]
        assert (authored.status, authored.usage.usd) == (status, FAKES[kind].usd), (kind, manner)
        assert words in authored.error and authored.keep_edits


@every_kind
def test_a_cancelled_call_ends_and_can_be_settled_from_its_records(bench, kind, fake):
    seat, studio = bench.seat(kind, fake.reply() + "echo > ready; " + FOR_EVER), bench.studio()
    assert seat.salvage(studio.folder) is None
    with ThreadPoolExecutor() as pool:
        call = pool.submit(seat.author, brief(), studio)
        wait_for((studio.root / "ready").exists)
        studio.cancel.set()
    with pytest.raises(Cancelled):
        call.result()
    salvaged = bench.load(kind).salvage(studio.folder)
    assert (salvaged and salvaged.usd) == fake.usd


@pytest.mark.parametrize(
    ("kind", "cap"),
    [(kind, "max_usd") for kind in FAKES if kind != "cursor"] + [("codex", "max_turns"), ("opencode", "max_turns")],
)
def test_a_cap_ends_an_agent_that_does_not_stop_itself(bench, kind, cap):
    authored = bench.call(kind, FAKES[kind].reply() + FOR_EVER, **{cap: 0.001 if cap == "max_usd" else 1})
    assert (authored.status, cap in authored.error, authored.usage.usd) == ("failed", True, FAKES[kind].usd)


@kinds_with_logins
def test_a_token_refreshed_by_renaming_reaches_the_user(bench, kind, fake):
    file = f"{fake.login_inside}/{fake.login.rpartition('/')[2]}"
    refresh = (
        f"cat {file} > before; sleep 0.02; printf %s '{login_with('second')}' > {file}.new; mv {file}.new {file}\n"
    )
    assert bench.call(kind, refresh + fake.success("Done.")).status == "done"
    assert (bench.last.root / "before").read_text() == login_with("first")
    assert (bench.home / fake.login).read_text() == login_with("second")


@kinds_with_logins
def test_a_refusal_while_the_login_changed_is_tried_again(bench, kind, fake):
    elsewhere = f"printf %s '{login_with('second')}' > {bench.home / fake.login}\n"
    seat = bench.seat(kind, elsewhere + fake.failure(401, "Token expired."))
    assert seat.author(brief(), bench.studio(sandbox=Capabilities(hides_files=True))).status == "unavailable"
    assert seat.author(brief(), bench.studio(sandbox=Capabilities(hides_files=True))).status == "denied"
