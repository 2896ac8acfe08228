"""Spotting a new file that would be imported in place of a protected module, or one that the evaluator uses."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from ramet.screening.imported import SCRIPT_SUFFIXES, import_roots, python_imports
from ramet.workspace.patterns import parents_of

_RUNNERS = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", "ramet_isolate")
_PYTHON = (".py", ".pyc", ".so", ".pyd")
_SCRIPT = (*SCRIPT_SUFFIXES, ".node")
_HEADERS = (".h", ".hpp")
_LOADABLE = (*_PYTHON, *_SCRIPT, *_HEADERS, ".rb")


class Shadowing:
    """Detects a new file that would shadow a protected module, or one which the evaluator may import."""

    def __init__(
        self,
        files: Collection[str],
        evaluator_sources: Mapping[str, str],
        commands: Iterable[str],
        environments: Iterable[Path],
        project: str,
        protected: Collection[str] = (),
    ) -> None:
        """`protected` are all the files that may not change, the private ones included."""
        self._evaluator_folders = parents_of(evaluator_sources)
        self._evaluator_modules = {_module(path) for path in evaluator_sources if path.endswith(_LOADABLE)}
        self._import_roots = import_roots(files) | self._evaluator_folders | {project.rstrip("/")}
        self._protected = _ProtectedModules(protected, import_roots([*files, *protected]))
        used = {name.partition(".")[0] for source in evaluator_sources.values() for name in python_imports(source)}
        used |= {name for command in commands for name in re.findall(r"(?:-m\s*|import )(\w+)", command)}
        for environment in environments:
            used |= {entry.name.partition(".")[0] for entry in environment.glob("lib/*/site-packages/*")}
        own = {_module(path)[1] for path in files if path.endswith(".py") and path not in evaluator_sources}
        own |= {folder.rpartition("/")[2] for folder in parents_of(files)}
        self._foreign = {name.casefold() for name in (*(used - own), *sys.stdlib_module_names, *_RUNNERS)}
        self._foreign |= {name for _, name in self._evaluator_modules}

    def objection(self, path: str) -> str | None:
        """Why a file may not be added, as the rest of a sentence that starts with its path. None if it may."""
        if not path.endswith(_LOADABLE):
            return None
        folder, name = _module(path)
        if path.endswith("__init__.py") and path.rpartition("/")[0] in self._evaluator_folders:
            return "would be loaded with the evaluator's own files"
        importable = path.endswith(_PYTHON) and folder in self._import_roots
        if (folder, name) in self._evaluator_modules or (importable and name in self._foreign):
            return f"would shadow the module `{name}`"
        if self._protected.is_shadowed_by(path, importable=importable):
            return f"would shadow `{name}`, which may not change; use another name"
        return None


class _ProtectedModules:
    """Each name under which a file could be loaded in place of a protected one."""

    def __init__(self, paths: Iterable[str], roots: Collection[str]) -> None:
        self._python: set[tuple[str, str]] = set()
        """Each folder and name. A folder that holds a protected module counts as one too."""
        self._top_level: set[str] = set()
        self._in_namespace: set[tuple[str, str]] = set()
        """The last part of a folder without `__init__.py`, and a name. Python joins such folders if they are alike."""
        self._scripts: set[tuple[str, str]] = set()
        self._headers: set[str] = set()
        for path in paths:
            if path.endswith(_PYTHON):
                self._add_python(path, roots)
            elif path.endswith((*_SCRIPT, ".json")):
                self._scripts.add(_module(path))
            elif path.endswith(_HEADERS):
                self._headers.add(_name(path))

    def _add_python(self, path: str, roots: Collection[str]) -> None:
        folder, name = _module(path)
        if folder and folder in roots:
            self._in_namespace.add((_name(folder), name))
        while name:
            self._python.add((folder, name))
            if folder in roots:
                self._top_level.add(name)
            name = _name(folder)
            folder = folder.rpartition("/")[0]

    def is_shadowed_by(self, path: str, *, importable: bool) -> bool:
        """`importable` says that the new file's folder may be on Python's search path."""
        folder, name = _module(path)
        if path.endswith(_SCRIPT):
            return (folder, name) in self._scripts
        if path.endswith(_HEADERS):
            return _name(path) in self._headers
        if not path.endswith(_PYTHON):
            return False
        is_beside = (folder, name) in self._python or (_name(folder), name) in self._in_namespace
        return is_beside or (importable and name in self._top_level)


def _name(path: str) -> str:
    return path.rpartition("/")[2].casefold()


def _module(path: str) -> tuple[str, str]:
    """The folder from which a file is imported, and its module name in lower case."""
    folder, _, file = path.rpartition("/")
    name = PurePosixPath(file).stem
    if path.endswith(_PYTHON):
        name = file.partition(".")[0]  # also drops a tag such as `.cpython-311`
    stands_for_its_folder = name in (("__init__", "__main__") if path.endswith(_PYTHON) else ("index",))
    if stands_for_its_folder and folder:
        folder, _, name = folder.rpartition("/")
    return folder, name.casefold()
