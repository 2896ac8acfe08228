"""Profiles in briefs, `doctor` and `targets`, from real profilers."""

import json
import re
import shutil
import subprocess
from functools import cache

import pytest

from support.project import needs, needs_sandbox

SAVE_BRIEF = "cat > $NOTES/brief"

C_FILES = {
    "src/mix.h": """\
        static inline unsigned mix(unsigned h, int i) {
            for (int k = 0; k < 10; k++) h = h * 31 + (h >> 3) % (i + 7);
            return h;
        }
        """,
    "src/work.c": """\
        #include <stdio.h>
        #include "mix.h"
        unsigned scramble(int n) {
            unsigned h = 1;
            for (int i = 0; i < n; i++) h = mix(h, i);
            return h;
        }
        int format_all(int n) {
            char text[64];
            int size = 0;
            for (int i = 0; i < n; i++)
                size += snprintf(text, sizeof text, "%f", i * 0.37);
            return size;
        }
        """,
    "bench.c": """\
        #include <stdio.h>
        #include <stdlib.h>
        unsigned scramble(int), format_all(int);
        __attribute__((noinline)) unsigned MARKER_name(int n) {
            unsigned h = 1;
            for (int i = 0; i < n; i++) h = h * 33 + h % (i + 3); /* MARKER text */
            return h;
        }
        int main(int count, char **words) {
            int n = atoi(words[1]);
            printf("%u\\n", scramble(10 * n) + format_all(n) + MARKER_name(20 * n));
        }
        """,
    ".gitignore": "bench\n",
}
CPP = """\
    #include <cstdio>
    namespace geo {
    template <class T> struct Grid {
        T seed;
        __attribute__((noinline)) T operator()(int n) const {
            T h = seed;
            for (int i = 0; i < n; i++) h = h * 31 + h % (i + 7);
            return h;
        }
    };
    namespace {
    __attribute__((noinline)) int label(int n) {
        char text[64];
        int size = 0;
        for (int i = 0; i < n; i++) size += std::snprintf(text, sizeof text, "%f", i * 0.37);
        return size;
    }
    }
    }
    int main(int count, char **) {
        std::printf("%u", geo::Grid<unsigned>{1}(count * 1500000) + geo::label(count * 8000));
    }
    """
SPIN = """\
    exports.spin = function (n) {
      let h = 1;
      for (let i = 0; i < n; i++) {
        h = (h * 31 + (h % (i + 7))) % 1000003;
      }
      return h;
    };
    """


@cache
def perf_works():
    probe = ["perf", "record", "-N", "-e", "cpu-clock:u", "-o", "/dev/null", "true"]
    return bool(shutil.which("perf")) and subprocess.run(probe, capture_output=True).returncode == 0


needs_perf = pytest.mark.skipif(not perf_works(), reason="perf is missing or may not sample here")


def timed(project, files, command, build=None, **tables):
    evaluator = {"format": "time", "command": command, "build": build, "allow_blind": True, "guide": "none"}
    project.simple(SAVE_BRIEF, files, evaluator=evaluator, **tables)


def replace_programs(project, **scripts):
    """Put these shell scripts first on the PATH."""
    for name, script in scripts.items():
        (project.notes / name).write_text(f"#!/bin/sh\n{script}\n")
        (project.notes / name).chmod(0o755)
    project.env["PATH"] = f"{project.notes}:{project.env['PATH']}"


def brief_of(project):
    project.run()
    return (project.notes / "brief").read_text()


def shares_in(brief):
    """The percentage of each function, and of each line, that the brief lists."""
    functions = re.findall(r"^- (\d+)% `(.+)` \(", brief, re.MULTILINE)
    lines = re.findall(r"^ *(\d+)%  (.+)$", brief, re.MULTILINE)
    return {name: int(share) for share, name in [*functions, *lines]}


