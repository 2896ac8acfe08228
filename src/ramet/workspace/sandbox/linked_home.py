"""Making a scratch home folder out of links to the real one, for sandboxes that have no overlay.

What a link leads to is as read-only, or as hidden, as it is by its own path. New files can be made beside the links.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ramet.records.sandbox import Policy
from ramet.workspace.patterns import parents_of
from ramet.workspace.sandbox.access import rule_for

PACKAGE_FOLDERS = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod"}
"""Folders that must keep one path from command to command, or all that was compiled from them would be stale."""
CACHE_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "HF_HOME": ".cache/huggingface",
    "HF_HUB_CACHE": ".cache/huggingface/hub",
    "HF_DATASETS_CACHE": ".cache/huggingface/datasets",
}
_LOGINS = (
    *(".cargo/credentials", ".cargo/credentials.toml"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens"),
)

_ALWAYS_OPENED = (
    *(".cache", ".config", ".local", ".local/share", ".local/state"),
    *(".cache/huggingface", ".cache/huggingface/hub"),
    *(".cache/huggingface/datasets" + "/*" * depth for depth in range(5)),
)
"""The folders that are made anew, with a link for each entry."""
_OPENED_FOR_SETUP = {
    "Cargo.toml": (".cargo", ".cargo/bin", ".cargo/.*-cache*", ".cargo/registry**", ".cargo/git**"),
    "go.mod": ("go", "go/bin", "go/pkg", "go/pkg/mod**", "go/pkg/sumdb**"),
    "pom.xml": (".m2", ".m2/repository**", ".m2/wrapper", ".m2/wrapper/dists"),
    "package.json": (".npm", ".npm/_cacache**"),
}
"""What `setup` downloads into, by the file that shows a project to use it. Files that match are copied."""
_NEVER_REWRITTEN = (
    *(".cargo/registry/cache/*/*", ".cargo/registry/src/*/*", ".cargo/git/checkouts/*/*", "**.pack"),
    *("go/pkg/mod/**@v?*", "**.zip", "**.jar", ".npm/_cacache/content-v2/*/*/*/*"),
    ".cache/huggingface/datasets/downloads",
)
"""The large parts of those folders. They are only read, so a link is enough."""
_LEFT_OUT = (
    *(".npm", ".npm/_logs", ".npm/_npx", ".cache/pip", "go/pkg/mod/cache/vcs", "go/pkg/mod/cache/**lock"),
    *(".cache/huggingface/**.lock", ".cache/huggingface/hub/.locks", ".cache/huggingface/xet"),
    ".cache/huggingface/modules",
)
"""What tools must be able to write, and can do without finding."""


def moved_folders() -> dict[str, Path]:
    """The folders that the user's variables have moved, by their usual path in the home folder."""
    found = {}
    for variable, usual in (PACKAGE_FOLDERS | CACHE_FOLDERS).items():
        first = os.environ.get(variable, "").partition(os.pathsep)[0]  # GOPATH is a list
        if first.startswith("/"):
            found[usual] = Path(first)
    return found


def moved_logins() -> list[Path]:
    """The logins of Cargo and Hugging Face, where the user's variables have put them."""
    moved = moved_folders()
    logins = []
    for login in map(Path, _LOGINS):
        for folder in login.parents:
            if str(folder) in moved:
                logins.append(moved[str(folder)] / login.relative_to(folder))
    return logins


def hugging_face_token() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HF_HOME") or cache / "huggingface", "token")


def link_for_command(source: Path, home: Path, policy: Policy, moved: Mapping[str, Path]) -> None:
    """Make `home` for one command, from the real home folder or from the one that `setup` filled."""
    _Linker(policy, moved, _ALWAYS, for_setup=False).fill(source, home, "")


def link_for_setup(source: Path, home: Path, policy: Policy, project: Path) -> None:
    """Make `home` so that the package managers of this project can add to what the user has downloaded."""
    opened = list(_ALWAYS_OPENED)
    for marker, folders in _OPENED_FOR_SETUP.items():
        if (project / marker).exists() or any(project.glob(f"*/{marker}")):
            opened += folders
    _Linker(policy, moved_folders(), _compile(opened), for_setup=True).fill(source, home, "")


def _compile(globs: Iterable[str]) -> re.Pattern[str]:
    """`*` matches within one name, and `**` across names."""
    escaped = "|".join(map(re.escape, globs))
    return re.compile(escaped.replace(r"\*\*", ".*").replace(r"\*", "[^/]*").replace(r"\?", "[^/]"))


_ALWAYS = _compile(_ALWAYS_OPENED)
_LINKED = _compile(_NEVER_REWRITTEN)
_SKIPPED = _compile(_LEFT_OUT)


@dataclass(frozen=True)
class _Linker:
    """Fills one home folder. A `name` is a path relative to that folder."""

    policy: Policy
    moved: Mapping[str, Path]
    opened: re.Pattern[str]
    for_setup: bool

    def fill(self, source: Path, target: Path, name: str) -> None:
        target.mkdir()
        prefix = f"{name}/" if name else ""
        above_moved = parents_of(self.moved) - {""}
        entries = {}
        if rule_for(self.policy, source)[0] != "hidden":
            with suppress(OSError):
                entries = {prefix + path.name: path for path in source.iterdir()}
        for inner in (*above_moved, *self.moved):
            parent, _, last = inner.rpartition("/")
            if parent == name:
                entries[inner] = self.moved.get(inner, source / last)
        for inner, path in entries.items():
            self._add(path, target / inner.removeprefix(prefix), inner, holds_moved=inner in above_moved)

    def _add(self, source: Path, target: Path, name: str, *, holds_moved: bool) -> None:
        is_opened = holds_moved or (self.opened.fullmatch(name) and not _LINKED.fullmatch(name))
        is_skipped = _SKIPPED.fullmatch(name)
        if not (is_opened or is_skipped) or rule_for(self.policy, source)[0] != "readable":
            target.symlink_to(source)
        elif is_opened and not (os.access(source, os.F_OK) and source.is_file()):
            self.fill(source, target, name)
        elif is_skipped:
            return
        elif self.for_setup and not name.startswith(".cache/") and os.access(source, os.R_OK):
            shutil.copyfile(source, target)
        else:
            target.symlink_to(source)
