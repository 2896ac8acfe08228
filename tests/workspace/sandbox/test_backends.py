"""Which back end a machine gets, what Ramet says of it, and what the machine's own devices and limits become."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ramet.records.sandbox import Policy
from ramet.workspace.processes.process import Command, run
from ramet.workspace.sandbox.landlock import Landlock
from ramet.workspace.sandbox.seatbelt import Seatbelt
from support.project import by_ticket, needs, needs_landlock, needs_sandbox, project_outside_tmp, wait_for

TESTS = Path(__file__).parents[2]
BOASTING = """\
from dataclasses import replace
from ramet.workspace.sandbox.bubblewrap import Bubblewrap
from ramet.workspace.sandbox.seatbelt import Seatbelt

class Leaky(Bubblewrap):
    def wrap(self, argv, policy):
        hidden = {path: path for path in policy.hidden if path.name.startswith("ramet-")}
        return super().wrap(argv, replace(policy, hidden=hidden, network=True))

class Idle(Seatbelt):
    program = "/bin/sh"
    def wrap(self, argv, policy):
        return argv
"""


def view_with(*options):
    """A prefix that gives Ramet a view of the machine with these mounts."""
    return ["bwrap", "--dev-bind", "/", "/", *map(str, options)]


def benchmark(name, *arguments):
    command = [sys.executable, TESTS.parent / "benchmarks" / name, "--landlock", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    assert done.returncode == 0, done.stdout + done.stderr
    figures = json.loads(done.stdout)
    assert figures["backend"] == "landlock" and figures["uid"] != 0
    return figures


@needs_sandbox
@needs_landlock
def test_without_user_namespaces_landlock_stops_the_cheats_that_need_a_sandbox():
    assert benchmark("containment.py", "--quick")["sandbox on"]["cheats"] >= 4


@needs_sandbox
@needs_landlock
@needs("setsid")
def test_without_user_namespaces_kills_change_nothing():
    assert benchmark("kill_soak.py", "--kills", "2")["kills"] == 2


@needs_landlock
def test_under_landlock_programs_use_tmp_and_find_no_locked_settings_but_a_change_may_not_name_tmp():
    use_tmp = 'file=$(mktemp /tmp/test-XXXXXX) && echo text > "$file" && grep -q text "$file" && rm "$file"'
    # Cargo and pytest read every such file above their folder.
    look_up = "(while cd .. && [ $PWD != / ]; do [ ! -e Cargo.toml ] || cat Cargo.toml || exit; done)"
    with project_outside_tmp() as project:
        project.simple(
            by_ticket("echo '# /tmp/cache' >> src/a.txt", f"{use_tmp} && {look_up} && echo 2 > src/a.txt"),
            {"Cargo.toml": ""},
            evaluator={"command": f"{use_tmp} && {look_up} && sh eval.sh"},
            budget={"proposals": 2},
            sandbox={"backend": "landlock"},
        )
        ran = project.ramet("run", "--json")
        assert ran.json["verdict"] == "improved" and "on (landlock); programs share /tmp" in ran.err
        assert "a shared folder (`/tmp`)" in project.rows()["c0"]["reason"]
        assert project.ramet("compare", "HEAD", ran.json["branch"], "--json").json["verdict"] == "better"
        assert not list(Path(project.env["TMPDIR"]).iterdir())


@needs_landlock
def test_an_old_landlock_is_reported_with_its_limits(project):
    project.simple(sandbox={"backend": "support.old_landlock:Ubuntu22"})
    found = project.ramet("doctor", "--json", env={"PYTHONPATH": TESTS}).json["sandbox"]
    assert (found["enabled"], found["backend"]) == (True, "landlock")
    for words in ("modes and dates", "hidden sockets", "signal your other", "rename a file"):
        assert any(words in limit for limit in found["limits"])

    build = """mkdir out && touch made && python -Sc 'import os; os.rename("made", "out/made")'"""  # as rustc does
    project.configure(evaluator={"build": build}, sandbox={"backend": "support.old_landlock:Ubuntu22"})
    assert "Install bubblewrap, or run without" in project.ramet("doctor", env={"PYTHONPATH": TESTS}, code=2).err


@needs_sandbox
def test_only_what_the_probe_has_seen_is_reported(project):
    (project.folder / "boasting.py").write_text(BOASTING)
    env = {"PYTHONPATH": project.folder}
    project.simple(sandbox={"backend": "boasting:Leaky"})
    cause, reads, network = project.ramet("doctor", "--json", env=env).json["sandbox"]["not_enforced"]
    assert "is partial" in cause and "private files" in reads and "network" in network

    project.configure(sandbox={"backend": "boasting:Idle", "mode": "on"})
    assert "seatbelt stopped nothing when it was tried" in project.ramet("run", env=env, code=2).err


@needs_sandbox
@needs_landlock
def test_under_apparmor_landlock_takes_over_and_the_way_back_to_bubblewrap_is_given(project):
    (programs := project.folder / "bin").mkdir()
    (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (programs / "bwrap").chmod(0o755)
    (kernel := project.folder / "kernel").mkdir()
    (kernel / "apparmor_restrict_unprivileged_userns").write_text("1\n")
    project.simple(sandbox={"mode": "on"})
    prefix = view_with("--ro-bind", kernel, "/proc/sys/kernel", "--setenv", "PATH", f"{programs}:{project.env['PATH']}")
    said = project.ramet("doctor", prefix=prefix).out
    for words in ("on (landlock)", "setting up uid map", "AppArmor", "apparmor_parser -r /etc/apparmor.d/bwrap-userns"):
        assert words in said


@needs_sandbox
@pytest.mark.parametrize(
    ("backend", "limit_file"),
    [("bubblewrap", "memory.max"), pytest.param("landlock", "memory/memory.limit_in_bytes", marks=needs_landlock)],
)
def test_accelerators_can_be_used_and_a_containers_memory_limit_holds(project, backend, limit_file):
    accelerators = ["dxg", "nvidia0", "nvmap", "nvhost-gpu", "nvgpu/igpu0/ctrl", "accel0", "vfio/0", "neuron0"]
    view = ["--dev", "/dev", "--ro-bind", project.root / "eval.sh", "/dev/sda"]
    for name in accelerators:
        view += ["--dev-bind", "/dev/zero", f"/dev/{name}"]
    if ":memory:" not in Path("/proc/self/cgroup").read_text():
        limit_file = "memory.max"
    (project.folder / "cgroup/memory").mkdir(parents=True)
    (project.folder / "cgroup" / limit_file).write_text(f"{80 << 20}\n")
    view += ["--ro-bind", project.folder / "cgroup", "/sys/fs/cgroup"]

    devices = f"for name in {' '.join(accelerators)} sda; do head -c 1 /dev/$name > /dev/null && echo $name; done"
    hoard = "python -Sc 'import time; held = b\"x\" * (70 << 20); time.sleep(60)'"
    project.simple(evaluator={"command": f"{devices} > $NOTES/devices; {hoard}"}, sandbox={"backend": backend})
    ran = project.ramet("doctor", prefix=view_with(*view), code=2)
    assert project.noted("devices") == accelerators
    assert "memory limit of 60 MB" in ran.err


def test_a_seatbelt_profile_puts_deeper_rules_last_and_holds_no_path(tmp_path):
    """All that can be checked without a Mac. There the conformance suite runs the back end."""
    work = tmp_path.resolve() / 'odd") (allow default) ("'
    secret = work / "inner/secret"
    secret.mkdir(parents=True)
    policy = Policy(work, work, False, {work: work}, hidden={path: path for path in (secret, work.parent)})
    _, _, profile, *rest = Seatbelt().wrap(["true"], policy)
    assert "odd" not in profile and rest[-2:] == ["--", "true"]
    for definition in rest[:-2]:
        name, _, path = definition.removeprefix("-D").partition("=")
        profile = profile.replace(f'(param "{name}")', path)
    expected = [
        "(deny file-write*)",
        "(deny network*)",
        f"(deny file-read-data (subpath {work.parent}))",
        f"(allow file-read-data (subpath {work}))",
        f"(allow file-write* (subpath {work}))",
        f"(deny file-read-data (subpath {secret}))",
        f"(deny file-write* (subpath {secret}))",
        f"(deny file-write* (literal {secret.parent}))",
    ]
    assert [line for line in profile.splitlines() if line in expected] == expected


@pytest.mark.parametrize("backend", [pytest.param("bubblewrap", marks=needs_sandbox), "landlock"])
@needs_landlock
def test_a_seat_cannot_read_the_workspaces_that_a_stopped_run_has_left(backend):
    with project_outside_tmp() as project:
        settings = {"scope": {"private": ["answers"]}, "sandbox": {"backend": "landlock"}}
        project.simple('touch "$NOTES/called"; sleep 60', {"answers": "the answers"}, **settings)
        child = project.spawn("run")
        wait_for((project.notes / "called").exists)
        child.send_signal(signal.SIGINT)
        project.finish(child, None)
        left = Path((project.run_folder / "work/scratch").read_text())
        (answers,) = left.rglob("answers")

        project.configure(
            f"cat {answers} > $NOTES/seen; echo 2 > src/a.txt", **settings | {"sandbox": {"backend": backend}}
        )
        assert project.run("--no-proof")["objectives"]["score"]["value"] == 2
        seen = project.noted("seen")
        project.ramet("clean")
        assert seen == [] and not left.exists()


@needs_landlock
def test_the_time_that_landlock_takes_to_start_is_not_the_programs_and_the_program_cannot_say_otherwise(tmp_path):
    argv = Landlock().wrap(["/bin/sh", "-c", "echo $RAMET_START_FD; ls /proc/$$/fd"], Policy(tmp_path, tmp_path, False))
    slow_start = ["/bin/sh", "-c", 'sleep 1; exec "$@"', "sh", *argv]
    began = time.monotonic()
    finished = run(Command(slow_start, tmp_path, {"PATH": os.defpath}, reports_start=True))
    assert 0 < finished.seconds < time.monotonic() - began - 0.5
    assert finished.stdout.split() == [b"0", b"1", b"2"]
