"""A damaged store or journal never reaches the user's files, and costs a run no more than what is unreadable."""

import random
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

import ramet
from ramet.records.errors import RametError
from ramet.workspace.git.store import Store
from support.project import await_note, by_ticket, needs, wait_for
from support.trees import contents, stored_pair

HARMS = ("delete", "empty", "truncate", "swap", "flip", "forge")


def harm(file, how, rng=random, others=()):
    """`swap` gives it another file's valid content, and `forge` other valid content of the same kind and size."""
    data = bytearray(file.read_bytes())
    file.unlink()
    if how == "empty":
        data = b""
    elif how == "truncate":
        data = data[: rng.randrange(len(data))]
    elif how == "swap":
        data = rng.choice([other for other in others if other != file]).read_bytes()
    elif how == "forge" and file.parent.name != "pack":
        plain = zlib.decompress(data)
        data = zlib.compress(plain[:-1] + bytes([plain[-1] ^ 1]))
    else:
        for _ in range(3):
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    if how != "delete":
        file.write_bytes(data)


def object_file(project, id):
    return project.run_folder / "store.git/objects" / id[:2] / id[2:]


def blob_file(project, text):
    (project.notes / "blob").write_text(text)
    return object_file(project, project.git("hash-object", project.notes / "blob"))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_store_gives_the_right_files_or_none(tmp_path, seed, packed):
    from ramet.workspace.delivery.apply import apply_to_working_tree
    from ramet.workspace.delivery.export import export_folder

    rng = random.Random(seed)
    sound, old, new = stored_pair(rng, tmp_path)
    commit = sound.commit(new, [sound.commit(old, (), "old")], "new")
    if packed:
        sound.git("update-ref", "refs/heads/main", commit)
        sound.git("repack", "-adn")
    patch, untouched, updated = sound.patch(old, new), contents(tmp_path / "old"), contents(tmp_path / "new")
    outcomes = set()

    for number, how in enumerate(HARMS * 3):
        folder = tmp_path / str(number)
        store = Store(shutil.copytree(sound.folder, folder / "store"))
        files = sorted(path for path in store.objects.glob("*/*") if path.is_file())
        harm(rng.choice(files), how, rng, files)
        top = shutil.copytree(tmp_path / "old", folder / "top", symlinks=True)
        (top / ".ramet").mkdir()
        tree = rng.choice((new, commit))

        def done(action, *arguments):
            try:
                return action(*arguments) or True
            except RametError as error:
                assert "is damaged" in error.cause and error.fix
                return False

        applied = done(apply_to_working_tree, top, store, old, tree)
        assert contents(top, without=[".ramet"]) == (updated if applied else untouched)
        exported = done(export_folder, folder / "copy", lambda draft, store=store, tree=tree: store.export(tree, draft))
        assert contents(folder, without=["store", "top"]).keys() == ({"copy"} if exported else set())
        assert not exported or contents(folder / "copy") == updated
        assert done(store.patch, old, tree) in (patch, False)
        outcomes |= {bool(applied), bool(exported)}
    assert False in outcomes


@pytest.mark.parametrize("how", HARMS)
def test_writing_the_same_content_again_repairs_an_object(tmp_path, how):
    store = Store(tmp_path / "store")
    store.create(b"")
    ids = [store.add_blob(content) for content in (b"one\n", b"two\n")]
    files = [store.objects / id[:2] / id[2:] for id in ids]
    harm(files[0], how, random.Random(0), files)
    store.add_blob(b"one\n")
    assert store.git("cat-file", "blob", ids[0]) == b"one\n"


@pytest.mark.parametrize("how", ["empty", "delete", "forge"])
def test_no_command_hands_over_a_damaged_file(project, how):
    project.simple("echo 2 > src/a.txt; echo 3 > src/b.txt")
    result = project.run()
    harm(blob_file(project, "3\n"), how)
    before = contents(project.root, without=(".git", ".ramet"))
    (empty := project.folder / "empty").mkdir()

    new = project.folder / "new/folder"
    for command in (["apply"], ["diff"], ["export", "c0", empty], ["export", "c0", new], ["run", "--parent", "c0"]):
        assert "store.git is damaged" in project.refused(*command)
    with pytest.raises(RametError, match="is damaged"):
        ramet.Run(project.root, result["run"]).diff()
    assert contents(project.root, without=(".git", ".ramet")) == before
    assert contents(empty) == {} and not new.parent.exists()
    assert project.status() == result and project.show("c0")["outcome"] == "accepted"


def test_a_resume_goes_on_without_the_candidates_that_cannot_be_read(project):
    seat = by_ticket("echo 2 > src/a.txt", "echo 30 > src/a.txt", "echo 400 > src/b.txt", "echo 30 > src/a.txt")
    project.simple(seat, budget={"proposals": 2})
    project.run()
    harm(blob_file(project, "30\n"), "empty")

    ran = project.ramet("resume", "--json", "--proposals", 4)
    result = ran.json
    assert "The run goes on without c1." in ran.err
    assert project.rows()["c1"]["outcome"] == "failed-internal"
    # The last seat wrote the lost file again. That is no duplicate, and it is not read from the emptied object.
    assert result["objectives"]["score"]["value"] == 430
    assert project.git("show", f"{result['branch']}:src/a.txt") == "30"


