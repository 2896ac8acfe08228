"""The stages of a measurement, the frontier, and recombination."""

from collections import Counter

from support.project import by_ticket
from support.scoring import add, calls, delivered, named, set_up

SCORE = {"name": "score", "direction": "max"}


def runs_of(project, marker):
    return [(call["split"], len(call["cases"])) for call in calls(project) if marker in call["text"]]


def test_a_child_passes_minibatch_then_slice_then_val_and_only_real_calls_are_charged(project):
    train, val = named("train", 6), named("val", 5)
    on_train = [f"{case} 1" for case in train]
    seat = by_ticket(
        add("# idle"),
        add("# overfit", *on_train, "val-0 -1"),
        add("# partial", "all 1", "omit-val-4 1"),
        add("# good", "all 1"),
    )
    search = {"minibatch": 3, "val_slice": 2, "order": "arrival"}
    set_up(project, seat, cases={"train": train, "val": val}, search=search, budget={"proposals": 4})
    result = project.run()
    rows = project.rows()
    assert runs_of(project, "idle") == [("train", 3)] and "minibatch" in rows["c0"]["reason"]
    assert runs_of(project, "overfit") == [("train", 3), ("val", 2)] and "first 2 val" in rows["c1"]["reason"]
    assert rows["c2"]["outcome"] == "failed-evaluation" and "lacks 1" in rows["c2"]["reason"]
    # The slice's two cases come from the cache, a deterministic result is not repeated, and the proof uses no cache.
    assert runs_of(project, "good") == [("train", 3), ("val", 2), ("val", 3), ("val", 2), *[("val", 5)] * 7]
    batches = [call for call in calls(project) if call["split"] == "train" and len(call["cases"]) == 3]
    parents, children = batches[::2], batches[1::2]
    assert [call["text"] for call in parents] == ["all 1\n"] * 4  # afresh, though preflight ran these cases
    assert [call["cases"] for call in parents] == [call["cases"] for call in children]
    assert Counter(case for call in parents for case in call["cases"]) == dict.fromkeys(train, 2)
    broken_by_preflight = len(val)
    assert result["spent"]["evaluations"] == sum(len(call["cases"]) for call in calls(project)) + broken_by_preflight


def test_a_parent_perfect_on_its_minibatch_costs_no_seat_call(project):
    cases = {"train": ["easy", "hard"]}
    tables = {"search": {"minibatch": 1}, "budget": {"proposals": 4}, "objectives": [SCORE | {"perfect": 5}]}
    set_up(project, table="easy 5\nhard 2\n", cases=cases, **tables)
    project.run()
    rows = project.log()
    assert Counter(row["outcome"] for row in rows) == {"skipped-perfect": 2, "no-change": 2}
    assert project.noted("seat") == [str(row["ticket"]) for row in rows if row["outcome"] == "no-change"]


def test_objectives_that_start_at_one_and_zero_are_not_taken_for_perfect(project):
    objectives = [SCORE, {"name": "errors", "direction": "min"}]
    set_up(project, add("all 1"), table="all 1\nerrors 0\n", objectives=objectives)
    assert project.run()["verdict"] == "improved"


def test_specialists_stay_on_the_frontier_and_become_parents(project):
    tables = ("one 9\ntwo 1", "one 1\ntwo 8", "one 3\ntwo 3", "one 0\ntwo 0\nthree 6")
    seat = by_ticket(*(f"echo '{table}' > src/a.txt" for table in tables))
    search = {"workers": 2, "merge": False}
    cases = {"train": ["one", "two", "three"]}
    set_up(project, seat, table="one 2\ntwo 2\n", cases=cases, search=search, budget={"proposals": 16})
    result = project.run()
    rows = project.log()
    assert [row["outcome"] for row in rows[:4]] == ["accepted"] * 4
    assert (result["candidate"], sorted(result["frontier"])) == ("c0", ["c0", "c1", "c3"])
    assert {row["parents"][0] for row in rows[7:]} == {"c0", "c1", "c3"}


