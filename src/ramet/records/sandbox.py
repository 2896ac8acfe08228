"""The interface of a sandbox back end, which limits what a program can reach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class Capabilities:
    """What a sandbox enforces. Ramet probes each one that a back end claims, and relies only on those that hold."""

    confines_writes: bool = False
    """A program can change files only under `Policy.writable`, and perhaps in /tmp and /dev/shm: see `shares_tmp`."""
    hides_files: bool = False
    """A program cannot read the files under `Policy.hidden`."""
    blocks_network: bool = False
    """A program has no network unless `Policy.network` is set."""
    remaps_paths: bool = False
    """A file or folder can be mounted at another path. Ramet then mounts the workspace at the checkout's path."""
    private_tmp: bool = False
    """A program sees `Policy.tmp` at /tmp."""
    isolates_processes: bool = False
    """A program cannot signal a process outside the sandbox, such as its supervisor."""

    @property
    def restricts_files(self) -> bool:
        """Whether some of the user's files cannot be read, or cannot be written."""
        return self.confines_writes or self.hides_files

    @property
    def shares_tmp(self) -> bool:
        """Whether writes are confined, but may still reach the machine's own /tmp and /dev/shm."""
        return self.confines_writes and not self.private_tmp


@dataclass(frozen=True)
class Overlay:
    """A folder that a program may write in without changing it."""

    folder: Path
    layers: Sequence[Path] = ()
    """Folders whose files are shown over those of `folder`, the last one on top."""
    changes: Path | None = None
    """A folder with empty subfolders `upper`, which receives what is written, and `work`. None discards it."""


@dataclass(frozen=True)
class Policy:
    """What one program may reach. All paths that are not listed are read-only.

    Each mapping goes from the path that the program sees to the real path. The two name the same file unless the
    sandbox has `remaps_paths`. Where one listed path lies inside another, the rule for the deeper path wins. For the
    same path, writable wins over readable, and readable over hidden. Readable and hidden paths need not exist.
    """

    cwd: Path
    """The folder in which the program starts, as the program sees it."""
    tmp: Path
    """The real path of the program's temporary folder."""
    network: bool
    writable: Mapping[Path, Path] = field(default_factory=dict)
    readable: Mapping[Path, Path] = field(default_factory=dict)
    hidden: Mapping[Path, Path] = field(default_factory=dict)
    overlay: Overlay | None = None
    """A back end may ignore this. Ramet tries it once, and gives programs a scratch home folder if it does not work."""


@runtime_checkable
class Sandbox(Protocol):
    """A way to contain programs. It is built with no arguments, and is pickled for workers on other machines.

    It may also have `limits`: clauses that tell the user at launch what it does not stop. `sandbox.backend` names it by
    its import path, or by an entry point in the group `ramet.sandboxes`. On a cluster, install it on every node.
    """

    @property
    def name(self) -> str:
        """The back end's name, for messages."""

    @property
    def capabilities(self) -> Capabilities:
        """What the back end enforces on this machine."""

    def why_unavailable(self) -> str | None:
        """Why the back end cannot run here, as a clause such as "bubblewrap is not installed". None if it can."""

    def wrap(self, argv: Sequence[str], policy: Policy) -> Sequence[str]:
        """Return a command that runs `argv` under `policy`, passing on its variables, streams and exit status.

        Ramet starts the command in the real folder behind `policy.cwd`.
        """
