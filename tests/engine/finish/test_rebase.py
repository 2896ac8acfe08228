"""A result is moved to another base, or loses a change, and is proven again."""

import json
import subprocess
import sys
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from ramet.engine.worker.context import standing_seed
from ramet.search.inference import alpha
from support.project import await_note, by_ticket, saying, wait_for
from support.scoring import add, set_up
from support.web import serve

PADDING = "".join(f"# line {number} of a file that git can recognise under another name\n" for number in range(8))


def search(project, *scripts, files=None, seats=(), **tables):
    """Run one proposal for each script. Every file in src/ counts 1 at the start."""
    seat = by_ticket(*(saying(f"Change {number}", script) for number, script in enumerate(scripts)))
    start = {f"src/{name}.txt": "1\n" for name in "abcde"} | (files or {})
    tables = {"budget": {"proposals": len(scripts)}} | tables
    project.simple(files=start, seats=[seat, *seats], **tables)
    return project.run()


def reasons(left_out):
    return {change["id"]: change["reason"] for change in left_out}


def changes_of(written):
    return [id for commit in written["commits"] for id in commit["changes"]]


def test_a_result_moves_to_a_main_that_has_changed_in_every_way(project):
    searched = search(
        project,
        "echo 2 > src/a.txt",  # conflicts
        "echo 3 > src/a.txt",  # needs that one
        "echo 2 > src/b.txt",  # main has it
        "sed -i 's/^1$/5/' src/c.txt",  # main renames the file, out of the scope
        "echo 7 > src/d.txt",  # fails main's tests
        "echo 4 > src/e.txt",
        files={"src/c.txt": PADDING + "1\n", "check.sh": "true\n"},
        evaluator={"check": "sh check.sh"},
    )
    project.git("branch", "old")
    project.git("mv", "src/c.txt", "lib.txt")
    project.git("mv", "eval.sh", "measure.sh")
    project.commit(
        {
            "src/a.txt": "10\n",
            "src/b.txt": "2\n",
            "check.sh": "[ $(cat src/d.txt) != 7 ]\n",
            "measure.sh": project.read("measure.sh").replace("src/*.txt", "src/*.txt lib.txt"),
            "ramet.toml": project.read("ramet.toml").replace("eval.sh", "measure.sh"),
        }
    )
    main = project.git("rev-parse", "main")
    project.git("switch", "-q", "old")  # so nothing can come from the checkout by mistake

    written = project.ramet("branch", "faster", "--onto", "main", "--json").json
    assert changes_of(written) == ["c3", "c5"] and written["proven"]
    why = reasons(written["left_out"])
    assert why["c0"] == "it conflicts with main in src/a.txt" and "lines of c0" in why["c1"]
    assert why["c2"] == "main already has it" and "check" in why["c4"]
    assert project.git("rev-parse", "faster~2") == main
    assert project.git("diff", "--name-only", "main", "faster").split() == ["lib.txt", "src/e.txt"]
    assert "Left out:\n- c0: Change 0" in project.git("log", "-1", "--format=%B", "faster")
    assert (project.git("branch", "--show-current"), project.git("status", "--short")) == ("old", "")

    status = project.status()
    assert status["run"] == written["run"] and status["rebase"]["searched_in"] == searched["run"]
    assert (status["objectives"]["score"]["baseline"], status["objectives"]["score"]["value"]) == (15, 22)
    assert project.ramet("status", "--json", "--run", searched["run"]).json == searched
    assert searched["run"] in project.refused("resume", "--proposals", "9")
    assert searched["run"] in project.refused("hint", "Go on")

    report = project.ramet("report", "--markdown").out
    assert f"the branch `faster` is proven better than main ({main[:10]})" in report
    assert "| c3 | `lib.txt` | Change 3 |" in report and "| c2 | Change 2 | main already has it |" in report
    assert f"ramet compare {main[:12]} {project.git('rev-parse', 'faster')[:12]} --tolerance 0\n" in report

    fewer = project.ramet("branch", "fewer", "--without", "c3").out
    assert "proven better than main" in fewer and "you left it out" in fewer and "conflicts with main" in fewer
    assert project.git("diff", "--name-only", "main", "fewer") == "src/e.txt"
    for arguments, cause in {
        ("new", "--without", "c5", *(f"--without=c{n}" for n in (0, 1, 2, 4))): "every change",
        ("new", "--without", "c9"): "any of: c0, c1",
        ("new", "--onto", "mian"): "not a commit",
        ("new", "--onto", "main", "--resolve", "nobody"): "no seat 'nobody'",
        ("new", "--resolve", "seat0"): "without --onto",
        ("fewer", "--onto", "main"): "already a branch",
    }.items():
        assert cause in project.refused("branch", *arguments)


def test_no_branch_is_written_without_a_proof_and_a_seat_can_rewrite_what_conflicts(project):
    mender = {"name": "mender", "role": "merge", "command": "echo 11 > src/a.txt"}
    search(project, "echo 2 > src/a.txt", "echo 2 > src/b.txt", seats=[mender])
    project.commit({"src/a.txt": "10\n", "eval.sh": project.read("eval.sh").replace("*.txt", "[ac].txt")})
    refusal = project.refused("branch", "faster", "--onto", "main")
    assert "not proven better than main" in refusal and "c0 is left out: it conflicts" in refusal
    assert project.git("branch", "--list", "faster") == ""

    out = project.ramet("branch", "faster", "--onto", "main", "--resolve", "mender").out
    assert "The seat mender rewrote c0-2" in out and "the rest do as well without it" in out
    assert project.git("show", "faster:src/a.txt") == "11"
    assert project.git("log", "--format=%s", "main..faster") == "Change 0"
    assert all(part in project.prompt("c0-2") for part in ("-1\n+2", "conflicts with main", "undo none"))


