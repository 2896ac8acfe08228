"""Saving an agent's session files after a call, and putting them back for the call that goes on from it."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ramet.workspace.files import fresh_folder, remove, walk_files

_FILES = "files"
_ID = "session-id"


def restore_session(saved: Path, state: Path) -> str:
    """Copy a saved session into a new state folder, and return its id."""
    shutil.copytree(saved / _FILES, state, dirs_exist_ok=True)
    return (saved / _ID).read_text()


def session_files(state: Path, patterns: Sequence[str]) -> dict[Path, int]:
    """The files that make up the session, each with when it was last written. Links may lead out of the sandbox."""
    files = {}
    with suppress(OSError):
        for found in (path for pattern in patterns for path in state.glob(pattern)):
            for file in walk_files(found) if found.is_dir() else [found]:
                if file.is_file() and file.resolve() == file:
                    files[file] = file.stat().st_mtime_ns
    return files


def save_session(id: str, state: Path, files: Sequence[Path], saved: Path) -> None:
    """Save a session. If that fails, the next call begins a new one."""
    try:
        fresh_folder(saved)
        for file in files:
            copy = saved / _FILES / file.relative_to(state)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        (saved / _ID).write_text(id)
    except OSError:
        remove(saved)
