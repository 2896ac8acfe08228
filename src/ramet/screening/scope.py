"""The screen that rejects changes outside the editable paths."""

import os
import posixpath
import unicodedata
from collections.abc import Collection, Iterator
from itertools import dropwhile

from ramet.records.baseline import LINK, NESTED_REPOSITORY, FileChange
from ramet.records.outcome import Rejection
from ramet.records.screen import Change
from ramet.screening.protection import Protection
from ramet.screening.shadowing import Shadowing
from ramet.workspace.patterns import parents_of

_MOST_NAMED = 8


class ScopeScreen:
    """Rejects a change that touches a path it may not, or adds a file or link that could affect the evaluator."""

    def __init__(
        self, protection: Protection, shadowing: Shadowing, files: Collection[str], links: Collection[str]
    ) -> None:
        """`files` are the baseline's paths, and `links` are those of them that are symbolic links."""
        self._protection = protection
        self._shadowing = shadowing
        self._files = files
        self._links = links
        self._paths = {*files, *parents_of(files)}
        self._spellings = {_folded(path): path for path in self._paths}

    def __call__(self, change: Change) -> Rejection | None:
        problems = list(self._problems(change))
        if not problems:
            return None
        named = problems[:_MOST_NAMED]
        if len(problems) > _MOST_NAMED:
            named.append(f"and {len(problems) - _MOST_NAMED} more")
        return Rejection("rejected-scope", "scope", "; ".join(named))

    def _problems(self, change: Change) -> Iterator[str]:
        new_spellings: dict[str, str] = {}
        for file, (_, content) in zip(change.files, change.contents, strict=True):
            problem = self._protection.objection(file.path, added=file.added)
            if file.new_mode == NESTED_REPOSITORY:
                problem = "is a nested git repository"
            if not problem and file.new_mode == LINK:
                problem = self._bad_link(file, os.fsdecode(content), change)
            if not problem and file.added and file.path not in self._files:
                problem = self._clash(file.path, new_spellings)
                if not self._protection.is_named(file.path):
                    problem = problem or self._shadowing.objection(file.path)
            if problem:
                yield f"{file.path} {problem}"

    def _clash(self, path: str, new_spellings: dict[str, str]) -> str | None:
        """An error if the path differs from another only in case, since macOS and Windows treat the two as one."""
        for part in sorted({path, *parents_of([path])} - self._paths):
            other = self._spellings.get(_folded(part)) or new_spellings.setdefault(_folded(part), part)
            if other != part:
                return f"differs from {other} only in letter case"
        return None

    def _bad_link(self, link: FileChange, target: str, change: Change) -> str | None:
        """An error unless the symbolic link points directly at an editable file inside the repository."""
        resolved = posixpath.normpath(posixpath.join(posixpath.dirname(link.path), target))
        detour = ".." in dropwhile(lambda part: part == "..", target.split("/"))
        if target.startswith("/") or resolved.partition("/")[0] == ".." or detour:
            return "is a link that leaves the tree"
        exists = resolved in self._files or any(file.path == resolved and file.added for file in change.files)
        if not exists or resolved in self._links or not self._protection.is_editable(resolved):
            return "is a link to something other than an editable file"
        return None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