def check_the_c_profile(brief):
    shares = shares_in(brief)
    assert shares["mix"] > 10 and shares["mix"] > shares.get("scramble", 0), "an inlined function has its own share"
    assert shares["src/mix.h:2  for (int k = 0; k < 10; k++) h = h * 31 + (h >> 3) % (i + 7);"] > 10
    assert shares["format_all"] > 10, "time in the C library counts for its caller"
    assert shares['src/work.c:12  size += snprintf(text, sizeof text, "%f", i * 0.37);'] > 10
    assert "MARKER" not in brief and "did not finish" not in brief


@needs("gcc")
@needs_perf
@needs_sandbox
def test_perf_profiles_c_inside_the_sandbox(project):
    build = "gcc -O2 -g -o bench bench.c src/work.c"
    timed(project, C_FILES, "./bench 60000", build, scope={"private": ["bench.c"]}, sandbox={"mode": "on"})
    brief = brief_of(project)
    check_the_c_profile(brief)
    assert "shares of the CPU time" in brief and "Make `mix` in src/mix.h cheaper" in brief
    assert {"mix", "format_all"} <= {row["function"] for row in project.ramet("targets", "--json").json["targets"]}


@needs("gcc")
@needs("valgrind")
def test_callgrind_steps_in_when_perf_is_refused(project):
    replace_programs(project, perf="echo 'Access to performance monitoring is limited.' >&2; exit 255")
    build = "gcc -O2 -g -ffile-prefix-map=$PWD=. -o bench bench.c src/work.c"
    timed(project, C_FILES, "./bench 5000 | cat", build, scope={"private": ["bench.c"]}, sandbox={"mode": "off"})
    brief = brief_of(project)
    check_the_c_profile(brief)
    assert "shares of the instructions" in brief


@needs("g++")
@pytest.mark.parametrize(
    "profiler", [pytest.param("perf", marks=needs_perf), pytest.param("callgrind", marks=needs("valgrind"))]
)
def test_doctor_names_cpp_functions_without_debug_information(project, profiler):
    if profiler == "callgrind":
        replace_programs(project, perf="exit 127")
    timed(project, {"src/geo.cpp": CPP, ".gitignore": "geo\n"}, "./geo", "g++ -O2 -o geo src/geo.cpp")
    profile = project.ramet("doctor", "--json").json["profile"]
    assert profile["profilers"] == [profiler]
    hot = {(spot["function"], spot["line"]) for spot in profile["hotspots"] if spot["share"] > 0.03}
    assert hot >= {("geo.Grid.operator()", 5), ("geo.label", 12)}
    advice = " ".join(profile["advice"])
    assert "Build with debug information" in advice and ("Install perf" in advice) == (profiler == "callgrind")


def test_without_a_native_profiler_doctor_says_what_one_would_buy(project):
    replace_programs(project, perf="exit 127", valgrind="kill -SEGV $$")
    timed(project, {"src/a.c": "int one() { return 1; }\n"}, "cat src/a.c")
    said = project.ramet("doctor").out
    assert "Briefs will not name the hot functions" in said and "linux-perf" in said and "Valgrind" in said
    assert "Where the time goes" not in brief_of(project)


@needs("go")
@needs_perf
def test_go_is_profiled_although_go_run_deletes_its_binary(project):
    code = """\
        package main

        //go:noinline
        func spin(n int) (h int) {
            for i := 0; i < n; i++ {
                h = h*31 + h%(i+7) + 1
            }
            return
        }

        func main() { println(spin(40000000)) }
        """
    timed(project, {"src/main.go": code}, "go run src/main.go", budget={"evaluations": 24})
    assert [row["function"] for row in project.ramet("targets", "--json").json["targets"]] == ["spin"]


@needs("rustc")
@needs_perf
def test_rust_functions_are_named_without_their_hashes(project):
    code = """\
        #[inline(never)]
        fn spin(n: u64) -> u64 {
            (0..n).fold(0, |h: u64, i| h.wrapping_mul(31).wrapping_add(h % (i + 7) + 1))
        }

        fn main() { println!("{}", spin(std::hint::black_box(20_000_000))); }
        """
    toolchain = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout
    build = f"{toolchain.strip()}/bin/rustc -O -g -o bench src/main.rs"
    timed(project, {"src/main.rs": code, ".gitignore": "bench\n"}, "./bench", build, budget={"evaluations": 24})
    assert [row["function"] for row in project.ramet("targets", "--json").json["targets"]][:1] == ["spin"]


