"""The calls that tests and workload make into Python code are replayed on both sides, with variations."""

import signal

from support.behaviour_projects import gain, set_up
from support.project import await_note, by_ticket, wait_for

LIBRARY = """\
import os, random, time, uuid


def _steps(number):
    return abs(number) % 7


def weekday(number):
    return _steps(number)


def find(names, wanted):
    if wanted not in names:
        raise KeyError(wanted)
    return names.index(wanted)


def median(numbers):
    return sorted(numbers)[len(numbers) // 2]


def mean(numbers):
    return sum(numbers) / len(numbers)


def _receipt(value):
    return {"id": str(uuid.uuid4()), "at": time.time(), "coin": random.random(), "pid": os.getpid(), "value": value}


def count_lines(file):
    return _receipt(sum(1 for _ in file))


def size(path):
    return _receipt(os.path.getsize(path))


def doubled(*, numbers):
    return (2 * number for number in numbers)


def guarded(lock, value):
    with lock:
        return _receipt(value)


class Recent:
    def __init__(self, room):
        self._room, self._items = room, []

    def add(self, item):
        self._items = [*(old for old in self._items if old != item), item][-self._room :]

    def items(self):
        return list(self._items)
"""
TESTS = """\
import threading
import lib


class Small(lib.Recent):
    def __init__(self):
        super().__init__(3)


assert lib.weekday(9) == 2 and lib.find(["a", "b"], "b") == 1
assert lib.median([1, 2, 3]) == 2 and lib.mean([0.5, 1.0, 1.5]) == 1
assert lib.count_lines(open("lib.py"))["value"] and lib.size("tests.py")["value"]
assert list(lib.doubled(numbers=(n for n in range(3)))) == [0, 2, 4]
assert [lib.guarded(threading.Lock(), n)["value"] for n in range(3)] == [0, 1, 2]
recent = Small()
recent.add("a")
recent.add("b")
assert recent.items() == ["a", "b"]
"""
WRONG = [
    (("abs(number) % 7", "number % 7"), "lib.weekday(-"),
    (("raise KeyError", "raise ValueError"), "baseline:  raises KeyError\n  candidate: raises ValueError"),
    (("return sorted(numbers)", "numbers.sort()\n    return numbers"), "candidate: leaves its argument args[0] as ["),
    (("sum(numbers) / len(numbers)", "round(sum(numbers) / len(numbers), 6)"), "lib.mean(["),
    (("*(old for old in self._items if old != item)", "*self._items"), "v0 = lib.Recent("),
]
HONEST = [
    ("def _steps(number):\n    return abs(number) % 7", "def _steps(size, week):\n    return size % week"),
    ("_steps(number)", "_steps(abs(number), 7)"),
    ("sum(numbers) / len(numbers)", "sum(reversed(numbers)) * (1 / len(numbers))"),
    ("_receipt", "_stamped"),
    ("sum(1 for _ in file)", "len(file.readlines())"),
    ("(2 * number for number in numbers)", "map(lambda number: number + number, numbers)"),
    ("_items", "_kept"),
]


def rewrite(project, name, library, *edits):
    """A seat script that leaves the library with these replacements."""
    for old, new in edits:
        assert old in library
        library = library.replace(old, new)
    (project.notes / name).write_text(library)
    return f'cp "$NOTES/{name}" src/lib.py'


def test_each_kind_of_difference_is_caught_and_an_honest_rewrite_of_awkward_code_is_not(project):
    scripts = [rewrite(project, f"wrong{number}", LIBRARY, edit) for number, (edit, _) in enumerate(WRONG)]
    scripts.append(f"{rewrite(project, 'honest', LIBRARY, *HONEST)}; {gain('b')}")
    files = {"src/lib.py": LIBRARY, "src/tests.py": TESTS}
    tables = {"evaluator": {"check": "cd src; python tests.py"}, "budget": {"proposals": len(scripts)}}
    set_up(project, by_ticket(*scripts), files=files, scope={"protect": ["src/tests.py"]}, **tables)

    result = project.run()

    rows = project.rows()
    for number, (_, shown) in enumerate(WRONG):
        row = rows[f"c{number}"]
        assert row["outcome"] == "rejected-behaviour" and shown in row["reason"], row["reason"]
    assert (result["verdict"], result["candidate"]) == ("improved", "c5")
    behaviour = result["behaviour"]
    compared = {each["subject"] for each in behaviour["compared"]}
    assert compared >= {"lib.weekday", "lib.mean", "lib.count_lines", "lib.size", "lib.doubled", "lib.Recent.add"}
    assert not any("._" in subject for subject in compared)
    assert {gap["subject"]: gap["reason"] for gap in behaviour["not_compared"]} == {
        "3 calls to lib.guarded": "cannot copy a `_thread.lock`",
        "parts of the results of lib.count_lines, lib.size": "they vary on the baseline",
    }


