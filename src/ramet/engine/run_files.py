"""A run's copy of the user's files, and which of them a seat may edit."""

from collections import Counter
from functools import cached_property, lru_cache
from pathlib import Path

from ramet.briefing.findings import includes_prose
from ramet.config.model import Config
from ramet.engine.private_files import PrivateFiles
from ramet.journal.home import RunFolder
from ramet.records.baseline import LINK
from ramet.records.candidate import Candidate
from ramet.records.events import RunStarted
from ramet.records.outcome import Outcome
from ramet.records.screen import Change
from ramet.records.ticket import BASELINE
from ramet.screening.protection import Protection
from ramet.targets.languages import language_of
from ramet.targets.source import Source
from ramet.workspace.git.store import Store


class RunFiles:
    """The run's git store, its baseline, and the scope resolved against that baseline.

    Paths are relative to `top`, the root of the user's repository, unless a docstring says otherwise.
    """

    def __init__(self, top: Path, run: RunFolder, started: RunStarted, config: Config) -> None:
        self.top = top
        self.run = run
        self.started = started
        self.baseline = started.baseline
        self.store = Store(run.store, started.baseline)
        self.private = PrivateFiles(top, self.store, started, config)
        self.entries = self.store.entries(self.baseline.tree)
        self.paths = frozenset(path for path, _, _ in self.entries)
        self.links = frozenset(path for path, mode, _ in self.entries if mode == LINK)
        self.protection = Protection(config, self.baseline, started.evaluator_files)
        self.editable = sorted(filter(self.protection.is_editable, self.paths - self.links))
        self.edits_prose = includes_prose(self.editable)
        self.languages = Counter(language.name for language in map(language_of, self.editable) if language)
        """The number of editable files in each programming language."""
        self.source = lru_cache(maxsize=64)(self._source)

    @cached_property
    def edit_exceptions(self) -> list[str]:
        """The files that `scope.edit` matches but that are protected anyway, relative to the project's folder."""
        matched = filter(self.protection.matches_edit, self.paths.difference(self.links, self.editable))
        return sorted(path.removeprefix(self.baseline.project) for path in matched)

    @property
    def baseline_as_parent(self) -> Candidate:
        """The baseline without any results, for a seat call that is not part of the search."""
        return Candidate(BASELINE, Outcome("accepted", tree=self.baseline.tree, commit=self.baseline.commit))

    def change(self, old: str, new: str) -> Change:
        """The difference between two trees, in the form that screens read."""
        files = self.store.changes(old, new)
        return Change(new, files, self.store.sides(files))

    def _source(self, tree: str, file: str) -> Source | None:
        """Read a text file from a tree. `file` is relative to the project's folder."""
        found = self.store.git.attempt("cat-file", "blob", f"{tree}:{self.baseline.project}{file}")
        return Source.decode(file, found.stdout) if found.ok else None
