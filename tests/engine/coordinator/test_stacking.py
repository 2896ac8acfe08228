"""The search under noise, with real git: changes are kept, left undecided or dropped, and measured in combinations."""

from support.project import await_note, by_ticket, wait_for
from support.scoring import add, calls, delivered, named, set_up

NOISY = "all 100\nnoise 2\n"
OFF = {"mode": "off"}


def files_changed(project, result):
    return project.git("diff", "--name-only", "HEAD", result["branch"]).replace("src/", "").replace(".txt", "").split()


def test_gains_that_are_too_small_to_see_alone_are_stacked(project):
    """Each gain is about as large as the noise of one pair of runs."""
    effects = (3, 3, -4, 3, 0, 3, -4, 3)
    seat = by_ticket(*(add(f"all {effect}", to=f"c{number}") for number, effect in enumerate(effects)))
    set_up(project, seat, table=NOISY, budget={"proposals": 8, "evaluations": 130}, proof={"pairs": None}, sandbox=OFF)
    result = project.run()
    assert result["verdict"] == "improved" and result["spent"]["evaluations"] <= 130
    assert set(files_changed(project, result)) - {"c4"} == {"c0", "c1", "c3", "c5", "c7"}
    outcomes = project.outcomes()
    assert [outcomes[id] for id in ("c0", "c2", "c6")] == ["accepted", "rejected-no-gain", "rejected-no-gain"]


def test_the_proof_of_a_small_gain_may_use_what_the_search_left_unspent(project):
    """The 30% of the budget that is kept for the proof pays for 27 pairs."""
    budget = {"proposals": 1, "evaluations": 200}
    tables = {"objectives": [{"name": "score", "direction": "max", "min_gain": 0.02}], "proof": {"pairs": None}}
    set_up(project, add("all 2", to="b"), table=NOISY, budget=budget, sandbox=OFF, **tables)
    result = project.run()
    assert result["proof"]["most_pairs"] > 30 and result["spent"]["evaluations"] <= 200


def test_a_change_that_shows_nothing_is_undecided_and_not_a_failure(project):
    seat = by_ticket(f"{add('# idle', to='b')}; echo Reword a comment.", "true")
    budget = {"proposals": 2, "evaluations": 45}
    set_up(project, seat, table=NOISY, search={"order": "arrival"}, budget=budget, sandbox=OFF)
    assert project.run()["outcomes"] == {"undecided": 1, "no-change": 1}
    assert "- undecided: Reword a comment. (its effect is too small to tell so far)" in project.prompt("c1")
    memory = project.read(".ramet/memory/general.md")
    assert "Reword" in memory.partition("## Too small to tell")[2].partition("##")[0] and memory.count("Reword") == 1


def test_git_and_check_say_which_changes_go_together(project):
    """All start from the baseline. c0 and c1 rewrite one line, and `check` forbids c2 beside c3."""
    rewrite = "sed -i 's/^all 0$/all {}/' src/b.txt".format
    seat = by_ticket(rewrite(20), rewrite(40), add("all 20", to="c2"), add("all 40", to="c3"), add("all 20", to="c4"))
    evaluator = {"check": "! test -e src/c2.txt -a -e src/c3.txt", "files": ["score.py"]}
    tables = {"search": {"population": 5}, "budget": {"proposals": 5}, "sandbox": OFF}
    set_up(project, seat, table=NOISY, files={"src/b.txt": "all 0\n"}, evaluator=evaluator, **tables)
    result = project.run()
    assert files_changed(project, result) == ["b", "c3", "c4"]
    assert delivered(project, result["branch"], "b") == ["all 40"]
    assert project.rows()["c0"]["reason"] == "it conflicts with c1, which gained more"


def test_rules_added_at_the_same_place_do_not_conflict(project):
    seat = by_ticket(add("all 20"), add("all -20"), add("all 21"))
    set_up(project, seat, table=NOISY, search={"population": 3}, budget={"proposals": 3}, sandbox=OFF)
    assert delivered(project, project.run()["branch"])[2:] == ["all 20", "all 21"]


def test_a_stack_can_be_the_parent_of_a_later_run(project):
    seat = by_ticket(add("all 20", to="c0"), add("all 21", to="c1"))
    set_up(project, seat, table=NOISY, search={"population": 2}, budget={"proposals": 2}, sandbox=OFF)
    first = project.run("--no-proof")
    assert first["candidate"].startswith("s")
    project.run("--no-proof", "--proposals", "1", "--parent", f"{first['run']}:{first['candidate']}")
    assert project.outcomes()["p0"] == "accepted"


def test_code_that_git_cannot_merge_is_merged_by_definition(project):
    """Joining the lines of c2 and c3 would put the decorator on the wrong function."""
    edits = ("1i import a", "1i import b", "/^def f/i @cache", "/^def f/i def g(): pass")
    scripts = [f"sed -i '{edit}' code.py; {add(f'all {20 + 10 * n}', to=f'c{n}')}" for n, edit in enumerate(edits)]
    files = {"code.py": "import z\n\n\ndef f(): pass\n"}
    tables = {"scope": {"edit": ["src/**", "code.py"]}, "search": {"population": 4}, "budget": {"proposals": 4}}
    set_up(project, by_ticket(*scripts), table=NOISY, files=files, sandbox=OFF, **tables)
    code = project.git("show", f"{project.run()['branch']}:code.py").splitlines()
    assert sorted(code[:2]) == ["import a", "import b"]
    assert list(filter(None, code[3:])) == ["def g(): pass", "@cache", "def f(): pass"]


