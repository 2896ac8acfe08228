"""Telling a project's own code from its tests, benchmarks, fuzzers, docs and vendored files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from ramet.workspace.patterns import Patterns, literal, parents_of

SUFFIXES = {
    "Python": (".py", ".pyx"),
    "JavaScript": (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"),
    "Rust": (".rs",),
    "Go": (".go",),
    "C or C++": (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"),
    "Java": (".java", ".kt"),
    "Ruby": (".rb",),
}
TESTS = Patterns(
    ["test/", "tests/", "__tests__/", "spec/", "test_*", "test.*", "tests.*", "*_test.*", "*.test.*", "*.spec.*"],
    any_case=True,
)
BENCHMARKS = Patterns(
    ["bench*", "*_bench.*", "*_benchmark.*", "*.bench.*", "perf/", "perf.*", "perf_*", "performance/"], any_case=True
)
VENDORED = Patterns(["vendor/", "third_party/", "thirdparty/", "3rdparty/", "extern/", "external/", "deps/"])
_NOT_THE_PRODUCT = ("vendor/", "third_party/", "thirdparty/", "3rdparty/", "fuzzing/", "fuzzers/", "oss-fuzz/")
"""Folders that are not the project's own code, however deep they lie."""
_AUXILIARY = Patterns(
    [
        *_NOT_THE_PRODUCT,
        *("/fuzz/", "/fuzzer/", "/ossfuzz/", "/fuzz.c*", "/fuzz_*.c*", "/testing/", "/testsuite/", "/unittests/"),
        *("/extern/", "/external/", "/deps/", "/contrib/", "/cmake/"),
        *("/doc/", "/docs/", "/example*/", "/demo*/", "/sample*/", "/scripts/", "/tools/", "/dist/", "/build/"),
        *(".*", "/setup.py", "/noxfile.py", "conftest.py", "/build.rs", "/*.config.*"),
        *("*.d.ts", "*.min.js", "/ramet_evaluator.*"),
        *("*_unittest.*", "*-test.*", "*_test_data.*", "*_test_tool.*", "*_fuzzer.*"),
    ]
)
_SOURCE_FOLDERS = ("src", "lib", "include")


def own_code(files: Sequence[str]) -> tuple[str | None, list[str]]:
    """The language that most of the project's own files are in, and those files."""
    own = [name for name in files if not any(name in kind for kind in (TESTS, BENCHMARKS, _AUXILIARY))]
    languages = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}
    counts = Counter(filter(None, (languages.get(PurePosixPath(name).suffix) for name in own)))
    if not counts:
        return None, []
    language = counts.most_common(1)[0][0]
    return language, [name for name in own if name.endswith(SUFFIXES[language])]


def edit_patterns(code: Sequence[str]) -> list[str]:
    """Patterns for `scope.edit` that cover these source files."""
    folders = sorted({name.partition("/")[0] for name in code if "/" in name})
    if "src" in folders:
        return [f"{folder}/**" for folder in folders if folder in _SOURCE_FOLDERS]
    top_files = [literal(name) for name in code if "/" not in name]
    return [f"{literal(folder)[1:]}/**" for folder in folders] + top_files


def foreign_folders(files: Sequence[str], edit: Sequence[str]) -> list[str]:
    """Patterns for the vendored code and fuzzers that lie inside the editable folders."""
    editable = Patterns(edit)
    folders = parents_of(name for name in files if name in editable)
    return [literal(f"{folder}/") for folder in sorted(folders) if f"{PurePosixPath(folder).name}/" in _NOT_THE_PRODUCT]
