"""Running one case, and noting for each step what a caller could see of it."""

from __future__ import annotations

import dis
import io
import itertools
import operator
import sys
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from .limits import Limits, Stop
from .observing import MOST_DRAWN, Observer, mutable_parts
from .origins import public_attributes
from .project import Project
from .steps import Step, filled, used, values_of

Outcome = dict[str, Any]
"""Has one of `returned`, `raised` and `stopped`. `ramet.behaviour.calls.outcomes` reads the other keys."""

_FILE = "<case>"
_IMMUTABLE = (str, bytes, int, float, bool, type(None))
_RAISE = dis.opmap["RAISE_VARARGS"]


class Runner:
    def __init__(self, project: Project, observer: Observer, limits: Limits) -> None:
        self.seconds = 0.0
        """The CPU time that the last case took."""
        self._project = project
        self._observer = observer
        self._limits = limits

    def run(self, steps: Sequence[Step], seconds: float) -> list[Outcome]:
        """One outcome for each step, up to the first that could not be run to its end."""
        outcomes: list[Outcome] = []
        started = time.thread_time()
        try:
            with self._limits.within(seconds):
                self._run(steps, outcomes)
        except Stop:
            outcomes.append({"stopped": self._limits.reason})
        except Exception:  # the observer ran into the project's code, or out of memory
            outcomes.append({"stopped": "unobservable"})
        finally:
            sys.stdout = sys.__stdout__
        self.seconds = time.thread_time() - started
        return outcomes[: len(steps)]

    def _run(self, steps: Sequence[Step], outcomes: list[Outcome]) -> None:
        scope: dict[str, Any] = {"__name__": "__main__"}
        reads = [used(step) for step in steps] if len(steps) > 1 else [[]]
        results: list[object] = []
        for position, step in enumerate(steps):
            is_read_later = any(step["name"] in names for names in reads[position + 1 :])
            try:
                values = bind(step, scope)
            except Exception:
                outcomes.append({"stopped": "invalid"})
                return
            outcome = self._step(step, scope, values, results, is_read_later)
            if self._limits.reason:
                raise Stop
            if reads[position] and (outcome.get("returned", 0) is None or "raised" in outcome):
                outcome["receiver"] = self._observer.describe(scope.get(reads[position][0]))
            outcomes.append(outcome)
            if "stopped" in outcome:
                return
            results.append(scope.get(step["name"]))
        # A later call may have changed an earlier result, if the two share something.
        for step, outcome, result in zip(steps[:-1], outcomes, results):
            if step["subject"] and type(result) not in _IMMUTABLE and not isinstance(result, Iterator):
                self._limits.calling = True
                outcome["later"] = self._observer.describe(result)

    def _step(
        self, step: Step, scope: dict[str, Any], values: list[Any], earlier: list[object], is_read_later: bool
    ) -> Outcome:
        inputs = [value for value in values if _is_list_iterator(value)]
        given = [part for value in values for part in mutable_parts(value)]
        outcome: Outcome = {}
        sys.stdout = printed = io.StringIO()
        scope.pop(step["name"], None)
        self._limits.calling = True
        try:
            result = eval(code_of(step), scope)
            if step["name"]:
                scope[step["name"]] = result
            if not step["subject"]:
                return {}
            if isinstance(result, Iterator) and not is_read_later and not isinstance(result, io.IOBase):
                self._drain(result, inputs, outcome)
            elif step["subject"].endswith(".__hash__"):
                outcome["returned"] = _hashes_agree(scope[used(step)[0]], earlier)
            else:
                outcome["returned"] = self._observer.describe(result)
                outcome["shares"] = self._shared(result, given, earlier, step)
        except (Exception, SystemExit) as error:
            if not step["subject"] or _is_missing(error):
                return {"stopped": "missing"}
            outcome = self._raised(error)
        if "raised" not in outcome:
            outcome["arguments"] = {
                str(place): self._observer.describe(value)
                for (place, _), value in zip(values_of(step), values)
                if type(value) not in _IMMUTABLE
            }
            outcome["unread"] = [operator.length_hint(iterator) for iterator in inputs]
            outcome["printed"] = self._observer.describe(printed.getvalue())
        self._limits.calling = False
        return outcome

    def _drain(self, iterator: Iterator[object], inputs: list[Any], outcome: Outcome) -> None:
        """Describe an iterator by its first items. One that fails at once counts as a call that raised."""
        items = list(itertools.islice(iterator, 1))
        outcome["unread_at_first"] = [operator.length_hint(iterator) for iterator in inputs]
        try:
            items.extend(itertools.islice(iterator, MOST_DRAWN))
        except Exception as error:
            outcome.update(self._raised(error))
        outcome["returned"] = ["iterator", self._observer.describe(items)]
        outcome["shares"] = {"itself": _repeats(mutable_parts(items))}

    def _shared(self, result: object, given: list[Any], earlier: list[object], step: Step) -> dict[str, int]:
        """How many of the result's lists, dicts and sets also stand somewhere else."""
        if type(result) in _IMMUTABLE:
            return {}
        parts = mutable_parts(result)
        if not parts and any(result is other for other in earlier) and not used(step):
            return {"object": int(self._is_changeable(result))}
        own = {id(part) for part in parts}
        before = [part for other in earlier[-8:] for part in mutable_parts(other)] if parts else []
        return {
            "argument": len(own & set(map(id, given))),
            "earlier": len(own & set(map(id, before))),
            "itself": _repeats(parts),
        }

    def _is_changeable(self, value: object) -> bool:
        """Whether callers could set a public attribute of an object, or change a list, dict or set in one."""
        kind = type(value)
        if not self._project.has_class(kind):
            return False
        if kind.__setattr__ is object.__setattr__ and public_attributes(value):
            return True
        names = self._observer.attributes(value)
        stored = [name for name in names if getattr(value, name, None) is getattr(value, name, None)]
        return bool(mutable_parts(tuple(getattr(value, name, None) for name in stored), depth=2))

    def _raised(self, error: BaseException) -> Outcome:
        if isinstance(error, MemoryError):
            return {"stopped": "memory"}
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        code = trace.tb_frame.f_code if trace else None
        on_purpose = bool(
            trace and code and self._project.has_file(code.co_filename) and code.co_code[trace.tb_lasti] == _RAISE
        )
        return {
            "raised": [kind.__name__ for kind in type(error).__mro__],
            "on_purpose": on_purpose and not isinstance(error, (AssertionError, RecursionError)),
            "details": self._observer.describe(error) if self._project.has_class(type(error)) else None,
        }


