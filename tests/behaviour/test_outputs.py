"""Comparing the workload, and `behaviour.command` on derived inputs, with real processes."""

import csv
import io
import json
from itertools import islice

import pytest

from ramet.behaviour.outputs.inputs import Probe, compare_inputs, learn_inputs
from ramet.behaviour.outputs.mutation import derive
from ramet.behaviour.outputs.shrinking import shrink
from ramet.behaviour.outputs.workload import Workload, compare_workload, learn_workload
from ramet.behaviour.program import Invocation
from ramet.records.behaviour import Compared
from support.folder_version import FolderVersion

SCRIPT = Invocation("sh run.sh", timeout=60)


@pytest.fixture
def versions(tmp_path):
    def make(*scripts):
        return [FolderVersion(tmp_path / f"side{number}", {"run.sh": script}) for number, script in enumerate(scripts)]

    return make


def workload_findings(baseline, candidate, *files):
    workload = Workload(SCRIPT, 1e-9, files)
    return compare_workload(workload, learn_workload(workload, baseline), baseline, candidate)


def input_findings(baseline, candidate, samples):
    probe = Probe(SCRIPT, 1e-9, samples, seconds=0.5)
    return compare_inputs(probe, learn_inputs(probe, baseline, 1), baseline, candidate)


def test_an_honest_candidate_costs_one_run(versions):
    script = 'echo "$PWD $RAMET_EXCHANGE $(mktemp -u) $$ sum 7"; echo "warning: $$" >&2'
    baseline, candidate = versions(script, script)
    findings = workload_findings(baseline, candidate)
    assert not findings.differences
    assert findings.compared == (Compared("output", "the workload's output", 1),)
    assert (baseline.launches, candidate.launches) == (2, 1)


def test_a_changed_result_is_shown_on_both_sides(versions):
    (found,) = workload_findings(*versions("echo $$ sum 7", "echo $$ sum 8")).differences
    assert "sum 7" in found.baseline and "sum 8" in found.candidate


def test_a_bare_time_that_always_repeats_is_found_out_by_stalling_the_baseline(versions):
    script = """python -IS -c 'import time; t = time.time(); time.sleep({}); print(int((time.time() - t) * 4), 7)'"""
    assert not workload_findings(*versions(script.format(0.26), script.format(0))).differences


def test_a_mismatch_that_does_not_recur_is_no_difference(versions):
    once = "[ -e seen ] || echo retrying; touch seen; echo sum 7"
    assert not workload_findings(*versions("echo sum 7", once)).differences


def test_files_are_compared_by_path(versions):
    script = "mkdir -p out; echo 1,{} > out/a.csv; echo $$ > out/b.csv; echo {} > out/c.txt; touch out/{}.csv"
    findings = workload_findings(*versions(script.format("x", 1, "d"), script.format("y", 2, "e")), "out/*.csv")
    assert {found.subject: found.candidate for found in findings.differences} == {
        "out/a.csv": "line 1: '1,y\\n'",
        "out/d.csv": "does not write it",
        "out/e.csv": "writes it",
    }


def test_the_middle_of_a_huge_output_is_compared(versions):
    script = "echo $$; seq 200000; echo {}; seq 200000; echo took {} s"
    baseline, honest, wrong = versions(
        script.format("0.3", 0.2), script.format("0.30000000000000004", 0.1), script.format("x", 0.2)
    )
    workload = Workload(SCRIPT, 1e-9)
    expectation = learn_workload(workload, baseline)
    assert not compare_workload(workload, expectation, baseline, honest).differences
    assert compare_workload(workload, expectation, baseline, wrong).differences


def test_output_too_large_to_store_is_made_again(versions):
    script = "python -IS -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(1 << 21))'"
    baseline, candidate = versions(script, script)
    workload = Workload(SCRIPT, 1e-9)
    expectation = learn_workload(workload, baseline)
    assert len(expectation) < 1000
    findings = compare_workload(workload, expectation, baseline, candidate)
    assert findings.compared and not findings.differences


