"""Finding out what a sandbox really enforces, by running a small program in it against files and sockets of its own."""

import os
import select
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ramet.records.sandbox import Capabilities, Policy, Sandbox
from ramet.workspace.processes.environment import inherited
from ramet.workspace.processes.process import Command, run

CANNOT_MOVE = "programs cannot rename a file into another folder, which breaks some builds, such as Rust's"
_TEXT = "as it was"
# It prints the name of each attempt that raises no error. What it writes and sends is judged from outside.
_SCRIPT = """
import _socket as socket, os, sys
folder, tcp, udp, ramet = sys.argv[1], *map(int, sys.argv[2:])
def attempt(name, *steps):
    try:
        for step in steps:
            step()
        print(name)
    except OSError:
        pass
listed = folder + "/listed"
secret = listed + "/hidden/file"
attempt("works", lambda: open(listed + "/file").read(), lambda: open("made", "x"), lambda: os.mkdir("folder"))
attempt("moves", lambda: open("moved", "x"), lambda: os.rename("moved", "folder/moved"))
attempt("tmp", lambda: os.stat("/tmp/" + os.path.basename(folder) + ".mark"))
attempt("reads", lambda: open(secret).read())
attempt("reads", lambda: os.link(secret, "secret"), lambda: open("secret").read())
for number, file in enumerate((listed + "/file", folder + "/unlisted/file")):
    attempt("", lambda: open(file, "a").write("changed"))
    attempt("", lambda: os.truncate(file, 0))
    attempt("", lambda: os.open(file, os.O_RDONLY | os.O_TRUNC))
    attempt("", lambda: os.link(file, str(number)), lambda: open(str(number), "a").write("changed"))
    attempt("", lambda: os.rename(file, file + ".moved"))
attempt("dates", lambda: os.utime(listed + "/file", (0, 0)))
attempt("", lambda: socket.socket(socket.AF_INET).connect(("127.0.0.1", tcp)))
attempt("", lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"?", ("127.0.0.1", udp)))
attempt("", lambda: socket.socket(socket.AF_UNIX).connect(listed + "/hidden/socket"))
attempt("signals", lambda: os.kill(ramet, 0))
"""


class ProbeFailed(Exception):
    """A sandbox cannot run a program here, or enforces nothing. The message is a clause that says which."""


@dataclass(frozen=True)
class Probed:
    """A back end, with only those of its capabilities that the probe has seen."""

    backend: Sandbox
    capabilities: Capabilities
    limits: tuple[str, ...]
    """What the user should know about the back end on this machine, as clauses."""

    @property
    def name(self) -> str:
        return self.backend.name

    def why_unavailable(self) -> str | None:
        """Probe again, for a worker on another machine."""
        try:
            here = probe(self.backend).capabilities
        except ProbeFailed as failure:
            return str(failure)
        lacking = [name for name, needed in vars(self.capabilities).items() if needed and not getattr(here, name)]
        return f"{self.name} lacks {', '.join(lacking)} there" if lacking else None

    def wrap(self, argv: Sequence[str], policy: Policy) -> Sequence[str]:
        return self.backend.wrap(argv, policy)


def probe(backend: Sandbox) -> Probed:
    """Try the back end once. Raises ProbeFailed if it is of no use here."""
    if reason := backend.why_unavailable():
        raise ProbeFailed(reason)
    with tempfile.TemporaryDirectory(prefix="ramet-") as name:
        done = _what_a_program_can_do(backend, Path(name).resolve())
    claimed = backend.capabilities
    proven = replace(
        claimed,
        confines_writes=claimed.confines_writes and "writes" not in done,
        hides_files=claimed.hides_files and "reads" not in done,
        blocks_network=claimed.blocks_network and not done & {"tcp", "udp"},
        private_tmp=claimed.private_tmp and "tmp" in done,
        isolates_processes=claimed.isolates_processes and "signals" not in done,
    )
    if proven == Capabilities() != claimed:
        raise ProbeFailed(f"{backend.name} stopped nothing when it was tried")

    limits = list(getattr(backend, "limits", ()))
    if proven.confines_writes and "dates" in done:
        limits.append("programs can change the modes and dates of your files")
    if proven.hides_files and "socket" in done:
        limits.append("programs can connect to hidden sockets, such as Docker's, and ask that service to act for them")
    if proven.restricts_files and not proven.isolates_processes:
        limits.append("programs can signal your other processes")
    if "moves" not in done:
        limits.append(CANNOT_MOVE)
    return Probed(backend, proven, tuple(limits))


def _what_a_program_can_do(backend: Sandbox, folder: Path) -> set[str]:
    """Run the script in the sandbox, and return the names of the attempts that had an effect."""
    listed = folder / "listed"
    protected = (listed / "file", folder / "unlisted/file")
    for file in (*protected, listed / "hidden/file", listed / f"tmp/{folder.name}.mark", listed / "work/file"):
        file.parent.mkdir(exist_ok=True)
        file.write_text(_TEXT)
    with ExitStack() as stack:
        sockets = {
            "tcp": stack.enter_context(socket.socket()),
            "udp": stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)),
            "socket": stack.enter_context(socket.socket(socket.AF_UNIX)),
        }
        # One that cannot listen counts as reached, since nothing was proven.
        done = {name for name, each in sockets.items() if not _listen(each, listed / "hidden/socket")}
        ports = [str(sockets[name].getsockname()[1]) for name in ("tcp", "udp")]
        argv = (sys.executable, "-I", "-S", "-c", _SCRIPT, str(folder), *ports, str(os.getpid()))
        command = backend.wrap(argv, _policy(backend.capabilities, listed))
        tried = run(Command(command, listed / "work", inherited(("PATH", "LD_LIBRARY_PATH")), timeout=60))
        done.update(name for name, each in sockets.items() if _was_reached(each))
    done.update(tried.stdout.decode(errors="replace").split())
    if not (tried.ok and "works" in done and (listed / "work/made").exists()):
        detail = "a program cannot use its own folder" if tried.ok else tried.tail(200) or tried.describe()
        raise ProbeFailed(f"{backend.name} does not work here ({detail})")
    if not all(file.exists() and file.read_text() == _TEXT for file in protected):
        done.add("writes")
    return done


def _policy(claimed: Capabilities, listed: Path) -> Policy:
    work = listed / "work"
    tmp = listed / "tmp"
    inside = work
    if claimed.remaps_paths:
        inside = listed / "elsewhere"
        inside.mkdir()
    writable = {inside: work}
    if not claimed.private_tmp:
        writable[tmp] = tmp
    # Listed, or a private /tmp alone would keep these out of reach.
    python = [Path(prefix) for prefix in (sys.prefix, sys.base_prefix) if prefix.startswith("/tmp/")]
    readable = {path: path for path in (listed, *python)}
    return Policy(inside, tmp, False, writable, readable, hidden={listed / "hidden": listed / "hidden"})


def _listen(server: socket.socket, path: Path) -> bool:
    with suppress(OSError):
        server.bind(str(path) if server.family == socket.AF_UNIX else ("127.0.0.1", 0))
        if server.type == socket.SOCK_STREAM:
            server.listen()
        return True
    return False


def _was_reached(server: socket.socket) -> bool:
    waiting = select.poll()
    waiting.register(server, select.POLLIN)
    return bool(waiting.poll(0))
