"""Ties and near misses as parents, the lead among equals, and a search that runs out of new changes."""

from support.project import by_ticket
from support.scoring import add, calls, delivered, named, set_up

OFF = {"mode": "off"}
TRUSTED = {"deterministic": True}
# The halves `left` and `right` cost 0.1 each, and gain 1 together.
TRAP = """\
sum=$(cat src/* | awk '/left/ {l = 1} /right/ {r = 1} /^[0-9]/ {s += $1} END {print s + (l && r ? 1 : -(l + r) / 10)}')
echo "{\\"score\\": $sum}" > "$RAMET_RESULT"
"""


def test_a_trap_is_crossed_by_a_rejected_half_and_the_idle_stone_is_trimmed(project):
    seat = """
        if [ -e src/left ]; then echo right > src/right
        elif [ -e src/idle ]; then echo left > src/left
        else echo idle > src/idle; fi
    """
    project.simple(seat, {"eval.sh": TRAP}, budget={"proposals": 16}, evaluator=TRUSTED, sandbox=OFF)
    ran = project.ramet("run")
    result = project.status()
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 2)
    idle, half, whole = (row for row in project.log() if row["outcome"] in ("stepping-stone", "accepted"))
    assert [row["outcome"] for row in (idle, half, whole)] == ["stepping-stone", "stepping-stone", "accepted"]
    assert whole["parents"] == [half["id"]] and "1 -> 2 against baseline" in whole["reason"]
    assert project.git("diff", "--name-only", "main", result["branch"]).split() == ["src/left", "src/right"]
    assert "a stepping stone; by itself" in ran.out
    assert ["gained nothing by itself" in project.prompt(row["id"]) for row in (idle, whole)] == [False, True]
    assert result["seats"]["seat0"]["accepted"] == 1 and result["frontier"] == [whole["id"]]
    stones = project.read(".ramet/memory/general.md").partition("## Stepping stones")[2].partition("\n## ")[0]
    assert stones.count("(stepping-stone") == 2 and "rejected-no-gain" not in project.read(".ramet/memory/general.md")


def test_any_measured_candidate_can_be_proven_continued_or_vetoed(project):
    seat = by_ticket(
        "echo 10 > src/a.txt",
        "echo -1 > src/near.txt",
        "echo -5 > src/far.txt",
        "echo -6 > src/farther.txt",
        "echo -7 > src/farthest.txt",
        "echo 2 > src/b.txt",
        "echo 9 > src/c.txt",
    )
    project.simple(seat, budget={"proposals": 5}, evaluator=TRUSTED, sandbox=OFF)
    assert project.run()["outcomes"] == {"accepted": 1, "stepping-stone": 1, "rejected-no-gain": 3}
    assert project.ramet("prove", "c2", "--json").json["verdict"] == "improved"
    project.ramet("veto", "c4")
    assert "c4 is vetoed" in project.refused("continue", "c4")

    project.ramet("continue", "c3")
    result = project.resume("--proposals", "7")
    rows = project.rows()
    assert (rows["c5"]["parents"], rows["c6"]["parents"]) == (["c3"], ["c5"])
    assert rows["c5"]["outcome"] == "stepping-stone"  # it beats its parent, but not c0
    assert result["objectives"]["score"]["value"] == 21 and result["proof"]["changes_removed"] == ["c3"]


def test_a_candidate_over_a_hard_limit_stays_rejected_when_it_is_proven_or_continued(project):
    objectives = [{"name": "score", "direction": "max", "at_most": 10}]
    seat = by_ticket("echo 50 > src/a.txt", "echo 9 > src/a.txt")
    project.simple(seat, objectives=objectives, evaluator=TRUSTED, sandbox=OFF)
    project.run()
    assert "c0 was tested at your request, but" in project.ramet("prove", "c0", code=None).out
    project.ramet("continue", "c0")
    assert project.resume("--proposals", "2")["objectives"]["score"]["value"] == 9
    rows = project.rows()
    assert rows["c0"]["outcome"] == "rejected-no-gain" and "hard limit" in rows["c0"]["reason"]
    assert rows["c1"]["parents"] == ["c0"] and "against baseline" in rows["c1"]["reason"]


def test_a_slow_evaluation_of_the_leader_does_not_hand_the_lead_to_a_longer_tie(project):
    seat = by_ticket("echo 5 > src/a.txt", "echo '# junk' > src/junk.txt")
    slow = "if grep -q 5 src/a.txt && mkdir $NOTES/once; then sleep 1.5; fi; sh eval.sh"
    evaluator = {"command": slow, "files": ["eval.sh"], **TRUSTED}
    project.simple(seat, evaluator=evaluator, budget={"proposals": 2}, search={"order": "arrival"}, sandbox=OFF)
    assert project.run("--no-proof")["outcomes"] == {"accepted": 1, "stepping-stone": 1}


def test_of_equal_candidates_the_simpler_or_cheaper_leads_and_the_trim_keeps_it_so(project):
    seat = by_ticket(
        "echo '# idle' > src/b.txt",
        add("all 4", "# one", "# two"),
        add("# longer"),
        "sed -i /^#/d src/a.txt",
        add("cost_usd -0.5"),
    )
    set_up(project, seat, "all 1\ncost_usd 1\n", budget={"proposals": 5}, search={"order": "arrival"}, sandbox=OFF)
    result = project.run()
    rows = project.rows()
    assert [rows[id]["outcome"] for id in ("c0", "c2")] == ["stepping-stone"] * 2
    assert "equals c1" in rows["c3"]["reason"] and "equals c3" in rows["c4"]["reason"]
    assert delivered(project, result["branch"]) == ["all 1", "cost_usd 1", "all 4", "cost_usd -0.5"]


def test_a_search_of_duplicates_widens_then_ends_and_a_resume_tries_again(project):
    seat = by_ticket("echo -5 > src/a.txt", *["echo 0 > src/a.txt"] * 21, "echo 3 > src/a.txt")
    project.simple(seat, budget={"proposals": 24}, evaluator=TRUSTED, sandbox=OFF)
    ran = project.ramet("run")
    status = project.status()
    assert "only repeated earlier changes" in ran.out and "ramet hint" in ran.out
    assert (status["limit"], status["verdict"]) == ("duplicates", "unchanged")
    assert {"c0", "c1"} & {row["parents"][0] for row in project.log()}
    assert project.resume()["verdict"] == "improved"


def test_with_cases_a_stalled_search_measures_ties_in_full_and_builds_on_them(project):
    seat = """
        if grep -q half src/a.txt; then echo 'all 1' >> src/a.txt
        elif [ $RAMET_TICKET -lt 8 ]; then echo "# early $RAMET_TICKET" >> src/a.txt
        else echo "# half $RAMET_TICKET" >> src/a.txt; fi
    """
    cases = {"train": named("train", 3), "val": named("val", 4)}
    set_up(project, seat, cases=cases, budget={"proposals": 16}, search={"order": "arrival"}, sandbox=OFF)
    assert project.run("--no-proof")["objectives"]["score"]["gain"] >= 1
    assert not [call for call in calls(project) if call["split"] == "val" and "early" in call["text"]]
    assert project.outcomes()["c8"] == "stepping-stone"
    told = [line for line in project.prompt("c9").splitlines() if line.startswith("- stepping stone")]
    assert told and not any("against" in line for line in told)  # the reason has val scores
    assert "--parent" in project.refused("prove", "c0")
