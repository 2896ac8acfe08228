"""What init makes of a project's files."""

import json
import tomllib

import pytest

from ramet.config.load import build_config
from ramet.setup.folder import Folder
from ramet.setup.peers import recognise
from ramet.setup.sources import edit_patterns, own_code
from ramet.setup.toolchains import find_toolchain
from ramet.setup.writing import render

VENV = {"env/pyvenv.cfg": "", "env/bin/python": "", "env/lib/site.py": ""}
NPM_SCRIPTS = {"test": "tape test/*.js", "posttest": "npm audit", "bench": "node bench/run.js", "perform": "true"}


@pytest.fixture
def folder(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("PATH", project.env["PATH"])

    def make(files):
        project.write(files)
        return Folder(project.root)

    return make


@pytest.mark.parametrize(
    ("files", "edit", "expected"),
    [
        (
            VENV
            | {"src/a/b.py": "", "setup.py": "", "docs/conf.py": "", "tests/test_b.py": "import unittest"}
            | {"benchmarks/run.py": "main()", "benchmarks/data.py": "X = 1", "bench_b.py": "import pyperf\nmain()"},
            ["src/**"],
            {
                "check": "PYTHONPATH=src:$PYTHONPATH env/bin/python -m unittest discover -s tests",
                "benchmarks": ["PYTHONPATH=src:$PYTHONPATH env/bin/python benchmarks/run.py"],
                "self_timing": ["bench_b.py"],
            },
        ),
        (
            {"pkg/a.py": "", "pkg/fast.c": "", "pkg/b.py": "", "setup.py": "setup(ext_modules=[fast])"},
            ["pkg/**"],
            {"build": "python setup.py --quiet build_ext --inplace"},
        ),
        (
            {"my app.py": "", "pkg/a.py": "", "pkg/benchmark.py": "from . import a\na.go()", "test_a.py": ""},
            ["pkg/**", "/my\\ app.py"],
            {"check": "python -m pytest -q -x", "benchmarks": ["python -m pkg.benchmark"]},
        ),
        (
            {"package.json": json.dumps({"scripts": NPM_SCRIPTS, "devDependencies": {"tape": "5"}})}
            | {"package-lock.json": "", "index.js": "", "eslint.config.js": "", "bench/run.js": "", "test/a.js": ""},
            ["/index.js"],
            {"check": "npm run --ignore-scripts test", "setup": "npm ci", "benchmarks": ["npm run bench"]},
        ),
        (
            {"package.json": json.dumps({"scripts": NPM_SCRIPTS}), "lib/a.js": "", "bench/run.js": "'tinybench'"},
            ["lib/**"],
            {"setup": None, "benchmarks": [], "self_timing": ["bench/run.js"]},
        ),
        (
            {"Makefile": "all:\ntest: all\n\t./run\nbench: bench.c\n\tcc -o $@ $^\n", "a.c": "", "bench.c": ""}
            | {"a_unittest.c": "", "a_test_data.c": ""},
            ["/a.c"],
            {"build": "make", "check": "make test", "benchmarks": ["make bench && ./bench"]},
        ),
        (
            {"Cargo.toml": "", "src/lib.rs": "", "benches/a.rs": ""},
            ["src/**"],
            {"cache": ["target/"], "self_timing": ["benches/a.rs"]},
        ),
        (
            {"package.json": json.dumps({"scripts": {"test": "nyc ava"}, "devDependencies": {"ava": "1"}})}
            | {"node_modules/nyc/index.js": "", "a.js": ""},
            ["/a.js"],
            {"check": "PATH=$PWD/node_modules/.bin:$PATH ava"}
            | {"setup": "npm install --no-package-lock", "scope": {"mount": [], "omit": ["node_modules/"]}},
        ),
        ({"package.json": "[not json", "a.js": ""}, ["/a.js"], {"check": None}),
        ({"prompt.txt": ""}, [], {"check": None, "benchmarks": []}),
    ],
    ids=[
        "src layout",
        "extension",
        "flat",
        "npm",
        "self-timing",
        "make",
        "cargo",
        "nyc",
        "broken package.json",
        "no code",
    ],
)
def test_tools_and_sources_are_found(folder, files, edit, expected):
    language, code = own_code((made := folder(files)).files)
    tools = vars(find_toolchain(made, language))
    assert edit_patterns(code) == edit
    assert {key: tools[key] for key in expected} == expected


MARKED = "# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-END\n"
EVO = {"target": "agent.py", "benchmark": "sh b.sh {target}", "gate": "sh g.sh {target}", "metric": "min", "port": 1}


@pytest.mark.parametrize(
    ("files", "evaluator", "direction", "left_out"),
    [
        (
            {"evaluate.py": "'--program_path' '--results_dir'", "best.py": MARKED, "initial.py": MARKED},
            {"format": "shinka", "command": "python evaluate.py", "target": "initial.py"},
            "max",
            [],
        ),
        (
            {"evaluator.py": "def evaluate(p): ...", "sort.rs": "// EVOLVE-BLOCK-START\n"}
            | {"config.yaml": "llm: {api_key: k}\nevaluator: {timeout: 60}\n"},
            {"format": "openevolve", "command": "python evaluator.py", "target": "sort.rs", "timeout": 60},
            "max",
            ["llm.api_key"],
        ),
        (
            {".evo/meta.json": '{"active": "run_0001"}', ".evo/run_0001/config.json": json.dumps(EVO)},
            {"format": "evo", "command": "sh b.sh {target}", "target": "agent.py", "check": "sh g.sh agent.py"},
            "min",
            ["port"],
        ),
        (
            {"autoresearch.sh": "", "autoresearch.checks.sh": ""}
            | {"autoresearch.jsonl": '{"type": "config", "metricName": "ms", "bestDirection": "lower"}\n{"run": 1}\n'},
            {"format": "metric", "command": "bash autoresearch.sh", "check": "bash autoresearch.checks.sh"},
            "min",
            [],
        ),
        (
            {"program.md": "", "train.py": "print('val_bpb: 1')"},
            {"format": "regex", "command": "python train.py", "files": ["/prepare.py"]},
            "min",
            [],
        ),
    ],
    ids=lambda value: value.get("format", "") if isinstance(value, dict) else "",
)
def test_other_tools_projects_are_recognised(folder, files, evaluator, direction, left_out):
    conversion = recognise(folder(files), with_seat=True)
    assert (conversion.tables["evaluator"], conversion.left_out) == (evaluator, left_out)
    tables = {"goal": "g", "scope": {"edit": ["a"]}, "seats": [{"kind": "tune"}]} | conversion.tables
    assert build_config(tomllib.loads(render(tables, conversion)), {}, "").objectives[0].direction == direction


@pytest.mark.parametrize(
    "text", ['a "b" \\ c', 'it\'s "x"', 'two\nlines """ \\ "', "\x1b[0m\r\n\u00e9", "\na\n", "#" * 200]
)
def test_any_text_survives_the_written_file(text):
    tables = {"goal": text, "evaluator": {"command": text}, "cases": {"train": [text, *map(str, range(100))]}}
    assert tomllib.loads(render(tables)) == tables


@pytest.mark.parametrize(
    ("agent", "seats"),
    [('model = "m"', None), ('backend = "codex"\nmodel = "m"', [{"kind": "codex", "model": "m"}])],
)
def test_only_an_agent_that_helix_toml_names_becomes_a_seat(folder, agent, seats):
    files = {"helix.toml": f'objective = "o"\n[evaluator]\ncommand = "pytest"\n[agent]\n{agent}\n'}
    assert recognise(folder(files), with_seat=True).tables.get("seats") == seats
