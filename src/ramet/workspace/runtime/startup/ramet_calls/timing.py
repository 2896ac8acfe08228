"""Timing a call when it is new to the process, and when it is made again."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from .limits import Limits, Stop
from .running import bind, code_of
from .steps import Step

_MOST_DRAWN = 100_000


def time_twice(steps: Sequence[Step], similar: Sequence[Step], limits: Limits, seconds: float) -> list[float] | None:
    """The CPU time of a case's last step, twice. None if it cannot be run.

    The `similar` calls come first, so that what speeds up any later call is in place for both.
    """
    *before, last = steps
    scope: dict[str, Any] = {"__name__": "__main__"}
    try:
        with limits.within(seconds):
            for step in before:
                _timed(step, scope, limits)
            for step in similar:
                with suppress(Exception):
                    _timed(step, scope, limits)
            return [_timed(last, scope, limits), _timed(last, scope, limits)]
    except (Exception, Stop):
        return None


def _timed(step: Step, scope: dict[str, Any], limits: Limits) -> float:
    limits.calling = False
    bind(step, scope)
    code = code_of(step)
    limits.calling = True
    # While a CPU timer is set, Linux advances `process_time` only once in several milliseconds.
    started = time.thread_time() + limits.slept
    result = eval(code, scope)
    if isinstance(result, Iterator):
        result = iter(list(islice(result, _MOST_DRAWN)))
    seconds = time.thread_time() + limits.slept - started
    scope[step["name"]] = result
    return seconds
