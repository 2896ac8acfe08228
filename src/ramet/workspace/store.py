"""A run's own git store.

It holds files exactly as they are on disk, with no filter or line-end conversion and none of the user's
history, so it depends on nothing in the user's repository. Private files have an object folder of their own,
which no seat's workspace refers to.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ramet.records.baseline import ABSENT, FileChange
from ramet.workspace.git import Git, terminated

Entry = tuple[str, str, str]
"""A path, its mode and its blob."""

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
_IDENTITY = {"NAME": "Ramet", "EMAIL": "ramet@localhost", "DATE": "2000-01-01T00:00:00Z"}
_GIT_SECONDS = 600


def parse_changes(fields: Sequence[str]) -> list[FileChange]:
    """The raw output of `git diff-tree -z`."""
    rows = zip(fields[::2], fields[1::2], strict=True)
    return [FileChange(path, *details[1:].split()[:4]) for details, path in rows]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.objects = folder / "objects"
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LC_ALL": "C",
            "GIT_DIR": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
        } | {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in _IDENTITY.items()}
        self.git = Git(folder, env, timeout=_GIT_SECONDS)
        self.private_git = self.git.using(GIT_OBJECT_DIRECTORY=folder / "private")

    def create(self, excludes: bytes) -> None:
        for name in ("objects", "refs", "info", "private/info"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "HEAD").write_text("ref: refs/heads/main\n")
        (self.folder / "config").write_text(_CONFIG)
        (self.folder / "info/attributes").write_text(_AS_ON_DISK)
        (self.folder / "info/exclude").write_bytes(excludes)
        (self.folder / "private/info/alternates").write_text("../objects\n")

    def add_files(self, top: Path, paths: Iterable[str], *, private: bool = False) -> str:
        """Store files from a folder and return their tree."""
        with self._scratch_index(private) as git:
            git.using(top, GIT_WORK_TREE=top)("update-index", "--add", "-z", "--stdin", stdin=terminated(paths))
            return git.line("write-tree")

    def add_blob(self, data: bytes) -> str:
        return self.git.line("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        return self.git.line("commit-tree", tree, *(f"-p{parent}" for parent in parents), "-m", message)

    def entries(self, tree: str) -> list[Entry]:
        rows = (row.partition("\t") for row in self.private_git.fields("ls-tree", "-r", "-z", tree))
        return [(path, details[:6], details[-40:]) for details, _, path in rows]

    def paths(self, tree: str) -> list[str]:
        return self.private_git.fields("ls-tree", "-r", "-z", "--name-only", tree)

    def amend(self, tree: str, entries: Iterable[Entry], *, private: bool = False) -> str:
        """The tree with these entries put in, or taken out where their mode is ABSENT."""
        ordered = sorted(entries, key=lambda entry: entry[1] != ABSENT)
        rows = terminated(f"{mode} {blob}\t{path}" for path, mode, blob in ordered)
        with self._scratch_index(private) as git:
            git("read-tree", tree)
            git("update-index", "-z", "--index-info", stdin=rows)
            return git.line("write-tree")

    def changes(self, old: str, new: str) -> list[FileChange]:
        return parse_changes(self.git.fields("diff-tree", "-r", "-z", "--no-renames", old, new))

    def patch(self, old: str, new: str, *paths: str, context: int = 3) -> bytes:
        return self.git("diff-tree", "-r", "-p", "--binary", f"-U{context}", "--no-renames", old, new, "--", *paths)

    def line_counts(self, old: str, new: str) -> list[tuple[str, int, int]]:
        """Each changed path with its added and removed lines; a binary file has none."""
        rows = (row.split("\t", 2) for row in self.git.fields("diff-tree", "-r", "-z", "--numstat", old, new))
        return [(path, int(plus.replace("-", "0")), int(minus.replace("-", "0"))) for plus, minus, path in rows]

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """The content of each blob; empty for the id of an absent file."""
        output = self.private_git("cat-file", "--batch", stdin="".join(f"{id}\n" for id in ids).encode())
        contents, position = [], 0
        for _ in ids:
            end = output.index(b"\n", position) + 1
            last = output[position:end].split()[-1]
            size = 0 if last == b"missing" else int(last)
            contents.append(output[end : end + size])
            position = end if last == b"missing" else end + size + 1
        return contents

    def sides(self, changes: Sequence[FileChange]) -> list[tuple[bytes, bytes]]:
        """Each file's content before and after."""
        contents = self.blobs([blob for change in changes for blob in (change.old_blob, change.new_blob)])
        return list(zip(contents[::2], contents[1::2], strict=True))

    def export(self, tree: str, folder: Path, paths: Iterable[str] | None = None) -> None:
        with self._scratch_index(private=True) as git:
            git = git.using(folder, GIT_WORK_TREE=folder)
            git("read-tree", tree)
            if paths is None:
                git("checkout-index", "--all", "--force")
            else:
                git("checkout-index", "--force", "-z", "--stdin", stdin=terminated(paths))

    @contextmanager
    def _scratch_index(self, private: bool) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="index-") as folder:
            yield (self.private_git if private else self.git).using(GIT_INDEX_FILE=Path(folder, "index"))
