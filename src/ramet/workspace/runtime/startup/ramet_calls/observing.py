"""Describing a value as JSON, by what a caller can see of it.

A description is a JSON scalar or a list that starts with a tag. UNKNOWN stands for a part that is not compared.
"""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
import hashlib
import io
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from typing import Any

from .project import Project, qualified

UNKNOWN = ["?"]
MOST_DRAWN = 200
_MOST_ITEMS = 2000
_MOST_CONTAINERS = 3000
_MOST_OBJECTS = 20
_MOST_NAMED = 200
"""Further objects of the project's are described by their text alone."""
_DEEPEST = 25
_LONGEST_TEXT = 20_000
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}")
_SHOWN_BY_REPR = ("datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress", "re")
_MUTABLE = (list, dict, set, bytearray, collections.deque)


class Observer:
    def __init__(self, project: Project, views: dict[str, list[str]], read: Collection[str] | None) -> None:
        """`views` lists the attributes to compare, for each class of the baseline's.

        On the baseline, give `read`, the names that callers' code mentions: missing views are then added.
        """
        self.views = views
        self.opaque: set[str] = set()
        """The classes of the values that could not be described."""
        self._project = project
        self._read = read
        self._containers_left = 0
        self._objects_left = 0
        self._open: list[int] = []
        self._described: dict[int, object] = {}

    def describe(self, value: object) -> Any:
        self._containers_left = _MOST_CONTAINERS
        self._objects_left = _MOST_OBJECTS
        self._open = []
        self._described = {}
        return self._describe(value)

    def attributes(self, value: object) -> list[str]:
        """The attributes of an object that callers rely on. The others may be reshaped, whatever their names."""
        actual: Any = type(value)
        kind = _public_class(actual)
        name = qualified(kind)
        if name not in self.views and self._read is not None:
            fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
            self.views[name] = [
                attribute
                for attribute in dir(value)
                if not attribute.startswith("_") and self._is_visible(kind, attribute, fields)
            ]
        return self.views.get(name, [])

    def _is_visible(self, kind: type, attribute: str, fields: list[str]) -> bool:
        member = getattr(kind, attribute, None)
        if isinstance(member, (property, functools.cached_property)) or attribute in fields:
            return True
        return attribute in (self._read or ()) and not callable(member) and attribute != "args"

    def _describe(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return value if len(value) <= _LONGEST_TEXT else _text(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return value if value.bit_length() < 2000 else ["int", _text(hex(value))]
        if kind is bytes or kind is bytearray:
            return [kind.__name__, _text(value.decode("latin-1"))]
        if kind is complex:
            return ["complex", [value.real, value.imag]]
        self._containers_left -= 1
        if self._containers_left < 0 or len(self._open) > _DEEPEST or id(value) in self._open:
            return UNKNOWN
        self._open.append(id(value))
        try:
            if kind is list or kind is tuple:
                return [kind.__name__, self._items(value)]
            if isinstance(value, enum.Enum):
                return ["value", f"{kind.__name__}.{value.name}"]
            if self._project.derives(kind):
                return self._object(value)
            return self._foreign(value)
        finally:
            self._open.pop()

    def _items(self, values: Any) -> list[Any]:
        items = [self._describe(value) for value in itertools.islice(values, _MOST_ITEMS)]
        if len(values) > _MOST_ITEMS:
            rest = list(values)[_MOST_ITEMS:]
            is_exact = all(type(value) in (str, bool) or (type(value) is int and abs(value) < 2**64) for value in rest)
            items.append(["more", len(rest), _digest(repr(rest)) if is_exact else ""])
        return items

    def _foreign(self, value: Any) -> Any:
        kind = type(value)
        name = kind.__name__
        package = kind.__module__.partition(".")[0].lstrip("_")
        if isinstance(value, Mapping):
            name = "dict" if kind is collections.OrderedDict else name
            return ["mapping", name, self._items(value.keys()), self._items(value.values())]
        if name in ("dict_keys", "dict_values", "dict_items", "odict_keys", "odict_values", "odict_items"):
            return ["view", self._items(value)]
        if isinstance(value, Set):
            if len(value) > _MOST_ITEMS:
                return ["set", name, [["more", len(value), ""]]]
            items = [self._member(item) for item in value]
            return ["set", name, sorted(items, key=json.dumps)]
        if isinstance(value, (list, tuple, collections.deque)):
            return [name, self._items(value)]
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return ["stream", "closed" if value.closed else self._describe(value.getvalue())]
        if kind is range or kind is slice or package in _SHOWN_BY_REPR:
            return ["value", _text(_without_addresses(repr, value))]
        if isinstance(value, type):
            return ["value", value.__name__]
        if package in ("numpy", "array", "torch") and hasattr(value, "tolist"):
            precision = str(getattr(value, "dtype", "")).rpartition(".")[2]
            if isinstance(value, float) or (getattr(value, "ndim", 1) == 0 and precision != "float32"):
                return self._describe(value.tolist())
            return ["array", precision, self._describe(value.tolist())]
        if package == "pandas" and hasattr(value, "to_dict"):
            return ["table", self._describe(value.to_dict())]
        if package == "xml" and hasattr(value, "attrib"):
            return ["element", self._items([value.tag, value.attrib, value.text, value.tail, list(value)])]
        if isinstance(value, BaseException):
            return ["value", name]
        if kind.__module__ == "__main__" and hasattr(value, "__dict__"):  # defined by the case
            return ["object", name, {key: self._describe(item) for key, item in vars(value).items() if key[0] != "_"}]
        if not callable(value) and not isinstance(value, (Iterator, io.IOBase)) and kind is not object:
            self.opaque.add(qualified(kind))
        return UNKNOWN

    def _member(self, value: object) -> Any:
        """Describe a member of a set with a budget of its own, since the order of the members is chance."""
        before = (self._containers_left, self._objects_left, self._described)
        self._containers_left = 30
        self._objects_left = 1
        self._described = {}
        try:
            return self._describe(value)
        finally:
            self._containers_left, self._objects_left, self._described = before

    def _object(self, value: Any) -> Any:
        kind: Any = type(value)
        public = _public_class(kind)
        if not self._project.derives(public):
            return self._foreign(value) if isinstance(value, (list, tuple, dict, set)) else UNKNOWN
        parts: dict[str, Any] = {}
        if id(value) in self._described or self._objects_left < -_MOST_NAMED:
            return ["object", public.__name__, parts]
        is_first = not self._described
        self._described[id(value)] = value
        self._objects_left -= 1
        if not isinstance(value, BaseException):  # the words of a message may change
            if kind.__str__ is not object.__str__:
                parts["str()"] = self._part(_without_addresses, str, value)
            if kind.__repr__ is not object.__repr__ and (is_first or not parts):
                parts["repr()"] = self._part(_without_addresses, repr, value)
        if self._objects_left < 0:
            return ["object", public.__name__, parts]
        if hasattr(kind, "__len__"):
            parts["len()"] = self._part(len, value)
        for name in self.attributes(value):
            parts[name] = self._part(getattr, value, name)
        if hasattr(kind, "__len__") and hasattr(kind, "__iter__") and not hasattr(kind, "__next__"):
            parts["list()"] = self._part(_contents, value)
        return ["object", public.__name__, parts]

    def _part(self, fetch: Callable[..., object], *arguments: Any) -> Any:
        try:
            return self._describe(fetch(*arguments))
        except (AttributeError, RecursionError):
            return UNKNOWN
        except Exception as error:
            return ["fails", type(error).__name__]


def mutable_parts(value: object, depth: int = 4) -> list[Any]:
    """The lists, dicts and sets in a plain value, with one entry for each place in which one stands."""
    found = []
    level = [value]
    for _ in range(depth):
        found += [part for part in level if isinstance(part, _MUTABLE) and type(part).__module__ in _STANDARD]
        children = (_children(part) for part in level if type(part) in (list, tuple, dict))
        level = list(itertools.islice(itertools.chain.from_iterable(children), 300))
    return found


_STANDARD = ("builtins", "collections")


def _children(value: Any) -> Iterable[object]:
    children: Iterable[object] = value.values() if type(value) is dict else value
    return children


def _contents(value: Any) -> object:
    """What iteration gives. A mapping is read as a dict only if reading it cannot reorder it, as in a cache."""
    if isinstance(value, dict):
        return dict.copy(value) if type(value).__iter__ is dict.__iter__ else list(value)
    items = list(itertools.islice(value, MOST_DRAWN))
    return set(items) if isinstance(value, Set) and not hasattr(value, "__getitem__") else items


@functools.cache
def _public_class(kind: type) -> type:
    return next(base for base in kind.__mro__ if not base.__name__.startswith("_"))


def _without_addresses(show: Callable[[object], str], value: object) -> str:
    return _ADDRESS.sub("0x", show(value))


def _text(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}... ({len(text)} characters, {_digest(text)})"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]
