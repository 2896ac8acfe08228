"""`evaluator.measure`: CPU time, instructions and memory of a command's whole process tree."""

import pytest

from support.project import both_modes, by_ticket, needs

SPIN = "i=0; while [ $i -lt {} ]; do i=$((i+1)); done"


def measuring(project, measure, files, seat="true", command="sh src/work.sh", **tables):
    evaluator = {"format": "time", "command": command, "measure": measure, "allow_blind": True}
    project.configure(seat, evaluator=evaluator | tables.pop("evaluator", {}), **tables)
    project.commit(files)


def baseline(project, **options):
    return project.ramet("doctor", "--json", **options).json["baseline"]


@both_modes
def test_cpu_time_leaves_out_sleep_and_counts_a_worker_that_nobody_waits_for(project, mode):
    worker = "import time\nwhile time.process_time() < 0.12: pass\nprint(flush=True)\ntime.sleep(60)\n"
    work = 'mkfifo "$TMPDIR/f"; (python3 -S src/worker.py > "$TMPDIR/f" &); read done < "$TMPDIR/f"; sleep 0.4'
    tables = {"sandbox": {"mode": mode}, "budget": {"evaluations": 30}}
    measuring(project, "cpu", {"src/work.sh": work, "src/worker.py": worker}, **tables)
    assert 0.1 <= baseline(project)["cpu_seconds"] < 0.4


@both_modes
def test_peak_memory_adds_up_processes_that_run_at_one_time(project, mode):
    holder = (
        "import os, sys, time\nheld = b'x' * (40 << 20)\nopen(f'{sys.argv[1]}/{os.getpid()}', 'w')\n"
        "while len(os.listdir(sys.argv[1])) < 2: time.sleep(0.01)\ntime.sleep(0.5)\n"
    )
    work = 'd=$(mktemp -d); python3 -S src/hold.py "$d" & python3 -S src/hold.py "$d"; wait'
    tables = {"sandbox": {"mode": mode}, "budget": {"evaluations": 30}}
    measuring(project, "memory", {"src/work.sh": work, "src/hold.py": holder}, **tables)
    assert 80 < baseline(project)["peak_memory_mb"] < 120


@needs("valgrind")
def test_instructions_repeat_exactly_and_show_a_gain_that_no_clock_could(project):
    smaller, larger = (f"echo '{SPIN.format(count)}' > src/work.sh" for count in (198, 200))
    seat = by_ticket(larger, smaller)
    files = {"src/work.sh": SPIN.format(199) + "\n"}
    measuring(project, "instructions", files, seat, command=". src/work.sh", budget={"proposals": 2})
    result = project.run()
    assert project.outcomes() == {"c0": "rejected-no-gain", "c1": "accepted"}
    assert result["verdict"] == "improved"
    figures = result["objectives"]["instructions"]
    assert 0.002 < figures["gain"] / figures["baseline"] < 0.006
    assert "% better)" in project.ramet("status").out


@needs("valgrind")
def test_work_before_a_fork_or_exec_is_counted_once_and_work_in_a_child_is_counted(project):
    tables = {"command": ". src/work.sh", "budget": {"evaluations": 30}}
    measuring(project, "instructions", {"src/work.sh": SPIN.format(500)}, **tables)
    alone = baseline(project)["instructions"]
    project.commit({"src/work.sh": f"{SPIN.format(250)}; ({SPIN.format(500)}); {SPIN.format(250)}; exec /bin/true"})
    assert baseline(project)["instructions"] == pytest.approx(2 * alone, rel=0.06)

    unwaited = 'mkfifo "$TMPDIR/f"; (echo > "$TMPDIR/f"; while :; do :; done) & read started < "$TMPDIR/f"'
    project.commit({"src/work.sh": unwaited})
    assert "must wait for the processes that it starts" in project.refused("doctor")


def test_hardware_counters_are_used_where_perf_can_read_them(project):
    """This `perf` stands in for one on a processor with two kinds of core, as virtual machines have no counters."""
    perf = (
        '#!/bin/sh\n[ "$5" = -o ] || { echo "7,,instructions:u,1,100.00,," >&2; exit; }\n'
        'printf "1200000,,cpu_core/instructions/u,9,60.00,,\\n34000,,cpu_atom/instructions/u,6,40.00,,\\n"'
        ' > "$6"\nshift 7; exec "$@"\n'
    )
    (project.notes / "perf").write_text(perf)
    (project.notes / "perf").chmod(0o755)
    measuring(project, "instructions", {"src/work.sh": '[ "$PYTHONHASHSEED" = 0 ]'})
    assert baseline(project, env={"PATH": f"{project.notes}:/usr/bin:/bin"}) == {"instructions": 1234000}


@pytest.mark.parametrize(
    ("evaluator", "cause"),
    [
        ({"format": "json", "measure": "cpu"}, "use format 'time'"),
        ({"format": "json", "guide": "instructions"}, "use format 'time'"),
        ({"format": "time", "measure": "memory", "guide": "cpu"}, "no quieter than measuring 'memory'"),
    ],
)
def test_a_meter_that_cannot_apply_is_refused(project, evaluator, cause):
    project.simple(evaluator=evaluator)
    assert cause in project.refused("doctor")
