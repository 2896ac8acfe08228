"""How often `ramet compare` and hyperfine call a real timed difference, or see one where there is none.

    python benchmarks/compare_verdicts.py equal --trials 200 --pairs 30
    python benchmarks/compare_verdicts.py slower --trials 10 --pairs 60 --scale 5

It needs a C compiler and hyperfine. The workload is a loop of about 10 ms, times `--scale`. The ref `equal` differs
from `base` by a comment, and `slower` runs 5% more rounds. In each trial both tools get new builds.

hyperfine gets 3 warm-up runs, and as many runs of each side as Ramet's limit on pairs. By its summary, "R ± S times
faster" is a difference if R - S is above 1. By the t test, there is one if Welch's test on its exported times gives
p < 0.05 and the means are over 2% apart. It runs one command to the end and then the other, so a change of load
between them looks like a difference.

docs/results.md has the figures. On its "busy" machine single times varied by 20 to 30%, and on the "quiet" one by 1%.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median

from scipy.stats import ttest_ind

from ramet.engine.comparison.comparison import Question, compare
from ramet.engine.comparison.pairs import USUAL_MOST_PAIRS, Limits
from ramet.recipes.skills.recipe import SkillRecipe
from ramet.workspace.git.command import start_repository

ROUNDS = 5_000_000
SOURCE = """\
/* {comment} */
int main(void) {{
    unsigned long x = 88172645463325252UL;
    for (long round = 0; round < {rounds}; round++) {{
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
    }}
    return x == 0;
}}
"""
PERCENT_OF_ROUNDS = {"base": 100, "equal": 100, "slower": 105}
BUILD = "cc -O2 -o work work.c"
TOLERANCE = 0.02
VERDICTS = ("better", "worse", "same", "undecided")


class Silent:
    def began(self, *_):
        pass

    warmed_up = looked = began


def source(version, scale):
    return SOURCE.format(comment=version, rounds=ROUNDS * scale * PERCENT_OF_ROUNDS[version] // 100)


def make_repository(folder, scale):
    (folder / "work.c").write_text(source("base", scale))
    git = start_repository(folder, "Benchmark", "base")
    git("tag", "base")
    for name in ("equal", "slower"):
        (folder / "work.c").write_text(source(name, scale))
        git("commit", "--all", "--message", name)
        git("tag", name)


def ask_ramet(folder, head, pairs, measure):
    flags = {"command": "./work", "format": "time", "build": BUILD, "measure": measure}
    overrides = {f"evaluator.{key}": value for key, value in flags.items()}
    question = Question(folder, "base", head, Limits(TOLERANCE, pairs, minutes=5), overrides=overrides)
    return compare(question, SkillRecipe(), Silent())


def ask_hyperfine(head, runs, scale):
    """hyperfine's results for the base and the head. It times all the runs of one command, and then the other's."""
    with tempfile.TemporaryDirectory() as scratch:
        programs = []
        for folder, version in (("base", "base"), ("head", head)):
            path = Path(scratch, folder)
            path.mkdir()
            (path / "work.c").write_text(source(version, scale))
            subprocess.run(BUILD.split(), cwd=path, check=True)
            programs.append(path / "work")
        report = Path(scratch, "report.json")
        options = ["--shell=none", "--warmup=3", f"--runs={runs}", f"--export-json={report}"]
        subprocess.run(["hyperfine", *options, *programs], check=True, capture_output=True)
        return json.loads(report.read_text())["results"]


def by_summary(base, head):
    """Read "R ± S times faster" as a difference if R - S is above 1."""
    fast, slow = sorted((base, head), key=lambda result: result["mean"])
    ratio = slow["mean"] / fast["mean"]
    spread = ratio * math.hypot(slow["stddev"] / slow["mean"], fast["stddev"] / fast["mean"])
    return direction(base, head) if ratio - spread > 1 else "undecided"


def by_t_test(base, head):
    """A difference if Welch's t test on the exported times gives p < 0.05, and the means are over 2% apart."""
    p_value = ttest_ind(base["times"], head["times"], equal_var=False).pvalue
    is_large = abs(head["mean"] / base["mean"] - 1) > TOLERANCE
    return direction(base, head) if p_value < 0.05 and is_large else "undecided"


def direction(base, head):
    return "worse" if head["mean"] > base["mean"] else "better"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("head", choices=["equal", "slower"])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--pairs", type=int, default=USUAL_MOST_PAIRS, help="Ramet's limit, and hyperfine's runs")
    parser.add_argument("--scale", type=int, default=1, help="how many times longer the loop runs")
    parser.add_argument("--measure", default="wall", help="with another meter, hyperfine is left out")
    options = parser.parse_args()

    counts = {"ramet compare": Counter(), "hyperfine, summary": Counter(), "hyperfine, t test": Counter()}
    facts = {"pairs": [], "seconds": [], "change": [], "load": [], "hyperfine's deviation": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        make_repository(folder, options.scale)
        for trial in range(options.trials):
            began = time.monotonic()
            result = ask_ramet(folder, options.head, options.pairs, options.measure)
            estimate = result.findings[0].estimate
            counts["ramet compare"][result.verdict] += 1
            facts["pairs"].append(result.pairs)
            facts["seconds"].append(time.monotonic() - began)
            facts["change"].append(estimate.value / estimate.baseline - 1)
            facts["load"].append(os.getloadavg()[0])
            if options.measure == "wall":
                base, head = ask_hyperfine(options.head, options.pairs, options.scale)
                counts["hyperfine, summary"][by_summary(base, head)] += 1
                counts["hyperfine, t test"][by_t_test(base, head)] += 1
                facts["hyperfine's deviation"].append(base["stddev"] / base["mean"])
            change = facts["change"][-1]
            print(f"trial {trial + 1}: {result.verdict}, {change:+.1%} after {result.pairs} pairs", flush=True)

    print(f"\n{options.head}, {options.trials} trials of {options.measure} on {os.cpu_count()} cores")
    for tool, count in counts.items():
        if count:
            print(f"{tool:<20}", ", ".join(f"{verdict} {count[verdict]}" for verdict in VERDICTS))
    for fact, values in facts.items():
        if values:
            middle = f"mean {fmean(values):.3g}, median {median(values):.3g}"
            print(f"{fact:<22} {middle}, from {min(values):.3g} to {max(values):.3g}")


if __name__ == "__main__":
    main()
