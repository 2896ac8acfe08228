"""The process that starts, times and ends Ramet's children. Run as a script; it imports little, to start fast.

A supervisor runs one command at a time for Ramet, over the socket on its standard input. Because it is a
separate process, it still ends the command's whole tree when Ramet is killed, and its clock is not
disturbed by Ramet's threads. On Linux it adopts orphans, so a daemon cannot slip away.

Time for which the supervisor or Ramet was frozen does not count towards a command's time limits.
"""

import contextlib
import fcntl
import marshal
import math
import os
import re
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import psutil

from ramet.workspace.processes.clock import Clock
from ramet.workspace.processes.memory import MemoryGauge
from ramet.workspace.processes.usage import Usage

Message = dict[str, Any]

_TERM_GRACE = 1.0
_LINGER = 3.0
_LAST_MOMENT = 0.25
"""The seconds that a command gets to finish after Ramet cancels it or dies."""
_CHECK_INTERVAL = 0.25
_SAMPLE_INTERVAL = 0.01
_LONGEST_STALL = 2.0
"""A gap of this many seconds between clock readings counts as a freeze, as in a paused container."""
_PR_SET_CHILD_SUBREAPER = 36

_continued: list[int] = []
"""Not empty if SIGCONT has arrived since the clock was last read."""


def send(channel: socket.socket, message: Message) -> None:
    data = marshal.dumps(message)
    channel.sendall(len(data).to_bytes(8) + data)


def receive(channel: socket.socket) -> Message | None:
    """The next message, or None if the other side has gone."""
    header = _read(channel, 8)
    body = header and _read(channel, int.from_bytes(header))
    return marshal.loads(body) if body else None


def _read(channel: socket.socket, size: int) -> bytearray | None:
    data = bytearray()
    with contextlib.suppress(ConnectionError):
        while len(data) < size and (chunk := channel.recv(min(size - len(data), 1 << 20))):
            data += chunk
    return data if len(data) == size else None


class _Stream:
    """One output stream, with secrets redacted. The log gets its start and end; `tail` keeps its last bytes."""

    def __init__(self, log: str | None, request: Message) -> None:
        self.tail = bytearray()
        self._log = log
        self._keep: int = request["keep"]
        self._room: int = request["log_bytes"] - self._keep - 64
        self._secrets: list[bytes] = request["secrets"]
        self._held = b""
        self._unlogged = 0

    def add(self, chunk: bytes) -> None:
        data = self._held + chunk
        self._held = b""
        for secret in self._secrets:
            data = data.replace(secret, b"[secret]")
        # The end may be the start of a secret whose rest is in the next chunk.
        held = 0
        for secret in self._secrets:
            for length in range(held + 1, len(secret)):
                if data.endswith(secret[:length]):
                    held = length
        if held:
            self._held = data[-held:]
            data = data[:-held]
        self._store(data)

    def finish(self) -> bytes:
        self._store(self._held)
        if self._unlogged:
            end = self.tail[-min(self._unlogged, self._keep) :]
            cut = self._unlogged - len(end)
            self._append((b"\n[%d bytes cut]\n" % cut if cut else b"") + end)
        return bytes(self.tail[-self._keep :])

    def _store(self, data: bytes) -> None:
        self.tail += data
        if len(self.tail) > 2 * self._keep:
            del self.tail[: -self._keep]
        if self._log:
            head = data[: self._room]
            self._append(head)
            self._room -= len(head)
            self._unlogged += len(data) - len(head)

    def _append(self, data: bytes) -> None:
        if self._log and data:
            # Ignore write errors and keep supervising. Ramet checks for a full disk itself.
            with contextlib.suppress(OSError), Path(self._log).open("ab") as file:
                file.write(data)


