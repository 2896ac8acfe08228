"""Sharing the user's login with an agent that otherwise has a state folder of its own.

The agent's folder holds a link to the user's login file, and the sandbox lets that one file be written. The rest
of the user's folder stays hidden: it holds past sessions, and settings that would run outside the sandbox.
"""

import json
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ramet.records import limits

_HANDING_BACK = threading.Lock()


def user_folder(variable: str, default: str) -> Path:
    """Where the user's own copy of an agent looks: in the folder that a variable names, or under the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def read_login(path: Path) -> dict[str, Any]:
    try:
        return _as_table(path.read_bytes())
    except OSError:
        return {}


class SharedLogin:
    """For the length of one call, a file in `folder` stands for the user's file of the same name."""

    def __init__(self, real: Path, folder: Path) -> None:
        self._real, self._name = real, real.name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # By descriptor, so that nothing the agent does to the folder can send Ramet elsewhere.
        self._folder = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self.hand_back()
        self._link()
        self._at_first = read_login(real)

    @property
    def changed(self) -> bool:
        return read_login(self._real) != self._at_first

    def hand_back(self) -> None:
        """An agent that saves a refreshed token by renaming replaces the link. The user's file must get that token."""
        with _HANDING_BACK, suppress(OSError):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(self._name, flags, dir_fd=self._folder), "rb") as file:
                found = os.fstat(file.fileno())
                content = file.read(limits.MEGABYTE) if stat.S_ISREG(found.st_mode) else b""
            if not (refreshed := _as_table(content)):
                return  # it may still be being written
            # An agent whose refresh was refused blanks its tokens. That must not log the user out.
            whole = set(_tokens(refreshed)) >= set(_tokens(read_login(self._real)))
            if whole and found.st_mtime_ns >= self._real.stat().st_mtime_ns:
                with self._real.open("r+b") as real:  # in place, since other sandboxes have this very file mounted
                    real.write(content)
                    real.truncate()
            self._link()

    def close(self) -> None:
        self.hand_back()
        os.close(self._folder)

    def _link(self) -> None:
        draft = f".link-{os.urandom(8).hex()}"
        os.symlink(self._real.resolve(), draft, dir_fd=self._folder)
        os.replace(draft, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)


def _as_table(content: bytes) -> dict[str, Any]:
    try:
        table = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return table if isinstance(table, dict) else {}


def _tokens(table: dict[str, Any], within: str = "") -> Iterator[str]:
    """The places in a login that hold a token."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _tokens(value, f"{within}{key}.")
        elif value and key.lower().replace("_", "").removesuffix("token") in ("access", "refresh"):
            yield within + key
