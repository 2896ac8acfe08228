import json
import signal

import pytest

from support.project import wait_for

HANG = "touch $NOTES/started; sleep 600"
IDENTITY = {"candidate_id", "generation", "split", "phase", "prompt_file"}


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def assert_complete(records):
    assert (records[-1]["event"], records[-1]["span"]) == ("end", "run")
    starts, ends = ([r["span_id"] for r in records if r["event"] == event] for event in ("start", "end"))
    assert len(set(starts)) == len(starts) and sorted(starts) == sorted(ends)


def test_a_run_and_its_extension_share_one_trace(project):
    trace = project.folder / "new folder" / "trace.jsonl"
    seat = "echo $((RAMET_TICKET + 2)) > src/a.txt"
    project.simple(seat, evaluator={"check": "true"}, search={"workers": 3}, budget={"proposals": 3})
    project.run("--trace", trace)
    assert_complete(read(trace))
    project.resume("--proposals", "4", env={"RAMET_TRACE": str(trace)})
    assert_complete(records := read(trace))
    assert {"run", "preflight", "proposal", "agent", "validate", "evaluate", "trim", "proof"} <= {
        record["span"] for record in records
    }
    for record in records:
        assert {"event", "span", "span_id", "wall_time", "monotonic", "thread_id", "attrs"} <= set(record)
        assert set(record["attrs"]) <= IDENTITY
        assert record["event"] == "start" or (record["outcome"] == "ok" and record["duration_seconds"] >= 0)
    agents = [record["attrs"] for record in records if (record["span"], record["event"]) == ("agent", "end")]
    assert sorted(attrs["candidate_id"] for attrs in agents) == ["c0", "c1", "c2", "c3"]


def test_an_error_is_traced_by_its_class_alone(project):
    trace = project.folder / "trace.jsonl"
    project.simple(evaluator={"check": "echo confidential; false"})
    project.refused("run", "--trace", trace)
    assert_complete(records := read(trace))
    assert (records[-1]["outcome"], records[-1]["error_type"]) == ("error", "SetupError")
    assert "confidential" not in trace.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_whole_lines(project, number):
    trace = project.folder / "trace.jsonl"
    project.simple(HANG)
    child = project.spawn("run", "--trace", trace)
    wait_for((project.notes / "started").exists)
    child.send_signal(number)
    project.finish(child, 130 if number == signal.SIGINT else -9)
    records = read(trace)
    if number == signal.SIGINT:
        assert_complete(records)
        assert records[-1]["error_type"] == "KeyboardInterrupt"
    else:
        assert (records[-1]["event"], records[-1]["span"]) == ("start", "agent")


def test_a_failing_sink_is_reported_once_and_masks_nothing(project):
    project.simple(evaluator={"check": "false"})
    message = project.refused("run", "--trace", "/dev/full")
    assert message.count("is incomplete") == 1 and "The baseline fails" in message
    assert "cannot be written" in project.refused("run", "--trace", project.root)
