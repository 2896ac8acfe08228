"""Finding Google Benchmark programs in a CMake project."""

import re
from collections.abc import Iterator

from ramet.setup.conversion import given
from ramet.setup.folder import Folder
from ramet.setup.sources import SUFFIXES, VENDORED
from ramet.setup.suites.suite import Suite

_REGISTERS = re.compile(r"^\s*BENCHMARK\w*\(|\bRegisterBenchmark\(", re.MULTILINE)
_BENCHMARK_OPTION = re.compile(r"option\s*\(\s*(\w*BENCH\w*)", re.IGNORECASE)
_LIBRARY_OPTION = re.compile(r"BENCHMARK_\w+|.*(DOWNLOAD|FETCH|SYSTEM|EXTERNAL|INSTALL|DISABLE|SKIP|NO_BENCH).*")
_DOWNLOADS = re.compile(r"FetchContent_Declare|CPMAddPackage", re.IGNORECASE)

# CMake's functions and loops hide the programs' names, so they are found by a symbol that each benchmark uses.
_PROGRAMS = (
    "find build -name _deps -prune -o -type f -perm -u+x ! -name '*.so*' ! -name '*.dylib' "
    "-exec grep -l RegisterBenchmarkInternal {} + | sort"
)
# Newer versions ask for "0.1s" but accept this, and older ones accept nothing else.
_RUN = '"$program" --benchmark_min_time=0.1 --benchmark_out="$RAMET_RESULT/${program##*/}.json"'


def google_benchmark(folder: Folder) -> Iterator[Suite]:
    own = [name for name in folder.files if name not in VENDORED]
    sources = [name for name in own if name.endswith(SUFFIXES["C or C++"]) and _has_benchmarks(folder.text(name))]
    if not sources or "CMakeLists.txt" not in own:
        return
    scripts = {name: folder.text(name) for name in own if name.endswith(("CMakeLists.txt", ".cmake"))}
    options = {option for script in scripts.values() for option in _BENCHMARK_OPTION.findall(script)}
    configure = "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release"
    configure += "".join(f" -D{option}=ON" for option in sorted(options) if not _LIBRARY_OPTION.fullmatch(option))
    stages = given(
        setup=configure if any(map(_DOWNLOADS.search, scripts.values())) else None,  # only `setup` has the network
        build=f"{configure} && cmake --build build",
        cache=["build/"],
    )
    command = f"mkdir $RAMET_RESULT && {_PROGRAMS} | while read -r program; do {_RUN} || exit; done"
    builders = [name for name, script in scripts.items() if "benchmark" in script]
    yield Suite("google-benchmark", command, [*sources, *builders], stages)


def _has_benchmarks(code: str) -> bool:
    return "benchmark::State" in code and bool(_REGISTERS.search(code))
