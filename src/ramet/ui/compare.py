"""`ramet compare`: its flags' values, its progress and its exit status."""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ramet.config.model import Config
from ramet.engine.comparison import comparison
from ramet.engine.comparison.comparison import Comparison, Question
from ramet.engine.comparison.pairs import Limits
from ramet.engine.comparison.versions import Side
from ramet.recipes.skills.recipe import SkillRecipe
from ramet.records.errors import SetupError
from ramet.search.verdicts import Finding
from ramet.ui import compare_output
from ramet.ui.output import console, duration, emit, first_line, text
from ramet.ui.progress import Progress
from ramet.ui.running import drive

FAILED_ON_VERDICT = 4


def parse_limits(tolerance: str, pairs: int | None, minutes: float) -> Limits:
    """Check the values of the flags. A tolerance is a percentage such as "5%", or a fraction such as "0.05"."""
    number = tolerance.strip().removesuffix("%")
    try:
        share = float(number)
    except ValueError:
        share = math.nan
    if number != tolerance.strip():
        share /= 100
    if not 0 <= share < 1:
        raise SetupError(f"--tolerance is {tolerance!r}.", "Give a percentage from 0% to below 100%, such as 5%.")
    if not 0 < minutes < math.inf:
        raise SetupError(f"--minutes is {minutes:g}.", "Give a positive number.")
    return Limits(share, pairs, minutes)


def compare(
    base: str,
    head: str | None,
    config: Path | None,
    overrides: Mapping[str, Any],
    limits: Limits,
    fail_on: Collection[str],
    *,
    as_markdown: bool,
    as_json: bool,
) -> None:
    if as_markdown and as_json:
        raise SetupError("--markdown and --json both ask for the output.", "Give one of them.")
    result = answer(Question(Path.cwd(), base, head, limits, config, overrides), as_json=as_json)
    if as_markdown:
        print(compare_output.as_markdown(result), end="")
    else:
        emit(compare_output.as_document(result), compare_output.as_lines(result), as_json)
    if result.verdict in fail_on:
        sys.exit(FAILED_ON_VERDICT)


def answer(question: Question, *, as_json: bool = False) -> Comparison:
    """Make the comparison, and print its progress. Exits the process if it is interrupted."""
    results: list[Comparison] = []

    def work() -> None:
        results.append(comparison.compare(question, SkillRecipe(), _Progress(question.limits)))

    if status := drive(work, Progress(as_json=True), None):
        _say("Interrupted before there was a verdict.")
        emit({"error": "Interrupted before there was a verdict.", "fix": None}, [], as_json)
        sys.exit(status)
    return results[0]


class _Progress:
    """Prints a comparison's progress to stderr, so that stdout has only the result."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def began(self, config: Config, base: Side, head: Side) -> None:
        sides = f"{compare_output.named(head)} with {compare_output.named(base)}"
        _say(f"Comparing {sides}: {first_line(config.evaluator.command)}")

    def warmed_up(self, looks: Sequence[int], seconds_per_pair: float) -> None:
        seconds = min(self._limits.minutes * 60, looks[-1] * seconds_per_pair)
        seconds = max(seconds, looks[0] * seconds_per_pair)
        _say(f"  Warmed up. Measuring up to {looks[-1]} pairs of runs, for about {duration(max(1, seconds))} at most.")

    def looked(self, pairs: int, findings: Sequence[Finding]) -> None:
        ranges = (f"{finding.objective.name} is {compare_output.spread(finding)}" for finding in findings)
        _say(f"  After {pairs} pairs, {'; '.join(ranges)}.")


def _say(line: str) -> None:
    console(stderr=True).print(text(line, "dim"), soft_wrap=True)
