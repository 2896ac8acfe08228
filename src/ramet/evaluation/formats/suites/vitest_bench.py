from collections.abc import Iterator
from typing import Any

from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, json_reports
from ramet.records.measurement import Output


class VitestBench(BenchmarkSuite):
    """Format `vitest-bench`: the mean time of each benchmark in the JSON report of `vitest bench`.

    Each sample is a single call, so the median of a quick function would be a multiple of the clock's resolution.
    """

    how_to_shorten = "run only some benchmarks: add a file name or `-t REGEX` to `evaluator.command`"

    protects = ("*.bench.*", "*.benchmark.*")

    def timings(self, output: Output) -> Iterator[Timing]:
        for prefix, report in json_reports(output):
            found = _from_test_results(report) if "testResults" in report else _from_groups(report)
            for name, milliseconds in found:
                name = prefix + name.removeprefix(f"{output.folder}/")
                yield name, in_seconds(name, milliseconds, "ms")


def _from_groups(report: Any) -> Iterator[tuple[str, object]]:
    """Read the report of `--outputJson`, up to Vitest 4."""
    for file in sorted(report["files"], key=lambda file: file["filepath"]):
        for group in file["groups"]:
            for benchmark in group["benchmarks"]:
                if "mean" in benchmark:  # one that threw is listed without figures
                    yield f"{group['fullName']} > {benchmark['name']}", benchmark["mean"]


def _from_test_results(report: Any) -> Iterator[tuple[str, object]]:
    """Read the report of `--reporter=json`, from Vitest 5."""
    for file in sorted(report["testResults"], key=lambda file: file["name"]):
        for test in file["assertionResults"]:
            for benchmark in test.get("benchmarks", ()) if test["status"] == "passed" else ():
                for task in benchmark["tasks"]:
                    yield f"{file['name']} > {benchmark['name']} > {task['name']}", task["latency"]["mean"]