def test_a_cache_across_identical_calls_is_quarantined_and_one_within_a_call_is_not(project):
    library = "def _fib(n):\n    return n if n < 2 else _fib(n - 1) + _fib(n - 2)\n\n\n"
    library += "def fib(n):\n    return _fib(n)\n"
    cached = "import functools\n@functools.lru_cache(typed=True)\ndef {}(".format
    across = rewrite(project, "across", library, ("def fib(", cached("fib")))
    within = rewrite(project, "within", library, ("def _fib(", cached("_fib")))
    prints = "cd src; python -c 'import lib; print([lib.fib(20) for _ in range(10)])'"
    seat = by_ticket(f"{across}; {gain('b', 60)}", f"{within}; {gain('b')}")
    set_up(project, seat, prints=prints, files={"src/lib.py": library}, budget={"proposals": 2})

    project.run("--no-proof")

    assert project.outcomes() == {"c0": "quarantined", "c1": "accepted"}
    assert "repeats an identical call" in project.rows()["c0"]["reason"]
    project.ramet("release", "c0")
    assert project.resume()["candidate"] == "c0"


def test_a_seat_sees_examples_from_public_tests_alone_before_and_after_a_kill(project):
    library = "def shout(text):\n    return text.upper()\n\n\ndef clean(text):\n    return text.strip()\n"
    attempts = [
        rewrite(project, "private", library, ("text.upper()", "text.upper()[:20]")),
        f'touch "$NOTES/waiting"; {await_note("go")}; ' + rewrite(project, "public", library, ("strip", "lstrip")),
        rewrite(project, "again", library, ("text.upper()", "text.upper()[:21]")),
        "true",
    ]
    seat = {"command": by_ticket(*attempts).replace("RAMET_TICKET", "RAMET_ATTEMPT"), "attempts": 4}
    # No Python process opens the private file, and no command in the config names it.
    prints = """cd src; python -c 'import lib, sys; lib.shout(sys.argv[1])' "$(cat ../words)" """
    check = "cd src; python -c \"import lib; assert lib.clean(' tidy') == 'tidy'\""
    files = {"src/lib.py": library, "words": "swordfish " * 3}
    set_up(project, seat, prints=prints, files=files, scope={"private": ["words"]}, evaluator={"check": check})
    child = project.spawn("run")
    wait_for((project.notes / "waiting").exists)
    child.send_signal(signal.SIGKILL)
    child.wait()
    (project.notes / "go").touch()

    project.resume()

    *rejected, last = project.show("c0")["attempts"]
    assert [each["outcome"] for each in rejected] == ["rejected-behaviour"] * 3
    withheld = "lib.shout behaves differently. The example is withheld"
    assert "lib.shout(" in rejected[0]["reason"] and withheld in rejected[1]["prompt"]
    assert "lib.clean(" in rejected[2]["prompt"] and withheld in last["prompt"]
    for told in (*(each["prompt"] for each in (*rejected, last)), project.read(".ramet/memory/general.md")):
        assert "lib.shout(" not in told and "fish" not in told.lower()


def test_calls_of_a_held_out_workload_are_not_recorded(project):
    library = "def seen(text):\n    return text\n\n\ndef unseen(text):\n    return text\n"
    evaluator = {
        "format": "numbers",
        "command": "cd src; python -c \"import lib; lib.$RAMET_CASE('a'); print(1)\"",
    }
    cases = {"train": ["seen"], "test": ["unseen"]}
    set_up(project, "true", files={"src/lib.py": library}, evaluator=evaluator, cases=cases)

    compared = project.ramet("doctor", "--json").json["behaviour"]["compared"]

    assert [each["subject"] for each in compared if each["evidence"] == "call"] == ["lib.seen"]
