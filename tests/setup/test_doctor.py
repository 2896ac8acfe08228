"""What `ramet doctor` and `ramet init` say, and how long they keep the user waiting."""

import re

from ramet.config.load import build_config
from ramet.engine.start.preflight import can_afford
from ramet.records.measurement import Cases, Measurement
from support.project import wait_for

# It stands in for the library, so that a script can sleep or hang without using the processor.
PYPERF = """\
import json, sys, time

class Runner:
    def sleep(self, seconds):
        time.sleep(seconds)
        benchmark = {"metadata": {"name": "sleep"}, "runs": [{"values": [seconds]}]}
        json.dump({"version": "1.0", "benchmarks": [benchmark]}, open(sys.argv[-1], "w"))
"""


def test_figures_have_units_and_many_files_are_counted(project):
    tests = {f"tests/unit/test_{number}.sh": "" for number in range(70)}
    evaluator = {"format": "time", "command": "sh eval.sh", "guide": "cpu"}
    project.simple(files=tests | {"eval.sh": ". src/a.txt\n", "src/a.txt": "sleep 0.02\n"}, evaluator=evaluator)
    said = project.ramet("doctor").out
    amount = r"[\d.]+ [nµum]?s"
    for line in (
        r"may not change +tests/unit/\*.sh \(70 files\)\n",
        r"hidden +ramet.toml; whoever writes the changes is not shown these",
        rf"before changes +{amount}; lower is better",
        rf"noise +a run of the same code varies by about {amount} \([\d.]+%\)",
        rf"provable gain +about {amount} \([\d.]+%\) or more",
        r"search goes by +CPU time",
    ):
        assert re.search(line, said), said


def test_a_slow_suite_is_priced_after_one_pass_and_a_script_that_hangs_is_named(project):
    script = "import pyperf, work\npyperf.Runner().sleep({})\n"
    scripts = {"a_perf.py": script.format(1.5), "b_perf.py": script.format(9999), "c_perf.py": script.format(0.01)}
    project.commit({"pyperf.py": PYPERF, "work.py": "", **scripts})
    init = project.spawn("init", "--goal", "Faster.", "--edit", "work.py", "--seat", "command:true")
    wait_for(lambda: "The limit is 10 minutes" in (project.folder / "out0").read_text())
    init.terminate()
    project.finish(init, None)

    config = project.read("ramet.toml")
    project.write({"ramet.toml": config.replace("[evaluator]", "[evaluator]\ntimeout = 6").encode()})
    said = project.refused("doctor")
    assert "Running b_perf.py\nfix: " in said and "delete the other scripts from `evaluator.command`" in said

    project.write({"ramet.toml": re.sub(r".*b_perf.*\n", "", config).encode()})
    doctor = project.spawn("doctor")
    said = wait_for(lambda: (project.folder / "out2").read_text().partition("One run took")[2])
    doctor.terminate()
    project.finish(doctor, None)
    assert re.search(r"about \d+ more runs, or \d+ s.*\nTo shorten both, press Ctrl-C and run only some", said)


def test_a_baseline_that_times_out_is_run_once(project):
    project.simple(evaluator={"command": "echo >> $NOTES/runs; sleep 999", "timeout": 2})
    assert "Raise `evaluator.timeout`" in project.refused("doctor") and len(project.noted("runs")) == 1


def test_slow_timings_get_no_runs_beyond_the_fewest():
    tables = {"goal": "g", "scope": {"edit": ["a"]}, "seats": [{"kind": "tune"}]}
    config = build_config(tables | {"evaluator": {"command": "a", "timed": True}}, {}, "")
    assert not can_afford(config, Cases(), Measurement("", "train", 0, seconds=27), 4)
    assert can_afford(config, Cases(), Measurement("", "train", 0, seconds=5), 11)
