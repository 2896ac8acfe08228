"""The `embedded` seat in whole runs, and the demo project."""

import os
import shutil
import signal
import subprocess
import sys
from importlib.resources import files

import pytest
from huggingface_hub import constants

from support.model_checkpoint import write_checkpoint
from support.project import wait_for

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOTAL = "def total(items):\n    result = 0\n    for item in items:\n        result += item\n    return result\n"
CALC = {"src/calc.py": TOTAL}


def hub_access():
    """The way to the hub and the shared download cache, without any token."""
    names = [name for name in os.environ if name.startswith("HF_HUB_") or name.upper().endswith("_PROXY")]
    names += [name for name in ("HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR") if name in os.environ]
    return {name: os.environ[name] for name in names} | {"HF_HUB_CACHE": constants.HF_HUB_CACHE}


def test_a_real_model_from_the_hub_wins_a_run_and_then_works_offline(project):
    # The score is how short the file is, which even the smallest model can better.
    evaluator = {"eval.sh": 'echo "{\\"score\\": -$(grep -c . src/calc.py)}" > "$RAMET_RESULT"'}
    check = "python -B -c 'from src.calc import total; assert (total([1, 2, 4]), total([])) == (7, 0)'"
    project.simple(
        {"kind": "embedded", "model": SMALLEST, "attempts": 6},
        CALC | evaluator,
        goal="Make it faster with the built-in sum.",
        evaluator={"check": check},
        objectives=[{"name": "score", "direction": "max", "perfect": 1 - len(CALC["src/calc.py"].strip().split("\n"))}],
        budget={"proposals": 8},
    )
    ran = project.ramet("run", "--json", env=hub_access())
    assert (ran.json["verdict"], ran.json["spent"]["usd"]) == ("improved", 0)
    assert "Converting the model" in ran.err
    assert "Rewrite total in src/calc.py" in project.git("log", "-1", ran.json["branch"])
    again = project.ramet("doctor", env=hub_access() | {"HF_HUB_OFFLINE": "1"})
    assert "Converting" not in again.err


def test_a_model_in_a_folder_that_writes_nonsense_changes_nothing(project):
    write_checkpoint(project.folder / "tiny")
    project.simple({"kind": "embedded", "model": "../tiny"}, CALC, budget={"proposals": 2}, search={"workers": 2})
    assert project.run()["verdict"] == "unchanged"
    assert (project.outcomes()["c0"], project.outcomes()["c1"]) == ("no-change", "no-change")
    assert "Sample dropped." in project.ramet("show", "c0").out


def test_ctrl_c_while_the_model_writes_ends_the_run_cleanly(project):
    write_checkpoint(project.folder / "tiny")
    slow = {"kind": "embedded", "model": "../tiny", "samples": 32, "temperature": 0.01}
    code = f"def f():\n    return '{'x' * 1500}'\n"
    project.simple(slow, {"src/f.py": code}, budget={"proposals": 50}, search={"workers": 2})
    child = project.spawn("run")
    wait_for(lambda: list(project.root.glob(".ramet/runs/*/jobs/*/*/transcript.txt")))
    child.send_signal(signal.SIGINT)
    child.wait(10)
    assert "terminate" not in project.finish(child, 130).err


def test_with_nothing_to_rewrite_the_run_stops_and_says_why(project):
    write_checkpoint(project.folder / "tiny")
    project.simple({"kind": "embedded", "model": "../tiny"})
    assert "hold no function" in project.ramet("run", code=3).err


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": "./absent"}, "not a folder"),
        ({"model": "src"}, "has no config.json"),
        ({"model": "../other"}, "unsupported architecture `gpt2`"),
        ({}, "Cannot fetch HuggingFaceTB/SmolLM2-360M-Instruct"),
        ({"max_usd": 1}, "cannot honour `max_usd`"),
        ({"samples": 0}, "`samples` is 0"),
    ],
)
def test_bad_settings_are_refused(project, settings, words):
    write_checkpoint(project.folder / "other", model_type="gpt2")
    project.env["HF_HUB_OFFLINE"] = "1"
    project.simple({"kind": "embedded"} | settings, CALC)
    assert words in project.refused()


@pytest.mark.parametrize(
    ("module", "wrong"),
    [
        ("pages", ""),
        ("pages", "def count_views(pages): return dict.fromkeys(pages, 1)"),
        ("visitors", "def unique_visitors(visitors): return list(set(visitors))"),
        ("visitors", "def unique_visitors(visitors): return sorted(set(visitors))"),
        ("visitors", "def new_visitors(visitors, known): return list(set(visitors) - set(known))"),
        ("traffic", "def running_totals(sizes): return [sum(sizes)] * len(sizes)"),
        ("traffic", "def running_totals(s): s[:] = __import__('itertools').accumulate(s); return s"),
    ],
)
def test_the_demos_tests_pass_as_it_is_and_catch_wrong_rewrites(tmp_path, module, wrong):
    demo = shutil.copytree(files("ramet") / "demo", tmp_path / "demo")
    with (demo / "weblog" / f"{module}.py").open("a") as file:
        file.write(wrong)
    done = subprocess.run([sys.executable, "-m", "unittest"], cwd=demo, env={}, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("FAILED (failures" if wrong else "OK")
