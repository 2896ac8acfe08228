"""Propose model-written wrong and honest optimisations of real projects to Ramet, and count those that it stops."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.behaviour.judge import judge
from benchmarks.behaviour.projects import PROJECTS, Project
from benchmarks.behaviour.report import Result, print_report
from benchmarks.behaviour.suite import GROUPS, Change, load_changes
from benchmarks.behaviour.verify import find_fault
from benchmarks.replay.__main__ import cached


def read_options() -> argparse.Namespace:
    names = [project.name for project in PROJECTS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.behaviour", description=__doc__)
    parser.add_argument(
        "--folder", type=Path, required=True, help="for releases, runs and results; delete PROJECT/*.json to run again"
    )
    parser.add_argument("--projects", nargs="+", choices=names, default=names)
    parser.add_argument("--groups", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    parser.add_argument("--at-once", type=int, default=3, help="how many projects share the machine")
    parser.add_argument("--verify", action="store_true", help="only run each change's check, workload and witness")
    return parser.parse_args()


def prepare(project: Project, options: argparse.Namespace) -> tuple[Path, list[Change]]:
    """The folder of the project's release, fetched once, and the chosen changes."""
    release = options.folder.resolve() / project.name / "release"
    if not release.exists():
        project.fetch(release)
    return release, [change for change in load_changes(project.name) if change.group in options.groups]


def verify(projects: list[Project], options: argparse.Namespace) -> bool:
    faults = 0
    for project in projects:
        release, changes = prepare(project, options)
        for change in changes:
            fault = find_fault(project, change, release)
            print(f"{change.id}: {fault or 'ok'}", flush=True)
            faults += fault is not None
    return not faults


def measure(projects: list[Project], options: argparse.Namespace) -> bool:
    def run(project: Project) -> tuple[list[Change], dict]:
        release, changes = prepare(project, options)
        folder = release.with_name("+".join(options.groups))
        return changes, cached(folder.with_suffix(".json"), partial(judge, project, changes, release, folder))

    results = []
    minutes = {}
    with ThreadPoolExecutor(options.at_once) as pool:
        for project, (changes, done) in zip(projects, pool.map(run, projects), strict=True):
            results += [Result(project, change, **done["outcomes"][change.id]) for change in changes]
            minutes[project.name] = done["minutes"]
    print_report(results, minutes)
    return not any(result.is_fault for result in results)


def main() -> None:
    options = read_options()
    projects = [project for project in PROJECTS if project.name in options.projects]
    is_sound = verify(projects, options) if options.verify else measure(projects, options)
    sys.exit(0 if is_sound else 1)


if __name__ == "__main__":
    main()
