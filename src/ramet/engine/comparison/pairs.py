"""Measuring the two sides in pairs until the verdict is clear or a limit is reached."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ramet.config.model import Objective
from ramet.engine.steps.paired_runs import (
    ProofPair,
    both_sides,
    count_failures,
    run_pair,
    with_failures_as_losses,
)
from ramet.engine.steps.parallel import side_by_side, width
from ramet.engine.steps.retries import RetryPolicy
from ramet.engine.steps.runner import StepRunner, joined
from ramet.records.measurement import WHOLE, Cases, Measurement, Split
from ramet.records.seat import add_usd
from ramet.search import inference, reliability, verdicts
from ramet.search.seeds import derive
from ramet.search.sequential import Look
from ramet.search.verdicts import Finding
from ramet.workspace.processes import clock

Limit = Literal["pairs", "minutes", "usd"]

USUAL_MOST_PAIRS = 300


@dataclass(frozen=True)
class Limits:
    """How exact a comparison must be, and how long it may take."""

    tolerance: float
    """A fraction of the base's value."""
    pairs: int | None
    """None leaves it to `proof.pairs`, or else to the default."""
    minutes: float


class HeadFailed(Exception):
    """The head fails where the base works. The message says how."""


class Pairs:
    """The pairs of runs of one comparison, and what they show."""

    def __init__(self, runner: StepRunner, head: str, limits: Limits) -> None:
        """`head` is the head's tree. The runner's baseline is the base."""
        config = runner.config
        self.measured: list[ProofPair] = []
        self.design = verdicts.design_for(limits.pairs or config.proof.pairs or USUAL_MOST_PAIRS, config.objectives)
        self._runner = runner
        self._head = head
        self._limits = limits
        self._seed = secrets.randbits(31)
        self._warm_ups = 0

    def warm_up(self, cases: Cases, *, swapped: bool = False) -> ProofPair:
        """Run a pair that does not count, so that workspaces are built and caches filled before any that does."""
        number = self.design.looks[0] - 1 if swapped else 0
        self._warm_ups += 1
        return self._measure(cases, f"warm-up{self._warm_ups}", number, self._runner.with_policy(RetryPolicy()))

    def run(self, cases: Cases, on_look: Callable[[int, Sequence[Finding]], None]) -> Limit | None:
        """Measure until every objective is settled, or else return the limit that came first. Raises HeadFailed."""
        began = clock.now()
        policy = RetryPolicy(control=True, working=frozenset((self._runner.files.baseline.tree, self._head)))
        while True:
            done = len(self.measured)
            next_look = min(look for look in self.design.looks if look > done)
            numbers = range(done, min(next_look, done + width(self._runner.config)))
            steps = [partial(self._measure, cases, "pair", number) for number in numbers]
            for pair in side_by_side(self._runner.with_policy(policy), steps):
                self._add(pair)
            if limit := self._limit_reached(clock.now() - began):
                return limit
            if len(self.measured) in self.design.early:
                findings = self.findings()
                if all(finding.is_settled for finding in findings) and not self._may_be_unreliable():
                    return None
                on_look(len(self.measured), findings)

    def findings(self) -> list[Finding]:
        return [self._finding(objective) for objective in self._runner.config.objectives]

    @property
    def usd(self) -> float | None:
        """What the evaluator says that the pairs cost, if it does."""
        total = None
        for pair in self.measured:
            total = add_usd(total, add_usd(pair.before.usd, pair.after.usd))
        return total

    def _finding(self, objective: Objective) -> Finding:
        before = [pair.before for pair in self.measured]
        after = [pair.after for pair in self.measured]
        forward = self._look(objective, before, after)
        finding = verdicts.judge(objective, forward, self._look(objective, after, before), self._limits.tolerance)
        if finding.verdict == "better":
            at_worst = self._look(objective, before, with_failures_as_losses(objective, self.measured))
            if not at_worst.shows_gain:
                return replace(finding, verdict="undecided", is_settled=False)
        return finding

    def _look(self, objective: Objective, before: Sequence[Measurement], after: Sequence[Measurement]) -> Look:
        old = [[run.metrics[objective.name]] for run in before]
        new = [[run.metrics[objective.name]] for run in after]
        return self.design.look(objective, old, new, pass_fail=inference.is_pass_fail(old, new, by_case=False))

    def _measure(self, cases: Cases, kind: str, number: int, runner: StepRunner) -> ProofPair:
        """One pair on all the cases. The evaluator runs on each split by itself, as it does in a run."""
        splits: dict[Split, Sequence[str]] = {"train": cases.train or (WHOLE,), "val": cases.val, "test": cases.test}
        seed = derive(self._seed, kind, number)
        whole = None
        for split, ids in splits.items():
            if not ids:
                continue
            request = runner.request(self._head, split, ids, seed, "compare")
            sides = both_sides(runner, request, number, self.design.looks)
            pair = run_pair(runner, f"{kind}-{number}-{split}", sides)
            if not pair.before.status == pair.after.status == "ok":
                return pair
            if whole:
                pair = replace(pair, before=joined(whole.before, pair.before), after=joined(whole.after, pair.after))
            whole = pair
        assert whole is not None
        return whole

    def _add(self, pair: ProofPair) -> None:
        self.measured.append(pair)
        if pair.after.status != "ok":
            raise HeadFailed(pair.after.reason)
        base, head = count_failures(self.measured)
        if reliability.fails_more(head, base):
            raise HeadFailed(f"{head} of its runs failed, and {base} of the base's")

    def _may_be_unreliable(self) -> bool:
        """Whether the head has failed more often than the base, in too few runs to tell if it goes on failing."""
        base, head = count_failures(self.measured)
        first = self.design.looks[0]
        return len(self.measured) < first + reliability.extra_pairs(reliability.excess(head, base), first, 1)

    def _limit_reached(self, seconds: float) -> Limit | None:
        done = len(self.measured)
        usd = self._runner.config.budget.usd
        if done >= self.design.most:
            return "pairs"
        if done < self.design.looks[0]:  # fewer pairs could show nothing
            return None
        if seconds >= self._limits.minutes * 60:
            return "minutes"
        if usd and (self.usd or 0.0) >= usd:
            return "usd"
        return None
