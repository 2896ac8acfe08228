"""Targets through the command line: following them, keeping to them, and choosing among them."""

from collections import Counter

import pytest

from support.model_server import ModelServer
from support.project import await_note, by_ticket, wait_for

# The score is the number that follows "SCORE" in the sources.
SCORER = """\
total=$(cat src/* | sed -n 's/.*SCORE \\([0-9]*\\).*/\\1/p' | awk '{s += $1} END {print s + 0}')
echo "{\\"score\\": $total}" > $RAMET_RESULT
"""
LANGUAGES = {
    "py": ("def {name}(text):\n{body}\n", "    {};"),
    "js": ("function {name}(text) {{\n{body}\n}}\n", "  {};"),
    "go": ("func {name}(text string) {{\n{body}\n}}\n", "\t{}"),
    "c": ("void {name}(char *text) {{\n{body}\n}}\n", "  {};"),
}
FIRST = ["words = cut(text, 1)", "words = strip(words, 2)", "count = size(words) + 3"]
SECOND = ["table = index(text, 7) * 4", "table = fold(table, 9)", "emit(table, text, 5)"]


def source(suffix, score, **functions):
    outer, line = LANGUAGES[suffix]
    bodies = functions | {"points": [f'note("SCORE {score}")']} if score else functions
    parts = [outer.format(name=name, body="\n".join(map(line.format, body))) for name, body in bodies.items()]
    return ("package src\n\n" if suffix == "go" else "") + "\n".join(parts)


def set_up(project, files, seat, targets, **tables):
    project.configure(seat, targets=targets, **tables)
    project.commit({"eval.sh": SCORER, **files})


def becomes(number):
    return f"rm src/*; cp variants/{number}/[a-z]* src/"


@pytest.mark.parametrize("suffix", ["py", "js", "go"])
def test_a_target_is_followed_until_it_is_deleted(project, suffix):
    def variant(number, **files):
        return {f"variants/{number}/{name}.{suffix}": content for name, content in files.items()}

    whole, other = FIRST + SECOND, ["show(text)"]
    files = {
        f"src/lexer.{suffix}": source(suffix, 1, tokenise=whole, render=other),
        # Without this, `scan` would be a top-level module that may not change, which src/scan.py would shadow.
        **{f"variants/{number}/__init__.py": "" for number in range(4)},
        **variant(0, lexer=source(suffix, 2, render=other), scan=source(suffix, 0, tokenise=whole)),
        **variant(1, lexer=source(suffix, 3, render=other), scan=source(suffix, 0, scan_all=whole)),
        **variant(2, lexer=source(suffix, 4, render=other), scan=source(suffix, 0, head=FIRST, tail=SECOND)),
        **variant(3, lexer=source(suffix, 5, render=other)),
    }
    seat = "echo >> $NOTES/calls; " + becomes("$RAMET_TICKET")
    targets = [{"id": "tokenise", "file": f"src/lexer.{suffix}", "function": "tokenise", "hint": "Mind the quotes."}]
    set_up(project, files, seat, targets, search={"structural": 1.0}, budget={"proposals": 9})
    result = project.run()
    rows = project.log()
    assert [row["outcome"] for row in rows] == ["accepted"] * 4 + ["needs-remap"] * 2
    assert len(project.noted("calls")) == 4 and result["limit"] == "targets"
    assert {id: sorted(row["successors"]) for id, row in result["targets"].items()} == {
        "tokenise": ["tokenise-2"],
        "tokenise-2": ["scan_all"],
        "scan_all": ["head", "tail"],
        "head": [],
        "tail": [],
    }
    assert {row["state"] for row in result["targets"].values()} == {"lost"}
    assert f"`tokenise` in src/scan.{suffix}" in project.prompt("c1") and "`scan_all`" in project.prompt("c2")
    assert "Mind the quotes." in project.prompt("c3")
    assert project.prompt("c3").count("score 1 -> 2") == 1
    assert "score 1 -> 2" in project.read(".ramet/memory/targets/scan_all.md")
    assert len({row["move"] for row in rows}) == 6


