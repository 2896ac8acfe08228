"""File operations for folders that untrusted programs have written in. Removing never follows a link."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ramet.records.errors import SetupError
from ramet.workspace.shortages import shortage_at

_UNLINKING_THREADS = 8
_FILES_PER_BATCH = 200


def remove(path: Path) -> None:
    """Remove a file, link or folder, whatever its permissions."""
    try:
        is_folder = stat.S_ISDIR(path.lstat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not is_folder:
        path.unlink(missing_ok=True)
        return
    with suppress(OSError):  # most are empty
        path.rmdir()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
    except RecursionError:
        _remove_level_by_level(path)


def remove_in_bulk(path: Path) -> None:
    """Remove a large folder, deleting its files on several threads, which is faster on many cloud disks."""
    if not path.is_symlink():
        with ThreadPoolExecutor(_UNLINKING_THREADS) as threads, suppress(RecursionError):
            for parent, _, names in os.walk(path):
                for start in range(0, len(names), _FILES_PER_BATCH):
                    threads.submit(_unlink, parent, names[start : start + _FILES_PER_BATCH])
    remove(path)


def _unlink(parent: str, names: list[str]) -> None:
    with suppress(OSError):  # `remove` deals with what is left
        folder = os.open(parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for name in names:
                os.unlink(name, dir_fd=folder)
        finally:
            os.close(folder)


def _remove_level_by_level(top: Path) -> None:
    """Remove a folder that is nested too deeply for recursion, by moving each subfolder up to `top` first."""
    pending = list(top.iterdir())
    while pending:
        path = pending.pop()
        if not path.is_symlink() and path.is_dir():
            path.chmod(0o700)
            for child in list(path.iterdir()):
                if not child.is_symlink() and child.is_dir():
                    child.chmod(0o700)
                    pending.append(child.rename(top / uuid.uuid4().hex))
        remove(path)
    top.rmdir()


def fresh_folder(path: Path) -> Path:
    """Make an empty folder at `path`, replacing whatever is there."""
    remove(path)
    path.mkdir(parents=True)
    return path


def reset_folder(folder: Path) -> None:
    """Reset a folder's mode, times and attributes, which could carry data from one measurement to the next."""
    folder.chmod(0o755)
    os.utime(folder)
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(folder):
                if name.startswith("user."):
                    os.removexattr(folder, name)


def write_new(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Create and write a file that must not exist yet, with fewer system calls than `open` makes."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(data)
    draft.replace(path)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_regular(path: Path, most: int) -> bytes | None:
    """Read up to `most` + 1 bytes, one extra to reveal a longer file. None unless it is a regular file."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return file.read(most + 1)
    return None


def walk_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(names))


def require_space(folder: Path) -> None:
    """Raise RunStopped if `folder` is unwritable or its disk is nearly full, so that no candidate is blamed."""
    if stop := shortage_at(folder):
        raise stop from None


def claim_empty_folder(folder: Path) -> None:
    """Create a folder if it is missing. Raises SetupError if it is not empty or cannot be created."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise SetupError(f"{folder} is not empty.", "Name a new or empty folder.")
    except OSError as error:
        raise SetupError(f"{folder} cannot be used: {error.strerror}.", "Name a new or empty folder.") from None
