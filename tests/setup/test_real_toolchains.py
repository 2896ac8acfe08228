"""Go, Rust and Node projects in the sandbox, from `init` with no edit of the config.

Each has a dependency `old` that only the user's home folder holds, and a dependency `new` that only a registry does.
"""

import json
import os
import re
import subprocess
from collections import Counter

import pytest

from support.benchmark_projects import programs_for
from support.homes import contents, put, use_home
from support.project import needs
from support.registry import serving_packages

each_home = pytest.mark.parametrize("kind", ["bubblewrap", "landlock"])

# Cargo repeats what the compiler once printed, so the time tells a new compilation from a remembered one.
NOTING_COMPILER = '#!/bin/sh\n[ "$2" = --crate-name ] && echo "compiled $3 $(date +%s%N)" >&2\nexec "$@"\n'


@pytest.fixture
def registry():
    with serving_packages() as served:
        yield served


def by_hand(project, command, home):
    done = subprocess.run(command, shell=True, cwd=project.root, env=project.env | {"HOME": str(home)})
    assert done.returncode == 0


def init_and_run(project, registry, kind, program, source, *flags):
    """Make two changes to the number 10 in `source`. Returns the logs of the run's builds."""
    use_home(project, kind)
    registry.withdraw("old")
    project.commit({"eval.sh": f'echo "{{\\"score\\": $({program})}}" > "$RAMET_RESULT"'})
    seat = f'command:sed -i -E "s/\\b1[0-9]\\b/1$((RAMET_TICKET + 1))/" {source}'
    flags += ("--evaluator", "sh eval.sh", "--format", "ramet", "--edit", source, "--seat", seat)
    project.ramet("init", "--goal", "Raise the score.", "--objective", "score:max", *flags)
    before = contents(project.home)
    registry.requests.clear()
    result = project.run("--proposals", 2, "--workers", 1, "--no-proof")
    assert result["objectives"]["score"]["value"] == 14 and result["sandbox"]["enabled"]
    assert contents(project.home) == before
    return [log.read_text() for log in project.run_folder.rglob("build-*.log")]


@needs("go")
@each_home
def test_go(project, registry, kind):
    project.env |= {"GOPROXY": f"{registry.url}/go", "GOSUMDB": "off", "GOFLAGS": "-v"}
    project.env["PATH"] += f"{os.pathsep}{programs_for('go-bench')}"
    project.write(
        {
            "go.mod": "module app\ngo 1.19\nrequire (\nexample.test/old v1.0.0\nexample.test/new v1.0.0\n)",
            "main.go": """\
                package main
                import ("example.test/new"; "example.test/old")
                func main() { println(10 + old.One() + new.One()) }
                """,
        }
    )
    by_hand(project, "go mod tidy -v=false", project.notes)
    by_hand(project, "go mod download example.test/old", project.home)
    logs = init_and_run(project, registry, kind, "go run . 2>&1 | tee /dev/stderr | tail -1", "main.go")

    compiled = Counter(line for log in logs for line in log.splitlines())
    assert (compiled["example.test/old"], compiled["example.test/new"]) == (1, 1) and compiled["app"] > 2


@needs("go")
def test_without_a_build_go_keeps_the_dependencies_and_the_baseline_gets_no_head_start(project):
    put(project.folder, {"dep/go.mod": "module dep", "dep/a.go": "package dep\nconst One = 1"})
    module = f"module app\nrequire dep v0.0.0\nreplace dep => {project.folder}/dep"
    main = 'package app\nimport "dep"\nconst Two = 2 * dep.One'
    project.env["PATH"] += f"{os.pathsep}{programs_for('go-bench')}"
    command = "echo $(go build -v . 2>&1) >> $NOTES/compiled; sh eval.sh"
    project.simple(files={"go.mod": module, "a.go": main}, evaluator={"command": command})
    project.run("--no-proof")
    first, *later = project.noted("compiled")
    assert first == "dep app" and len(later) > 1 and set(later) == {"app"}


@needs("cargo")
@each_home
def test_rust(project, registry, kind):
    project.env["PATH"] = f"{programs_for('criterion')}{os.pathsep}{project.env['PATH']}"
    compiler = project.home / "noting"
    config = f'build.rustc-wrapper = "{compiler}"\nsource.crates-io.replace-with = "own"\n'
    config += f'source.own.registry = "sparse+{registry.url}/cargo/"\n'
    for home in (project.home, project.notes):
        put(home, {".cargo/config.toml": config, "noting": NOTING_COMPILER})
    compiler.chmod(0o755)
    manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[profile.release]\nopt-level = 0\n'
    manifest += '[dependencies]\nold = "1"\n'
    main = 'fn main() { print!("{}", 10 + old::ONE + new::ONE) }'
    project.write({"Cargo.toml": manifest, "src/main.rs": main, ".gitignore": "target\n"})
    by_hand(project, "cargo fetch -q", project.home)
    project.write({"Cargo.toml": manifest + 'new = "1"\n'})
    by_hand(project, "cargo generate-lockfile -q", project.notes)
    logs = init_and_run(project, registry, kind, "target/release/app", "src/main.rs")

    compiled = Counter(name for name, _ in set(re.findall(r"compiled (\w+) (\d+)", "".join(logs))))
    assert (compiled["old"], compiled["new"]) == (1, 1) and compiled["app"] > 2


@needs("npm")
@each_home
def test_node(project, registry, kind):
    project.env["PATH"] += f"{os.pathsep}{programs_for('vitest-bench')}"
    for home in (project.home, project.notes):
        put(home, {".npmrc": f"registry={registry.url}/npm/\naudit=false\nupdate-notifier=false\n"})
    project.write(
        {
            "package.json": json.dumps({"dependencies": {"old": "1", "new": "1"}}),
            "main.js": "process.stdout.write(String(10 + require('old') + require('new')))",
            ".npmrc": "update-notifier=false\n",
        }
    )
    by_hand(project, "npm install --package-lock-only", project.notes)
    by_hand(project, "npm cache add old", project.home)
    init_and_run(project, registry, kind, "node main.js", "main.js", "--build", "true")  # so, more workspaces

    installs = list(project.run_folder.rglob("setup-benches-*.log"))
    downloads = [path for path in registry.requests if path.endswith(".tgz")]
    assert len(installs) > 1 and downloads == ["/npm/new/-/new-1.0.0.tgz"] * 2  # for the seats, and for measurements