def test_a_leader_that_can_be_read_outlives_its_ancestor_and_the_runs_commits(project):
    project.simple("echo called >> $NOTES/calls; echo $((RAMET_TICKET + 2))0 > src/a.txt", budget={"proposals": 3})
    project.run()
    listing = project.git(
        "--git-dir", project.run_folder / "store.git", "cat-file", "--batch-all-objects", "--batch-check"
    )
    for id, kind, _ in map(str.split, listing.splitlines()):
        if kind == "commit":
            harm(object_file(project, id), "empty")
    harm(blob_file(project, "30\n"), "delete")

    result = project.resume()
    assert result["verdict"] == "improved" and result["objectives"]["score"]["value"] == 40
    assert project.outcomes() == {"c0": "accepted", "c1": "failed-internal", "c2": "failed-internal", "p0": "accepted"}
    assert len(project.noted("calls")) == 3


def test_an_edit_that_was_being_measured_at_the_power_cut_is_given_up(project):
    check = f"if grep -q 77 src/*; then touch $NOTES/checking; {await_note('never')}; fi"
    project.simple(by_ticket("echo 77 > src/a.txt", "echo 5 > src/a.txt"), evaluator={"check": check})
    child = project.spawn("run")
    wait_for((project.notes / "checking").exists)
    child.kill()
    child.wait()
    harm(blob_file(project, "77\n"), "empty")

    assert project.resume("--proposals", 2)["objectives"]["score"]["value"] == 5
    assert "could not be read" in project.rows()["c0"]["reason"]


def test_an_unreadable_rejected_candidate_and_waiting_change_are_given_up(project):
    edits = [("a", -44), ("b", 5), ("c", 6), ("d", 77)]
    seat = "\n".join(f"echo {value} > src/{name}.txt; sh $RAMET_HAND_IN {name}" for name, value in edits)
    check = f"test ! -e src/b.txt || {{ touch $NOTES/checking; {await_note('go')}; }}"
    seat = by_ticket("echo -33 > src/e.txt", seat)
    tables = {"budget": {"proposals": 2}, "search": {"order": "arrival"}, "sandbox": {"mode": "off"}}
    project.simple(seat, evaluator={"check": check, "deterministic": True}, **tables)
    child = project.spawn("run")
    wait_for((project.notes / "checking").exists)
    child.kill()
    child.wait()
    for text in ("-33\n", "77\n"):
        harm(blob_file(project, text), "empty")

    (project.notes / "go").touch()
    ran = project.ramet("resume", "--json")
    assert "goes on without c0, some further changes of c1." in ran.err
    assert ran.json["objectives"]["score"]["value"] == 12 and "c1.4" not in project.outcomes()
    assert "c0 is failed-internal" in project.refused("continue", "c0")


def test_a_damaged_baseline_ends_the_run_and_the_fix_keeps_its_winner(project):
    project.simple(files={"README": "words\n"})
    run = project.run()["run"]
    harm(blob_file(project, "words\n"), "forge")
    assert f"--parent {run}:ID" in project.refused("resume", "--proposals", 2)
    assert project.run("--parent", f"{run}:c0", "--proposals", 0)["objectives"]["score"]["value"] == 2


def execute(statement):
    def damage(journal):
        with closing(sqlite3.connect(journal, isolation_level=None)) as database:
            database.execute(statement)

    return damage


def test_every_command_says_what_to_do_about_a_damaged_journal(project):
    project.simple()
    run = project.run()["run"]
    journal = project.run_folder / "journal.sqlite"
    whole = journal.read_bytes()
    damages = [
        lambda file: file.write_bytes(bytes(len(whole))),
        lambda file: file.write_bytes(whole[: len(whole) // 2]),
        execute("DELETE FROM events"),
        execute("DROP TABLE events"),
        execute("UPDATE events SET data = '{' WHERE seq = 3"),
        execute("UPDATE events SET data = CAST(x'ff' AS TEXT) WHERE seq = 3"),
        lambda file: file.write_bytes(b""),
    ]
    for damage in damages:
        journal.write_bytes(whole)
        damage(journal)
        assert "journal.sqlite is damaged" in project.refused("status")
    for command in ("log", "show c0", "diff", "apply", "resume", "hint x", "report", f"run --parent {run}:c0"):
        assert "journal.sqlite is damaged" in project.refused(*command.split())

    assert project.run()["verdict"] == "improved"
    project.ramet("clean")
    project.ramet("clean", "--all")


@needs("strace")
@pytest.mark.parametrize("edit", ["echo 2 > src/a.txt", "echo 2 > src/new.txt"])
def test_an_edit_is_forced_to_disk_before_the_journal_names_it(project, edit):
    """An edit to an existing file is stored by name, and a new file by a pass over the whole tree."""
    project.simple(edit, evaluator={"check": "! grep -q 2 src/*"}, sandbox={"mode": "off"})
    trace = project.notes / "trace"
    strace = ("strace", "-f", "--seccomp-bpf", "-y", "-s", "5000", "-e", "trace=fsync,pwrite64", "-o", str(trace))
    project.run(prefix=strace)

    earlier, found, _ = trace.read_text().partition(r"\"kind\":\"call\"")
    synced = {Path(line.partition("<")[2].partition(">")[0]) for line in earlier.splitlines() if " fsync(" in line}
    store = project.run_folder / "store.git"
    with closing(sqlite3.connect(project.run_folder / "journal.sqlite")) as journal:
        query = "SELECT json_extract(data, '$.step.tree') FROM events WHERE json_extract(data, '$.step.kind') = 'call'"
        ((tree,),) = journal.execute(query)
    ids = [tree, *project.git("--git-dir", store, "ls-tree", "-r", "-t", tree).split()[2::4]]
    files = {store / "HEAD", store / "config", *(object_file(project, id) for id in ids)}
    assert found and blob_file(project, "2\n") in files
    assert files | {file.parent for file in files} <= synced
