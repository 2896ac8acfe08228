"""Finding which of a project's own files a Python or JavaScript file imports, by reading it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from ramet.workspace.patterns import parents_of

SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".jsx")

_PYTHON_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b[ \t]*(\([^)]*\)|[^\n;]*)|import[ \t]+([\w., \t]+))",
    re.MULTILINE,
)
_BY_NAME = re.compile(r"""\b(?:import_module|__import__|Candidate)\(\s*["']([\w.]+)["']""")
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']""")

Read = Callable[[Collection[str]], Mapping[str, str]]
"""Returns the text of some files, by path."""


def python_imports(source: str) -> Iterator[str]:
    """The dotted names that Python source imports. `from a import b` gives `a.b`, which may not be a module."""
    for package, names, modules in _PYTHON_IMPORT.findall(source):
        for imported in re.sub(r"#.*|[()]", "", names or modules).split(","):
            if words := imported.split():
                yield words[0] if modules else f"{package.removesuffix('.')}.{words[0]}"
    yield from _BY_NAME.findall(source)


def import_roots(files: Iterable[str]) -> set[str]:
    """The folders that may be on Python's search path: all that are not packages."""
    paths = list(files)
    packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
    return parents_of(paths) - packages


class Imports:
    """Resolves imports to the files of one project, without knowing its search path."""

    def __init__(self, files: Collection[str], read: Read) -> None:
        self._files = files
        self._read = read
        self._modules: dict[str, list[str]] = defaultdict(list)
        """Python files by their own name, or their package's."""
        for path in files:
            if path.endswith(".py"):
                self._modules[posixpath.basename(_without_suffix(path))].append(path)
        self._roots = import_roots(files)

    def follow(self, starts: Iterable[str], stop_at: Collection[str]) -> set[str]:
        """The files that `starts` import, directly or not. Those in `stop_at` are included, but not read."""
        found: set[str] = set()
        read = set(starts)
        pending = set(read)
        while pending:
            for path, source in self._read(pending).items():
                found.update(self._imported_by(path, source))
            pending = {path for path in found - read if path not in stop_at}
            read |= pending
        return found

    def _imported_by(self, path: str, source: str) -> Iterator[str]:
        folder = posixpath.dirname(path)
        if path.endswith(".py"):
            for name in python_imports(source):
                yield from self._python_files(folder, name)
        elif path.endswith(SCRIPT_SUFFIXES):
            for name in _SCRIPT_IMPORT.findall(source):
                yield from self._script_file(posixpath.normpath(posixpath.join(folder, name)))

    def _python_files(self, folder: str, name: str) -> Iterator[str]:
        """The module of that name and its packages. One beside the importing file is preferred to any other."""
        parts = name.lstrip(".").split(".")
        dots = len(name) - len(name.lstrip("."))
        for _ in range(dots - 1):
            folder = posixpath.dirname(folder)
        for length in range(1, len(parts) + 1):
            tail = "/".join(parts[:length])
            homes = {}
            for path in self._modules.get(parts[length - 1], ()):
                module = "/" + _without_suffix(path)
                if module.endswith("/" + tail):
                    homes[path] = module.removesuffix(tail).strip("/")
            beside = [path for path, home in homes.items() if home == folder]
            yield from beside or (path for path, home in homes.items() if not dots and home in self._roots)

    def _script_file(self, name: str) -> list[str]:
        stems = (name, name.removesuffix(".js"), posixpath.normpath(f"{name}/index"))
        paths = [name, *(stem + suffix for stem in stems for suffix in SCRIPT_SUFFIXES)]
        return [path for path in paths if path in self._files][:1]


def _without_suffix(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")
