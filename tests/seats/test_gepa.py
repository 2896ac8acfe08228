"""The `gepa` seat, through the real GEPA library and a scripted model server."""

import re
import signal
import sys

import pytest

from ramet.records.errors import Cancelled, SetupError
from ramet.replies.whole_file import read_file
from ramet.targets.source import EditError, Source
from support.model_server import ModelServer, Refuse, Say
from support.model_studio import brief
from support.trial_studio import TrialStudio, advisor, launched

WORDS = ["alder", "birch", "cedar", "elder", "hazel", "larch", "maple", "olive", "rowan"]
SEAT = {"kind": "gepa", "file": "p.txt", "reflect": "teacher"}


def learn(request):
    """A teacher that knows only what it is told: it adds the words that the feedback asks for."""
    prompt = request.turns[0]
    text = re.search(r"````\n(.*?)\n````", prompt, re.DOTALL)[1]
    wanted = [word for word in re.findall(r"wants (\w+)", prompt) if word not in text]
    return "It lacks some words.\n````\n" + "\n".join([text, *wanted]) + "\n````"


def score(studio, case):
    text = studio.read("p.txt")
    return "`check` failed: too rude" if "rude" in text else float(case in text)


def wood(place, text="Name trees.\n", **fields):
    return TrialStudio.holding(place, {"p.txt": text}, **{"score": score, "train": WORDS, "perfect": 1} | fields)


def evolve(studio, server, **settings):
    return launched(studio.root, SEAT | settings, advisor(server)).author(brief(lens="Be brief."), studio)


def known(studio):
    return sum(word in studio.read("p.txt") for word in WORDS)


def test_it_learns_from_feedback_and_stops_paying_once_perfect(tmp_path):
    studio = wood(tmp_path, "Name trees.\r\n")
    with ModelServer(learn) as server:
        authored = evolve(studio, server)
    assert (known(studio), studio.read("p.txt").count("\r\n"), len(server.requests)) == (9, 10, 3)
    assert (authored.status, authored.usage.usd, authored.usage.output) == ("done", pytest.approx(0.3), 300)
    assert all(part in server.requests[0].turns[0] for part in ("Make it faster.", "Be brief."))
    measured = [(text, case) for text, cases in studio.trials for case in cases]
    assert len(measured) == len(set(measured))


@pytest.mark.parametrize("cap", [10, 17, 29])
def test_the_cap_on_evaluations_is_never_passed(tmp_path, cap):
    studio = wood(tmp_path, train=WORDS + [f"tree{n}x" for n in range(50)])
    with ModelServer(learn) as server:
        evolve(studio, server, evaluations=cap)
    assert cap - 6 < sum(len(cases) for _, cases in studio.trials) <= cap
    assert len({text for text, _ in studio.trials}) == 1 + len(server.requests) > 1


def test_a_winner_that_the_runs_budget_cuts_off_is_still_handed_in(tmp_path):
    studio = wood(tmp_path, allowed=2)
    with ModelServer(learn) as server:
        evolve(studio, server)
    assert known(studio) == 3


@pytest.mark.parametrize("word", WORDS[:3])
def test_a_gain_outside_the_sample_that_compares_texts_is_handed_in(tmp_path, word):
    studio = wood(tmp_path, train=WORDS[:3])
    with ModelServer(word) as server:
        evolve(studio, server, evaluations=10)
    assert (len(studio.trials[0][1]), studio.read("p.txt")) == (2, f"{word}\n")


def test_max_usd_bounds_each_reply_and_ends_the_search(tmp_path):
    studio = wood(tmp_path)
    with ModelServer(lambda request: Say(learn(request), output=400)) as server:
        authored = evolve(studio, server, max_usd=1.0)
    assert [request.limit for request in server.requests] == pytest.approx([1000, 600], abs=1)
    assert (authored.status, authored.usage.usd, known(studio)) == ("done", 0.8, 6)


def test_a_max_usd_that_buys_no_reply_retires_the_seat(tmp_path):
    with ModelServer(learn) as server:
        authored = evolve(wood(tmp_path), server, max_usd=0.01)
    assert (authored.status, server.requests) == ("denied", [])
    assert "max_usd" in authored.error


@pytest.mark.parametrize(("code", "status"), [(429, "limited"), (500, "unavailable"), (401, "denied")])
def test_a_service_fault_ends_the_call_and_keeps_what_was_gained(tmp_path, code, status):
    studio = wood(tmp_path)
    with ModelServer(learn, Refuse(code, "go away", headers={"retry-after": "7"})) as server:
        authored = evolve(studio, server)
    assert (authored.status, authored.keep_edits, authored.usage.usd) == (status, True, 0.1)
    assert (known(studio), len(server.requests), "go away" in authored.error) == (3, 2, True)
    assert authored.retry_after == (None if status == "denied" else 7)


