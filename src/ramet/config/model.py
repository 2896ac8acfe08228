"""The tables of ramet.toml. docs/config.md describes each key."""

import posixpath
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ramet.config.patterns import valid_pattern
from ramet.config.seat import Reach, Resources, SeatConfig, Text
from ramet.config.table import Table, repeated
from ramet.config.timing_words import names_a_timing
from ramet.records import limits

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
    """[evaluator]: the commands that build, check and measure a candidate."""

    command: Text
    format: str = DEFAULT_FORMAT
    target: Annotated[Text, AfterValidator(_inner_file)] | None = None
    pattern: Text | None = None
    measure: Literal["wall", "cpu", "instructions", "memory"] = "wall"
    guide: Literal["auto", "instructions", "cpu", "none"] = "auto"
    check: Text | None = None
    setup: Text | None = None
    build: Text | None = None
    files: Patterns | None = None
    cache: Patterns = Field(default_factory=list)
    timeout: float = Field(default=600, gt=0)
    parallel: int = Field(default=1, ge=1)
    network: bool = False
    timed: bool | None = None
    deterministic: bool | None = None
    cores: int | None = Field(default=None, ge=0)
    max_cost_ratio: float | None = Field(default=None, ge=1)
    allow_blind: bool = False
    devices: list[Name] = Field(default_factory=list)
    resources: Resources = Field(default_factory=dict)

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
    """One [[objectives]] entry: a number that the evaluator reports, and which way is better."""

    name: Text
    direction: Literal["min", "max"]
    at_most: float | None = None
    at_least: float | None = None
    no_worse_than_baseline: bool = False
    perfect: float | None = None
    min_gain: float | None = Field(default=None, gt=0, lt=1)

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
    """[cases]: where the case ids come from, and how they divide into train, val and test."""

    train: CaseIds = Field(default_factory=list)
    val: CaseIds = Field(default_factory=list)
    test: CaseIds = Field(default_factory=list)
    ids: CaseIds | None = None
    count: int | None = Field(default=None, ge=1, le=limits.CASES)
    command: Text | None = None
    file: Text | None = None
    split: list[Annotated[float, Field(ge=0)]] | None = Field(default=None, min_length=3, max_length=3)
    repeats: int = Field(default=1, ge=1)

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
    """[scope]: which files seats may change and see."""

    edit: Patterns = Field(min_length=1)
    protect: Patterns = Field(default_factory=list)
    private: Patterns = Field(default_factory=list)
    mount: Patterns | None = None
    omit: Patterns = Field(default_factory=list)


class Budget(Table):
    """[budget]: the limits at which the search ends."""

    proposals: int | None = Field(default=None, ge=0)
    usd: float | None = Field(default=None, gt=0)
    minutes: float | None = Field(default=None, gt=0)
    evaluations: int | None = Field(default=None, ge=1)

    def or_default(self) -> "Budget":
        unlimited = (self.proposals, self.usd, self.minutes, self.evaluations) == (None,) * 4
        return Budget(proposals=DEFAULT_PROPOSALS) if unlimited else self


class Search(Table):
    """[search]: how candidates are proposed and compared."""

    strategy: Text = "auto"
    workers: int = Field(default=4, ge=1)
    order: Literal["arrival", "ticket"] = "arrival"
    executor: Literal["threads", "ray"] = "threads"
    seed: int = 0
    frontier: Literal["case", "objective", "both"] | None = None
    minibatch: int = Field(default=3, ge=1)
    val_slice: int = Field(default=0, ge=0)
    merge: bool = True
    allocation: Literal["bandit", "weights", "turns"] | None = None
    portfolio: float = Field(default=0, ge=0, le=1)
    parents: list[Text] = Field(default_factory=list)
    smoke: bool = False
    smoke_case: Name | None = None
    smoke_must_pass: bool = False
    aim: bool = True
    memory: bool = True
    structural: float = Field(default=0.1, ge=0, le=1)
    patience: int | None = Field(default=None, ge=1)
    population: int = Field(default=0, ge=0)
    from_nothing: bool = False
    archive: int = Field(default=12, ge=1)
    islands: int | None = Field(default=None, ge=1, le=100)
    migration_interval: int = Field(default=20, ge=1)
    migration_rate: float = Field(default=0.1, ge=0, le=1)
    features: list[Text] = Field(default_factory=list)
    feature_bins: Bins | dict[str, Bins] = DEFAULT_BINS

    @property
    def smokes(self) -> bool:
        return self.smoke or self.smoke_must_pass or self.smoke_case is not None


