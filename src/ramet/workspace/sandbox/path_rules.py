"""A policy as rules on real paths, for back ends that cannot mount anything."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Literal

from ramet.records.sandbox import Capabilities, Policy

Access = Literal["hidden", "readable", "writable", "shared"]
"""`shared` is writable too, but belongs to the machine, so the sockets in it are not the program's."""

SHARED_FOLDERS = ("/tmp", "/dev/shm")
"""Many programs write here whatever TMPDIR says, and without mounts they cannot be given folders of their own."""
OTHER_TMP = "/var/tmp"


def path_rules(policy: Policy) -> dict[Path, Access]:
    """The access to each existing path of the policy and to the shared folders, with parents before their children."""
    rules: dict[Path, Access] = {}
    rules |= dict.fromkeys(_existing(*policy.hidden.values()), "hidden")
    rules |= dict.fromkeys(_existing(*policy.readable.values()), "readable")
    # Landlock cannot open a folder for new files and keep a part of it closed.
    protected = [*rules, *_existing(sys.prefix, sys.base_prefix, __file__)]
    for folder in _existing(*SHARED_FOLDERS):
        if not any(path.is_relative_to(folder) for path in protected):
            rules[folder] = "shared"
    rules |= dict.fromkeys(_existing(*policy.writable.values()), "writable")
    return dict(sorted(rules.items()))


def temporary_folder(sandbox: Capabilities, top: Path) -> Path:
    """Where to keep files that programs must not reach. In a shared folder they would close that folder to programs."""
    usual = Path(tempfile.gettempdir()).resolve()
    for folder in _existing(*SHARED_FOLDERS):
        would_close = usual.is_relative_to(folder) and not top.is_relative_to(folder)
        if sandbox.shares_tmp and would_close and os.access(OTHER_TMP, os.W_OK):
            return Path(OTHER_TMP).resolve()
    return usual


def _existing(*paths: Path | str) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.access(path, os.F_OK)]
