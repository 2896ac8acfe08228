"""Print the scores of every method on every landscape: python -m benchmarks.exploration --results FILE"""

import argparse
import json
import math
import os
import subprocess
import tempfile
from dataclasses import astuple
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.environments import environment
from benchmarks.exploration import in_process, whole_run
from benchmarks.exploration.landscapes import BITS, Problem, climb
from ramet.search.strategies import BUILT_IN

FLIPS = (1, 3)
RIVALS = ("OpenEvolve", "Loop", "Loop, ties")
ONE_LINE = ", one line"
"""The end of a column's name if all bits are on one line, so that git cannot merge."""


def scores(method, problems):
    if method == "OpenEvolve":
        return openevolve(problems)
    if method in RIVALS:
        return [climb(problem, keep_ties=method.endswith("ties")) for problem in problems]
    strategy = method.removesuffix(ONE_LINE)
    return [in_process.search(problem, strategy, merges=strategy == method) for problem in problems]


def openevolve(problems):
    script = Path(__file__).with_name("with_openevolve.py")
    command = [environment("openevolve") / "python", "-B", script, json.dumps(list(map(astuple, problems)))]
    with tempfile.TemporaryDirectory() as scratch:
        env = {"PATH": os.defpath, "HOME": scratch, "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, cwd=scratch, env=env).splitlines()[-1])


def saved_scores(file, method, problems):
    """The scores. Those that the results file has are not computed again."""
    saved = json.loads(file.read_text()) if file and file.exists() else {}
    if missing := [problem for problem in problems if f"{method} {problem}" not in saved]:
        for problem, score in zip(missing, scores(method, missing), strict=True):
            saved[f"{method} {problem}"] = score
        if file:
            file.write_text(json.dumps(saved))
    return [saved[f"{method} {problem}"] for problem in problems]


def lead(ours, theirs):
    """The mean difference on the same seeds, with two standard errors."""
    differences = [one - other for one, other in zip(ours, theirs, strict=True)]
    return f"{fmean(differences):+.2f} ± {2 * stdev(differences) / math.sqrt(len(differences)):.2f}"


def print_table(options):
    """The first strategy is run in both layouts, and compared with the best rival."""
    first, *others = options.strategies
    rivals = [name for name in RIVALS if not (options.no_openevolve and name == "OpenEvolve")]
    methods = [first, first + ONE_LINE, *others, *rivals]
    print(f"| Landscape | Flips | {' | '.join(methods)} | Lead | Lead{ONE_LINE} |")
    print("|---" * (len(methods) + 4) + "|")
    for landscape, flips in product(options.landscapes, FLIPS):
        problems = [Problem(landscape, flips, seed) for seed in options.seeds]
        found = {method: saved_scores(options.results, method, problems) for method in methods}
        best_rival = max((found[name] for name in rivals), key=fmean)
        cells = [landscape, "1" if flips == 1 else f"1 to {flips}"]
        cells += [f"{fmean(found[method]):.2f}" for method in methods]
        cells += [lead(found[method], best_rival) for method in methods[:2]]
        print(f"| {' | '.join(cells)} |", flush=True)


def compare_with_whole_runs(options):
    cells = product(options.strategies, options.landscapes, options.seeds, ((1, False), (3, True)))
    for strategy, landscape, seed, (flips, merges) in cells:
        problem = Problem(landscape, flips, seed)
        simulated = in_process.search(problem, strategy, merges=merges)
        whole = whole_run.delivered(problem, strategy, merges=merges)
        print(f"{strategy}, {problem}, merges {merges}: {simulated:.4f} in process, {whole:.4f} delivered", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exploration", description=__doc__)
    several = partial(parser.add_argument, nargs="+")
    several("--strategies", default=list(BUILT_IN), help="names or import paths")
    several("--landscapes", default=list(BITS), choices=list(BITS))
    parser.add_argument("--runs", type=int, default=20, help="seeds for each cell")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--results", type=Path, help="a file that keeps finished cells, to go on from")
    parser.add_argument("--no-openevolve", action="store_true")
    parser.add_argument("--whole-runs", action="store_true", help="compare the simulation with `ramet run` instead")
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.runs)
    if options.whole_runs:
        compare_with_whole_runs(options)
    elif options.runs < 2:
        parser.error("the table needs --runs 2 or more")
    else:
        print_table(options)


if __name__ == "__main__":
    main()
