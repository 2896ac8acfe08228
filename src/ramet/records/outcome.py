"""How a ticket ended: its status, its attempts and what was measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ramet.records.change import Constraint
from ramet.records.hand_in import SharedCall
from ramet.records.measurement import Metrics, Scores
from ramet.records.seat import Authored, Tried, Verdict
from ramet.records.target import Remap

Status = Literal[
    "accepted",
    "undecided",
    "stepping-stone",
    "no-change",
    "skipped-perfect",
    "needs-remap",
    "rejected-scope",
    "rejected-duplicate",
    "rejected-conflict",
    "rejected-check",
    "rejected-behaviour",
    "rejected-activation",
    "rejected-smoke",
    "rejected-no-gain",
    "rejected-cost",
    "quarantined",
    "vetoed",
    "failed-agent",
    "failed-evaluation",
    "failed-internal",
    "conflict",
    "withdrawn",
    "measured",
]
"""The last three are internal: a combination that failed, a proposal that no seat worked on, and an experiment."""


@dataclass(frozen=True)
class Rejection:
    """Why an attempt was turned down, and at which stage."""

    status: Status
    stage: str
    reason: str
    told: str | None = None
    """The text that seats get instead of `reason`, if `reason` contains something that they must not see."""


@dataclass(frozen=True)
class Refutation:
    """The finding that an admitted change behaves differently after all."""

    change: str
    rejection: Rejection


def left_out_note(paths: Sequence[str]) -> str:
    """A note that lists files which a seat wrote but which are not in its change. It is added to a rejection."""
    if not paths:
        return ""
    return f" (not part of the change, because git ignores the path or `setup` made it: {', '.join(paths)})"


@dataclass(frozen=True)
class Attempt:
    """One try at a ticket's change. A seat whose attempt is rejected may get another."""

    summary: str = ""
    focus: str = ""
    tree: str | None = None
    folder: str = ""
    """The folder with the prompt, transcript and patch, relative to the run's folder."""
    patch_hash: str | None = None
    rejection: Rejection | None = None
    shape: str | None = None
    """A hash that is the same for trees that differ only in the formatting or comments of code."""
    measured: str = ""
    """The attempt's result in words, if it was measured on train cases. Otherwise empty."""
    left_out: tuple[str, ...] = ()
    """Editable files that the seat wrote and the tree lacks, because git ignores them or `setup` made them."""
    call: SharedCall | None = None
    """The call that it comes from, if that handed in several changes."""
    ideas: tuple[str, ...] = ()
    """The ideas that its author did not try."""

    @property
    def is_final(self) -> bool:
        """Whether its seat needs no other try: it passed, or its call has further changes to go on with."""
        return self.rejection is None or self.call is not None

    @property
    def settles(self) -> list[str]:
        """The tree and shape hashes that make a later attempt a duplicate of this one."""
        stage = self.rejection.stage if self.rejection else None
        if stage in ("target", "activation", "duplicate"):  # the same tree may pass in another ticket
            return []
        # The shape ignores formatting, which a linter in `check` may have rejected.
        return list(filter(None, (self.tree, None if stage in ("build", "check") else self.shape)))

    def rejected(self, rejection: Rejection) -> "Attempt":
        """Return a copy with this rejection. Its reason also lists the `left_out` files, a possible cause."""
        note = left_out_note(self.left_out)
        told = None if rejection.told is None else rejection.told + note
        return replace(self, rejection=replace(rejection, reason=rejection.reason + note, told=told))

    def as_told(self, patch: str = "") -> Tried:
        if (rejection := self.rejection) is None:
            return Tried(self.summary, "accepted", self.measured, self.focus, patch)
        reason = rejection.reason if rejection.told is None else rejection.told
        reason = f"{reason}: {self.measured}" if self.measured and rejection.stage == "measure" else reason
        return Tried(self.summary, rejection.status, reason, self.focus, patch)


@dataclass(frozen=True)
class Outcome:
    """How a ticket ended, with all that was measured for it."""

    status: Status
    reason: str = ""
    attempts: tuple[Attempt, ...] = ()
    tree: str | None = None
    commit: str | None = None
    scores: Scores = field(default_factory=dict)
    """The results by case on val, or on train if there is no val."""
    samples: tuple[Metrics, ...] = ()
    rival_samples: tuple[Metrics, ...] = ()
    feedback: str = ""
    """The evaluator's feedback on the candidate, from train cases only."""
    gained: bool = False
    """Whether the candidate beat its rival on some objective."""
    shortfall: Verdict | None = None
    """If measuring showed no clear gain: whether it showed a loss, a tie, or too little to tell."""
    ahead: bool = False
    """Unused. Runs stored by release 0.1.0 have it."""
    remaps: tuple[Remap, ...] = ()
    lessons: str = ""
    """The run's memory, condensed."""
    minibatch: tuple[Metrics, Metrics] | None = None
    """Under noise: the results of the parent and of the candidate on the train minibatch."""
    odds_of_gain: float = 1.0
    """Under noise: the factor by which retesting the minibatch's weak cases raised the odds of a gain."""
    failures: tuple[int, int] = (0, 0)
    """Under noise: how many runs of the rival, and of the candidate, failed and were repeated."""
    constraints: tuple[Constraint, ...] = ()
    """Why the ticket's combinations failed."""
    refuted: tuple[Refutation, ...] = ()
    """The changes of a stack that behave differently by themselves."""
    is_noisy: bool = False
    """Whether the candidate scored differently on a second seed, although the evaluator had seemed deterministic."""
    merged: tuple[str, ...] = ()
    """Of a merge of more than two candidates: those that it holds. The others conflict with them."""
    counts: tuple[float, ...] = ()
    """The instructions of the rival and of the candidate, if they were counted."""
    paths: tuple[str, ...] = ()
    """If instructions were counted: the files that the change edits."""
    cpu: tuple[tuple[float, float], ...] = ()
    """If the search has a guide: the CPU time of the rival and of the candidate, for each of `samples`."""
    gained_on_train: bool = False
    """Without noise: whether it beat its rival on the train minibatch."""
    features: Metrics = field(default_factory=dict)
    """Numbers that describe the candidate: `size`, `diff`, `runtime`, `cost_usd`, and those of `search.features`."""

    @property
    def count_note(self) -> str:
        """The change in instructions, to put before a reason. Empty if they were not counted."""
        return f"instructions {self.counts[1] / self.counts[0] - 1:+.2%}; " if self.counts else ""


@dataclass(frozen=True)
class Deferred:
    """A worker's result when the seat's service is down or rate-limited. The ticket runs again later."""

    authored: Authored
