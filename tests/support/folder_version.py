"""A version of a project in a plain folder, for testing the `behaviour` package without a run."""

import os
import sys
import tempfile
import textwrap
from pathlib import Path

from ramet import workspace
from ramet.behaviour.program import Execution
from ramet.workspace.files import walk_files, write_files
from ramet.workspace.processes import process


class FolderVersion:
    def __init__(self, folder, files):
        self.folder = folder
        self.launches = 0
        write_files(folder, {name: textwrap.dedent(text).encode() for name, text in files.items()})

    def run(self, invocation):
        self.launches += 1
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as name:
            exchange = Path(name)
            write_files(exchange, invocation.files)
            path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath])
            env = {"PATH": path, "HOME": str(self.folder.parent), "RAMET_EXCHANGE": name, **invocation.variables}
            if invocation.python_hook:
                env["PYTHONPATH"] = str(Path(workspace.__file__).parent / "runtime" / "startup")
            command = process.Command(
                ["/bin/sh", "-c", invocation.command], self.folder, env, timeout=invocation.timeout
            )
            finished = process.run(command)
            left = {str(file.relative_to(exchange)): file.read_bytes() for file in walk_files(exchange)}
        return Execution(finished, left)
