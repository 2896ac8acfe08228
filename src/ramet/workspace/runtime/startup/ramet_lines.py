"""Notes which of some wanted lines this Python runs. `ramet.behaviour.lines.python` is the other side.

It runs in the user's interpreter, so it needs only the standard library. Each note is written at once, since a
forked or killed process calls no exit hook.
"""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_MONITORING_TOOL = 4
"""A slot of `sys.monitoring` that is not set aside for debuggers, coverage or profilers."""
_COMPILERS = ("numba", "taichi", "triton")
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT

# The project's tests may replace these.
_open = os.open
_write = os.write
_fstat = os.fstat
_realpath = os.path.realpath


class _Tracer:
    def __init__(self, folder: str) -> None:
        # Opened now, since the child of `ramet_isolate` may open little later on.
        self._notes = os.path.join(folder, "python")
        self._descriptor = _open(self._notes, _APPEND)
        self._identity = _fstat(self._descriptor)
        self._numbers: dict[str, int] = {}
        self._wanted: list[set[int]] = []
        self._files: dict[str, int | None] = {}
        with open(os.path.join(folder, "root"), "rb") as file:
            root = os.fsdecode(file.read()[:-1])
        with open(os.path.join(folder, "wanted"), "rb") as file:
            for number, entry in enumerate(file.read().split(b"\0")):
                lines, _, path = os.fsdecode(entry).partition(" ")
                self._numbers[os.path.join(root, path)] = number
                self._wanted.append({int(line) for line in lines.split(",")})

    def note(self, text: str) -> None:
        try:
            if not self._is_still_open():
                self._descriptor = _open(self._notes, _APPEND)
            _write(self._descriptor, f"{text}\n".encode())
        except OSError:
            return

    def _is_still_open(self) -> bool:
        """A daemon closes every file, and may then get the same number for one of its own."""
        try:
            return os.path.samestat(_fstat(self._descriptor), self._identity)
        except OSError:
            return False

    def _number(self, file: str) -> int | None:
        """The number of a wanted file, or None for any other."""
        if file not in self._files:
            self._files[file] = self._numbers.get(_realpath(file))
            if self._files[file] is not None:
                self.note(f"loaded {self._files[file]}")
        return self._files[file]

    def on_line(self, code: CodeType, line: int) -> None:
        number = self._number(code.co_filename)
        if number is not None and line in self._wanted[number]:
            self._wanted[number].discard(line)
            self.note(f"ran {number} {line}")

    def monitor(self, monitoring: Any) -> None:
        """Python 3.12 and newer: each line reports once, and then runs at full speed."""

        def on_line(code: CodeType, line: int) -> object:
            self.on_line(code, line)
            return monitoring.DISABLE

        monitoring.use_tool_id(_MONITORING_TOOL, "ramet")
        monitoring.register_callback(_MONITORING_TOOL, monitoring.events.LINE, on_line)
        monitoring.set_events(_MONITORING_TOOL, monitoring.events.LINE)

    def trace(self) -> None:
        """Older versions: only the functions that still have a wanted line are followed line by line."""
        import dis
        import threading

        files = self._files
        lines_of: dict[tuple[str, CodeType], set[int]] = {}

        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            code = frame.f_code
            number = files.get(code.co_filename, -1)
            if number == -1:
                number = self._number(code.co_filename)
            if number is None:
                return None
            key = (code.co_filename, code)
            if key not in lines_of:
                lines_of[key] = {line for _, line in dis.findlinestarts(code)}
            return None if self._wanted[number].isdisjoint(lines_of[key]) else on_event

        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            self.on_line(frame.f_code, frame.f_lineno)
            return on_event

        def check_still_tracing() -> None:
            if sys.gettrace() is not on_call:
                self.note("displaced")

        threading.settrace(on_call)
        sys.settrace(on_call)
        atexit.register(check_still_tracing)

    def check_for_compilers(self) -> None:
        if any(name in sys.modules for name in _COMPILERS):
            self.note("compiled")


def install() -> None:
    try:
        tracer = _Tracer(os.environ["RAMET_LINES"])
    except OSError:
        return
    tracer.note("started")
    atexit.register(tracer.check_for_compilers)
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(_MONITORING_TOOL) is None:
        tracer.monitor(monitoring)
    else:
        tracer.trace()
