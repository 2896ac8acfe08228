"""Evolving in parts and assembling them, with scripted seats."""

import json

from support.model_server import ModelServer
from support.project import await_note, wait_for

# `sh part.sh NAME` measures one file alone.
PART = """echo "{\\"score\\": $(head -1 src/$1.txt)}" > $RAMET_RESULT\n"""
FILES = {"part.sh": PART, "src/core.txt": "1\n", "src/left.txt": "1\n", "src/right.txt": "1\n"}


def dimension(name, tier="capability", **more):
    own = {"goal": f"Raise {name}.", "edit": [f"src/{name}.txt"], "command": f"sh part.sh {name}"}
    return {"name": name, "tier": tier, **own, **more}


THREE = [dimension("core", "foundation"), dimension("left"), dimension("right")]


def add(name, amount=1):
    return f"echo $(($(head -1 src/{name}.txt) + {amount})) > src/{name}.txt"


def seat(assemble="true", **parts):
    """Runs the script of the part that its brief is about, or `assemble` when asked for that."""
    scripts = {name: add(name) for name in ("core", "left", "right")} | parts
    arms = "".join(f"*'part `{name}`'*) echo {name} >> $NOTES/calls; {script};;\n" for name, script in scripts.items())
    return f"""brief=$(cat); case "$brief" in\n{arms}*'evolved separately'*) {assemble};;\nesac"""


def stages(result):
    return [" ".join(filter(None, row.values())) for row in result["stages"]]


def test_a_foundation_and_two_capabilities_are_evolved_and_assembled(project):
    # Each capability waits for the other, so they must run side by side.
    left = f"touch $NOTES/left; {await_note('right')}; {add('left', '1 + RAMET_TICKET')}"
    right = f"touch $NOTES/right; {await_note('left')}; {add('right', 10)}; echo '{json.dumps({'cost_usd': 0.5})}'"
    tables = {"dimensions": THREE, "search": {"workers": 2, "merge": False}, "budget": {"proposals": 14}}
    project.simple(seat(left=left, right=right), FILES, **tables)
    result = project.run()

    order = stages(result)
    assert order[:6] == [
        *("classified", "decomposed", "dimension-started core", "dimension-completed core"),
        *("dimension-started left", "dimension-started right"),
    ]
    assert sorted(order[6:8]) == ["dimension-completed left", "dimension-completed right"]
    assert order[8:] == ["assembly-started", "assembly-completed", "run-completed"]
    dimensions, assembly = result["dimensions"], result["assembly"]
    assert [(row["tier"], row["state"], row["proposals"]) for row in dimensions.values()] == [
        ("foundation", "completed", 4),
        *[("capability", "completed", 4)] * 2,
    ]
    core, *others = (row["gain"] for row in dimensions.values())
    assert (assembly["combined"], assembly["best_single"]) == (core + sum(others), core + max(others))
    assert assembly["ratio"] > 1 and assembly["parts"] == ["core", "left", "right"] and not assembly["fell_back"]
    assert (result["verdict"], result["objectives"]["score"]["gain"]) == ("improved", assembly["combined"])
    assert (result["spent"]["proposals"], result["spent"]["usd"]) == (14, 2)

    own = ["--run", dimensions["left"]["run"], "--json"]
    rows = {row["id"]: row for row in project.ramet("log", *own).json["candidates"]}
    assert [rows[id]["generation"] for id in ("c0", "c1")] == [1, 1] and rows["c3"]["generation"] > 1
    first, second = (project.ramet("show", id, *own).json["prompt"] for id in ("c0", "c1"))
    assert "Its layout is:\n\nsrc/core.txt" in first and "sh part.sh left" in first
    assert len({prompt.partition("Yours is: ")[2].partition("\n")[0] for prompt in (first, second)}) == 2
    assert "one dimension of a run" in project.refused("resume", "--run", dimensions["left"]["run"])
    assert "times the best single winner's" in project.ramet("status").out


def test_a_conflict_goes_to_a_seat_and_a_kill_redoes_no_dimension(project):
    shared = [dimension(name, edit=[f"src/{name}.txt", "src/notes.md"]) for name in ("left", "right")]
    parts = {name: f"{add(name, 5)}; echo {name} > src/notes.md" for name in ("left", "right")}
    resolve = "mkdir $NOTES/assembling && sleep 600; echo 6 | tee src/left.txt > src/right.txt"
    project.simple(seat(resolve, **parts), FILES | {"src/notes.md": "\n"}, dimensions=shared, budget={"proposals": 4})
    child = project.spawn("run")
    wait_for((project.notes / "assembling").exists, 300)
    child.kill()
    child.wait()
    result = project.resume()
    assert sorted(project.noted("calls")) == ["left", "right"] and stages(result).count("assembly-started") == 1
    winner = project.rows()[result["candidate"]]
    assert (result["verdict"], winner["operator"], winner["seat"]) == ("improved", "assemble", "seat0")
    assert result["assembly"]["ratio"] == 2


def test_a_composite_that_fails_is_refined_with_the_reason(project):
    check = "[ $(cat src/left.txt src/right.txt | grep -c 6) != 2 ] || { echo both want port 6; exit 1; }"
    scripts = seat(add("right", 1), left=add("left", 5), right=add("right", 5))
    evaluator = {"check": check, "files": ["*.sh"]}
    project.simple(scripts, FILES, dimensions=THREE[1:], evaluator=evaluator, budget={"proposals": 4})
    result = project.run()
    assert project.outcomes()["m0"] == "rejected-check" and "both want port 6" in project.prompt("c0")
    assert (result["candidate"], result["assembly"]["combined"]) == ("c0", 11)


