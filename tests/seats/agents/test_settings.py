"""An agent seat's settings: each is honoured or refused."""

import json
import sys
from datetime import UTC, datetime

import pytest

from ramet.records.errors import SetupError
from ramet.records.sandbox import Capabilities
from ramet.seats.agents.resets import stated_wait
from support.agent_fakes import FAKES, install
from support.agent_project import store
from support.model_studio import brief

PROFILES = {
    "system.toml": 'system_prompt = "Be brief."',
    "prose.md": "Be brief.",
    "typo.toml": 'instruction = "Be brief."',
    "absent.toml": 'resources = ["nowhere.md"]',
    "twice.toml": 'resources = ["prose.md", "./prose.md"]',
}


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("claude", {"modle": "opus"}, "Did you mean `model`"),
        ("claude", {"effort": "hihg"}, "Did you mean `high`"),
        ("claude", {"command": "claude"}, "cannot honour `command`"),
        ("claude", {"model": "--dangerously-skip-permissions"}, "this is not a name"),
        ("claude", {"own_sandbox": False}, "cannot honour `own_sandbox`"),
        ("claude", {"max_turns": 0}, "`max_turns` is 0"),
        ("codex", {"base_url": "localhost:4000"}, "not a web address"),
        ("codex", {"base_url": "http://me:pw@localhost"}, "holds a login"),
        ("gemini", {"effort": "max"}, "has no effort `max`"),
        ("gemini", {"effort": "low", "model": "auto"}, "cannot honour `effort` unless"),
        ("opencode", {"model": None}, "needs a `model`"),
        ("opencode", {"model": "claude-sonnet-4-6"}, "PROVIDER/MODEL"),
        ("opencode", {"model": "anthropic/claude-sonnet-46"}, "Did you mean `anthropic/claude-sonnet-4-6`"),
        ("opencode", {"effort": "low"}, "has no effort `low`"),
        ("cursor", {"effort": "low"}, "cannot honour `effort`"),
        ("cursor", {"max_turns": 3}, "cannot honour `max_turns`"),
        ("cursor", {"base_url": "http://localhost"}, "cannot honour `base_url`"),
        ("cursor", {"profile": "system.toml"}, "cannot honour `system_prompt`"),
        ("acp", {"profile": "system.toml"}, "cannot honour `system_prompt`"),
        ("acp", {"max_turns": 3}, "cannot honour `max_turns`"),
        ("acp", {"command": None}, "`command` is missing"),
        ("acp", {"command": "some-agent 'open"}, "cannot be split"),
        ("acp", {"command": "some-agent --version"}, "opened no session"),
        ("acp", {"model": "lrage"}, "Did you mean `large`"),
        ("acp", {"effort": "low"}, "offers no choice of effort"),
        ("codex", {"profile": "missing.toml"}, "cannot be read"),
        ("codex", {"profile": "prose.md"}, "is not TOML"),
        ("codex", {"profile": "typo.toml"}, "Did you mean `instructions`"),
        ("codex", {"profile": "absent.toml"}, "nowhere.md, which is not a file"),
        ("codex", {"profile": "twice.toml"}, "two files named prose.md"),
    ],
    ids=str,
)
def test_a_setting_that_cannot_be_honoured_stops_the_launch(bench, kind, settings, message):
    for name, text in PROFILES.items():
        (bench.folder / name).write_text(text)
    with pytest.raises(SetupError, match=message) as raised:
        bench.seat(kind, **settings).launch()
    assert f'Seat "{kind}"' in raised.value.cause and raised.value.fix


def test_acp_chooses_the_model_and_reports_a_login_that_is_refused(bench):
    assert bench.seat("acp").launch().model == "small"
    assert bench.call("acp", FAKES["acp"].success("Done."), model="large").status == "done"
    assert '"configId": "m", "value": "large"' in (bench.last.folder / "stderr.txt").read_text()
    refusal = """'{"jsonrpc": "2.0", "id": 0, "error": {"code": -32000, "message": "Authentication required"}}'"""
    seat = bench.seat("acp", f"read _; echo {refusal}; sleep 1000", command="some-agent")
    with pytest.raises(SetupError, match=r"Authentication required\nLog in"):
        seat.launch()


