"""Preflight's choice of a guide: a quieter meter that steers the search when the objective is a noisy time."""

import math
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from ramet.config.model import DEFAULT_PROPOSALS, Config
from ramet.engine.coordinator.costs import run_cost
from ramet.engine.start.least_budget import PREFLIGHT_SHARE
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.counting import count_instructions, count_of
from ramet.evaluation.meters.instructions import HAS_COUNTERS
from ramet.records.benchmarks import with_unit
from ramet.records.errors import SetupError
from ramet.records.measurement import Measurement
from ramet.records.proof import Calibration, Guide
from ramet.search.noise import spread
from ramet.workspace.processes import process

_WANTED_ERROR = 0.0035
"""The meters are compared by what this standard error costs. With it, a change of 1% shows four times in five."""
_SEARCH_SHARE = 0.65
"""About this share of the evaluations is left for the search, after preflight and the proof."""
_QUIET_ENOUGH = 0.01
_LEAST_CPU_SHARE = 0.5
_QUIETER = 0.5
"""A guide must have at most this share of the objective's noise."""
_RUN_TO_PAIR = math.sqrt(2)
"""The noise of the difference of two runs, in units of one run's noise."""
_VALGRIND_SLOWDOWN = 25
_COUNTS = 2
_SHARE_OF_MINUTES = 0.4
_SPIN = ("/bin/sh", "-c", "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done")


class _Unsuitable(Exception):
    """Instruction counts should not guide this run. The message says why."""


def with_guide(runner: StepRunner, calibration: Calibration, runs: Sequence[Measurement]) -> Calibration:
    """Add the guide, if there is to be one, and a sentence for the user. `runs` are all the baseline's timed runs."""
    config = runner.config
    wanted = config.evaluator.guide
    can_be_guided = runner.machine.evaluator.format.uses_meter and config.timed and not calibration.deterministic
    if not can_be_guided or wanted == "none" or config.objectives[0].direction != "min":
        return calibration
    choice = _Choice(runner, calibration, runs)
    if wanted == "auto":
        guide, reason = choice.best()
    else:
        guide = choice.cpu_time() if wanted == "cpu" else choice.required_counts()
        reason = "as `evaluator.guide` asks"
    return replace(calibration, guide=guide, guide_note=_note(guide, reason))


def _note(guide: Guide | None, reason: str) -> str:
    if guide is None:
        return f"the measured time itself: {reason}"
    meter = "CPU time" if guide.meter == "cpu" else f"CPU instructions (one count takes {with_unit(guide.seconds)})"
    return f"{meter}, {reason}. The final proof still measures the time"


