"""Preflight: check that the baseline works, measure its noise, and test that the evaluator uses its files."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median

from ramet.briefing.templating import duration
from ramet.config.model import Config
from ramet.engine.coordinator.costs import run_cost
from ramet.engine.start import setup_warnings
from ramet.engine.start.choose_guide import with_guide
from ramet.engine.start.least_budget import (
    FEWEST_BASELINE_RUNS,
    PREFLIGHT_SHARE,
    RUNS_UNDER_LOAD,
    refuse_hopeless_budget,
    runs_under_noise,
    runs_without_noise,
)
from ramet.engine.steps.measuring import ListCases
from ramet.engine.steps.parallel import side_by_side, width
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import standing_seed
from ramet.evaluation.cases import split_cases
from ramet.evaluation.evaluator import dropped_variables
from ramet.evaluation.load import machine_under_load
from ramet.records.errors import SetupError
from ramet.records.measurement import WHOLE, Cases, Measurement, Split, mean_scores
from ramet.records.proof import Calibration
from ramet.search import slowdowns
from ramet.search.noise import case_noise
from ramet.search.seeds import derive
from ramet.tracing import traced
from ramet.workspace.processes import clock

_SEEDS_TRIED = 3
_OVERHEAD_SECONDS = 0.05
_SECONDS_WORTH_SAYING = 10
_MOST_SECONDS_OF_TIMING = 90
"""A timing is known to be noisy, so runs beyond the fewest only sharpen a first estimate of that noise."""


@traced("preflight")
def preflight(
    runner: StepRunner, configured: Cases, checkpoint: Callable[[], None], tell: Callable[[str], None]
) -> Calibration:
    """Check and measure the baseline.

    `checkpoint` is called between measurements, so that the run can pause. `tell` shows the user a sentence.
    """
    config = runner.config
    began = clock.now()
    gate = runner.gate(runner.files.baseline.tree)
    if gate.failed:
        raise SetupError(f"The baseline fails before any change: {gate.reason}", how_to_fix(runner, gate.failed))
    gate_seconds = clock.now() - began
    cases = configured or discover_cases(runner)
    if not runner.files.started.no_proof:
        refuse_hopeless_budget(config, cases)

    split, selection = cases.selection
    if runner.machine.evaluator.format.measures_suite:
        limit = duration(config.evaluator.timeout)
        tell(f"Running the benchmarks once to see how long they take. The limit is {limit} (`evaluator.timeout`).")
    runs = _sample(runner, cases, checkpoint, tell)
    deterministic = _all_equal(runner, runs)
    others: dict[Split, Sequence[str]] = {"train": cases.train, "test": cases.test}
    seed = standing_seed(config.search.seed)
    once = {
        name: _measure_baseline(runner, name, name, ids, seed) for name, ids in others.items() if ids and name != split
    }
    loaded = []
    if config.timed and not deterministic:
        loaded = _sample_under_load(runner, cases, runs)
    values = {value for run in (*runs, *once.values()) for row in run.scores.values() for value in row.values()}
    seconds = median(run.seconds for run in runs)
    cost = run_cost(config, cases)
    processes = config.cases.repeats * (1 if runner.machine.evaluator.format.per_case else len(selection))
    calibration = Calibration(
        cases=cases,
        scores=mean_scores([run.scores for run in runs]),
        samples=tuple(run.metrics for run in runs),
        case_noise=case_noise([run.scores for run in runs]) if len(selection) > 1 and not deterministic else {},
        loaded_samples=tuple(run.metrics for run in loaded),
        deterministic=deterministic,
        pass_fail=runner.machine.evaluator.format.pass_fail or (len(config.objectives) == 1 and values == {0, 1}),
        feedback=runs[0].cases[WHOLE].feedback if not cases else "",
        seconds_per_case=(seconds + processes * _OVERHEAD_SECONDS) / cost,
        evaluator_seconds=max(seconds, 1e-3),
        gate_seconds=gate_seconds,
        usd_per_case=max(run.usd or 0.0 for run in runs) / cost,
        reference=runner.resources.reference.value or None,
        batched=runner.machine.evaluator.format.per_case,
        benchmarks=slowdowns.fastest(runs),
    )
    checkpoint()
    calibration = replace(calibration, warnings=tuple(dict.fromkeys(setup_warnings.examine(runner, calibration))))
    return with_guide(runner, calibration, [*runs, *loaded])


def _sample(
    runner: StepRunner, cases: Cases, checkpoint: Callable[[], None], tell: Callable[[str], None]
) -> list[Measurement]:
    """Measure the baseline on a few different seeds, and on more if the results differ."""
    runs: list[Measurement] = []
    while True:
        checkpoint()
        wanted = (
            runs_without_noise(runner.config) if _all_equal(runner, runs) else runs_under_noise(runner.config, cases)
        )
        numbers = range(len(runs), min(wanted, len(runs) + width(runner.config)))
        due = [
            n
            for n in numbers
            if n < FEWEST_BASELINE_RUNS or (runs and can_afford(runner.config, cases, runs[0], n + 1))
        ]
        if not due:
            return runs
        runs += side_by_side(runner, [partial(_numbered_run, cases, number) for number in due])
        if due[0] == 0 and (note := _time_to_come(runner, cases, runs)):
            tell(note)


def _time_to_come(runner: StepRunner, cases: Cases, runs: Sequence[Measurement]) -> str | None:
    """How long the rest of preflight will take, judging by its first runs. None if that is not worth saying."""
    config = runner.config
    first = runs[0]
    most = runs_under_noise(config, cases)
    count = max(n for n in range(most + 1) if n <= FEWEST_BASELINE_RUNS or can_afford(config, cases, first, n))
    if config.timed and _can_load(runner, cases, first, count):
        count += RUNS_UNDER_LOAD
    others = (len(cases.test) + (len(cases.train) if cases.val else 0)) / len(cases.selection[1])
    # Recording what the code does, for comparing its behaviour, takes about one more run.
    more = math.ceil(count - len(runs) + others + config.keeps_behaviour)
    seconds = more * first.seconds / width(config)
    if seconds < _SECONDS_WORTH_SAYING:
        return None
    return (
        f"One run took {duration(first.seconds)}. Checking the set-up takes {'about' if config.timed else 'up to'} "
        f"{more} more runs, or {duration(seconds)}, and the search will need several for each change.\n"
        f"To shorten both, press Ctrl-C and {runner.machine.evaluator.format.how_to_shorten}."
    )


def _numbered_run(cases: Cases, number: int, runner: StepRunner) -> Measurement:
    search_seed = runner.config.search.seed
    if number == 0:
        return _measure_baseline(runner, "baseline-0", *cases.selection, standing_seed(search_seed))
    return _on_any_seed(runner, f"baseline-{number}", cases, derive(search_seed, "preflight", number))


def _on_any_seed(runner: StepRunner, key: str, cases: Cases, seed: int) -> Measurement:
    """Measure the baseline, trying a few seeds: an evaluator that fails on a rare seed is still usable."""
    for number in range(_SEEDS_TRIED):
        step = f"{key}-seed{number}" if number else key
        run = runner.measure(step, runner.request(runner.files.baseline.tree, *cases.selection, seed, "preflight"))
        if run.status == "ok":
            break
        seed = derive(seed, "instead")
    return _require_ok(runner, run)


def _sample_under_load(runner: StepRunner, cases: Cases, quiet: Sequence[Measurement]) -> list[Measurement]:
    """Measure the baseline while the machine is as busy as the other workers will make it."""
    config = runner.config
    if not _can_load(runner, cases, quiet[0], len(quiet)):
        return []
    seeds = [derive(config.search.seed, "load", number) for number in range(RUNS_UNDER_LOAD)]
    with machine_under_load(config.search.workers - 1, runner.machine.lease.rest.cores):
        return [_on_any_seed(runner, f"loaded-{n}", cases, seed) for n, seed in enumerate(seeds)]


def _can_load(runner: StepRunner, cases: Cases, run: Measurement, quiet_runs: int) -> bool:
    shares_a_machine = runner.config.search.workers > 1 and runner.resources.measurer.shares_machine
    return shares_a_machine and can_afford(runner.config, cases, run, quiet_runs + RUNS_UNDER_LOAD)


def can_afford(config: Config, cases: Cases, run: Measurement, count: int) -> bool:
    """Whether `count` runs like this one fit in preflight's time, and in its share of every limit."""
    if config.timed and count * run.seconds > _MOST_SECONDS_OF_TIMING:
        return False
    budget = config.budget
    shares = (
        (budget.evaluations, run_cost(config, cases)),
        (budget.minutes, run.seconds / 60),
        (budget.usd, run.usd or 0.0),
    )
    return all(limit is None or count * each <= limit * PREFLIGHT_SHARE for limit, each in shares)


