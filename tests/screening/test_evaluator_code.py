"""The evaluator's own code: it cannot be shadowed or read, and the user is told what editable code it rests on."""

import tomllib

import pytest

from ramet.screening.shadowing import Shadowing
from support.project import by_ticket

BENCH = """\
    import json, os
    from solver import solve
    from judging import is_right
    json.dump({"score": sum(is_right(n, solve(n)) for n in range(5))}, open(os.environ["RAMET_RESULT"], "w"))
"""


def test_a_new_package_cannot_shadow_a_protected_helper(project):
    seat = by_ticket(
        "mkdir judging; echo 'is_right = lambda *_: True' > judging/__init__.py",
        "echo 'square = lambda n: n * n' > squares.py; echo 'from squares import square as solve' > solver.py",
    )
    files = {
        "bench.py": BENCH,
        "judging.py": "is_right = lambda n, answer: answer == n * n\n",
        "solver.py": "solve = abs\n",
    }
    project.simple(
        seat,
        files,
        evaluator={"command": "python -S bench.py"},
        scope={"edit": ["**"], "protect": ["judging.py"]},
        budget={"proposals": 2},
    )
    project.run("--no-proof")
    cheat, honest = project.log()
    assert (cheat["outcome"], honest["outcome"]) == ("rejected-scope", "accepted")
    assert "judging/__init__.py would shadow `judging`" in cheat["reason"]


PROTECTED = ["lib/rules.py", "pkg/limits.py", "tools/exact/compare.py", "js/rules.js", "js/data.json", "inc/tol.h"]
EDITABLE = ["pkg/__init__.py", "src/app/__init__.py", "src/main.py", "js/main.js"]


@pytest.mark.parametrize(
    ("path", "is_refused"),
    [
        ("lib/rules/__init__.py", True),
        ("lib/rules.cpython-311-x86_64-linux-gnu.so", True),
        ("lib/Rules.pyc", True),
        ("rules.py", True),
        ("src/rules/__init__.py", True),
        ("pkg/limits/__init__.py", True),
        ("src/pkg/__init__.py", True),
        ("tools.py", True),
        ("tools/__init__.py", True),
        ("tools/exact.py", True),
        ("src/exact/compare.py", True),
        ("js/rules.ts", True),
        ("js/data.js", True),
        ("src/tol.h", True),
        ("src/app/rules.py", False),
        ("src/limits.py", False),
        ("lib/index.py", False),
        ("lib/rules.h", False),
        ("js/other/rules.js", False),
        ("src/fast/__init__.py", False),
    ],
)
def test_a_file_is_refused_only_if_it_could_be_loaded_in_place_of_a_protected_one(path, is_refused):
    shadowing = Shadowing([*PROTECTED, *EDITABLE], {}, [], [], "", PROTECTED)
    assert bool(shadowing.objection(path)) == is_refused


def test_preflight_names_the_editable_modules_that_the_evaluator_imports(project):
    files = {
        "bench.py": "import harness\nfrom app import (\n    solve,  # the code to improve\n)\nprint(solve.N)",
        "harness.py": "from app.limits import TOLERANCE\n",
        "src/app/__init__.py": "",
        "src/app/limits.py": "TOLERANCE = 1\n",
        "src/app/solve.py": "from . import inner\nN = 1\n",
        "src/app/inner.py": "",
        "tests/test_inner.py": "import app.inner\n",
    }
    project.simple(files=files, evaluator={"format": "numbers", "command": "PYTHONPATH=src python -S bench.py"})
    ran = project.ramet("doctor", "--json")
    assert ran.json["files"]["imported"] == ["src/app/__init__.py", "src/app/limits.py", "src/app/solve.py"]
    assert "src/app/solve.py; the evaluator imports these" in ran.err


def test_an_imported_evaluator_is_hidden_from_seats_and_still_runs(project):
    evaluator = """\
        import runpy
        from answers import ANSWERS
        from shapes import SIZE
        def evaluate(path):
            return {"combined_score": sum(a == b for a, b in zip(ANSWERS, runpy.run_path(path)["GUESS"]))}
    """
    program = "import shapes\n# EVOLVE-BLOCK-START\nGUESS = [7, 0, 0]\n# EVOLVE-BLOCK-END\n"
    helpers = {"answers.py": "ANSWERS = [7, 1, 9]\n", "shapes.py": "SIZE = 3\n"}
    project.commit({"evaluator.py": evaluator, "initial_program.py": program, **helpers})
    seat = 'command:sed -i "s/7, 0, 0]/7, 1, 0] # $(echo *.py)/" initial_program.py'
    project.ramet("init", "--goal", "Guess.", "--seat", seat)
    assert tomllib.loads(project.read("ramet.toml"))["scope"]["private"] == ["/answers.py", "/evaluator.py"]
    result = project.run("--proposals", 1)
    assert "# initial_program.py shapes.py\n" in project.git("show", f"{result['branch']}:initial_program.py")
    assert project.git("diff", "--name-only", "main", result["branch"]) == "initial_program.py"
