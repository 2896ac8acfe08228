"""Detecting from a project's files the commands that build, test and benchmark it."""

import ast
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import dirname

from ramet.setup.folder import Folder
from ramet.setup.sources import BENCHMARKS, TESTS
from ramet.setup.suites.go import go_bench
from ramet.setup.suites.native import google_benchmark
from ramet.setup.suites.node import vitest_bench
from ramet.setup.suites.python import pyperf, pytest_benchmark
from ramet.setup.suites.rust import criterion
from ramet.setup.suites.suite import Suite, protected_paths
from ramet.workspace.patterns import is_within

# These repeat their work until a set time has passed, so faster code does not make them end sooner.
_SELF_TIMING_PYTHON = re.compile(r"\b(import|from) (pyperf|pytest|richbench)\b|\.autorange\(")
_SELF_TIMING_NODE = re.compile(r"""['"](benchmark|tinybench|mitata|benny|bench-node|vitest)['"]|vitest bench""")
_DECLARES_AN_EXTENSION = re.compile(r"\bext_modules\b")
_WRITES_TO_NODE_MODULES = re.compile(r"\b(nyc|ava|tap|vitest|vite)\b")
_LOCK_FILES = {
    "package-lock.json": ("npm", "npm ci"),
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install"),
}
_NODE_SCRIPTS = (".js", ".mjs", ".cjs")


@dataclass
class Toolchain:
    """The commands detected for a project. The first four fields are the `[evaluator]` keys of the same names."""

    check: str | None = None
    setup: str | None = None
    build: str | None = None
    cache: list[str] = field(default_factory=list)
    scope: dict[str, list[str]] = field(default_factory=dict)
    """The `[scope]` keys that the `setup` command needs."""
    benchmarks: list[str] = field(default_factory=list)
    """Benchmark commands that do a fixed amount of work, so that their wall time measures the code's speed."""
    suites: list[Suite] = field(default_factory=list)
    """Benchmarks of a tool whose results Ramet can read."""
    self_timing: list[str] = field(default_factory=list)
    """Other benchmarks that run for a set time, so that their wall time says nothing about the code."""
    script: tuple[str, str] = ("sh", ".sh")
    """The interpreter command and the file suffix for a new script in the project's language."""


def find_toolchain(folder: Folder, language: str | None) -> Toolchain:
    tools = _BY_LANGUAGE.get(language or "", _native)(folder)
    if language in _BY_LANGUAGE:
        tools.check = tools.check or _make(folder, "test", "check")
    in_suites = [path.removesuffix("/") for suite in tools.suites for path in protected_paths(suite)]
    tools.self_timing = [name for name in tools.self_timing if not is_within(name, in_suites)]
    if not (tools.benchmarks or tools.self_timing or tools.suites) and (command := _make(folder, "bench", "benchmark")):
        tools.benchmarks.append(command)
    for name in folder.files:
        if name in BENCHMARKS and name.endswith(".sh"):
            shell = "bash" if "bash" in folder.text(name).partition("\n")[0] else "sh"
            tools.benchmarks.append(f"{shell} {shlex.quote(name)}")
    return tools


def _python(folder: Folder) -> Toolchain:
    modules = [name for name in folder.files if name.endswith(".py")]
    # The candidate's own code must be found before any installed copy.
    has_src_layout = any(name.startswith("src/") for name in modules) and "src/__init__.py" not in modules
    root = "src" if has_src_layout else None

    def python(path: str | None) -> str:
        if path is None:
            return folder.python
        return f"PYTHONPATH={path}:$PYTHONPATH {folder.python}"

    def start(script: str) -> str:
        if re.search(r"^from \.", folder.text(script), re.MULTILINE):  # relative imports work only under -m
            module = script.removeprefix(f"{root}/").removesuffix(".py").replace("/", ".")
            return f"{python(root)} -m {shlex.quote(module)}"
        top = "." if "/" in script else None
        return f"{python(root or top)} {shlex.quote(script)}"

    tools = Toolchain(script=(python(root), ".py"))
    if _DECLARES_AN_EXTENSION.search(folder.text("setup.py")):  # a clean copy has no compiled module
        tools.build = f"{folder.python} setup.py --quiet build_ext --inplace"
    if tests := [name for name in modules if name in TESTS]:
        tools.check = f"{python(root)} -m {_python_test_runner(folder, tests)}"
    for name in (name for name in modules if name in BENCHMARKS):
        if _SELF_TIMING_PYTHON.search(code := folder.text(name)):
            tools.self_timing.append(name)
        elif _is_a_program(code):
            tools.benchmarks.append(start(name))
    tools.suites += pytest_benchmark(folder, modules, python(root), tools.check)
    tools.suites += pyperf(folder, modules, start)
    return tools


def _python_test_runner(folder: Folder, tests: Sequence[str]) -> str:
    texts = [folder.text(name) for name in tests]
    plain = any("unittest" in text for text in texts) and not any("import pytest" in text for text in texts)
    if not plain or folder.python_has("pytest"):
        return "pytest -q -x"
    start = min(map(dirname, tests), key=len)
    if not start or (f"{start}/__init__.py" in tests and "/" not in start):
        return "unittest"
    return f"unittest discover -s {shlex.quote(start)}"


