"""The git repository in which a run stores its baseline and candidates.

It holds files exactly as they are on disk, with no filter or line-end conversion and none of the user's
history, so it depends on nothing in the user's repository. Private files have an object folder of their own,
which no seat's workspace refers to. Content is handed out only after its hash has been checked.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ramet.records.baseline import ABSENT, NESTED_REPOSITORY, Baseline, FileChange
from ramet.records.damage import StoreFault
from ramet.records.errors import SetupError
from ramet.workspace.git.command import Git, git_version, settings, terminated
from ramet.workspace.git.copy_objects import copy_known_files
from ramet.workspace.git.listings import TreeEntry, index_info, parse_changes
from ramet.workspace.git.object_ids import blob_id_of_file, object_id
from ramet.workspace.git.objects import Objects

_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tbare = false
\tcompression = 1
\tquotePath = false
\thooksPath = /dev/null
\tattributesFile = /dev/null
\texcludesFile = /dev/null
[gc]
\tauto = 0
"""
_AS_ON_DISK = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
_FIXED_SIGNATURE = {
    "GIT_AUTHOR_NAME": "Ramet",
    "GIT_AUTHOR_EMAIL": "ramet@localhost",
    "GIT_AUTHOR_DATE": "946684800 +0000",
    "GIT_COMMITTER_NAME": "Ramet",
    "GIT_COMMITTER_EMAIL": "ramet@localhost",
    "GIT_COMMITTER_DATE": "946684800 +0000",
}
_GIT_SECONDS = 600
_FEWEST_FILES_TO_PACK = 500
_FIRST_GIT_TO_MAKE_ONE_PACK = (2, 37)
_COMPARISONS_CACHED = 128
_FOLDER = "040000"
_NO_BLOB = "0" * 40
_EMPTY_TREE = object_id("tree", b"")


