"""Misreadable replies, given to each seat that reads one, in whole runs where that is cheap."""

import json

import pytest

from ramet.config.seat import SeatConfig
from support.model_server import ModelServer, Raw, Say
from support.model_studio import FolderStudio, brief, load_seat
from support.trial_studio import TrialStudio, advisor, launched

THREE = "def a():\n    return 1\n\n\ndef b():\n    return 2\n\n\ndef c():\n    return 3\n"


def search(path, old, new):
    return f"<<<<<<< SEARCH {path}\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def seat(server, api="openai", **settings):
    return {"kind": "model", "api": api, "model": "scripted", "base_url": server.url(api)} | settings


def scored_by(expression):
    return f"""python -B -c 'from src.m import *; print("{{\\"score\\": %d}}" % {expression})' > "$RAMET_RESULT" """


def delivered(project, result, path):
    return project.git("show", f"{result['branch']}:{path}").strip()


def call(tmp_path, files, *script, **settings):
    studio = FolderStudio.holding(tmp_path, files)
    with ModelServer(*script) as server:
        done = load_seat(SeatConfig.model_validate(seat(server, **settings)), tmp_path).author(brief(), studio)
    return done, studio, server.requests


def test_a_placeholder_is_sent_back(project):
    lazy = "def a():\n    return 5\n\n# ... the rest of the file is unchanged ...\n"
    whole = THREE.replace("1", "5")
    with ModelServer(*(f"<<<<<<< FILE src/m.py\n{text}>>>>>>> END" for text in (lazy, whole))) as server:
        project.simple(seat(server), {"src/m.py": THREE, "eval.sh": scored_by("a()")})
        result = project.run()
    assert delivered(project, result, "src/m.py") == whole.strip()
    assert "is a placeholder" in server.requests[1].turns[2]


def test_a_block_without_its_opening_line_stops_the_other_too(project):
    both = search("src/a.txt", 1, 5) + search("src/b.txt", 10, 20)
    with ModelServer(both.replace("<<<<<<< SEARCH src/b.txt\n", ""), both) as server:
        project.simple(seat(server), {"src/b.txt": "10\n"})
        result = project.run()
    assert delivered(project, result, "src/b.txt") == "20"
    assert "belongs to no block" in server.requests[1].turns[2]


def test_a_draft_in_reasoning_with_no_opening_tag_is_not_applied(project):
    draft = search("src/b.txt", 10, 30)
    reply = f"I could try this.\n{draft}No, six is better. </think> Summary: Use six.\n{search('src/a.txt', 1, 6)}"
    with ModelServer(reply) as server:
        project.simple(seat(server), {"src/b.txt": "10\n"})
        result = project.run()
    assert [delivered(project, result, f"src/{name}.txt") for name in "ab"] == ["6", "10"]
    assert "Use six." in project.git("log", "-1", result["branch"])


def test_gepa_delivers_no_reasoning_and_says_why_a_reply_is_refused(project):
    evaluator = 'echo "{\\"score\\": $(grep -c oak src/p.txt)}" > "$RAMET_RESULT"'
    with ModelServer("<think>Say oak", "<think>It wants a tree.</think>\nSay oak.") as server:
        project.simple(
            seats=[{"kind": "gepa", "file": "src/p.txt", "reflect": "teacher"}, advisor(server)],
            files={"eval.sh": evaluator, "src/p.txt": "Name trees.\n"},
            objectives=[{"name": "score", "direction": "max", "perfect": 1}],
        )
        result = project.run()
    assert delivered(project, result, "src/p.txt") == "Say oak."
    assert "never closed" in server.requests[1].turns[0]


def chat(*deltas, ending="stop"):
    return Raw([*({"choices": [{"delta": delta}]} for delta in deltas), {"choices": [{"finish_reason": ending}]}])


def parts(draft, answer):
    return [{"type": "thinking", "thinking": [{"type": "text", "text": draft}]}, {"type": "text", "text": answer}]


