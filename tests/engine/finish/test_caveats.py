"""What is looked into once a gain is proven: a flaky `check`, and gains that suit only the search's workload."""

import pytest

from support.project import by_ticket
from support.scoring import add, set_up

OFF = {"mode": "off"}
DECLARED = {"deterministic": True, "files": ["score.py"]}
HELD_OUT = {"train": ["seen"], "test": ["unseen-one"]}
# It counts its runs on each version, and fails every second one if the version has the word.
ALTERNATES = (
    'n=$NOTES/$(cksum < src/a.txt | tr -d " "); echo >> $n; ! grep -q {} src/a.txt || [ $(($(wc -l < $n) % 2)) = 1 ]'
)


def said_everywhere(project, result):
    texts = [project.ramet("status").out, project.ramet("report", "--markdown").out]
    texts.append(project.git("log", "-1", "--format=%B", result["branch"]))
    return [" ".join(text.replace("\\", "").split()) for text in texts]


def test_a_check_that_has_become_flaky_stops_the_delivery(project):
    set_up(project, add("all 2", "# racy"), evaluator={"check": ALTERNATES.format("racy"), **DECLARED}, sandbox=OFF)
    result = project.run()
    assert (result["verdict"], result["branch"]) == ("unproven", None)
    assert result["proof"]["reason"].startswith("`check` has become flaky: it failed 7 of 13 more runs, and 0 of 13")
    assert "exited with status 1" in result["proof"]["check"]["first_failure"]


def test_a_check_that_was_flaky_before_is_not_held_against_the_change(project):
    check = ALTERNATES.format("all")
    set_up(project, add("all 2"), evaluator={"check": check, **DECLARED}, sandbox=OFF)
    result = project.run()
    assert result["verdict"] == "improved" and not result["warnings"]
    assert "failed 2 of 3 more runs, and 2 of as many on the baseline" in project.ramet("status").out


def test_one_failure_of_the_check_is_a_warning(project):
    check = "! grep -q rare src/a.txt || { echo >> $NOTES/n; [ $(wc -l < $NOTES/n) != 2 ]; }"
    set_up(project, add("all 2", "# rare"), evaluator={"check": check, **DECLARED}, sandbox=OFF)
    result = project.run()
    assert result["verdict"] == "improved"
    assert all("may have become flaky: it failed 1 of" in text for text in said_everywhere(project, result))


@pytest.mark.parametrize("noise", [0, 1])
def test_a_change_that_does_nothing_on_the_held_out_workload_is_not_credited(project, noise):
    seat = "cat >> $NOTES/briefs\n" + by_ticket(add("all 40", to="b"), add("seen 200", to="c"))
    evaluator = {"check": "true", "deterministic": not noise}
    tables = {"cases": HELD_OUT, "budget": {"proposals": 2}, "sandbox": OFF}
    set_up(project, seat, f"all 100\nnoise {noise}\n", evaluator=evaluator, **tables)

    result = project.run()

    assert result["verdict"] == "improved" and result["proof"]["check"]["failures"] == 0
    effects = {effect["change"]: effect for effect in result["proof"]["held_out"]}
    assert (effects["c0"]["verdict"], effects["c1"]["verdict"]) == ("gains", "idle")
    assert sum(effect["pairs"] for effect in effects.values()) == (5 if noise else 2)
    for text in said_everywhere(project, result):
        assert "c1 gains nothing on the held-out workload, so it is not credited with the proven gain" in text
        assert "no gain on the held-out workload; in the search, gain" in text and "c0 gains nothing" not in text
        assert "but the proof only" in text and "passed" in text
    if not noise:
        project.resume("--proposals", 3)
        briefs = "".join(project.noted("briefs"))
        assert "unseen-one" not in briefs and "held-out workload" not in briefs


def test_gains_that_carry_over_draw_no_warning(project):
    seat = by_ticket(add("all 40", to="b"), add("all 30", to="c"))
    set_up(project, seat, "all 100\n", cases=HELD_OUT, evaluator=DECLARED, budget={"proposals": 2}, sandbox=OFF)
    result = project.run()
    assert [effect["verdict"] for effect in result["proof"]["held_out"]] == ["gains", "gains"]
    assert not result["warnings"]
