"""Ramet beside the gepa package on a noisy prompt task, with one scripted author and equal numbers of case runs.

    python benchmarks/noisy_cases.py [--runs 40] [--first-seed 0] [--topics 12] [--evaluations 3000] [--real]

benchmarks/rules_task.py has the task and the author. Both tools get the same train and val cases and their default
settings. Ramet's case runs include its preflight and its proof on the test cases, and it delivers the starting prompt
unless the proof succeeds. Its side runs in benchmarks/simulation.py, or with --real as `ramet run` in a git repository.
Ramet's constants were chosen on other seeds, with 8 and with 20 topics. docs/results.md has the figures.
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from types import SimpleNamespace

import gepa
import rules_task
import tomlkit
from rules_task import CASES, Task, write_rule

from simulation import Run, World

SPLITS = {"train": CASES[:80], "val": CASES[80:140], "test": CASES[140:]}
"""Ramet's default shares. Topics are dealt at random, so the order of the cases means nothing."""
OBJECTIVES = [{"name": "score", "direction": "max"}]


@dataclass(frozen=True)
class Delivery:
    """What one run of a tool came to."""

    rules: list[str]
    evaluations: int
    author_calls: int


class _Prompt(World):
    """The task as a simulated world, in which each edit adds one rule."""

    def __init__(self, task):
        self.rules = {}
        self._task = task
        self._noise = random.Random(f"noise {task.seed}")
        self._author = random.Random(f"author {task.seed}")

    def propose(self, edit, results):
        feedback = "\n".join(self._task.feedback(case, score) for case, score in results.items())
        self.rules[edit] = write_rule(feedback, self._author)

    def scores(self, edits, cases):
        return self._task.run([self.rules[edit] for edit in edits], cases, self._noise)


def simulated_ramet(task, evaluations):
    world = _Prompt(task)
    run = Run(world, task.seed, cases=SPLITS, objectives=OBJECTIVES, budget={"evaluations": evaluations})
    result = run.search_and_prove()
    return Delivery([world.rules[edit] for edit in result.delivered], result.evaluations, len(world.rules))


def real_ramet(task, evaluations):
    script = f"{sys.executable} -IS rules_task.py"
    config = {
        "goal": "Make the prompt pass more cases.",
        "evaluator": {"command": f"{script} evaluate {task.seed} {task.topics}"},
        "objectives": OBJECTIVES,
        "cases": SPLITS,
        "scope": {"edit": ["prompt.txt"]},
        "seats": [{"name": "author", "kind": "command", "command": f"{script} write {task.seed}"}],
        "budget": {"evaluations": evaluations},
        "search": {"seed": task.seed},
        "sandbox": {"mode": "off"},
    }
    with tempfile.TemporaryDirectory(prefix="noisy-cases-") as home:
        project = Path(home, "project")
        project.mkdir()
        shutil.copy(rules_task.__file__, project)
        (project / "prompt.txt").write_text(f"{rules_task.START}\n")
        (project / "ramet.toml").write_text(tomlkit.dumps(config))
        environment = {"HOME": home, "PATH": os.environ["PATH"]}

        def output(*command):
            return subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True).stdout

        output("git", "init", "--quiet")
        output("git", "add", ".")
        output("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "-m", "Start")
        result = json.loads(output(sys.executable, "-m", "ramet", "run", "--json"))
        revision = result["branch"] if result["verdict"] == "improved" else "HEAD"
        rules = output("git", "show", f"{revision}:prompt.txt").splitlines()[1:]
    calls = sum(count for outcome, count in result["outcomes"].items() if outcome != "skipped-perfect")
    return Delivery(rules, result["spent"]["evaluations"], calls)


class _Adapter:
    """The task and the author, as gepa's adapter protocol wants them."""

    def __init__(self, task):
        self.evaluations = 0
        self.author_calls = 0
        self._task = task
        self._noise = random.Random(f"noise {task.seed}")
        self._author = random.Random(f"author {task.seed}")

    def evaluate(self, batch, candidate, capture_traces=False):
        self.evaluations += len(batch)
        results = self._task.run(candidate["prompt"].splitlines()[1:], batch, self._noise)
        scores = [results[case] for case in batch]
        traces = [self._task.feedback(case, results[case]) for case in batch]
        return gepa.EvaluationBatch(outputs=scores, scores=scores, trajectories=traces if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"prompt": [{"Feedback": feedback} for feedback in eval_batch.trajectories]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.author_calls += 1
        feedback = "\n".join(row["Feedback"] for row in reflective_dataset["prompt"])
        return {"prompt": f"{candidate['prompt']}\n{write_rule(feedback, self._author)}"}


def real_gepa(task, evaluations):
    adapter = _Adapter(task)
    result = gepa.optimize(
        {"prompt": rules_task.START},
        SPLITS["train"],
        SPLITS["val"],
        adapter,
        max_metric_calls=evaluations,
        logger=SimpleNamespace(log=lambda message: None),
        seed=task.seed,
    )
    return Delivery(result.best_candidate["prompt"].splitlines()[1:], adapter.evaluations, adapter.author_calls)


def compare(tools, seeds, topics=12, evaluations=3000):
    """For each tool, by name: its true scores and its deliveries, in the order of the seeds."""
    rows = {}
    for name, tool in tools.items():
        tasks = [Task(seed, topics) for seed in seeds]
        deliveries = [tool(task, evaluations) for task in tasks]
        rows[name] = ([task.true_score(each.rules) for task, each in zip(tasks, deliveries, strict=True)], deliveries)
    return rows


def _with_error(values):
    return f"{fmean(values):.3f} ± {stdev(values) / math.sqrt(len(values)):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--topics", type=int, default=12, help="with more topics, each rule is worth less")
    parser.add_argument("--evaluations", type=int, default=3000)
    parser.add_argument("--real", action="store_true", help="run `ramet run`, and not the simulation")
    options = parser.parse_args()
    if options.runs < 2 or options.topics < rules_task.TOPICS_HARMED:
        parser.error(f"give at least two runs and {rules_task.TOPICS_HARMED} topics")
    seeds = range(options.first_seed, options.first_seed + options.runs)
    tools = {"Ramet": real_ramet if options.real else simulated_ramet, "gepa": real_gepa}
    rows = compare(tools, seeds, options.topics, options.evaluations)
    print("| Tool | True score | Lowest | Left unchanged | Rules | Author calls | Case runs |")
    print("|---" * 7 + "|")
    for name, (scores, deliveries) in rows.items():
        print(
            f"| {name} | {_with_error(scores)} | {min(scores):.3f} | {sum(not each.rules for each in deliveries)} "
            f"| {fmean(len(each.rules) for each in deliveries):.0f} "
            f"| {fmean(each.author_calls for each in deliveries):.0f} "
            f"| {fmean(each.evaluations for each in deliveries):.0f} |"
        )
    leads = [ours - theirs for ours, theirs in zip(rows["Ramet"][0], rows["gepa"][0], strict=True)]
    print(
        f"\nRamet's lead: {_with_error(leads)}. It is ahead on {sum(lead > 0 for lead in leads)} of {len(leads)} seeds."
    )


if __name__ == "__main__":
    main()