class _Command:
    """A running command and all its descendants."""

    def __init__(self, request: Message, channel: socket.socket, wakeup: int) -> None:
        self._request = request
        self._wakeup = wakeup
        self._code: int | None = None
        self._seen: set[psutil.Process] = set()
        self._deadlines: dict[str, float] = {}
        self._stdout = _Stream(request["log"], request)
        self._stderr = _Stream(request["error_log"], request)
        self._gauge = MemoryGauge(request["memory"]) if request["memory"] else None
        self._usage = Usage()
        self._ramet = psutil.Process(os.getppid())
        self._frozen_with_ramet = False
        _continued.clear()
        self._clock = Clock(_CHECK_INTERVAL, _LONGEST_STALL)
        self._start_report = _nameless_file() if request["reports_start"] else None
        self._process = _spawn(request, self._start_report)
        self._started = self._ended = self._now()
        self._spawned = time.monotonic()
        self._selector = selectors.PollSelector()
        self._selector.register(channel, selectors.EVENT_READ)
        self._selector.register(wakeup, selectors.EVENT_READ)
        for pipe, stream in ((self._process.stdout, self._stdout), (self._process.stderr, self._stderr)):
            assert pipe is not None
            self._selector.register(pipe, selectors.EVENT_READ, stream)

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait(self) -> Message:
        try:
            ending = self._watch()
        finally:
            self._end_tree()
        drained = time.monotonic() + _TERM_GRACE
        while self._pump(0) and time.monotonic() < drained:
            pass
        self._selector.close()
        self._process.returncode = self._code
        self._process.__exit__(None, None, None)
        outputs = {"stdout": self._stdout.finish(), "stderr": self._stderr.finish()}
        reply = {"ending": ending, "code": self._code, "seconds": self._ended - self._started, **outputs}
        reply["cpu_seconds"] = self._usage.cpu_seconds
        reply["peak_bytes"] = self._usage.peak_bytes
        self._leave_out_the_wrapper(reply)
        if ending == "memory":
            reply["memory_mb"] = self._request["memory"] >> 20
        elif self._clock.asleep or self._frozen_with_ramet:
            reply["slept"] = True
        return reply

    def _leave_out_the_wrapper(self, reply: Message) -> None:
        """Count from when the sandbox's wrapper became the program, or its start-up would dilute every gain."""
        if self._start_report is None:
            return
        with self._start_report as report, contextlib.suppress(ValueError):  # it is empty if the wrapper failed
            report.seek(0)
            moment, cpu_seconds = map(float, report.read().split())
            for name, used in (("seconds", moment - self._spawned), ("cpu_seconds", cpu_seconds)):
                if 0 < used < reply[name]:
                    reply[name] -= used

    def _now(self) -> float:
        continued = bool(_continued)
        _continued.clear()
        return self._clock.now(continued=continued)

    def _watch(self) -> str:
        """Wait until the command exits or passes a limit, and return which of those happened."""
        for ending, limit in (("timeout", self._request["timeout"]), ("idle", self._request["idle_timeout"])):
            if limit is not None:
                self._deadlines[ending] = self._started + limit
        last_check = self._started
        next_sample = self._started + _SAMPLE_INTERVAL if self._request["sample"] else math.inf
        while self._code is None:
            now = self._now()
            if now >= min([last_check + _CHECK_INTERVAL, *self._deadlines.values()]):
                self._allow_for_a_stopped_ramet(now - last_check)
                last_check = now
                if passed := [ending for ending, moment in self._deadlines.items() if moment <= now]:
                    return passed[0]
                if self._gauge and self._gauge.is_over(self._tree()):
                    return "memory"
            if now >= next_sample:
                self._sample()
                next_sample = self._now() + _SAMPLE_INTERVAL
            self._pump(min([last_check + _CHECK_INTERVAL, next_sample, *self._deadlines.values()]) - now)
        return "exited"

    def _sample(self) -> None:
        if self._request["sample"] == "cpu":
            self._usage.sample_cpu(self._tree())
        else:
            self._usage.sample_memory(self._tree())

    def _allow_for_a_stopped_ramet(self, seconds: float) -> None:
        """Extend the time limits while Ramet is stopped by Ctrl-Z, since the command may be waiting for its answer."""
        with contextlib.suppress(psutil.Error):
            if self._ramet.status() == psutil.STATUS_STOPPED:
                for ending in self._deadlines.keys() & {"timeout", "idle"}:
                    self._deadlines[ending] += max(seconds, _CHECK_INTERVAL)
                self._frozen_with_ramet |= psutil.Process(self.pid).status() == psutil.STATUS_STOPPED

    def _pump(self, timeout: float) -> bool:
        """Handle output, exited children and a closed socket. Return whether there was anything to handle."""
        events = self._selector.select(max(0.0, timeout))
        for key, _ in events:
            if key.fd == self._wakeup:
                os.read(self._wakeup, 4096)
                self._reap()
            elif key.data is None:
                self._selector.unregister(key.fd)
                self._deadlines["cancelled"] = self._now() + _LAST_MOMENT
            elif chunk := os.read(key.fd, 1 << 16):
                self._on_output(key.data, chunk)
            else:
                self._selector.unregister(key.fd)
        return bool(events)

    def _on_output(self, stream: _Stream, chunk: bytes) -> None:
        stream.add(chunk)
        if "idle" in self._deadlines:
            self._deadlines["idle"] = self._now() + self._request["idle_timeout"]
        final = self._request["final_output"]
        if final and re.search(final, stream.tail[-len(chunk) - 4096 :]):
            self._deadlines.setdefault("lingered", self._now() + _LINGER)

    def _reap(self) -> bool:
        """Collect the children that have exited, and say whether any is left."""
        while True:
            try:
                pid, status, used = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            self._usage.add_ended(used)
            if pid == self.pid:
                self._code = os.waitstatus_to_exitcode(status)
                self._ended = self._now()

    def _tree(self) -> set[psutil.Process]:
        # Outside Linux an orphan is no longer our descendant, so remember every process seen so far.
        known = {process for process in self._seen if process.is_running()}
        self._seen = known | set(psutil.Process().children(recursive=True))
        return self._seen

    def _end_tree(self) -> None:
        if self._code is None:
            self._signal(signal.SIGTERM)
            deadline = self._now() + _TERM_GRACE
            while self._code is None and self._now() < deadline:
                self._pump(0.05)
        if sys.platform != "linux":
            self._signal(signal.SIGKILL)
        while self._reap():
            self._signal(signal.SIGKILL)
            self._pump(0.005)

    def _signal(self, number: int) -> None:
        tree = self._tree()
        with contextlib.suppress(OSError):
            os.killpg(self.pid, number)
        for process in tree:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)