def test_a_larger_budget_finishes_an_assembly_that_a_dollar_cap_cut_short(project):
    check = "[ $(cat src/left.txt src/right.txt | grep -c 2) != 2 ]"
    writer = {"command": seat(add("right")), "max_usd": 0.5}
    tables = {"dimensions": THREE[1:], "evaluator": {"check": check, "files": ["*.sh"]}}
    project.simple(writer, FILES, budget={"proposals": None, "usd": 1.0}, **tables)
    assert "one call in each of 2 dimensions" in project.refused("run", "--usd", "0.9")
    assert project.run()["assembly"]["fell_back"] and len(project.noted("calls")) == 2
    assert project.resume("--usd", "1.5")["assembly"]["parts"] == ["left", "right"]


def test_a_harmful_part_is_left_out_and_a_failed_one_ends_no_other(project):
    harmful = f"{add('core')}; echo -50 >> src/core.txt"
    parts = [dimension("core"), *THREE[1:], dimension("lost", edit=["src/a.txt"], command="exit 9")]
    project.simple(seat(core=harmful), FILES, dimensions=parts, budget={"proposals": 6})
    result = project.run()
    assert result["dimensions"]["core"]["winner"] and "status 9" in result["dimensions"]["lost"]["reason"]
    assert project.outcomes()["m0"] == "rejected-no-gain"
    assert (result["assembly"]["parts"], result["assembly"]["fell_back"]) == (["left", "right"], True)
    assert project.git("diff", "--name-only", "main", result["branch"]).split() == ["src/left.txt", "src/right.txt"]


def test_a_seat_proposes_dimensions_and_only_testable_ones_are_kept(project):
    by_cases = {"name": "left", "goal": "Raise left.", "edit": ["src/left.txt"], "cases": ["left*"]}
    proposed = [
        by_cases,
        by_cases | {"name": "right", "edit": ["src/right.txt"], "cases": ["right1"]},
        by_cases | {"name": "blind", "edit": ["src/core.txt"]},
        {"name": "vague", "goal": "Be nice.", "edit": ["src/**"]},
    ]
    command = 'echo "$RAMET_SPLIT $RAMET_CASE" >> $NOTES/cases; head -1 src/${RAMET_CASE%?}.txt'
    tables = {
        "evaluator": {"format": "numbers", "command": command, "files": []},
        "cases": {"train": ["left1", "right1"], "val": ["left2"], "test": ["left3"]},
        "budget": {"proposals": 2},
    }
    with ModelServer(json.dumps(proposed), json.dumps(proposed[:1])) as server:
        planner = {"kind": "model", "role": "advisor", "model": "m", "base_url": server.url()}
        project.simple(files=FILES, seats=[seat(), planner], **tables)
        config = project.read("ramet.toml")
        answer = project.ramet("dimensions", "--ask", "model", "--json", "--write").json
        approved = project.read("ramet.toml")
        project.write({"ramet.toml": config})
        assert "does not divide" in project.ramet("dimensions", "--ask", "model").out
    assert [row["name"] for row in answer["dimensions"]] == ["left", "right"]
    assert "same result" in answer["dropped"]["blind"] and "neither cases nor" in answer["dropped"]["vague"]
    assert "left2" not in server.requests[0].turns[0] and project.read("ramet.toml") == config

    project.write({"ramet.toml": approved})
    result = project.run()
    assert [row["gain"] for row in result["dimensions"].values()] == [1, 1]
    detail = project.ramet("show", "c0", "--json", "--run", result["dimensions"]["left"]["run"]).json
    assert list(detail["cases"]) == ["left2"] and "left2" not in detail["prompt"]


SOLVE = """\
import json, os
from solver import double
rows = {row["id"]: row for row in map(json.loads, open("cases.jsonl"))}
asked = json.load(open(os.environ["RAMET_CASES"]))
scores = {id: {"score": float(double(rows[id]["x"]) == 2 * rows[id]["x"])} for id in asked}
json.dump({"cases": scores}, open(os.environ["RAMET_RESULT"], "w"))
"""


def test_a_run_from_an_empty_folder_reaches_an_improved_candidate(project):
    writer = """cat > $NOTES/brief
        if ! grep -q 'no code yet' $NOTES/brief; then echo 'def double(x): return x + x' > solver.py; exit; fi
        cp $NOTES/brief $NOTES/seed$RAMET_ATTEMPT
        case $RAMET_ATTEMPT in
        0) echo 'double = 1 / 0' > solver.py;;
        1) echo 'def double(): pass' > solver.py;;
        2) echo 'def double(x): return 0' > solver.py;;
        esac"""
    cases = "".join(json.dumps({"id": f"case-{n}", "x": 1000 + n}) + "\n" for n in range(40))
    project.write({"solve.py": SOLVE, "cases.jsonl": cases})
    project.configure(
        {"command": writer, "attempts": 3},
        evaluator={"command": "python3 -S solve.py", "check": "python3 -Sc 'import solver'"},
        cases={"file": "cases.jsonl"},
        scope={"edit": ["*.py"]},
        search={"from_nothing": True},
    )
    trace = project.folder / "trace"
    result = project.run("--trace", trace)
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 1)
    assert project.git("show", f"{result['branch']}:solver.py") == "def double(x): return x + x"
    briefs = ["\n".join(project.noted(f"seed{n}")) for n in range(3)]
    assert briefs[0].count('"x": 10') == 3 and "ZeroDivisionError" in briefs[1] and "TypeError" in briefs[2]
    assert '"span": "seed"' in trace.read_text() and project.ramet("apply", "--json").json["files"] == ["solver.py"]
