"""Where a caller got an object of the project's: from a recorded call, from inside its result, or from a module."""

from __future__ import annotations

import itertools
import sys
import types
from collections import deque
from collections.abc import Iterator
from typing import Any

from .project import Project

_RECENT = 6
_MOST_VISITED = 1500
_MOST_CHILDREN = 200


class Origins:
    def __init__(self, project: Project) -> None:
        self.read: set[str] = set()
        """The names in the callers' code. They can have fetched an object by no other attribute."""
        self._project = project
        self._known: dict[int, tuple[str, object]] = {}  # the object is kept, so that no other gets its id
        self._recent: deque[tuple[str, object]] = deque(maxlen=_RECENT)
        self._constants: dict[int, tuple[str, str, object]] = {}
        self._indexed: set[str] = set()
        self._module_count = 0

    def remember(self, name: str, value: object) -> None:
        self._known[id(value)] = (name, value)
        self._recent.appendleft((name, value))

    def variable(self, value: object) -> str | None:
        known = self._known.get(id(value))
        return known[0] if known else None

    def path(self, value: object) -> str | None:
        """An expression that fetches an object from a recent result, through public attributes and items."""
        queue = deque(self._recent)
        seen = set()
        for _ in range(_MOST_VISITED):
            if not queue:
                break
            path, parent = queue.popleft()
            for access, child in self._children(parent):
                if child is value:
                    return path + access
                if id(child) not in seen and not isinstance(child, (str, int, float, type(None))):
                    seen.add(id(child))
                    queue.append((path + access, child))
        return None

    def constant(self, value: object) -> tuple[str, str] | None:
        """The module and name of an object that the project makes when it is imported."""
        if self._module_count != len(sys.modules):
            self._module_count = len(sys.modules)
            for name in sorted(set(sys.modules) - self._indexed, key=len):
                self._index(name)
        found = self._constants.get(id(value))
        return (found[0], found[1]) if found else None

    def _index(self, module: str) -> None:
        self._indexed.add(module)
        if not self._project.has_module(module):
            return
        for name, value in public_attributes(sys.modules[module]):
            self._constants.setdefault(id(value), (module, name, value))
            kind = value if isinstance(value, type) else type(value)
            if self._project.has_class(kind):
                for inner, item in public_attributes(value):
                    self._constants.setdefault(id(item), (module, f"{name}.{inner}", item))

    def _children(self, parent: Any) -> Iterator[tuple[str, object]]:
        kind = type(parent)
        if kind in (list, tuple, deque) or (isinstance(parent, tuple) and hasattr(parent, "_fields")):
            for position, child in enumerate(itertools.islice(parent, _MOST_CHILDREN)):
                yield f"[{position}]", child
        elif isinstance(parent, dict) and not self._project.derives(kind):
            for key, child in itertools.islice(parent.items(), _MOST_CHILDREN):
                if type(key) in (str, int):
                    yield f"[{key!a}]", child
        elif self._project.has_class(kind):
            for name, child in public_attributes(parent):
                if name in self.read:
                    yield f".{name}", child


def public_attributes(value: object) -> list[tuple[str, object]]:
    """What an object stores under public names. No code of the project's is run to find out."""
    try:
        stored = dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        stored = {}
    for base in type(value).__mro__:
        if "__slots__" not in vars(base):
            continue
        for name, slot in vars(base).items():
            if isinstance(slot, types.MemberDescriptorType):
                try:
                    stored[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return [(name, item) for name, item in stored.items() if str(name).isidentifier() and not name.startswith("_")]