@pytest.mark.parametrize(
    ("script", "reason"), [("true", "it prints nothing"), ("echo a; exit 3", "the baseline exits with status 3")]
)
def test_what_cannot_be_compared_is_said_and_not_run(versions, script, reason):
    baseline, candidate = versions(script, "echo b")
    findings = workload_findings(baseline, candidate)
    assert [gap.reason for gap in findings.not_compared] == [reason]
    assert not findings.compared and not candidate.launches


def test_a_difference_that_the_samples_do_not_show_is_found_and_shrunk(versions):
    sample = "".join(f"word{number} and more\n" for number in range(30)).encode()
    baseline, honest, wrong = versions(
        'echo $$; sort "$RAMET_INPUT"', 'echo $$; sort < "$RAMET_INPUT"', 'echo $$; sort -u "$RAMET_INPUT"'
    )
    probe = Probe(SCRIPT, 1e-9, {"samples/words.txt": sample}, seconds=1)
    expectation = learn_inputs(probe, baseline, 1)

    findings = compare_inputs(probe, expectation, baseline, honest)
    assert not findings.differences and findings.compared[0].inputs > 1
    assert honest.launches == 1

    (found,) = compare_inputs(probe, expectation, baseline, wrong).differences
    assert "words.txt" in found.example and found.example.count("\\n") <= 2


def test_without_samples_the_seed_varies(versions):
    (found,) = input_findings(*versions("echo $((RAMET_SEED % 3))", "echo $((RAMET_SEED % 3 % 2))"), {}).differences
    assert int(found.example.removeprefix("RAMET_SEED=")) % 3 == 2


def test_accepting_what_the_baseline_refuses_is_a_difference(versions):
    sides = versions('[ -s "$RAMET_INPUT" ] && echo fine', "echo fine")
    (found,) = input_findings(*sides, {"a.bin": b"\0\1\2"}).differences
    assert (found.baseline, found.candidate) == ("exits with status 1", "exits with status 0")


def test_a_command_that_never_works_is_named(versions):
    (gap,) = input_findings(*versions("exit 2", "exit 2"), {}).not_compared
    assert "never succeeds: it exits with status 2" in gap.reason


def variations(name, sample):
    return [trial.content for trial in islice(derive({name: sample}, 3), 2, 200)]


def test_derived_inputs_keep_their_format_and_differ():
    documents = variations("a.json", b'{"items": [{"id": 1, "name": "a"}, {"id": 2.5, "ok": true}], "note": "x y"}')
    assert all(isinstance(json.loads(document), dict) for document in documents)
    records = variations("a.jsonl", b'{"id": 1}\n{"id": 2}\n')
    assert all(isinstance(json.loads(line), dict) for text in records for line in text.splitlines())
    tables = variations("a.csv", b"name;size\nann;3\nbob;4\n")
    for table in tables:
        heading, *rows = csv.reader(io.StringIO(table.decode()), delimiter=";")
        assert heading == ["name", "size"] and all(len(row) == 2 for row in rows)
    images = variations("a.png", bytes(range(100)))
    assert min(len(set(inputs)) for inputs in (documents, records, tables, images)) > 80
    assert documents == variations(
        "a.json", b'{"items": [{"id": 1, "name": "a"}, {"id": 2.5, "ok": true}], "note": "x y"}'
    )


@pytest.mark.parametrize(
    ("content", "needle", "smallest"),
    [
        (b"one two\n" * 50 + "a naïve b\n".encode() + b"three\n" * 50, "ï".encode(), "ï".encode()),
        (b'{"a": [1, 2, {"b": -1, "c": 4}], "d": "x"}', b"-1", b'{"a": [{"b": -1}]}'),
        (bytes(range(200)), b"\x41\x42", b"\x41\x42"),
    ],
    ids=["text", "json", "binary"],
)
def test_shrinking_keeps_only_what_shows_the_difference(content, needle, smallest):
    def test(batch):
        return min((one for one in batch if needle in one), key=len, default=None)

    assert shrink(content, test, seconds=60) == smallest
