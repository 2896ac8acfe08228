"""Which code is the project's own, and what callers call its parts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable


def is_public(name: str) -> bool:
    return not name.startswith("_") or (name.startswith("__") and name.endswith("__"))


def qualified(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


class Project:
    def __init__(self, root: str, editable: Iterable[str]) -> None:
        self.root = root
        self._editable = frozenset(editable)
        self._paths: dict[str, str] = {}
        self._classes: dict[type, bool] = {}
        self._derived: dict[type, bool] = {}

    def path(self, file: str) -> str:
        """A file's path from the project's folder."""
        if file not in self._paths:
            self._paths[file] = os.path.relpath(os.path.realpath(file), self.root)
        return self._paths[file]

    def has_file(self, file: str | None) -> bool:
        return bool(file) and self.path(file or "") in self._editable

    def has_module(self, name: object) -> bool:
        module = sys.modules.get(name) if isinstance(name, str) else None
        return name != "__main__" and self.has_file(getattr(module, "__dict__", {}).get("__file__"))

    def has_class(self, kind: type) -> bool:
        if kind not in self._classes:
            self._classes[kind] = self.has_module(kind.__module__)
        return self._classes[kind]

    def derives(self, kind: type) -> bool:
        """Whether a class is one of the project's, or a subclass of one."""
        if kind not in self._derived:
            self._derived[kind] = any(self.has_class(base) for base in kind.__mro__)
        return self._derived[kind]

    def own_class(self, kind: type) -> type:
        """The nearest class of the project's. An object of a caller's subclass is replayed as one of these."""
        return next((base for base in kind.__mro__ if self.has_class(base)), kind)


def import_path(value: object) -> tuple[str, str] | None:
    """The shortest module from which a function or class can be imported, and its name there.

    A package's own name for it is preferred, since a change may move the definition.
    """
    module = getattr(value, "__module__", None)
    name = getattr(value, "__qualname__", None)
    if not isinstance(module, str) or not isinstance(name, str) or module == "__main__":
        return None
    parts = module.split(".")
    homes = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    if module.startswith("_"):
        homes.insert(0, module[1:])  # as `operator` is the public name of `_operator`
    for home in homes:
        found: object = sys.modules.get(home)
        for part in name.split("."):
            found = getattr(found, "__dict__", {}).get(part)
        if found is value or getattr(found, "__func__", None) is value:
            return home, name
    return None
