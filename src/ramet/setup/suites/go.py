"""Finding Go's benchmarks."""

import re
import shlex
from collections.abc import Iterator
from posixpath import dirname

from ramet.setup.folder import Folder
from ramet.setup.suites.suite import Suite
from ramet.workspace.patterns import Patterns, is_within

_BENCHMARK = re.compile(r"^func Benchmark\w*\(\w+ \*testing\.B\)", re.MULTILINE)
_IGNORED_BY_GO = Patterns(["vendor/", "testdata/", "_*", ".*"])


def go_bench(folder: Folder) -> Iterator[Suite]:
    other_modules = [dirname(name) for name in folder.files if name.endswith("/go.mod")]
    tests = [name for name in folder.files if name.endswith("_test.go") and name not in _IGNORED_BY_GO]
    files = [name for name in tests if not is_within(name, other_modules) and _BENCHMARK.search(folder.text(name))]
    if not files:
        return
    packages = shlex.join(sorted({f"./{dirname(name)}".removesuffix("/") for name in files}))
    stages = {"build": "go test -exec true ./..."}  # compiles the tests, and runs none of the candidate's code
    yield Suite("go-bench", f"go test -vet off -run '^$' -bench . -benchtime 100ms {packages}", files, stages)
