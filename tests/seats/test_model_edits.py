"""What the `model` seat shows a model, and what it does with the reply."""

from pathlib import Path

import pytest

from ramet.config.seat import SeatConfig
from ramet.records.measurement import Hotspot
from support.model_server import ModelServer, Say
from support.model_studio import FolderStudio, brief, load_seat

CODE = "class K:\n    def f(self):\n        x = 1\n        return x\n\n    def g(self):\n        return x\n"


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})


def search(path, old, new):
    return f"<<<<<<< SEARCH {path}\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def whole(path, text="text"):
    return f"<<<<<<< FILE {path}\n{text}\n>>>>>>> END\n"


def call(studio, *script, goal="Improve it.", **settings):
    with ModelServer(*script) as server:
        config = SeatConfig.model_validate({"kind": "model", "model": "m", "base_url": server.url()} | settings)
        return load_seat(config, Path()).author(brief(goal=goal), studio), server.requests


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        ("a\r\nb \r\nc\r\n", search("f", "a\nb", "x\ny\nz"), "x\r\ny\r\nz\r\nc\r\n"),
        ("if:\n    a\n\n    b\n", search("f", "a\n\nb", "c\n\n  d"), "if:\n    c\n\n      d\n"),
        ("ab\nb\n", search("f", "b", "c"), "ab\nc\n"),
        ("one two\n", search("f", "two", r"\1"), "one \\1\n"),
        ("a\nb\nc\n", "<<<<<<< SEARCH f\nb\n=======\n>>>>>>> REPLACE", "a\nc\n"),
        ("Title\n=======\nold\n", search("f", "Title\n=======\nold", "Head\n=======\nnew"), "Head\n=======\nnew\n"),
        ("a\n", f"f\n```\n{search('', 'a', 'b')}```", "b\n"),
        ("a\n", search("f", "a", "b") + search("./f", "b", "c"), "c\n"),
        ("a\n", f"<think>\n{whole('f', 'draft')}</think>{search('f', 'a', 'b')}", "b\n"),
        ("a\r\n", whole("f", "```text\nb\nc\n```"), "b\r\nc\r\n"),
    ],
)
def test_edits(tmp_path, before, reply, after):
    studio = FolderStudio.holding(tmp_path, {"f": before})
    done, _ = call(studio, reply, max_turns=1)
    assert (done.error, studio.read("f")) == ("", after)


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (search("a.py", "        x = 2", "y"), "The nearest is '        x = 1'"),
        (search("a.py", "        return x", "y"), "more than once, at lines 4, 7"),
        (search("a.py", "", "y"), "search text is empty"),
        (search("a.py", "        x = 1", "        x = ("), "a.py does not parse"),
        (search("b.py", "x", "y"), "Did you mean a.py?"),
        ("<<<<<<< SEARCH a.py\nx\n>>>>>>> REPLACE\n", "======= between"),
        ("<<<<<<< SEARCH a.py\nx\n", "no closing line"),
        ("<<<<<<< FUNCTION a.py\ndef f(): ...\n>>>>>>> END\n", "the function's name"),
        ("<<<<<<< FUNCTION a.py K.h\ndef h(): ...\n>>>>>>> END\n", "no function `K.h`"),
        (whole("protected.txt"), "may not be changed"),
        (whole("image.bin"), "binary"),
        (whole("../outside/new"), "not a path inside"),
        (whole("{outside}/new"), "not a path inside"),
        (whole("sub/.Git/config"), "inside .git"),
        (whole("linked/new"), "through a link"),
        (whole("dangling"), "through a link"),
        (whole("a.py/new"), "a.py is in the way"),
        (whole("first.txt/new"), "both a file and a folder"),
        (whole("n" * 300), "too long"),
    ],
)
def test_a_bad_block_goes_back_and_nothing_is_written(tmp_path, block, reason):
    studio = FolderStudio.holding(tmp_path, {"a.py": CODE, "image.bin": b"\0"})
    (outside := tmp_path / "outside").mkdir()
    (studio.root / "protected.txt").write_text("kept")
    (studio.root / "linked").symlink_to(outside)
    (studio.root / "dangling").symlink_to(outside / "new")
    before = sorted(studio.root.iterdir())
    done, requests = call(studio, whole("first.txt") + block.format(outside=outside), max_turns=2)
    assert (done.status, len(requests)) == ("failed", 2)
    assert reason in requests[1].turns[2]
    assert reason in done.error
    assert (sorted(studio.root.iterdir()), list(outside.iterdir())) == (before, [])
    assert (studio.read("a.py"), studio.read("protected.txt")) == (CODE, "kept")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I changed it.", "holds no SEARCH"),
        ("", "holds no SEARCH"),
        ("\ud83d", "holds no SEARCH"),
        (search("f", "a", "a"), "as it was"),
        (Say(search("f", "a", "half"), ending="length"), "cut off"),
    ],
    ids=["prose", "empty", "half a character", "no change", "cut off"],
)
def test_a_corrected_reply_is_applied(tmp_path, reply, reason):
    studio = FolderStudio.holding(tmp_path, {"f": "a\n"})
    done, requests = call(studio, reply, search("f", "a", "b"))
    assert reason in requests[1].turns[2]
    assert (done.status, done.usage.output, studio.read("f")) == ("done", 200, "b\n")


