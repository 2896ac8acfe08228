"""What init makes of the benchmark suites of larger projects than those in test_real_suites.py."""

import pytest

from ramet.setup.folder import Folder
from ramet.setup.sources import own_code
from ramet.setup.toolchains import find_toolchain

PYTEST = {"a.py": "", "tests/test_a.py": "def test_a(\n    data, benchmark\n):\n    benchmark(int)"}
PYPERF = {"a.py": "", "bench/one.py": "import pyperf\npyperf.Runner()", "bench/two.py": "from pyperf import Runner"}
GO_BENCHMARK = "func BenchmarkA(b *testing.B) {}"
CRATE = """\
[package]
name = "core"
[dev-dependencies]
criterion = "0.5"
[[bench]]
name = "a"
harness = false
required-features = ["std"]
[[bench]]
name = "other"
harness = false
"""


@pytest.mark.parametrize(
    ("files", "found", "absent"),
    [
        (
            PYTEST | {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = [\n  "--cov=a", "-n", "auto"\n]'},
            ["tests/test_a.py --benchmark-only", "--no-cov -n 0", "-q -x --benchmark-disable"],
            ["--benchmark-enable"],
        ),
        (PYPERF, ["mkdir $RAMET_RESULT\n", "$RAMET_RESULT/bench.one.json\n", "/bench.two.json"], []),
        (
            {"go.mod": "require example.invalid/absent v1.0.0", "a.go": "", "b/a_test.go": GO_BENCHMARK}
            | {"a_test.go": GO_BENCHMARK, "own/go.mod": "", "own/a_test.go": GO_BENCHMARK, "c/a_test.go": ""},
            ["100ms . ./b", "go mod download"],
            ["./own", "./c"],
        ),
        (
            {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]', "crates/core/Cargo.toml": CRATE}
            | {"crates/core/src/lib.rs": "", "crates/core/benches/a/main.rs": "criterion_main!(a);"}
            | {"crates/core/benches/other.rs": "divan::main()"},
            ["--workspace --bench a --features core/std", "--measurement-time 0.1", "cargo fetch"],
            ["other"],
        ),
        (
            {"CMakeLists.txt": "option(A_BENCH off)\noption(A_SYSTEM_BENCHMARK off)\nFetchContent_Declare(b)"}
            | {"a.cc": "", "b.cc": "void f(benchmark::State&);\nBENCHMARK(f);", "Makefile": ""},
            ["'setup': 'cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DA_BENCH=ON'"],
            ["SYSTEM"],
        ),
        (
            {"a.ts": "", "a.bench.ts": "import { test } from 'vitest'\ntest('a', async ({ bench }) => {})"},
            ["--reporter json --outputFile $RAMET_RESULT"],
            ["--outputJson"],
        ),
    ],
    ids=["pytest options", "pyperf scripts", "go packages", "cargo workspace", "cmake download", "vitest 5"],
)
def test_the_commands_fit_the_project(project, monkeypatch, files, found, absent):
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("PATH", project.env["PATH"])
    project.write(files)
    folder = Folder(project.root)
    tools = find_toolchain(folder, own_code(folder.files)[0])
    (suite,) = tools.suites
    commands = f"{suite.command} {suite.stages} {tools.setup}"
    assert [part for part in found if part not in commands] == []
    assert [part for part in absent if part in commands] == []


def test_init_says_how_to_choose_among_suites_and_what_one_lacks(project):
    project.commit(PYTEST | PYPERF)
    init = ("init", "--goal", "Make it faster.", "--seat", "command:true")
    assert "--format pytest-benchmark, or --format pyperf, or --time" in project.refused(*init)
    assert "Install pyperf there" in project.refused(*init, "--format", "pyperf")
    assert "No benchmarks in format 'criterion' were found" in project.refused(*init, "--format", "criterion")
