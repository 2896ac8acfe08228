"""Retrying a failed evaluation, and running the baseline to tell a broken candidate from an outage."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ramet.evaluation.evaluator import Request
from ramet.records.assignment import Assignment
from ramet.records.errors import RunStopped
from ramet.records.measurement import Measurement

_TRIES_OF_A_NEW_TREE = 2
"""The most runs of a tree that has never passed. It is low because most such trees are broken."""
_TRIES_OF_A_WORKING_TREE = 4


@dataclass(frozen=True)
class RetryPolicy:
    """A job's rules for retrying failed evaluations."""

    evaluations: float = math.inf
    """How many evaluations the job may spend on repeats and on runs of the baseline."""
    control: bool = False
    """Whether to confirm a failure, by a retry and a run of the baseline, before blaming the tree."""
    working: frozenset[str] = frozenset()
    """The trees that have already been measured successfully. They get more retries."""


def ticket_policy(assignment: Assignment) -> RetryPolicy:
    if assignment.ticket.operator == "seed":  # there is no working baseline yet to compare a failure with
        return RetryPolicy()
    reserved = assignment.ticket.retry_evaluations
    spare = math.inf if reserved is None else reserved + assignment.overdraft
    return RetryPolicy(spare, control=True, working=frozenset([assignment.rival.tree]))


class NoRoomToRepeat(RunStopped):
    """The budget cannot pay to retry a failed run, so the failure cannot be blamed on the candidate."""


class BaselineFailed(Exception):
    """The baseline fails too, so the failure says nothing about the candidate."""

    def __init__(self, reason: str, *, replayed: bool) -> None:
        super().__init__(reason)
        self.reason = reason
        self.replayed = replayed
        """Whether the failure was replayed from the journal, so that the outage may be over by now."""


class Retrier:
    """Repeats one job's failed evaluator runs. A repeat has the same seed, so it cannot pick easier inputs."""

    def __init__(
        self,
        policy: RetryPolicy,
        baseline: str,
        evaluate: Callable[[str, Request], Measurement],
        is_recorded: Callable[[str], bool],
    ) -> None:
        self.policy = policy
        self.failures: list[Request] = []
        """The runs that failed, in order."""
        self.spent = 0
        """The evaluations that the failures have cost, beyond those that were planned."""
        self._baseline = baseline
        self._evaluate = evaluate
        self._is_recorded = is_recorded
        self._working = set(policy.working)

    def run(self, key: str, request: Request) -> Measurement:
        """Evaluate with retries. Return the first run that succeeds, or else the last failure.

        With `policy.control`, raises BaselineFailed or NoRoomToRepeat if the failure cannot be blamed on the tree.
        """
        tries = _TRIES_OF_A_WORKING_TREE if request.tree in self._working else _TRIES_OF_A_NEW_TREE
        for number in range(tries):
            step = f"{key}-retry{number}" if number else key
            replayed = self._is_recorded(step)
            run = self._evaluate(step, request)
            if run.status == "ok":
                self._working.add(request.tree)
                return run
            self.failures.append(request)
            if run.timed_out and request.phase == "preflight" and request.tree not in self._working:
                return run  # a baseline that has never finished in time would only keep the user waiting again
            # The control comes before the last try, so that an outage that ends in between costs the candidate nothing.
            if number == tries - 2:
                self._run_control(f"{key}-control", request)
            if number < tries - 1 and not self._pay(f"{key}-retry{number + 1}", len(request.cases)):
                if self.policy.control:
                    raise NoRoomToRepeat(
                        f"A run of the evaluator failed, and the budget has no room to repeat it: {run.reason}",
                        "Go on with `ramet resume` and a larger `--evaluations` or `--usd`.",
                    )
                return run
        if self.policy.control and request.tree == self._baseline:
            raise BaselineFailed(run.reason, replayed=replayed)
        return run

    @contextmanager
    def undone_if_the_baseline_fails(self) -> Iterator[None]:
        """If the block raises BaselineFailed, forget the failures and retry costs that it added."""
        failures = len(self.failures)
        spent = self.spent
        try:
            yield
        except BaselineFailed:
            del self.failures[failures:]
            self.spent = spent
            raise

    def _pay(self, step: str, evaluations: int) -> bool:
        """Charge an unplanned step to the policy's allowance. False if there is no room for it."""
        if self.spent + evaluations > self.policy.evaluations and not self._is_recorded(step):
            return False
        self.spent += evaluations
        return True

    def _run_control(self, key: str, request: Request) -> None:
        if not self.policy.control or request.tree == self._baseline or not self._pay(key, len(request.cases)):
            return
        replayed = self._is_recorded(key)
        control = self._evaluate(key, replace(request, tree=self._baseline, sign=None))
        if control.status != "ok":
            raise BaselineFailed(control.reason, replayed=replayed)
