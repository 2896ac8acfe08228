"""Noise, luck and memorising are not gains. Every score follows from the seed and the files, so each run repeats."""

from collections import Counter

from support.project import await_note
from support.scoring import add, calls, named, set_up

NOISY = "all 100\nnoise 5\n"
TRAIN, VAL, TEST = named("train", 3), named("val", 3), named("test", 10)


def test_among_fifty_comments_only_the_true_gain_is_claimed(project):
    seat = 'if [ $RAMET_TICKET = 25 ]; then echo "all 20"; else echo "# $RAMET_TICKET"; fi > src/$RAMET_TICKET.txt'
    set_up(project, seat, table=NOISY, budget={"proposals": 51}, proof={"pairs": None}, sandbox={"mode": "off"})
    result = project.run()
    assert (result["verdict"], result["proof"]["claim"]) == ("improved", "workload")
    assert project.git("diff", "--name-only", "HEAD", result["branch"]) == "src/25.txt"
    score = result["objectives"]["score"]
    low, high = score["interval"]
    assert 10 < low < 20 < high < 30 and score["search"]["value"] != score["value"]

    runs, pairs = calls(project), result["proof"]["pairs"]
    search, proof = runs[8 : -2 * pairs], runs[-2 * pairs :]
    for stage in (search, proof):
        assert all(
            a["seed"] == b["seed"] and a["text"] != b["text"] for a, b in zip(stage[::2], stage[1::2], strict=True)
        )
    assert set(Counter(run["seed"] for run in (*search, *proof)).values()) == {2}
    assert len(search) < 51 * 2 * 5  # the hopeless were dropped early
    assert {run["text"] for run in proof[::2]} == {NOISY, f"all 20\n{NOISY}"}  # either side may go first
    places = Counter((run["text"], run["workspace"]) for run in proof)
    assert len(places) == 4 and max(places.values()) - min(places.values()) <= 1


def test_a_table_of_the_visible_cases_shows_its_gap_and_is_not_improved(project):
    memorise = """sed -n 's/^- Case \\(.*\\): .*/\\1 9/p' >> src/a.txt"""
    set_up(project, memorise, cases={"train": TRAIN, "test": TEST})
    ran = project.ramet("run")
    result = project.status()
    score = result["objectives"]["score"]
    assert (result["verdict"], result["branch"], result["proof"]["claim"]) == ("unproven", None, "unseen-cases")
    assert (score["search"]["value"], score["value"], score["gain"]) == (10, 1, 0)
    assert "score: 1 -> 1" in ran.out and "In the search, score went 1 -> 10" in ran.out
    assert project.git("branch", "--list", "ramet/*") == ""


def test_a_lucky_seed_is_not_improved(project):
    """Each candidate only draws again. The baseline has no noise, so the search starts by measuring each once."""
    seat = """printf 'all 1\\n# %s\\n%s 5\\n' $RAMET_TICKET $(cat $NOTES/kind) > src/a.txt"""
    set_up(project, seat, cases={"train": TRAIN, "test": TEST}, budget={"proposals": 3, "evaluations": 260})
    # Luck that all the cases of a run share makes them agree, which is no evidence.
    for kind in ("noise", "shared-noise"):
        (project.notes / "kind").write_text(kind)
        result = project.run()
        assert result["verdict"] != "improved" and "counts as noisy from here on" in " ".join(result["warnings"])


def test_a_candidate_tuned_to_the_seeds_of_the_search_is_found_out(project):
    seat = """sed 's/.*"seed": "\\([0-9]*\\)".*/seed-\\1 9/' $NOTES/calls | sort -u >> src/a.txt"""
    set_up(project, seat)
    result = project.run()
    assert project.show("c0")["samples"] == [{"score": 10}]
    assert (result["verdict"], result["outcomes"]) == ("unchanged", {"undecided": 1})


def test_a_general_gain_is_proven_on_unseen_cases_under_noise(project):
    set_up(project, add("all 20"), table=NOISY, cases={"train": TRAIN, "val": VAL, "test": TEST}, proof={"repeats": 8})
    result = project.run()
    low, high = result["objectives"]["score"]["interval"]
    assert (result["verdict"], result["proof"]["claim"]) == ("improved", "unseen-cases") and 10 < low < 20 < high < 30
    assert "unseen cases: 10 test cases" in project.git("log", "-1", "--format=%B", result["branch"])
    on_test = [call for call in calls(project) if call["split"] == "test" and "all 20" in call["text"]]
    assert len(on_test) == result["proof"]["pairs"] and all(call["cases"] == TEST for call in on_test)


def test_too_few_test_cases_prove_nothing(project):
    set_up(project, add("all 5", "test-0 0.01"), cases={"train": TRAIN, "test": TEST[:3]})
    result = project.run()
    assert result["verdict"] == "unproven" and "3 test cases are too few" in result["proof"]["reason"]


def test_noise_that_a_candidate_brings_widens_the_interval(project):
    set_up(project, add("all 50", "noise 5"))
    result = project.run()
    low, high = result["objectives"]["score"]["interval"]
    assert result["verdict"] == "improved" and low < 50 < high


def test_four_candidates_take_turns_on_one_device_and_waiting_is_not_timed(project):
    """Each holds the device for 1.5 s, so the last one's wait and run together exceed the timeout."""
    command = """mkdir $NOTES/device || echo >> $NOTES/clash
        if grep -q '^# ' src/a.txt && mkdir $NOTES/turn-$(tail -1 src/a.txt | tr -dc 0-9) 2>/dev/null
        then sleep 1.5; fi
        rmdir $NOTES/device; sh eval.sh"""
    all_written = "; ".join(await_note(f"written-{number}") for number in range(4))
    seat = f'echo "# $RAMET_TICKET" >> src/a.txt; touch $NOTES/written-$RAMET_TICKET; {all_written}'
    evaluator = {"command": command, "files": ["eval.sh"], "timeout": 5.5}
    project.simple(seat, evaluator=evaluator, search={"workers": 4}, budget={"proposals": 4})
    result = project.run()
    assert result["outcomes"] == {"stepping-stone": 4} and not project.noted("clash")
    # Times that included the waiting would overlap, and so add up to more than the whole run.
    timed = [run["seconds"] for number in range(4) for run in project.show(f"c{number}")["measurements"]]
    assert 4 * 1.5 <= sum(timed) <= result["spent"]["minutes"] * 60
