"""What Ramet finds out before any seat is paid."""

import re

from support.scoring import calls, named, set_up


def test_doctor_reports_files_cases_and_doubts_and_spends_nothing(project):
    cases = {"train": ["train-0"], "val": ["val-0"], "test": named("test", 3)}
    files = {"src/fixed.txt": "# api\n", "answers/key": "test-0\n", "notes.md": "test-1 is the hard one\n"}
    set_up(project, files=files, cases=cases, scope={"protect": ["src/fixed.txt"], "private": ["answers/**"]})
    ran = project.ramet("doctor", "--json")
    report = ran.json
    assert report["files"]["editable"] == ["src/a.txt"]
    assert report["files"]["protected"] == ["score.py", "src/fixed.txt"]
    assert report["files"]["private"] == ["ramet.toml", "answers/key"]
    assert (report["cases"], report["baseline"]) == ({"train": 1, "val": 1, "test": 3}, {"score": 1})
    assert report["deterministic"] and report["detectable_gain"] == {"score": 0} and report["seconds"] > 0
    held_out, too_few = report["warnings"]
    assert "notes.md" in held_out and "answers/key" not in held_out and "Too few test cases (3)" in too_few
    assert all(said in ran.err for said in ("src/fixed.txt", "answers/key", "on several test cases", "the budget buys"))
    assert len({call["seed"] for call in calls(project)}) == 3
    assert not project.noted("seat") and not list((project.root / ".ramet").glob("runs/*"))


def test_noise_is_measured_and_for_a_timing_under_load_too(project):
    set_up(project, table="all 100\nnoise 5\n", evaluator={"timed": True}, search={"workers": 2}, proof={"pairs": None})
    ran = project.ramet("doctor", "--json")
    report = ran.json
    assert not report["deterministic"] and 2 < report["noise"]["score"] < 10 and report["noise_under_load"]["score"] > 0
    assert 1 < report["detectable_gain"]["score"] / report["noise"]["score"] < 2 and report["proof_pairs"] >= 16
    assert re.search(r"varies by about [\d.]+ in score \([\d.]+%\), and by .* while the machine is busy", ran.err)
    assert not project.survivors()


def test_an_evaluator_that_never_runs_the_editable_files_is_refused_before_any_seat(project):
    blind = {"command": "cd installed && python -IS ../score.py", "files": ["score.py"]}
    for table in ("all 1\n", "all 100\nnoise 5\n"):
        set_up(project, files={"installed/src/a.txt": table}, evaluator=blind)
        message = project.refused("run")
        assert "every editable file broken" in message and "allow_blind" in message
    assert not project.noted("seat")
    for remedy in ({"allow_blind": True}, {"check": "grep -q all src/a.txt"}):
        set_up(project, files={"installed/src/a.txt": "all 1\n"}, evaluator=blind | remedy)
        assert "may not run those files" in project.ramet("doctor", "--json").json["warnings"][0]


def test_the_baseline_is_run_in_a_clean_copy(project):
    set_up(project, files={".gitignore": "local\n", "local": "x"}, evaluator={"check": "cat local"})
    message = project.refused("doctor")
    assert "The baseline fails" in message and "scope.mount" in message
