"""The one function that starts processes."""

import fcntl
import marshal
import os
import queue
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
from ramet.records.errors import Cancelled
from ramet.records.process import Finished
from ramet.workspace import keeper

_CLEARING_UP_SECONDS = 5


@dataclass(frozen=True)
class Command:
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
    keep: int = limits.OUTPUT_TAIL_BYTES
    log: Path | None = None
    error_log: Path | None = None
    secrets: Sequence[str] = ()
    receipt: Path | None = None
    """Written the moment the command ends. If it exists already, the command is not run again."""
    badges: Path | None = None
    """A folder in which the command is registered while it runs, for `end_survivors`."""


def run(command: Command, cancel: Event | None = None) -> Finished:
    """Run a command to its end, and leave none of its descendants alive."""
    if command.receipt and (earlier := read_receipt(command.receipt)):
        return earlier
    if cancel and cancel.is_set():
        raise Cancelled
    badge = command.badges / uuid.uuid4().hex if command.badges else None
    worker = _Keeper.take()
    try:
        reply = worker.ask(_request(command, badge), cancel)
    except BaseException:
        worker.dismiss()
        raise
    if reply is None:
        worker.dismiss()
        if badge:
            _end_registered(badge)
        return Finished("lost", -1, 0.0)
    worker.give_back()
    if reply["ending"] == "cancelled":
        raise Cancelled
    return Finished(**reply)


def read_receipt(path: Path) -> Finished | None:
    try:
        return Finished(**marshal.loads(path.read_bytes()))
    except (OSError, EOFError, ValueError, TypeError):
        return None


def end_survivors(badges: Path) -> None:
    """Wait for a dead run's keepers to clear up, and do it for those that died too."""
    patience = time.monotonic() + _CLEARING_UP_SECONDS
    for badge in badges.glob("*"):
        with suppress(FileNotFoundError), badge.open("rb") as file:
            while time.monotonic() < patience:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.02)
        _end_registered(badge)


def _end_registered(badge: Path) -> None:
    with suppress(OSError, ValueError, psutil.Error):
        pid, born = badge.read_text().split()
        leader = psutil.Process(int(pid))
        if abs(leader.create_time() - float(born)) < 1:  # the id may have gone to another process since
            tree = leader.children(recursive=True)
            os.killpg(leader.pid, 9)
            for process in tree:
                with suppress(psutil.Error):
                    process.kill()
    badge.unlink(missing_ok=True)


def _request(command: Command, badge: Path | None) -> keeper.Message:
    paths = {"log": command.log, "error_log": command.error_log, "receipt": command.receipt, "badge": badge}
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
        "keep": command.keep,
        "log_bytes": limits.LOG_BYTES // (2 if command.log == command.error_log else 1),
        "secrets": [os.fsencode(secret) for secret in command.secrets],
    }


class _Keeper:
    _idle: "queue.LifoQueue[_Keeper]" = queue.LifoQueue()

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._reusable = True
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", keeper.__file__],
                env={"PYTHONPATH": str(Path(psutil.__file__).parent.parent), **_loader_paths()},
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    @classmethod
    def take(cls) -> "_Keeper":
        with suppress(queue.Empty):
            while (found := cls._idle.get_nowait())._process.poll() is not None:
                found.dismiss()
            return found
        return cls()

    def ask(self, request: keeper.Message, cancel: Event | None) -> keeper.Message | None:
        try:
            keeper.send(self._channel, request)
        except ConnectionError:
            return None
        answer = select.poll()
        answer.register(self._channel, select.POLLIN)
        while cancel and not answer.poll(100):
            if cancel.is_set():
                self._reusable = False
                self._channel.shutdown(socket.SHUT_WR)
                break
        return keeper.receive(self._channel)

    def give_back(self) -> None:
        if self._reusable:
            self._idle.put(self)
        else:
            self.dismiss()

    def dismiss(self) -> None:
        self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLEARING_UP_SECONDS)


def _loader_paths() -> dict[str, str]:
    """What some builds of Python need in order to start at all."""
    names = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
    return {name: os.environ[name] for name in names if name in os.environ}