def test_a_stale_target_is_found_by_description_or_by_asking(project):
    code = source("c", 1, split_words=["split(text, tokens)"], left=["blend(colours)"], right=["blend(colours, 2)"])
    targets = [
        {"id": "lexer", "file": "src/old.c", "function": "lex", "description": "splits text into tokens"},
        {"id": "mixer", "file": "src/old.c", "function": "mix", "description": "blends colours"},
    ]
    tables = {"search": {"structural": 0.0}, "budget": {"proposals": 2}}
    set_up(project, {"src/new.c": code}, "true", targets, **tables)
    result = project.run()
    assert "`split_words` in src/new.c" in project.prompt("c0") and "not in the baseline" in result["warnings"][0]
    assert project.outcomes()["c1"] == "needs-remap" and result["targets"]["mixer"]["successors"] == ["left", "right"]

    with ModelServer("It is number 2.") as server:
        advisor = {"kind": "model", "role": "advisor", "model": "m", "base_url": server.url()}
        advisor["price"] = {"input": 1000.0, "output": 0.0}
        project.configure(seats=["true", advisor], targets=targets, **tables)
        result = project.run()
    assert len(server.requests) == 1 and "`right` in src/new.c" in project.prompt("c1")
    assert result["spent"]["usd_by_phase"]["advice"] == 1


def test_a_mutation_keeps_to_its_target_and_a_structural_change_need_not(project):
    start = source("py", 0, points=['note("SCORE 1")'], other=["pass"])
    better = start.replace("SCORE 1", "SCORE 2")
    variants = [
        better.replace("points(text)", "points(text, more)"),
        better.replace("pass", "return"),
        better.replace("note(", "note(("),
        f"# a remark\n{start}".replace('note("SCORE 1")', "note( 'SCORE 1' )"),
        f"import re\n\n_SPACE = re.compile(' ')\n\ndef _helper():\n    pass\n\n{better}".replace("SCORE 2", "SCORE 0"),
        f"import re\n_SPACE = re.compile( ' ' )  # same\ndef _helper(): pass\n{better}".replace("SCORE 2", "SCORE 0"),
    ]
    files = {"src/m.py": start} | {f"variants/{n}/m.py": text for n, text in enumerate(variants)}
    targets = [{"id": "points", "file": "src/m.py", "function": "points"}]
    evaluator = {"check": "echo >> $NOTES/checks", "files": ["eval.sh"]}
    seat = becomes("$((RAMET_TICKET % 6))")
    set_up(project, files, seat, targets, evaluator=evaluator, search={"structural": 0.0}, budget={"proposals": 6})
    project.run()
    rows = project.log()
    assert [row["outcome"] for row in rows] == [
        *("rejected-scope", "rejected-scope", "rejected-check"),
        *("rejected-duplicate", "rejected-no-gain", "rejected-duplicate"),
    ]
    assert (
        "signature" in rows[0]["reason"] and "outside `points`" in rows[1]["reason"] and "syntax" in rows[2]["reason"]
    )
    assert "c4 but for formatting" in rows[5]["reason"] and "score 1 -> 0" in rows[5]["reason"]
    assert len(project.noted("checks")) == 2 and "keep its signature" in project.prompt("c0")

    project.configure(seat, targets=targets, evaluator=evaluator, search={"structural": 1.0})
    assert project.resume("--proposals", "7")["verdict"] == "improved"
    winner = project.show("gen-1/points/structural-1")
    assert winner["id"] == "c6" and f"Your move is `{winner['move']}`" in winner["prompt"]
    assert "keep its signature" not in winner["prompt"] and rows[1]["label"] == "gen-1/points/mutate-2"


def aimed_at(scripts):
    """A seat that runs the script for whichever function its brief names."""
    arms = "".join(f"*'Change `{name}`'*) {script};;\n" for name, script in scripts.items())
    return f'brief=$(cat); case "$brief" in\n{arms}esac'


