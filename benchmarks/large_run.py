"""How quickly `ramet status` and the page answer on a large run.

    python benchmarks/large_run.py [CANDIDATES]

A real run of one proposal is extended through the journal's own events: eight workers, and up to three evaluations
and eight events per candidate. No seat wrote those candidates; they have no files of their own.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from ramet.journal.home import RunFolder
from support.large_journal import extend
from support.project import COLD, Project
from support.web import chromium, open_view, serve

REPEATS = 5


def children_cpu():
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def descendants_cpu():
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children(recursive=True))


def time_status(project, *flags):
    began, cpu = time.monotonic(), children_cpu()
    project.spawn("status", *flags, prefix=COLD).wait()
    return time.monotonic() - began, children_cpu() - cpu


def time_page(browser, address, count):
    """Seconds and CPU seconds, of server and browser together, until each point."""
    page, marks = browser.new_page(), {}
    page.set_default_timeout(120_000)
    began, cpu = time.monotonic(), descendants_cpu()

    def mark(name):
        marks[name] = (time.monotonic() - began, descendants_cpu() - cpu)

    page.goto(address, wait_until="commit")
    page.wait_for_function("() => document.querySelector('.verdict')")
    mark("verdict and tables")
    page.wait_for_function("() => document.querySelector('.plot[data-drawn]')")
    mark("chart drawn")
    assert page.evaluate("document.querySelector('.plot').data.flatMap(t => t.customdata ?? []).length") == count
    page.keyboard.press("b")
    page.wait_for_function("() => document.querySelector('#panel .file')")
    mark("a diff open")
    page.keyboard.press("Escape")
    for name in ("Candidates", "Lineage", "Workers"):
        began, cpu = time.monotonic(), descendants_cpu()
        open_view(page, name)
        mark(f"then the view {name}")
    page.close()
    return marks


def show(label, samples):
    wall, cpu = (statistics.median(column) for column in zip(*samples, strict=True))
    print(f"{label:<58}{wall:6.2f} s {cpu:6.2f} s of CPU", flush=True)


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), Path(folder))
        try:
            project.simple()
            project.run()
            extend(RunFolder(project.run_folder), count - 1)
            print(f"{count:,} candidates; load average {psutil.getloadavg()[0]:.1f}; medians of {REPEATS}")
            show("status with no snapshot, as after a crash (once)", [time_status(project)])
            show("status", [time_status(project) for _ in range(REPEATS)])
            show("status --json", [time_status(project, "--json") for _ in range(REPEATS)])
            with chromium(project.home) as browser:
                browser.new_page().close()
                began = time.monotonic()
                address = serve(project, prefix=COLD)
                print(f"ramet ui printed its address after {time.monotonic() - began:.2f} s")
                for name, sample in time_page(browser, address, count).items():
                    show(f"page, opened at that instant (once): {name}", [sample])
                visits = [time_page(browser, address, count) for _ in range(REPEATS)]
                for name in visits[0]:
                    show(f"page, empty browser cache: {name}", [marks[name] for marks in visits])
        finally:
            project.end_children()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