def test_failed_and_cut_off_texts_are_explained_and_never_win(tmp_path):
    studio, everything = wood(tmp_path), " ".join(WORDS)
    with ModelServer(f"rude {everything}", Say(everything, ending="length"), "Name trees.") as server:
        authored = evolve(studio, server)
    assert "too rude" in server.requests[1].turns[0] and "cut off" in server.requests[2].turns[0]
    assert (authored.status, studio.read("p.txt")) == ("done", "Name trees.\n")
    assert len(server.requests) < 10  # a teacher that repeats itself is not asked for ever


def test_a_text_beyond_a_hard_limit_does_not_win(tmp_path):
    studio = wood(tmp_path, at_most=0.7)
    with ModelServer(learn) as server:
        evolve(studio, server)
    assert known(studio) == 6


def test_it_needs_no_cases_and_heeds_a_stop(tmp_path):
    studio = wood(tmp_path, train=(), score=lambda studio, _: known(studio) / 2)
    with ModelServer("alder", "none", "alder birch") as server:
        evolve(studio, server)
        assert studio.read("p.txt") == "alder birch\n"
        studio.cancel.set()
        with pytest.raises(Cancelled):
            evolve(studio, server)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Just this. ", "Just this.\n"),
        ("So:\n```text\n  new\n```\nDone.", "  new\n"),
        ("```\nbefore\n```json\n{}\n```\nafter\n```", "before\n```json\n{}\n```\nafter\n"),
        ("It said\n````\nold\n````\nso:\n````\nnew\n```\n{}\n```\n````", "new\n```\n{}\n```\n"),
        ("```\none\n```\nor better:\n```text\ntwo\n```", "two\n"),
    ],
)
def test_the_new_text_is_found_in_a_reply(reply, text):
    assert read_file(reply, Source("", "old\n"), cut_short=False) == text


@pytest.mark.parametrize("reply", ["```\nnever closed", "```\n\n```"])
def test_a_reply_without_a_whole_text_is_refused(reply):
    with pytest.raises(EditError):
        read_file(reply, Source("", "old\n"), cut_short=False)


def test_bad_settings_and_a_missing_extra_are_refused_at_launch(tmp_path, monkeypatch):
    (tmp_path / "p.txt").write_bytes(b"\0")
    with ModelServer(learn) as server:
        with pytest.raises(SetupError, match="Did you mean `teacher`"):
            launched(tmp_path, SEAT | {"reflect": "techer"}, advisor(server))
        with pytest.raises(SetupError, match="price of scripted is not known"):
            launched(tmp_path, SEAT | {"max_usd": 1.0}, advisor(server, price=None))
        seat = launched(tmp_path, SEAT | {"file": "./p.txt"}, advisor(server))
        for editable, words in ((["other.txt"], "not among the files that may change"), (["p.txt"], "not text")):
            with pytest.raises(SetupError, match=words):
                seat.survey(editable, alone=True)
        monkeypatch.setitem(sys.modules, "gepa", None)
        with pytest.raises(SetupError, match=r"ramet\[gepa\]"):
            seat.launch()


def test_a_run_that_is_killed_pays_for_no_reflection_twice(project):
    evaluator = """\
    rows=$(tr -d '[]",' < "$RAMET_CASES" | xargs -n1 | while read -r id; do
      printf '"%s": {"score": %s, "feedback": "wants %s"},' "$id" "$(grep -c "$id" src/p.txt)" "$id"
    done)
    echo "{\\"cases\\": {${rows%,}}}" > "$RAMET_RESULT"
    """
    with ModelServer(learn, Say("", ending="stall"), learn) as server:
        project.simple(
            seats=[SEAT | {"file": "src/p.txt"}, advisor(server)],
            files={"eval.sh": evaluator, "src/p.txt": "Name trees.\n"},
            objectives=[{"name": "score", "direction": "max", "perfect": 1}],
            cases={"train": WORDS[:6]},
        )
        child = project.spawn("run")
        server.wait_for(2)
        child.send_signal(signal.SIGKILL)
        project.finish(child, -9)
        result = project.resume()
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 1)
    assert (len(server.requests), result["spent"]["usd"]) == (3, pytest.approx(0.2))
    assert server.requests[1].turns == server.requests[2].turns
