"""Which differences between outputs are the baseline's own variation, and which are the candidate's doing."""

import gzip
import io
import uuid
from random import Random

import numpy as np
import pytest

from ramet.behaviour.outputs.batch import Observation
from ramet.behaviour.outputs.observations import mismatches, why_not_compared
from ramet.behaviour.outputs.tokens import Rules


def observed(content):
    return Observation(0, 2.0, {"": content if isinstance(content, bytes) else content.encode()})


def mismatch(baseline, candidate, **objectives):
    runs = baseline if isinstance(baseline, list) else [baseline, baseline]
    return mismatches([observed(run) for run in runs], observed(candidate), Rules(1e-9, objectives)).get("")


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


TABLE = "name  | time (ms)\n------+----------\nparse | {}\n"
TIMINGS = "".join(f"/page{number} p95 {number}1 ms\n" for number in range(1, 8))

SAME = {
    "a duration that repeated": ("took 1.2s\n", "took 0.3s\n"),
    "another unit and padding": ("parse   1.20 s  sum 42\n", "parse 950.1 ms sum 42\n"),
    "minutes": ("done in 0m 3.5s\n", "done in 900ms\n"),
    "a progress bar's clock": ("100% [00:02<00:00, 50.00it/s]\n", "100% [00:00<00:00, 1,512.3it/s]\n"),
    "a rate with many digits": ("83333.33 ops/s\n", "1.2M ops/s\n"),
    "a labelled time": ('{"elapsed_ms": 12, "sum": 7}\n', '{"elapsed_ms": 0.5, "sum": 7}\n'),
    "a label of several words": ("Time for the parse: 2\n", "Time for the parse: 0\n"),
    "an iteration count": ("200 loops, best of 5: 1.2 msec per loop\n", "5000 loops, best of 5: 80 usec per loop\n"),
    "peak memory": ("peak memory: 1234567 bytes\n", "peak memory: 1.1 KiB\n"),
    "allocations": ("Parse-8 12 ns/op 48 B/op 2 allocs/op\n", "Parse-8 3 ns/op 0 B/op 0 allocs/op\n"),
    "an address": ("<Node object at 0x7f3a2c1d9e50>\n", "<Node object at 0x7f3a2c1d0a10>\n"),
    "a logger's line number": ("INFO parse.py:31 started\n", "INFO parse.py:48 started\n"),
    "a coloured time": ("\x1b[32m0.2s\x1b[0m ok\n", "\x1b[32m40ms\x1b[0m ok\n"),
    "a bare number that varies": (["0.31 48213\n", "0.29 48213\n"], "4e-05 48213\n"),
    "a figure that loses a separator": (["n 1,234 x\n", "n 1,240 x\n"], "n 987 x\n"),
    "a row that repeated by chance": (["a1 0.5\na2 0.7\n", "a1 0.5\na2 0.8\n"], "a1 0.1\na2 0.2\n"),
    "a table that narrows": (
        [TABLE.format("1234.5"), TABLE.format("1236.1")],
        "name  | time (us)\n------+-------\nparse | 12.1\n",
    ),
    "a date that has moved on": (["Mon 31 Dec 23:59 ok\n", "Tue 01 Jan 00:00 ok\n"], "Tue 01 Jan 00:07 ok\n"),
    "random words": (["id qwert sum 5\n", "id asdfg sum 5\n"], "id zx9-_b sum 5\n"),
    "random sentences": (["tip: be kind. 5\n", "tip: do not, ever, rush. 5\n"], "tip: rest. 5\n"),
    "shuffled lines": (["a 1\nb 2\nc 3\n", "b 2\na 1\nc 3\n"], "c 3\nb 2\na 1\n"),
    "tasks on any worker": (["w 1 got 50\nw 2 got 60\n", "w 2 got 50\nw 1 got 60\n"], "w 1 got 60\nw 1 got 50\n"),
    "a set": (["{'a', 'b', 'c'}\n", "{'b', 'a', 'c'}\n"], "{'c', 'a', 'b'}\n"),
    "fewer progress lines": (["at 10%\nat 60%\nsum 7\n", "at 10%\nat 40%\nat 90%\nsum 7\n"], "sum 7\n"),
    "a progress bar": (["[#  ]\r[## ]\r[###]\nsum 7\n", "[#  ]\r[###]\nsum 7\n"], "[###]\nsum 7\n"),
    "dots": (["working....\nsum 7\n", "working......\nsum 7\n"], "working\nsum 7\n"),
    "rounding": ("mean 0.30000000000000004 rest 1e-17 z -0.0 n 3\n", "mean 0.3 rest 0.0 z 0.0 n 3.0000000000000004\n"),
    "rounding in shuffled lines": (["a 0.1\nb 0.2\n", "b 0.2\na 0.1\n"], "a 0.10000000000000002\nb 0.2\n"),
    "text that is not UTF-8": (b"caf\xe9 took 2 s\n", b"caf\xe9 took 1 s\n"),
    "a date in a binary file": ([b"\0\0\1\2" + bytes(30), b"\0\0\1\3" + bytes(30)], b"\0\0\2\0" + bytes(30)),
    "a gzip file's date": (gzip.compress(b"sum 7", mtime=1), gzip.compress(b"sum 7", mtime=9)),
    "rounding in an array": (saved([0.1 + 0.2]), saved([0.3])),
}