def test_a_model_that_never_writes_a_block_is_pointed_to_the_small_setting(tmp_path):
    done, requests = call(FolderStudio.holding(tmp_path, {"f": "a\n"}), "I changed it.")
    assert (done.status, "`small = true`" in done.error) == ("failed", True)
    assert "small" not in requests[-1].turns[-1]


def test_files_that_fit_are_all_shown_without_a_profile(tmp_path):
    studio = FolderStudio.holding(tmp_path, {"a.py": CODE, "b.md": "```\nx\n```\n", "c.bin": b"\0secret"})
    prompt = call(studio, whole("new"))[1][0].turns[0]
    assert prompt.startswith("THE BRIEF")
    assert f"```python\n{CODE}```" in prompt
    assert "````\n```\nx\n```\n````" in prompt
    assert ("secret" in prompt, studio.profiles) == (False, 0)


def test_over_budget_the_named_and_hot_code_comes_first(tmp_path):
    big = "import os\n" + "".join(f"def f{n}():\n    return {n}\n" for n in range(300))
    files = {f"cold{n}.py": f"# cold {n}\n" * 60 for n in range(5)} | {"big.py": big, "named.py": "N = 1\n" * 99}
    studio = FolderStudio.holding(tmp_path, files, hotspots=[Hotspot("big.py", "f200", 402, 0.9)])
    prompt = call(studio, whole("new"), goal="Improve named.py.", context_chars=1000)[1][0].turns[0]
    assert files["named.py"] in prompt
    assert "import os\n[...]\ndef f200():\n    return 200\n```" in prompt
    assert "90% in `f200`" in prompt
    assert ("# cold" in prompt, "cold3.py" in prompt, studio.profiles) == (False, True, 1)


SLOW = 'def idle():\n    return 0\n\n\ndef total(n):\n    """The sum."""\n    return sum(range(n))\n'
FAST = "```python\ndef total(n):\n    return math.comb(n, 2)\n\nprint(total(3))\n```\nIt is faster because"


@pytest.mark.parametrize("reply", [FAST, Say(FAST, ending="length"), FAST.split("```")[1].removeprefix("python")])
def test_a_small_model_is_asked_afresh_for_the_hot_function_alone(tmp_path, reply):
    studio = FolderStudio.holding(tmp_path, {"a.py": SLOW}, hotspots=[Hotspot("a.py", "total", 5, 1.0)])
    done, (first, second) = call(studio, f"```python\n{SLOW}```", reply, goal="Make it faster.", small=True)
    assert first.turns == second.turns
    assert "def total" in first.turns[-1]
    assert not any(word in turn for word in ("THE BRIEF", "idle") for turn in first.turns)
    assert studio.read("a.py").startswith("import math\n")
    assert studio.read("a.py").endswith(SLOW.replace("sum(range(n))", "math.comb(n, 2)"))
    assert (done.status, done.focus, done.usage.output) == ("done", "a.py:total", 200)


@pytest.mark.parametrize("reply", ["I cannot.", Say("```python\ndef total(n):\n    return n", ending="length")])
def test_a_small_model_without_a_usable_rewrite_changes_nothing(tmp_path, reply):
    studio = FolderStudio.holding(tmp_path, {"a.py": SLOW}, hotspots=[Hotspot("a.py", "total", 5, 1.0)])
    done, requests = call(studio, reply, small=True, max_turns=2)
    assert (done.summary, len(requests), studio.read("a.py")) == ("No usable rewrite of total in a.py", 2, SLOW)


def test_a_small_model_is_not_asked_if_there_is_no_function(tmp_path):
    done, requests = call(FolderStudio.holding(tmp_path, {"notes.md": "text"}), "unused", small=True)
    assert (done.status, requests) == ("denied", [])