def test_most_tickets_go_to_the_target_that_matters_unless_the_user_steers(project):
    names = ["a", "b", "c", "d", "e"]
    code = source("py", 0, **{name: [f'{name}("{"SCORE" if name == "d" else "idle"} 1")'] for name in names})
    scripts = {n: f'sed -i.x "/ {n}(\\"/s/ [0-9][0-9]*/ $((RAMET_TICKET + 2))/" src/m.py; rm src/*.x' for n in names}
    targets = [{"id": name, "file": "src/m.py", "function": name} for name in names]
    set_up(
        project, {"src/m.py": code}, aimed_at(scripts), targets, search={"structural": 0.0}, budget={"proposals": 20}
    )
    tickets = {id: row["tickets"] for id, row in project.run()["targets"].items()}
    assert tickets["d"] > 10 and min(tickets.values()) >= 1

    assert "Did you mean `d`" in project.refused("boost", "dd")
    project.ramet("freeze", "d")
    project.ramet("boost", "a")
    result = project.resume("--proposals", "26")
    later = Counter(row["target"] for row in project.log()[20:])
    assert later["d"] == 0 and later["a"] > 3 and result["targets"]["d"]["state"] == "frozen"


def test_bests_are_combined_by_git_or_by_a_seat_with_its_own_brief(project):
    def raise_to(name, score):
        return f"sed -i.x '/ {name}(/s/SCORE [0-9]*/SCORE {score}/' src/m.js; rm src/*.x"

    def run(code, names, *scripts):
        targets = [{"id": name, "file": "src/m.js", "function": name} for name in names]
        search = {"structural": 0.0, "workers": 1, "order": "ticket"}
        seat = by_ticket(*scripts[:2], "true", "true") + f"; grep -q 'Cross them\\|git could not' && {scripts[2]}; true"
        set_up(project, {"src/m.js": code}, seat, targets, search=search, budget={"proposals": 6})
        result = project.run()
        return project.rows()[result["candidate"]]

    apart = 'function a() { return "SCORE 1"; }\n\n\n\nfunction b() { return "SCORE 1"; }\n'
    merged = run(apart, "ab", raise_to("a", 4), raise_to("b", 3), "true")
    assert (merged["operator"], merged["seat"], merged["label"]) == ("synergy", None, "gen-2/all/synergy-1")
    assert merged["synergy"] == {"combined": 5, "best_single": 3, "ratio": 5 / 3}

    joined = run(apart.replace("\n\n\n\n", "\n"), "ab", raise_to("a", 4), raise_to("b", 3), raise_to("b", 3))
    assert (joined["operator"], joined["seat"]) == ("synergy", "seat0")
    assert "best change to another target" in project.prompt(joined["id"])

    crossed = run(apart, "a", raise_to("a", 4), raise_to("a", 3), raise_to("a", 9))
    assert (crossed["operator"], crossed["target"]) == ("crossover", "a")
    prompt = project.prompt(crossed["id"])
    assert all(part in prompt for part in ("two versions of `a`", '"SCORE 4"', '"SCORE 3"', "keep its signature"))


def test_a_plateau_widens_the_search_and_patience_ends_it(project):
    project.simple('echo "# $RAMET_TICKET" >> src/a.txt', search={"patience": 10}, budget={"proposals": 30})
    result = project.run()
    assert (result["limit"], result["spent"]["proposals"]) == ("patience", 10)
    operators = [row["operator"] for row in project.log()]
    assert set(operators[:5]) == {"mutate"} and "structural" in operators[5:]
    assert "found nothing better" in project.prompt("c9") and "found nothing better" not in project.prompt("c1")


def test_a_file_is_followed_when_it_is_renamed(project):
    seat = by_ticket("mv src/a.txt src/moved.txt; echo 1 >> src/moved.txt")
    files = {"src/a.txt": "1\n" + "# a line that stays\n" * 5}
    targets = [{"id": "a", "file": "src/a.txt"}]
    project.simple(seat, files, targets=targets, search={"structural": 1.0}, budget={"proposals": 2})
    assert project.run()["targets"]["a"]["successors"] == ["moved.txt"] and "src/moved.txt" in project.prompt("c1")


