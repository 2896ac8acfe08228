"""Finding what was written in a folder, by change time, which no program can set back."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ramet.workspace.process import Command, run

_FEWEST_FILES_FOR_FIND = 1000
"""From here on `find` is quicker than a walk in Python, which would also hold up the other workers."""


class Watermark:
    """A moment on the file system's own clock."""

    def __init__(self, folder: Path) -> None:
        self._mark, self._clock = folder / "mark", folder / "clock"
        self.time = 0

    def renew(self) -> None:
        """Waits for the clock to move on, so that every later write shows."""
        self._mark.touch()
        self.time = self._mark.stat().st_ctime_ns
        self._clock.touch()
        while self._clock.stat().st_ctime_ns <= self.time:
            time.sleep(0.001)
            self._clock.touch()

    def written_in_place(self, root: Path, size: int = 0) -> set[str] | None:
        """The files written since, but for those in `.git`. None if any was made, removed or moved, or if in doubt."""
        try:
            if root.lstat().st_ctime_ns > self.time:
                return None
            found = self._by_find(root) if size >= _FEWEST_FILES_FOR_FIND and _find() else set(self._by_walk(root, ""))
        except (OSError, RecursionError):
            return None
        return None if any(path.endswith("/") for path in found) else found

    def _by_walk(self, root: Path, prefix: str) -> Iterator[str]:
        for entry in list(os.scandir(f"{root}/{prefix}")):
            if (path := prefix + entry.name) == ".git":
                continue
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.stat(follow_symlinks=False).st_ctime_ns > self.time:
                yield path + "/" * is_folder
            elif is_folder:
                yield from self._by_walk(root, path + "/")

    def _by_find(self, root: Path) -> set[str]:
        at_a_folder = ("-type", "d", "-printf", r"%P/\0", "-quit")
        newer = ("-newercc", str(self._mark), "(", *at_a_folder, "-o", "-printf", r"%P\0", ")")
        argv = (_find() or "find", ".", "-path", "./.git", "-prune", "-o", *newer)
        if not (finished := run(Command(argv, root, {"LC_ALL": "C"}, keep=sys.maxsize))).ok:
            raise OSError(finished.tail())
        return set(os.fsdecode(finished.stdout).split("\0")[:-1])


@cache
def _find() -> str | None:
    """Only GNU's compares times to the nanosecond."""
    program = shutil.which("find", path="/usr/bin:/bin")
    is_gnu = program and b"GNU" in run(Command((program, "--version"), Path("/"), {})).stdout
    return program if is_gnu else None
