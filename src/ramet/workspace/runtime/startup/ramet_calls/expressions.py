"""Writing a live value as a Python expression that builds a copy of it."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import enum
import functools
import io
import itertools
import math
import os
import pathlib
import pickle
import re
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

from .definitions import definition
from .project import Project, import_path, is_public, qualified

_MOST_VALUES = 30_000
_MOST_CHARACTERS = 200_000
_DEEPEST = 40
_CHARACTERS_FOR_AN_ITEM = 40
_REPR_BUILDS_IT = {"datetime": "import datetime", "decimal": "from decimal import Decimal"}
_REPR_BUILDS_IT |= {"fractions": "from fractions import Fraction", "uuid": "from uuid import UUID"}
_PICKLED = ("numpy", "pandas", "scipy", "random", "datetime", "ipaddress", "zoneinfo", "array", "xml")
_SAVED = """\
def saved(content, *, suffix):
    import hashlib, os, tempfile
    data = content if isinstance(content, bytes) else content.encode('utf-8', 'replace')
    path = os.path.join(tempfile.gettempdir(), hashlib.sha256(data).hexdigest()[:16] + suffix)
    with open(path, 'wb') as file:
        file.write(data)
    return path"""
_REBUILT = """\
def rebuilt(kind, /, **state):
    made = kind.__new__(kind)
    vars(made).update(state)
    return made"""


class NotCopyable(Exception):
    """The message says what the value is."""


class TooLarge(Exception):
    pass


class Writer:
    """Writes the arguments of one call. `setup` collects the imports and definitions that they need."""

    def __init__(self, project: Project, variable: Callable[[object], str | None], most_items: int | None) -> None:
        """`variable` names a value that an earlier call made. Longer sequences than `most_items` are cut."""
        self.setup: list[str] = []
        self._project = project
        self._variable = variable
        self._most_items = most_items
        self._values_left = _MOST_VALUES
        self._characters_left = _MOST_CHARACTERS
        self._open: list[int] = []
        self._defined: set[int] = set()

    def argument(self, value: Any) -> str:
        """As `write`, but the path of a file stands for a new file with the same content."""
        if (type(value) is str or isinstance(value, pathlib.Path)) and _names_a_file(str(value)):
            saved = self._saved(str(value))
            return saved if type(value) is str else f"{self._imported('pathlib', 'Path')}({saved})"
        return self.write(value)

    def write(self, value: Any) -> str:
        kind = type(value)
        self._values_left -= 1
        if self._values_left < 0:
            raise TooLarge
        if value is None or value is Ellipsis or kind in (bool, int, complex, range):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if kind in (str, bytes):
            return self._text(value)
        variable = self._variable(value)
        if variable:
            return variable
        if id(value) in self._open or len(self._open) > _DEEPEST:
            raise NotCopyable("a structure that contains itself or is very deep")
        self._open.append(id(value))
        try:
            return self._container(value) or self._code(value) or self._instance(value)
        finally:
            self._open.pop()

    def _need(self, line: str) -> None:
        if line not in self.setup:
            self.setup.append(line)

    def _imported(self, module: str, name: str) -> str:
        if module == "builtins":
            return name
        self._need(f"import {module}")
        return f"{module}.{name}"

    def _text(self, value: str | bytes) -> str:
        if self._most_items and len(value) > self._most_items * _CHARACTERS_FOR_AN_ITEM:
            value = value[: self._most_items * _CHARACTERS_FOR_AN_ITEM]
            lines = value.splitlines(keepends=True)
            if len(lines) > 1:
                value = value[: -len(lines[-1])]
        self._characters_left -= len(value)
        if self._characters_left < 0:
            raise TooLarge
        return ascii(value)

    def _items(self, values: Iterable[object]) -> list[str]:
        return [self.write(value) for value in itertools.islice(values, self._most_items)]

    def _list(self, values: Iterable[object]) -> str:
        return f"[{', '.join(self._items(values))}]"

    def _dict(self, value: Any) -> str:
        pairs = zip(self._items(value), self._items(value.values()))
        return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"

    def _call(self, function: str, arguments: Iterable[object], keywords: dict[str, Any]) -> str:
        named = [f"{key}={self.write(value)}" for key, value in keywords.items()]
        return f"{function}({', '.join([*map(self.write, arguments), *named])})"

    def _container(self, value: Any) -> str | None:
        kind = type(value)
        if kind is list:
            return self._list(value)
        if kind is tuple:
            return f"({', '.join(self._items(value))}{',' if len(value) == 1 else ''})"
        if kind is dict:
            return self._dict(value)
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(self._items(value)))}])"
        if kind is bytearray:
            return f"bytearray({self._text(bytes(value))})"
        if kind is slice:
            return self._call("slice", (value.start, value.stop, value.step), {})
        if kind in (collections.OrderedDict, collections.Counter):
            return f"{self.write(kind)}({self._dict(value)})"
        if kind is collections.defaultdict:
            return f"{self.write(kind)}({self.write(value.default_factory)}, {self._dict(value)})"
        if kind is collections.deque:
            return f"{self.write(kind)}({self._list(value)}, maxlen={value.maxlen})"
        if kind in (type({}.keys()), type({}.values()), type({}.items())):
            return self._list(value)
        return None

    def _code(self, value: Any) -> str | None:
        """A module, class or function."""
        if isinstance(value, types.ModuleType):
            self._need(f"import {value.__name__}")
            return value.__name__
        if isinstance(value, functools.partial):
            return self._call(self._imported("functools", "partial"), (value.func, *value.args), value.keywords)
        if isinstance(value, (types.MethodDescriptorType, types.WrapperDescriptorType)):
            return f"{self.write(value.__objclass__)}.{value.__name__}"
        if not callable(value) or ("__name__" not in dir(value) and not isinstance(value, type)):
            return None
        path = import_path(value)
        if path and not self._is_callers(path[0]):
            return self._imported(*path)
        if isinstance(value, (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)):
            return f"({self.write(value.__self__)}).{value.__name__}"
        if isinstance(value, (types.FunctionType, type)) and self._is_callers(value.__module__):
            return self._definition(value)
        raise NotCopyable("a function or class that cannot be imported")

    def _is_callers(self, module: str) -> bool:
        """Whether a module is a test or the workload, which would do its work again if it were imported."""
        file = getattr(sys.modules.get(module), "__file__", None)
        if module == "__main__" or module not in sys.modules:
            return True
        if not file or self._project.has_file(file):
            return False
        return not self._project.path(file).startswith("..") and "site-packages" not in file

    def _definition(self, value: types.FunctionType | type) -> str:
        if isinstance(value, type) and self._project.derives(value):
            raise NotCopyable("a caller's own subclass of a class of the project")
        if id(value) in self._defined:
            return value.__name__
        if isinstance(value, type) and value.__bases__ == (tuple,) and hasattr(value, "_fields"):
            maker = self._imported("collections", "namedtuple")
            self._need(f"{value.__name__} = {maker}({value.__name__!r}, {value._fields!r})")
            return value.__name__
        found = definition(value)
        if found is None:
            raise NotCopyable("a function or class whose source is not at hand")
        text, outer = found
        if value.__name__.isidentifier():
            self._defined.add(id(value))
        for name, item in outer.items():
            written = self.write(item)
            if written != name:
                self._need(f"{name} = {written}")
        if not value.__name__.isidentifier():
            return f"({text})"
        self._need(text)
        return value.__name__

    def _instance(self, value: Any) -> str:
        kind = type(value)
        package = kind.__module__.partition(".")[0].lstrip("_")
        if isinstance(value, enum.Enum) and value.name in kind.__members__:
            return f"{self.write(kind)}.{value.name}"
        fields = _fields(value)
        if fields is not None:
            return self._call(self.write(kind), (), fields)
        if self._project.derives(kind):
            raise NotCopyable("an object that no recorded call made")
        if self._is_callers(kind.__module__) and kind.__bases__ == (object,) and hasattr(value, "__dict__"):
            self._need(_REBUILT)
            return self._call("rebuilt", (kind,), vars(value))
        if kind in (datetime.datetime, datetime.time) and value.utcoffset() is not None:
            return f"{self._instance(value.replace(tzinfo=None))[:-1]}, tzinfo={self._time_zone(value)})"
        if package in _REPR_BUILDS_IT and "<" not in repr(value) and "tzinfo" not in repr(value):
            self._need(_REPR_BUILDS_IT[package])
            return repr(value)
        if qualified(kind) == "numpy.ndarray" and value.dtype.kind in "biuf" and value.size:
            if self._most_items and value.ndim:
                value = value[(slice(self._most_items),) * value.ndim]
            if value.size > self._values_left:
                raise TooLarge
            return self._call(self._imported("numpy", "array"), [value.tolist()], {"dtype": value.dtype.name})
        if package in _PICKLED:
            data = pickle.dumps(value)
            if len(data) > _MOST_CHARACTERS:
                raise TooLarge
            return f"{self._imported('pickle', 'loads')}(*[{data!r}])"  # starred, so that it is not varied
        return self._standard(value)

    def _time_zone(self, value: Any) -> str:
        if type(value.tzinfo).__module__.startswith("zoneinfo"):
            return self._instance(value.tzinfo)
        # A copy of any other zone would hold private state, which a change may reshape.
        return f"datetime.timezone(datetime.timedelta(minutes={value.utcoffset() // datetime.timedelta(minutes=1)}))"

    def _standard(self, value: Any) -> str:
        kind = type(value)
        if kind is object:
            return "object()"
        if kind is re.Pattern:
            return self._call(self._imported("re", "compile"), (), {"pattern": value.pattern, "flags": value.flags})
        if isinstance(value, pathlib.PurePath):
            return self._call(self._imported("pathlib", kind.__name__), [str(value)], {})
        if kind is types.SimpleNamespace or qualified(kind) == "argparse.Namespace":
            return self._call(self.write(kind), (), vars(value))
        if kind in (io.StringIO, io.BytesIO):
            return self._call(self._imported("io", kind.__name__), [value.getvalue()[value.tell() :]], {})
        if kind in (io.TextIOWrapper, io.BufferedReader) and value.mode in ("r", "rb") and _names_a_file(value.name):
            return f"open({self._saved(value.name)}, mode={value.mode!r})"
        if kind.__module__ == "builtins" and kind.__name__.endswith("iterator") and hasattr(value, "__setstate__"):
            _, (sequence,), *position = value.__reduce__()
            if not kind.__name__.startswith("list_reverse"):
                return f"iter({self.write(sequence[(position or [0])[0] or 0 :])})"
        if kind in (itertools.count, itertools.repeat):
            return self._imported("itertools", repr(value))
        if kind.__module__ == "operator" or (isinstance(value, Exception) and kind.__module__ == "builtins"):
            maker, arguments, *_ = value.__reduce__()
            return f"{self.write(maker)}(*{self._list(arguments)})"
        raise NotCopyable(f"a `{qualified(kind).removeprefix('builtins.')}`")

    def _saved(self, path: str) -> str:
        with open(path, "rb") as file:
            data = file.read(_MOST_CHARACTERS + 1)
        try:
            content = self._text(data.decode())
        except UnicodeDecodeError:
            content = self._text(data)
        self._need(_SAVED)
        return f"saved({content}, suffix={os.path.splitext(path)[1]!a})"


def _names_a_file(text: object) -> bool:
    if not isinstance(text, str) or len(text) > 1000 or ("/" not in text and "." not in text):
        return False
    return os.path.isfile(text) and not os.access(text, os.X_OK)


def _fields(value: Any) -> dict[str, Any] | None:
    """The keywords that make a named tuple or a data class again, if they are all public."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value))
    if not dataclasses.is_dataclass(value):
        return None
    names = [field.name for field in dataclasses.fields(value) if field.init]
    if not all(map(is_public, names)):
        return None
    return {name: getattr(value, name) for name in names}