def test_a_freeze_reaches_a_live_run_at_its_next_ticket(project):
    targets = [{"id": name, "file": f"src/{name}.txt"} for name in "ab"]
    seat = f"touch $NOTES/started; {await_note('go')}; echo $((RAMET_TICKET + 2)) > src/a.txt"
    project.simple(seat, {"src/b.txt": "0\n"}, targets=targets, search={"structural": 0.0}, budget={"proposals": 3})
    child = project.spawn("run")
    wait_for((project.notes / "started").exists)
    project.ramet("freeze", "b")
    (project.notes / "go").touch()
    project.finish(child)
    assert [(row["target"], row["outcome"]) for row in project.log()] == [("a", "accepted")] * 3


def test_targets_are_proposed_from_a_profile_or_by_a_seat(project):
    sizes = {"a": 10, "b": 10, "c": 10, "d": 1_500_000, "e": 10}
    code = "".join(f"def {name}():\n    return sum(i for i in range({size}))\n\n" for name, size in sizes.items())
    bench = "import json, os, sys; sys.path[:0] = ['src']; from m import *; a(), b(), c(), d(), e()\n"
    bench += "json.dump({'score': 1}, open(os.environ['RAMET_RESULT'], 'w'))\n"
    answer = '[{"file": "src/m.py", "function": "b", "hint": "Use a formula."}, {"file": "src/m.py", "function": "z"}]'
    seat = f"grep -q 'd: def d()' && echo '{answer}' > ramet-answer.json"
    project.simple(seat, {"src/m.py": code, "bench.py": bench}, evaluator={"command": "python3 bench.py"})
    (found,) = project.ramet("targets", "--json", "--write").json["targets"]
    assert (found["id"], found["file"], found["function"]) == ("d", "src/m.py", "d") and found["share"] > 0.7
    assert 'hint = "Use a formula."' in project.ramet("targets", "--ask", "seat0", "--write").out
    assert list(project.run("--proposals", "0")["targets"]) == ["d", "b"]
    project.configure(targets=[{"id": "x", "file": "eval.sh"}])
    assert "eval.sh belongs to the evaluator" in project.refused()


def test_formatting_can_be_mended_for_a_linter_and_a_target_can_be_removed(project):
    seat = by_ticket("[ $RAMET_ATTEMPT = 0 ] && echo x=2 > src/m.py || echo x = 2 > src/m.py", "echo 2 > src/a.txt")
    tables = {"evaluator": {"check": "grep -q ' = ' src/m.py", "files": ["eval.sh"]}, "search": {"structural": 0.0}}
    targets = [{"id": "m", "file": "src/m.py"}]
    project.simple({"command": seat, "attempts": 2}, {"src/m.py": "x = 1\n"}, targets=targets, **tables)
    project.run()
    assert [attempt["stage"] for attempt in project.show("c0")["attempts"]] == ["check", None]
    project.configure(seat, **tables)
    result = project.resume("--proposals", "2")
    assert (result["candidate"], result["targets"]) == ("c1", {})


def test_the_one_plausible_match_is_offered_to_the_author(project):
    code = source("py", 0, combine=["blend(pixels)", 'note("SCORE 1")'], render=["show(text)"])
    targets = [{"id": "mixer", "file": "src/old.py", "function": "mix", "description": "blends colours"}]
    set_up(project, {"src/new.py": code}, "sed -i 's/SCORE 1/SCORE 2/' src/new.py", targets, search={"structural": 0.0})
    result = project.run()
    assert project.outcomes()["c0"] == "accepted" and result["targets"]["mixer"]["successors"] == ["combine"]
    assert "`mix` in src/old.py, is no longer there" in project.prompt("c0")
    assert "`combine` in src/new.py" in project.prompt("c0")
