"""The Python API, as a user's script calls it."""

import re
from pathlib import Path

from support.project import SUM_EVALUATOR, both_modes
from support.scripts import answer_of, run_python

DOCS = Path(__file__).parents[3] / "docs/api.md"


def test_the_public_names_load_lazily(project):
    found = answer_of(
        project,
        """
        import json, sys
        import ramet.ui.cli
        at_help = [name for name in ("pydantic", "mcp", "ramet.ui.api") if name in sys.modules]
        from ramet import Evaluation, SetupError, Task, open_run, resume, run
        at_import = [name for name in ("pydantic", "ramet.engine") if name in sys.modules]
        names = [getattr(ramet, name).__name__ for name in ramet.__all__]
        print(json.dumps([at_help, at_import, names, hasattr(ramet, "nothing")]))
        """,
    )
    names = ["Evaluation", "RametError", "Run", "RunStopped", "SetupError", "Task", "open_run", "resume", "run"]
    assert found == [[], [], names, False]


def test_the_examples_of_the_docs(project):
    files = dict(re.findall(r"```\w+\n# (\S+\.(?:py|toml))\n(.*?)```", DOCS.read_text(), re.DOTALL))
    assert len(files) == len(re.findall(r"```(?:python|toml)", DOCS.read_text()))
    project.commit({name: files[name] for name in files if name != "pyproject.toml"})

    said = run_python(project, "improve.py").stdout.split()
    assert said[0] == "improved" and project.git("show", f"{said[1]}:estimate.py") != project.read("estimate.py")
    assert re.search(r"c0 accepted.*\+TERMS.*RunEnded", run_python(project, "look.py").stdout, re.DOTALL)

    # What pip would write for the entry points of that pyproject.toml.
    points = files["pyproject.toml"].replace("project.entry-points.", "").replace('"', "")
    installed = project.folder / "packages/mine-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(points)
    (installed.parent / "my_formats.py").write_text(files["my_formats.py"])
    config = files["ramet.toml"].replace("my_formats:Digits", "digits")
    project.write({"ramet.toml": config + '\n[[seats]]\nkind = "scale"\nfactor = 7\n[search]\nallocation = "turns"\n'})
    result = project.run("--workers", 1, env={"PYTHONPATH": str(installed.parent)})
    assert result["verdict"] == "improved"
    assert {name: seat["accepted"] for name, seat in result["seats"].items()} == {"tenfold": 1, "scale": 1}
    assert project.git("status", "--porcelain", "--ignored").split() == ["M", "ramet.toml", "!!", ".ramet/"]


