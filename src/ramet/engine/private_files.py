"""Reading a run's private files, which the evaluator sees and seats must not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ramet.briefing.redaction import Redactor
from ramet.config.model import Config
from ramet.evaluation.case_files import Row, rows_by_id
from ramet.records import limits
from ramet.records.events import RunStarted
from ramet.records.measurement import Cases
from ramet.workspace.git.listings import TreeEntry
from ramet.workspace.git.store import Store

_MOST_TEXT_BYTES = 4 * limits.MEGABYTE


class PrivateFiles:
    """The private files in the run's store. `added_to`, `case_rows` and `redactor` cache their results."""

    def __init__(self, top: Path, store: Store, started: RunStarted, config: Config) -> None:
        self._top = top
        self._store = store
        self._started = started
        self._config = config
        tree = started.baseline.private_tree
        self.entries = store.entries(tree) if tree else []
        self.added_to = lru_cache(maxsize=256)(self._added_to)
        self.case_rows = lru_cache(maxsize=1)(self._case_rows)
        self.redactor = lru_cache(maxsize=1)(self._redactor)

    def texts(self, entries: Sequence[TreeEntry]) -> dict[str, str]:
        """Read these files, private or not, from the smallest up, until their total size reaches a limit."""
        if not entries:
            return {}
        ids = "".join(f"{blob}\n" for _, _, blob in entries).encode()
        sizes = self._store.private_git("cat-file", "--batch-check=%(objectsize)", stdin=ids).split()
        chosen = {}
        room = _MOST_TEXT_BYTES
        for size, (path, _, blob) in sorted(zip(map(int, sizes), entries, strict=True)):
            room -= size
            if room >= 0:
                chosen[path] = blob
        contents = self._store.blobs(list(chosen.values()))
        return {path: content.decode(errors="replace") for path, content in zip(chosen, contents, strict=True)}

    def _case_rows(self) -> dict[str, Row]:
        """The rows of `cases.file` by case id, from the stored copy if the file is private."""
        name = self._config.cases.file
        if not name:
            return {}
        path = (self._top / self._started.baseline.project / name).resolve()
        stored = [blob for file, _, blob in self.entries if self._top / file == path]
        content = self._store.blobs(stored)[0] if stored else path.read_bytes()
        return rows_by_id(content, Path(name).name, self._config.cases.id)

    def _redactor(self, cases: Cases) -> Redactor:
        """Build the Redactor that hides held-out cases and private text from seats."""
        cases = replace(cases, test=(*cases.test, *self._started.withheld))
        return Redactor(cases, self.case_rows(), self.texts(self.entries).values())

    def _added_to(self, tree: str) -> str:
        """The id of a tree that has the files of `tree` and the private files."""
        if not self.entries:
            return tree
        return self._store.amend(tree, self.entries, private=True)
