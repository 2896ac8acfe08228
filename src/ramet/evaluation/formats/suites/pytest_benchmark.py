from collections.abc import Iterator

from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, json_reports
from ramet.records.measurement import Output


class PytestBenchmark(BenchmarkSuite):
    """Format `pytest-benchmark`: the median round of each benchmark in the report of `--benchmark-json`."""

    how_to_shorten = "run only some benchmarks: add `-k EXPRESSION` to `evaluator.command`"

    def timings(self, output: Output) -> Iterator[Timing]:
        for prefix, report in json_reports(output):
            for benchmark in report["benchmarks"]:
                name = prefix + benchmark["fullname"]
                yield name, in_seconds(name, benchmark["stats"]["median"], "s")