def _all_equal(runner: StepRunner, runs: Sequence[Measurement]) -> bool:
    """Whether the runs so far agree, for an evaluator that may be deterministic at all."""
    may_be_exact = runner.config.evaluator.deterministic
    if may_be_exact is None:
        may_be_exact = not runner.machine.evaluator.format.measures_time
    return may_be_exact and all(run.scores == runs[0].scores for run in runs)


def _measure_baseline(runner: StepRunner, key: str, split: Split, cases: Sequence[str], seed: int) -> Measurement:
    request = runner.request(runner.files.baseline.tree, split, cases, seed, "preflight")
    return _require_ok(runner, runner.measure(key, request))


def _require_ok(runner: StepRunner, run: Measurement) -> Measurement:
    if run.status != "ok":
        where = f" on the {run.split} cases" if run.split != "train" else ""
        raise SetupError(f"The baseline cannot be measured{where}: {run.reason}", _advice(runner, run))
    return run


def _advice(runner: StepRunner, failed: Measurement) -> str:
    if failed.timed_out:
        shorten = runner.machine.evaluator.format.how_to_shorten
        return f"Raise `evaluator.timeout`, or {shorten}. Any output above shows how far it got."
    cases = runner.config.cases
    if ("RAMET_ROWS" in failed.reason and not cases.file) or ("RAMET_CASE" in failed.reason and not cases.sources):
        return "The evaluator expects cases. Name their file with `ramet init --cases FILE`, or in `cases.file`."
    return how_to_fix(runner, "command")


