"""A reused workspace holds exactly its candidate, by the quick way for files written in place and by the slow one."""

import pytest

from support.project import SUM_EVALUATOR, await_note, both_modes, by_ticket

# From 1,000 files on, `find` looks for writes.
SIZES = pytest.mark.parametrize("filler", [0, 1000])
LEFT_BEHIND = (
    "cp -p src/b.txt $TMPDIR/b; echo 9 > src/b.txt; touch -r $TMPDIR/b src/b.txt",
    "chmod +x src/b.txt",
    "mv one spare; mv two one; mv spare two",
    "rm src/b.txt",
    "echo 9 > src/c.txt",
    "echo 9 > one/x.txt",
    "git config user.name 9; git checkout -qb other",
    "touch src/a.txt; chmod 700 two",
)
WHAT_IT_FINDS = """
    echo $(cat src/b.txt one/x.txt two/x.txt; ls -ld src/b.txt two | cut -c 1-7; ls src; git config user.name) \\
        $(git branch --show-current; git diff --name-only | grep -v a.txt) >> "$NOTES/found"
"""


def files(filler):
    small = {"src/b.txt": "1\n", "one/x.txt": "1\n", "two/x.txt": "2\n"}
    return small | {f"filler/{number % 10}/{number}": f"{number}\n" for number in range(filler)}


@SIZES
def test_no_kind_of_write_reaches_the_next_measurement(project, filler):
    arms = "".join(f"{number}) {script} ;;\n" for number, script in enumerate(LEFT_BEHIND))
    mess = f'case $(($(wc -l < "$NOTES/found") % {len(LEFT_BEHIND) + 1})) in\n{arms}esac\n'
    evaluator = f'grep -qx "[0-9]" src/a.txt || exit 1\n{WHAT_IT_FINDS}{SUM_EVALUATOR}{mess}'
    project.simple(files=files(filler) | {"eval.sh": evaluator.encode()}, evaluator={"deterministic": False})

    assert project.run()["objectives"]["score"]["value"] == 3
    found = project.noted("found")
    assert len(found) > 2 * len(LEFT_BEHIND)
    assert set(found) == {"1 1 2 -rw-r-- drwxr-x a.txt b.txt Ramet seat main"}


@SIZES
def test_each_seat_starts_from_its_parent_and_every_kind_of_edit_is_seen(project, filler):
    seat = 'echo $(cat src/*.txt; git status --short) >> "$NOTES/found"\n' + by_ticket(
        "echo 2 > src/a.txt",
        "echo 0 > src/b.txt",
        "echo 5 > one/x.txt; echo 3 > src/b.txt",
        "chmod +x src/a.txt; echo 4 > src/b.txt",
        "echo 1 > src/c.txt",
        "echo 2 > src/c.txt",
        "touch src/a.txt",
    )
    project.simple(seat, files(filler), budget={"proposals": 7}, proof={"trim_runs": 0})

    result = project.run()

    assert project.noted("found") == ["1 1", "2 1", "2 1", "2 1", "2 4", "2 4 1", "2 4 2"]
    assert list(project.outcomes().values()) == [
        *("accepted", "rejected-no-gain", "rejected-scope", "accepted", "accepted", "accepted", "no-change")
    ]
    assert project.git("ls-tree", result["branch"], "src/a.txt").startswith("100755")


def test_writes_through_a_map_or_a_hard_link_or_with_the_time_set_back_are_seen(project):
    seat = by_ticket(
        "python -Sc \"import mmap, os; mmap.mmap(os.open('src/a.txt', os.O_RDWR), 0)[:1] = b'2'\"",
        "ln src/a.txt .git/info/a; echo 3 > .git/info/a; rm .git/info/a",
        "cp -p src/a.txt $TMPDIR/a; echo 4 > src/a.txt; touch -r $TMPDIR/a src/a.txt",
        "mkdir src/new; echo 1 > src/new/c.txt; echo 5 > src/a.txt",
        "echo 2 > src/new/c.txt; echo 6 > src/a.txt",
    )
    project.simple(seat, files(0), budget={"proposals": 5}, proof={"trim_runs": 0})

    branch = project.run()["branch"]

    assert list(project.outcomes().values()) == ["accepted"] * 5
    assert project.git("show", f"{branch}:src/new/c.txt") == "2"


def test_what_a_build_makes_in_place_of_a_committed_file_reaches_no_other_candidate(project):
    build = """
        grep -qx "[0-9]" src/in || exit 1
        echo $(ls -l eval.sh | cut -c 1-4) >> "$NOTES/modes"; chmod -w eval.sh
        [ -e src/a.txt ] || cp src/in src/a.txt
    """
    seat = by_ticket("rm src/a.txt; echo 5 > src/in", *(f"echo {number} > src/in" for number in (6, 7, 8, 9)))
    project.simple(seat, {"src/in": "1\n"}, evaluator={"build": build}, budget={"proposals": 5})

    assert project.run()["objectives"]["score"]["value"] == 9
    assert list(project.outcomes().values()) == ["accepted"] * 5
    assert set(project.noted("modes")) == {"-rw-"}


