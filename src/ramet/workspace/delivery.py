"""Handing a result to the user: as a branch, or into the working tree."""

import os
import stat
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ramet.records.baseline import ABSENT, EXECUTABLE, LINK, NESTED_REPOSITORY, REGULAR, Baseline
from ramet.records.errors import SetupError
from ramet.workspace.git import Git, terminated
from ramet.workspace.merge import Version, merge_file
from ramet.workspace.patterns import is_within
from ramet.workspace.repository import Repository
from ramet.workspace.store import Store

_UNCOMMITTED = """\
Uncommitted work at the start of the Ramet run

This is not Ramet's change. It was in the working tree when the run began,
and is part of the baseline that the next commit was measured against.
"""


def commit_result(repository: Repository, store: Store, baseline: Baseline, tree: str, message: str) -> str:
    """Write the result into the user's repository, through the user's own filters. No ref changes."""
    changed = {change.path for change in store.changes(baseline.tree, tree)}
    parent = baseline.head and repository.resolve(baseline.head)
    uncommitted = {*baseline.modified, *changed.intersection(baseline.untracked)}
    if baseline.head and not parent:  # rebased away and collected, so the baseline is laid over today's HEAD
        parent = repository.resolve("HEAD")
        uncommitted |= set(store.paths(baseline.tree)).difference(baseline.untracked)
        uncommitted |= set(repository.git.fields("ls-tree", "-r", "-z", "--name-only", parent) if parent else ())
    left_alone = (*baseline.submodules, *baseline.mounts, *baseline.config_files)
    start = baseline.tree
    if baseline.private_tree:
        start = store.amend(start, store.entries(baseline.private_tree), private=True)
    with tempfile.TemporaryDirectory() as scratch:
        git_folder = repository.git.line("rev-parse", "--absolute-git-dir")
        git = _with_identity(repository.git).using(GIT_DIR=git_folder, GIT_INDEX_FILE=Path(scratch, "index"))
        git("read-tree", parent or "--empty")
        before = git.line("write-tree")
        paths = {path for path in uncommitted if not is_within(path, left_alone)}
        if (base := _stage(git, store, start, paths, Path(scratch, "baseline"))) != before:
            parent = _commit(git, base, parent, _UNCOMMITTED)
        return _commit(git, _stage(git, store, tree, changed, Path(scratch, "result")), parent, message)


def _stage(git: Git, store: Store, tree: str, paths: Collection[str], folder: Path) -> str:
    folder.mkdir()
    present = set(store.paths(tree)).intersection(paths)
    store.export(tree, folder, present)
    git = git.using(folder, GIT_WORK_TREE=folder)
    git("update-index", "--force-remove", "-z", "--stdin", stdin=terminated(set(paths) - present))
    git("update-index", "--add", "--replace", "-z", "--stdin", stdin=terminated(present))
    return git.line("write-tree")


def _commit(git: Git, tree: str, parent: str | None, message: str) -> str:
    text = message.replace("\0", "").encode(errors="replace")
    return git.line("commit-tree", "--no-gpg-sign", tree, *(["-p", parent] if parent else []), stdin=text)


def _with_identity(git: Git) -> Git:
    if git.maybe("config", "user.name") and git.maybe("config", "user.email"):
        return git
    ramet = {"NAME": "Ramet", "EMAIL": "ramet@localhost"}
    return git.using(None, **{f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in ramet.items()})


def point_branch(repository: Repository, name: str, commit: str, ours: Collection[str]) -> str:
    """Point a branch at the commit and return its name, which gets a suffix if the user has made it theirs."""
    in_use = repository.git.line("worktree", "list", "--porcelain").splitlines()
    branch, number = name, 1
    while (current := repository.resolve(f"refs/heads/{branch}")) != commit:
        if current is None or (current in ours and f"branch refs/heads/{branch}" not in in_use):
            repository.git("update-ref", "-m", "ramet: result", f"refs/heads/{branch}", commit, current or "")
            break
        number += 1
        branch = f"{name}-{number}"
    return branch


def apply_to_working_tree(top: Path, store: Store, base: str, tree: str) -> list[str]:
    """Merge a tree's changes into the user's files, all or none. Returns the paths that changed."""
    changes = store.changes(base, tree)
    leaving = {change.path for change in changes if change.deleted}
    plan: dict[str, Version] = {}
    conflicts = []
    for change, (old, new) in zip(changes, store.sides(changes), strict=True):
        ours = _working_version(top, change.path, leaving)
        merged = merge_file(store, Version(change.old_mode, old), ours, Version(change.new_mode, new))
        if merged is None:
            conflicts.append(change.path)
        elif merged != ours:
            plan[change.path] = merged
    if conflicts:
        raise SetupError(
            f"The result conflicts with your changes to {', '.join(conflicts)}. Nothing was changed.",
            "Set those changes aside and apply again, or merge by hand from `ramet diff`.",
        )
    for path in sorted(plan, key=lambda path: plan[path].mode != ABSENT):
        _write(top / path, plan[path])
    return list(plan)


def _working_version(top: Path, path: str, leaving: Collection[str]) -> Version:
    obstacle = Version(NESTED_REPOSITORY)
    for parent in reversed(Path(path).parents[:-1]):
        if (top / parent).is_symlink() or (top / parent).is_file():
            return Version(ABSENT) if parent.as_posix() in leaving else obstacle
    file = top / path
    if file.is_symlink():
        return Version(LINK, os.fsencode(file.readlink()))
    if file.is_file():
        return Version(EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else REGULAR, file.read_bytes())
    return obstacle if file.exists() else Version(ABSENT)


def _write(file: Path, version: Version) -> None:
    if version.mode == ABSENT:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.ramet")
    if version.mode == LINK:
        draft.symlink_to(os.fsdecode(version.content))
    else:
        draft.write_bytes(version.content)
        mode = stat.S_IMODE((file if file.is_file() else draft).stat().st_mode)
        draft.chmod(mode | (mode & 0o444) >> 2 if version.mode == EXECUTABLE else mode & ~0o111)
    draft.replace(file)