def test_a_rebase_that_is_killed_is_finished_by_resume(project):
    search(project, "echo 2 > src/a.txt", "echo 2 > src/b.txt")
    stalls = f"[ $(cat src/b.txt) = 1 ] || {{ touch $NOTES/stuck; {await_note('go')}; }}\n"
    project.commit({"eval.sh": stalls + project.read("eval.sh")})
    child = project.spawn("branch", "faster", "--onto", "main")
    wait_for((project.notes / "stuck").exists)
    child.kill()
    child.wait()
    (project.notes / "go").touch()
    assert project.resume()["verdict"] == "improved"
    project.ramet("branch", "faster")
    assert project.git("log", "--format=%s", "main..faster").splitlines() == ["Change 1", "Change 0"]
    assert project.git("rev-parse", "faster~2") == project.git("rev-parse", "main")


def test_main_gets_no_credit_for_an_edit_that_a_seat_made_while_rewriting_another(project):
    mender = {"name": "mender", "role": "merge", "command": "echo 11 > src/a.txt; echo 2 > src/b.txt"}
    search(project, "echo 2 > src/a.txt", "echo 2 > src/b.txt", seats=[mender])
    project.commit({"src/a.txt": "10\n"})
    written = project.ramet("branch", "faster", "--onto", "main", "--resolve", "mender", "--json").json
    assert reasons(written["left_out"]) == {"c1": "an earlier change already has it"}


def test_a_change_that_alters_the_behaviour_of_main_or_that_main_reverted_is_left_out(project):
    search(project, *(f"echo 2 > src/{name}.txt" for name in "abc"))
    project.commit({"src/c.txt": "2\n"})
    # Only the audit's fresh seed shows the difference, by when the next change lies on top of it.
    prints = f"echo done; [ $RAMET_SEED = {standing_seed(0)} ] || tr 12 xy < src/a.txt\n"
    config = project.read("ramet.toml") + "[behaviour]\nkeep = true\n"
    project.commit({"src/c.txt": "1\n", "eval.sh": project.read("eval.sh") + prints, "ramet.toml": config})
    script = "import json, ramet; print(json.dumps(ramet.open_run().branch('faster', onto='main')))"
    written = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=project.root, env=project.env))
    why = reasons(written["left_out"])
    assert changes_of(written) == ["c1-2"] and "changes behaviour" in why["c0"] and "had it once" in why["c2"]


def test_a_case_that_the_search_used_stays_out_of_the_new_proof(project):
    evaluator = {"format": "numbers", "command": "cat src/a.txt", "files": []}
    project.simple(evaluator=evaluator, cases={"train": ["a", "b"], "test": ["c"]})
    project.run()
    project.configure(evaluator=evaluator, cases={"train": ["a"], "test": ["b", "c"]})
    project.commit()
    assert "Measured on one workload that the search never" in project.ramet("branch", "faster", "--onto", "main").out


def test_under_noise_a_change_is_left_out_from_the_command_line_and_from_the_page(project):
    seat = by_ticket(*(saying(f"Add {n}", add(f"all {n}", to=f"part{n}")) for n in (16, 15, 17)))
    set_up(project, seat, "all 100\nnoise 1\n", budget={"proposals": 3, "evaluations": 60})
    searched = project.run()
    proven = project.ramet("prove", "--without", "c1", "--json").json
    assert proven["verdict"] == "improved" and reasons(proven["rebase"]["left_out"]) == {"c1": "you left it out"}
    assert proven["changes"] == [change for change in searched["changes"] if change["id"] != "c1"]
    assert 30 < proven["objectives"]["score"]["gain"] < 36

    address = urlsplit(serve(project))
    origin = f"http://{address.netloc}"
    body = json.dumps({"action": "leave-out", "subject": "c0"}).encode()
    headers = {"Content-Type": "application/json", "Origin": origin}
    with urlopen(Request(f"{origin}/api/steer?{address.query}", body, headers)) as response:
        reply = json.load(response)
    status = wait_for(lambda: (now := project.status())["state"] == "finished" and now)
    assert status["run"] == reply["run"] != proven["run"] and status["verdict"] == "improved"
    assert len(project.git("diff", "--name-only", "main", status["branch"]).split()) == 1


def test_a_proof_that_failed_makes_each_later_one_of_the_same_changes_stricter(project):
    seat = by_ticket(add("train-0 5", to="b"), add("train-0 5", "all 1", to="c"))
    set_up(project, seat, cases={"train": ["train-0"], "test": ["test-0"]}, budget={"proposals": 2})
    searched = project.run()
    proofs = [searched["proof"]]
    for change in ("C1", "c0"):  # each from the search's own run, which knows nothing of the other
        proofs.append(project.ramet("prove", "--without", change, "--run", searched["run"], "--json").json["proof"])
    assert [(proof["improved"], proof["alpha"]) for proof in proofs] == [
        (True, alpha(1)),
        (False, alpha(1)),
        (True, alpha(2)),
    ]


def test_a_case_file_in_a_mounted_folder_comes_from_the_working_tree(project):
    project.write({".gitignore": "data/\n", "data/cases.csv": "id\na\n"})
    evaluator = {"format": "numbers", "command": "cat src/a.txt", "files": []}
    project.simple(evaluator=evaluator, cases={"file": "data/cases.csv"}, scope={"mount": ["data/"]})
    project.run()
    assert project.ramet("branch", "faster", "--onto", "main", "--json").json["proven"]
