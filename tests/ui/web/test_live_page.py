"""The page of a run that is still going on."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from support.project import SUM_EVALUATOR, await_note, shared_project, wait_for
from support.web import open_view, press, serve, start_afresh, visit


class LiveRun:
    """A run whose every proposal waits to be let go, and then adds a change that gains."""

    def __init__(self, project):
        self.project = project
        self.waiting = 0
        seat = f"touch $NOTES/at$RAMET_TICKET; {await_note('go$RAMET_TICKET')}; echo 2 > src/$RAMET_TICKET.txt"
        project.simple(f"{seat}; echo Add file $RAMET_TICKET", budget={"proposals": 50, "minutes": 90})
        project.spawn("run")
        self.advance()
        self.advance()
        self.address = serve(project)

    def advance(self):
        """Let one proposal end, and return its id once the next has its brief."""
        (self.project.notes / f"go{self.waiting}").touch()
        self.waiting += 1
        wait_for((self.project.notes / f"at{self.waiting}").exists)
        return f"c{self.waiting - 1}"

    def advance_on(self, page):
        expect(page.locator("main").get_by_role("link", name=self.advance(), exact=True).first).to_be_attached()


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with shared_project(tmp_path_factory.mktemp("live")) as project:
        yield LiveRun(project)


@pytest.fixture(scope="module")
def shared_page(live, browser):
    with visit(browser, live.address, charts=False, viewport={"width": 1280, "height": 800}) as page:
        expect(page.locator("#state")).to_have_text("running")
        yield page


@pytest.fixture
def page(shared_page):
    return start_afresh(shared_page)


def test_what_is_going_on_now_and_the_next_step_are_on_a_laptops_first_screen(page):
    expect(page.get_by_role("region", name="Now")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Next steps")).to_contain_text("ramet stop --prove --run ")


def test_updates_keep_the_selection_focus_and_scroll(live, page):
    change = page.get_by_role("region", name="Kept so far").get_by_role("listitem").first
    link = change.get_by_role("link")
    link.focus()
    change.get_by_text("Add file 0").select_text()
    page.evaluate("scrollTo(0, 300)")
    before = change.bounding_box()
    live.advance_on(page)
    assert page.evaluate("String(getSelection())") == "Add file 0"
    assert change.bounding_box() == before and page.evaluate("scrollY") > 0
    link.focus()
    live.advance_on(page)
    expect(link).to_be_focused()


def test_a_click_is_not_lost_to_an_update(live, page):
    open_view(page, "Candidates")
    newest = page.locator("main tbody tr").first.get_by_role("link").first
    id = newest.inner_text()
    newest.hover()
    page.mouse.down()
    added = live.advance()
    with page.expect_response(lambda reply: "api/board" in reply.url and f'"{added}"' in reply.text()):
        pass
    page.mouse.up()
    expect(page.locator("#panel h2")).to_have_text(id)


def test_closing_a_candidate_by_keyboard_returns_to_its_link(live, page):
    open_view(page, "Candidates")
    link = page.get_by_role("row", name="Add file 0").get_by_role("link", name="c0")
    link.focus()
    page.keyboard.press("Enter")
    expect(page.locator("#panel .added")).to_be_visible()
    page.locator("#panel .added td").last.select_text()
    live.advance_on(page)
    assert page.evaluate("String(getSelection())").strip() == "2"
    page.keyboard.press("Escape")
    expect(link).to_be_focused()


def test_a_hint_that_briefs_no_longer_hold_is_marked_and_any_can_be_removed(live, page):
    def next_brief():
        live.advance()
        return re.findall(r"Advice (\d)", live.project.prompt(f"c{live.waiting}"))

    open_view(page, "Steer")
    hints = page.get_by_role("region", name="Hint").get_by_role("listitem")
    for number in range(1, 7):
        page.locator("#hint").fill(f"Advice {number}")
        page.keyboard.press("Control+Enter")
        expect(hints).to_have_count(number)
        expect(page.locator("#hint")).to_have_value("")
    expect(hints.filter(has_text="no longer in briefs")).to_have_text([re.compile("Advice 1")])
    assert "1     Advice 1  (no longer in briefs" in live.project.ramet("status").out
    assert next_brief() == list("23456")
    press(page, "Remove the hint Advice 4", "is removed")
    expect(hints.filter(has_text="no longer in briefs")).to_have_count(0)
    live.project.ramet("unhint", 2)
    assert "lists its hints" in live.project.refused("unhint", 9)
    assert next_brief() == list("1356")


def test_a_budget_below_what_is_spent_needs_a_confirmation_and_an_emptied_limit_goes(live, page):
    open_view(page, "Steer")
    page.get_by_label("Proposals").fill("1")
    with page.expect_event("dialog", lambda question: question.dismiss() is None) as asked:
        page.get_by_role("button", name="Change budget").click(no_wait_after=True)
    assert "a limit of 1 ends the search" in asked.value.message
    live.advance()
    expect(page.get_by_label("Proposals")).to_have_accessible_name(re.compile(f"{live.waiting + 1} spent"))
    expect(page.get_by_label("Proposals")).to_have_value("1")
    assert live.project.status()["budget"]["proposals"] == 50
    page.get_by_label("Proposals").fill("")
    press(page, "Change budget", "is changed")
    assert live.project.status()["budget"] == {"proposals": None, "usd": None, "minutes": 90, "evaluations": None}
    page.get_by_label("Minutes").fill("")
    press(page, "Change budget", "no limit at all")


def test_the_header_says_when_contact_is_lost(live, browser):
    address = serve(live.project)
    server = live.project.children[-1]
    with ExitStack() as stack:
        sizes = ({"width": 1280, "height": 800}, {"width": 390, "height": 844})
        pages = [stack.enter_context(visit(browser, address, charts=False, viewport=size)) for size in sizes]
        for page in pages:
            expect(page.locator("#state")).to_have_text("running")
            page.evaluate("scrollTo(0, 500)")
        server.kill()
        for page in pages:
            expect(page.locator("#state")).to_have_text("contact lost")
            expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
            expect(page.get_by_role("alert")).to_contain_text("ramet ui --run ")
            assert page.evaluate("scrollY") > 0


def test_preflight_is_named_once(project, browser):
    project.simple(files={"eval.sh": f"{await_note('go')}\n{SUM_EVALUATOR}"})
    project.spawn("run")
    wait_for(lambda: list(project.root.glob(".ramet/runs/*/jobs/preflight")))
    with visit(browser, serve(project), charts=False) as page:
        expect(page.get_by_role("row", name="preflight")).to_contain_text("measuring")
        assert "  preflight: measuring for " in project.ramet("status").out
