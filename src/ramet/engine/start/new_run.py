"""Beginning a run: its config, its baseline and the first event of its journal."""

import secrets
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ramet.config.conflicts import refuse_idle_behaviour, refuse_idle_patterns
from ramet.config.load import FILE_NAME, find_config, load_config
from ramet.config.model import Config
from ramet.engine.start.import_parents import import_parents
from ramet.engine.start.resume_check import fingerprint_inputs
from ramet.evaluation.cases import configured_cases
from ramet.evaluation.formats import apply_format
from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.records.baseline import Baseline
from ramet.records.errors import SetupError
from ramet.records.events import Classified, RunStarted
from ramet.records.measurement import Cases
from ramet.screening.protection import Protection, evaluator_patterns
from ramet.search.strategies import load_strategy
from ramet.seats import Hosted
from ramet.version import __version__
from ramet.workspace.git.capture import capture
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store

_ENOUGH_WITHOUT_A_FILE = {"goal": "--goal", "evaluator.command": "--time", "scope.edit": "--edit", "seats": "--seat"}


@dataclass(frozen=True)
class Invocation:
    """What the user asked for on the command line."""

    folder: Path
    config_file: Path | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    run: str | None = None
    hosted: Hosted = field(default_factory=dict)
    classified: Classified | None = None
    no_proof: bool = False


@dataclass(frozen=True)
class ConfigSource:
    """A loaded config and where it came from."""

    config: Config
    file: Path | None
    project: str
    """The project's folder relative to the repository's root: empty, or ending in a slash."""


def read_source(repository: Repository, invocation: Invocation) -> ConfigSource:
    top = repository.top
    folder = invocation.folder.resolve()
    file = invocation.config_file or find_config(folder, top)
    missing = [flag for key, flag in _ENOUGH_WITHOUT_A_FILE.items() if key not in invocation.overrides]
    if file is None and missing:
        raise SetupError(
            f"There is no {FILE_NAME} here, and the command line lacks {', '.join(missing)}.",
            "Write one, or run: ramet run --goal TEXT --time COMMAND --check COMMAND --edit GLOB --seat KIND",
        )
    file, project = locate_project(top, folder, file)
    config = apply_format(load_config(file, invocation.overrides))
    refuse_idle_patterns(config)
    refuse_idle_behaviour(config)
    load_strategy(config.search.strategy)
    return ConfigSource(config, file, project)


def locate_project(top: Path, folder: Path, file: Path | None) -> tuple[Path | None, str]:
    """The config file's absolute path, and the project's folder: the file's, or `folder` if there is no file."""
    if file:
        file = file.absolute().parent.resolve() / file.name
        folder = file.parent if file.is_relative_to(top) else top
    if folder == top:
        return file, ""
    return file, folder.relative_to(top).as_posix() + "/"


def begin(repository: Repository, run: RunFolder, source: ConfigSource, invocation: Invocation) -> None:
    """Copy the user's files into a new store as the baseline, and create the run's journal."""
    cases = configured_cases(source.config.cases, repository.top / source.project)
    baseline = capture(repository, Store(run.store), source.config, source.project, source.file)
    create_journal(run, first_event(repository, run, source, invocation, baseline, cases))


def first_event(
    repository: Repository,
    run: RunFolder,
    source: ConfigSource,
    invocation: Invocation,
    baseline: Baseline,
    cases: Cases,
) -> RunStarted:
    """Check the scope against a stored baseline, and fix all that holds for the life of the run."""
    top = repository.top
    config = source.config
    store = Store(run.store)
    files = store.paths(baseline.tree)
    evaluator_files = evaluator_patterns(config, top, source.project, {*files, *baseline.private})
    protection = Protection(config, baseline, evaluator_files)
    if not config.search.from_nothing:
        require_editable_files(config, baseline, protection, files)
    config_file = source.file
    if config_file and config_file.is_relative_to(top):
        config_file = config_file.relative_to(top)
    # A secret salt keeps candidates from being tuned to the proof's seeds. A run in ticket order must be repeatable.
    salt = config.search.seed if config.search.order == "ticket" else secrets.randbits(31)
    parents = import_parents(config.search.parents, repository, store, baseline, protection.is_editable)
    return RunStarted(
        run=run.id,
        version=__version__,
        config=config.model_dump(mode="json"),
        config_file=str(config_file) if config_file else None,
        overrides=dict(invocation.overrides),
        baseline=baseline,
        cases=cases,
        evaluator_files=tuple(evaluator_files),
        inputs=fingerprint_inputs(top, config, baseline),
        salt=salt,
        earlier_parents=tuple(parents),
        no_proof=invocation.no_proof,
    )


def create_journal(run: RunFolder, started: RunStarted) -> None:
    """Create the journal atomically, so that it never exists without its first event."""
    run.path.mkdir(parents=True, exist_ok=True)
    for leftover in run.path.glob("journal.draft*"):
        leftover.unlink()
    draft = run.path / "journal.draft"
    with closing(Journal(draft, create=True)) as journal:
        journal.append(started)
    draft.replace(run.journal)


def require_editable_files(config: Config, baseline: Baseline, protection: Protection, files: list[str]) -> None:
    matched = [path for path in (*files, *baseline.private) if protection.matches_edit(path)]
    if not matched:
        raise SetupError(
            f"`scope.edit` ({', '.join(config.scope.edit)}) matches no file.",
            f"Write patterns as in .gitignore, relative to {baseline.project or 'the top of the repository'}. "
            "Git-ignored files cannot be edited. To have a seat write the first files, set `search.from_nothing`.",
        )
    if not any(map(protection.is_editable, matched)):
        reasons = "; ".join(f"{path} {protection.objection(path)}" for path in matched[:5])
        raise SetupError(
            f"No file that `scope.edit` matches may change: {reasons}.",
            "Widen `scope.edit`. Tests and files named in the evaluator's commands are protected "
            "unless `evaluator.files` lists others.",
        )