def test_typed_parts_are_read(project):
    thinking, text = parts(search("src/a.txt", 1, 5), search("src/a.txt", 1, 6))
    with ModelServer(chat({"content": ""}, {"content": [thinking]}, {"content": [text]})) as server:
        project.simple(seat(server))
        assert delivered(project, project.run(), "src/a.txt") == "6"


def test_a_helper_goes_below_the_constant_that_it_needs_and_inside_the_evolve_block(project):
    code = "# EVOLVE-BLOCK-START\ndef a():\n    return 1\n\n\nWEIGHTS = [1, 2, 3]\n# EVOLVE-BLOCK-END\n"
    block = "import math\n_TOTAL = sum(WEIGHTS)\ndef a():\n    return math.floor(_TOTAL)\n"
    with ModelServer(f"<<<<<<< FUNCTION src/m.py a\n{block}>>>>>>> END") as server:
        project.simple(seat(server), {"src/m.py": code, "eval.sh": scored_by("a()")})
        result = project.run()
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 6)


def test_only_an_analysts_answer_reaches_the_brief(project):
    def findings(claim):
        return json.dumps([{"area": "mechanics", "claim": claim, "evidence": "score", "action": "", "confidence": 1}])

    reply = f"Perhaps {findings('A draft claim')}\nNo.\n</think>\n{findings('The final claim')}"
    with ModelServer(search("src/a.txt", 1, 6)) as author, ModelServer(reply) as analyst:
        project.simple(seats=[seat(author), advisor(analyst)], brief={"analysts": ["teacher"]})
        project.run()
    prompt = author.requests[0].turns[0]
    assert ("The final claim" in prompt, "A draft claim" in prompt) == (True, False)


FIVE = search("f", 1, 5)
SIX = search("f", 1, 6)


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("openai", chat({"reasoning_content": FIVE, "content": None}, {"reasoning": FIVE}, {"content": SIX})),
        ("openai", chat({"content": [{"type": "reasoning", "text": FIVE}, {"text": FIVE, "thought": True}, SIX]})),
        ("openai", Raw({"choices": [{"message": {"content": parts(FIVE, SIX)}, "finish_reason": "stop"}]})),
        ("anthropic", Raw({"content": parts(FIVE, SIX), "stop_reason": "end_turn", "usage": {"output_tokens": 9}})),
        (
            "anthropic",
            Raw(
                [
                    {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": FIVE}},
                    {"type": "content_block_start", "content_block": {"type": "text", "text": SIX[:9]}},
                    {"type": "content_block_delta", "delta": {"type": "text_delta", "text": SIX[9:]}},
                    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
                ]
            ),
        ),
    ],
    ids=["fields", "parts", "whole", "anthropic whole", "anthropic streamed"],
)
def test_what_a_server_marks_as_reasoning_is_not_read(tmp_path, api, reply):
    done, studio, _ = call(tmp_path, {"f": "1\n"}, reply, api=api, max_turns=1)
    assert (done.error, studio.read("f")) == ("", "6\n")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (chat({"content": FIVE}, ending="model_length"), "cut off"),
        (f"<think>{FIVE}", "never closed"),
        (FIVE.replace("5\n", "5\n=======\n"), "more than one line of ======="),
        (f"{FIVE}<<<<<<< FILE f\n7\n>>>>>>> END", "would undo"),
        ("<<<<<<< FILE f\n```\n5\n```\nThat is all.\n>>>>>>> END", "wraps only part"),
        ("<<<<<<< FILE f\n5\n>>>>>>> REPLACE\n7\n>>>>>>> END", "12 characters long"),
        (search("f", 1, "// ... existing code ...\n5"), "placeholder"),
        ("<<<<<<< FUNCTION m.py a\ndef a():\n    # ... same as before ...\n    pass\n>>>>>>> END", "placeholder"),
        ("<<<<<<< FUNCTION m.py a\ndef a():\n    return 7\ndef b():\n    return 8\n>>>>>>> END", "redefines `b`"),
    ],
)
def test_a_reply_that_cannot_be_taken_whole_goes_back(tmp_path, reply, reason):
    _, studio, requests = call(tmp_path, {"f": "1\n", "m.py": THREE}, reply, SIX)
    assert (studio.read("f"), studio.read("m.py")) == ("6\n", THREE)
    assert reason in requests[1].turns[2]
    assert "<think>" not in requests[1].turns[1]


