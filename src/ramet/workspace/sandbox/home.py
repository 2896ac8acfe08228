"""Giving each program a home folder that it can write to without changing the real one."""

import os
import shlex
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ramet.records.sandbox import Overlay, Policy, Sandbox
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.patterns import is_within
from ramet.workspace.processes import process
from ramet.workspace.processes.environment import DOWNLOAD_CACHES, inherited
from ramet.workspace.sandbox.access import rule_for
from ramet.workspace.sandbox.linked_home import (
    CACHE_FOLDERS,
    PACKAGE_FOLDERS,
    link_for_command,
    link_for_setup,
    moved_folders,
)

_PROBE_SECONDS = 60


@dataclass(frozen=True)
class Home:
    """The policy and the variables that give one program its home folder."""

    policy: Policy
    variables: Mapping[str, str] = field(default_factory=dict)

    def applied_to(self, env: Mapping[str, str], passed: Sequence[str]) -> dict[str, str]:
        """`env` with this home's variables. The user's own download caches and Maven options stay, if `passed`."""
        chosen = inherited(name for name in DOWNLOAD_CACHES if name in passed)
        if "MAVEN_OPTS" in env and "MAVEN_OPTS" in self.variables:
            chosen["MAVEN_OPTS"] = f"{self.variables['MAVEN_OPTS']} {env['MAVEN_OPTS']}"
        return {**env, **self.variables, **chosen}


class Homes:
    """Makes home folders: an overlay on the real one if that works, and otherwise a folder of links to it.

    What `setup` writes is kept for the later commands in its workspace, and for `setup` in the others of its pool. So
    nothing passes between seats and measurements. What any other program writes is discarded.
    """

    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self._sandbox = sandbox
        self._folder = fresh_folder(folder)
        self._real = Path(os.path.realpath(Path.home()))
        self._moved = moved_folders()
        places = [self._moved.get(name, self._real / name) for name in (PACKAGE_FOLDERS | CACHE_FOLDERS).values()]
        self._holds_all = all(Path(os.path.realpath(place)).is_relative_to(self._real) for place in places)
        self._lock = threading.Lock()
        self._overlay_works: dict[bool, bool] = {}
        """By whether the overlay keeps its changes, which needs more of the file system."""
        self._first_layer: dict[str, Path] = {}
        """By pool: what the first `setup` wrote in an overlay."""
        self._layers: dict[Path, list[Path]] = {}
        """By workspace: the overlay's layers that `setup` made."""
        self._linked: dict[Path, Path] = {}
        """By workspace: the folder of links that `setup` had as its home."""

    def for_command(self, policy: Policy, workspace: Path, spare: Path) -> Home:
        """A home that is discarded. It may be made at the path `spare`, which the caller must then remove."""
        if self._needs_none(policy):
            return Home(policy)
        linked = self._linked.get(workspace)
        if linked is None and self._can_overlay(policy, keeps=False):
            return self._overlaid(policy, Overlay(self._real, self._layers.get(workspace, ())))
        if linked:
            policy = replace(policy, readable={**policy.readable, linked: linked})
        remove(spare)
        link_for_command(linked or self._real, spare, policy, {} if linked else self._moved)
        return self._scratch(policy, spare, linked)

    def for_setup(self, policy: Policy, workspace: Path, pool: str, project: Path) -> Home:
        """A home that is kept. Call `keep` if `setup` succeeds."""
        if self._needs_none(policy):
            return Home(policy)
        if self._can_overlay(policy, keeps=False) and self._can_overlay(policy, keeps=True):
            layers = [self._first_layer[pool]] if pool in self._first_layer else []
            return self._overlaid(policy, Overlay(self._real, layers, self._new_changes()))
        linked = self._folder / pool
        with self._lock:
            if not linked.exists():
                link_for_setup(self._real, linked, policy, project)
        self._linked[workspace] = linked
        return self._scratch(policy, linked, linked)

    def keep(self, home: Home, workspace: Path, pool: str) -> None:
        overlay = home.policy.overlay
        if overlay and overlay.changes:
            self._layers[workspace] = [*overlay.layers, overlay.changes / "upper"]
            self._first_layer.setdefault(pool, overlay.changes / "upper")

    def _needs_none(self, policy: Policy) -> bool:
        return not self._sandbox.capabilities.confines_writes or rule_for(policy, self._real)[0] == "writable"

    def _can_overlay(self, policy: Policy, *, keeps: bool) -> bool:
        """Whether an overlay shows nothing that is hidden, covers the tools' folders, and works here."""
        if not self._sandbox.capabilities.remaps_paths or rule_for(policy, self._real)[0] == "hidden":
            return False
        if Path("/tmp").is_relative_to(self._real) or not self._holds_all:
            return False
        with self._lock:
            if keeps not in self._overlay_works:
                self._overlay_works[keeps] = self._probe(policy, keeps=keeps)
            return self._overlay_works[keeps]

    def _probe(self, policy: Policy, *, keeps: bool) -> bool:
        """Try an overlay. It fails with bubblewrap before 0.11, and if the home folder has a mount inside it."""
        overlay = Overlay(self._real, changes=self._new_changes() if keeps else None)
        write = ("/bin/sh", "-c", f": > {shlex.quote(str(self._real))}/.ramet-probe")
        argv = self._sandbox.wrap(write, replace(policy, overlay=overlay))
        return process.run(process.Command(argv, Path("/"), {"PATH": os.defpath}, timeout=_PROBE_SECONDS)).ok

    def _new_changes(self) -> Path:
        changes = Path(tempfile.mkdtemp(dir=self._folder))
        (changes / "upper").mkdir()
        (changes / "work").mkdir()
        return changes

    def _overlaid(self, policy: Policy, overlay: Overlay) -> Home:
        return Home(replace(policy, overlay=overlay), _home_variables(Path.home()))

    def _scratch(self, policy: Policy, home: Path, after_setup: Path | None) -> Home:
        variables = _home_variables(home)
        for variable, name in CACHE_FOLDERS.items():
            if name in self._moved:
                variables[variable] = str(home / name)
        for variable, name in PACKAGE_FOLDERS.items():
            if after_setup and (after_setup / name).exists():
                variables[variable] = str(after_setup / name)
            elif not is_within(name, self._moved) and (self._real / name).exists():
                variables[variable] = str(self._real / name)
        return Home(replace(policy, writable={**policy.writable, home: home}), variables)


def _home_variables(home: Path) -> dict[str, str]:
    variables = {"HOME": str(home)} | {variable: str(home / name) for variable, name in DOWNLOAD_CACHES.items()}
    if " " not in str(home):  # Java ignores HOME, and Maven splits its options at spaces
        variables["MAVEN_OPTS"] = f"-Duser.home={home}"
    return variables
