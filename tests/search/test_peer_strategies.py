"""`greedy`, `islands` and `map-elites` in whole runs, and the settings that imported projects get for them."""

import tomllib

import pytest

from support.project import by_ticket
from support.scoring import add, set_up

QUICK = {"evaluator": {"deterministic": True}, "sandbox": {"mode": "off"}}


def parents_in_a_search(project, scripts, table="all 1\n", **search):
    search["order"] = "arrival"
    set_up(project, by_ticket(*scripts), table, search=search, budget={"proposals": len(scripts)}, **QUICK)
    assert project.run()["verdict"] == "improved"
    return [row["parents"][0] for row in project.log()]


def test_greedy_builds_on_the_leader_alone(project):
    parents = parents_in_a_search(project, [add("# tie"), add("all 2"), add("all -1"), add("all 1")], strategy="greedy")
    assert parents == ["baseline", "baseline", "c1", "c1"]
    assert project.status()["outcomes"] == {"accepted": 2, "rejected-no-gain": 2}


@pytest.mark.parametrize(("rate", "after_migration"), [(0.1, ["c2", "c2"]), (0, ["c2", "c3"])])
def test_islands_are_separate_until_the_best_migrates(project, rate, after_migration):
    scripts = [add(f"all {gain}") for gain in (9, 1, 8, 2, -1, -2)]
    settings = {"islands": 2, "archive": 1, "migration_interval": 4, "migration_rate": rate}
    parents = parents_in_a_search(project, scripts, strategy="islands", **settings)
    assert parents == ["baseline", "baseline", "c0", "c1", *after_migration]


def test_map_elites_keeps_the_best_of_each_cell_of_a_reported_feature(project):
    points = [(9, 0), (3, 10), (2, 10), (5, 1), (4, 9), *((-n, 0) for n in range(7))]
    scripts = [f"printf 'all {score}\\ndepth {depth}\\n' > src/a.txt" for score, depth in points]
    settings = {"strategy": "map-elites", "features": ["depth"], "feature_bins": {"depth": 2}}
    parents = parents_in_a_search(project, scripts, "all 1\ndepth 0\n", **settings)
    outcomes = project.outcomes()
    assert outcomes["c1"] != "rejected-no-gain" == outcomes["c11"]
    assert set(parents[5:]) - {"baseline"} == {"c0", "c4"}
    shown = project.show("c1")
    assert shown["metrics"] == {"score": 3} and shown["features"].keys() == {"depth", "size", "diff", "runtime"}
    assert (shown["features"]["depth"], shown["features"]["size"]) == (10, 1)


def test_a_feature_that_nothing_reports_is_refused(project):
    project.simple(search={"strategy": "map-elites", "features": ["depht"]}, **QUICK)
    assert "has no `depht`" in project.refused()
    project.simple(search={"features": ["size"], "feature_bins": {"depth": 3}})
    assert "`search.feature_bins` names 'depth'" in project.refused()
    project.simple(search={"features": ["depth"]}, evaluator={"format": "exitcode"})
    assert "cannot report the feature 'depth'" in project.refused()


@pytest.mark.parametrize("strategy", ["greedy", "islands", "map-elites"])
def test_each_delivers_a_gain_under_noise(project, strategy):
    seat = by_ticket(add("all 5", to="b"), add("all -5", to="c"), add("all 5", to="d"))
    search = {"strategy": strategy, "order": "arrival"}
    set_up(project, seat, "all 20\nnoise 0.1\n", search=search, budget={"proposals": 3}, sandbox=QUICK["sandbox"])
    assert project.run()["objectives"]["score"]["gain"] == pytest.approx(10, abs=1)


def test_a_change_that_is_dropped_for_failing_is_no_parent(project):
    seat = by_ticket(add("all 50", to="flaky"), *(add(f"# {number}") for number in range(3)))
    command = "{ test ! -e src/flaky.txt || mkdir $NOTES/once; } && python -IS score.py"
    search = {"strategy": "islands", "islands": 1, "archive": 1, "order": "arrival"}
    tables = {"evaluator": {"command": command}, "budget": {"proposals": 4}, "sandbox": QUICK["sandbox"]}
    set_up(project, seat, "all 20\nnoise 0.1\n", search=search, **tables)
    project.run("--no-proof")
    rows = project.rows()
    assert rows["c0"]["outcome"] == "failed-evaluation" and rows["c3"]["parents"] != ["c0"]


OPENEVOLVE = {
    "evaluator.py": "def evaluate(path): return {'combined_score': len(open(path).read()), 'depth': 2}\n",
    "initial_program.py": "X = 1\n",
}
SHINKA = {
    "evaluate.py": """\
        import json, sys  # --program_path P --results_dir D
        json.dump({"combined_score": len(open(sys.argv[2]).read())}, open(sys.argv[4] + "/metrics.json", "w"))
        json.dump({"correct": True}, open(sys.argv[4] + "/correct.json", "w"))
    """,
    "initial.py": "X = 1\n",
}
DATABASE = "database: {num_islands: 3, feature_dimensions: [complexity, depth], feature_bins: {complexity: 4}}"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (OPENEVOLVE, None),
        (
            OPENEVOLVE | {"config.yaml": DATABASE},
            {"strategy": "map-elites", "islands": 3, "migration_interval": 150, "migration_rate": 0.1}
            | {"features": ["size", "depth"], "feature_bins": {"size": 4}},
        ),
        (
            SHINKA | {"shinka.yaml": "db_config:\n  num_islands: 3\n  migration_rate: 1\n  island_elitism: true\n"},
            {"strategy": "islands", "islands": 3, "migration_interval": 10, "migration_rate": 1, "archive": 40},
        ),
        (
            SHINKA | {"run_evo.py": "db = DatabaseConfig(db_path=PATH, archive_size=20, migration_interval=5)\n"},
            {"strategy": "islands", "islands": 2, "migration_interval": 5, "migration_rate": 0, "archive": 20},
        ),
    ],
)
def test_an_imported_project_gets_its_population_settings(project, files, expected):
    project.commit(files)
    project.ramet("init", "--goal", "Raise it.", "--seat", "command:true", "--json")
    assert tomllib.loads(project.read("ramet.toml")).get("search") == expected
