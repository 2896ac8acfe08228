"""`BenchmarkSuite`, the base class of the formats that read a benchmark tool's output."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from statistics import geometric_mean
from typing import Any

from ramet.config.model import Config
from ramet.evaluation.formats.base import EvaluatorRun, Files, Format, ShellCommand, read_files
from ramet.evaluation.formats.reading import as_text, clip, number, require_success, result_bytes
from ramet.evaluation.formats.units import conversion_factor
from ramet.records.benchmarks import Timings, with_unit
from ramet.records.errors import SetupError
from ramet.records.measurement import BadResult, CaseResult, Output, Reading, Reference

Timing = tuple[str, float]
"""A benchmark's name, and the seconds that one iteration of it takes."""

_MOST_NAMED = 3


class BenchmarkSuite(Format):
    """One run of the evaluator is one pass of a suite, and scores the geometric mean of its benchmarks' times.

    The baseline's first pass fixes the set of benchmarks. A candidate must report each of them, and any others that
    it reports are ignored. The benchmarks are not split into train, val and test: a suite is a few chosen workloads,
    not a sample of many.
    """

    one_objective = True
    measures_time = True
    measures_suite = True

    @abstractmethod
    def timings(self, output: Output) -> Iterable[Timing]:
        """The benchmarks that ran, without those that were skipped. Raises BadResult if one failed."""

    @classmethod
    def check_config(cls, config: Config) -> None:
        subject = f"Format {config.evaluator.format!r}"
        if config.cases.sources or config.cases.split or any(dimension.cases for dimension in config.dimensions):
            raise SetupError(
                f"{subject} takes its cases from the suite, and measures all of them in every pass.",
                "Remove the cases from the config. To choose benchmarks, use the tool's filter in `evaluator.command`.",
            )
        super().check_config(config)
        if "objectives" in config.model_fields_set and config.objectives[0].direction != "min":
            raise SetupError(f"{subject} measures a time, so less is better.", 'Set `direction = "min"`.')

    def collect(self, run: EvaluatorRun, command: ShellCommand) -> Files:
        """A command that runs several programs makes $RAMET_RESULT a folder, with a JSON file for each."""
        folder = run.scratch / "result"
        if folder.is_symlink():
            return {}
        return read_files({path.name: path for path in sorted(folder.glob("*.json"))})

    def read(self, output: Output) -> Reading:
        require_success(output)
        try:
            reported = _numbered(self.timings(output))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise BadResult(f"the result is not in format {self.settings.format!r} ({cause:.200})") from None
        names = (output.reference or {}).get("benchmarks") or list(reported)
        if not names:
            raise BadResult("no benchmark ran")
        if missing := [name for name in names if name not in reported]:
            raise BadResult(
                f"{len(missing)} of the baseline's {len(names)} benchmarks did not run or were skipped: "
                + ", ".join(missing[:_MOST_NAMED])
            )
        timings = {name: reported[name] for name in names}
        for name, seconds in timings.items():
            if seconds <= 0:
                raise BadResult(f"the benchmark {name} took no time, so its work may have been optimised away")
        result = CaseResult({output.objectives[0]: geometric_mean(timings.values())}, _listing(timings), timings)
        return Reading({output.cases[0]: result}, reference=reference_for(names))


def reference_for(names: list[str]) -> Reference:
    """The notes by which every later pass must report these benchmarks, and is scored on them alone."""
    return {"benchmarks": names}


def in_seconds(name: str, value: object, unit: str) -> float:
    """Convert the time that a tool reports for the benchmark `name`."""
    factor = conversion_factor(unit, "s")
    if factor is None:
        raise BadResult(f"the benchmark {name} is measured in {unit!r:.40}, which is not a time")
    return number(name, value) * float(factor)


def json_reports(output: Output) -> Iterator[tuple[str, Any]]:
    """Each JSON report in $RAMET_RESULT, with a prefix that keeps its benchmarks' names apart from the others'."""
    if not output.files:
        yield "", parse_json(result_bytes(output))
    for name, content in output.files.items():
        if content.strip():  # Google Benchmark leaves an empty file if its filter matches nothing
            yield f"{PurePosixPath(name).stem}::", parse_json(content)


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(as_text(content))
    except (ValueError, RecursionError) as error:
        raise BadResult(f"the result is not JSON ({error})") from None


def _numbered(timings: Iterable[Timing]) -> Timings:
    """Tell benchmarks of the same name apart, so that the loss of one of them is noticed."""
    seen: Counter[str] = Counter()
    numbered = {}
    for name, seconds in timings:
        seen[name] += 1
        numbered[str(name) if seen[name] == 1 else f"{name} #{seen[name]}"] = seconds
    return numbered


def _listing(timings: Timings) -> str:
    return clip("\n".join(f"{name}: {with_unit(seconds)}" for name, seconds in timings.items()))
