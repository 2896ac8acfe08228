"""The `gepa` seat, which runs one GEPA search per ticket, starting from the parent's text."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from pydantic import Field

from ramet.config.seat import SeatConfig, Text
from ramet.config.table import Table
from ramet.records.errors import SetupError
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage
from ramet.seats.advisor import Advisors
from ramet.seats.consultation import Consultation, launch_advisor, named_advisor
from ramet.seats.extras import require_extra
from ramet.seats.kind import SeatKind
from ramet.seats.model.files import read_source
from ramet.seats.model.record import paid_in
from ramet.seats.prices import FREE
from ramet.workspace.processes import clock


class GepaSettings(Table):
    """The GEPA prompt optimiser."""

    file: Text = Field(description="The text file to improve.")
    reflect: Text = Field(description="Name of the model seat that writes new versions.")
    evaluations: int = Field(default=100, ge=10, description="Most case runs per call.")


class GepaSeat:
    """Improves one text file with GEPA. The model seat that `reflect` names proposes the new texts."""

    def __init__(self, config: SeatConfig, project: Path, advisors: Advisors) -> None:
        config.refuse("role")
        self._config = config
        self._project = project
        self._settings = config.settings(GepaSettings)
        self._file = str(PurePosixPath(self._settings.file))
        self._advisor = named_advisor(config, "reflect", self._settings.reflect, advisors)

    def launch(self) -> SeatInfo:
        require_extra(self._config, "gepa", "gepa")
        return launch_advisor(self._config, self._advisor, f"gepa {version('gepa')}", self._settings.evaluations)

    def survey(self, editable: Sequence[str], *, alone: bool) -> None:
        if self._file not in editable:
            raise SetupError(
                f"{self._config.where}: `file` is {self._file}, which is not among the files that may change.",
                "Give the path, relative to ramet.toml, of an existing file that `scope.edit` matches.",
            )
        if read_source(self._project, self._file) is None:
            raise SetupError(
                f"{self._config.where}: {self._file} is not text, or is over 2 MB.", "Name another `file`."
            )

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        from ramet.seats.gepa.evolution import GepaAdapter

        if (source := read_source(workspace.root, self._file)) is None:
            return Authored("failed", error=f"The parent has no text file {self._file}.", usage=FREE)
        deadline = clock.now() + workspace.timeout
        consultation = Consultation(self._advisor, workspace, self._config.max_usd, deadline)
        evolution = GepaAdapter(brief, workspace, source, consultation, self._settings.evaluations, deadline)
        changed = evolution.run()
        effort = f"{consultation.asked} reflections, {evolution.evaluations} evaluations"
        summary = f"{'Rewrite' if changed else 'No better text for'} {self._file} ({effort})"
        if evolution.fault:
            return replace(evolution.fault.ends_call(consultation.usage), summary=summary, keep_edits=changed)
        usage = consultation.usage if consultation.usage != Usage() else FREE
        if evolution.start_failure:
            return Authored("failed", error=f"The parent cannot be measured: {evolution.start_failure}", usage=usage)
        return Authored(summary=summary, usage=usage)

    def salvage(self, folder: Path) -> Usage | None:
        return paid_in(folder)


KIND = SeatKind(GepaSeat, GepaSettings, works_on="its-own-choice")