def test_a_function_seat_fails_only_its_own_ticket_and_needs_no_main_thread(project):
    seats = [{"name": "mine", "kind": "function", "attempts": 2}, {"name": "late", "kind": "function", "timeout": 0.3}]
    project.configure(path="sub/ramet.toml", seats=seats[:1], budget={"proposals": 5})
    project.commit({"sub/eval.sh": SUM_EVALUATOR, "sub/src/a.txt": "1\n", "sub/src/old.txt": "-1\n", "top.txt": ""})
    found = answer_of(
        project,
        f"""
        import json, os, signal, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import ramet

        seen, released, scribbled = {{}}, threading.Event(), threading.Event()

        def mine(task):
            if task.ticket == 0:
                raise ValueError("no idea")
            if task.ticket == 1 and task.attempt == 0:
                (task.root.parent / "top.txt").write_text("mine")
                seen["refused"] = task.check()
            elif task.ticket == 1:
                seen.update(told=task.prompt, files=task.files, root=str(task.root))
                (task.root / "src/old.txt").unlink()
                (task.root / "src/b.txt").write_text("4\\n")
                os.mkfifo(task.root / "src/pipe")
                seen["passed"] = task.check()
                assert task.hand_in("swapped a file") is None and task.direction["others"] == []
                return {{"summary": "done", "cost_usd": 0.25, "ideas": ["Swap another"]}}
            elif task.ticket == 2:
                sys.exit(9)
            elif task.ticket == 3:
                return {{"cost": 1}}
            elif task.ticket == 4 and "paused" not in seen:
                seen["paused"] = True
                return {{"retry_after": 0}}
            elif task.ticket == 4:
                (task.root / "src/a.txt").write_text("2\\n")
            else:  # the seat that timed out wakes while this ticket has its workspace
                released.set()
                scribbled.wait()
                (task.root / "src/a.txt").write_text("3\\n")

        def late(task):
            released.wait()
            seen["late"] = [task.cancel.is_set(), task.check()["passed"]]
            (task.root / "src").mkdir(parents=True, exist_ok=True)
            (task.root / "src/late.txt").write_text("100\\n")
            scribbled.set()
            threading.Event().wait()

        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        run = ThreadPoolExecutor().submit(ramet.run, "sub", seats={{"mine": mine}}).result()
        first = run.events()
        settings = {{"seats": {seats[1:]!r}, "budget": {{"proposals": 6}}}}
        ramet.resume(settings=settings, seats={{"late": late}})
        ramet.resume(settings={{"seats": {seats[:1]!r}, "budget": {{"proposals": 7}}}}, seats={{"mine": mine}})
        assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        assert run == ramet.open_run("sub/src", run.id) and run.events() == first + run.events(first[-1]["seq"])
        print(json.dumps([seen, run.status(), run.candidates(), run.candidate("c0"), run.diff(), first]))
        """,
    )
    seen, status, candidates, detail, diff, events = found
    rows = [row for row in candidates if row["seat"]]
    failed, accepted = "failed-agent", "accepted"
    assert [row["outcome"] for row in rows] == [failed, accepted, failed, failed, accepted, failed, accepted]
    for row, word in zip(rows, ["no idea", "", "SystemExit", "`cost`", "", "timed out", ""], strict=True):
        assert word in row["reason"]
    assert "in mine" in detail["transcript"] and rows[1]["summary"] == "swapped a file"
    assert rows[2]["direction"] == "Swap another"
    assert seen["refused"]["passed"] is False and "top.txt" in seen["refused"]["reason"] and "top.txt" in seen["told"]
    assert seen["passed"] == {"passed": True, "reason": None, "metrics": {"score": 5}, "feedback": "", "cases": {}}
    assert seen["files"] == ["src/a.txt", "src/old.txt"] and not Path(seen["root"]).is_relative_to(project.root)
    assert seen["late"] == [True, None] and "late.txt" not in diff and "deleted file" in diff
    assert (status["verdict"], status["objectives"]["score"]["value"]) == ("improved", 7)
    assert status["spent"]["usd"] == 0.25 and status == project.status()
    assert {"type": "RunEnded", "state": "finished"}.items() <= events[-1].items()
    assert [event["outcome"] for event in events if event["type"] == "TicketSettled"][:2] == [failed, accepted]
    assert "ramet.resume()" in project.refused("resume")


@both_modes
def test_a_function_evaluator_measures_each_candidate_in_a_process_of_its_own(project, mode):
    project.commit({"lib/__init__.py": "", "lib/value.py": "def of(case): return 1\n"})
    status, rows = answer_of(
        project,
        f"""
        import json
        from fractions import Fraction
        from pathlib import Path
        import ramet
        from lib import value

        def score(evaluation: ramet.Evaluation):
            assert Path(value.__file__) == evaluation.root / "lib/value.py"
            assert evaluation.case[0] == evaluation.split[0] and isinstance(evaluation.seed, int)
            return {{"worth": Fraction(value.of(evaluation.case)), "feedback": "about " + evaluation.case}}

        BODIES = ["import os; os.kill(os.getpid(), 9)", "raise KeyError('oops')", None, "return 3"]

        def seat(task):
            assert "about t1" in task.prompt and "about v1" not in task.prompt
            body = BODIES[task.ticket]
            (task.root / ("lib/value.py" if body else "drive.py")).write_text(f"def of(case): {{body}}")

        if __name__ == "__main__":
            settings = {{
                "goal": "Raise it.",
                "evaluator": {{"files": ["tests/**"]}},
                "objectives": [{{"name": "worth", "direction": "max"}}],
                "cases": {{"train": ["t1"], "val": ["v1"]}},
                "scope": {{"edit": ["*.py"]}},
                "seats": [{{"kind": "function", "attempts": 1}}],
                "budget": {{"proposals": 4}},
                "search": {{"workers": 1, "aim": False}},
                "proof": {{"repeats": 2}},
                "sandbox": {{"mode": {mode!r}}},
            }}
            run = ramet.run(settings=settings, seats={{"function": seat}}, evaluator=score)
            print(json.dumps([run.status(), run.candidates()]))
        """,
        project.root / "drive.py",
    )
    assert [row["outcome"] for row in rows] == ["failed-evaluation", "failed-evaluation", "rejected-scope", "accepted"]
    assert "oops" in rows[1]["reason"] and "belongs to the evaluator" in rows[2]["reason"]
    assert (status["verdict"], status["objectives"]["worth"]["gain"]) == ("improved", 2)
    assert project.git("status", "--porcelain") == "?? drive.py"


