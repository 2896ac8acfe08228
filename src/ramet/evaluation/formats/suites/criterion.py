from collections.abc import Iterator

from ramet.evaluation.formats.base import EvaluatorRun, Files, ShellCommand, read_files
from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, parse_json
from ramet.records.measurement import Output

_IDENTITY = "benchmark.json"
_ESTIMATES = "estimates.json"


class Criterion(BenchmarkSuite):
    """Format `criterion`: the median of each benchmark, from the files that Criterion.rs saves."""

    how_to_shorten = "run only some benchmarks: add a filter to `evaluator.command`, as in `cargo bench -- REGEX`"

    collects = (f"**/new/{_IDENTITY}", f"**/new/{_ESTIMATES}")
    protects = ("benches/",)

    def command(self, run: EvaluatorRun) -> ShellCommand:
        # An empty folder for each pass, since `target/criterion` would keep the result of a benchmark that is gone.
        return ShellCommand(self.settings.command, {"CRITERION_HOME": str(run.outbox)})

    def collect(self, run: EvaluatorRun, command: ShellCommand) -> Files:
        if run.outbox.is_symlink():
            return {}
        paths = sorted(path for pattern in self.collects for path in run.outbox.glob(pattern))
        return read_files({path.relative_to(run.outbox).as_posix(): path for path in paths})

    def timings(self, output: Output) -> Iterator[Timing]:
        for path, content in output.files.items():
            if path.endswith(_IDENTITY):
                name = parse_json(content)["full_id"]
                estimates = parse_json(output.files[path.removesuffix(_IDENTITY) + _ESTIMATES])
                yield name, in_seconds(name, estimates["median"]["point_estimate"], "ns")
