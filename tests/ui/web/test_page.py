"""The page in a real browser. Each test is one long visit, since a run and a browser are dear."""

import re

from playwright.sync_api import expect

from support.project import await_note, by_ticket, wait_for
from support.scoring import add, named, set_up
from support.web import MARKUP, open_candidate, open_view, press, serve, varied_project, visit

VIEWS = ("Overview", "Candidates", "Lineage", "Frontier", "Workers", "Seats")


def plotted(page, number=0):
    script = "plot => plot.data.flatMap(trace => trace.customdata ?? []).flat().filter(Boolean)"
    return set(page.locator(".plot:visible").nth(number).evaluate(script))


def read_a_candidate_whose_text_is_markup(page):
    open_view(page, "Candidates")
    panel = open_candidate(page, "c0")
    expect(panel).to_contain_text(f"Raise {MARKUP}")
    expect(panel.locator(".file b")).to_have_text([f"src/{MARKUP}.txt", "src/a.py"])
    expect(panel.locator(".removed")).to_contain_text("a = 1")
    expect(panel.locator(".added .as-comment")).to_have_text(f"# {MARKUP}")
    for tab, content in (("Brief", "Raise the score."), ("Transcript", MARKUP)):
        panel.get_by_role("button", name=tab).click()
        expect(panel.locator("pre")).to_contain_text(content)
    panel.get_by_role("button", name="Samples").click()
    expect(panel.get_by_role("row", name="case3 12 5")).to_be_visible()
    panel.get_by_label("Compare with").fill("c4")
    page.keyboard.press("Enter")
    expect(panel.locator(".file").filter(has_text="src/b.py")).to_contain_text("b = 4")
    expect(panel.get_by_role("columnheader")).to_have_text(["In the search", "c4", "c0", "Gain"])
    expect(page.locator("img, #injected")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()


def test_a_run_is_watched_steered_and_reported(project, browser):
    varied_project(project)
    run = project.spawn("run")
    wait_for(lambda: list(project.root.glob(".ramet/runs/*/jobs/c4/attempt-0")))
    with visit(browser, serve(project)) as page:
        expect(page.locator("h1")).to_have_text(f"Raise the score. {MARKUP}")
        expect(page.get_by_label("Verdict")).to_contain_text("c0 leads")
        expect(page.locator(".tile").first).to_contain_text("Forecast: about 6")
        page.keyboard.press("h")
        page.keyboard.type("Try a lookup table")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("listitem")).to_contain_text("Try a lookup table")
        open_view(page, "Candidates")
        expect(page.locator("main tbody tr")).to_have_count(4)
        (project.notes / "go").touch()
        expect(page.locator("main tbody tr").first).to_contain_text("Raise b")
        (project.notes / "on").touch()
        project.finish(run)
        assert "Try a lookup table" in project.prompt("c5") and "lookup" not in project.prompt("c4")

        everyone = {f"c{number}" for number in range(6)}
        expect(page.locator("#state")).to_have_text("finished")
        open_view(page, "Overview")
        expect(page.get_by_label("Verdict")).to_contain_text("c5 is proven better")
        assert plotted(page) == everyone
        page.get_by_role("button", name="Dollars").click()
        expect(page.locator(".plot .xtitle")).to_have_text("dollars")
        page.locator(".plot .point").last.hover(force=True)
        expect(page.locator(".plot .hovertext")).to_be_visible()
        open_view(page, "Lineage")
        assert plotted(page) == {"baseline", *everyone}
        open_view(page, "Frontier")
        assert plotted(page, 0) == plotted(page, 1) == {"baseline", "c0", "c4", "c5"}
        open_view(page, "Workers")
        assert plotted(page) == everyone
        expect(page.locator(".funnel b")).to_have_text(["6", "6", "4", "4", "3", "3"])
        read_a_candidate_whose_text_is_markup(page)

        report = project.ramet("report", "--json").json["file"]
        open_candidate(page, "c3")
        press(page, "Release from quarantine", "Released c3")
        page.locator("#panel").get_by_label("Next candidate").click()
        press(page, "Continue from here", "build on c4")
        page.once("dialog", lambda question: question.accept())
        press(page, "Veto", "Vetoed c4")
        expect(page.locator("#panel .pill")).to_have_text(["vetoed"])

    phone = {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark", "offline": True}
    with visit(browser, f"file://{report}", **phone) as page:
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        page.keyboard.press("t")
        expect(page.locator("html")).to_have_attribute("data-theme", "light")
        expect(page.locator("nav a")).to_have_text(list(VIEWS))
        for name in VIEWS:
            open_view(page, name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        read_a_candidate_whose_text_is_markup(page)


def test_the_whole_run_is_steered(project, browser):
    targets = [{"id": name, "file": f"src/{name}.txt"} for name in "ab"]
    seat = f"touch $NOTES/started; {await_note('go$RAMET_TICKET')}"
    project.simple(seat, {"src/b.txt": "1\n"}, targets=targets, budget={"proposals": 50})
    project.git("checkout", "-qb", "mine")
    project.commit({"src/a.txt": "7\n"})
    project.git("checkout", "-q", "main")
    run = project.spawn("run", "--json")
    wait_for((project.notes / "started").exists)
    with visit(browser, serve(project) + "#seats") as page:
        press(page, "Freeze a", "no more tickets")
        press(page, "Boost b", "most of the next tickets")
        expect(page.locator("main .pill")).to_have_text(["frozen", "boosted"])
        open_view(page, "Steer")
        press(page, "Pause", "pauses")
        (project.notes / "go0").touch()
        expect(page.locator("#state")).to_have_text("paused")
        page.get_by_label("Proposals").fill("60")
        press(page, "Change budget", "is changed")
        for ref, said in (("no-such-branch", "no-such-branch"), ("mine", "Submitted mine")):
            page.get_by_label("Branch or commit").fill(ref)
            press(page, "Submit", said)
        press(page, "Go on", "goes on")
        wait_for((project.run_folder / "jobs/c1").exists)
        press(page, "Stop", "stops")
        (project.notes / "go1").touch()
        assert project.finish(run, 3).json["state"] == "stopped"

        run = project.spawn("resume", "--json")
        expect(page.locator("#state")).to_have_text("running")
        press(page, "Stop and prove", "goes to the proof")
        (project.notes / "go2").touch()
        result = project.finish(run).json
        assert (result["limit"], result["budget"]["proposals"]) == ("request", 60)
        assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 8)


def test_undecided_changes_and_stacks_are_shown_and_can_be_vetoed(project, browser):
    amounts = (9, 8, 0, 0, 0)
    seat = by_ticket(*(add(f"all {amount}", to=f"part{number}") for number, amount in enumerate(amounts)))
    cases = {"train": named("train", 2), "val": named("val", 10)}
    set_up(project, seat, "all 100\nnoise 3\n", cases=cases, budget={"proposals": len(amounts), "evaluations": 600})
    undecided = next(change["id"] for change in project.run()["changes"] if change["state"] == "undecided")
    stack = next(row for row in project.log() if row["stack"])
    with visit(browser, serve(project)) as page:
        for view in reversed(VIEWS):
            open_view(page, view)
        expect(page.locator("main .legend").first).to_contain_text("undecided")
        for title, id in (("What changed", "c0"), ("Still undecided", undecided)):
            changes = page.get_by_role("region", name=title)
            expect(changes).to_contain_text("The search's estimate")
            row = changes.get_by_role("listitem").filter(has=page.get_by_role("link", name=id, exact=True))
            expect(row).to_contain_text(re.compile(r"(gain|loss) [\d.]+ in score, 95% interval"))
            bar, zero = (row.locator(part).bounding_box() for part in (".range", ".zero"))
            assert (bar["x"] > zero["x"]) == (title == "What changed") and bar["x"] + bar["width"] > zero["x"]
        expect(page.locator("main")).to_contain_text("on samples of 10 val cases and 2 train cases")
        expect(open_candidate(page, stack["id"]).locator(".facts")).to_contain_text(", ".join(stack["stack"]))
        page.keyboard.press("Escape")
        open_candidate(page, undecided)
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Veto", f"Vetoed {undecided}")
    assert {change["id"]: change["state"] for change in project.status()["changes"]}[undecided] == "dropped"


def test_dimensions_show_their_winners_and_open_as_runs(project, browser):
    parts = [{"name": n, "tier": "capability", "goal": f"Raise {n}.", "edit": [f"src/{n}.txt"]} for n in "ab"]
    seat = 'case "$(cat)" in *"part \\`a\\`"*) echo 3 > src/a.txt;; *"part \\`b\\`"*) echo 5 > src/b.txt;; esac'
    project.simple(seat, {"src/b.txt": "1\n"}, dimensions=parts, budget={"proposals": 4})
    project.run()
    assert "Synergy ratio 1.50" in project.ramet("report", "--markdown").out
    with visit(browser, serve(project) + "#seats") as page:
        expect(page.locator(".facts")).to_contain_text("Synergy ratio1.50")
        page.get_by_role("row", name="b capability completed").get_by_role("link", name="c0").click()
        expect(page.locator("#panel .added")).to_contain_text("5")
        assert page.title().endswith("/b · Ramet")
