"""The program that replays cases. It reads a job from the exchange folder, and leaves its results there.

Cases run in a forked child. If one of them ends the child, a new child goes on with the next.
"""

from __future__ import annotations

import gc
import json
import mmap
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from .exploring import Corpus, Parent
from .limits import Limits, limit_memory
from .observing import Observer
from .probes import Probes
from .project import Project
from .running import Outcome, Runner, compiled
from .steps import Step, identity
from .timing import time_twice
from .vary_cases import CaseVariations
from .vary_values import ValueVariations

_FIRST_CASES = 3
_FIRST_SECONDS = 5.0
"""The first cases in a process also pay for lazy imports and tables."""
_MOST_DEATHS = 4
_MOST_BYTES = 24_000_000


class Replay:
    def __init__(self, job: dict[str, Any], output: int) -> None:
        self._job = job
        self._output = output
        self._written = 0
        self._deadline = time.monotonic() + job["wall_seconds"]
        self._project = Project(os.path.realpath(os.getcwd()), job["editable"])
        self._limits = Limits()
        self._observer = Observer(self._project, job["views"], set(job["read"]) if "read" in job else None)
        self._runner = Runner(self._project, self._observer, self._limits)
        self._progress = memoryview(mmap.mmap(-1, 8)).cast("q")  # shared with the children
        self._cases_run = 0
        self._probes = Probes(self._project, job.get("functions", {}))

    def run(self) -> None:
        cases = self._job["cases"]
        for line in dict.fromkeys(line for case in cases for step in case["steps"] for line in step["setup"]):
            if line.startswith(("import ", "from ")):
                with suppress(Exception):
                    exec(compiled(line), {})
        limit_memory()
        gc.freeze()
        self._write({"started": True})
        task = self._job["task"]
        if task == "time":
            for _ in range(self._job["rounds"]):
                if sum(os.times()[2:4]) < self._job["cpu_seconds"]:
                    self._in_child(self._time)
        elif task == "isolate":
            self._isolate()
        else:
            self._until_done(self._explore if task == "explore" else self._replay)

    def _write(self, line: dict[str, Any]) -> None:
        self._written += os.write(self._output, json.dumps(line).encode() + b"\n")

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline and self._written < _MOST_BYTES

    def _in_child(self, work: Callable[[], None]) -> bool:
        """Whether the work came to its end."""
        if not self._has_time():
            return True
        child = os.fork()
        if child == 0:
            try:
                work()
            except BaseException:
                sys.excepthook(*sys.exc_info())
                os._exit(1)
            os._exit(0)
        return os.waitpid(child, 0)[1] == 0

    def _until_done(self, work: Callable[[int], None]) -> None:
        start = 0
        for _ in range(_MOST_DEATHS):
            if self._in_child(partial(work, start)):
                return
            self._write({"number": self._progress[0], "outcomes": [{"stopped": "died"}], "seconds": 0.0})
            start = self._progress[0] + 1

    def _run(self, number: int, steps: Sequence[Step], seconds: float) -> list[Outcome]:
        self._progress[0] = number
        if self._cases_run < _FIRST_CASES and self._job["task"] != "isolate":
            seconds = max(seconds, _FIRST_SECONDS)
        self._cases_run += 1
        outcomes = self._runner.run(steps, seconds)
        self._write({"number": number, "outcomes": outcomes, "seconds": self._runner.seconds})
        return outcomes

    def _replay(self, start: int) -> None:
        """Run the cases in order, in one process."""
        for number, case in list(enumerate(self._job["cases"]))[start:]:
            if self._has_time() and time.process_time() < self._job.get("cpu_seconds", _FIRST_SECONDS):
                self._run(number, case["steps"], self._job["case_seconds"])

    def _isolate(self) -> None:
        """Run each case in a process in which no other has run, apart from those that warm it up."""
        for steps in self._job["warm_up"]:
            self._runner.run(steps, _FIRST_SECONDS)
        for number, case in enumerate(self._job["cases"]):
            if not self._in_child(partial(self._run_alone, number, case["steps"])):
                self._write({"number": number, "outcomes": [{"stopped": "died"}], "seconds": 0.0})

    def _run_alone(self, number: int, steps: Sequence[Step]) -> None:
        numpy = sys.modules.get("numpy.random")
        if numpy:
            numpy.seed()  # as `random` does by itself, or every child would draw the same numbers
        self._run(number, steps, self._job["case_seconds"])

    def _time(self) -> None:
        for number, case in enumerate(self._job["cases"]):
            if not self._has_time():
                break
            times = time_twice(case["steps"], self._job["similar"][number], self._limits, self._job["case_seconds"])
            if times:
                self._write({"number": number, "times": times})

    def _explore(self, start: int) -> None:
        """Run the cases and then variations of them, until their number or the CPU time is used up."""
        job = self._job
        seconds = job["cpu_seconds"] / (2 if start else 1)
        random = Random(f"{job['seed']} {start}")
        corpus = Corpus(random, self._probes.places, {path: set(lines) for path, lines in job["changed"].items()})
        began = time.process_time()
        for number in range(start if start < len(job["cases"]) else 0, len(job["cases"])):
            if not self._has_time() or (corpus and time.process_time() - began > job["share_for_recorded"] * seconds):
                break
            case = job["cases"][number]
            self._follow(Parent(number, case["steps"], case["private"]), corpus, job["case_seconds"], is_recorded=True)
            if self._cases_run <= _FIRST_CASES:
                began = time.process_time()
        if corpus:
            self._vary(corpus, random, start, began + seconds)
        self._write({"views": self._observer.views, "opaque": sorted(self._observer.opaque)})

    def _vary(self, corpus: Corpus, random: Random, start: int, until: float) -> None:
        job = self._job
        cases = job["cases"]
        values = ValueVariations(random, job["words"], job["numbers"])
        donors = [case["steps"] for case in cases if not case["private"]] + job["donors"]
        followed = {name.rpartition(".")[2] for names in (job["functions"] or {}).values() for name in names}
        variations = CaseVariations(random, values, donors, job["hints"], followed)
        seen = {identity(case["steps"]) for case in cases}
        slow: set[str] = set()
        for number in range(max(start, len(cases)), len(cases) + job["variations"]):
            if not self._has_time() or time.process_time() > until:
                break
            parent = corpus.choose()
            subjects = {step["subject"] for step in parent.steps}
            values.may_be_huge = not start and not subjects & slow
            steps = variations.vary(parent.steps)
            text = identity(steps)
            if text in seen:
                continue
            seen.add(text)
            self._write({"number": number, "steps": steps, "parent": parent.number, "private": parent.private})
            limit = min(job["case_seconds"], 0.04 + 3 * parent.seconds)
            self._follow(Parent(number, steps, parent.private), corpus, limit, is_recorded=False)
            if self._runner.seconds > limit / 2:
                slow |= subjects

    def _follow(self, case: Parent, corpus: Corpus, seconds: float, is_recorded: bool) -> None:
        """Run a case, offer it to the corpus, and report what it reached."""
        hit = self._probes.hit
        hit.clear()
        outcomes = self._run(case.number, case.steps, seconds)
        case.seconds = self._runner.seconds if self._cases_run > _FIRST_CASES else 0.0
        stopped = outcomes[-1].get("stopped")
        if stopped and (stopped != "timeout" or not is_recorded):
            return
        places = self._probes.places
        new = [places[probe] for probe in corpus.add(case, hit, is_recorded)]
        if self._job["functions"] is None and (new or is_recorded):
            self._write({"number": case.number, "reached": sorted({places[probe][:2] for probe in hit}), "new": new})
        elif new:
            self._write({"number": case.number, "new": new})


def main() -> None:
    folder = os.environ["RAMET_EXCHANGE"]
    with open(os.path.join(folder, "job.json")) as file:
        job = json.load(file)
    sys.path[:] = [os.path.abspath(entry) for entry in job["path"]]
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    results = os.path.join(folder, f"results-{os.environ['PYTHONHASHSEED']}.jsonl")
    Replay(job, os.open(results, os.O_WRONLY | os.O_CREAT | os.O_APPEND)).run()
    os._exit(0)  # without waiting for threads that the project has started
