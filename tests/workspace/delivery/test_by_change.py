"""A result is trimmed, credited and put on a branch by whole changes."""

import pytest

from support.project import await_note, by_ticket, needs_sandbox, saying, wait_for
from support.scoring import add, set_up

# Once b is raised, a raise of a is worth nothing.
READ = "read a < src/a.txt; read b < src/b.txt; read c < src/c.txt"
EVALUATOR = READ + '; echo "{\\"score\\": $(((a > b ? a : b) + c))}" > $RAMET_RESULT'
HOSTILE = "fixup! Raise c\x1b[2J, fixes #12 GH-3 @me [skip ci]\n\nSigned-off-by: <b>me</b>"


def run_four_proposals(project, check, **tables):
    seat = by_ticket(
        saying("Raise a", "echo 3 > src/a.txt"),
        saying("Raise b", "echo 5 > src/b.txt"),
        saying(HOSTILE, "echo 2 > src/c.txt"),
        saying("Lower b", "echo 4 > src/b.txt"),
    )
    evaluator = {"check": f"{READ}; echo $a $b $c >> $NOTES/checked; {check}", "files": ["eval.sh"]}
    files = {"eval.sh": EVALUATOR, "src/b.txt": "1\n", "src/c.txt": "1\n"}
    project.simple(seat, files, evaluator=evaluator, budget={"proposals": 4}, **tables)
    return project.run()


def changes_by_commit(written):
    return [commit["changes"] for commit in written["commits"]]


def tree(project, revision):
    return project.git("rev-parse", f"{revision}^{{tree}}")


def test_a_correct_patch_with_an_untested_half_is_delivered_whole(project):
    before = '"""Slow."""\n\nSPEED = 1\n\n\ndef rare():\n    return 0\n'
    after = '"""Fast."""\n\nSPEED = 2\n\n\ndef rare():\n    return 0\n\n\ndef untested():\n    return rare()\n'
    (project.notes / "edit").write_text(after)
    evaluator = """echo >> $NOTES/runs; echo "{\\"score\\": $(sed -n 's/SPEED = //p' src/m.py)}" > $RAMET_RESULT"""
    project.simple("cp $NOTES/edit src/m.py", {"src/m.py": before, "eval.sh": evaluator})
    result = project.run()
    assert project.git("show", f"{result['branch']}:src/m.py") == after.rstrip()
    assert (len(result["proof"]["hunks"]), result["proof"]["hunks_removed"]) == (3, 0)
    assert not list(project.run_folder.glob("jobs/trim-*/*")), "a single change needs no run"


@needs_sandbox
def test_an_idle_change_is_dropped_and_the_rest_are_credited_and_committed_in_an_order_that_passes(project):
    outside = project.folder / "outside"
    check = f"touch {outside}; [ $b = 1 ] || [ $a != 1 ] || [ $c != 1 ]"
    result = run_four_proposals(project, check, sandbox={"mode": "on"})
    assert [(row["id"], row["state"], row["effect"], row["interval"]) for row in result["changes"]] == [
        ("c0", "dropped", 2, [2, 2]),
        ("c1", "kept", 2, [2, 2]),
        ("c2", "kept", 1, [1, 1]),
        ("c3", "dropped", -1, [-1, -1]),
    ]
    assert (result["proof"]["changes_removed"], result["proof"]["hunks_removed"]) == (["c0"], 1)
    assert project.git("diff", "--name-only", "main", result["branch"]).split() == ["src/b.txt", "src/c.txt"]
    message = project.git("log", "--format=%B", f"main..{result['branch']}")
    for shown in (message, project.ramet("status").out, project.ramet("report", "--markdown").out):
        assert all(part in shown for part in ("Raise a", "Raise b", "gain 2", "search's estimate", "sh eval.sh"))
        assert "\x1b" not in shown

    project.write({"src/a.txt": "unsaved\n"})
    (project.notes / "checked").unlink()
    written = project.ramet("branch", "faster", "--json").json
    assert changes_by_commit(written) == [["c2"], ["c1"]] and written["proven"]
    assert sorted(project.noted("checked")) == ["1 1 2", "1 5 1", "1 5 2"] and not outside.exists()
    assert tree(project, "faster") == tree(project, result["branch"])
    assert project.git("rev-parse", "faster~2") == project.git("rev-parse", "main")
    assert project.git("diff", "--name-only", "main", "faster~1") == "src/c.txt"
    first, last = (project.git("log", "-1", "--format=%B", commit["commit"]) for commit in written["commits"])
    assert first.startswith('"fixup! Raise c') and "#12" not in first and "\nSigned-off-by" not in first
    assert not any(word in first for word in ("GH-3", "@me", "[skip ci]")) and "skip ci]" in first
    assert last.startswith("Raise b\n") and all(part in last for part in ("gain 2", "search's estimate", "2 -> 7"))
    assert (project.git("branch", "--show-current"), project.git("status", "--short")) == ("main", " M src/a.txt")
    assert project.status() == result

    assert "not proven" in project.ramet("branch", "earlier", "c1").out
    assert project.git("log", "--format=%s", "main..earlier").splitlines() == ["Raise b", "Raise a"]
    for arguments, cause in {
        ("faster",): "already a branch",
        ("faster/more",): "beside the branch faster",
        ("two..dots",): "not a valid name",
        ("new", "c3"): "is rejected-no-gain",
        ("new", "baseline"): "changes no file",
    }.items():
        assert cause in project.refused("branch", *arguments)


