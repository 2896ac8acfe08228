"""Handing what Cargo built for the baseline to other workspaces, so that each dependency is compiled once."""

import os
import shutil
import threading
from pathlib import Path

from ramet.workspace.files import fresh_folder
from ramet.workspace.patterns import is_within
from ramet.workspace.pools.build_outputs import BuildOutput, Outputs

_MARKER = "/.rustc_info.json"
"""Cargo writes this in its target folder. Other tools' folders, such as CMake's, do not work at another path."""


class CargoOutputs:
    """The target folders of the first baseline that was built in a pool."""

    def __init__(self, backups: Path) -> None:
        self._backups = backups
        self._files: dict[str, Path | None] = {}
        self._lock = threading.Lock()

    def offer(self, outputs: Outputs) -> None:
        targets = [path.removesuffix(_MARKER) for path in outputs if path.endswith(_MARKER)]
        with self._lock:
            if self._files or not targets:
                return
            fresh_folder(self._backups)
            for path, output in outputs.items():
                if is_within(path, targets):
                    self._files[path] = output.backup and self._link_to(output.backup)

    def copy(self) -> Outputs:
        with self._lock:
            return {path: BuildOutput(backup) for path, backup in self._files.items()}

    def _link_to(self, backup: Path) -> Path:
        """A second name for the backup, which outlives its workspace."""
        link = self._backups / backup.name
        try:
            os.link(backup, link, follow_symlinks=False)
        except OSError:  # not every file system has hard links
            shutil.copy2(backup, link, follow_symlinks=False)
        return link