def test_stop_and_prove_measures_the_changes_that_were_waiting(project):
    seat = by_ticket(add("all 40", to="c0"), f"touch $NOTES/waiting; {await_note('go')}")
    budget = {"proposals": 40, "evaluations": 200}
    set_up(project, seat, table=NOISY, search={"order": "arrival"}, budget=budget, sandbox=OFF)
    child = project.spawn("run", "--json")
    wait_for((project.notes / "waiting").exists)
    project.ramet("stop", "--prove")
    (project.notes / "go").touch()
    result = project.finish(child).json
    assert (result["verdict"], result["limit"], files_changed(project, result)) == ("improved", "request", ["c0"])


def test_a_change_that_crashes_the_evaluator_is_found_among_others(project):
    """The budget is too small to run each proposal alone."""
    scripts = [add("all 20", to=f"c{number}") for number in range(6)]
    scripts[3] = add("all crash", to="c3")
    set_up(project, by_ticket(*scripts), table=NOISY, budget={"proposals": 6, "evaluations": 90}, sandbox=OFF)
    result = project.run()
    assert files_changed(project, result) == ["c0", "c1", "c2", "c4", "c5"]
    assert project.outcomes()["c3"] == "failed-evaluation" and result["spent"]["evaluations"] <= 90


def test_a_lucky_candidate_does_not_block_a_better_constant_one(project):
    """The baseline has no noise. The first candidate scores 10 on average, and 14 on the seed of the search."""
    lucky = r"""printf 'all 10\nnoise 1\nseed-%s 4\n' $(head -1 $NOTES/calls | cut -d'"' -f8) > src/a.txt"""
    seat = by_ticket(lucky, "echo all 12 > src/a.txt")
    set_up(project, seat, table="all 5\n", budget={"proposals": 2}, sandbox=OFF)
    result = project.run()
    assert project.show("c0")["samples"][0]["score"] > 12
    assert delivered(project, result["branch"]) == ["all 12"]
    assert any("c0 scored differently on a second seed" in warning for warning in result["warnings"])


def test_a_limit_holds_and_a_tie_goes_to_the_next_objective(project):
    objectives = [{"name": "score", "direction": "max"}, {"name": "size", "direction": "min", "at_most": 12}]
    seat = by_ticket(add("all 30", "size 9", to="big"), add("all 20", to="good"), add("size -2", to="small"))
    set_up(project, seat, table=f"{NOISY}size 10\n", objectives=objectives, budget={"proposals": 3}, sandbox=OFF)
    assert files_changed(project, project.run()) == ["good", "small"]
    assert "breaks a hard limit" in project.rows()["c0"]["reason"]


def test_val_is_sampled_and_a_bad_minibatch_does_not_reject(project):
    cases = {"train": named("train", 3), "val": named("val", 40)}
    seat = add("all 9", *(f"train-{number} -12" for number in range(3)), to="b")
    set_up(project, seat, table=NOISY, cases=cases, sandbox=OFF)
    assert project.run()["verdict"] == "improved"
    samples = [tuple(call["cases"]) for call in calls(project) if call["split"] == "val" and len(call["cases"]) < 40]
    assert {len(sample) for sample in samples} == {8} and len(set(samples)) == len(samples) / 2 > 1
    assert "val-" not in project.prompt("c0") + project.read(".ramet/memory/general.md")


def test_a_veto_takes_one_change_out_of_the_stack(project):
    scripts = [add("all 20", to=f"c{number}") for number in range(3)]
    set_up(project, by_ticket(*scripts), table=NOISY, search={"order": "arrival"}, budget={"proposals": 3}, sandbox=OFF)
    assert files_changed(project, project.run()) == ["c0", "c1", "c2"]
    project.ramet("veto", "c0")
    result = project.resume()
    assert files_changed(project, result) == ["c1", "c2"]
    assert "is a combination" in project.refused("veto", result["candidate"])


def test_a_killed_search_resumes_to_the_same_result(project):
    pause = f"if [ $(wc -l < $NOTES/calls) -ge 17 ]; then touch $NOTES/waiting; {await_note('go')}; fi"
    evaluator = {"command": f"python -IS score.py; {pause}", "files": ["score.py"]}
    seat = by_ticket(*(add(f"all {effect}", to=f"c{number}") for number, effect in enumerate((9, -9, 9))))
    set_up(project, seat, table=NOISY, evaluator=evaluator, budget={"proposals": 3}, sandbox=OFF)
    child = project.spawn("run")
    wait_for((project.notes / "waiting").exists)
    child.kill()
    child.wait()
    (project.notes / "go").touch()
    resumed = project.resume(), project.log()
    project.ramet("clean", "--all")
    fresh = project.run(), project.log()
    assert resumed[1] == fresh[1] and resumed[0]["objectives"] == fresh[0]["objectives"]
    assert project.noted("seat") == ["0", "1", "2"] * 2


def test_experiments_share_a_slow_build_and_never_run_check(project):
    seat = by_ticket(add("all 1", to="b"), add("all 1", to="c"))
    evaluator = {"build": "echo >> $NOTES/builds; sleep 0.6", "check": "echo >> $NOTES/checks", "files": ["score.py"]}
    tables = {"search": {"order": "arrival"}, "budget": {"proposals": 2}, "sandbox": OFF}
    set_up(project, seat, table=NOISY, evaluator=evaluator, **tables)
    project.ramet("doctor")
    before = {name: len(project.noted(name)) for name in ("builds", "checks", "calls")}
    project.run("--no-proof")
    stacks = sum(id.startswith("s") for id in project.outcomes())
    builds, checks, runs = (len(project.noted(name)) - count for name, count in before.items())
    assert checks <= 2 + stacks and runs >= 10 and builds < runs * 0.6