@pytest.mark.parametrize("path", ["p.md", "p.txt"])
@pytest.mark.parametrize(
    ("text", "width"),
    [
        ("<think>\nwhy\n</think>\nor only\n</think>\n", 7),
        ("```\ncode\n```\n\n```\nmore\n```\n", 7),
        ("# ... the rest of the file is unchanged ...\n", 7),
        ("Title\n=======\n<<<<<<< HEAD\n>>>>>>> main\n", 7),
        (search("some/file", 10, 20), 7),
        (">>>>>>> END\n=======\n<<<<<<< FILE x\n", 12),
    ],
)
def test_a_file_that_holds_tags_fences_markers_or_dots_is_kept_whole(tmp_path, path, text, width):
    opening, divider, closing = (character * width for character in "<=>")
    replies = {
        "file": f"{opening} FILE {path}\n{text}6\n{closing} END",
        "search": f"{opening} SEARCH {path}\n{text}1\n{divider}\n{text}6\n{closing} REPLACE",
    }
    for name, reply in replies.items():
        done, studio, _ = call(tmp_path / name, {path: f"{text}1\n"}, f"Hm.\n</think>\n{reply}", max_turns=1)
        assert (done.error, studio.read(path)) == ("", f"{text}6\n")


def test_a_function_block_keeps_what_a_later_block_uses(tmp_path):
    first = "<<<<<<< FUNCTION m.py a\nimport math\ndef _h():\n    return 1\ndef a():\n    return 7\n>>>>>>> END\n"
    _, studio, _ = call(tmp_path, {"m.py": THREE}, first + search("m.py", "    return 2", "    return math.exp(_h())"))
    assert studio.read("m.py").startswith("import math\n\n\ndef _h():")


def test_a_small_model_is_read_in_the_same_way(tmp_path):
    def code(body):
        return f"```python\ndef a():\n    {body}\n```\n"

    lazy = code("x = 5\n    # ... rest of the function unchanged ...")
    reasoned = f"I could try this.\n{code('return 5')}No. </think>\n{code('return 6')}"
    _, studio, _ = call(tmp_path, {"m.py": "def a():\n    return 1\n"}, lazy, reasoned, small=True)
    assert studio.read("m.py") == "def a():\n    return 6\n"


@pytest.mark.parametrize(("first", "reason"), [(Say("1: 1..2", ending="length"), "cut off"), ("1: 5..9", "outside")])
def test_a_nomination_is_read_in_the_same_way(tmp_path, first, reason):
    studio = TrialStudio.holding(tmp_path, {"a.py": "N = 2\n"}, score=lambda studio, _: int(studio.read("a.py")[4:]))
    with ModelServer(first, "Perhaps\n1: 1..99\nNo.\n</think>\n1: 2..3") as server:
        settings = {"kind": "tune", "nominate": "teacher", "trials": 6}
        launched(studio.root, settings, advisor(server)).author(brief(), studio)
    assert studio.read("a.py") == "N = 3\n"
    assert reason in server.requests[1].turns[0]


def test_a_placeholder_in_spanish_is_sent_back_and_an_ellipsis_in_a_string_is_not(project):
    lazy = "def a():\n    return 5\n\n# el resto del archivo queda igual\n"
    whole = "def a():\n    return len('1, 2, ..., n')\n"
    with ModelServer(*(f"<<<<<<< FILE src/m.py\n{text}>>>>>>> END" for text in (lazy, whole))) as server:
        project.simple(seat(server), {"src/m.py": THREE, "eval.sh": scored_by("a()")})
        result = project.run()
    assert delivered(project, result, "src/m.py") == whole.strip()
