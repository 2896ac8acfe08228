"""The shapes that git repositories come in. Each works, or is refused by name."""

import os
import shutil

from support.project import SUM_EVALUATOR, both_modes, by_ticket, needs, needs_sandbox


def delivered(project, result):
    assert result["verdict"] == "improved"
    return project.git("diff", "--name-only", "-z", "HEAD", result["branch"]).split("\0")[:-1]


def move_to(project, folder):
    project.root = project.cwd = folder


def test_a_submodule_is_supplied_and_cannot_be_edited(project):
    (library := project.folder / "library").mkdir()
    (library / "number").write_text("10\n")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "library"]):
        project.git(*command, cwd=library)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "src/library")
    project.simple(
        by_ticket("echo 99 > src/library/number", "echo 2 > src/a.txt"),
        {"eval.sh": SUM_EVALUATOR.replace("src/*.txt", "src/*.txt src/library/number")},
        budget={"proposals": 2},
    )
    result = project.run()
    assert result["objectives"]["score"]["value"] == 12 and delivered(project, result) == ["src/a.txt"]
    assert "is in a submodule" in project.rows()["c0"]["reason"]

    project.git("submodule", "deinit", "--all")
    assert "submodules are not checked out: src/library" in project.refused()
    project.configure(scope={"omit": ["src/library/"]})
    project.ramet("doctor")


@needs("git-lfs")
def test_lfs_files_are_supplied_and_delivered_as_pointers(project):
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "src/big*.txt")
    project.simple("echo 30 > src/big2.txt", {"src/big1.txt": "10\n", "src/big2.txt": "20\n"})
    result = project.run()
    assert result["objectives"]["score"]["value"] == 41 and delivered(project, result) == ["src/big2.txt"]
    assert project.git("show", f"{result['branch']}:src/big2.txt").startswith("version https://git-lfs")
    project.git("merge", result["branch"])
    assert project.read("src/big2.txt") == "30\n"

    project.write({"src/big1.txt": project.git("show", "HEAD:src/big1.txt") + "\n"})
    assert "LFS files hold pointers, not their content: src/big1.txt" in project.refused()


@both_modes
def test_a_project_in_a_subfolder_with_awkward_names(project, mode):
    move_to(project, project.root.rename(project.folder / "my répo $HOME: 'x'"))
    names = ["src/a b.txt", "src/größe 数.txt", "src/-[x]*.txt", 'src/"q"\t.txt']
    seat = 'for file in src/*.txt; do echo 2 > "$file"; done'
    project.configure(seat, path="sub dir/ramet.toml", sandbox={"mode": mode}, proof={"trim_runs": 0})
    files = {f"sub dir/{name}": "1\n" for name in names} | {"src/outer.txt": "1\n", os.fsdecode(b"latin\xe9"): ""}
    project.commit(files | {"sub dir/eval.sh": "test -e ../src/outer.txt || exit\n" + SUM_EVALUATOR})
    project.cwd = project.root / "sub dir/src"
    assert sorted(delivered(project, project.run())) == sorted(f"sub dir/{name}" for name in names)
    project.ramet("apply")
    assert project.read(f"sub dir/{names[1]}") == "2\n"


@needs_sandbox
def test_a_linked_worktree_works_and_its_siblings_are_out_of_sight(project):
    main = project.root
    seat = f"find {main} -type f > $NOTES/seen; git stash; git branch stray; echo 2 > src/a.txt"
    project.simple(seat)
    project.git("worktree", "add", "-q", "-b", "feature", project.folder / "linked")
    move_to(project, project.folder / "linked")
    project.commit({"src/b.txt": "5\n"})
    result = project.run()
    assert delivered(project, result) == ["src/a.txt"] and project.noted("seen") == []
    assert project.git("rev-parse", f"{result['branch']}^") == project.git("rev-parse", "feature")
    assert project.git("branch", "--list", "stray") == "" and not (main / ".ramet").exists()


def test_a_shallow_sparse_clone_with_a_detached_head(project):
    project.simple(files={"elsewhere/file": ""})
    project.commit({"src/b.txt": "5\n"})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), project.folder / "shallow")
    move_to(project, project.folder / "shallow")
    project.git("sparse-checkout", "init", "--cone")  # the default only from git 2.37
    project.git("sparse-checkout", "set", "src")
    project.git("checkout", "-q", "--detach")
    assert delivered(project, project.run()) == ["src/a.txt"]
    project.git("fsck")


def test_a_tracked_folder_that_has_become_a_link(project):
    project.simple("cp lib/x src/a.txt", {"lib/x": "7\n"})
    (project.root / "lib").rename(project.root / "moved")
    (project.root / "lib").symlink_to("moved")

    assert project.run()["objectives"]["score"]["value"] == 7


def test_a_repository_with_no_commit_yet(project):
    project.configure("echo 2 > src/a.txt")
    project.write({"eval.sh": SUM_EVALUATOR, "src/a.txt": "1\n"})
    branch = project.run()["branch"]
    assert project.git("diff", "--name-only", f"{branch}^", branch) == "src/a.txt"
    assert project.git("show", f"{branch}:src/a.txt") == "2" and project.git("branch", "--list", "main") == ""


def test_an_unfinished_merge_and_a_folder_without_git_are_refused(project):
    project.simple()
    project.git("checkout", "-qb", "other")
    project.commit({"src/a.txt": "5\n"})
    project.git("checkout", "-q", "main")
    project.write({"src/a.txt": "6\n"})
    project.git("checkout", "-qm", "other")
    assert "src/a.txt has an unresolved merge conflict" in project.refused()
    assert "not in a git repository" in project.ramet("run", cwd=project.notes, code=2).err


