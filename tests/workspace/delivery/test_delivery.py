"""What a run does, and does not do, to the user's checkout."""

import hashlib

NUMBERS = "1\n# two\n# three\n# four\n# five\n"
RAISE_FIRST_LINE = "sed -i.bak 1s/1/2/ src/a.txt; rm src/a.txt.bak"


def fingerprint(project):
    """Every file of the checkout and of .git, but for Ramet's folder, new objects and the result branch."""
    paths = (path for path in project.root.rglob("*") if path.is_file())
    names = {path.relative_to(project.root).as_posix(): path for path in paths}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in names.items()
        if not name.startswith((".ramet/", ".git/objects/")) and "refs/heads/ramet/" not in name
    }


def test_uncommitted_work_is_the_baseline_and_the_checkout_is_untouched(project):
    project.simple("echo 2 > src/a.txt; echo 2000 > src/taken.txt", {"src/b.txt": "0\n", "src/c.txt": "0\n"})
    project.write({"src/b.txt": "5\n"})
    project.git("stash")
    project.write({"src/b.txt": "10\n", "src/c.txt": "20\n", "src/new.txt": "100\n", "src/taken.txt": "1000\n"})
    project.git("add", "src/b.txt")
    before = fingerprint(project)

    ran = project.ramet("run", "--json")
    assert all(name in ran.err for name in ("src/b.txt", "src/c.txt", "src/new.txt, src/taken.txt (untracked)"))
    assert ran.json["objectives"]["score"]["baseline"] == 1131
    assert fingerprint(project) == before and ".ramet" not in project.git("status", "--porcelain")

    branch = ran.json["branch"]
    assert project.git("log", "--format=%s", f"main..{branch}").splitlines() == [
        "Raise the score",
        "Uncommitted work at the start of the Ramet run",
    ]
    assert project.git("diff", "--name-only", f"{branch}^", branch).split() == ["src/a.txt", "src/taken.txt"]
    assert project.git("diff", "--name-only", "main", f"{branch}^").split() == [
        "src/b.txt",
        "src/c.txt",
        "src/taken.txt",
    ]


def test_apply_merges_three_way_or_changes_nothing(project):
    project.simple(f"{RAISE_FIRST_LINE}; echo 7 > src/b.txt", {"src/a.txt": NUMBERS})
    project.run()
    project.write({"src/a.txt": NUMBERS.replace("1", "3")})
    before = fingerprint(project)
    assert "conflicts with your changes to src/a.txt" in project.refused("apply")
    assert fingerprint(project) == before

    project.write({"src/a.txt": NUMBERS.replace("five", "mine")})
    assert project.ramet("apply", "--json", cwd=project.root / "src").json["files"] == ["src/a.txt", "src/b.txt"]
    assert project.read("src/a.txt") == NUMBERS.replace("five", "mine").replace("1", "2")
    assert project.git("diff", "--cached") == "" and project.ramet("apply", "--json").json["files"] == []


def test_diff_export_and_clean(project):
    project.simple("echo $((RAMET_TICKET + 2)) > src/a.txt", budget={"proposals": 2})
    first = project.run()
    second = project.run("--proposals", "1")
    assert "+2\n" in project.ramet("diff").out
    assert "+3\n" in project.ramet("diff", "--run", first["run"], "--json").json["diff"]
    (project.folder / "c0.patch").write_text(project.ramet("diff", "c0", "--run", first["run"]).out)
    project.git("apply", "--check", project.folder / "c0.patch")

    project.ramet("export", "c0", project.folder / "copy", "--json")
    assert (project.folder / "copy/src/a.txt").read_text() == "2\n"
    assert "not empty" in project.refused("export", "c0", project.folder / "copy")
    assert "no candidate 'c9'" in project.refused("show", "c9")
    assert "no run 'nope'" in project.refused("log", "--run", "nope")

    project.ramet("clean")
    assert project.status() == second
    assert project.ramet("clean", "--all", "--json").json == {"runs_removed": 2}
    assert not (project.root / ".ramet").exists() and len(project.git("branch", "--list", "ramet/*").split()) == 2


def test_a_run_outlives_a_rebase_and_garbage_collection(project):
    project.simple("echo $((RAMET_TICKET + 1)) > src/a.txt")
    project.run()
    project.git("commit", "--amend", "-m", "reworded")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now", "--quiet")
    branch = project.resume("--proposals", "2")["branch"]
    assert project.git("diff", "--name-only", "main", branch) == "src/a.txt"


def test_no_branch_undoes_what_a_rebase_brought_in(project):
    project.simple("echo $((RAMET_TICKET + 1)) > src/a.txt")
    project.run()
    project.write({"validation.txt": "new on main\n"})
    project.git("add", "validation.txt")
    project.git("commit", "--amend", "-m", "rebased")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now", "--quiet")
    assert "would undo later work" in project.refused("resume", "--proposals", "2")
    assert not project.git("branch", "--list", "ramet/*")
    project.ramet("apply")
    assert (project.read("src/a.txt"), project.read("validation.txt")) == ("2\n", "new on main\n")
