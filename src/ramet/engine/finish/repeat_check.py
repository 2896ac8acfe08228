"""Running `check` again on the tree to be delivered. One that fails now and then may have passed the search by luck."""

from dataclasses import replace

from ramet.engine.finish.proof_guard import Guard
from ramet.engine.steps.measuring import BuildAndCheck
from ramet.engine.steps.runner import StepRunner
from ramet.records.proof import CheckRuns, ProofResult
from ramet.search.reliability import fails_more

_MOST_RUNS = 20
"""A check that fails one run in seven gets through these once in 20 times."""
_MOST_RUNS_AFTER_A_FAILURE = 60
_SHARE_OF_THE_RUN = 0.05
_FEWEST_SECONDS = 3.0
_MOST_SECONDS = 300.0
_PATIENCE_AFTER_A_FAILURE = 10


def with_check_repeated(
    result: ProofResult, runner: StepRunner, tree: str, guard: Guard, run_seconds: float
) -> ProofResult:
    """Add the repeats to a successful proof's result. It fails if the tree clearly fails more than the baseline.

    `run_seconds` is how long the run has taken, of which the repeats get a share.
    """
    if not runner.config.evaluator.check:
        return result
    allowed = min(max(_SHARE_OF_THE_RUN * run_seconds, _FEWEST_SECONDS), _MOST_SECONDS)
    runs = _Repeats(runner, tree, guard).run(allowed)
    if not fails_more(runs.failures, runs.baseline_failures):
        return replace(result, check=runs)
    reason = (
        f"`check` has become flaky: it failed {runs.failures} of {runs.runs} more runs, "
        f"and {runs.baseline_failures} of {runs.baseline_runs} on the baseline"
    )
    return replace(result, improved=False, reason=reason, check=runs)


class _Repeats:
    """Each run is a step of its own, in a workspace that has been reset."""

    def __init__(self, runner: StepRunner, tree: str, guard: Guard) -> None:
        self._runner = runner
        self._tree = tree
        self._guard = guard
        self._seconds = 0.0
        self._failures: list[str] = []

    def run(self, allowed: float) -> CheckRuns:
        runs = 0
        while runs < _MOST_RUNS and not self._failures and self._has_time(runs, allowed):
            self._check_candidate(runs)
            runs += 1
        if not self._failures:
            return CheckRuns(runs)

        # The baseline gets as many runs, so that the two counts can be compared.
        baseline_failures = sum(map(self._baseline_fails, range(runs)))
        allowed *= _PATIENCE_AFTER_A_FAILURE
        while runs < _MOST_RUNS_AFTER_A_FAILURE and self._has_time(runs, min(allowed, 2 * _MOST_SECONDS)):
            failures = len(self._failures)
            is_as_flaky = baseline_failures >= max(2, failures)
            if is_as_flaky or fails_more(failures, baseline_failures):
                break
            self._check_candidate(runs)
            baseline_failures += self._baseline_fails(runs)
            runs += 1
        return CheckRuns(runs, len(self._failures), runs, baseline_failures, self._failures[0])

    def _has_time(self, number: int, allowed: float) -> bool:
        return self._seconds < allowed or self._runner.has_measured(f"check-again-{number}")

    def _check_candidate(self, number: int) -> None:
        if reason := self._check(f"check-again-{number}", self._tree):
            self._failures.append(reason)

    def _baseline_fails(self, number: int) -> bool:
        return bool(self._check(f"check-baseline-{number}", self._runner.files.baseline.tree))

    def _check(self, key: str, tree: str) -> str:
        """Why `check` failed, if it did."""
        self._guard.checkpoint()
        gate = self._runner.run_step(key, BuildAndCheck(tree))
        self._seconds += gate.seconds
        return gate.reason
