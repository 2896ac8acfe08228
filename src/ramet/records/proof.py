"""The results of preflight, trim and proof."""

from dataclasses import dataclass, field
from typing import Literal

from ramet.records.behaviour import Findings
from ramet.records.benchmarks import BenchmarkChange, Timings
from ramet.records.measurement import Cases, Metrics, Reference, Scores

EarlyStop = Literal["success", "futility", "no-noise"]
Carried = Literal["gains", "idle", "unclear"]


@dataclass(frozen=True)
class Guide:
    """A quieter meter that steers the search, when the objective is a noisy time."""

    meter: Literal["instructions", "cpu"]
    baseline: float
    """The meter's reading of the baseline."""
    noise: float
    """The standard deviation of the difference between two runs, as a share of their value."""
    seconds: float = 0.0
    """How long it takes to count the instructions of one tree."""
    waiting_noise: float | None = None
    """As `noise`, for wall time divided by CPU time. None if the objective is CPU time, or if it was not measured."""


@dataclass(frozen=True)
class FixedSeed:
    """A seed that the score rests on, or seems to, and that does not follow RAMET_SEED."""

    places: tuple[str, ...]
    """Where it is set, each as `path:line`."""
    is_varied: bool = False
    """Whether the proof gives each pair of runs another seed in its place."""
    other: Metrics = field(default_factory=dict)
    """The baseline's results with another seed. Empty if Ramet could not change the seed."""


@dataclass(frozen=True)
class Tools:
    """What the evaluator's environment offers to a candidate."""

    cores: int
    programs: tuple[str, ...]
    python: str
    """The version of the evaluator's Python. Empty if no editable file is Python."""
    packages: tuple[str, ...]
    """That Python's packages, each as its name and version, those with the most files first."""


@dataclass(frozen=True)
class Calibration:
    """The baseline as preflight measured it."""

    cases: Cases
    scores: Scores
    samples: tuple[Metrics, ...]
    loaded_samples: tuple[Metrics, ...]
    deterministic: bool
    pass_fail: bool
    feedback: str
    seconds_per_case: float
    """Wall time of one evaluation, including Ramet's overhead."""
    evaluator_seconds: float
    """The evaluator's own time for the selection cases (`Cases.selection`)."""
    gate_seconds: float
    usd_per_case: float
    smoke_case: str | None = None
    warnings: tuple[str, ...] = ()
    reference: Reference | None = None
    batched: bool = False
    """Whether one run of the evaluator scores many cases."""
    case_noise: Metrics = field(default_factory=dict)
    """By objective: a sample's standard deviation, estimated from each case's noise. Empty without noise or cases."""
    reused_after: float | None = None
    """If `ramet doctor` measured this and not the run: how many seconds before the run began."""
    fixed_seed: FixedSeed | None = None
    guide: Guide | None = None
    guide_note: str = ""
    """What preflight chose as the guide and why, for the user. Empty if the question did not arise."""
    benchmarks: Timings = field(default_factory=dict)
    """If the evaluator is a benchmark suite: each benchmark's best time."""
    behaviour: Findings | None = None
    """What candidates can be compared with the baseline on. None if the run does not compare behaviour."""
    behaviour_seconds: float = 0.0
    """How long it took to find that out."""
    tools: Tools | None = None

    @property
    def varies_seed(self) -> bool:
        """Whether the proof varies a fixed seed, which makes it noisy although the search was not."""
        return bool(self.fixed_seed and self.fixed_seed.is_varied)

    @classmethod
    def unmeasured(cls, cases: Cases) -> "Calibration":
        """A placeholder for use before a baseline exists. It has no results, and assumes a noisy evaluator."""
        return cls(cases, {}, (), (), False, False, "", 0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class ExpectedCosts:
    """The evaluations that the parts of a run are expected to take, from which its forecast is made."""

    proposal: float
    proof: int
    """What trim and proof will probably take together."""
    reserved: int
    """What is kept back from the search for them."""


@dataclass(frozen=True)
class HunkShare:
    """One hunk of the winning diff, and how much of the gain it accounts for."""

    path: str
    line: int
    """Where the hunk starts in the baseline's file; 0 for a whole file."""
    added: int
    removed: int
    role: Literal["measured", "needed", "untested"]
    """"needed" means that `check` or the evaluator fails without the hunk."""
    share: float | None = None
    """The part of the gain that is lost without this hunk alone."""


@dataclass(frozen=True)
class Trim:
    """The winning tree after changes or hunks without effect were removed. `removed` counts them."""

    tree: str
    kept: tuple[HunkShare, ...]
    removed: int
    dropped: tuple[str, ...] = ()
    """The changes that were removed whole, oldest first."""


@dataclass(frozen=True)
class Estimate:
    """One objective's value for the baseline and the candidate, with the gain's interval and p-value."""

    baseline: float
    value: float
    gain: float
    interval: tuple[float, float] | None
    """The gain's 95% confidence interval. None if there was only one sample."""
    p_value: float


@dataclass(frozen=True)
class ProofPlan:
    """What a proof will test and how often it will measure, fixed before its first measurement."""

    number: int
    candidate: str
    objective: str
    claim: Literal["workload", "unseen-workload", "unseen-cases"]
    pairs: int
    """The most pairs, unless runs fail."""
    trim_runs: int
    alpha: float
    seed: int
    requested: bool = False
    """Whether the user asked for this proof. The candidate then need not be the leader."""
    trim: Literal["changes", "hunks"] = "hunks"
    """What the trim may remove. Plans stored without this field were trimmed by hunks."""
    looks: tuple[int, ...] = ()
    """The numbers of pairs after which the proof may stop early. Plans stored without this field run in full."""
    exact_pairs: int = 0
    """If no run has shown noise after this many pairs, only the candidate runs from then on. 0 means never."""
    on_trust: bool = False
    """Whether a spot check takes the place of the pairs, because the user declared the evaluator deterministic."""
    failed_before: int = 0
    """How many proofs of the same changes had failed in other runs."""

    @property
    def rank(self) -> int:
        """Its place among the proofs that share one error budget, counting from 1."""
        return self.failed_before + self.number


@dataclass(frozen=True)
class CheckRuns:
    """How often `check` was run again on the proven tree, and how often it failed."""

    runs: int
    failures: int = 0
    baseline_runs: int = 0
    """The baseline is run only after a failure."""
    baseline_failures: int = 0
    first_failure: str = ""


@dataclass(frozen=True)
class HeldOutEffect:
    """Whether one change of a proven stack gains on the held-out workload, by so many pairs of runs."""

    change: str
    verdict: Carried
    pairs: int


@dataclass(frozen=True)
class ProofResult:
    """Whether a proof showed an improvement, with an estimate for each objective."""

    improved: bool
    reason: str
    estimates: dict[str, Estimate] = field(default_factory=dict)
    units: int = 0
    pairs: int | None = None
    """How many pairs were run. None means the planned number."""
    failures: tuple[int, int] = (0, 0)
    """How many evaluator runs failed: the baseline's, then the candidate's."""
    benchmarks: dict[str, BenchmarkChange] = field(default_factory=dict)
    """If the evaluator is a benchmark suite: how each benchmark changed."""
    stopped_early: EarlyStop | None = None
    """Why fewer pairs were run than planned."""
    spot_check: Literal["passed", "failed"] | None = None
    """If the plan was `on_trust`. After a failed spot check, the result comes from a full proof."""
    check: CheckRuns | None = None
    held_out: tuple[HeldOutEffect, ...] = ()