def bind(step: Step, scope: dict[str, Any]) -> list[Any]:
    """Run a step's setup and build its arguments, under the names that `code_of` uses."""
    for line in step["setup"]:
        exec(compiled(line), scope)
    values = [eval(compiled(text), scope) for _, text in values_of(step)]
    scope.update({f"_argument{number}": value for number, value in enumerate(values)})
    return values


def code_of(step: Step) -> CodeType:
    count = len(step["arguments"])
    keywords = {key: f"_argument{count + number}" for number, key in enumerate(step["keywords"])}
    return compiled(filled(step["form"], [f"_argument{number}" for number in range(count)], keywords))


@lru_cache(maxsize=2048)
def compiled(text: str) -> CodeType:
    try:
        return compile(text, _FILE, "eval", dont_inherit=True)
    except SyntaxError:
        return compile(text, _FILE, "exec")  # with lazy annotations, as in this file


def _is_list_iterator(value: object) -> bool:
    return type(value).__module__ == "builtins" and type(value).__name__.endswith("_iterator")


def _is_missing(error: BaseException) -> bool:
    """Whether the step's own line names something that this version lacks."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    is_in_the_case = trace is not None and trace.tb_frame.f_code.co_filename == _FILE
    return is_in_the_case and isinstance(error, (AttributeError, NameError))


def _repeats(parts: list[Any]) -> int:
    return len(parts) - len(set(map(id, parts)))


def _hashes_agree(value: object, others: list[object]) -> str:
    """A hash may be any number, so long as equal objects have the same."""
    equal = [other for other in others if type(other) is type(value) and other == value]
    if all(hash(other) == hash(value) for other in equal):
        return "the same hash as any equal object"
    return "another hash than an equal object"
