from collections.abc import Iterator
from statistics import median

from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, json_reports
from ramet.records.measurement import Output


class Pyperf(BenchmarkSuite):
    """Format `pyperf`: the median value of each benchmark in the report of `--output`."""

    how_to_shorten = "run only some benchmarks: delete the other scripts from `evaluator.command` in ramet.toml"

    def timings(self, output: Output) -> Iterator[Timing]:
        for prefix, report in json_reports(output):
            for benchmark in report["benchmarks"]:
                # What all benchmarks have in common is stored once, at the top. That includes a lone one's name.
                metadata = report.get("metadata", {}) | benchmark.get("metadata", {})
                name = prefix + metadata["name"]
                # A calibration run has warm-ups only.
                values = [value for run in benchmark["runs"] for value in run.get("values", ())]
                if values:
                    yield name, median(in_seconds(name, value, metadata.get("unit", "second")) for value in values)