class Store:
    """The git repository that holds a run's baseline and candidates. Trees, blobs and commits are named by id."""

    def __init__(self, folder: Path, baseline: Baseline | None = None) -> None:
        """A running search passes `baseline`; code that reads a stored run does not.

        Without `baseline`, each diff first verifies the objects that it reads, since old files may be damaged.
        """
        self.folder = folder
        self._baseline = baseline
        self.objects = folder / "objects"
        self._private = folder / "private"
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LC_ALL": "C",
            "GIT_DIR": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            **_FIXED_SIGNATURE,
        }
        self.git = Git(folder, env, fault=StoreFault, timeout=_GIT_SECONDS)
        self.private_git = self.git.using(GIT_OBJECT_DIRECTORY=self._private)
        self.reader = Objects(self.private_git, self.objects, self._private)
        self._cached_compare = lru_cache(_COMPARISONS_CACHED)(self._compare)

    def create(self, excludes: bytes) -> None:
        """Make the empty repository. `excludes` are ignore rules for every workspace."""
        for name in ("objects", "refs", "info", "private/info"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "HEAD").write_text("ref: refs/heads/main\n")
        (self.folder / "config").write_text(_CONFIG)
        (self.folder / "info/attributes").write_text(_AS_ON_DISK)
        (self.folder / "info/exclude").write_bytes(excludes)
        (self.folder / "private/info/alternates").write_text("../objects\n")

    def add_files(self, top: Path, paths: Sequence[str], *, private: bool = False, source: Path | None = None) -> str:
        """Store files from a folder and return their tree. `source` is an object folder that may have many of them."""
        with self._scratch_index(private) as git:
            git = git.using(top, GIT_WORK_TREE=top)
            if source and len(paths) >= _FEWEST_FILES_TO_PACK:
                paths = copy_known_files(source, git, paths)
            if len(paths) >= _FEWEST_FILES_TO_PACK and git_version() >= _FIRST_GIT_TO_MAKE_ONE_PACK:
                git = replace(git, options=settings("core.bigFileThreshold=1"))  # git streams big files into a pack
            git("update-index", "--add", "-z", "--stdin", stdin=terminated(paths))
            return git.line("write-tree")

    def add_blob(self, data: bytes) -> str:
        """Store this content and return its id. A damaged copy of it is replaced."""
        self.reader.discard_if_damaged(object_id("blob", data))
        return self.git.line("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def commit(self, tree: str, parents: Sequence[str], message: str, *, private: bool = False) -> str:
        """Make a commit with a fixed author and date. A public commit with parents is fsynced, with its tree."""
        git = self.private_git if private else self.git
        arguments = [tree, "-m", message]
        for parent in dict.fromkeys(parents):
            arguments += ["-p", parent]
        try:
            commit = git.line("commit-tree", *arguments)
        except StoreFault:
            self.reader.verify([tree, *parents])  # name the damage, if that is the cause
            raise
        if parents and not private:
            self.sync(tree, without=parents[0])
            self.reader.sync([commit])
        return commit

    def sync(self, tree: str, without: str) -> None:
        """Fsync the objects of `tree` that are not in the tree `without`, which must be on disk already."""
        if not self.reader.is_synced(tree):
            self.reader.sync([tree, *_new_objects(self._differences(without, tree))])

    def verify(self, tree: str, without: str = _EMPTY_TREE) -> None:
        """Raise StateDamaged if an object of `tree` is missing or corrupt. Skips those shared with `without`."""
        differences = self._compare(without, tree)
        self.reader.verify([*_trees_compared(without, tree, differences), *_new_objects(differences)])

    def entries(self, tree: str) -> list[TreeEntry]:
        """Every file of a tree."""
        entries = []
        for row in self.private_git.fields("ls-tree", "-r", "-z", tree):
            details, _, path = row.partition("\t")
            mode, _, blob = details.split()
            entries.append((path, mode, blob))
        return entries

    def paths(self, tree: str) -> list[str]:
        return self.private_git.fields("ls-tree", "-r", "-z", "--name-only", tree)

    def amend(self, tree: str, entries: Iterable[TreeEntry], *, private: bool = False) -> str:
        """Return a copy of `tree` with these entries added or replaced. An entry with mode ABSENT is removed."""
        removals_first = sorted(entries, key=lambda entry: entry[1] != ABSENT)
        with self._scratch_index(private) as git:
            git("read-tree", tree)
            git("update-index", "-z", "--index-info", stdin=index_info(removals_first))
            return git.line("write-tree")

    def changes(self, old: str, new: str) -> list[FileChange]:
        """The files that differ between two trees. A rename is a deletion and an addition."""
        self._verify_unless_live(old, new)
        return [change for change in self._differences(old, new) if _FOLDER not in (change.old_mode, change.new_mode)]

    def since_baseline(self, tree: str) -> list[FileChange]:
        """The files in which a tree differs from the baseline that was passed to the constructor."""
        assert self._baseline
        return self.changes(self._baseline.tree, tree)

    def patch(self, old: str, new: str, *paths: str, context: int = 3) -> bytes:
        """The diff between two trees, limited to `paths` if any are given."""
        self._verify_unless_live(old, new)
        return self.git("diff-tree", "-r", "-p", "--binary", f"-U{context}", "--no-renames", old, new, "--", *paths)

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """The content of each blob; empty for the id of an absent file."""
        contents = self.reader.read(id for id in ids if id != _NO_BLOB)
        return [contents.get(id, b"") for id in ids]

    def sides(self, changes: Sequence[FileChange]) -> list[tuple[bytes, bytes]]:
        """Each changed file's content, before and after."""
        contents = self.blobs([blob for change in changes for blob in (change.old_blob, change.new_blob)])
        return list(zip(contents[::2], contents[1::2], strict=True))

    def export(self, tree: str, folder: Path, paths: Iterable[str] | None = None) -> None:
        """Write a tree's files into a scratch folder, and check what was written. On an error, discard the folder."""
        self.reader.verify(_trees_compared(_EMPTY_TREE, tree, self._compare(_EMPTY_TREE, tree)))
        entries = self.entries(tree)
        if paths is not None:
            wanted = set(paths)
            entries = [entry for entry in entries if entry[0] in wanted]
        with self._scratch_index(private=True) as git:
            git = git.using(folder, GIT_WORK_TREE=folder)
            git("read-tree", tree)
            names = terminated(path for path, _, _ in entries)
            written = git.attempt("checkout-index", "--force", "-z", "--stdin", stdin=names)
        if not written.ok:
            self.reader.verify(blob for _, _, blob in entries)
            raise SetupError(
                f"The files could not be written: {written.tail(300)}", f"Make room on the disk that holds {folder}."
            )
        for path, _, blob in entries:
            if blob_id_of_file(folder / path) != blob:
                raise self.reader.damage(f"its copy of {path}")

    def _verify_unless_live(self, old: str, new: str) -> None:
        if self._baseline is None:
            self.verify(new, without=old)
            self.verify(old, without=new)

    def _differences(self, old: str, new: str) -> list[FileChange]:
        """Like `_compare`, but cached, since each step of a ticket asks about the same few trees."""
        if self._baseline and old == self._baseline.commit:
            old = self._baseline.tree
        if old == new:
            return []
        return self._cached_compare(old, new)

    def _compare(self, old: str, new: str) -> list[FileChange]:
        """The files and the folders that differ between two trees."""
        output = self.reader.ask("diff-tree", "-r", "-t", "-z", "--no-renames", old, new)
        return parse_changes(os.fsdecode(output).split("\0")[:-1])

    @contextmanager
    def _scratch_index(self, private: bool) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="index-") as folder:
            yield (self.private_git if private else self.git).using(GIT_INDEX_FILE=Path(folder, "index"))


def _new_objects(differences: Sequence[FileChange]) -> list[str]:
    """The ids of the blobs and subtrees on the new side of a comparison."""
    return [change.new_blob for change in differences if change.new_mode not in (ABSENT, NESTED_REPOSITORY)]


def _trees_compared(old: str, new: str, differences: Sequence[FileChange]) -> list[str]:
    """The objects that git read in order to compare two trees or commits. It does not check their hashes."""
    names = [old, new, f"{old}^{{tree}}", f"{new}^{{tree}}"]
    names += [change.old_blob for change in differences if change.old_mode == _FOLDER]
    names += [change.new_blob for change in differences if change.new_mode == _FOLDER]
    return names
