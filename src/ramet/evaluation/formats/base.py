"""`Format`, the base class of every result format, and the values that its methods exchange."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ramet import workspace
from ramet.config.model import BUILT_IN_FEATURES, CaseSource, Config, EvaluatorSettings, Objective
from ramet.evaluation.cases import split_cases
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.measurement import BadResult, Cases, Output, Reading, Reference
from ramet.workspace.files import read_regular, remove

Files = Mapping[str, bytes]
"""The content of result files, by name."""

_HELPERS = Path(workspace.__file__).parent / "runtime" / "foreign"


@dataclass(frozen=True)
class EvaluatorRun:
    """The folders and cases of one run of the evaluator."""

    root: Path
    """The project's folder in the workspace, by its real path."""
    inside: Path
    """The path of `root` inside the sandbox."""
    scratch: Path
    cases: tuple[str, ...]

    @property
    def outbox(self) -> Path:
        """A folder for the evaluator's result files. It exists if the format sets `collects`."""
        return self.scratch / "outbox"

    def copy_helpers(self, name: str) -> Path:
        """Copy one of Ramet's folders of helper scripts to where the evaluator can read it, and return the copy."""
        copy = self.scratch / name
        remove(copy)
        shutil.copytree(_HELPERS / name, copy, ignore=shutil.ignore_patterns("__pycache__"))
        return copy


@dataclass(frozen=True)
class ShellCommand:
    """A command line for `sh`, with the environment variables that it needs."""

    line: str
    variables: Mapping[str, str] = field(default_factory=dict)
    earlier_files: Mapping[str, object] | None = None
    """If results are written in the workspace: the version of each matching file before the run."""


class Format(ABC):
    """How an evaluator is started, and how its output becomes numbers.

    A subclass must define `read`. The class attributes are its capabilities, which the rest of Ramet
    reads instead of the format's name. The other methods have defaults.
    """

    per_case = False
    """One evaluator run can score several cases. If False, the evaluator runs once for each case."""
    lists_cases = False
    """When given no cases, the evaluator reports all of them, so the config need not list them."""
    logs_all_cases = False
    """The evaluator's log may mention any case, so seats get no logs if there are val or test cases."""
    one_objective = False
    """A result has only one number for each case."""
    pass_fail = False
    """Scores say whether tests passed, so a baseline may well score zero."""
    measures_time = False
    """Scores are timings: they always count as noisy, and the default objective is `seconds`."""
    measures_command = False
    """The command is the program being optimised, and Ramet times it. It reports no score."""
    uses_meter = False
    """The format reads `output.metered`, so `evaluator.measure` and `evaluator.guide` apply."""
    measures_suite = False
    """A result has the time of each of several benchmarks, and its score is their geometric mean."""
    protects: Sequence[str] = ()
    """Patterns for the files that such an evaluator runs without naming them. They are protected like tests."""
    uses_pattern = False
    """The format reads `evaluator.pattern`."""
    uses_target = False
    """The format reads `evaluator.target`."""
    uses_evolve_blocks = False
    """The code to optimise usually has EVOLVE-BLOCK markers, so briefs explain them."""
    how_to_shorten = "give `evaluator.command` less work"
    """Advice for an evaluator that takes too long, as the end of a sentence."""
    collects: Sequence[str] = ()
    """Glob patterns for the files in `EvaluatorRun.outbox` that `read` gets as `output.files`."""

    def __init__(self, settings: EvaluatorSettings, objectives: Sequence[str]) -> None:
        """Raises SetupError if the format cannot work with the settings."""
        self.settings = settings
        self.objectives = tuple(objectives)

    @abstractmethod
    def read(self, output: Output) -> Reading:
        """Return the numbers of each case in `output.cases`. Raises BadResult if the candidate failed."""

    @classmethod
    def needs_target(cls, command: str) -> bool:
        """Whether `evaluator.target` must be set for this evaluator command."""
        return cls.uses_target

    @classmethod
    def default_objective(cls, settings: EvaluatorSettings) -> Objective:
        """The objective of a format that `measures_time`, if the config names none."""
        return Objective(name="seconds", direction="min")

    @classmethod
    def check_config(cls, config: Config) -> None:
        """Raise SetupError if the config lacks a setting that the format needs, or has one that it cannot use."""
        settings = config.evaluator
        subject = f"Format {settings.format!r}"
        if cls.needs_target(settings.command) and not settings.target:
            raise SetupError(f"{subject} scores one program.", "Name that file in `evaluator.target`.")
        if settings.target and not cls.uses_target:
            raise SetupError(f"{subject} has no use for `evaluator.target`.", "Remove it, or change the format.")
        if settings.pattern and not cls.uses_pattern:
            raise SetupError(f"{subject} has no use for `evaluator.pattern`.", "Remove it, or change the format.")
        if not cls.uses_meter and (settings.measure != "wall" or settings.guide not in ("auto", "none")):
            raise SetupError(
                f"{subject} reports its own numbers, so --measure, `evaluator.measure` and `evaluator.guide` "
                "do not apply.",
                "Leave them out, or use format 'time' (--time) to have Ramet measure the command.",
            )
        if cls.one_objective and len(config.objectives) > 1:
            raise SetupError(f"{subject} measures one objective.", "Keep one, or report several in format 'ramet'.")
        if cls.one_objective and config.reported_features:
            raise SetupError(
                f"{subject} cannot report the feature {config.reported_features[0]!r}.",
                f"In `search.features`, use only these: {', '.join(BUILT_IN_FEATURES)}.",
            )
        if config.cases.split and not config.cases.sources and not cls.lists_cases:
            raise SetupError("`cases.split` has no cases to split.", "Add `ids`, `count`, `command` or `file`.")

    def command(self, run: EvaluatorRun) -> ShellCommand:
        """Prepare a run of the evaluator, and return the command that starts it."""
        return ShellCommand(self.settings.command)

    def stage_command(self, line: str, inside: Path) -> ShellCommand:
        """The command that runs a `setup`, `build` or `check` line in the project's folder `inside`."""
        return ShellCommand(line)

    def collect(self, run: EvaluatorRun, command: ShellCommand) -> Files:
        """Read the files in the run's outbox that match `collects`."""
        if run.outbox.is_symlink():
            return {}
        return read_files({path.name: path for pattern in self.collects for path in run.outbox.glob(pattern)})

    def split_listed(self, ids: Sequence[str], reference: Reference | None, source: CaseSource) -> Cases:
        """Divide the cases that the baseline's run listed into train, val and test. Used with `lists_cases`."""
        if not source.split:
            return Cases(tuple(ids))
        return split_cases(ids, source, "The evaluator")

    def unloaded_suites(self, reference: Reference | None) -> tuple[str, ...]:
        """The test suites that failed to load on the baseline, so that their cases have no ids."""
        return ()


def read_files(paths: Mapping[str, Path]) -> Files:
    """Read the paths that are regular files. Raises BadResult if together they are over the size limit."""
    files = {}
    room = limits.RESULT_BYTES
    for name, path in paths.items():
        if (content := read_regular(path, room)) is not None:
            room -= len(content)
            if room < 0:
                raise BadResult(f"the result is over the limit of {limits.RESULT_BYTES // limits.MEGABYTE} MB")
            files[name] = content
    return files