DIFFERENT = {
    "a checksum after a time": ("took 1.2s, checksum 42\n", "took 0.3s, checksum 43\n"),
    "a checksum before a time": ("checksum 4821 seconds 0.2\n", "checksum 4822 seconds 0.2\n"),
    "a checksum before a labelled time": ("sum: 1 seconds: 0.2\n", "sum: 0 seconds: 0.2\n"),
    "a bare number after a time": ("0.2 s 42\n", "0.1 s 43\n"),
    "a bare number beside one that varies": (["0.31 42\n", "0.29 42\n"], "0.1 43\n"),
    "a bare number under one that varies": (["310\n42\n", "290\n42\n"], "100\n43\n"),
    "a result in JSON": ('{"seconds": 0.2, "words": 7}\n', '{"seconds": 0.1, "words": 8}\n'),
    "a digest beside a random id": (["id 8f3a-11 9be1c0\n", "id 77c2-90 9be1c0\n"], "id 1b1b-32 9be1c1\n"),
    "a word beside a time": ("ok in 0.2s\n", "failed in 0.2s\n"),
    "a duration too long to be a timing": ("due in 45 minutes\n", "due in 44 minutes\n"),
    "one of many timings that repeat": (TIMINGS, TIMINGS.replace("31", "32")),
    "a date": ("born 1990-04-01\n", "born 1990-04-02\n"),
    "white space": ("<p>a  b</p>\n", "<p>a b</p>\n"),
    "white space far from a time": ("a  b\n" + "x\n" * 5 + "2 s\n", "a b\n" + "x\n" * 5 + "1 s\n"),
    "a line's end": ("a\r\n", "a\n"),
    "a missing last line end": ("a\n", "a"),
    "a missing line": ("a\nb\ntook 2 s\n", "a\ntook 1 s\n"),
    "a steady order": ("a\nb\n", "b\na\n"),
    "one of shuffled lines": (["a 1 in 2 s\nb 2 in 1 s\n", "b 2 in 1 s\na 1 in 3 s\n"], "b 1 in 1 s\na 2 in 1 s\n"),
    "a result after progress": (["at 10%\nsum 7\n", "at 10%\nat 90%\nsum 7\n"], "at 50%\nsum 8\n"),
    "a new line among progress": (["at 10%\nsum 7\n", "at 10%\nat 90%\nsum 7\n"], "sum 7\nfound b\n"),
    "a checksum in every round": (
        ["pass 1 c 99887\npass 2 c 99887\n", "pass 1 c 99887\npass 2 c 99887\npass 3 c 99887\npass 4 c 99887\n"],
        "pass 1 c 99888\n",
    ),
    "a float beyond the tolerance": ("0.333333\n", "0.333334\n"),
    "a large integer": ("123456789012345\n", "123456789012346\n"),
    "an integer that became a float": ("3\n", "3.0\n"),
    "a byte that is not UTF-8": (b"caf\xe9\n", b"caf\xe8\n"),
    "a byte far from a date": ([b"\0\2" + bytes(30), b"\0\3" + bytes(30)], b"\0\4" + bytes(29) + b"\1"),
    "a gzip file's content": (gzip.compress(b"sum 7"), gzip.compress(b"sum 8")),
    "an array": (saved([0.3]), saved([0.31])),
}


@pytest.mark.parametrize("name", SAME)
def test_what_may_vary_is_no_difference(name):
    assert mismatch(*SAME[name]) is None


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_changed_result_is_a_difference(name):
    found = mismatch(*DIFFERENT[name])
    assert found and found.baseline != found.candidate


def test_a_printed_score_may_change():
    assert mismatch("swaps 1200 sum 5\n", "swaps 90 sum 5\n", swaps=1190.0) is None
    assert mismatch("1200\nsum 5\n", "90\nsum 5\n", score=1200.0) is None
    assert mismatch("1200\nsum 5\n", "90\nsum 6\n", score=1200.0)


def test_a_long_line_is_shown_around_its_difference():
    found = mismatch("x " * 5000 + "old" + " y" * 5000, "x " * 5000 + "new" + " y" * 5000)
    assert "old" in found.baseline and "new" in found.candidate
    assert len(found.baseline) < 200


def test_a_binary_file_of_varying_size_is_named_as_not_compared():
    runs = [observed(b"\0a"), observed(b"\0bc")]
    assert "size varies" in why_not_compared(runs)[""]
    assert not mismatches(runs, observed(b"\0xyz"), Rules(1e-9))


def noisy_log(rng, speed, results, steps):
    """A log with random ids, paths, timings, progress lines and line order around some results."""
    name = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz0123456789_", k=8))
    lines = [f"run {uuid.UUID(int=rng.getrandbits(128))} in /tmp/tmp{name}/out"]
    lines += [f"progress {rng.randrange(100)}%" for _ in range(steps)]
    rows = [f"task {task}: {rng.uniform(1, 1.2) / speed:>8.3g} -> {result}" for task, result in enumerate(results)]
    lines += rng.sample(rows, len(rows))
    lines.append(f"all done in {1.5 / speed:.1f} s ({round(900 * speed):,} rows/s)")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(40))
def test_a_noisy_log_hides_no_result_and_raises_no_alarm(seed):
    rng = Random(seed)
    results = [rng.randrange(10**4) for _ in range(6)]
    baseline = [noisy_log(rng, 1, results, steps) for steps in (3, 4, 3)]
    speed = rng.choice((1, 3, 1000))
    assert mismatch(baseline, noisy_log(rng, speed, results, rng.randrange(5))) is None
    results[rng.randrange(6)] += 1
    assert mismatch(baseline, noisy_log(rng, speed, results, rng.randrange(5)))