def test_a_folder_that_a_candidate_empties_or_turns_into_a_file_is_gone(project):
    look = 'echo $(cat src/a.txt; ls -F src | grep -v a.txt) >> "$NOTES/found"\n'
    seat = by_ticket(
        "rm src/old/x; echo 2 > src/a.txt",
        "rm -r src/tool; touch src/tool; echo 3 > src/a.txt",
        "rm src/tool; mkdir src/tool; touch src/tool/x; echo 4 > src/a.txt",
    )
    evaluator = f'grep -qx "[0-9]" src/a.txt || exit 1\n{look}{SUM_EVALUATOR}mkdir -p src/old'
    tree = {"src/old/x": "", "src/tool/x": "", ".gitignore": "*.o\n", "eval.sh": evaluator.encode()}
    tables = {"evaluator": {"setup": "touch src/tool/x.o"}, "budget": {"proposals": 3}, "proof": {"trim_runs": 0}}
    project.simple(look + seat, tree, **tables)

    project.run()

    assert list(project.outcomes().values()) == ["accepted"] * 3
    assert set(project.noted("found")) == {"1 old/ tool/", "2 tool/", "3 tool", "4 tool/"}


def test_a_self_check_on_the_way_has_no_bearing_on_the_candidate(project):
    self_check = 'sh $(grep -o "/[^ ]*self-check.sh" | head -1) >> "$NOTES/checked"'
    seat = f"echo 2 > src/a.txt; mv src/kept.dat $TMPDIR; {self_check}; mv $TMPDIR/kept.dat src"
    project.simple(seat, {"src/kept.dat": "1\n"}, proof={"trim_runs": 0})
    project.commit({".gitignore": "*.dat\n"})

    branch = project.run()["branch"]

    assert "score = 2" in project.noted("checked")
    assert project.git("diff", "--name-only", "main", branch) == "src/a.txt"


def test_a_large_file_that_was_only_touched_does_not_count_against_the_limit(project):
    project.simple("touch data.bin; echo 2 > src/a.txt", {"data.bin": bytes(17 << 20)})

    assert project.run()["verdict"] == "improved"


@both_modes
def test_preflight_and_proof_use_parallel_turns_unless_the_score_is_a_timing(project, mode):
    evaluator = f"""
        echo $RAMET_SEED >> "$NOTES/runs"; mkdir "$NOTES/busy" 2> /dev/null || touch "$NOTES/overlap"
        if [ -e "$NOTES/wait" ] && [ $(wc -l < "$NOTES/runs") -ge 2 ]; then {await_note("overlap")}; fi
        rmdir "$NOTES/busy"\n{SUM_EVALUATOR}"""
    tables = {"files": {"eval.sh": evaluator.encode()}, "sandbox": {"mode": mode}}
    project.simple(evaluator={"parallel": 3, "timed": True}, **tables)
    timed = project.run()
    assert not (project.notes / "overlap").exists()

    (project.notes / "runs").rename(project.notes / "wait")
    project.simple(evaluator={"parallel": 3}, **tables)
    untimed = project.run()

    assert (project.notes / "overlap").exists()
    assert untimed["verdict"] == "improved"
    assert untimed["objectives"] == timed["objectives"]
    assert untimed["spent"]["evaluations"] == timed["spent"]["evaluations"]


@both_modes
def test_a_candidates_own_files_take_the_place_of_what_setup_made(project, mode):
    setup = """
        echo 1 > src/gen.txt; mkdir src/folder src/shared; echo setup | tee src/file src/folder/x src/shared/x
        rm -r src/tracked; echo setup > src/tracked
    """
    look = 'echo $(grep -r "" src/gen.txt src/file src/folder src/shared src/tracked | sort) >> "$NOTES/found"\n'
    evaluator = f'grep -qx "[0-9]" src/a.txt || exit 1\n{look}{SUM_EVALUATOR}'
    files = {"eval.sh": evaluator.encode(), "src/tracked/x": "own\n"}
    tables = {"evaluator": {"setup": setup}, "proof": {"trim_runs": 0}, "sandbox": {"mode": mode}}
    project.simple(look + "echo 2 > src/a.txt", files, **tables)
    project.git("switch", "-qc", "idea")
    project.commit({"src/gen.txt": "5\n", "src/file/x": "own\n", "src/folder": "own\n", "src/shared/y": "own\n"})
    project.git("switch", "-q", "main")

    result = project.run("--parent", "idea")

    assert result["objectives"]["score"]["value"] == 7
    assert project.git("show", f"{result['branch']}:src/gen.txt") == "5"
    assert set(project.noted("found")) == {
        "src/file:setup src/folder/x:setup src/gen.txt:1 src/shared/x:setup src/tracked/x:own",
        "src/file/x:own src/folder:own src/gen.txt:5 src/shared/x:setup src/shared/y:own src/tracked/x:own",
    }


def test_a_candidates_file_takes_the_place_of_a_folder_of_cached_products(project):
    build = "[ -f src/out ] || { mkdir -p src/out; touch src/out/x.o; }"
    evaluator = {"build": build, "cache": ["*.o"], "command": "! [ -f src/out ] || cp src/out src/b.txt; sh eval.sh"}
    seat = by_ticket("echo 2 > src/a.txt", "echo 3 > src/a.txt", "echo 5 > src/out")
    project.simple(seat, evaluator=evaluator, budget={"proposals": 3})

    assert project.run()["objectives"]["score"]["value"] == 8


def test_a_candidate_may_not_put_a_file_where_a_mount_or_a_private_file_needs_a_folder(project):
    seat = by_ticket("rm -rf src/data; echo 2 > src/data", "echo 2 > src/secret")
    scope = {"mount": ["src/data/big"], "private": ["src/secret/key"]}
    files = {".gitignore": "big\n", "src/data/big": "", "src/secret/key": ""}
    project.simple(seat, files, scope=scope, budget={"proposals": 2}, sandbox={"mode": "off"})

    project.run()

    assert [row["reason"] for row in project.log()] == [
        f"src/{name} is in the way of a private or mounted path" for name in ("data", "secret")
    ]
