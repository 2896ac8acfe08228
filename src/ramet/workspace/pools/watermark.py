"""Finding the files written in a workspace by their ctime, which programs cannot set back.

tmpfs does not date a write through a memory map. There a seat's edit could be lost, and a measurement's reach the next.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

from ramet.workspace.processes.process import Command, run

_FEWEST_FILES_FOR_FIND = 1000
"""With this many files or more, use `find`: a walk in Python is slower, and blocks other threads."""


class Watermark:
    """A timestamp from the file system's clock. Anything written under `root` afterwards has a later ctime."""

    def __init__(self, root: Path, file_count: int) -> None:
        self._root = root
        self._is_large = file_count >= _FEWEST_FILES_FOR_FIND
        self._mark = root.with_name("mark")
        self._clock = root.with_name("clock")
        self.time = 0

    def renew(self) -> None:
        """Set the timestamp to now, and wait for the clock to tick, so that every later write has a later ctime."""
        self._mark.touch()
        self.time = self._mark.stat().st_ctime_ns
        for attempt in count():
            self._clock.touch()
            if self._clock.stat().st_ctime_ns > self.time:
                break
            if attempt:  # Linux 6.13+ needs no sleep: after a stat, the next timestamp is fine-grained
                time.sleep(0.001)

    def last_renewal(self) -> int:
        """Like `time`, but read from disk, so that a renewal by an earlier process counts."""
        return self._mark.stat().st_ctime_ns

    def overwritten_files(self) -> set[str] | None:
        """The files outside `.git` that were written since the mark.

        None if a folder changed too, as it does when a file is made, removed or moved, or if the search failed.
        """
        try:
            if self._root.lstat().st_ctime_ns > self.time:
                return None
            if self._is_large and (find := _gnu_find()):
                written = set(self._written_by_find(find))
            else:
                written = set(self._written_by_walk(""))
        except (OSError, RecursionError):
            return None
        if any(path.endswith("/") for path in written):
            return None
        return written

    def _written_by_walk(self, prefix: str) -> Iterator[str]:
        """The paths below `prefix` that are newer than the mark. A folder ends in a slash."""
        for entry in list(os.scandir(f"{self._root}/{prefix}")):
            path = prefix + entry.name
            if path == ".git":
                continue
            if entry.is_dir(follow_symlinks=False):
                path += "/"
            if entry.stat(follow_symlinks=False).st_ctime_ns > self.time:
                yield path
            elif path.endswith("/"):
                yield from self._written_by_walk(path)

    def _written_by_find(self, find: str) -> list[str]:
        """Like `_written_by_walk`, but stops at the first folder that is newer."""
        at_a_folder = ("-type", "d", "-printf", r"%P/\0", "-quit")
        newer = ("-newercc", str(self._mark), "(", *at_a_folder, "-o", "-printf", r"%P\0", ")")
        argv = (find, ".", "-path", "./.git", "-prune", "-o", *newer)
        finished = run(Command(argv, self._root, {"LC_ALL": "C"}, keep=sys.maxsize))
        if not finished.ok:
            raise OSError(finished.tail())
        return os.fsdecode(finished.stdout).split("\0")[:-1]


@cache
def _gnu_find() -> str | None:
    """The path of `find`, if it is GNU's. No other compares times to the nanosecond."""
    program = shutil.which("find", path="/usr/bin:/bin")
    if program and b"GNU" in run(Command((program, "--version"), Path("/"), {})).stdout:
        return program
    return None
