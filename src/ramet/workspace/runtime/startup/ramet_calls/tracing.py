"""Which lines a case runs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping
from types import CodeType, FrameType
from typing import Any

from .project import Project

Arc = tuple[str, str, int, int]
"""A file, a function in it, and a jump from one of its lines to another."""

_MOST_EVENTS = 1500
"""Of one function in one case. By then it has little more to show, and tracing it is slow."""


class Tracer:
    def __init__(self, project: Project, functions: Mapping[str, Collection[str]] | None) -> None:
        """`functions` names those to follow, by file. With None, all the editable code is followed."""
        self.arcs: set[Arc] = set()
        self._project = project
        self._functions = functions
        # By id, since hashing a code object is slow.
        self._followers: dict[int, Callable[..., Any] | None] = {}
        self._events: dict[int, int] = {}
        self._kept: list[CodeType] = []
        self._most_events = _MOST_EVENTS if functions is not None else _MOST_EVENTS // 10
        self._other: Any = None

    def reset(self) -> None:
        self.arcs = set()
        self._events.clear()

    def start(self) -> None:
        self._other = sys.gettrace()
        sys.settrace(self._enter)

    def stop(self) -> None:
        if sys.gettrace() == self._enter:
            sys.settrace(self._other)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        key = id(frame.f_code)
        if key not in self._followers:
            self._followers[key] = self._follower(frame.f_code)
            self._kept.append(frame.f_code)
        if self._events.get(key, 0) > self._most_events:
            return None
        return self._followers[key]

    def _follower(self, code: CodeType) -> Callable[..., Any] | None:
        if not self._project.has_file(code.co_filename):
            return None
        path = self._project.path(code.co_filename)
        name = code.co_name
        if self._functions is not None and name not in self._functions.get(path, ()):
            return None
        key = id(code)
        events = self._events
        previous = 0

        def follow(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal previous
            if event != "line":
                previous = 0
                return follow
            self.arcs.add((path, name, previous, frame.f_lineno))
            previous = frame.f_lineno
            count = events[key] = events.get(key, 0) + 1
            if count > self._most_events:
                frame.f_trace_lines = False
            return follow

        return follow
