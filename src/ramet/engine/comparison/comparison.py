"""A whole comparison: storing both sides, checking them, warming up, measuring, and reaching a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from ramet.config.conflicts import refuse_idle_patterns
from ramet.config.load import FILE_NAME, find_config
from ramet.config.measuring import STANDARD_INPUT, load_measuring_config
from ramet.config.model import Config
from ramet.engine.comparison.blindness import blindness_warnings
from ramet.engine.comparison.pairs import HeadFailed, Limit, Limits, Pairs
from ramet.engine.comparison.readiness import make_ready
from ramet.engine.comparison.versions import Side, store_versions
from ramet.engine.comparison.workspaces import step_runner, temporary_run
from ramet.engine.recipe import Recipe
from ramet.engine.start.new_run import ConfigSource, locate_project
from ramet.engine.steps.paired_runs import ProofPair, count_failures
from ramet.evaluation.cases import configured_cases
from ramet.evaluation.formats import apply_format
from ramet.records.benchmarks import BenchmarkChange
from ramet.records.errors import RunStopped, SetupError
from ramet.search import slowdowns, verdicts
from ramet.search.verdicts import Finding, Verdict
from ramet.workspace.git.checkout import require_commit
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.sandbox.path_rules import temporary_folder
from ramet.workspace.sandbox.registry import choose_sandbox, not_enforced


@dataclass(frozen=True)
class Question:
    """What the user asked to have compared."""

    folder: Path
    base: str
    head: str | None
    """None means the working tree."""
    limits: Limits
    config_file: Path | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    """The result of a comparison."""

    config: Config
    base: Side
    head: Side
    limits: Limits
    not_enforced: Sequence[str]
    warnings: Sequence[str] = ()
    verdict: Verdict = "undecided"
    failure: str | None = None
    """How the head failed, if it did. There are then no findings."""
    findings: Sequence[Finding] = ()
    broken_limits: Sequence[str] = ()
    """The hard limits that the head breaks and the base keeps."""
    pairs: int = 0
    failed_runs: tuple[int, int] = (0, 0)
    """How many runs of the evaluator failed: the base's, then the head's."""
    limit: Limit | None = None
    """The limit that ended the pairs. None if they ended because the verdict was clear."""
    usd: float | None = None
    benchmarks: Mapping[str, BenchmarkChange] = field(default_factory=dict)
    lost_cases: Sequence[str] = ()
    """The cases that passed in every run of the base, and in none of the head."""


class Watcher(Protocol):
    """Shows a comparison's progress. It is called between measurements, and never during one."""

    def began(self, config: Config, base: Side, head: Side) -> None: ...

    def warmed_up(self, looks: Sequence[int], seconds_per_pair: float) -> None: ...

    def looked(self, pairs: int, findings: Sequence[Finding]) -> None: ...


def compare(question: Question, recipe: Recipe, watcher: Watcher) -> Comparison:
    """Measure two versions against each other. It writes nothing in the repository, and leaves no files behind."""
    try:
        return _compare(question, recipe, watcher)
    except RunStopped as stopped:  # there is nothing to resume
        raise SetupError(stopped.cause, "Put that right, and run the command again.") from None


def _compare(question: Question, recipe: Recipe, watcher: Watcher) -> Comparison:
    repository = Repository.around(question.folder)
    base = _side(repository, question.base)
    head = _side(repository, question.head)
    source = _read_source(repository, question)
    config = source.config
    configured = configured_cases(config.cases, repository.top / source.project)
    sandbox = choose_sandbox(config.sandbox)
    watcher.began(config, base, head)
    with temporary_run(temporary_folder(sandbox.capabilities, repository.top)) as run:
        versions = store_versions(repository, Store(run.store), source, base, head)
        runner = step_runner(repository, run, config, versions, recipe, sandbox)
        pairs = Pairs(runner, versions.head.tree, question.limits)
        result = Comparison(config, base, head, question.limits, not_enforced(sandbox), versions.warnings)
        try:
            ready = make_ready(runner, pairs, versions.head.tree, configured)
            result = replace(result, warnings=[*result.warnings, *ready.warnings])
            watcher.warmed_up(pairs.design.looks, ready.seconds_per_pair)
            limit = pairs.run(ready.cases, watcher.looked)
        except HeadFailed as failed:
            result = replace(result, verdict="worse", failure=str(failed))
        else:
            result = _with_verdict(replace(result, limit=limit), pairs)
        if result.verdict in ("same", "undecided"):
            doubts = blindness_warnings(runner, versions.head.tree, ready.cases, pairs.measured)
            result = replace(result, warnings=[*result.warnings, *doubts])
    return replace(result, pairs=len(pairs.measured), failed_runs=count_failures(pairs.measured), usd=pairs.usd)


def _with_verdict(result: Comparison, pairs: Pairs) -> Comparison:
    findings = pairs.findings()
    benchmarks = slowdowns.compare([pair.before for pair in pairs.measured], [pair.after for pair in pairs.measured])
    verdict = verdicts.overall(findings)
    broken_limits = [limit for finding in findings for limit in finding.broken_limits]
    if result.config.objectives[0].no_worse_than_baseline and (breach := slowdowns.breach(benchmarks)):
        verdict = "worse"
        broken_limits.append(breach)
    return replace(
        result,
        verdict=verdict,
        findings=findings,
        broken_limits=broken_limits,
        benchmarks=benchmarks,
        lost_cases=_lost_cases(result.config, pairs.measured),
    )


def _lost_cases(config: Config, pairs: Sequence[ProofPair]) -> list[str]:
    """If each case passes or fails: those that always passed on the base and always failed on the head."""
    first = config.objectives[0]
    results: dict[str, set[tuple[float, float]]] = {}
    for pair in pairs:
        for case, before in pair.before.cases.items():
            both = (before.metrics[first.name], pair.after.cases[case].metrics[first.name])
            results.setdefault(case, set()).add(both)
    if not {value for seen in results.values() for both in seen for value in both} <= {0, 1}:
        return []
    return [case for case, seen in results.items() if case and all(first.gain(*both) < 0 for both in seen)]


def _side(repository: Repository, ref: str | None) -> Side:
    if ref is None:
        return Side("the working tree", None)
    return Side(ref, require_commit(repository, ref))


def _read_source(repository: Repository, question: Question) -> ConfigSource:
    folder = question.folder.resolve()
    file = question.config_file or find_config(folder, repository.top)
    if file is None and "evaluator.command" not in question.overrides:
        raise SetupError(
            f"There is no {FILE_NAME} here, so Ramet does not know what to measure.",
            "Name a command to time with --time COMMAND, or write the file with `ramet init`.",
        )
    if file == STANDARD_INPUT:  # such a config is for the current folder
        _, project = locate_project(repository.top, folder, None)
    else:
        file, project = locate_project(repository.top, folder, file)
    config = apply_format(load_measuring_config(file, question.overrides))
    refuse_idle_patterns(config)
    return ConfigSource(config, file, project)
