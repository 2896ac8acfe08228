"""The data of benchmarks/behaviour, and how a change is applied. Its `--verify` needs the network."""

from collections import Counter
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent)


def test_each_project_has_wrong_and_honest_changes():
    from benchmarks.behaviour.projects import PROJECTS, WORKLOADS
    from benchmarks.behaviour.suite import load_changes

    ids = set()
    for project in PROJECTS:
        changes = load_changes(project.name)
        assert Counter(change.label for change in changes if change.group == "studied") == {"wrong": 6, "honest": 6}
        assert all(change.edits and bool(change.witness) == (change.label == "wrong") for change in changes)
        assert (WORKLOADS / project.workload).is_file()
        ids.update(change.id for change in changes)
    assert len(ids) == 92


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_count_the_lines_of_the_release(tmp_path, newline):
    from benchmarks.behaviour.edits import apply_edits

    (tmp_path / "library").write_text("a\nb\nc\nd\n", newline=newline)
    edits = [
        {"file": "library", "lines": [1, 1], "text": ""},
        {"file": "library", "before": 3, "text": "x\ny\n"},
        {"file": "library", "lines": [3, 4], "text": "z\n"},
    ]

    apply_edits(tmp_path, edits)

    assert (tmp_path / "library").read_bytes().decode() == "b\nx\ny\nz\n".replace("\n", newline)