def test_binary_and_crlf_files_keep_their_bytes(project):
    project.git("config", "core.autocrlf", "true")
    blob = bytes(range(256))
    files = {
        "src/blob": blob,
        "src/lines": b"one\r\ntwo\r\n",
        "src/unix.sh": b"a\nb\n",
        ".gitattributes": "*.sh eol=lf",
    }
    project.configure(
        r"printf '\0\377' >> src/blob; printf 'three\r\n' >> src/lines; echo c >> src/unix.sh",
        evaluator={"command": 'echo "{\\"score\\": $(cat src/* | wc -c)}" > $RAMET_RESULT'},
    )
    config = (project.root / "ramet.toml").read_bytes()
    project.commit(files | {"ramet.toml": b"\xef\xbb\xbf" + config.replace(b"\n", b"\r\n") + b"\r\n\r\n"})
    result = project.run()
    assert (result["objectives"]["score"]["baseline"], result["objectives"]["score"]["gain"]) == (270, 11)
    counts = project.git("diff", "--numstat", "HEAD", result["branch"])
    assert counts == "-\t-\tsrc/blob\n1\t0\tsrc/lines\n1\t0\tsrc/unix.sh"
    project.ramet("apply")
    assert (project.root / "src/blob").read_bytes() == blob + b"\0\xff"
    assert (project.root / "src/lines").read_bytes() == b"one\r\ntwo\r\nthree\r\n"
    assert project.git("diff", result["branch"]) == ""


def test_the_users_hooks_and_settings_neither_run_nor_interfere(project):
    project.simple("echo 2 > src/a.txt; echo 5 > src/scratch.txt")
    trap = project.folder / "trap"
    trap.write_text(f'#!/bin/sh\necho "$0 $*" >> {project.notes}/ran; exit 1\n')
    trap.chmod(0o755)
    for hook in ("pre-commit", "commit-msg", "post-checkout", "post-index-change", "reference-transaction"):
        (project.root / ".git/hooks" / hook).symlink_to(trap)
    (project.home / "ignore").write_text("scratch.txt\n")
    (project.home / ".gitconfig").write_text(
        f"[core]\nfsmonitor = {trap}\npager = {trap}\nexcludesFile = ~/ignore\nsplitIndex = true\nabbrev = 4\n"
        f"[commit]\ngpgSign = true\n[gpg]\nprogram = {trap}\n[diff]\nexternal = {trap}\nnoprefix = true\n"
        "[color]\nui = always\n[status]\nbranch = true\nshowUntrackedFiles = no\n[init]\ndefaultObjectFormat = sha256\n"
        "[user]\nname = Some One\nemail = one@localhost\n"
    )
    # As when Ramet is itself started from a hook.
    result = project.run(env={"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere/index"})
    assert "--- a/src/a.txt" in project.ramet("diff").out and project.noted("ran") == []
    (project.home / ".gitconfig").unlink()
    assert delivered(project, result) == ["src/a.txt"]
    assert project.git("log", "-1", "--format=%an", result["branch"]) == "Some One"


@both_modes
def test_a_large_ignored_input_is_mounted_and_never_copied(project, mode):
    evaluator = {"command": "test $(wc -c < data/big/input) -gt 4000000000 && sh eval.sh"}
    project.simple(files={".gitignore": "data/"}, evaluator=evaluator, sandbox={"mode": mode})
    (project.root / "data/big").mkdir(parents=True)
    with (project.root / "data/big/input").open("wb") as sparse:
        sparse.truncate(4 << 30)
    assert "`scope.mount`" in project.refused()
    project.configure("echo 2 > src/a.txt", evaluator=evaluator, scope={"mount": ["data/big/"]}, sandbox={"mode": mode})
    project.commit()
    assert delivered(project, project.run()) == ["src/a.txt"]
    assert sum(file.lstat().st_size for file in (project.root / ".ramet").rglob("*")) < 2 << 20


def test_a_large_baseline_holds_the_files_as_on_disk_and_nothing_else_of_the_repository(project):
    move_to(project, project.root.rename(project.folder / 'a:b "c"'))
    files = {f"filler/{number}": f"{number}\n" for number in range(600)} | {"old": "history\n", "answers": "secret\n"}
    project.write({".gitattributes": "dos eol=crlf\n", "dos": b"a\r\n", "edited": "before\n"})
    (project.root / "link").symlink_to("dos")
    project.simple(files=files, scope={"private": ["answers"]})
    gone = [project.git("rev-parse", f"HEAD:{name}") for name in ("old", "answers", "edited")]
    project.git("gc", "-q")
    project.commit({"old": "now\n"})
    project.write({"edited": "after\n", "untracked": "new\n"})
    before = {path: path.stat().st_mtime_ns for path in (project.root / ".git/objects").rglob("*")}

    project.run("--proposals", 0)

    assert {path: path.stat().st_mtime_ns for path in (project.root / ".git/objects").rglob("*")} == before
    (store,) = project.root.glob(".ramet/runs/*/store.git")
    stored = project.git("--git-dir", store, "cat-file", "--batch-all-objects", "--batch-check")
    assert not any(blob in stored for blob in gone)
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.ramet("export", "baseline", copy := project.notes / "copy")
    for name in ("filler/599", "old", "dos", "edited", "untracked"):
        assert (copy / name).read_bytes() == (project.root / name).read_bytes()
    assert (copy / "link").is_symlink()