@pytest.mark.parametrize(("env", "method"), [(["SOME_API_KEY"], "some-api-key"), ([], "cached_token")])
def test_acp_authenticates_when_asked_and_never_through_a_browser(bench, monkeypatch, env, method):
    monkeypatch.setenv("SOME_API_KEY", "a-key-of-the-user")
    methods = json.dumps([{"id": id} for id in ("browser", "other-api-key", "some-api-key", "cached_token")])
    fake = FAKES["acp"]
    script = f"""id=-1; answer() {{ printf '{{"jsonrpc":"2.0","id":%s,"%s":%s}}\\n' $id "$1" "$2"; }}
        while read -r request; do id=$((id + 1)); case $request,$known in
            *'"initialize"'*) answer result '{{"authMethods": {methods}}}';;
            *'"methodId": "{method}"'*) known=yes; answer result '{{}}';;
            *session/new*,yes) answer result '{{"sessionId": "s"}}';;
            *session/prompt*) {fake.success("Done.")};;
            *) answer error '{{"code": -32000, "message": "Authentication required"}}';;
        esac; done"""
    seat = bench.seat("acp", script, command="some-agent", env=env)
    assert seat.launch().runs_programs
    assert seat.author(brief(), bench.studio()).status == "done"


def test_an_agent_without_its_shell_stops_the_launch(bench):
    (bench.bin / "bash").unlink()
    with pytest.raises(SetupError, match=r"could run no command(.|\n)*bash or zsh"):
        bench.seat("claude").launch()


def test_logins_that_are_not_in_a_file(bench, monkeypatch):
    def variables(kind):
        seat = bench.load(kind)
        seat.author(brief(), bench.studio(sandbox=Capabilities(hides_files=True)))
        return (bench.last.root / "seen").read_text().splitlines()

    for kind in ("claude", "gemini"):
        install(bench.bin, FAKES[kind], "env > seen")
    # On macOS, only an empty value makes Claude Code look in the keychain's usual entry.
    assert "CLAUDE_SECURESTORAGE_CONFIG_DIR=" in variables("claude")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "of-the-company")
    assert "GOOGLE_CLOUD_PROJECT=of-the-company" in variables("gemini")

    store(bench.home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "vertex-ai"}}})
    assert "GOOGLE_CLOUD_PROJECT=of-the-company" in variables("gemini")
    assert bench.load("gemini").launch().billing == "api-key"
    store(bench.home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(SetupError, match=r"keyring.*\n.*GEMINI_API_KEY"):
        bench.load("gemini").launch()


def test_a_model_without_a_known_price_has_an_unknown_cost(bench):
    fake = FAKES["claude"]
    guessed = fake.success("Done.").replace("claude-sonnet-4-6", "homemade")
    seat = bench.seat("claude", guessed.replace('"costUSD"', '"costBasis": "unknown", "costUSD"'), model="homemade")
    usage = seat.author(brief(), bench.studio()).usage
    assert (seat.launch().priced, usage.usd, usage.input) == (False, None, 600)
    assert not bench.seat("codex", model=None).launch().priced


def test_a_broken_installation_is_reported_in_its_own_words(bench):
    install(bench.bin, FAKES["claude"], "")
    (bench.bin / "claude").write_text("#!/bin/sh\necho 'native binary not installed' >&2; exit 1")
    with pytest.raises(SetupError, match="native binary not installed\nInstall or update"):
        bench.load("claude").launch()


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please retry in 3.5s.", 3.5),
        ("Please try again in 250ms.", 0.25),
        ("Your quota will reset after 2h3m4s.", 7384),
        ("try again in 1 day 2 hours and 5 minutes", 93_900),
        ("You've hit your limit · resets 3pm (UTC)", 3 * 3600),
        ("You've hit your limit · resets 11:30am (UTC)", 23.5 * 3600),
        ("You've hit your limit · resets 11:59am (UTC)", None),
        ("Weekly limit reached · resets Jan 2, 9am (Asia/Tokyo)", 36 * 3600),
        ("Try again at Jan 1st, 2027 12:00 AM (UTC).", 12 * 3600),
        ("Try again at Feb 31st, 2027 1:00 PM.", None),
        ("Try again in a moment, or in 5 steps.", None),
    ],
)
def test_a_stated_reset_is_read(message, seconds):
    assert stated_wait(message, datetime(2026, 12, 31, 12, tzinfo=UTC).timestamp()) == seconds
