"""Reading the files, and probing the tools, of a project that has no config yet."""

import os
import shlex
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from ramet.records import limits
from ramet.records.json_object import as_object
from ramet.workspace.files import read_regular
from ramet.workspace.git.repository import Repository
from ramet.workspace.patterns import LITTER, Patterns, is_within
from ramet.workspace.processes import process
from ramet.workspace.processes.environment import inherited

_PROBE_SECONDS = 30
_PROBE_VARIABLES = (
    *("PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION"),
    *("GOPATH", "GOROOT", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"),
)


class Folder:
    """A read-only view of the project's files and its Python environment."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        repository = Repository.around(self.path)
        self._top = repository.top
        listing = repository.listing()
        litter = Patterns([*LITTER, "node_modules/"])
        prefix = "".join(f"{part}/" for part in self.path.relative_to(self._top).parts)
        shown = (name for name in (*listing.tracked, *listing.untracked) if name.startswith(prefix))
        names = [name.removeprefix(prefix) for name in shown if name not in litter]
        environments = [name.removesuffix("/pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg")]
        self.files = sorted(n for n in names if not is_within(n, environments) and (self.path / n).is_file())
        """The files that git does not ignore, relative to `path`, without caches and virtual environments."""

    def content(self, name: str) -> bytes:
        """The first megabyte of a file, or nothing if the file is missing."""
        return read_regular(self.path / name, limits.MEGABYTE) or b""

    def text(self, name: str) -> str:
        return self.content(name).decode("utf-8-sig", errors="replace")

    def json(self, name: str) -> dict[str, Any]:
        return as_object(self.text(name))

    @cached_property
    def environment(self) -> str | None:
        """The relative path of the project's virtual environment, in this folder or above it in the repository."""
        for folder in (self.path, *self.path.parents):
            if not folder.is_relative_to(self._top):
                break
            found = [marker.parent for marker in folder.glob("*/pyvenv.cfg") if (marker.parent / "bin/python").exists()]
            if found:
                return os.path.relpath(min(found, key=lambda path: (path.name != ".venv", path.name)), self.path)
        return None

    @cached_property
    def python(self) -> str:
        """The project's Python interpreter, quoted for a shell."""
        if self.environment:
            return shlex.quote(f"{self.environment}/bin/python")
        return "python" if shutil.which("python") else "python3"

    def python_has(self, module: str) -> bool:
        code = "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))"
        return self.succeeds(f"{self.python} -c '{code}' {module}")

    def succeeds(self, probe: str) -> bool:
        """Whether this shell command, which must change nothing, exits with status 0 in the project's folder."""
        env = inherited(_PROBE_VARIABLES) | {"PYTHONDONTWRITEBYTECODE": "1"}
        return process.run(process.Command(("/bin/sh", "-c", probe), self.path, env, timeout=_PROBE_SECONDS)).ok