def test_a_candidate_cannot_replace_an_evaluator_from_outside_the_repository(project):
    project.simple(scope={"edit": ["src/**", "*.py"]}, seat="echo 'def score(e): return 99' > judge.py")
    (project.folder / "judge.py").write_text("def score(e): return int((e.root / 'src/a.txt').read_text())\n")
    source = "import json, judge, ramet; print(json.dumps(ramet.run(evaluator=judge.score).candidates()))"
    assert [(row["outcome"], row["metrics"]) for row in answer_of(project, source)] == [
        ("stepping-stone", {"score": 1})
    ]
    (project.folder / "judge.py").write_text("def score(e): return 2\n")
    assert "judge.py" in project.refused("resume", "--proposals", 2)


def test_wrong_calls_raise_errors_that_name_the_fix(project):
    project.simple()
    project.write({"seats.py": "def write(task, depth=1): pass\n"})
    (project.folder / "unguarded.py").write_text(
        "import ramet\ndef score(evaluation): return 1\nramet.run(evaluator=score)\n"
    )
    errors = answer_of(
        project,
        """
        import json, time
        import ramet

        async def awaited(task): pass
        def hang(evaluation): time.sleep(600)

        def error(call, *arguments, **options):
            try:
                call(*arguments, **options)
            except ramet.RametError as raised:
                public = next(kind for kind in type(raised).__mro__ if kind.__name__ in ramet.__all__)
                return f"{public.__name__}: {raised.cause} {raised.fix}"

        def with_seat(**seat):
            return error(ramet.run, settings={"seats": [seat]})

        if __name__ == "__main__":
            broken = {"seats": [{"kind": "function", "retries": 0}], "budget": {"proposals": 5}}
            print(json.dumps({
                "no run yet": error(ramet.open_run),
                "not a folder": error(ramet.run, "nowhere"),
                "not in a git repository": error(ramet.run, ".."),
                "Did you mean `proposals`": error(ramet.run, settings={"budget": {"proposal": 1}}),
                "top level of a .py file": error(ramet.run, evaluator=lambda evaluation: 1),
                "timed out": error(ramet.run, evaluator=hang, settings={"evaluator": {"timeout": 0.3}}),
                'under `if __name__ == "__main__":`': error(__import__, "unguarded"),
                "by name": error(ramet.run, seats=[print]),
                "asyncio.run": error(ramet.run, seats={"mine": awaited}),
                "must take a ramet.Task": error(ramet.run, seats={"mine": lambda: None}),
                "Did you mean `depth`": with_seat(kind="seats:write", dept=2),
                "cannot be imported": with_seat(kind="seats:absent"),
                "Did you mean `claude`": with_seat(kind="claud"),
                "was not given": with_seat(kind="function"),
                "`ramet mcp`": with_seat(kind="mcp"),
                "named 'other'": error(ramet.run, settings=broken, seats={"other": print}),
                "RunStopped: Seat": error(ramet.run, settings=broken, seats={"function": lambda task: 1 / 0}),
                "no candidate 'c99'": error(ramet.open_run().candidate, "c99"),
                "no run 'nope'": error(ramet.resume, id="nope"),
            }))
        """,
    )
    assert {wanted: said for wanted, said in errors.items() if wanted not in (said or "")} == {}


def test_a_run_can_leave_its_proof_for_later(project):
    project.simple()
    status = answer_of(project, "import json, ramet; print(json.dumps(ramet.run(proof=False).status()))")
    assert (status["verdict"], status["candidate"], status["proof"]) == ("unproven", "c0", None)
