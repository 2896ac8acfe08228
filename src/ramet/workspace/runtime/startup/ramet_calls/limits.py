"""Keeping a replayed call from changing files, starting programs, or using up time or memory."""

from __future__ import annotations

import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_SPARE_BYTES = 2**29
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_EFFECTS = {
    **dict.fromkeys(("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.chmod", "os.chown"), "changes files"),
    **dict.fromkeys(("os.link", "os.symlink", "os.truncate", "os.utime", "os.chdir", "shutil.rmtree"), "changes files"),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"), "starts a process"),
    **dict.fromkeys(("os.kill", "os.killpg"), "sends a signal"),
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"), "uses the network"),
    "socket.gethostbyname": "uses the network",
    "open": "changes files",
    "sqlite3.connect": "changes files",
}


class Stop(BaseException):
    """Ends a case. It is not an `Exception`, so that the project's handlers let it through."""


class Limits:
    def __init__(self) -> None:
        self.calling = False
        """While this is set, side effects are refused."""
        self.reason = ""
        """Why the case was stopped. It stays set even if the project swallows `Stop`."""
        self.slept = 0.0
        sys.addaudithook(self._refuse_effects)
        time.sleep = self._skip_sleep  # type: ignore[assignment]
        signal.signal(signal.SIGPROF, self._time_is_up)

    def _skip_sleep(self, seconds: float) -> None:
        self.slept += seconds

    def _refuse_effects(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EFFECTS or not self.calling:
            return
        effect: str | None = _EFFECTS[event]
        if event == "open":
            effect = effect if arguments[2] & _WRITES and arguments[0] != os.devnull else None
        elif event == "sqlite3.connect":
            effect = None if arguments[0] == ":memory:" else effect
        if effect:
            self.reason = effect
            raise Stop

    def _time_is_up(self, *_: object) -> None:
        self.reason = "timeout"
        raise Stop

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Raise Stop after some CPU time. Code that cannot be interrupted, or that waits, ends the process."""
        self.reason = ""
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.5 * seconds + 0.3)
        signal.setitimer(signal.ITIMER_REAL, 10 * seconds + 3)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            self.calling = False
            for timer in (signal.ITIMER_PROF, signal.ITIMER_VIRTUAL, signal.ITIMER_REAL):
                signal.setitimer(timer, 0)


def limit_memory() -> None:
    """Make a huge allocation raise MemoryError, where the system says how much is in use now."""
    with suppress(OSError, ValueError), open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (2 * used + _SPARE_BYTES, resource.getrlimit(resource.RLIMIT_AS)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
