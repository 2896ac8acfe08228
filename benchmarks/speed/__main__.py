"""Run Ramet, helix, openevolve and gepa on the same scripted work, and print Markdown tables.

It exits 1 if a tool did not do the stated work. It needs Linux with bubblewrap, the development install, and an
otherwise idle machine.
"""

import argparse
import compileall
import sys
from pathlib import Path

from benchmarks.environments import RELEASES, environment
from benchmarks.speed.results import Results
from benchmarks.speed.rows import ROWS, Row, Sizes
from benchmarks.speed.schedule import interleave, run_all
from benchmarks.speed.tables import Report, hardware
from benchmarks.speed.tools import TOOLS
from benchmarks.speed.tools.ramet import SOURCE

LEGEND = """\
Each figure is a median, with the least and the most in brackets. Ratios use the medians, and a ratio's
brackets set the extremes against each other. "Whole run" is from the start of the process to its end, with Ramet's
preflight, trim and proof. "Marginal" is the mean time between the starts of seat calls, from the first to the last.
The "sleeps" are one agent call and one evaluation for each proposal. Ramet's sandbox is on; the others have none."""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", type=int, choices=ROWS, default=list(ROWS), metavar="ROW", help="rows, from 1 to 3")
    add("--tools", nargs="+", choices=TOOLS, default=list(TOOLS), help="the tools to run")
    add("--repeats", type=int, default=3, help="runs of each tool on each work (3); 0 only prints --results")
    add("--scale", type=float, default=1, help="shrink the proposals and files, as 0.1 does for a quick look")
    add(
        "--workers", type=int, default=4, help="workers in rows 2 and 3 (4, the fastest for helix and Ramet on 2 cores)"
    )
    add("--frugal-workers", type=int, default=2, help="Ramet's workers on the large repository (2)")
    add("--batch", type=int, default=0, help="proposals in a generation of helix and gepa in row 1 (one a worker)")
    add("--overlap", action="store_true", help="save time in row 1: run all repeats of helix and gepa at once")
    add("--keep", type=Path, metavar="DIR", help="leave Ramet's projects here, each with a rerun.sh")
    add("--results", type=Path, metavar="FILE", help="append samples to this JSON Lines file, and skip those it has")
    add("--redo", nargs="+", choices=TOOLS, default=[], help="run these tools again, even if --results has them")
    options = parser.parse_args()
    if options.scale <= 0 or min(options.workers, options.frugal_workers) < 1 or options.batch < 0:
        parser.error("--scale, --workers, --frugal-workers and --batch must be positive")
    return options


def print_tables(rows: dict[int, Row], results: Results) -> None:
    print(f"Hardware: {hardware()}. Peers: {', '.join(RELEASES.values())}.\n\n{LEGEND}")
    for number, row in rows.items():
        row.describe(report := Report(results))
        print(f"\n### {number}. {row.title}\n\n{report}")


def main() -> bool:
    options = parse_options()
    sizes = Sizes(options.scale, options.workers, options.frugal_workers, options.batch)
    rows, results = {number: ROWS[number](sizes) for number in options.only}, Results(options.results)
    trials = [
        trial
        for trial in interleave(list(rows.values()), options.repeats)
        if trial.tool in options.tools and (trial not in results.samples or trial.tool in options.redo)
    ]
    for peer in sorted({trial.tool for trial in trials} & RELEASES.keys()):
        environment(peer)
    compileall.compile_dir(SOURCE, quiet=2)  # as the peers' installs do
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    run_all(trials, results, options.keep and options.keep.resolve(), options.overlap)
    print_tables(rows, results)
    return any(sample.faults for row in rows.values() for run in row.runs for sample in results.of(*run))


if __name__ == "__main__":
    sys.exit(main())
