"""What seats, `setup`, `build`, `check` and evaluators can reach, with the sandbox and without."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support.loopback import saying
from support.project import both_modes, by_ticket, needs, needs_landlock, needs_sandbox

EXAMPLES = Path(__file__).parents[3] / "examples/plugins"
PROBE = """\
role=$1
can() { name=$1; shift; if ("$@") > /dev/null 2>&1; then echo "$name"; fi; }
reach() {
    can private grep -q hush "$TOP/data/key.txt"
    can config test -s "$TOP/ramet.toml"
    can history git -C "$TOP" cat-file -e "$HEAD"
    can state ls "$TOP/.ramet/runs"
    can ignored-file cat "$TOP/.env"
    can credentials grep -q hush "$HOME/.ssh/id" "$HOME/.git-credentials"
    can hidden-by-config grep -q hush "$HOME/diary/today"
    can registry-login grep -q hush "$HOME/.npmrc"
    can home cat "$HOME/.profile"
    can write-home touch "$HOME/written"
    can mount cat big/input
    can write-mount touch big/written
    can network python -Sc "import socket; socket.create_connection(('127.0.0.1', $PORT))"
    can unlisted-variable printenv UNLISTED
    can own-path test "$(pwd -P)" = "$TOP"
    can stdin-is-a-terminal test -t 0
}
reach > "$NOTES/$role"
"""
TOY = "offline_sandbox:Offline"
EVERYWHERE = {"home", "write-home", "mount"}
WITHOUT_A_SANDBOX = EVERYWHERE | {
    *("private", "config", "history", "state", "ignored-file", "credentials", "hidden-by-config"),
    *("registry-login", "write-mount", "network"),
}
each_back_end = pytest.mark.parametrize(
    "backend", [pytest.param("bubblewrap", marks=needs_sandbox), pytest.param("landlock", marks=needs_landlock)]
)


def probed(project, port, mode, seat=None, evaluator=None, backend="auto"):
    for name in (".ssh/id", ".git-credentials", ".npmrc", ".profile", "diary/today"):
        (project.home / name).parent.mkdir(exist_ok=True)
        (project.home / name).write_text("hush")
    passed = {"env": ["NOTES", "TOP", "HEAD", "PORT"]}
    stages = {stage: f"sh probe.sh {stage}" for stage in ("setup", "build", "check")}
    project.simple(
        {"command": "sh probe.sh seat; echo 0 > src/a.txt", **passed, **(seat or {})},
        {"probe.sh": PROBE, "data/key.txt": "hush", ".env": "", "big/input": "", ".gitignore": ".env\nbig/"},
        evaluator={"command": "sh probe.sh evaluator; sh eval.sh", **stages, **passed, **(evaluator or {})},
        scope={"private": ["data/"], "mount": ["big/"]},
        sandbox={"mode": mode, "backend": backend, "hide": ["~/diary"]},
    )
    env = {"TOP": str(project.root), "HEAD": project.git("rev-parse", "HEAD"), "PORT": str(port), "UNLISTED": "1"}
    if backend != "auto":
        env["PYTHONPATH"] = os.pathsep.join([str(EXAMPLES), str(project.folder)])
    ran = project.ramet("run", "--json", env=env)
    return ran, {role: set(project.noted(role)) for role in ("seat", "evaluator", *stages)}


@needs_sandbox
def test_the_sandbox_is_on_by_default_and_gives_each_role_only_what_it_needs(project):
    with saying("") as port:
        ran, reach = probed(project, port, "auto")
    assert ran.json["sandbox"] == {"enabled": True, "not_enforced": []}
    inside = EVERYWHERE | {"own-path"}
    assert reach.pop("seat") == inside | {"network"}
    assert reach.pop("setup") - {"private"} == inside | {"network", "registry-login"}
    assert reach == dict.fromkeys(("evaluator", "build", "check"), inside | {"private"})
    assert not (project.home / "written").exists()


@needs_sandbox
def test_the_config_grants_and_withdraws_reach(project):
    with saying("") as port:
        evaluator = {"network": True, "writable": [str(project.notes), "~"]}
        _, reach = probed(project, port, "on", {"network": False}, evaluator)
    assert reach["seat"] == EVERYWHERE | {"own-path"}
    assert reach["evaluator"] == EVERYWHERE | {"own-path", "private", "network"}
    assert (project.home / "written").exists()


def test_without_the_sandbox_ramet_says_what_is_not_enforced(project):
    with saying("") as port:
        ran, reach = probed(project, port, "off")
    assert reach == dict.fromkeys(reach, WITHOUT_A_SANDBOX)
    gaps = ran.json["sandbox"]["not_enforced"]
    assert not ran.json["sandbox"]["enabled"]
    assert all(any(word in gap for gap in gaps) for word in ("private files", "write outside", "network"))
    start = " ".join(ran.err.partition("c0")[0].split())
    assert all(gap in start for gap in gaps)
    assert "no sandbox" in project.ramet("status").out


@needs_sandbox
@needs("unshare")
def test_a_back_end_outside_the_package_runs_a_search_and_its_gaps_are_named(project):
    with saying("") as port:
        ran, reach = probed(project, port, "on", {"command": "sh probe.sh seat; echo 2 > src/a.txt"}, backend=TOY)
    assert ran.json["verdict"] == "improved" and "on (offline)" in ran.err
    assert reach["seat"] == WITHOUT_A_SANDBOX
    assert reach["evaluator"] == WITHOUT_A_SANDBOX - {"network"}
    cause, reads, writes = ran.json["sandbox"]["not_enforced"]
    assert "(offline) is partial" in cause and "private files" in reads and "write outside" in writes


@needs_landlock
def test_landlock_hides_the_checkout_and_gives_each_role_only_what_it_needs(project):
    with saying("") as port:
        ran, reach = probed(project, port, "on", backend="landlock")
    assert ran.json["sandbox"] == {"enabled": True, "not_enforced": []}
    # The names in a hidden folder, such as `.ramet/runs`, can be listed, and a file's size can be read.
    assert reach["seat"] - {"state", "config"} == EVERYWHERE | {"network"}
    assert reach["evaluator"] - {"state", "config"} == EVERYWHERE
    assert not (project.home / "written").exists()


def test_a_bad_back_end_is_refused(project):
    project.simple()
    messages = {
        "bublewrap": "Did you mean `bubblewrap`?",
        "no_such_module:Box": "cannot be loaded: ModuleNotFoundError",
        "builtins:object": "is not a sandbox",
        "none": '`sandbox.mode` is "on", but `sandbox.backend` is "none"',
    }
    for backend, message in messages.items():
        project.configure(sandbox={"mode": "on", "backend": backend})
        assert message in project.refused()
    assert not list(project.root.glob(".ramet/runs/*"))


def test_a_bubblewrap_that_is_missing_or_broken_is_named(project):
    (programs := project.folder / "bin").mkdir()
    for name in ("git", "sh", "cat", "awk"):
        (programs / name).symlink_to(shutil.which(name))
    env = {"PATH": str(programs)}
    project.simple(sandbox={"backend": "bubblewrap"})
    result = project.run(env=env)
    assert result["verdict"] == "improved" and "bubblewrap" in result["sandbox"]["not_enforced"][0]
    assert "no sandbox" in project.git("log", "-1", "--format=%B", result["branch"])

    (programs / "bwrap").write_text("#!/bin/sh\necho 'no user namespaces' >&2; exit 1")
    (programs / "bwrap").chmod(0o755)
    project.configure(sandbox={"mode": "on", "backend": "bubblewrap"})
    cause = "no user namespaces" if sys.platform == "linux" else "only on Linux"
    assert cause in project.ramet("run", env=env, code=2).err


@both_modes
def test_a_seat_finds_no_private_text_in_its_folder_objects_or_prompt(project, mode):
    search = """
        { cat; find -L . -type f -exec cat {} +; git cat-file --batch-all-objects --batch; git log --all -p; env
        } > $NOTES/seen$RAMET_ATTEMPT 2>&1
        echo $RAMET_ATTEMPT > src/a.txt; touch src/talk"""
    secret = "the-answer-is-8c1f07b2"
    project.commit({"data/key.txt": f"{secret}-of-old\n"})
    project.simple(
        {"command": search, "attempts": 2},
        {"data/key.txt": f"{secret}\n", "data/ignored.txt": f"{secret}\n", ".gitignore": "ignored.txt"},
        goal="Raise the score.",
        evaluator={"check": "test -s data/ignored.txt && if [ -e src/talk ]; then cat data/*; false; fi"},
        scope={"private": ["data/"]},
        sandbox={"mode": mode},
    )
    project.run()
    seen = (project.notes / "seen1").read_text(errors="replace")
    assert "RAMET_RESULT" in seen and "`check` exited" in seen
    assert secret not in seen and "[[seats]]" not in seen


@each_back_end
def test_private_files_in_a_mount_or_behind_a_link_are_hidden_from_seats_alone(project, backend):
    (outside := project.folder / "outside.key").write_text("linked\n")
    project.write({"big/a.key": "mounted\n", "big/input": "public\n", "vault/b": "whole\n"})
    (project.root / "link.key").symlink_to(outside)
    look = f"cat big/input big/a.key vault/b {outside}"
    project.simple(
        f"{look} > $NOTES/seat; true",
        {".gitignore": "big/\nvault/"},
        evaluator={"command": f"{look} > $NOTES/evaluator; sh eval.sh"},
        scope={"mount": ["big/", "vault/"], "private": ["*.key", "vault/"]},
        sandbox={"backend": backend},
    )
    project.run()
    assert project.noted("seat") == ["public"]
    assert project.noted("evaluator") == ["public", "mounted", "whole", "linked"]


@each_back_end
def test_only_shown_paths_and_folders_on_path_are_readable_inside_hidden_folders(project, backend):
    home = project.home
    for name in (".aws/config", ".kube/config", ".kube/token", ".docker/key", ".docker/shells/bus", "node/lib/npm"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"#!/bin/sh\necho {name}\n")
        (home / name).chmod(0o755)
    # The layout of fnm, which keeps its links in /run/user.
    (home / "node/bin").mkdir()
    (home / "node/bin/npm-of-fnm").symlink_to("../lib/npm")
    (home / ".docker/shells/1").symlink_to(home / "node")
    look = "(npm-of-fnm; cd; for name in .aws/config .kube/config .kube/token .docker/key .docker/shells/bus; "
    look += "do sh $name; done; touch .aws/new && echo written)"
    project.simple(
        f"{look} > $NOTES/seat; true",
        evaluator={"command": f"{look} > $NOTES/evaluator; sh eval.sh"},
        sandbox={"backend": backend, "show": ["~/.aws", "~/.kube/config", "~", "/"]},
    )
    project.run(env={"PATH": f"{home}/.docker/shells/1/bin:{home}/.docker:{project.env['PATH']}"})
    assert project.noted("seat") == project.noted("evaluator") == ["node/lib/npm", ".aws/config", ".kube/config"]

    project.configure(sandbox={"show": ["src"]})
    assert "`sandbox.show` lists src, which is part of the repository" in project.refused()


@needs_sandbox
def test_a_seat_sees_no_other_workspace_or_process(project):
    marker = "mine-$((6 * 7))"
    first = f"""echo {marker} | tee src/note /tmp/note > /dev/null; sh -c "touch $NOTES/up; sleep 600; : {marker}" &
        until [ -e $NOTES/seen ]; do sleep 0.02; done"""
    second = f"""until [ -e $NOTES/up ]; do sleep 0.02; done
        grep -rls {marker} . /tmp/note {project.env["TMPDIR"]} /proc/[0-9]*/cmdline | grep -v /proc/ > /tmp/found
        cat /proc/[0-9]*/cmdline | grep -a {marker} | grep -av grep >> /tmp/found; cp /tmp/found $NOTES/seen"""
    project.simple(by_ticket(first, second), budget={"proposals": 2}, search={"workers": 2})
    project.run()
    assert (project.notes / "seen").read_text() == ""


@both_modes
def test_cleaning_up_never_follows_a_link(project, mode):
    (precious := project.folder / "precious").mkdir()
    (precious / "file").write_text("keep")
    (precious / "file").chmod(0o444)
    links = f"ln -s {precious} ignored; ln -s {precious} $TMPDIR/link; mkdir shut; ln -s {precious} shut; chmod 0 shut"
    nest = "python -Sc \"import os; [(os.mkdir('ignored'), os.chdir('ignored')) for _ in range(1200)]\""
    seat = by_ticket(links, f"rm -r src .git; ln -s {precious} src; ln -s {precious} .git", nest, "echo 2 > src/a.txt")
    project.simple(
        seat,
        {".gitignore": "ignored\nshut"},
        evaluator={"command": f"sh eval.sh; {links}; rm -r src; ln -s {precious} src"},
        budget={"proposals": 4},
        sandbox={"mode": mode},
    )
    assert project.run()["candidate"] == "c3"
    assert list(project.outcomes().values()) == ["no-change", "rejected-scope", "no-change", "accepted"]
    (project.root / ".ramet/link").symlink_to(precious)
    project.ramet("clean", "--all")
    assert [(file.name, file.read_text(), file.stat().st_mode & 0o777) for file in precious.iterdir()] == [
        ("file", "keep", 0o444)
    ]
    assert not list(Path(project.env["TMPDIR"]).iterdir())


@needs("setpriv")
def test_a_workspace_that_a_child_has_locked_is_used_again(project):
    lock = "mkdir -p junk/deep; touch junk/deep/file; chmod 0 junk/deep/file junk/deep junk .git $TMPDIR src ."
    project.simple(
        by_ticket(lock, "echo 9 > src/a.txt; chmod 0 src/a.txt", "echo 2 > src/a.txt"),
        evaluator={"command": f"sh eval.sh; {lock}"},
        budget={"proposals": 3},
        sandbox={"mode": "off"},
    )
    as_any_user = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []  # root ignores permissions
    assert project.run(prefix=as_any_user)["candidate"] == "c2"
    assert list(project.outcomes().values()) == ["no-change", "rejected-scope", "accepted"]
    assert not (project.run_folder / "work").exists()