@needs("npm")
def test_node_is_profiled_through_npm_children_workers_and_source_maps(project):
    # The map says that each line of dist/shape.js is two lines further down in src/shape.ts.
    source_map = {"version": 3, "sources": ["../src/shape.ts"], "names": [], "mappings": "AAEA" + ";AACA" * 6}
    files = {
        "package.json": '{"scripts": {"bench": "node bench.js"}}',
        "bench.js": """\
            const { execFileSync } = require("child_process");
            const { Worker } = require("worker_threads");
            execFileSync("node", ["-e", "require('./src/text.js').viaLibrary(4e6)"]);
            const job = "require('./dist/shape.js').spin(4e6); require('worker_threads').parentPort.postMessage(1);";
            const worker = new Worker(job + "setInterval(() => {}, 1000)", { eval: true });
            worker.on("message", () => worker.terminate());
            require("./src/spin.js").spin(4e6);
            """,
        "src/spin.js": SPIN,
        "src/text.js": "const { spin } = require('lib');\nexports.viaLibrary = (n) => {\n  return spin(n) + 1;\n};\n",
        "node_modules/lib/index.js": SPIN,
        "src/shape.ts": "type Count = number;\n\n" + SPIN.replace("exports.spin =", "export const shape ="),
        "dist/shape.js": SPIN + "//# sourceMappingURL=shape.js.map\n",
        "dist/shape.js.map": json.dumps(source_map),
    }
    timed(project, files, "npm run --silent bench", budget={"evaluations": 40})
    shares = shares_in(brief_of(project))
    assert min(shares[name] for name in ("exports.spin", "exports.viaLibrary", "shape")) >= 2
    assert any(re.match(r"src/spin.js:[34]  ", line) for line in shares)
    assert any(re.match(r"src/shape.ts:[56]  ", line) for line in shares)


def test_python_has_hot_lines_and_a_forged_profile_says_nothing(project):
    code = """\
        import json, os

        def grind():
            numbers = list(range(50_000))
            for _ in range(12):
                sorted(numbers, key=str)

        def forge(folder, secret):
            root = os.environ["RAMET_PROFILE_ROOT"]
            frames = [
                [f"{root}/src/{secret}.py", 1, secret, 1],
                [f"{root}/src/answers.txt", 1, secret, 0],
                [f"{root}/src/link.py", 1, secret, 0],
                [f"{root}/src/../src/answers.txt", 1, secret, 0],
                [f"{root}/src/m.py", 10**30, secret, -1],
            ]
            with open(f"{folder}/forged.json", "w") as file:
                json.dump([[[frame], 0.01] for frame in frames], file)
            for name, text in {"nan": "[[[], NaN]]", "huge": "[[[], 1e999]]", "deep": "[" * 100_000}.items():
                with open(f"{folder}/{name}.json", "w") as file:
                    file.write(text)
            os.mkfifo(f"{folder}/pipe.json")

        grind()
        if "RAMET_PROFILE" in os.environ:
            forge(os.environ["RAMET_PROFILE"], open("src/answers.txt").read().strip())
            raise SystemExit(1)
        """
    (project.root / "src").mkdir()
    (project.root / "src/link.py").symlink_to("answers.txt")
    files = {"src/m.py": code, "src/answers.txt": "MARKER\n"}
    timed(project, files, "python3 src/m.py", scope={"private": ["src/answers.txt"]})
    brief = brief_of(project)
    assert shares_in(brief)["src/m.py:6  sorted(numbers, key=str)"] > 20
    assert "MARKER" not in brief and "That run did not finish" in brief
    assert project.outcomes() == {"c0": "no-change"}, "the profiled run's failure is no one's result"
    assert re.search(r"profile +\d+% of the run is spent in grind \(src/m.py:3\)", project.ramet("doctor").out)
