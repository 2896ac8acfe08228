"""Opening a dimension's own run, whose config is the main run's with the dimension's goal, scope and cases."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from math import ceil

from ramet.config.load import build_config
from ramet.config.model import Config, Dimension
from ramet.engine.launch import open_part
from ramet.engine.live_state import Activity
from ramet.engine.observer import ScopedFiles
from ramet.engine.session import Session
from ramet.engine.start.forecast import Forecast
from ramet.engine.start.new_run import create_journal, require_editable_files
from ramet.engine.start.suggest_targets import outline
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.errors import SetupError
from ramet.records.measurement import Cases
from ramet.screening.protection import Protection, evaluator_patterns
from ramet.workspace.patterns import Patterns

_FIRST_POPULATION = 3
_LONGEST_LAYOUT = 3000


@contextmanager
def opened_part(session: Session, dimension: Dimension, started: events.DimensionStarted) -> Iterator[Session]:
    """Open the session of a dimension's run, creating its journal first if there is none."""
    whole = session.state
    folder = session.files.run.part(dimension.name)
    cases = _cases(dimension, whole.cases)
    config = _config(session, dimension, started, cases)
    if not folder.journal.exists():
        baseline = replace(session.files.baseline, tree=started.tree, commit=started.commit)
        files = session.files.store.paths(started.tree)
        own = evaluator_patterns(config, session.files.top, baseline.project, {*files, *baseline.private})
        evaluator_files = tuple(dict.fromkeys([*whole.started.evaluator_files, *own]))
        protection = Protection(config, baseline, evaluator_files)
        require_editable_files(config, baseline, protection, files)
        for path in files:
            if protection.is_editable(path) and not session.files.protection.is_editable(path):
                raise SetupError(f"Its `edit` matches {path}, which `scope.edit` does not allow.", "Narrow it.")
        first = replace(whole.started, run=folder.id, config=config.model_dump(mode="json"), baseline=baseline)
        first = replace(first, cases=cases, evaluator_files=evaluator_files, earlier_parents=(), overrides={})
        create_journal(folder, replace(first, withheld=whole.cases.held_out))
    with open_part(session, folder, config, _Reporting(session, dimension.name)) as part:
        yield part


def _cases(dimension: Dimension, cases: Cases) -> Cases:
    """The run's train and val cases that belong to a dimension. Test cases are kept for the whole run's proof."""
    if dimension.cases is None:
        return Cases() if dimension.command else Cases(cases.train, cases.val)
    patterns = dimension.cases

    def matches(id: str) -> bool:
        return id in patterns or any(fnmatchcase(id, pattern) for pattern in patterns)

    train = tuple(filter(matches, cases.train))
    if not train:
        raise SetupError("Its `cases` match none of the run's train cases.", "Name at least one.")
    return Cases(train, tuple(filter(matches, cases.val)))


def _config(session: Session, dimension: Dimension, started: events.DimensionStarted, cases: Cases) -> Config:
    whole = session.state.config
    edit = Patterns(dimension.edit)
    proposals = started.budget["proposals"]
    # Half of the proposals must wait for the first results, or there would be no second generation.
    at_once = max(1, (proposals or sys.maxsize) // 2)
    side_by_side = sum(other.tier == dimension.tier == "capability" for other in whole.dimensions) or 1
    overrides = {
        "goal": _goal(session, dimension, started.tree),
        "evaluator.command": dimension.command or whole.evaluator.command,
        "scope.edit": dimension.edit,
        "cases": {"file": whole.cases.file, "id": whole.cases.id, "repeats": whole.cases.repeats},
        "seats": [seat.model_dump(mode="json") for seat in whole.seats if seat.role not in ("solo", "reviewer")],
        "targets": [target.model_dump() for target in whole.targets if target.file in edit],
        "dimensions": [],
        "budget": started.budget,
        "search.parents": [],
        "search.portfolio": 0.0,
        "search.from_nothing": False,
        "search.population": whole.search.population or min(_FIRST_POPULATION, at_once),
        "search.workers": min(at_once, ceil(whole.search.workers / side_by_side)),
        "search.smoke": whole.search.smokes and bool(cases),
        "search.smoke_must_pass": whole.search.smoke_must_pass and bool(cases),
        "search.smoke_case": whole.search.smoke_case if whole.search.smoke_case in cases.train else None,
    }
    return build_config(whole.model_dump(mode="json"), overrides, f'Dimension "{dimension.name}"')


def _goal(session: Session, dimension: Dimension, tree: str) -> str:
    goal = f"{dimension.goal}\n\nThis is the part `{dimension.name}` of a larger goal: {session.state.config.goal}"
    changes = session.files.store.changes(session.files.baseline.tree, tree)
    if foundation := [change.path for change in changes if not change.deleted]:
        layout = "\n".join(outline(session.files, tree, foundation))[:_LONGEST_LAYOUT]
        goal += f"\n\nBuild on the foundation that is already in place. Its layout is:\n\n{layout}"
    return goal


class _Reporting:
    """The Observer of a dimension's run. It forwards outcomes, notices and progress to the main run's display."""

    def __init__(self, session: Session, name: str) -> None:
        self._session = session
        self._name = name

    def launched(self, state: RunState, files: ScopedFiles) -> None:
        """Do nothing: the main run has already shown its set-up."""

    def preparing(self, note: str) -> None:
        """Do nothing: the main run has already said it."""

    def calibrated(self, state: RunState, forecast: Forecast) -> None:
        """Do nothing: the main run has already shown its baseline."""

    def event(self, event: events.Event, state: RunState) -> None:
        if isinstance(event, events.TicketSettled | events.SeatHeld | events.Notice):
            self._session.observer.event(event, state)
        elif isinstance(event, events.RunEnded):
            self.tick(state, (), 0.0)

    def tick(self, state: RunState, activities: Sequence[Activity], seconds: float) -> None:
        shown = self._session.activities
        prefix = f"{self._name}/"
        current = {prefix + a.job: replace(a, job=prefix + a.job) for a in activities if not state.ended}
        for job in [job for job in list(shown) if job.startswith(prefix) and job not in current]:
            shown.pop(job, None)
        shown.update(current)
