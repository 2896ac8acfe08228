import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from ramet.evaluation.formats.suites.suite import BenchmarkSuite, Timing, in_seconds, parse_json
from ramet.records.measurement import BadResult, Output

_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_RESULT = re.compile(r"(?:^|\s)\d+\t(?:.*\t)?\s*([\d.]+) ns/op")
_FAILURE = re.compile(r"--- FAIL: (Benchmark\S*)")
_PROCESSORS = re.compile(r"-\d+$")


class GoBench(BenchmarkSuite):
    """Format `go-bench`: the `ns/op` that `go test -bench` prints, with or without `-json`."""

    how_to_shorten = "run only some benchmarks: change `-bench .` to `-bench REGEX` in `evaluator.command`"

    def timings(self, output: Output) -> Iterator[Timing]:
        repetitions = defaultdict(list)
        package = ""
        name = None
        for line in _printed(output).splitlines():
            if failure := _FAILURE.search(line):  # a pipe may have hidden the exit status
                raise BadResult(f"the benchmark {failure[1]} failed")
            if line.startswith("pkg: "):
                package = line.removeprefix("pkg: ").strip()
            if start := _NAME.match(line):
                name = start[0]
            # Whatever a benchmark prints comes between its name and its result.
            if name and (result := _RESULT.search(line)):
                repetitions[package, name].append(in_seconds(name, float(result[1]), "ns"))
                name = None
        # Go appends GOMAXPROCS, which depends on the machine. It tells benchmarks apart only under `-cpu 1,2`.
        suffixes = {"".join(_PROCESSORS.findall(name)) for _, name in repetitions}
        suffix = suffixes.pop() if len(suffixes) == 1 else ""
        for (package, name), seconds in repetitions.items():
            yield f"{_last_part(package)}{name.removesuffix(suffix)}", median(seconds)


def _printed(output: Output) -> str:
    """The benchmarks' text, from $RAMET_RESULT if the command wrote that, and without the wrapping of `-json`."""
    content = output.result or output.stdout
    if not content.startswith(b'{"'):
        return content.decode(errors="replace")
    events = (parse_json(line) for line in content.splitlines() if line.startswith(b"{"))
    return "".join(event.get("Output", "") for event in events)


def _last_part(package: str) -> str:
    """The prefix by which Go itself would name something in this package, such as "json."."""
    last = re.sub(r"/v\d+$", "", package).rpartition("/")[2]
    return f"{last}." if last else ""
