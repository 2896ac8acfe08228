"""Wrapping the functions and classes of each editable module, as it is imported, so that their calls are recorded."""

from __future__ import annotations

import enum
import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

from .forms import Callee, is_recorded
from .project import Project
from .recorder import Recorder

_CACHED = type(functools.lru_cache(len))


def install() -> None:
    folder = os.environ["RAMET_EXCHANGE"]
    with open(os.path.join(folder, "job.json")) as file:
        job = json.load(file)
    project = Project(os.environ["RAMET_CALLS_ROOT"], job["editable"])
    recorder = Recorder(project, folder, job["private"], job["private_calls"])
    sys.meta_path.insert(0, _Finder(project, recorder))
    sys.setrecursionlimit(2 * sys.getrecursionlimit())  # each wrapper is a frame


class _Finder:
    def __init__(self, project: Project, recorder: Recorder) -> None:
        self._project = project
        self._recorder = recorder
        self._wrappers: dict[int, Any] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "_pytest.main":
            # A test may fail only because it is recorded, and must not end the others.
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), _PLUGIN]))
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            search = getattr(finder, "find_spec", None)
            spec: ModuleSpec | None = search(name, path, target) if search else None
            if spec is not None:
                if spec.has_location and self._project.has_file(spec.origin):
                    self._wrap_after_loading(spec.loader)
                return spec
        return None

    def _wrap_after_loading(self, loader: Any) -> None:
        load = loader.exec_module

        def load_and_wrap(module: ModuleType) -> None:
            with self._recorder.paused():
                load(module)
                self._wrap_module(module)

        loader.exec_module = load_and_wrap

    def _wrap_module(self, module: ModuleType) -> None:
        for name, value in list(vars(module).items()):
            if isinstance(value, type):
                if value.__module__ == module.__name__:
                    self._wrap_class(value)
            elif _is_plain_function(value) and self._project.has_module(value.__module__):
                if id(value) not in self._wrappers:
                    wrapper = self._recorder.wrap(value, Callee("function", name, module.__name__))
                    self._wrappers[id(value)] = wrapper
                    self._wrappers[id(wrapper)] = wrapper
                setattr(module, name, self._wrappers[id(value)])

    def _wrap_class(self, kind: type) -> None:
        if id(kind) in self._wrappers:
            return
        self._wrappers[id(kind)] = kind
        for name, member in list(vars(kind).items()):
            if isinstance(member, type) and member.__qualname__.startswith(kind.__qualname__ + "."):
                self._wrap_class(member)
            elif is_recorded(name) and not (issubclass(kind, enum.Enum) and name in ("__new__", "__init__")):
                wrapped = self._wrapped_member(kind, name, member)
                if wrapped is not None:
                    type.__setattr__(kind, name, wrapped)

    def _wrapped_member(self, kind: type, name: str, member: Any) -> object:
        def wrap(function: Callable[..., Any], role: str) -> Callable[..., Any]:
            return self._recorder.wrap(function, Callee(role, name, kind.__module__, kind))

        if type(member) is property and member.fget:
            setter = member.fset and wrap(member.fset, "setter")
            return property(wrap(member.fget, "getter"), setter, member.fdel, member.__doc__)
        if type(member) is staticmethod and _is_plain_function(member.__func__):
            return staticmethod(wrap(member.__func__, "new" if name == "__new__" else "static"))
        if type(member) is classmethod and _is_plain_function(member.__func__):
            return classmethod(wrap(member.__func__, "class"))
        if _is_plain_function(member):
            return wrap(member, "init" if name == "__init__" else "method")
        return None


_PLUGIN = f"{__package__}.keep_testing"


def _is_plain_function(value: object) -> bool:
    if type(value) not in (FunctionType, _CACHED):
        return False
    return not inspect.iscoroutinefunction(value) and not inspect.isasyncgenfunction(value)
