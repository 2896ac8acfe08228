"""The ways in which a command gets its home folder, for tests that must hold with each."""

import os
import shutil

import pytest

from ramet.workspace.sandbox.registry import BACKENDS
from support.project import has_sandbox

_STAND_INS = {
    "old bubblewrap": 'for word; do [ "$word" = --overlay-src ] && exit 1; done; exec {} "$@"',
    "landlock": "echo 'bwrap: Creating new namespace failed' >&2; exit 1",
}


def use_home(project, kind):
    """Put a `bwrap` on the project's PATH that leads to this kind of home. Returns the `[sandbox]` table for it."""
    backend = "landlock" if kind == "landlock" else "bubblewrap"
    if BACKENDS[backend]().why_unavailable() or (backend == "bubblewrap" and not has_sandbox()):
        pytest.skip(f"{backend} cannot run here")
    if kind in _STAND_INS:
        put(project.folder, {"bin/bwrap": "#!/bin/sh\n" + _STAND_INS[kind].format(shutil.which("bwrap"))})
        (project.folder / "bin/bwrap").chmod(0o755)
        project.env["PATH"] = f"{project.folder}/bin{os.pathsep}{project.env['PATH']}"
    return {"mode": "on", "backend": backend}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
