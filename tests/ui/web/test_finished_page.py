"""What the page and the terminal say of a finished run, and the commands that they offer."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from support.project import by_ticket, shared_project
from support.scoring import add, named, set_up
from support.web import open_candidate, open_view, press, serve, start_afresh, visit

CHECK = r"! grep -q broken src/* || { printf 'step 1\rstep 2\rKeyError: zebra\n1 test failed\n'; exit 1; }"


@pytest.fixture(scope="module")
def trade_offs(tmp_path_factory):
    """Two runs. In the older, c0 wins, c1 trades score for size, and c2 fails `check`. The newer finds nothing."""
    seat = by_ticket(
        add("all 0.001", to="b") + r"; printf 'half\rdone\n'",
        add("all -1", "size -15", to="c"),
        add("# broken"),
    )
    objectives = [{"name": "score", "direction": "max", "at_least": 8}, {"name": "size", "direction": "min"}]
    with shared_project(tmp_path_factory.mktemp("trade-offs")) as project:
        tables = {"evaluator": {"check": CHECK}, "search": {"workers": 3, "merge": False}, "budget": {"proposals": 3}}
        set_up(project, seat, "all 10\nsize 200\n", objectives=objectives, **tables)
        project.older = project.run()["run"]
        project.newer = project.run("--proposals", 0)["run"]
        project.address = serve(project)
        yield project


@pytest.fixture(scope="module")
def shared_page(trade_offs, browser):
    address = f"{trade_offs.address}&run={trade_offs.older}"
    with visit(browser, address, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


@pytest.fixture
def older(shared_page):
    return start_afresh(shared_page)


def copy_and_run(project, place, name):
    """Use the button beside a command, and run what it copied."""
    place.get_by_role("button", name=f"Copy ramet {name}").click()
    page = place.page
    expect(page.locator("#toast")).to_have_text("Copied.")
    return project.ramet(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])


def test_every_command_shown_for_an_older_run_names_it(trade_offs, older):
    project = trade_offs
    assert "Applied c0" in copy_and_run(project, older.get_by_label("Next steps"), "apply").out
    assert project.read("src/b.txt") == "all 0.001\n"
    (project.root / "src/b.txt").unlink()
    shown = []
    for view in ("Overview", "Frontier", "Steer"):
        open_view(older, view)
        shown += older.locator("main code").all_inner_texts()
    older.get_by_label("Hint", exact=True).last.fill("Try harder")
    press(older, "Send hint", f"ramet resume --run {project.older}")
    commands = [code for code in shown if code.startswith("ramet ")]
    assert len(commands) > 5 and all(code.endswith(f" --run {project.older}") for code in commands), commands
    assert f"Take it: ramet apply --run {project.older}" in project.ramet("status", "--run", project.older).out
    assert "--run" not in project.ramet("status").out


def test_a_trade_off_can_be_delivered_and_its_proof_and_branch_are_shown(trade_offs, older):
    open_view(older, "Frontier")
    offers = older.get_by_role("region", name="Take one of them")
    expect(offers).to_contain_text(f"ramet prove c1 --run {trade_offs.older}")
    press(older, "Prove and deliver c1", "Proving c1")
    branch = f"ramet/{trade_offs.older}-c1"
    expect(offers).to_contain_text(f"git merge {branch}")
    assert trade_offs.git("show", f"{branch}:src/c.txt") == "all -1\nsize -15"
    open_view(older, "Overview")
    for place in (older.get_by_role("region", name="Other proofs"), open_candidate(older, "c1")):
        expect(place).to_contain_text("c1 is proven better than the baseline in size")
        expect(place).to_contain_text(f"ramet apply c1 --run {trade_offs.older}")
    assert f"It is on the branch {branch}." in trade_offs.ramet("status", "--run", trade_offs.older).out


def test_the_headline_names_the_objective_that_gained_and_says_what_got_worse(project, browser):
    objectives = [{"name": "score", "direction": "max"}, {"name": "size", "direction": "min"}]
    set_up(project, add("all -1", "size -15"), "all 10\nsize 200\n", objectives=objectives)
    project.run()
    claim, loss = "c0 is proven better than the baseline in size.", "But score got 10.0% worse, from 10 to 9."
    assert f"Improved: {claim}\n{loss}\n" in project.ramet("prove", "c0").out
    with visit(browser, serve(project), charts=False) as page:
        expect(page.locator(".headline")).to_have_text("7.5% better in size")
        for words in (claim, loss):
            expect(page.get_by_label("Verdict")).to_contain_text(words)


def test_what_changed_is_exactly_the_delivered_changes(project, browser):
    seat = by_ticket("echo 3 > src/a.txt; echo Raise a", "echo 5 > src/b.txt; echo Raise b")
    highest = 'echo "{\\"score\\": $(cat src/*.txt | sort -n | tail -1)}" > "$RAMET_RESULT"'
    project.simple(seat, {"eval.sh": highest}, budget={"proposals": 2})
    result = project.run()
    assert project.show("c1")["parents"] == ["c0"]
    assert project.git("diff", "--name-only", "main", result["branch"]) == "src/b.txt"
    listed = "What changed (1 idle change trimmed away):\n  c1    Raise b  (gain 2 in score)\n  In src/b.txt (+1 -0)\n"
    assert listed in project.ramet("status").out
    with visit(browser, serve(project), charts=False) as page:
        rows = page.get_by_role("region", name="What changed").get_by_role("listitem")
        expect(rows).to_have_text([re.compile("c1Raise bgain 2 in score")])
        expect(page.get_by_role("region", name="Dropped")).to_contain_text("Raise a")
        expect(page.get_by_role("region", name="Behaviour")).to_contain_text("Not compared with the baseline")
        expect(page.get_by_role("region", name="Behaviour")).to_contain_text("No tests ran")


def test_after_a_veto_of_the_winner_the_page_tells_the_truth_and_the_next_step(project, browser):
    search = {"workers": 2, "order": "ticket", "merge": False}
    project.simple(by_ticket("echo 9 > src/a.txt", "echo 5 > src/a.txt"), search=search, budget={"proposals": 2})
    branch = project.run()["branch"]
    warning = f"The branch {branch} still holds c0, but you vetoed it. Do not merge it."
    truth = "our veto left no winner. c1 also beat the baseline in the search"
    with visit(browser, serve(project), charts=False, permissions=["clipboard-read", "clipboard-write"]) as page:
        open_candidate(page, "c0")
        page.once("dialog", lambda question: question.accept())
        press(page, "Veto", "Vetoed c0")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Verdict")).to_contain_text(truth)
        expect(page.locator("main")).to_contain_text(warning)
        status = project.ramet("status").out
        assert truth in status and warning in status and "Find the best of the rest, and prove it" in status
        assert truth in project.ramet("report", "--markdown").out
        copy_and_run(project, page.get_by_label("Next steps"), "resume")
        expect(page.get_by_label("Verdict")).to_contain_text("c1 is proven better")
        expect(page.locator("main")).not_to_contain_text("Do not merge")
    assert project.git("show", f"{branch}:src/a.txt") == "5"


def test_a_change_is_left_out_and_the_rest_is_proven_again(project, browser):
    seat = by_ticket("echo 3 > src/a.txt; echo Raise a", "echo 5 > src/b.txt; echo Raise b")
    project.simple(seat, budget={"proposals": 2}, behaviour={"keep": True, "command": "echo same"})
    first = project.run()
    with visit(browser, serve(project), charts=False) as page:
        expect(page.get_by_role("region", name="Behaviour")).to_contain_text(
            "No difference from the baseline was found"
        )
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Leave out c0").click()
        expect(page.get_by_role("region", name="Left out")).to_contain_text("Raise a")
        expect(page.get_by_label("Verdict")).to_contain_text("c1 is proven better")
        expect(page.locator("#state")).to_have_text("finished")
        second = project.status()
        expect(page.get_by_label("Next steps")).to_contain_text(f"git merge {second['branch']}")
        expect(page.get_by_role("region", name="What changed").get_by_role("listitem")).to_have_count(1)
        page.get_by_role("link", name=first["run"]).click()
        expect(page.get_by_role("region", name="What changed").get_by_role("listitem")).to_have_count(2)
    assert project.git("diff", "--name-only", "main", second["branch"]) == "src/b.txt"


def says_what_the_terminal_says(project, page, *expected):
    status = project.ramet("status").out
    for words in expected:
        assert words in status
        expect(page.get_by_label("Verdict")).to_contain_text(re.compile(re.escape(words), re.IGNORECASE))
    labels = [line.partition(": ramet ")[0] for line in status.splitlines() if ": ramet " in line]
    expect(page.get_by_label("Next steps").locator("dt")).to_have_text(labels)


def test_an_unchanged_run_gives_the_reason_for_its_end_and_the_next_step(trade_offs, browser):
    with visit(browser, trade_offs.address, charts=False) as page:
        reasons = ("no candidate beat the baseline", "The search ended at its limit on proposals.")
        says_what_the_terminal_says(trade_offs, page, *reasons, "ramet resume --proposals MORE")


def test_an_unproven_run_gives_the_reason_for_its_end_and_the_next_step(project, browser):
    set_up(project, add("train-0 5"), cases={"train": named("train", 1), "test": named("test", 8)})
    reason = project.run()["proof"]["reason"]
    with visit(browser, serve(project), charts=False) as page:
        says_what_the_terminal_says(
            project, page, f"c0 led the search, but {reason}", "limit on proposals", "ramet log"
        )


def test_a_failed_check_is_found_by_its_error_text(older):
    open_view(older, "Candidates")
    rows = older.locator("main tbody tr")
    expect(rows.first).to_contain_text("1 test failed")
    older.get_by_label("Search candidates").fill("keyerror zebra")
    expect(rows).to_have_text([re.compile("c2.*KeyError: zebra")])
    older.get_by_label("Search candidates").clear()


def test_hard_limits_are_drawn(older):
    expect(older.get_by_label("Verdict")).to_contain_text("it must be at least 8")
    for view in ("Overview", "Frontier"):
        open_view(older, view)
        label = older.locator(".plot").first.get_by_text("limit: at least 8")
        expect(label).to_be_visible()
        plot, place = older.locator(".plot").first.bounding_box(), label.bounding_box()
        assert (
            plot["x"] < place["x"] < plot["x"] + plot["width"] and plot["y"] < place["y"] < plot["y"] + plot["height"]
        )


def test_an_id_may_be_typed_in_capitals(trade_offs, older):
    open_candidate(older, "c0").get_by_label("Compare with").fill("C1")
    older.keyboard.press("Enter")
    expect(older.locator("#panel").get_by_role("columnheader")).to_have_text(["In the search", "c1", "c0", "Gain"])
    assert trade_offs.ramet("show", "C1", "--json", "--run", trade_offs.older).json["id"] == "c1"


def test_a_small_gain_is_not_shown_as_zero(trade_offs, older):
    expect(older.locator(".headline")).to_have_text(re.compile(r"0\.010?% better in score"))
    status = trade_offs.ramet("status", "--run", trade_offs.older).out
    assert re.search(r"10 -> 10\.001, 0\.010?% better", status) and " 0.0% " not in status


def test_a_carriage_return_starts_a_new_line(trade_offs, older):
    panel = open_candidate(older, "c0")
    panel.get_by_role("button", name="Transcript").click()
    expect(panel.locator("pre")).to_contain_text(re.compile("half\ndone"))
    older.keyboard.press("Escape")
    expect(open_candidate(older, "c2").locator(".reason")).to_contain_text(re.compile("step 1\nstep 2\nKeyError"))
    shown = trade_offs.ramet("show", "c0", "--run", trade_offs.older).out
    assert "half\n    done" in shown and "\ufffd" not in shown
