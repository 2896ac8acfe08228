"""`evaluator.guide`: a quieter meter steers the search, and the time still decides."""

import os
import shutil
from pathlib import Path

import pytest

from support.project import by_ticket, needs

# Each part is "LOOPS SECONDS". Every other timed run sleeps longer, which is noise that no count can see.
WORK = """
for part in src/*; do
    read loops seconds < "$part"
    i=0; while [ $i -lt $loops ]; do i=$((i+1)); done
    [ "$seconds" = 0 ] || sleep "$seconds"
done
[ $((RAMET_SEED % 2)) = 0 ] || sleep 0.01
"""


def timed(project, parts, seat="true", work=WORK, guide="auto", **tables):
    evaluator = {"format": "time", "command": ". ./work.sh", "guide": guide, "allow_blind": True}
    project.configure(seat, evaluator=evaluator | tables.pop("evaluator", {}), **tables)
    project.commit({"work.sh": work, **{f"src/{name}": f"{part}\n" for name, part in parts.items()}})


def write(name, part):
    return f"echo {part} > src/{name}"


def path_without_valgrind(project):
    folder = project.notes / "bin"
    folder.mkdir()
    for program in ("git", "sh", "sleep", "grep", "bwrap"):
        if found := shutil.which(program):
            Path(folder, program).symlink_to(found)
    return {"PATH": os.fspath(folder)}


@needs("valgrind")
def test_counts_reach_the_seat_and_the_time_overrules_them(project):
    parts = {"small": "600 0", "waits": "0 0.7", "lazy": "200 0"}
    seat = by_ticket(write("small", "540 0"), write("waits", "60 0"), write("lazy", "0 0.7"))
    timed(project, parts, seat, guide="instructions", budget={"proposals": 3})
    result = project.run()
    assert result["verdict"] == "improved" and list(result["objectives"]) == ["seconds"]
    states = {change["id"]: change["state"] for change in result["changes"]}
    assert (states["c1"], states["c2"]) == ("kept", "dropped")
    assert "instructions -" in project.prompt("c1") and result["guide"] == "instructions"


@needs("valgrind")
def test_doctor_chooses_counts_for_noisy_work_on_the_cpu_and_says_what_valgrind_would_buy(project):
    uneven = "i=0; while [ $i -lt $((4000 + RAMET_SEED % 8000)) ]; do i=$((i+1)); done"
    timed(project, {"a": ""}, work=uneven)
    said = project.ramet("doctor").out
    assert "CPU instructions (one count takes" in said and "still measures the time" in " ".join(said.split())
    report = project.ramet("doctor", "--json", env=path_without_valgrind(project)).json
    assert report["guide"] != "instructions" and "valgrind is not installed. With it" in report["guide_note"]


@pytest.mark.parametrize(
    ("work", "settings", "note"),
    [
        ("sleep 0.$((10 + RAMET_SEED % 20))", {}, "itself: the command mostly waits"),
        ("i=0; while [ $i -lt $((90000 + RAMET_SEED % 60000)) ]; do i=$((i+1)); done", {"timeout": 4}, "timeout"),
    ],
)
def test_doctor_says_why_counts_do_not_guide(project, work, settings, note):
    timed(project, {"a": ""}, work=work, evaluator=settings)
    report = project.ramet("doctor", "--json").json
    assert report["guide"] != "instructions" and note in report["guide_note"]


def test_counts_that_were_asked_for_and_cannot_be_had_are_an_error(project):
    timed(project, {"a": "1 0"}, guide="instructions")
    ran = project.ramet("doctor", code=2, env=path_without_valgrind(project))
    assert "needs valgrind" in " ".join(ran.err.split()) and "Traceback" not in ran.err


def test_cpu_time_guides_and_a_removed_sleep_is_still_delivered(project):
    seat = by_ticket(write("waits", "0 0"), write("loops", "0 0.7"))
    timed(project, {"waits": "0 0.7", "loops": "3000 0"}, seat, guide="cpu", budget={"proposals": 2})
    result = project.run()
    assert result["verdict"] == "improved" and result["guide"] == "cpu"
    assert [change["state"] for change in result["changes"]] == ["kept", "dropped"]


@needs("valgrind")
def test_a_change_that_lost_alone_is_counted_again_once_the_stack_has_edited_its_file(project):
    """The index costs more than it saves until the lookup is quick. Both edits are made to the baseline."""
    work = """
. src/settings
case $lookup$index in slowno) n=900 ;; quickno) n=800 ;; slowyes) n=1200 ;; quickyes) n=500 ;; esac
i=0; while [ $i -lt $n ]; do i=$((i+1)); done
sleep $((n / 1000)).$((n % 1000 / 100))
"""
    seat = by_ticket("sed -i s/index=no/index=yes/ src/settings", "sed -i s/=slow/=quick/ src/settings")
    parts = {"settings": "lookup=slow\n#\n#\n#\nindex=no"}
    timed(project, parts, seat, work=work, guide="instructions", budget={"proposals": 2})
    result = project.run()
    assert [change["state"] for change in result["changes"]] == ["kept", "kept"]
