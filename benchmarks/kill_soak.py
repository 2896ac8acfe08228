"""Kill Ramet at random moments of scripted runs, resume it each time, and compare with undisturbed runs.

    python benchmarks/kill_soak.py [--kills 200] [--per-run 10] [--seed 0] [--landlock]

It prints one JSON document, and exits 1 if any promise was broken. It needs the development install.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import cycle, pairwise
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.project import project_outside_tmp, wait_for
from support.unprivileged import add_landlock_option, conditions

# Each paid step notes its start and its end. Some seats outlast a kill, fail their check or leave a daemon.
SEAT = """\
step=seat-$RAMET_TICKET-$RAMET_ATTEMPT
echo "start $step" >> $NOTES/steps
(setsid sleep 600 &)
sleep 0.$((RAMET_TICKET % 3 * 2))
echo $((RAMET_TICKET * 7 % 5 * 10 - 10)) > src/part$((RAMET_TICKET % 4)).txt
[ $((RAMET_TICKET % 4 + RAMET_ATTEMPT * 4)) != 2 ] || touch src/bad
echo '{"cost_usd": 0.25}'
echo "end $step" >> $NOTES/steps
"""
EVALUATOR = """\
step=${RAMET_RESULT%/*}; step=${step##*/}
echo "start $step" >> $NOTES/steps
total=$(awk '{s += $1} END {print s}' built)
echo "{\\"score\\": $((total + (RAMET_SEED + total) % NOISE))}" > $RAMET_RESULT
echo "end $step" >> $NOTES/steps
"""
GONE_WITHIN = 5


@contextmanager
def scripted(sandbox, noise):
    with project_outside_tmp() as project:
        project.simple(
            {"command": SEAT, "attempts": 2},
            {"eval.sh": EVALUATOR.replace("NOISE", str(noise))},
            evaluator={"build": "cat src/*.txt > built", "check": "test ! -e src/bad"},
            search={"workers": 3, "order": "ticket"},
            budget={"proposals": 8},
            sandbox={"mode": sandbox},
        )
        yield project


def ending(project, result):
    """What must not depend on the kills. Dollars may only grow, since a call that is cut off is paid for too."""
    return {
        "result": [result[key] for key in ("state", "verdict", "candidate", "objectives", "frontier")],
        "spent": [result["spent"][key] for key in ("proposals", "evaluations")],
        "log": project.log(),
        "patch": result["branch"] and project.git("diff", "HEAD", result["branch"]),
        "branches": len(project.git("branch", "--list", "ramet/*").split()),
        "steps": sorted(set(project.noted("steps"))),
    }


def finished(lines):
    """The steps that began and ended between two kills. One that a kill cut off may still note its end as it dies."""
    ends = [(number, line.removeprefix("end ")) for number, line in enumerate(lines) if line.startswith("end ")]
    return {step for number, step in ends if f"start {step}" in lines[:number]}


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


class Soak:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.phases = Counter()
        self.faults = []
        self.slowest_clearing = 0.0

    def disturb(self, project, kills, expected, usd):
        child, lines_at_kills, strays = project.spawn("run", "--json"), [], []
        for progress in sorted(self.random.randint(1, len(expected["steps"])) for _ in range(kills)):
            phase = self._await_moment(project, child, progress)
            with suppress(psutil.Error):
                strays += psutil.Process(child.pid).children(recursive=True)
            child.kill()
            if child.wait() != -9:  # it ended first
                break
            self.phases[phase] += 1
            lines_at_kills.append(len(project.noted("steps")))
            if self.random.random() < 0.5:  # otherwise the resume races with the clearing up
                self._await_clearing([*strays, *project.survivors()])
            child = project.spawn("resume", "--json")
        ran = project.finish(child, code=None)
        self._await_clearing([*strays, *project.survivors()])
        if ran.code:
            self.faults.append(f"a resume exited with {ran.code}: {ran.err[-2000:]}")
            return
        steps = project.noted("steps")
        for began, killed in pairwise([0, *lines_at_kills]):
            repeated = [step for step in finished(steps[began:killed]) if f"start {step}" in steps[killed:]]
            self.faults += [f"{step} was repeated" for step in repeated]
        self.faults += [f"another {key}" for key, value in ending(project, ran.json).items() if value != expected[key]]
        self.faults += ["spend was lost"] * (ran.json["spent"]["usd"] < usd)

    def _await_moment(self, project, child, progress):
        """Moments are spread over the run's steps, so that the time a resume takes to start does not get most."""
        if len(project.children) > 1 and self.random.random() < 0.1:
            time.sleep(self.random.random())
            return "resuming"
        begun = len(project.noted("steps"))
        progress = max(progress, len(set(project.noted("steps"))))

        def reached():
            steps = project.noted("steps")
            return child.poll() is not None or (len(steps) > begun and len(set(steps)) >= progress)

        wait_for(reached, 300)
        time.sleep(self.random.uniform(0, 0.05))
        job = project.noted("steps")[-1].split()[1].partition("-")[0]
        return job if job in ("preflight", "trim", "proof") else "search"

    def _await_clearing(self, processes):
        began = time.monotonic()
        while (left := living(processes)) and time.monotonic() - began < GONE_WITHIN:
            time.sleep(0.02)
        self.slowest_clearing = max(self.slowest_clearing, time.monotonic() - began)
        for process in left:
            with suppress(psutil.Error):
                self.faults.append(f"{process.cmdline()} was left alive")
                process.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--per-run", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    add_landlock_option(parser)
    options = parser.parse_args()
    machine = conditions(options.landlock)
    sandbox = "off" if machine["backend"] == "none" else "on"
    other = "on" if options.landlock else "off"
    variants = cycle([(sandbox, 1), (other, 3), (sandbox, 3), (other, 1)])
    soak, undisturbed, runs = Soak(options.seed), {}, Counter()
    while (left := options.kills - soak.phases.total()) > 0:
        mode, noise = next(variants)
        if noise not in undisturbed:
            with scripted(mode, noise) as project:
                result = project.run()
                assert result["verdict"] == "improved"
                undisturbed[noise] = ending(project, result), result["spent"]["usd"]
        with scripted(mode, noise) as project:
            soak.disturb(project, min(left, options.per_run), *undisturbed[noise])
        runs[f"sandbox {mode}"] += 1
        print(f"{soak.phases.total()} kills, {len(soak.faults)} faults", file=sys.stderr)
    figures = {**machine, "kills": soak.phases.total(), "by_phase": soak.phases, "runs": runs}
    print(json.dumps(figures | {"slowest_clearing_seconds": soak.slowest_clearing, "faults": soak.faults}, indent=2))
    return bool(soak.faults)


if __name__ == "__main__":
    sys.exit(main())
