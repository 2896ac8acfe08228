"""The history of attempts that briefs show, and the trees already tried, for detecting duplicates."""

from collections.abc import Collection
from dataclasses import replace

from ramet.records.candidate import Candidate
from ramet.records.change import MADE_IT_WORSE, MAKES_RUNS_FAIL
from ramet.records.outcome import Outcome
from ramet.records.seat import Tried, Verdict
from ramet.records.ticket import BASELINE, UNCHANGED_SHAPE

REASONS = {"accepted": "it is kept in the best stack", "undecided": "its effect is too small to tell so far"}
"""The reasons shown for a change whose status later measurements may revise. They quote no score."""

_BEFORE_ANY_TICKET = -1
_VERDICT_OF_DROP: dict[str, Verdict] = {MADE_IT_WORSE: "worse", MAKES_RUNS_FAIL: "wrong"}
_STAGES_THAT_COMPARE = ("minibatch", "slice", "measure")


class AttemptLog:
    """Every attempt of a run. Each entry has the number of tickets that had been settled before it was made."""

    def __init__(self) -> None:
        self.history: list[tuple[int, tuple[str, Tried]]] = []
        """The seats' attempts in order, each with a key. A later entry with the same key revises an earlier one."""
        self.trees: dict[str, tuple[int, str, Tried]] = {}
        """By tree or shape hash: the settled-ticket count, id and result of the first candidate that had it."""

    def add_baseline(self, tree: str) -> None:
        start = (_BEFORE_ANY_TICKET, BASELINE, Tried("the starting point", "no-change"))
        self.trees[tree] = start
        self.trees[UNCHANGED_SHAPE] = start

    def add(self, candidate: Candidate, settled: int) -> None:
        attempts = candidate.outcome.attempts
        for number, attempt in enumerate(attempts, 1):
            if number == len(attempts):
                key = candidate.id
                told = as_told(candidate)
            else:
                key = f"{candidate.id}/{number}"
                told = attempt.as_told()
            if candidate.seat:
                self.history.append((settled, (key, told)))
            for identity in attempt.settles:
                self.trees.setdefault(identity, (settled, candidate.id, told))

    def revise(self, candidate: Candidate, settled: int) -> None:
        """Record a candidate's revised outcome, for later briefs and for the rejection of its duplicates."""
        told = as_told(candidate)
        if candidate.seat:
            self.history.append((settled, (candidate.id, told)))
        for identity in candidate.outcome.attempts[-1].settles:
            if (known := self.trees.get(identity)) and known[1] == candidate.id:
                self.trees[identity] = (known[0], candidate.id, told)

    def rule_out(self, candidate: Candidate, settled: int) -> None:
        """Record a veto, so that the same tree is rejected as a duplicate even in tickets that are already open."""
        told = Tried(candidate.summary, "vetoed", "the user has ruled it out")
        self.history.append((settled, (candidate.id, told)))
        for attempt in candidate.outcome.attempts[-1:]:
            for identity in filter(None, (attempt.tree, attempt.shape)):
                self.trees[identity] = (_BEFORE_ANY_TICKET, candidate.id, told)

    def forget(self, ids: Collection[str]) -> None:
        """Let the trees of these candidates be proposed again."""
        self.trees = {tree: known for tree, known in self.trees.items() if known[1] not in ids}


def as_told(candidate: Candidate) -> Tried:
    """Describe a candidate's last attempt for a brief, quoting nothing from held-out cases."""
    outcome = candidate.outcome
    attempt = outcome.attempts[-1]
    if attempt.rejection or (outcome.status == "accepted" and outcome.reason != REASONS["accepted"]):
        return replace(attempt.as_told(), measured_as=_shortfall(outcome))
    if candidate.is_stone:
        reason = ": ".join(filter(None, ("it gains nothing alone, and is kept to build on", attempt.measured)))
    elif outcome.status == "failed-evaluation":
        reason = "it failed when measured"
    else:
        reason = REASONS.get(outcome.status, outcome.reason)
    if attempt.measured and not reason.startswith(outcome.count_note):
        reason = outcome.count_note + reason
    return Tried(attempt.summary, outcome.status, reason, attempt.focus, "", _VERDICT_OF_DROP.get(outcome.reason))


def _shortfall(outcome: Outcome) -> Verdict | None:
    """How a candidate fell short, if its own comparison with its rival is what decided its outcome."""
    if rejection := outcome.attempts[-1].rejection:
        return outcome.shortfall if rejection.stage in _STAGES_THAT_COMPARE else None
    return None if outcome.rival_samples else outcome.shortfall  # under noise, the strategy has judged it a gain
