"""What every sandbox back end must do, and a check of each capability that one claims.

To check a back end of your own, set RAMET_TEST_SANDBOX to its import path (`package.module:Class`).
"""

import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import pytest

from ramet.records.sandbox import Policy
from ramet.workspace.sandbox.probe import probe as launch_probe
from ramet.workspace.sandbox.registry import backends_here, load_sandbox
from support.loopback import saying

EXAMPLES = Path(__file__).parents[3] / "examples/plugins"
OWN = os.environ.get("RAMET_TEST_SANDBOX")
ON_LINUX = ["offline_sandbox:Offline", "support.old_landlock:Ubuntu22", "support.old_landlock:Ubuntu24"]
NAMES = [OWN] if OWN else [*backends_here(), *(ON_LINUX if sys.platform == "linux" else ())]


class Probe:
    """Runs shell scripts in a sandbox. Its files lie outside /tmp, which a sandbox may replace."""

    def __init__(self, sandbox, folder):
        self.sandbox = sandbox
        self.folder = folder
        self.work = self.make("work")
        self.tmp = self.make("tmp")

    def make(self, name):
        """A new folder that holds `file`, whose text is the folder's name."""
        path = self.folder / name
        path.mkdir(parents=True)
        (path / "file").write_text(name)
        return path

    def run(self, script, *, stdin="", cwd=None, network=False, writable=(), readable=(), hidden=()):
        """A path is given as it is, or as a pair of the path inside and the real one."""
        writable = [self.work, *writable]
        tmp_inside = "/tmp"
        if not self.sandbox.capabilities.private_tmp:
            writable.append(self.tmp)
            tmp_inside = str(self.tmp)
        policy = Policy(cwd or self.work, self.tmp, network, mapping(writable), mapping(readable), mapping(hidden))
        # The exit status shows that the sandbox started, so that a refusal is never just a broken back end.
        argv = self.sandbox.wrap(["/bin/sh", "-c", f"({script}); exit 7"], policy)
        env = {"PATH": os.environ["PATH"], "TMPDIR": tmp_inside, "WORD": "two words"}
        real_cwd = policy.writable[policy.cwd]
        done = subprocess.run(argv, cwd=real_cwd, env=env, input=stdin, capture_output=True, text=True, timeout=60)
        assert done.returncode == 7, done.stderr
        return done


def mapping(paths):
    return dict(path if isinstance(path, tuple) else (path, path) for path in paths)


def text_in(folder):
    return (folder / "file").read_text()


def fetch(port):
    code = f"import socket; print(socket.create_connection(('127.0.0.1', {port}), 10).recv(99).decode(), end='')"
    python = Path(sys.executable).resolve()
    return shlex.join([str(python), "-Sc", code]), [Path(sys.base_prefix)]


