"""Where scratch folders lie: side by side in one folder of the user's, which a sandbox hides as a whole.

They can hold private files, so a program must reach neither a stopped run's, nor a dimension's, nor another worker's.
"""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from ramet.records.errors import SetupError
from ramet.workspace.files import remove
from ramet.workspace.sandbox.path_rules import OTHER_TMP


def scratch_root(temporary: Path) -> Path:
    """The folder that holds this user's scratch folders in a temporary folder."""
    return temporary / f"ramet-{os.getuid()}"


def make_scratch(temporary: Path) -> Path:
    root = scratch_root(temporary)
    while True:
        root.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileNotFoundError):  # another run has just ended, and removed the root
            found = root.lstat()
            if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
                raise SetupError(f"{root} belongs to someone else.", "Set TMPDIR to a folder in your home.")
            return Path(tempfile.mkdtemp(prefix="", dir=root))


def remove_scratch(folder: Path) -> None:
    remove(folder)
    # The root in /var/tmp stays: all runs hide it, and bubblewrap fails on a path that vanishes as it starts.
    if _has_root(folder) and folder.parent != _other_root():
        with suppress(OSError):
            folder.parent.rmdir()


def roots_to_hide(scratch: Path) -> list[Path]:
    """The roots in which a program with this scratch folder could find another. Earlier releases made no root."""
    return [scratch.parent, _other_root()] if _has_root(scratch) else [_other_root()]


def _has_root(folder: Path) -> bool:
    return folder.parent == scratch_root(folder.parent.parent)


def _other_root() -> Path:
    return scratch_root(Path(OTHER_TMP).resolve())
