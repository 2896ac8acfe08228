"""The read-only folder of train evidence that an agent may study."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ramet.briefing.templating import one_line
from ramet.engine.site import Site
from ramet.records.measurement import Cases
from ramet.records.ticket import Candidate
from ramet.workspace.files import fresh_folder, remove

INDEX = "index.md"

_LOGS_EACH = 3
_LOG_BYTES = 20_000
_HEAD = """\
# Evidence

The latest proposals, oldest first. Each folder has `outcome.md`, the patch of each attempt against its parent, and
any logs of its checks and train evaluations. `parent/` has the logs of the files that you start from.

"""


class Dossiers:
    def __init__(self, site: Site, cases: Cases) -> None:
        self._site, self._cases = site, cases

    @contextmanager
    def laid_out(self, job: str, recent: Sequence[Candidate], folder: Path) -> Iterator[None]:
        """A call sees only what was settled at its draw. An earlier call's folder is brought up to that."""
        tried = {candidate.id: candidate for candidate in recent if candidate.outcome.attempts}
        wanted, shown = {id: candidate.outcome.status for id, candidate in tried.items()}, self._reuse(folder)
        for id, _ in shown.items() - wanted.items():
            remove(folder / id)
        for id, _ in wanted.items() - shown.items():
            self._write_dossier(tried[id], fresh_folder(folder / id))
        self._copy_logs(job, fresh_folder(folder / "parent"))
        remove(folder / INDEX)
        _write(folder / INDEX, _HEAD + ("".join(map(_index_row, tried.values())) or "Nothing has been tried yet.\n"))
        yield
        if self._site.enclosure.sandboxed:  # only then is it surely as it was
            self._site.idle_evidence.append((folder.rename(folder.with_name(f"evidence-{uuid4().hex}")), wanted))
        remove(folder)

    def _reuse(self, folder: Path) -> Mapping[str, str]:
        remove(folder)
        with suppress(IndexError):
            idle, shown = self._site.idle_evidence.pop()
            idle.rename(folder)
            return shown
        folder.mkdir()
        return {}

    def _write_dossier(self, candidate: Candidate, folder: Path) -> None:
        story = [f"# {candidate.id}, from {' and '.join(candidate.parents)}"]
        for number, attempt in enumerate(candidate.outcome.attempts):
            told = attempt.as_told()
            story += [f"## Attempt {number}: {told.outcome}", told.summary, told.reason]
            if attempt.patch_hash:
                patch = self._site.run.path / attempt.folder / "change.patch"
                _write(folder / f"attempt-{number}.patch", patch.read_text(errors="replace"))
        _write(folder / "outcome.md", "\n\n".join(filter(None, story)) + "\n")
        self._copy_logs(candidate.id, folder)

    def _copy_logs(self, job: str, folder: Path) -> None:
        """A log is whatever the candidate chose to print, so there is none if that could be private or held out."""
        site = self._site
        if site.baseline.private or (site.config.evaluator.format == "junit" and self._cases.held_out):
            return
        redactor = site.vault.redactor(self._cases)
        for log in sorted(site.run.job(job).glob("*.log"))[:_LOGS_EACH]:
            with suppress(OSError), log.open("rb") as file:
                file.seek(max(0, log.stat().st_size - _LOG_BYTES))
                _write(folder / log.name, redactor.output(file.read().decode(errors="replace")))


def _index_row(candidate: Candidate) -> str:
    outcome, said = candidate.outcome.attempts[-1].as_told().outcome, one_line(candidate.summary or "(no summary)")
    return f"- `{candidate.id}/` ({candidate.label}): {outcome}. {said}\n"


def _write(path: Path, text: str) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as file:
        file.write(text.encode(errors="replace"))