def _spawn(request: Message, start_report: IO[bytes] | None) -> "subprocess.Popen[bytes]":
    with contextlib.ExitStack() as stack:
        stdin: Any = subprocess.DEVNULL
        if request["stdin"]:
            stdin = stack.enter_context(_nameless_file())
            stdin.write(request["stdin"])
            stdin.seek(0)
        if request["cores"]:
            stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
            os.sched_setaffinity(0, request["cores"])
        passed = [start_report.fileno()] if start_report else []
        return subprocess.Popen(
            request["argv"],
            cwd=request["cwd"],
            env=request["env"] | ({"RAMET_START_FD": str(passed[0])} if passed else {}),
            pass_fds=passed,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )


def _nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("stdin"), "w+b")
    return tempfile.TemporaryFile()


def _has_hung_up(channel: socket.socket) -> bool:
    try:
        return not channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return False


@contextlib.contextmanager
def _receipt(path: Path) -> Iterator[Callable[[Message], None]]:
    """Yield a function that saves the result. The file is opened now, as the folder may later move or fill up."""
    draft = f".{path.name}.draft"
    with contextlib.ExitStack() as stack:
        folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, folder)
        file = stack.enter_context(path.with_name(draft).open("wb", buffering=0))

        def write(reply: Message) -> None:
            if reply["code"] != 0 and not path.parent.exists():
                return  # its folder was moved, which may have caused the failure, so save no result
            file.write(marshal.dumps(reply))
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)

        yield write


def _unlink(path: str) -> None:
    with contextlib.suppress(OSError):
        Path(path).unlink()


def _execute(request: Message, channel: socket.socket, wakeup: int) -> Message:
    with contextlib.ExitStack() as stack:
        try:
            if request["pid_file"]:
                # While the lock is held, a later Ramet knows that this supervisor is still clearing up.
                pid_file = stack.enter_context(Path(request["pid_file"]).open("wb", buffering=0))
                stack.callback(_unlink, request["pid_file"])
                fcntl.flock(pid_file, fcntl.LOCK_EX)
            if request["receipt"]:
                write_receipt = stack.enter_context(_receipt(Path(request["receipt"])))
            if _has_hung_up(channel):
                return {"ending": "cancelled"}
            command = _Command(request, channel, wakeup)
        except (OSError, ValueError) as error:
            reason = str(error).encode(errors="replace")
            number = error.errno if isinstance(error, OSError) else None
            return {"ending": "not-started", "code": 127, "seconds": 0.0, "stderr": reason, "errno": number}
        if request["pid_file"]:
            with contextlib.suppress(psutil.Error, OSError):
                pid_file.write(f"{command.pid} {psutil.Process(command.pid).create_time()}".encode())
        reply = command.wait()
        if request["receipt"] and reply["ending"] != "cancelled":
            with contextlib.suppress(OSError):
                write_receipt(reply)
        return reply


def _serve() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGCONT, lambda number, _: _continued.append(number))
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    channel = socket.socket(fileno=0)
    # Treat SIGTERM, as sent at system shutdown, like Ramet closing the socket: end the command, then exit.
    signal.signal(signal.SIGTERM, lambda *_: channel.shutdown(socket.SHUT_RD))
    with contextlib.suppress(ConnectionError):
        send(channel, {"ready": True})
        while request := receive(channel):
            send(channel, _execute(request, channel, wakeup))


if __name__ == "__main__":
    _serve()
