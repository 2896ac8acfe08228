"""The user's repository, which Ramet reads without changing its index, files or settings."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from ramet.records.baseline import NESTED_REPOSITORY
from ramet.records.errors import SetupError
from ramet.workspace.git.command import Git, require_recent_git, settings
from ramet.workspace.git.listings import TreeEntry

_PASSED = ("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "TZ", "EMAIL")
_PASSED_PREFIXES = ("GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_")
_NO_SIDE_EFFECTS = settings(
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",  # before 2.36, git would take "false" for a program to run
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "i18n.commitEncoding=UTF-8",
    "diff.autoRefreshIndex=false",
)
_MARKS = {"S": "skip-worktree", "s": "skip-worktree", "h": "assume-unchanged"}
"""The index flags that hide a file's edits from `git status`, by their tag in `git ls-files -v`."""


@dataclass
class Listing:
    """The files that git shows in a working tree, with those of its submodules."""

    tracked: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    empty_submodules: list[str] = field(default_factory=list)
    index: list[TreeEntry] = field(default_factory=list)
    """The files in the repository's own index, without those of its submodules."""
    marks: dict[str, str] = field(default_factory=dict)
    """"skip-worktree" or "assume-unchanged", for each file that has one of those index flags."""


class Repository:
    """The user's repository. `top` is the root of its working tree."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.git = _user_git(top)

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        """The repository that contains a folder."""
        require_recent_git()
        found = _user_git(folder).attempt("rev-parse", "--show-toplevel")
        if found.ok:
            return cls(Path(os.fsdecode(found.stdout).rstrip("\n")).resolve())
        if b"not a git repository" in found.stderr:
            raise SetupError(
                f"{folder} is not in a git repository.", "Change to your repository, or run `git init` here."
            )
        raise SetupError(f"git cannot use {folder}: {found.tail()}", "Put that right; Ramet needs a working tree.")

    def resolve(self, revision: str) -> str | None:
        """The id of the commit that a revision names, or None."""
        return self.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def listing(self) -> Listing:
        found = Listing(untracked=self.git.fields("ls-files", "-z", "--others", "--exclude-standard"))
        for row in self.git.fields("ls-files", "-z", "-v", "--stage"):
            details, _, path = row.partition("\t")
            tag, mode, blob, stage = details.split()
            if stage != "0":
                raise SetupError(f"{path} has an unresolved merge conflict.", "Finish or abort the merge first.")
            if mode != NESTED_REPOSITORY:
                found.tracked.append(path)
                found.index.append((path, mode, blob))
                if tag in _MARKS:
                    found.marks[path] = _MARKS[tag]
            elif (self.top / path / ".git").exists():
                inner = Repository(self.top / path).listing()
                found.submodules.append(path)
                found.tracked += [f"{path}/{name}" for name in inner.tracked + inner.untracked]
                found.empty_submodules += [f"{path}/{name}" for name in inner.empty_submodules]
            else:
                found.empty_submodules.append(path)
        return found

    def modified(self) -> list[str]:
        """Tracked paths whose staged or working content is not HEAD's."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
        return [row[3:] for row in self.git.fields("status", *options)]

    def is_sparse(self) -> bool:
        return replace(self.git, options=()).maybe("config", "--bool", "core.sparseCheckout") == "true"

    def own_excludes(self) -> bytes:
        """The user's ignore rules outside the tree: the global file and `info/exclude`."""
        default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        files = (
            self.top / (self.git.maybe("config", "--path", "core.excludesFile") or default),
            self.top / self.git.line("rev-parse", "--git-path", "info/exclude"),
        )
        return b"\n".join(file.read_bytes() for file in files if file.is_file())

    def objects(self) -> Path:
        return self.top / self.git.line("rev-parse", "--git-path", "objects")

    def other_homes(self) -> list[Path]:
        """The repository's other worktrees and its git folder, where those lie outside `top`."""
        rows = self.git.line("worktree", "list", "--porcelain").splitlines()
        folders = [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")]
        folders.append(self.git.line("rev-parse", "--git-common-dir"))
        resolved = [(self.top / folder).resolve() for folder in folders]
        return [folder for folder in resolved if not folder.is_relative_to(self.top)]


def _user_git(folder: Path) -> Git:
    """A Git that uses the user's settings, except those that would run hooks or write to the repository."""
    env = {name: os.environ[name] for name in os.environ if name in _PASSED or name.startswith(_PASSED_PREFIXES)}
    return Git(folder, env | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}, _NO_SIDE_EFFECTS, SetupError)