def test_the_frontier_holds_exactly_the_trade_offs_within_the_limits_and_any_can_be_proven(project):
    objectives = [
        {"name": "cost", "direction": "min"},
        {"name": "size", "direction": "min", "at_most": 90},
        {"name": "right", "direction": "max", "no_worse_than_baseline": True},
    ]
    points = {
        "fast but large": (2, 80, 1),
        "small but slow": (12, 10, 1),
        "fastest but wrong": (1, 10, 0),
        "too large": (1, 95, 1),
        "balanced": (6, 40, 1),
        "dominated": (7, 45, 1),
    }
    table = "cost {}\nsize {}\nright {}".format
    seat = by_ticket(*(f"echo '{table(*point)}' > src/a.txt" for point in points.values()))
    set_up(project, seat, table=table(10, 50, 1) + "\n", objectives=objectives, budget={"proposals": 6})
    result = project.run()
    rows = project.rows()
    assert "no worse than the baseline" in rows["c2"]["reason"] and "at most 90" in rows["c3"]["reason"]
    assert (result["verdict"], result["candidate"], result["frontier"]) == ("improved", "c0", ["c0", "c1", "c4"])
    assert {name: row["gain"] for name, row in result["objectives"].items()} == {"cost": 8, "size": -30, "right": 0}

    second = project.ramet("prove", "c1", "--json").json
    assert (second["verdict"], second["objective"]) == ("improved", "size")
    assert delivered(project, second["branch"]) == ["cost 12", "size 10", "right 1"]
    assert second["alpha"] + result["proof"]["alpha"] < 0.025 and second["pairs"] > result["proof"]["pairs"]
    listed = project.ramet("frontier", "--json").json["candidates"]
    assert {row["id"]: row["branch"] for row in listed} == {"c0": result["branch"], "c1": second["branch"], "c4": None}
    broken = project.ramet("prove", "c2", "--json", code=None).json
    assert broken["verdict"] == "unproven" and "hard limit" in broken["reason"]


def test_the_frontier_can_be_keyed_by_case_objective_or_both(project):
    objectives = [SCORE, {"name": "size", "direction": "min"}]
    tables = ("one 9\ntwo 5\nsize 5", "one 0\ntwo 6\nsize 5", "one 1\ntwo 1\nsize 1")
    seat = by_ticket(*(f"echo '{table}' > src/a.txt" for table in tables))
    for keys, members in {"case": ["c0", "c1"], "objective": ["c0", "c2"], None: ["c0", "c2", "c1"]}.items():
        settings = {"search": {"workers": 2, "merge": False, "frontier": keys}, "budget": {"proposals": 3}}
        cases = {"train": ["one", "two"], "test": ["three"]}
        set_up(project, seat, table="one 2\ntwo 2\nsize 5\n", cases=cases, objectives=objectives, **settings)
        assert project.run()["frontier"] == members


def test_a_repeated_case_counts_only_if_every_repeat_passes(project):
    # "flaky" passes on every second run.
    command = """grep -qx $RAMET_CASE src/a.txt || { grep -qx $RAMET_CASE-flaky src/a.txt &&
        echo >> $NOTES/runs && [ $(($(wc -l < $NOTES/runs) % 2)) = 1 ]; }"""
    evaluator = {"command": command, "format": "exitcode", "files": []}
    cases = {"train": ["one", "two"], "repeats": 2}
    seat = by_ticket(add("two-flaky"), add("two"))
    set_up(project, seat, table="one\n", evaluator=evaluator, cases=cases, budget={"proposals": 2})
    result = project.run()
    assert project.outcomes() == {"c0": "stepping-stone", "c1": "accepted"} and len(project.noted("runs")) == 2
    assert (result["verdict"], result["objectives"]["score"]["gain"]) == ("improved", 0.5)


def test_a_gain_bought_with_a_slow_evaluation_is_rejected(project):
    set_up(project, add("all 1", "sleep 3"), evaluator={"max_cost_ratio": 1.5})
    assert project.run()["verdict"] == "unchanged"
    [row] = project.log()
    assert row["outcome"] == "rejected-cost" and "the limit is 1.5" in row["reason"]


def test_gains_on_separate_lines_are_merged_with_no_seat_call(project):
    seat = by_ticket("sed -i.old '1s/1/5/' src/a.txt; rm src/*.old", "sed -i.old '4s/1/3/' src/a.txt; rm src/*.old")
    set_up(project, seat, table="all 1\n#\n#\nall 1\n", budget={"proposals": 2})
    result = project.run()
    merge = project.rows()[result["candidate"]]
    assert (merge["operator"], merge["seat"], merge["parents"]) == ("merge", None, ["c0", "c1"])
    assert delivered(project, result["branch"]) == ["all 5", "#", "#", "all 3"] and project.noted("seat") == ["0", "1"]


def test_only_a_conflict_goes_to_a_seat(project):
    seat = """case $RAMET_TICKET in 0) echo 'one 5' > src/a.txt;; 1) echo 'two 4' > src/a.txt;;
        *) if grep -q union; then echo 'two 4' >> src/a.txt; fi;; esac"""
    set_up(project, seat, table="one 1\n", cases={"train": ["one", "two"]}, budget={"proposals": 6})
    result = project.run()
    [crossover] = [row for row in project.log() if row["operator"] != "mutate"]
    assert (crossover["operator"], crossover["parents"], crossover["seat"]) == ("crossover", ["c0", "c1"], "seat0")
    prompt = project.prompt(crossover["id"])
    assert "+one 5" in prompt and "+two 4" in prompt
    assert result["candidate"] == crossover["id"] and delivered(project, result["branch"]) == ["one 5", "two 4"]
