"""The read-only folder of train evidence that an agent may study."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from ramet.briefing.templating import one_line
from ramet.engine.site import Site
from ramet.records.measurement import Cases
from ramet.records.ticket import Candidate
from ramet.workspace.files import fresh_folder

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

    def lay_out(self, job: str, recent: Sequence[Candidate], folder: Path) -> None:
        """Each call has a folder of its own, so that it shows only what was settled when its ticket was drawn."""
        rows = []
        self._copy_logs(job, fresh_folder(fresh_folder(folder) / "parent"))
        for candidate in recent:
            if attempts := candidate.outcome.attempts:
                (folder / candidate.id).mkdir()
                for file in self._dossier(candidate).iterdir():
                    os.link(file, folder / candidate.id / file.name)
                said = one_line(candidate.summary or "(no summary)")
                rows.append(f"- `{candidate.id}/` ({candidate.label}): {attempts[-1].as_told().outcome}. {said}\n")
        _write(folder / INDEX, _HEAD + ("".join(rows) or "Nothing has been tried yet.\n"))

    def _dossier(self, candidate: Candidate) -> Path:
        """Made once, and linked into each call's folder."""
        site = self._site
        dossier = site.scratch / "dossiers" / f"{candidate.id}-{candidate.outcome.status}"
        if dossier.is_dir():
            return dossier
        dossier.parent.mkdir(exist_ok=True)
        draft, story = Path(mkdtemp(dir=dossier.parent)), [f"# {candidate.id}, from {' and '.join(candidate.parents)}"]
        for number, attempt in enumerate(candidate.outcome.attempts):
            told = attempt.as_told()
            story += [f"## Attempt {number}: {told.outcome}", told.summary, told.reason]
            if attempt.patch_hash:
                patch = site.run.path / attempt.folder / "change.patch"
                _write(draft / f"attempt-{number}.patch", patch.read_text(errors="replace"))
        _write(draft / "outcome.md", "\n\n".join(filter(None, story)) + "\n")
        self._copy_logs(candidate.id, draft)
        try:
            draft.rename(dossier)
        except OSError:  # another worker made it meanwhile
            shutil.rmtree(draft)
        return dossier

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


def _write(path: Path, text: str) -> None:
    path.write_text(text, errors="replace")
    path.chmod(0o444)
