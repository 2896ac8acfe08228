from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, json_reports
from ramet.records.measurement import BadResult, Output


class GoogleBenchmark(BenchmarkSuite):
    """Format `google-benchmark`: the real time of each benchmark in the report of `--benchmark_out`."""

    how_to_shorten = "run only some benchmarks: add `--benchmark_filter=REGEX` to `evaluator.command`"

    def timings(self, output: Output) -> Iterator[Timing]:
        for prefix, report in json_reports(output):
            repetitions = defaultdict(list)
            for row in report["benchmarks"]:
                name = prefix + row.get("run_name", row["name"])
                if row.get("error_occurred"):
                    raise BadResult(f"the benchmark {name} failed: {row.get('error_message')!s:.200}")
                # The median serves if the repetitions are not listed. Other aggregates, such as BigO, are ignored.
                if not row.get("skipped") and row.get("aggregate_name", "median") == "median":
                    repetitions[name].append(in_seconds(name, row["real_time"], row["time_unit"]))
            for name, seconds in repetitions.items():
                yield name, median(seconds)
