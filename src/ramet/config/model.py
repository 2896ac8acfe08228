"""The tables of ramet.toml. `make docs` turns their descriptions into docs/config.md and the JSON Schema."""

import posixpath
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ramet.config.patterns import valid_pattern
from ramet.config.seat import Reach, Resources, SeatConfig, Text
from ramet.config.table import Table, repeated
from ramet.config.timing_words import names_a_timing
from ramet.records import limits

RUN_THE_CASE = 'eval "$RAMET_CASE"'
"""The evaluator command for cases whose ids are commands, as `init --hold-out` writes them."""
DEFAULT_PROPOSALS = 40
DEFAULT_FORMAT = "ramet"
DEFAULT_BINS = 10
BUILT_IN_FEATURES = ("size", "diff", "runtime", "cost_usd")
_RESERVED_NAMES = ("cases", "feedback", "retry", "cost_usd")


def _inner_file(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"{path!r} leaves the project's folder.\nGive the file's path from the folder of ramet.toml.")
    return path


def _folder_name(name: str) -> str:
    if "/" in name or name in (".", ".."):
        raise ValueError(f"{name!r} is not a plain name.\nName a folder that lies beside ramet.toml.")
    return name


def _plain_id(id: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", id):
        raise ValueError(f"{id!r} is not a plain name.\nUse letters, digits, dots, dashes and underscores.")
    return id


Patterns = list[Annotated[Text, AfterValidator(valid_pattern)]]
Name = Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""A string. An integer is accepted too, and converted to a string."""
CaseIds = list[Name]
Bins = Annotated[int, Field(ge=1)]


class EvaluatorSettings(Reach):
    """The commands that build, check and measure a candidate."""

    command: Text = Field(description="Shell command that measures a candidate.")
    format: str = Field(
        default=DEFAULT_FORMAT, description="How the command reports: `ramet` is JSON, and with `time` Ramet times it."
    )
    target: Annotated[Text, AfterValidator(_inner_file)] | None = Field(
        default=None, description="The file to score, for other tools' formats."
    )
    pattern: Text | None = Field(
        default=None,
        description="Format `regex`: the expression that finds the score. Format `junit`: the report files.",
    )
    measure: Literal["wall", "cpu", "instructions", "memory"] = Field(
        default="wall", description="What format `time` measures. `wall` is elapsed time."
    )
    guide: Literal["auto", "instructions", "cpu", "none"] = Field(
        default="auto", description="In format `time`, a less noisy measure to search by. The proof uses `measure`."
    )
    check: Text | None = Field(default=None, description="Command that must pass before a candidate is measured.")
    setup: Text | None = Field(
        default=None,
        description="Command that installs the baseline's dependencies, once per workspace, with network access.",
    )
    build: Text | None = Field(default=None, description="Command that builds each candidate before `check`, untimed.")
    files: Patterns | None = Field(
        default=None,
        description="The evaluator's files, which seats cannot change. Default: tests, and files that the "
        "commands name.\n\n"
        "Files named in `command` are left out of the default in format `time`, where they are the program "
        "itself.",
    )
    cache: Patterns = Field(
        default_factory=list, description="Build products to copy from the baseline before each `build`."
    )
    timeout: float = Field(default=600, gt=0, description="Seconds that each command may take.")
    parallel: int = Field(
        default=1, ge=1, description="Measurements at once. With `devices`, defaults to their number."
    )
    network: bool = Field(default=False, description="Let the commands use the network.")
    timed: bool | None = Field(
        default=None,
        description="Whether machine load affects the score. Default: true for times.\n\n"
        "That is wall time, CPU time, or an objective with a word such as `seconds`, `runtime`, `latency` or `ms`"
        " in its name.",
    )
    deterministic: bool | None = Field(
        default=None, description="Whether the same files always score the same. Default: Ramet finds out."
    )
    cores: int | None = Field(
        default=None,
        ge=0,
        description="CPU cores reserved for each measurement; 0 for none.\n\n"
        "By default a timed run on 4 cores or more shares half of them among its measurements.",
    )
    max_cost_ratio: float | None = Field(
        default=None,
        ge=1,
        description="Reject candidates that take over this many times the baseline's evaluation time.",
    )
    allow_blind: bool = Field(default=False, description="Run even if no command notices broken editable files.")
    devices: list[Name] = Field(default_factory=list, description="GPUs to use, one per measurement.")
    resources: Resources = Field(
        default_factory=dict,
        description="What a measurement reserves on Ray, such as `{gpus=1}`.\n\nBy default, one CPU.",
    )

    @model_validator(mode="before")
    @classmethod
    def _parallel_from_devices(cls, data: Any) -> Any:
        devices = data.get("devices") if isinstance(data, dict) else None
        if devices and isinstance(devices, list):
            return {"parallel": len(devices), **data}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if twice := repeated(device.strip() for group in self.devices for device in group.split(",")):
            raise ValueError(f"the device {twice!r} is listed twice.\nList each once, so that no two runs share it.")
        if self.devices and self.parallel > len(self.devices):
            raise ValueError("`parallel` is above the number of `devices`.\nLower it, or remove it.")
        return self


class Objective(Table):
    """The numbers to improve. The first decides the result. Default: maximise `score`, or minimise what format
    `time` measures.
    """

    name: Text = Field(description="The number's name in the evaluator's result.")
    direction: Literal["min", "max"] = Field(description="Whether less or more is better.")
    at_most: float | None = Field(default=None, description="Reject candidates above this value.")
    at_least: float | None = Field(default=None, description="Reject candidates below this value.")
    no_worse_than_baseline: bool = Field(
        default=False,
        description="Reject candidates that make this number worse.\n\n"
        "In a benchmark suite it applies to each benchmark.",
    )
    perfect: float | None = Field(
        default=None, description="The value at which a case is solved.\n\nFor cases that pass or fail it is 1."
    )
    min_gain: float | None = Field(
        default=None, gt=0, lt=1, description="Smallest gain worth seeking in noisy scores; 0.05 means 5%."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name in _RESERVED_NAMES:
            raise ValueError(f"the name {self.name!r} is reserved in results.\nChoose another name.")
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is above `at_most`.\nSwap them or remove one.")
        return self

    def gain(self, before: float, after: float) -> float:
        """The change in this objective, positive when better."""
        return after - before if self.direction == "max" else before - after


class CaseSource(Table):
    """The inputs that candidates are scored on. List `train`, `val` and `test`, or have Ramet split `ids`, `count`,
    `command` or `file`.
    """

    train: CaseIds = Field(default_factory=list, description="Ids of cases that seats learn from.")
    val: CaseIds = Field(default_factory=list, description="Ids of cases that select the best candidate.")
    test: CaseIds = Field(default_factory=list, description="Ids of cases kept for the proof.")
    ids: CaseIds | None = Field(default=None, description="All the case ids.")
    count: int | None = Field(default=None, ge=1, le=limits.CASES, description="The number of cases.")
    command: Text | None = Field(default=None, description="Command that prints the case ids.")
    file: Text | None = Field(default=None, description="JSON, JSONL, CSV or Parquet file of cases, hidden from seats.")
    id: Text | None = Field(
        default=None, description="The column of `file` that names a row. Default: `id`, or else a hash of the row."
    )
    split: list[Annotated[float, Field(ge=0)]] | None = Field(
        default=None,
        min_length=3,
        max_length=3,
        description="Shares for train, val and test. Default: `[0.4,0.3,0.3]`.",
    )
    repeats: int = Field(default=1, ge=1, description="Runs of each case. The worst counts.")

    @property
    def listed(self) -> bool:
        return bool(self.train or self.val or self.test)

    @property
    def sources(self) -> list[str]:
        named = [key for key in ("ids", "count", "command", "file") if getattr(self, key) is not None]
        return ["train", *named] if self.listed else named

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.sources) > 1:
            raise ValueError(f"`{self.sources[0]}` and `{self.sources[1]}` both give the cases.\nKeep one.")
        if self.id and not self.file:
            raise ValueError("`id` names a column of `file`, which is not set.\nAdd `file`, or list cases in `ids`.")
        if self.listed and not self.train:
            raise ValueError("`train` is empty.\nList at least one case there; seats learn from those.")
        if self.listed and self.split:
            raise ValueError("`split` does not apply to train, val and test lists.\nRemove it, or use `ids`.")
        if self.split and not self.split[0]:
            raise ValueError("`split` leaves no train cases.\nMake its first number positive.")
        if twice := repeated(self.train + self.val + self.test):
            raise ValueError(f"the case {twice!r} is listed twice.\nList each case once, in one split.")
        return self


class Scope(Table):
    """What seats may change and see."""

    edit: Patterns = Field(min_length=1, description="The only files that may change.")
    protect: Patterns = Field(default_factory=list, description="Exceptions to `edit`.")
    private: Patterns = Field(
        default_factory=list, description="Files that only the evaluator may read. `ramet.toml` always is one."
    )
    mount: Patterns | None = Field(
        default=None,
        description="Git-ignored files to supply read-only. Default: virtual environments and `node_modules`.",
    )
    omit: Patterns = Field(default_factory=list, description="Files to leave out of workspaces.")


class Budget(Table):
    """The search ends at the first limit reached; with none, after 40 proposals. Room for the proof is set aside
    first.

    With only `usd` or `evaluations`, the search also ends after 40 proposals in a row that use up neither. A budget
    with no room for one candidate is refused. If the proof needs more than is left, or a failed measurement cannot be
    repeated, the run stops and can be resumed with a larger limit.
    """

    proposals: int | None = Field(
        default=None, ge=0, description="Times that seats are asked for a change.\n\nMerges that git makes are free."
    )
    usd: float | None = Field(default=None, gt=0, description="Dollars, for seats and evaluator together.")
    minutes: float | None = Field(
        default=None,
        gt=0,
        description="Length of the whole run, without pauses.\n\n"
        "Time that the machine spends asleep does not count either.",
    )
    evaluations: int | None = Field(
        default=None, ge=1, description="Runs of the evaluator, counting each case separately."
    )

    def or_default(self) -> "Budget":
        unlimited = (self.proposals, self.usd, self.minutes, self.evaluations) == (None,) * 4
        return Budget(proposals=DEFAULT_PROPOSALS) if unlimited else self


class Search(Table):
    """How candidates are proposed and compared."""

    strategy: Text = Field(
        default="auto",
        description="How to choose what to build on: `auto`, `greedy`, `islands`, `map-elites` or `module:Class`.",
    )
    workers: int = Field(default=4, ge=1, description="Proposals in progress at once.")
    order: Literal["arrival", "ticket"] = Field(
        default="arrival",
        description="Judge proposals as they finish, or in starting order, which is reproducible.\n\n"
        "In `ticket` order, deterministic seats repeat a run exactly.",
    )
    executor: Literal["threads", "ray"] = Field(default="threads", description="Work on this machine or a Ray cluster.")
    seed: int = Field(default=0, description="Seed for Ramet's random choices.")
    frontier: Literal["case", "objective", "both"] | None = Field(
        default=None,
        description="Build on the best candidates for each case, each objective, or both.\n\n"
        "By default for each case, and for each objective too if there are several. With noisy scores, for each "
        "objective.",
    )
    minibatch: int = Field(
        default=3,
        ge=1,
        description="How many train cases a brief reports on.\n\n"
        "With exact scores, a candidate must first beat its parent on them.",
    )
    val_slice: int = Field(
        default=0,
        ge=0,
        description="How many val cases to try before running them all.\n\n"
        "With noisy scores, the size of the sample for each pair of runs.",
    )
    merge: bool = Field(default=True, description="Combine separate gains with git.")
    allocation: Literal["bandit", "weights", "turns"] | None = Field(
        default=None, description="How seats share proposals. The default, `bandit`, favours recent gain for cost."
    )
    portfolio: float = Field(
        default=0, ge=0, le=1, description="Share of the budget in which each seat builds only on its own work."
    )
    parents: list[Text] = Field(
        default_factory=list, description="Commits, branches or earlier runs to start from too."
    )
    smoke: bool = Field(default=False, description="Run one train case first, to catch crashes.")
    smoke_case: Name | None = Field(default=None, description="The case for `smoke`, which this turns on.")
    smoke_must_pass: bool = Field(default=False, description="Turn on `smoke`, and require a perfect score.")
    aim: bool = Field(default=True, description="Profile the code, and favour `[[targets]]` that gave gains.")
    memory: bool = Field(
        default=True, description="Tell seats what was tried, and skip repeats that differ only in formatting."
    )
    structural: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="Least share of a target's proposals that may restructure the code.\n\n"
        "Misses raise the share, unless it is 0.",
    )
    patience: int | None = Field(default=None, ge=1, description="End after this many proposals without a new best.")
    population: int = Field(
        default=0, ge=0, description="How many first proposals start from the baseline, each with a different approach."
    )
    from_nothing: bool = Field(default=False, description="If no editable file exists, have a seat write the first.")
    archive: int = Field(default=12, ge=1, description="Runners-up kept to build on, or candidates per island.")
    islands: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Groups of candidates that evolve separately. Default: 4 for `islands`, 1 for `map-elites`.",
    )
    migration_interval: int = Field(default=20, ge=1, description="Proposals between exchanges among islands.")
    migration_rate: float = Field(default=0.1, ge=0, le=1, description="Share of each island copied to the next.")
    features: list[Text] = Field(
        default_factory=list,
        description="Numbers by which `map-elites` sorts candidates into a grid. Default: `size` and `diff`.",
    )
    feature_bins: Bins | dict[str, Bins] = Field(
        default=DEFAULT_BINS, description="Cells along each axis, or a table of them by feature."
    )

    @property
    def is_local(self) -> bool:
        """Whether every measurement runs on the coordinator's machine."""
        return self.executor == "threads"

    @property
    def smokes(self) -> bool:
        return self.smoke or self.smoke_must_pass or self.smoke_case is not None


class TargetEntry(Table):
    """Files or functions to aim proposals at."""

    id: Annotated[str, AfterValidator(_plain_id)] = Field(description="A short name for the target.")
    file: Annotated[Text, AfterValidator(posixpath.normpath)] = Field(description="The file that holds it.")
    function: Text | None = Field(default=None, description="Such as `Lexer.tokenise`. Default: the whole file.")
    description: str = Field(default="", description="What it does.")
    hint: str = Field(default="", description="Your advice on improving it.")


class Dimension(Table):
    """Parts of the goal that are improved separately, then combined."""

    name: Annotated[str, AfterValidator(_plain_id)] = Field(description="A short name for the part.")
    tier: Literal["foundation", "capability"] = Field(
        default="capability", description="Foundations run first. Capabilities build on them."
    )
    goal: Text = Field(description="What to improve in this part.")
    edit: Patterns = Field(min_length=1, description="Its editable files, within `scope.edit`.")
    command: Text | None = Field(default=None, description="Its own measuring command.")
    cases: CaseIds | None = Field(default=None, min_length=1, description="Ids or patterns of its train and val cases.")


class Briefing(Table):
    """The prompts that seats get."""

    templates: Text | None = Field(default=None, description="Folder of templates that replace Ramet's.")
    analysts: list[Text] = Field(
        default_factory=list, description="Names of model seats that study train results for the authors."
    )
    stored_solution: bool = Field(default=False, description="Allow seats to store a precomputed answer in the files.")


class ProofSettings(Table):
    """The final comparison with the baseline. First, a trim drops changes that do not help."""

    pairs: int | None = Field(
        default=None,
        ge=7,
        description="Most pairs of runs, if there are no test cases. Default: 16, more if very noisy.",
    )
    repeats: int | None = Field(
        default=None, ge=2, description="Most runs of each test case per side. Default: 4 to 8, or 2 if deterministic."
    )
    trim: Literal["changes", "hunks"] = Field(
        default="changes", description="Drop only whole changes, or also parts of them."
    )
    trim_runs: int = Field(default=60, ge=0, description="Most measurements for the trim; 0 skips it.")


class BehaviourSettings(Table):
    """What a candidate must do exactly as the baseline does."""

    keep: bool | None = Field(
        default=None, description="Whether to compare behaviour. Default: true if optimising a time or a `measure`."
    )
    command: Text | None = Field(
        default=None,
        description="Command that prints what must not change, given `RAMET_SEED` or the file `RAMET_INPUT`.",
    )
    inputs: Patterns = Field(default_factory=list, description="Sample files from which Ramet derives `RAMET_INPUT`.")
    outputs: Patterns = Field(
        default_factory=list, description="Files that the evaluator writes, which must not change."
    )
    tolerance: float = Field(
        default=1e-9, ge=0, lt=1, description="Relative difference allowed between floating-point numbers."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.inputs and not self.command:
            raise ValueError("`inputs` are for `command`.\nAdd a command that reads the file named in RAMET_INPUT.")
        return self


class SandboxSettings(Table):
    """How commands and seats are confined."""

    mode: Literal["auto", "on", "off"] = Field(
        default="auto", description="`auto` uses a sandbox if one works. `on` requires one."
    )
    backend: Text = Field(
        default="auto", description="`auto`, `bubblewrap`, `landlock`, `seatbelt`, `none` or `module:Class`."
    )
    memory_mb: int | None = Field(
        default=None,
        ge=16,
        description="Megabytes for one command and its children. Default: 75% of the machine's or container's.",
    )
    hide: list[Text] = Field(
        default_factory=list, description="More paths to hide.\n\nA relative path starts at the project's folder."
    )
    show: list[Text] = Field(default_factory=list, description="Hidden paths to make readable, such as `~/.aws`.")


class NotifySettings(Table):
    """How Ramet tells you that a run needs you."""

    command: Text | None = Field(
        default=None,
        description="Command that gets the status as JSON when a run ends, stops or holds a change for review.",
    )


class Ray(Table):
    """The cluster to run on."""

    address: Text | None = Field(
        default=None, description="Its `HOST:PORT`. Default: `RAY_ADDRESS`, or the local cluster."
    )
    wait: float = Field(default=60, gt=0, description="Seconds to wait for the cluster or a suitable node.")


class SkillSettings(Table):
    """The Agent Skill to improve."""

    folder: Annotated[Text, AfterValidator(_folder_name)] = Field(
        description="The skill's folder, beside `ramet.toml`."
    )
    repeats: int = Field(default=1, ge=1, description="Times that each challenge is solved per measurement.")
    referee: Text | None = Field(default=None, description="Name of the model seat that judges solutions.")


class Config(Table):
    """The whole of ramet.toml."""

    goal: Text = Field(description="What to improve, in your own words. Every seat reads it.")
    evaluator: EvaluatorSettings
    objectives: list[Objective] = Field(
        default_factory=lambda: [Objective(name="score", direction="max")], min_length=1
    )
    cases: CaseSource = Field(default_factory=CaseSource)
    scope: Scope
    seats: list[SeatConfig] = Field(min_length=1)
    budget: Budget = Field(default_factory=Budget)
    search: Search = Field(default_factory=Search)
    proof: ProofSettings = Field(default_factory=ProofSettings)
    behaviour: BehaviourSettings = Field(default_factory=BehaviourSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    ray: Ray = Field(default_factory=Ray)
    targets: list[TargetEntry] = Field(default_factory=list)
    dimensions: list[Dimension] = Field(default_factory=list)
    brief: Briefing = Field(default_factory=Briefing)
    skill: SkillSettings | None = None

    @property
    def allocation(self) -> str:
        weighted = any(seat.weight is not None for seat in self.seats)
        return self.search.allocation or ("weights" if weighted else "bandit")

    @property
    def timed(self) -> bool:
        """Whether scores are timings, which machine load affects. Inferred unless `evaluator.timed` is set."""
        if self.evaluator.timed is not None:
            return self.evaluator.timed
        if self.evaluator.format == "time":  # stored runs leave `timed` unset; `apply_format` sets it for other formats
            return self.evaluator.measure in ("wall", "cpu")
        return any(names_a_timing(objective.name) for objective in self.objectives)

    def is_timing(self, objective: Objective) -> bool:
        """Whether the objective is a timing: in a timed run, those named like one, or else the first objective."""
        named = [each for each in self.objectives if names_a_timing(each.name)]
        return self.timed and objective in (named or self.objectives[:1])

    @property
    def keeps_behaviour(self) -> bool:
        """Whether candidates are compared with the baseline. By default: if the goal is to spend less on one result."""
        if self.behaviour.keep is not None:
            return self.behaviour.keep
        return self.evaluator.format == "time" or self.is_timing(self.objectives[0])

    @property
    def runs_its_cases(self) -> bool:
        """Whether each case's id is the command to measure."""
        return self.evaluator.command == RUN_THE_CASE

    @property
    def shown_command(self) -> str:
        """The evaluator's command as seats are told it. If each case is a command, those of the train cases."""
        if self.runs_its_cases and self.cases.train:
            return "\n".join(self.cases.train)
        return self.evaluator.command

    @property
    def reported_features(self) -> list[str]:
        """The names in `search.features` that the evaluator must report besides the objectives."""
        known = {*BUILT_IN_FEATURES, *(objective.name for objective in self.objectives)}
        return [name for name in dict.fromkeys(self.search.features) if name not in known]

    @property
    def reviewers(self) -> list[SeatConfig]:
        return [seat for seat in self.seats if seat.role == "reviewer"]

    def seat(self, name: str) -> SeatConfig:
        return next(seat for seat in self.seats if seat.name == name)
