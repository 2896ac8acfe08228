"""What agents share (the login) and what they do not (all other state), in whole runs with stand-ins."""

import os
import signal

import pytest

from ramet.seats.agents.login import SharedLogin, mirror_folder
from support.agent_fakes import FAKES, install, log_in, login_with, seat_in
from support.agent_project import calls, files_holding
from support.project import await_note, needs_sandbox, wait_for


@needs_sandbox
def test_eight_agents_have_state_of_their_own_and_all_see_one_refresh(project):
    """Each takes the same lock in its state folder and holds it until all have come. Then one refreshes the token."""
    fake, old, new = FAKES["codex"], "token-before-refresh", "token-after-refresh"
    login = log_in(project.home, fake, old)
    (login.parent / "history.jsonl").write_text("an earlier session")
    script = f"""
        mkdir $CODEX_HOME/lock || exit 1
        cat ~/.codex/history.jsonl >> $NOTES/seen; echo planted > ~/.codex/config.toml
        grep -q {old} $CODEX_HOME/auth.json && echo >> $NOTES/came
        until [ $(wc -l < $NOTES/came) = 8 ]; do sleep 0.1; done
        if mkdir $NOTES/first; then
            printf %s '{login_with(new)}' > $CODEX_HOME/draft; mv $CODEX_HOME/draft $CODEX_HOME/auth.json
            echo 5 > src/a.txt
        fi
        until grep -q {new} $CODEX_HOME/auth.json; do sleep 0.1; done
        {fake.success("Done.")}"""
    # Some installers put the program in the login folder too.
    seat = seat_in(project, "codex", script, login.parent / "bin", timeout=120)
    project.simple(seat, search={"workers": 8}, budget={"proposals": 8}, sandbox={"mode": "on"})
    assert project.run()["verdict"] == "improved"
    assert [call.status for call in calls(project)] == ["done"] * 8
    assert login.read_text() == login_with(new)
    assert project.noted("seen") == []
    left = {path.name for path in login.parent.rglob("*") if path.is_file()}
    assert left == {"auth.json", "history.jsonl", "codex"}
    assert files_holding(project, old) == files_holding(project, new) == []


@pytest.mark.parametrize("mirrored", [True, False])
def test_the_newest_whole_token_wins_whoever_saves_it(tmp_path, mirrored):
    real, own = log_in(tmp_path, FAKES["codex"]), tmp_path / "state/auth.json"
    moments = iter(range(1_000_000, 2_000_000))

    def save(path, text, moment=None):
        (tmp_path / "draft").write_text(text)
        os.utime(tmp_path / "draft", (0, moment or next(moments)))
        (tmp_path / "draft").replace(path)

    def shared():
        login.keep_shared()
        assert own.is_symlink() and own.read_text() == real.read_text()
        return real.read_text()

    save(real, login_with("first"))
    login = SharedLogin(real, own.parent, mirrored=mirrored)
    for saver, path in (("the user", real), ("at the link", own), ("at its target", own.resolve())):
        save(path, login_with(saver))
        assert shared() == login_with(saver)
    for spoilt, moment in ((login_with(""), None), ('{"tokens": {"refr', None), (login_with("stale"), 1)):
        save(own, spoilt, moment)
        assert shared() == login_with("at its target")
    if mirrored:  # as if Ramet had been killed just after an agent's refresh
        save(own.resolve(), login_with("orphaned"))
        SharedLogin(real, tmp_path / "later", mirrored=True).close()
        assert real.read_text() == login_with("orphaned")
    login.close()
    assert list(mirror_folder(real).glob("*")) == []


@needs_sandbox
@pytest.mark.parametrize("linked", [True, False])
def test_an_agent_installed_under_run_user_sees_nothing_else_there(project, linked):
    """fnm puts a link there on PATH. The test has a /run of its own."""
    fake = FAKES["claude"]
    script = f"cat /run/user/0/bus > $NOTES/seen; echo 5 > src/a.txt; {fake.success('Done.')}"
    install(project.folder / "bin", fake, script)
    place = f"ln -s {project.folder} $shell" if linked else f"mkdir $shell; cp -r {project.folder}/bin $shell"
    lay_out = f"""mount -t tmpfs none /run; shell=/run/user/0/fnm_multishells/1; mkdir -p ${{shell%/*}}; {place}
        echo socket > /run/user/0/bus; PATH=$shell/bin:$PATH exec "$@" """
    project.simple({"kind": "claude", "env": ["NOTES"], "writable": [str(project.notes)]}, sandbox={"mode": "on"})
    result = project.run(prefix=("unshare", "--map-root-user", "--mount", "sh", "-ec", lay_out, "sh"))
    assert (result["verdict"], project.noted("seen")) == ("improved", [])


@needs_sandbox
def test_an_agent_that_works_only_outside_the_sandbox_stops_the_launch(project):
    seat = seat_in(project, "claude", "")
    (project.home / ".ssh").mkdir()
    (project.folder / "bin/claude").rename(project.home / ".ssh/real")
    (project.folder / "bin/claude").write_text('#!/bin/sh\nexec ~/.ssh/real "$@"')
    (project.folder / "bin/claude").chmod(0o755)
    project.simple(seat, sandbox={"mode": "on"})
    assert ".ssh/real" in project.refused("doctor")


def test_a_key_that_an_agent_prints_reaches_no_record(project):
    fake, key = FAKES["claude"], "sk-ant-api03-of-the-user"
    said = fake.success("The key is KEY.").replace("KEY", "'$ANTHROPIC_API_KEY'")
    seat = seat_in(project, "claude", f"env; env >&2; echo 5 > src/a.txt; {said}", env=["ANTHROPIC_API_KEY"])
    project.simple(seat)
    ran = project.ramet("run", env={"ANTHROPIC_API_KEY": key})
    assert calls(project)[0].summary == "The key is [secret]."
    assert files_holding(project, key) == [] and key not in ran.out + ran.err


def test_a_call_that_ended_as_ramet_died_is_not_made_again(project):
    fake = FAKES["codex"]
    log_in(project.home, fake)
    # Stopped, Ramet cannot hear that the call has ended; the process that supervises the agent still records it.
    script = (
        f"echo >> $NOTES/called; {await_note('stopped')}; echo 5 > src/a.txt; {fake.reply()}{fake.success('Five.')}"
    )
    project.simple(seat_in(project, "codex", script))
    child = project.spawn("run")
    wait_for(lambda: project.noted("called"))
    child.send_signal(signal.SIGSTOP)
    (project.notes / "stopped").touch()
    wait_for(lambda: list(project.run_folder.glob("work/receipts/c0-attempt-0")))
    child.kill()
    child.wait()
    result = project.resume()
    assert (result["verdict"], result["spent"]["usd"], len(project.noted("called"))) == ("improved", fake.usd, 1)
