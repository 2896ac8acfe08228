"""Directions, ideas and a call's further changes in the report."""

from playwright.sync_api import expect

from support.project import by_ticket
from support.web import MARKUP


def test_the_report_shows_ideas_as_text_and_links_a_further_change_to_its_call(project, browser):
    first = f"echo 2 > src/a.txt; sh $RAMET_HAND_IN First; echo 3 > src/b.txt; echo Second; echo 'Idea: Try {MARKUP}'"
    seat = by_ticket(f"{first}; echo 'Idea: Keep {MARKUP}'", "echo 4 > src/c.txt")
    project.simple(seat, budget={"proposals": 2}, sandbox={"mode": "off"})
    project.run("--no-proof")
    address = (project.run_folder / "report.html").as_uri()
    project.ramet("report")
    page = browser.new_page()
    page.goto(address)
    expect(page.get_by_text(f"Keep {MARKUP}")).to_be_visible()
    page.goto(f"{address}#overview?candidate=c0.2")
    expect(page.locator("#panel")).to_contain_text("From the call ofc0")
    page.goto(f"{address}#overview?candidate=c1")
    expect(page.locator("#panel")).to_contain_text(f"DirectionTry {MARKUP}")
    expect(page.locator("#injected")).to_have_count(0)
    page.close()
