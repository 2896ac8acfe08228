"""Running a command through a supervisor process. All of Ramet's child processes are started by `run`."""

import errno
import fcntl
import marshal
import os
import queue
import re
import select
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

from ramet.records import limits
from ramet.records.errors import Cancelled, RunStopped
from ramet.records.process import Finished, Sampled
from ramet.workspace.processes import supervisor
from ramet.workspace.processes.environment import inherited
from ramet.workspace.shortages import shortage, shortage_behind

_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
"""Some builds of Python need these in order to start."""
_CLEARING_UP_SECONDS = 5
_PAUSES_BETWEEN_STARTS = (0.2, 1.0)
_COULD_NOT_FORK = re.compile(rb"(?i)(cannot|can't|failed to|unable to) fork|temporarily unavailable|new thread")
_TRY_FORKING = ("/bin/sh", "-c", "for n in 1 2 3 4 5 6 7 8; do sleep 0.2 & done; wait")


@dataclass(frozen=True)
class Command:
    """A process to start, with its limits and the files that take its output."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    """The whole environment; nothing is inherited."""
    stdin: bytes = b""
    timeout: float | None = None
    idle_timeout: float | None = None
    final_output: str | None = None
    memory: int | None = None
    cores: Sequence[int] = ()
    sample: Sampled | None = None
    keep: int = limits.OUTPUT_TAIL_BYTES
    """How many bytes from the end of each output stream are returned."""
    log: Path | None = None
    error_log: Path | None = None
    secrets: Sequence[str] = ()
    receipt: Path | None = None
    """A file that gets the result when the command ends. If it exists already, the command is not run again."""
    pid_files: Path | None = None
    """A folder in which the command is registered while it runs, for `end_survivors`."""
    reports_start: bool = False
    """Whether a wrapper runs first, whose time does not count. Just before it becomes the program, it writes the
    monotonic clock and its processor time to the file descriptor that RAMET_START_FD gives, and closes that."""


def run(command: Command, cancel: Event | None = None) -> Finished:
    """Run a command to its end, and leave none of its descendants alive.

    Raises RunStopped if the machine is out of a resource, such as processes or memory.
    """
    if command.receipt and (earlier := read_receipt(command.receipt)):
        return earlier
    finished = _run_with_retries(command, cancel)
    if not finished.ok and _COULD_NOT_FORK.search(finished.stderr):
        # A candidate can print that too, so check whether the machine really cannot fork.
        try:
            _require_processes(cancel)
        except RunStopped:
            if command.receipt:
                command.receipt.unlink(missing_ok=True)
            raise
    return finished


def _require_processes(cancel: Event | None) -> None:
    tried = _run_once(Command(_TRY_FORKING, Path("/"), {"PATH": os.defpath}), cancel)
    if not tried.ok and (stop := shortage(errno.EAGAIN, "No more processes can be started")):
        raise stop


def _run_with_retries(command: Command, cancel: Event | None) -> Finished:
    """Run a command, retrying if it cannot start, since another worker may soon free the missing resource."""
    for pause in _PAUSES_BETWEEN_STARTS:
        with suppress(RunStopped):
            return _run_once(command, cancel)
        time.sleep(pause)
    return _run_once(command, cancel)


def _run_once(command: Command, cancel: Event | None) -> Finished:
    """Have a supervisor run the command. Raises RunStopped only if the command was not started."""
    if cancel and cancel.is_set():
        raise Cancelled
    pid_file = command.pid_files / uuid.uuid4().hex if command.pid_files else None
    failure = f"`{Path(command.argv[0]).name}` cannot be started"
    try:
        worker = _Supervisor.take()
    except OSError as error:
        raise shortage(error.errno, failure) or _no_supervisor(str(error)) from None
    try:
        reply = worker.ask(_request(command, pid_file), cancel)
    except BaseException:
        worker.close()
        raise
    if reply is None:
        worker.close()
        if pid_file:
            _end_registered(pid_file)
        return Finished("lost", -1, 0.0)
    worker.release()
    if reply["ending"] == "cancelled":
        raise Cancelled
    if stop := shortage(reply.pop("errno", None), failure):
        raise stop
    return Finished(**reply)


def _no_supervisor(reason: str) -> RunStopped:
    return RunStopped(
        f"The process that supervises Ramet's commands cannot be started: {reason}.",
        f"Check `ulimit -a`, and that Ramet is still installed for {sys.executable}. Then run `ramet resume`.",
    )


def read_receipt(path: Path) -> Finished | None:
    """The result that a supervisor saved for a finished command, if there is one."""
    try:
        return Finished(**marshal.loads(path.read_bytes()))
    except (OSError, EOFError, ValueError, TypeError) as error:
        if shortage_behind(error):  # the file may exist, so do not report it as missing
            raise
        return None


def end_survivors(pid_files: Path) -> None:
    """After a crash, wait for the old supervisors to end their commands, then kill any command that is left."""
    patience = time.monotonic() + _CLEARING_UP_SECONDS
    for pid_file in pid_files.glob("*"):
        with suppress(FileNotFoundError), pid_file.open("rb") as file:
            while time.monotonic() < patience:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.02)
        _end_registered(pid_file)


def _end_registered(pid_file: Path) -> None:
    with suppress(OSError, ValueError, psutil.Error):
        pid, born = pid_file.read_text().split()
        leader = psutil.Process(int(pid))
        if abs(leader.create_time() - float(born)) < 1:  # the id may have gone to another process since
            tree = leader.children(recursive=True)
            os.killpg(leader.pid, 9)
            for process in tree:
                with suppress(psutil.Error):
                    process.kill()
    pid_file.unlink(missing_ok=True)


def _request(command: Command, pid_file: Path | None) -> supervisor.Message:
    paths = {"log": command.log, "error_log": command.error_log, "receipt": command.receipt, "pid_file": pid_file}
    return {name: str(path) if path else None for name, path in paths.items()} | {
        "argv": [os.fsencode(argument) for argument in command.argv],
        "cwd": os.fsencode(command.cwd),
        "env": {name: os.fsencode(value) for name, value in {"PWD": str(command.cwd), **command.env}.items()},
        "stdin": command.stdin,
        "timeout": command.timeout,
        "idle_timeout": command.idle_timeout,
        "final_output": command.final_output.encode() if command.final_output else None,
        "memory": command.memory,
        "cores": list(command.cores),
        "sample": command.sample,
        "reports_start": command.reports_start,
        "keep": command.keep,
        "log_bytes": limits.LOG_BYTES // (2 if command.log == command.error_log else 1),
        "secrets": [os.fsencode(secret) for secret in command.secrets],
    }


class _Supervisor:
    """Ramet's handle on one supervisor process. Idle ones are kept for the next command."""

    _idle: "queue.LifoQueue[_Supervisor]" = queue.LifoQueue()

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._reusable = True
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", supervisor.__file__],
                env={"PYTHONPATH": _import_path(), **inherited(_LOADER_VARIABLES)},
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        if supervisor.receive(self._channel) is None:
            self.close()
            raise _no_supervisor(f"it exited at once with status {self._process.returncode}")

    @classmethod
    def take(cls) -> "_Supervisor":
        with suppress(queue.Empty):
            while (found := cls._idle.get_nowait())._process.poll() is not None:
                found.close()
            return found
        return cls()

    def ask(self, request: supervisor.Message, cancel: Event | None) -> supervisor.Message | None:
        try:
            supervisor.send(self._channel, request)
        except ConnectionError:
            return None
        answer = select.poll()
        answer.register(self._channel, select.POLLIN)
        while cancel and not answer.poll(100):
            if cancel.is_set():
                self._reusable = False
                self._channel.shutdown(socket.SHUT_WR)
                break
        return supervisor.receive(self._channel)

    def release(self) -> None:
        if self._reusable:
            self._idle.put(self)
        else:
            self.close()

    def close(self) -> None:
        self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLEARING_UP_SECONDS)


def _import_path() -> str:
    """The folders that hold Ramet and psutil."""
    return os.pathsep.join([str(Path(supervisor.__file__).parents[3]), str(Path(psutil.__file__).parents[1])])