def _is_a_program(code: str) -> bool:
    """Whether running this Python code does more than define functions and classes."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return False
    calls = (isinstance(s, ast.Expr) and isinstance(s.value, ast.Call) for s in statements)
    acts = (isinstance(s, ast.For | ast.While | ast.With | ast.Assert) for s in statements)
    return "__main__" in code or any(calls) or any(acts)


def _node(folder: Folder) -> Toolchain:
    package = folder.json("package.json")
    tools = Toolchain(script=("node", ".mjs"), suites=list(vitest_bench(folder)))
    scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
    locked = (commands for lock, commands in _LOCK_FILES.items() if lock in folder.files)
    manager, install = next(locked, ("npm", "npm install --no-package-lock"))
    tools.check, runs = _node_check(scripts, manager)
    # The user's own node_modules is mounted read-only, and some runners must keep a cache in it.
    is_written = tools.suites or _WRITES_TO_NODE_MODULES.search(runs)
    needs_its_own = is_written or not (folder.path / "node_modules").is_dir()
    if needs_its_own and (package.get("dependencies") or package.get("devDependencies")):
        tools.setup = install
        tools.scope = {"mount": [], "omit": ["node_modules/"]}
    if "build" in scripts and any(name.endswith(".ts") and not name.endswith(".d.ts") for name in folder.files):
        tools.build = f"{manager} run build"
    files = [name for name in folder.files if name in BENCHMARKS and name.endswith((*_NODE_SCRIPTS, ".ts"))]
    tools.self_timing = [name for name in files if _SELF_TIMING_NODE.search(folder.text(name))]
    named = [name for name in scripts if re.match(r"(bench(es|marks?)?|perf(ormance|test)?)(?![a-z])", name)]
    if named and not tools.self_timing:
        tools.benchmarks = [f"{manager} run {shlex.quote(name)}" for name in named]
    elif not tools.self_timing:
        tools.benchmarks = [f"node {shlex.quote(name)}" for name in files if name.endswith(_NODE_SCRIPTS)]
    return tools


def _node_check(scripts: Mapping[str, object], manager: str) -> tuple[str | None, str]:
    """The check command, and the text of the package.json script that it runs."""
    # `test` is the last choice, since it often lints too, or audits over the network.
    name = next((name for name in ("tests-only", "test:unit", "unit", "test") if name in scripts), None)
    if name is None or "no test specified" in (script := str(scripts[name])):
        return None, ""
    # Drop the coverage wrapper: a check does not need it, and nyc writes to a folder that the sandbox makes read-only.
    if (bare := re.fullmatch(r"(?:nyc|c8)(?: --[\w-]+=\S+)* (\w.*)", script)) and "nyc" not in bare[1]:
        return f"PATH=$PWD/node_modules/.bin:$PATH {bare[1]}", bare[1]
    if manager == "npm" and "audit" in str(scripts.get(f"post{name}")):
        return f"npm run --ignore-scripts {name}", script
    return f"{manager} run {name}", script


def _rust(folder: Folder) -> Toolchain:
    if "Cargo.toml" not in folder.files:
        return _native(folder)
    has_its_crates = folder.succeeds("cargo tree --offline --locked --workspace")
    return Toolchain(
        setup=None if has_its_crates else "cargo fetch --quiet",
        check="cargo test --offline --release --quiet",
        build="cargo build --offline --release --quiet --bins --examples --tests",
        cache=["target/"],
        suites=list(criterion(folder)),
        self_timing=[name for name in folder.files if name.startswith("benches/") and name.endswith(".rs")],
    )


def _go(folder: Folder) -> Toolchain:
    tools = Toolchain(suites=list(go_bench(folder)))
    if any(name.endswith("_test.go") for name in folder.files):
        tools.check = "go test ./..."
    if "go.mod" in folder.files:
        tools.build = "go build -o /dev/null ./..."  # this fills the cache, so that no measurement has to compile
    if "require" in folder.text("go.mod") and not folder.succeeds("GOPROXY=off go list -deps -test ./..."):
        tools.setup = "go mod download"
    return tools


def _native(folder: Folder) -> Toolchain:
    suites = list(google_benchmark(folder))
    if "Makefile" in folder.files and not suites:
        return Toolchain(check=_make(folder, "test", "check"), build="make")
    if "CMakeLists.txt" not in folder.files:
        return Toolchain()
    tested = re.search(r"enable_testing|include\s*\(\s*CTest", folder.text("CMakeLists.txt"), re.IGNORECASE)
    return Toolchain(
        check="ctest --test-dir build --output-on-failure" if tested else None,
        build="cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
        cache=["build/"],
        suites=suites,
    )


def _make(folder: Folder, *targets: str) -> str | None:
    """The command that runs the first of these targets that the Makefile has."""
    rules = folder.text("Makefile")
    for target in targets:
        if rule := re.search(rf"^{target}\s*:(?!=).*(\n\t.*)*", rules, re.MULTILINE):
            only_builds = re.search(rf"-o\s*(\$@|{target})(\s|$)", rule[0]) and "./" not in rule[0]
            return f"make {target} && ./{target}" if only_builds else f"make {target}"
    return None


_BY_LANGUAGE: dict[str, Callable[[Folder], Toolchain]] = {
    "Python": _python,
    "JavaScript": _node,
    "Rust": _rust,
    "Go": _go,
}
