"""Lending a workspace to an author that Ramet can neither contain nor kill.

Such an author may go on writing after its time is up. So it gets a copy outside the repository, which no other
call will ever use, and the pool's workspace changes only when Ramet itself brings the edits over.
"""

import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ramet.records.errors import Cancelled
from ramet.records.seat import Studio
from ramet.workspace.files import remove

_CHUNK_BYTES = 1 << 16


class Loan:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._workspace = next(folder for folder in (studio.root, *studio.root.parents) if (folder / ".git").is_dir())
        self._copy = Path(tempfile.mkdtemp(prefix="workspace-", dir=studio.scratch))
        self._lock = threading.Lock()
        self.over = threading.Event()
        self.root = self._copy / studio.root.relative_to(self._workspace)
        shutil.copytree(self._workspace, self._copy, symlinks=True, dirs_exist_ok=True)

    def check(self) -> dict[str, Any]:
        """Screen the edit as it stands, and measure it on train cases."""
        answer: dict[str, Any] = {"passed": None, "reason": None, "metrics": {}, "feedback": "", "cases": {}}
        ended = answer | {"reason": "this call has ended"}
        with self._lock:
            if self.over.is_set():
                return ended
            try:
                self._bring_over()
            except OSError as error:
                return answer | {"passed": False, "reason": f"the workspace cannot be read: {error}"}
            try:
                measured = self._studio.trial()
            except Cancelled:
                return ended
        if measured is None:
            return answer | {"reason": "the budget allows no further check"}
        if measured.status != "ok":
            return answer | {"passed": False if measured.status == "failed" else None, "reason": measured.reason}
        cases = {id: {"metrics": row.metrics, "feedback": row.feedback} for id, row in measured.cases.items()}
        feedback = cases.pop("")["feedback"] if "" in cases else measured.feedback
        return answer | {"passed": True, "metrics": measured.metrics, "feedback": feedback, "cases": cases}

    def end(self) -> None:
        """Leave the copy's present state in the workspace, for screening. It waits for a check in progress."""
        self.over.set()
        with self._lock:
            try:
                self._bring_over()
            finally:
                self._discard()

    def abandon(self) -> None:
        self.over.set()
        with self._lock:
            self._discard()

    def _discard(self) -> None:
        with suppress(OSError):  # its author may still be writing; it goes with the run's scratch folder
            remove(self._copy)

    def _bring_over(self) -> None:
        if self._copy.is_symlink() or not self._copy.is_dir():
            raise FileNotFoundError("the workspace itself was removed")
        _mirror(self._copy, self._workspace, spared=".git")


def _mirror(source: Path, target: Path, spared: str = "") -> None:
    """Make one folder equal to another. Links are copied and never followed; pipes and sockets are left out."""
    entries = {entry.name: entry for entry in os.scandir(source) if entry.name != spared}
    for name in {path.name for path in target.iterdir()} - entries.keys() - {spared}:
        remove(target / name)
    for name, entry in entries.items():
        new, old = source / name, target / name
        if entry.is_dir(follow_symlinks=False):
            if old.is_symlink() or not old.is_dir():
                remove(old)
                old.mkdir()
            _mirror(new, old)
        elif not (entry.is_file(follow_symlinks=False) and _same_file(new, old)):
            remove(old)
            if entry.is_symlink() or entry.is_file():
                shutil.copy(new, old, follow_symlinks=False)


def _same_file(new: Path, old: Path) -> bool:
    if not os.path.lexists(old) or new.lstat().st_mode != old.lstat().st_mode:
        return False
    with new.open("rb") as one, old.open("rb") as other:
        while (chunk := one.read(_CHUNK_BYTES)) == other.read(_CHUNK_BYTES):
            if not chunk:
                return True
    return False