def how_to_fix(runner: StepRunner, key: str | None) -> str:
    """Advice for when the command in `evaluator.KEY` fails on the baseline."""
    fix = (
        f"Make `evaluator.{key}` work in a clean copy of the project. "
        "It gets no git-ignored file unless `scope.mount` names it, and few variables unless `evaluator.env` does."
    )
    if dropped := dropped_variables(runner.config.evaluator):
        fix += f" It did not get {', '.join(dropped)}."
    sandbox = runner.machine.launcher.capabilities
    if sandbox.blocks_network or sandbox.confines_writes:
        fix += " The sandbox allows it no network and no writes outside: see `evaluator.network` and `writable`."
    return fix


def discover_cases(runner: StepRunner) -> Cases:
    """Find the cases by running a command: the lines that `cases.command` prints, or those the evaluator lists."""
    source = runner.config.cases
    if source.command:
        listed = runner.run_step("list-cases", ListCases(runner.files.baseline.tree, source.command))
        ids = [line.strip() for line in listed.text.splitlines() if line.strip()]
        return split_cases(ids, source, "`cases.command`")
    if not runner.machine.evaluator.format.lists_cases:
        return Cases()
    request = runner.request(
        runner.files.baseline.tree, "train", (), standing_seed(runner.config.search.seed), "preflight"
    )
    ids = list(_require_ok(runner, runner.evaluate("discover", request)).cases)
    return runner.machine.evaluator.format.split_listed(ids, runner.resources.reference.value, source)
