"""The `tune` seat: it finds the constants, measures different values for them, and writes the best to the files."""

import math
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pydantic import Field

from ramet.briefing.templating import figures
from ramet.config.seat import SeatConfig, Text
from ramet.config.table import Table
from ramet.records.errors import Cancelled
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage
from ramet.seats.advisor import Advisor, Advisors
from ramet.seats.consultation import Consultation, launch_advisor, named_advisor
from ramet.seats.extras import require_extra
from ramet.seats.kind import SeatKind
from ramet.seats.model.completion import ModelFault
from ramet.seats.model.files import read_sources, write_sources
from ramet.seats.model.record import note, paid_in
from ramet.seats.prices import FREE
from ramet.seats.tune.constants import Constant, Value, with_values
from ramet.seats.tune.marks import find_marks, nothing_to_tune
from ramet.seats.tune.nomination import find_settings, nominate, shortlist
from ramet.targets.source import Source
from ramet.workspace.processes import clock

_CHANGES_NAMED = 4


class TuneSettings(Table):
    """Tunes numbers that you mark in the code."""

    trials: int = Field(default=40, ge=2, description="Sets of values tried per call.")
    nominate: Text | None = Field(
        default=None, description="Name of a model seat that picks numbers if none is marked."
    )


class TuneSeat:
    """Tunes marked numeric constants, or those that an advisor picks."""

    def __init__(self, config: SeatConfig, project: Path, advisors: Advisors) -> None:
        self._config = config
        self._project = project
        self._settings = config.settings(TuneSettings)
        self._advisor: Advisor | None = None
        config.refuse("role")
        if self._settings.nominate:
            self._advisor = named_advisor(config, "nominate", self._settings.nominate, advisors)
        else:
            config.refuse("lens", "max_usd")

    def launch(self) -> SeatInfo:
        require_extra(self._config, "tune", "optuna")
        library = f"optuna {version('optuna')}"
        trials = self._settings.trials
        if self._advisor:
            return launch_advisor(self._config, self._advisor, library, trials)
        return SeatInfo(library, billing="free", priced=True, trials=trials)

    def survey(self, editable: Sequence[str], *, alone: bool) -> None:
        sources = read_sources(self._project, editable)
        constants, errors = find_marks(sources)
        if errors:
            raise errors[0]
        if alone and not constants and not (self._advisor and find_settings(sources)):
            raise nothing_to_tune(self._config.where)

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        deadline = clock.now() + workspace.timeout
        sources = read_sources(workspace.root, workspace.editable())
        constants, errors = find_marks(sources)
        for error in errors:  # The user's marks were checked at launch, so another seat wrote this one.
            note(workspace.folder, "A mark is passed over", str(error))
        usage = FREE
        if not constants and self._advisor and (settings := shortlist(find_settings(sources), brief.seed)):
            consultation = Consultation(self._advisor, workspace, self._config.max_usd, deadline)
            try:
                constants = nominate(brief, settings, consultation)
            except ModelFault as fault:
                return fault.ends_call(consultation.usage)
            usage = consultation.usage
            if not constants:
                return Authored("failed", error="The advisor gave no constant a usable range.", usage=usage)
        if not constants and errors:
            return Authored("failed", error=str(errors[0]), usage=usage)
        if not constants:
            return Authored(summary="No constant is marked yet", usage=usage)
        tuning = _Tuning(workspace, sources, constants, deadline)
        return replace(tuning.run(self._settings.trials, brief.seed), usage=usage)

    def salvage(self, folder: Path) -> Usage | None:
        return paid_in(folder) if self._advisor else FREE


class _Tuning:
    """One search over the constants of a workspace."""

    def __init__(
        self, workspace: SeatWorkspace, sources: list[Source], constants: list[Constant], deadline: float
    ) -> None:
        self._workspace = workspace
        self._sources = sources
        self._constants = constants
        self._deadline = deadline
        self._count = 0
        self._limits = True
        self._perfect = False
        self._failure = ""

    def run(self, trials: int, seed: int) -> Authored:
        from ramet.seats.tune.study import Study

        note(self._workspace.folder, "Constants", "\n".join(map(str, self._constants)))
        search = Study(self._constants, self._measure)
        search.run(trials, seed)
        self._write(search.best)
        if search.merits and max(search.merits.values()) == -math.inf:
            return Authored("failed", error=f"Every trial failed. The last: {self._failure}")
        changes = [
            f"{constant.name} from {constant.literal} to {constant.spelt(value)}"
            for constant, value in zip(self._constants, search.best, strict=True)
            if value != constant.value
        ]
        if not changes:
            return Authored(summary=f"No better values in {self._count} trials")
        summary = f"Tune {', '.join(changes[:_CHANGES_NAMED])}"
        if len(changes) > _CHANGES_NAMED:
            summary += f" and {len(changes) - _CHANGES_NAMED} more"
        return Authored(summary=summary)

    def _measure(self, point: Sequence[Value]) -> float | None:
        workspace = self._workspace
        if workspace.cancel.is_set():
            raise Cancelled
        if self._perfect or clock.now() >= self._deadline:
            return None
        self._write(point)
        if (measured := workspace.trial()) is None:
            return None
        self._count += 1
        heading = f"Trial {self._count}: {', '.join(map(str, point))}"
        if measured.status != "ok":
            self._failure = measured.reason
            note(workspace.folder, heading, f"failed: {measured.reason}")
            return -math.inf
        if self._count == 1:
            # Hard limits apply to the mean of all cases. Ignore them if the original values break them on this subset.
            self._limits = workspace.merit(measured.metrics) > -math.inf
        merit = workspace.merit(measured.metrics, limits=self._limits)
        self._perfect = workspace.is_perfect(measured.metrics)
        remark = " (beyond a limit)" if merit == -math.inf else ""
        note(workspace.folder, heading, figures(measured.metrics) + remark)
        return merit

    def _write(self, point: Sequence[Value]) -> None:
        write_sources(self._workspace.root, with_values(self._sources, dict(zip(self._constants, point, strict=True))))


KIND = SeatKind(
    TuneSeat,
    TuneSettings,
    works_on="its-own-choice",
    needs_marks=lambda config: config.settings(TuneSettings).nominate is None,
)