def test_changes_that_cannot_stand_alone_share_a_commit(project):
    result = run_four_proposals(project, "[ ! -e $NOTES/broken ] && { [ $a != 1 ] || [ $((b > 1)) = $((c > 1)) ]; }")
    assert changes_by_commit(project.ramet("branch", "faster", "--json").json) == [["c1", "c2"]]
    assert tree(project, "faster") == tree(project, result["branch"])
    (project.notes / "broken").touch()
    assert "fails now" in project.refused("branch", "again")
    assert project.status() == result


def test_no_commit_adds_a_hunk_that_was_trimmed(project):
    seat = by_ticket("echo 2 > src/a.txt; echo '# idle' > src/idle.txt", "echo 1 > src/b.txt")
    project.simple(seat, budget={"proposals": 2}, proof={"trim": "hunks"})
    result = project.run()
    project.ramet("branch", "faster")
    assert project.git("log", "--format=", "--name-only", "main..faster").split() == ["src/b.txt", "src/a.txt"]
    assert tree(project, "faster") == tree(project, result["branch"])


@pytest.mark.parametrize("is_live", [True, False])
def test_a_run_without_a_result_gives_no_branch(project, is_live):
    project.simple(f"touch $NOTES/held; {await_note('go')}" if is_live else "true")
    child = project.spawn("run")
    if is_live:
        wait_for((project.notes / "held").exists)
    else:
        project.finish(child)
    assert ("still going on" if is_live else "no better change") in project.refused("branch", "faster")
    assert project.git("branch", "--list", "faster") == ""


def test_under_noise_each_change_has_an_estimate_and_the_stack_gets_its_commits(project):
    amounts = (6, -8, 5, 0, 7)
    seat = by_ticket(*(saying(f"Add {n}", add(f"all {n}", to=f"part{n}")) for n in amounts))
    set_up(project, seat, "all 100\nnoise 1\n", budget={"proposals": len(amounts), "evaluations": 90})
    progress = project.ramet("run").out
    result = project.status()
    changes = {row["summary"]: row for row in result["changes"]}
    assert [changes[f"Add {n}"]["state"] for n in (6, 5, 7, -8)] == ["kept", "kept", "kept", "dropped"]
    for change in changes.values():
        assert change["interval"][0] < change["effect"] < change["interval"][1]
    assert all(part in progress for part in ("c0    undecided", "c0    kept", "c1    dropped"))
    assert "x0" not in progress + project.ramet("log").out and "measured again" not in progress

    kept = [row["id"] for row in result["changes"] if row["state"] == "kept"]
    assert changes_by_commit(project.ramet("branch", "faster", "--json").json) == [[id] for id in kept]
    assert tree(project, "faster") == tree(project, result["branch"])
    stack = next(row for row in reversed(project.log()) if row["stack"])
    assert [change["id"] for change in project.show(stack["id"])["changes"]] == stack["stack"]
