"""Running a command as on stock Ubuntu 24.04 or in Docker: as an ordinary user, who can make no user namespace.

Only that command and its children are affected.
"""

import os
import stat
import sys
from pathlib import Path

from ramet.config.model import SandboxSettings
from ramet.workspace.sandbox.registry import choose_sandbox
from support.project import has_sandbox

NOBODY = 65534


def without_user_namespaces():
    """The words to put before a command. None are needed where bubblewrap cannot run anyway."""
    if not has_sandbox():
        return []
    switched_off = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    if os.geteuid() != 0:
        return switched_off
    # Python or this checkout may lie in root's home. `nobody` gets a view in which that holds nothing else.
    needed = sorted({Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), Path(__file__).resolve().parents[2]})
    closed = {folder for path in needed for folder in path.parents if not folder.stat().st_mode & stat.S_IXOTH}
    view = ["bwrap", "--dev-bind", "/", "/"]
    for folder in sorted(closed):
        view += ["--tmpfs", str(folder)]
    for path in needed:
        for folder in reversed(path.parents):
            if closed.intersection(folder.parents):
                view += ["--dir", str(folder)]
        view += ["--ro-bind", str(path), str(path)]
    return [*view, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *switched_off]


def add_landlock_option(parser):
    help = "run as an unprivileged user with user namespaces switched off, so that Ramet falls back on Landlock"
    parser.add_argument("--landlock", action="store_true", help=help)


def conditions(landlock):
    """The user and the back end that a benchmark has. For Landlock, it first starts itself again without namespaces."""
    if landlock and (prefix := without_user_namespaces()):
        os.execvp(prefix[0], [*prefix, sys.executable, *sys.argv])
    backend = choose_sandbox(SandboxSettings()).name
    if landlock and backend != "landlock":
        sys.exit("Landlock does not work here.")
    return {"uid": os.geteuid(), "backend": backend}
