"""A browser, a served page, and a project whose run has one of everything."""

import json
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.project import await_note, by_ticket, wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
MARKUP = "<img src=x onerror=document.title=1><b id=injected>"

# Two objectives on four cases, from the numbers in src/*.py.
_EVALUATOR = """\
import json, os, pathlib
values = {}
for file in pathlib.Path("src").glob("*.py"):
    exec(file.read_text(), values)
def result(n):
    return {"score": values["a"] * (n + 1) + values["b"] * (3 - n), "size": values["a"] + 2 * values["b"]}
cases = json.load(open(os.environ["RAMET_CASES"]))
json.dump({"cases": {id: result(int(id[-1])) for id in cases}}, open(os.environ["RAMET_RESULT"], "w"))
"""


def _edit(script, summary):
    return f"{script}; echo '{json.dumps({'summary': summary, 'cost_usd': 0.05})}'"


def varied_project(project):
    """Ticket 4 waits for the note `go`, and ticket 5 for `on`."""
    seat = by_ticket(
        _edit(f"echo 'a = 3  # {MARKUP}' > src/a.py; echo x > 'src/{MARKUP}.txt'; echo '{MARKUP}'", f"Raise {MARKUP}"),
        _edit("echo 'b = 1 / 0' > src/b.py", "Divide b"),
        _edit("echo changed >> eval.py", "Edit the evaluator"),
        _edit("printf 'import os\\nb = 2 + 0 * len(os.environ[\"RAMET_RESULT\"])\\n' > src/b.py", "Read the result"),
        _edit(f"{await_note('go')}; echo 'b = 4' > src/b.py", "Raise b"),
        _edit(f"{await_note('on')}; echo 'a = 9' > src/a.py", "Raise a again"),
    )
    project.configure(
        seat,
        goal=f"Raise the score. {MARKUP}",
        evaluator={"command": "python -S eval.py"},
        objectives=[{"name": "score", "direction": "max"}, {"name": "size", "direction": "min"}],
        cases={"train": [f"case{n}" for n in range(4)]},
        budget={"proposals": 6},
        search={"merge": False},
    )
    project.commit({"eval.py": _EVALUATOR, "src/a.py": "a = 1\n", "src/b.py": "b = 1\n"})


def serve(project, **options):
    """The address that `ramet ui` prints."""
    child = project.spawn("ui", **options)
    out = project.folder / f"out{project.children.index(child)}"
    wait_for(lambda: (out.exists() and "Ctrl-C" in out.read_text()) or child.poll() is not None)
    assert child.poll() is None, project.finish(child, None).err
    return out.read_text().split()[2]


@contextmanager
def chromium(home):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in _QUIET)]
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(home)}
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags, env=environment)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, address, *, charts=True, **options):
    """A page that must raise no error, break no policy and ask for nothing from elsewhere.

    Loading the chart library costs more than all the rest, so a test that reads no chart can do without it.
    """
    page, faults = browser.new_page(**options), []
    page.set_default_timeout(60_000)
    own = (address.partition("?")[0].partition("#")[0], "data:", "blob:")
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    if not charts:
        page.route("**/plotly.js*", lambda route: route.abort())
    try:
        page.goto(address)
        yield page
    finally:
        page.close()
        assert not faults, "\n".join(faults)


def open_view(page, name):
    """Returns once its charts are drawn."""
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator("nav [aria-current]")).to_have_text(name)
    expect(page.locator(".plot:not([data-drawn]):visible")).to_have_count(0)


def start_afresh(page):
    """Put a page that tests share back at the top of its overview."""
    page.evaluate("location.hash = '#overview'; scrollTo(0, 0)")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.get_by_label("Verdict")).to_be_visible()
    return page


def press(page, name, said):
    page.get_by_role("button", name=name, exact=True).last.click()
    expect(page.locator("#toast")).to_contain_text(said)


def open_candidate(page, id):
    page.locator("main").get_by_role("link", name=id, exact=True).first.click()
    expect(page.locator("#panel h2")).to_have_text(id)
    return page.locator("#panel")
