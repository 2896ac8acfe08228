"""A program's temporary folder, under a name that is short enough for the sockets that are made in it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LONGEST = 56
"""A socket's path may have 104 bytes on macOS, and programs add a folder and a name to TMPDIR."""


def tmp_beside(scratch: Path) -> Path:
    return scratch.with_name(scratch.name + ".tmp")


def short_name(tmp: Path) -> Path:
    return Path("/tmp", "ramet-" + hashlib.sha256(os.fsencode(tmp)).hexdigest()[:16])


@contextmanager
def shortened(tmp: Path) -> Iterator[Path]:
    """Yield `tmp`, or a link to it in /tmp if its path is long. The files stay on the disk that the user chose."""
    if len(os.fsencode(tmp)) <= _LONGEST:
        yield tmp
        return
    link = short_name(tmp)
    try:
        link.unlink(missing_ok=True)  # a killed run may have left it
        link.symlink_to(tmp)
    except OSError:
        yield tmp
        return
    try:
        yield link
    finally:
        with suppress(OSError):
            link.unlink()
