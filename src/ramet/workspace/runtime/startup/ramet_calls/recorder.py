"""Writing down the calls that tests and workload make into the editable code, as lines of JSON.

Only the calls are kept, and not their results: what they should return is found by replaying them on the baseline.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import json
import os
import stat
import sys
import types
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .expressions import NotCopyable, TooLarge, Writer
from .forms import Callee, hints, member_form
from .origins import Origins
from .project import Project, import_path, is_public, qualified
from .steps import Step, plain_step

_ALL_CALLS_UP_TO = 128
"""From one place in the callers' code. Of later calls, ever fewer are recorded."""
_MOST_BYTES = 12_000_000
_CUTS = (None, 1000, 30)
_MOST_DRAWN = 200
_ONE_PASS = (types.GeneratorType, map, filter, zip, enumerate, reversed, itertools.chain, itertools.islice)
_MUTATORS = ("pop", "setdefault", "next", "add", "append", "insert", "push", "put", "remove", "update", "set")


class _Skip(Exception):
    """The call is not one to record, and that is no loss to report."""


class Recorder:
    def __init__(self, project: Project, folder: str, private: Sequence[str], private_calls: bool) -> None:
        """`private` lists the files that seats may not see. `private_calls`: record `_private` functions too."""
        self._project = project
        self._folder = folder
        self._private = tuple(path.rstrip("/") + "/" for path in private)
        self._private_calls = private_calls
        self._busy = False
        # Another process may have read a private file, and be passing it on.
        self._saw_private = bool(private) and _has_input()
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)
        if private:
            sys.addaudithook(self._notice_private_files)

    def _start_afresh(self) -> None:
        self._origins = Origins(self._project)
        self._numbers = itertools.count()
        self._counts: Counter[object] = Counter()
        self._noted: set[object] = set()
        self._is_thinning = False
        self._fresh: object = None
        self._output: int | None = None
        self._written = 0

    def _notice_private_files(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._saw_private and isinstance(arguments[0], (str, bytes, os.PathLike)):
            self._saw_private = self._is_private(os.fsdecode(arguments[0]))

    def _is_private(self, file: str) -> bool:
        paths = (os.path.relpath(file, self._project.root), self._project.path(file))
        return any((path + "/").startswith(self._private) for path in paths)

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = self._busy
        self._busy = True
        try:
            yield
        finally:
            self._busy = before

    def wrap(self, function: Callable[..., Any], callee: Callee) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            if self._busy:
                return function(*arguments, **keywords)
            self._busy = True
            try:
                return self._call(function, callee, list(arguments), keywords, sys._getframe().f_back)
            finally:
                self._busy = False

        for name in ("cache_clear", "cache_info"):
            if hasattr(function, name):
                setattr(call, name, getattr(function, name))
        return call

    def _call(
        self,
        function: Callable[..., Any],
        callee: Callee,
        arguments: list[Any],
        keywords: dict[str, Any],
        caller: types.FrameType | None,
    ) -> Any:
        weight = self._weight(callee, caller) if caller else 0
        step = None
        if caller and weight:
            self._note_caller(caller)
            step = self._step(function, callee, arguments, keywords)
        if caller is None or step is None:
            return function(*arguments, **keywords)
        line = {"step": step, "weight": weight, "site": f"{caller.f_code.co_name}:{caller.f_lineno}"}
        line["private"] = self._saw_private
        try:
            result = function(*arguments, **keywords)
        except Exception as error:
            self._write({**line, "raised": type(error).__name__})
            raise
        if type(result) is types.FunctionType and not hasattr(result, "_ramet_wrapper"):
            result = self._wrap_closure(result, step["subject"])
        made = arguments[0] if callee.role == "init" else result
        self._fresh = made if callee.role == "new" else None
        self._keep(step, made)
        if callee.role in ("method", "setter"):
            line["mutates"] = result is None or result is arguments[0] or callee.name.strip("_").startswith(_MUTATORS)
        self._write(line)
        return result

    def _wrap_closure(self, function: types.FunctionType, subject: str) -> Callable[..., Any]:
        if not self._project.has_file(function.__code__.co_filename):
            return function
        wrapper = self.wrap(function, Callee("closure", subject, ""))
        self._origins.remember("", wrapper)
        function.__dict__["_ramet_wrapper"] = wrapper
        return wrapper

    def _weight(self, callee: Callee, caller: types.FrameType) -> int:
        """How many calls this one stands for, or 0 if it is not to be recorded."""
        if self._written > _MOST_BYTES or self._project.has_file(caller.f_code.co_filename):
            return 0
        if not self._private_calls and _is_private_helper(callee):
            return 0
        site = (id(caller.f_code), caller.f_lasti, id(callee))
        count = self._counts[site]
        self._counts[site] += 1
        # Places in one loop are thinned in step, so that a call and the calls on its result stay together.
        stride = 2 * (count // _ALL_CALLS_UP_TO) ** 2 + 1
        self._is_thinning = self._is_thinning or stride > 1
        return stride if count % stride == 0 else 0

    def _step(
        self, function: Callable[..., Any], callee: Callee, arguments: list[Any], keywords: dict[str, Any]
    ) -> Step | None:
        """The call as a step, or None if it cannot be written. This replaces generators among the arguments."""
        has_receiver = callee.role not in ("function", "static", "closure")
        if has_receiver and not arguments:
            return None
        if callee.role == "init" and arguments[0] is self._fresh:
            return None  # `__new__` has recorded it
        subject = self._subject(callee, arguments)
        copies = list(arguments)
        for position, value in enumerate(copies):
            arguments[position], copies[position] = _with_copy(value)
        named_copies = dict(keywords)
        for key, value in named_copies.items():
            keywords[key], named_copies[key] = _with_copy(value)
        reason = "a value of this size"
        for cut in _CUTS:
            writer = Writer(self._project, self._variable, cut)
            try:
                form = self._form(function, callee, arguments, writer)
                written = [writer.argument(value) for value in copies[int(has_receiver) :]]
                named = {key: writer.argument(value) for key, value in named_copies.items()}
            except TooLarge:
                continue
            except _Skip:
                return None
            except NotCopyable as error:
                reason = str(error)
                break
            except Exception as error:  # copying runs code of any library, which must not fail the user's call
                reason = f"a value whose reading raises {type(error).__name__}"
                break
            if subject not in self._noted:
                self._noted.add(subject)
                self._write({"hints": hints(function, has_receiver), "subject": subject})
            return Step(
                subject=subject, form=form, arguments=written, keywords=named, setup=writer.setup, name="", made=""
            )
        self._write({"not_copied": reason, "subject": subject})
        return None

    def _subject(self, callee: Callee, arguments: list[Any]) -> str:
        if callee.role == "closure":
            return f"{callee.name}()"
        if callee.owner is None:
            return f"{_home(callee)}.{callee.name}"
        if callee.role == "init":
            return qualified(self._project.own_class(type(arguments[0])))
        if callee.role == "new":
            return qualified(arguments[0])
        return f"{qualified(callee.owner)}.{callee.name}"

    def _form(self, function: Callable[..., Any], callee: Callee, arguments: list[Any], writer: Writer) -> str:
        if callee.role == "closure":
            return f"{writer.write(function.__dict__['_ramet_wrapper'])}({{all}})"
        if callee.role == "function":
            module = _home(callee)
            writer.setup.append(f"import {module}")
            return f"{module}.{callee.name}({{all}})"
        receiver = callee.owner if callee.role == "static" else arguments[0]
        if callee.role == "init":
            receiver = self._project.own_class(type(receiver))
        written = writer.write(receiver)
        if not isinstance(receiver, type) and not self._origins.variable(receiver):
            step = plain_step("{0}", [written], setup=writer.setup)
            written = self._add(step, receiver)
        return member_form(callee, written)

    def _variable(self, value: object) -> str | None:
        """The variable that holds a value. If the value can be fetched, a step that does so is added first."""
        known = self._origins.variable(value)
        kind = type(value)
        if known or isinstance(value, type) or not self._project.has_class(kind):
            return known
        constant = self._origins.constant(value)
        if constant:
            return self._add(plain_step(".".join(constant), setup=[f"import {constant[0]}"]), value)
        path = self._origins.path(value)
        if path:
            return self._add(plain_step(path.replace("{", "{{").replace("}", "}}")), value)
        home = import_path(kind)
        if home and not any({"__init__", "__new__"} & vars(base).keys() for base in kind.__mro__[:-1]):
            return self._add(plain_step(f"{'.'.join(home)}()", setup=[f"import {home[0]}"]), value)
        if self._is_thinning and not dataclasses.is_dataclass(value):  # its maker may just have been passed over
            raise _Skip
        return None

    def _add(self, step: Step, value: object) -> str:
        self._keep(step, value)
        self._write({"step": step, "weight": 0, "site": "", "private": self._saw_private})
        return step["name"]

    def _keep(self, step: Step, result: Any) -> None:
        """Name a step's result, so that later calls can refer to it."""
        if " = " in step["form"] or step["form"].startswith("del "):
            return
        step["name"] = f"v{next(self._numbers)}"
        kind = type(result)
        if self._project.derives(kind):
            step["made"] = qualified(self._project.own_class(kind))
        is_structure = kind in (list, dict, tuple, set) and len(result) > 0
        is_closure = self._origins.variable(result) == ""
        if step["made"] or is_structure or is_closure or isinstance(result, Iterator):
            self._origins.remember(step["name"], result)

    def _note_caller(self, caller: types.FrameType) -> None:
        """Write down the names in the caller's file: among them are the attributes that callers read."""
        file = caller.f_code.co_filename
        if file not in self._noted:
            self._noted.add(file)
            self._saw_private = self._saw_private or self._is_private(file)
        is_library = self._project.path(file).startswith("..") or "site-packages" in file or file.startswith("<frozen")
        if caller.f_code not in self._noted and not is_library:
            self._noted.add(caller.f_code)
            names = _names(caller.f_code)
            self._origins.read.update(names)
            self._write({"names": names})

    def _portable(self, path: str) -> str:
        """A path that also holds in another workspace. Links are not followed, since a virtual environment is one."""
        for root in (self._project.root, os.environ.get("RAMET_WORKSPACE", self._project.root)):
            if (os.path.abspath(path) + "/").startswith(root + "/"):
                return os.path.join(".", os.path.relpath(path or ".", self._project.root))
        return os.path.abspath(path)

    def _write(self, line: dict[str, Any]) -> None:
        try:
            if self._output is None:
                file = os.path.join(self._folder, f"calls-{os.getpid()}.jsonl")
                self._output = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
                path = [self._portable(entry) for entry in sys.path if isinstance(entry, str)]
                self._write({"python": self._portable(sys.executable), "path": path})
            self._written += os.write(self._output, json.dumps(line, default=str).encode() + b"\n")
        except OSError:
            self._written = _MOST_BYTES + 1


def _has_input() -> bool:
    try:
        status = os.fstat(0)
    except OSError:
        return False
    return stat.S_ISFIFO(status.st_mode) or status.st_size > 0


def _home(callee: Callee) -> str:
    """The shortest module that offers a function under its name."""
    value = vars(sys.modules[callee.module]).get(callee.name)
    parts = callee.module.split(".")
    for length in range(1, len(parts)):
        package = ".".join(parts[:length])
        if getattr(sys.modules.get(package), "__dict__", {}).get(callee.name) is value:
            return package
    return callee.module


@functools.cache
def _is_private_helper(callee: Callee) -> bool:
    """Whether only a private name leads to it. A method counts as public wherever its object came from."""
    module = ""
    if callee.role == "function":
        module = _home(callee)
    elif callee.role in ("new", "init", "static", "class"):
        module = ".".join(import_path(callee.owner) or ())
    return not all(map(is_public, [callee.name, *module.split(".")[1:]]))


def _with_copy(iterator: Any) -> tuple[object, object]:
    """What to pass in an argument's place, and what to record. Of a generator, that is its first items."""
    if type(iterator) not in _ONE_PASS:
        return iterator, iterator
    items: list[object] = []
    failure = None
    try:
        items.extend(itertools.islice(iterator, _MOST_DRAWN))
    except Exception as error:
        failure = error

    def again() -> Iterator[object]:
        yield from items
        if failure:
            raise failure
        yield from iterator

    return again(), iter(items)


def _names(code: types.CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, types.CodeType) for name in _names(constant)]
    return [name for name in (*code.co_names, *inner) if not name.startswith(("_", "@"))]
