"""Reading and writing a workspace's files for a model, whose paths cannot be trusted."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ramet.targets.source import EditError, Source

_LARGEST = 2_000_000
"""The size in bytes above which a file is not shown to a model or edited."""


def safe_path(root: Path, name: str) -> Path:
    """Resolve `name` to a regular file under `root`, existing or not. Raises EditError for links and for `.git`."""
    relative = PurePosixPath(name)
    if not relative.parts or relative.is_absolute() or ".." in relative.parts or not name.isprintable():
        raise EditError(f"{name!r} is not a path inside the project. Give it relative to the project's root.")
    if any(part.lower() == ".git" for part in relative.parts):
        raise EditError(f"{name} is inside .git, which cannot be edited.")
    if len(os.fsencode(root / name)) > 1000 or any(len(os.fsencode(part)) > 255 for part in relative.parts):
        raise EditError(f"The path {name[:60]}... is too long.")
    path = root
    for depth, part in enumerate(relative.parts, 1):
        path /= part
        if path.is_symlink():
            raise EditError(f"{name} is reached through a link, so it cannot be edited.")
        if path.exists() and not (path.is_file() if depth == len(relative.parts) else path.is_dir()):
            raise EditError(f"{name} cannot be a file, because {path.relative_to(root)} is in the way.")
    return path


def read_source(root: Path, name: str) -> Source | None:
    """Read a text file. Returns None if the file is missing, unsafe, binary or too large."""
    with suppress(EditError, OSError):
        path = safe_path(root, name)
        if path.stat().st_size <= _LARGEST:
            return Source.decode(name, path.read_bytes())
    return None


def read_sources(root: Path, names: Iterable[str]) -> list[Source]:
    """Read the named files in sorted order, leaving out those that `read_source` refuses."""
    return [source for name in sorted(names) if (source := read_source(root, name))]


def writable(root: Path, sources: Iterable[Source]) -> dict[Path, bytes]:
    """The content of each file by its path. Raises EditError unless all of them can be written."""
    ready = {safe_path(root, source.path): source.encode() for source in sources}
    for path in ready:
        if clash := next((parent for parent in path.parents if parent in ready), None):
            raise EditError(f"{clash.relative_to(root)} cannot be both a file and a folder.")
    return ready


def write_sources(root: Path, sources: Iterable[Source]) -> None:
    """Write all of the files, or raise EditError and write none."""
    for path, content in writable(root, sources).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