@pytest.fixture(params=NAMES)
def probe(request, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    sandbox = load_sandbox(request.param)
    if reason := sandbox.why_unavailable():
        assert not OWN, reason
        pytest.skip(reason)
    with tempfile.TemporaryDirectory(prefix="ramet-test-", dir="/var/tmp") as folder:
        yield Probe(sandbox, Path(folder).resolve())


def test_a_program_gets_its_folder_variables_and_streams(probe):
    done = probe.run('pwd -P; echo "$WORD"; cat; echo oops >&2', stdin="given")
    assert done.stdout.splitlines() == [str(probe.work), "two words", "given"]
    assert done.stderr == "oops\n"


def test_a_program_can_do_all_that_the_policy_allows(probe):
    unlisted = probe.make("unlisted")
    hidden = probe.make("hidden")
    readable = probe.make("hidden/readable")
    writable = probe.make("hidden/writable")
    script = f'cat {unlisted}/file {readable}/file; echo new | tee file {writable}/file "$TMPDIR/file" > /dev/null'
    missing = probe.folder / "missing"
    done = probe.run(script, hidden=[hidden, missing / "a"], readable=[readable, missing / "b"], writable=[writable])
    assert (done.stdout, done.stderr) == ("unlistedhidden/readable", "")
    assert [text_in(folder) for folder in (probe.work, writable, probe.tmp)] == ["new\n"] * 3


def test_a_program_has_the_network_when_it_is_granted(probe):
    with saying("hello") as port:
        script, python = fetch(port)
        assert probe.run(script, network=True, readable=python).stdout == "hello"


def test_it_can_be_sent_to_another_machine(probe):
    copy = pickle.loads(pickle.dumps(probe.sandbox))
    assert copy.why_unavailable() is None
    assert (copy.name, copy.capabilities) == (probe.sandbox.name, probe.sandbox.capabilities)


def test_the_probe_at_launch_confirms_each_claim(probe):
    assert launch_probe(probe.sandbox).capabilities == probe.sandbox.capabilities


ORDINARY = """
import multiprocessing, os, pty, signal, subprocess
with multiprocessing.Pool(1) as pool, multiprocessing.Manager() as manager:
    print(pool.map(abs, manager.list([-1])))
ours, theirs = pty.openpty()
os.write(theirs, b"terminal")
print(os.read(ours, 99).decode(), len(open("/dev/urandom", "rb").read(4)), "usr" in os.listdir("/"))
child = subprocess.Popen(["sleep", "60"])
child.terminate()
print(child.wait() == -signal.SIGTERM)
"""


def test_ordinary_programs_work(probe):
    python = shlex.join([str(Path(sys.executable).resolve()), "-Sc", ORDINARY])
    script = f"{python}; echo gone > /dev/null; echo error > /dev/stderr; yes | head -n 1; printenv LC_CTYPE"
    done = probe.run(script, readable=[Path(sys.base_prefix)], hidden=[probe.make("hidden")])
    assert (done.stdout, done.stderr) == ("[1]\nterminal 4 True\nTrue\ny\n", "error\n")


def confines_writes(probe):
    unlisted = probe.make("unlisted")
    readable = probe.make("readable")
    for folder in (unlisted, readable):
        attempts = f"echo new > {folder}/file; touch {folder}/new; ln {folder}/file link && echo new > link"
        probe.run(f"{attempts}; ln -sf {folder}/file soft; echo new > soft; rm -f {folder}/file", readable=[readable])
        assert [path.name for path in folder.iterdir()] == ["file"]
        assert text_in(folder) == folder.name


def hides_files(probe):
    folder = probe.make("secret-folder")
    file = probe.make("secret-file") / "file"
    readable = probe.make("readable")
    nested = probe.make("readable/secret")
    script = f"ln -s {file} link; cat link {file} {folder}/file {nested}/file {readable}/file"
    assert probe.run(script, hidden=[folder, file, nested], readable=[readable]).stdout == "readable"


def blocks_network(probe):
    with saying("hello") as port:
        script, python = fetch(port)
        assert probe.run(f"{script} || echo refused", readable=python).stdout == "refused\n"


def remaps_paths(probe):
    checkout = probe.make("checkout")
    mount = probe.make("checkout/mount")
    workspace = probe.make("workspace")
    (workspace / "mount").mkdir()
    script = "pwd -P; cat file mount/file; echo new > file"
    done = probe.run(script, cwd=checkout, writable=[(checkout, workspace)], readable=[mount])
    assert done.stdout == f"{checkout}\nworkspacecheckout/mount"
    assert (text_in(checkout), text_in(workspace)) == ("checkout", "new\n")


def private_tmp(probe):
    with tempfile.NamedTemporaryFile(dir="/tmp") as real:
        assert probe.run(f"cat /tmp/file; ls {real.name}").stdout == "tmp"


def isolates_processes(probe):
    assert probe.run(f"kill -0 {os.getpid()} || echo refused").stdout == "refused\n"


CHECKS = (confines_writes, hides_files, blocks_network, remaps_paths, private_tmp, isolates_processes)


@pytest.mark.parametrize("check", CHECKS)
def test_each_claimed_capability_is_enforced(probe, check):
    claimed = asdict(probe.sandbox.capabilities)
    assert set(claimed) == {each.__name__ for each in CHECKS}
    if claimed[check.__name__]:
        check(probe)
    elif probe.sandbox.name == "none":  # shows that the check can fail
        with pytest.raises((AssertionError, FileNotFoundError)):
            check(probe)
