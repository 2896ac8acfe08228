"""Turning a suspect into a difference: it must show in fresh processes, every time. It is then made small."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from ramet.behaviour.calls.outcomes import Judge, Mismatch
from ramet.behaviour.calls.recording import Case
from ramet.behaviour.calls.replayer import Replayer, Trial
from ramet.behaviour.calls.shrinking import size, smaller_cases
from ramet.behaviour.program import Version
from ramet.workspace.runtime.startup.ramet_calls.steps import Step

_ROUNDS = 7
_TRIALS_IN_A_ROUND = 90
_SMALL_ENOUGH = 45
_REPEATS = 4
_HASH_SEEDS = 3
_HASH_SEEDS_FOR_AN_ORDER = 10
"""Two strings stand in the same order in a set for half of all seeds."""
_PATIENT_SECONDS = 2.0


@dataclass(frozen=True)
class Witness:
    """A case, and the first thing in it that differs."""

    case: Case
    mismatch: Mismatch

    @property
    def hangs(self) -> bool:
        return self.mismatch.candidate in ("does not finish", "runs out of memory")


@dataclass(frozen=True)
class Confirmer:
    """Runs suspect cases again on both versions, to confirm a difference and shrink it."""

    replayer: Replayer
    judge: Judge
    baseline: Version
    candidate: Version
    warm_up: Sequence[Sequence[Step]]
    """Cases that pay once for lazy imports and tables, so that not every trial has to."""

    def witnesses(self, cases: Sequence[Case], *, seconds: float = 1.0) -> list[Witness]:
        """Those of the cases that differ when each is run by itself."""
        settings: dict[str, Any] = {"warm_up": self.warm_up, "case_seconds": seconds}
        old = self.replayer.run(self.baseline, "isolate", cases, **settings).trials
        new = self.replayer.run(self.candidate, "isolate", cases, **settings).trials
        found = {number: self.judge.mismatches(old[number], new[number]) for number in old if number in new}
        return [Witness(cases[number], each) for number, mismatches in found.items() for each in mismatches[:1]]

    def shrunk(self, witness: Witness, random: Random) -> Witness:
        """A smaller case in which the same subject differs."""
        if witness.hangs:  # every trial would take its whole time limit
            return witness
        for _ in range(_ROUNDS):
            steps = witness.case.steps
            if size(steps) < _SMALL_ENOUGH or not self.replayer.seconds_left:
                break
            smaller = smaller_cases(steps, witness.mismatch.position, _TRIALS_IN_A_ROUND, random)
            found = self.witnesses([Case(case, witness.case.private) for case in smaller], seconds=0.2)
            alike = [each for each in found if each.mismatch.subject == witness.mismatch.subject and not each.hangs]
            if not alike:
                break
            witness = min(alike, key=lambda each: size(each.case.steps))
        return witness

    def certain(self, witnesses: Sequence[Witness]) -> list[Witness]:
        """Those in which the baseline always does one thing, and the candidate never does.

        The baseline runs before and after the candidate, so that a tick of the clock shows in its own results.
        """
        cases = [witness.case for witness in witnesses for _ in range(_REPEATS)]
        hangs = any(witness.hangs for witness in witnesses)
        is_order = any(sorted(each.mismatch.baseline) == sorted(each.mismatch.candidate) for each in witnesses)
        seeds = range(1, 1 + (_HASH_SEEDS_FOR_AN_ORDER if is_order else _HASH_SEEDS))
        cold: dict[str, Any] = {"warm_up": self.warm_up if hangs else [], "case_seconds": _PATIENT_SECONDS}
        before = self.replayer.run(self.baseline, "isolate", cases, **cold).trials
        tried = [witness.case for witness in witnesses for _ in range(1 if hangs else 2)]
        new = self.replayer.run(self.candidate, "isolate", tried, **cold).trials
        after = [each.trials for each in self.replayer.run_with_each(self.baseline, "isolate", cases, seeds, **cold)]
        certain = []
        for witness in witnesses:
            olds = [trial for trials in (before, *after) for trial in trials.values() if trial.case is witness.case]
            news = [trial for trial in new.values() if trial.case is witness.case]
            found = self._always(olds, news) if len(olds) > _REPEATS and news else None
            if found:
                certain.append(Witness(witness.case, found))
        return certain

    def _always(self, olds: Sequence[Trial], news: Sequence[Trial]) -> Mismatch | None:
        found = [self.judge.steady(self.judge.mismatches(olds[0], new), olds[0], olds[1:]) for new in news]
        return found[0][0] if all(found) else None
