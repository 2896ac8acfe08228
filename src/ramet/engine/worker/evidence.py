"""The read-only folder in which an agent can study earlier proposals' outcomes, patches and logs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol
from uuid import uuid4

from ramet.briefing.redaction import Redactor
from ramet.briefing.templating import one_line
from ramet.engine.steps.resources import Resources
from ramet.evaluation.formats import find_format
from ramet.journal.attempts import as_told
from ramet.records.candidate import Candidate
from ramet.records.measurement import Cases
from ramet.workspace.files import remove, write_new

Texts = Mapping[str, str]
"""The text of some files, by name."""
Version = tuple[str, str]
"""A candidate's id and its outcome, which later evidence, a veto or a release changes."""
Shown = dict[Version, list[str]]
"""The candidates in an evidence folder, each with the names of its files."""

INDEX = "index.md"

_LOGS_EACH = 3
_LOG_BYTES = 20_000
_CANDIDATES_CACHED = 64
_LARGEST_CACHED = 100_000
_READ_ONLY = 0o444
_HEAD = """\
# Evidence

The latest proposals, oldest first. Each folder has `outcome.md`, the patch of each attempt against its parent, and
any logs of its checks and train evaluations. `parent/` has the logs of the files that you start from.

"""


class EvidenceSource(Protocol):
    """Fills a seat call's evidence folder."""

    def laid_out(self, job: str, recent: Sequence[Candidate], folder: Path) -> AbstractContextManager[None]:
        """Fill `folder` with the `recent` candidates' evidence and the logs of `job`, for the length of the block."""


class EvidenceFolders:
    """The EvidenceSource that reads the run's own folder, and reuses the folders of earlier calls."""

    def __init__(self, resources: Resources, cases: Cases, redactor: Redactor) -> None:
        self._resources = resources
        self._run = resources.files.run
        self._redactor = redactor
        self._cases = cases
        self._idle: list[tuple[Path, Shown]] = []
        """The evidence folders that no call is using."""
        self._cache: dict[Version, Texts] = {}

    @contextmanager
    def laid_out(self, job: str, recent: Sequence[Candidate], folder: Path) -> Iterator[None]:
        """Update an earlier call's folder, if there is one, so that it shows exactly the `recent` candidates."""
        tried = {(c.id, c.outcome.status): c for c in recent if c.outcome.attempts}
        shown = self._reuse(folder)
        for version in shown.keys() - tried.keys():
            _remove_folder(folder / version[0], shown.pop(version))
        for version in tried.keys() - shown.keys():
            shown[version] = _write_folder(folder / version[0], self._files_of(version, tried[version]))
        own = _write_folder(folder / "parent", self._logs(job))
        rows = "".join(map(_index_row, tried.values())) or "Nothing has been tried yet.\n"
        write_new(folder / INDEX, (_HEAD + rows).encode(errors="replace"), _READ_ONLY)
        yield
        with suppress(OSError):  # the call has been paid for, and must not be lost over tidying up
            if self._resources.machine.launcher.capabilities.confines_writes:  # so the seat cannot have changed it
                _remove_folder(folder / "parent", own)
                (folder / INDEX).unlink()
                self._idle.append((folder.rename(folder.with_name(f"evidence-{uuid4().hex}")), shown))
            remove(folder)

    def _reuse(self, folder: Path) -> Shown:
        remove(folder)
        with suppress(IndexError):
            idle, shown = self._idle.pop()
            idle.rename(folder)
            return shown
        folder.mkdir()
        return {}

    def _files_of(self, version: Version, candidate: Candidate) -> Texts:
        """One candidate's outcome, patches and logs. Small ones are cached, since every worker will need them."""
        if known := self._cache.get(version):
            return known
        files = {}
        story = [f"# {candidate.id}, from {' and '.join(candidate.parents)}"]
        for number, attempt in enumerate(candidate.outcome.attempts):
            is_last = number == len(candidate.outcome.attempts) - 1
            told = as_told(candidate) if is_last else attempt.as_told()
            story += [f"## Attempt {number}: {told.outcome}", told.summary, told.reason]
            if attempt.patch_hash:
                patch = self._run.path / attempt.folder / "change.patch"
                files[f"attempt-{number}.patch"] = patch.read_text(errors="replace")
        files |= {"outcome.md": "\n\n".join(filter(None, story)) + "\n", **self._logs(candidate.id)}
        if sum(map(len, files.values())) <= _LARGEST_CACHED:
            if len(self._cache) >= _CANDIDATES_CACHED:
                self._cache = {}
            self._cache[version] = files
        return files

    def _logs(self, job: str) -> Texts:
        """The redacted tails of a job's logs. Empty if a candidate could have printed private or held-out data."""
        format = find_format(self._resources.config.evaluator.format)
        if self._resources.files.baseline.private or (format.logs_all_cases and self._cases.held_out):
            return {}
        files = {}
        for log in sorted(self._run.job(job).glob("*.log"))[:_LOGS_EACH]:
            with suppress(OSError), log.open("rb") as file:
                file.seek(max(0, log.stat().st_size - _LOG_BYTES))
                files[log.name] = self._redactor.output(file.read().decode(errors="replace"))
        return files


def _index_row(candidate: Candidate) -> str:
    outcome = as_told(candidate).outcome
    said = one_line(candidate.summary or "(no summary)")
    return f"- `{candidate.id}/` ({candidate.label}): {outcome}. {said}\n"


def _write_folder(folder: Path, files: Texts) -> list[str]:
    folder.mkdir()
    for name, text in files.items():
        write_new(folder / name, text.encode(errors="replace"), _READ_ONLY)
    return list(files)


def _remove_folder(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        (folder / name).unlink()
    folder.rmdir()