class TargetEntry(Table):
    """One [[targets]] entry: a file or function to aim proposals at."""

    id: Annotated[str, AfterValidator(_plain_id)]
    file: Annotated[Text, AfterValidator(posixpath.normpath)]
    function: Text | None = None
    description: str = ""
    hint: str = ""


class Dimension(Table):
    """One [[dimensions]] entry: a part of the goal that is searched by itself, and then assembled with the others."""

    name: Annotated[str, AfterValidator(_plain_id)]
    tier: Literal["foundation", "capability"] = "capability"
    goal: Text
    edit: Patterns = Field(min_length=1)
    command: Text | None = None
    cases: CaseIds | None = Field(default=None, min_length=1)


class Briefing(Table):
    """[brief]: how the prompts for seats are written."""

    templates: Text | None = None
    analysts: list[Text] = Field(default_factory=list)
    stored_solution: bool = False


class ProofSettings(Table):
    """[proof]: how many runs go into trimming and proving the leader."""

    pairs: int | None = Field(default=None, ge=7)
    repeats: int | None = Field(default=None, ge=2)
    trim: Literal["changes", "hunks"] = "changes"
    trim_runs: int = Field(default=60, ge=0)


class BehaviourSettings(Table):
    """[behaviour]: what a candidate must do exactly as the baseline does."""

    keep: bool | None = None
    command: Text | None = None
    inputs: Patterns = Field(default_factory=list)
    outputs: Patterns = Field(default_factory=list)
    tolerance: float = Field(default=1e-9, ge=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.inputs and not self.command:
            raise ValueError("`inputs` are for `command`.\nAdd a command that reads the file named in RAMET_INPUT.")
        return self


class SandboxSettings(Table):
    """[sandbox]: how evaluators and seats are confined."""

    mode: Literal["auto", "on", "off"] = "auto"
    backend: Text = "auto"
    memory_mb: int | None = Field(default=None, ge=16)
    hide: list[Text] = Field(default_factory=list)
    show: list[Text] = Field(default_factory=list)
    """Paths that every seat and command may read although the sandbox would hide them, such as `~/.aws`."""


class NotifySettings(Table):
    """[notify]: how to tell the user that a run needs them."""

    command: Text | None = None
    """A shell command that gets the run's status as JSON when the run ends, stops or quarantines a change."""


class Ray(Table):
    """[ray]: the cluster to run on."""

    address: Text | None = None
    wait: float = Field(default=60, gt=0)


class SkillSettings(Table):
    """[skill]: the Agent Skill that the run evolves."""

    folder: Annotated[Text, AfterValidator(_folder_name)]
    repeats: int = Field(default=1, ge=1)
    referee: Text | None = None


class Config(Table):
    """The whole of ramet.toml."""

    goal: Text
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
    def reported_features(self) -> list[str]:
        """The names in `search.features` that the evaluator must report besides the objectives."""
        known = {*BUILT_IN_FEATURES, *(objective.name for objective in self.objectives)}
        return [name for name in dict.fromkeys(self.search.features) if name not in known]

    @property
    def reviewers(self) -> list[SeatConfig]:
        return [seat for seat in self.seats if seat.role == "reviewer"]

    def seat(self, name: str) -> SeatConfig:
        return next(seat for seat in self.seats if seat.name == name)