class _Choice:
    """Compares the possible guides by the baseline's runs."""

    def __init__(self, runner: StepRunner, calibration: Calibration, runs: Sequence[Measurement]) -> None:
        self._runner = runner
        self._config = runner.config
        self._cases = calibration.cases
        self._runs = runs
        self._seconds = median(run.seconds for run in runs)
        self._quiet = len(calibration.samples)
        self._times = [run.metrics[self._config.objectives[0].name] for run in runs]
        self._cpu_times = [run.cpu_seconds for run in runs]
        self._noise = self._at_steady_load(self._times)
        self._cpu_noise = self._at_steady_load(self._cpu_times)

    def best(self) -> tuple[Guide | None, str]:
        varies = f"the time varies by {self._noise:.1%} on average"
        # The load of seats and checks comes and goes, so a search meets the runs with and without it side by side.
        swing = _variation(self._times)
        cpu_swing = _variation(self._cpu_times)
        if max(self._noise, swing) < _QUIET_ENOUGH:
            return None, f"{varies}, which is little"
        if not self._is_cpu_bound():
            return None, "the command mostly waits, which neither CPU time nor instruction counts can see"
        try:
            return self._worthwhile_counts(), f"since {varies}"
        except _Unsuitable as why:
            is_wall = self._config.evaluator.measure == "wall"
            if is_wall and self._cpu_noise <= _QUIETER * self._noise:
                return self.cpu_time(), f"since {varies}, CPU time by {self._cpu_noise:.1%}, and {why}"
            if is_wall and cpu_swing <= _QUIETER * swing:
                return self.cpu_time(), f"since the other workers' load moves the time by {swing:.0%}, and {why}"
            return None, f"{varies}, but {why}"

    def cpu_time(self) -> Guide:
        seconds = fmean(self._cpu_times)
        return Guide("cpu", seconds, _RUN_TO_PAIR * self._cpu_noise, waiting_noise=self._waiting_noise())

    def required_counts(self) -> Guide:
        try:
            return self._counts()
        except _Unsuitable as why:
            raise SetupError(f"`evaluator.guide` is 'instructions', but {why}.", "Set it to 'auto'.") from None

    def _at_steady_load(self, values: Sequence[float]) -> float:
        """The larger of the variation without load and that under load."""
        return max(_variation(values[: self._quiet]), _variation(values[self._quiet :]))

    def _waiting_noise(self) -> float | None:
        if self._config.evaluator.measure != "wall" or not all(run.cpu_seconds for run in self._runs):
            return None
        # Most pairs run after the last proposal, when no seat loads the machine.
        ratios = [run.seconds / run.cpu_seconds for run in self._runs[: self._quiet]]
        return _RUN_TO_PAIR * _variation(ratios)

    def _is_cpu_bound(self) -> bool:
        share = max(run.cpu_seconds / run.seconds for run in self._runs)
        if share >= _LEAST_CPU_SHARE or not self._runner.resources.measurer.shares_machine:
            return share >= _LEAST_CPU_SHARE
        # On a busy machine even a loop that never waits gets only a part of a core.
        spin = process.run(process.Command(_SPIN, Path("/"), {"PATH": os.defpath}))
        return spin.ok and share >= _LEAST_CPU_SHARE * spin.cpu_seconds / spin.seconds

    def _worthwhile_counts(self) -> Guide:
        limit = self._config.budget.evaluations
        if limit and _COUNTS * run_cost(self._config, self._cases) > limit * PREFLIGHT_SHARE / 4:
            raise _Unsuitable("the budget has no room to count instructions")
        if not _has_hardware_counters():
            self._require_cheaper(_VALGRIND_SLOWDOWN * self._seconds)
            if not shutil.which("valgrind"):
                raise _Unsuitable(
                    "valgrind is not installed. With it, one run would show a change of 0.2%, "
                    f"where timing takes about {self._timed_runs():,.0f} runs to show 1%"
                )
        guide = self._counts()
        self._require_cheaper(guide.seconds)
        if (variation := guide.noise / _RUN_TO_PAIR) > _QUIETER * self._noise:
            raise _Unsuitable(f"instruction counts vary too, by {variation:.1%}")
        return guide

    def _timed_runs(self) -> float:
        """The runs that timing alone needs for `_WANTED_ERROR`. Each pair of runs informs all changes at once."""
        return (2 * self._noise / _WANTED_ERROR) ** 2

    def _require_cheaper(self, seconds_per_count: float) -> None:
        budget = self._config.budget
        seconds = _proposals(self._config) * seconds_per_count
        if seconds_per_count / len(self._cases.selection[1]) > self._config.evaluator.timeout / 2:
            raise _Unsuitable("counting instructions would come close to `evaluator.timeout`")
        if budget.minutes and seconds > _SHARE_OF_MINUTES * 60 * budget.minutes:
            raise _Unsuitable("counting instructions would take too much of `budget.minutes`")
        runs_allowed = _SEARCH_SHARE * (budget.evaluations or math.inf) / run_cost(self._config, self._cases)
        if self._timed_runs() <= runs_allowed and self._timed_runs() * self._seconds <= seconds:
            raise _Unsuitable("counting instructions would take longer than timing, for the same certainty")

    def _counts(self) -> Guide:
        runs = []
        for number in range(_COUNTS):
            run = count_instructions(self._runner, f"count-{number}", self._runner.files.baseline.tree, self._cases)
            if run.status != "ok":
                raise _Unsuitable(f"instructions cannot be counted: {' '.join(run.reason.split())[-300:]}")
            runs.append(run)
        counts = list(map(count_of, runs))
        noise = _RUN_TO_PAIR * _variation(counts)
        return Guide("instructions", counts[-1], noise, fmean(run.seconds for run in runs), self._waiting_noise())


def _variation(values: Sequence[float]) -> float:
    """The standard deviation as a share of the mean."""
    return spread(values) / fmean(values) if sum(values) else 0.0


def _proposals(config: Config) -> int:
    return config.budget.proposals or DEFAULT_PROPOSALS


def _has_hardware_counters() -> bool:
    """Whether `perf` can count instructions on this machine."""
    argv = ("/bin/sh", "-c", HAS_COUNTERS)
    return process.run(process.Command(argv, Path("/"), {"PATH": os.environ.get("PATH", os.defpath)})).ok
