"""Running every tool on every task and seed, into a results file from which a later start goes on."""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock

from benchmarks.quality.drivers.assignment import Assignment
from benchmarks.quality.judge import true_speedup
from benchmarks.quality.models import Model
from benchmarks.quality.proxy import counting
from benchmarks.quality.task import GOAL, Task
from benchmarks.quality.tools import TOOLS

_judging = Lock()


@dataclass(frozen=True)
class Contest:
    results: Path
    model_name: str
    calls: int
    temperature: float
    seeds: int
    over: Event = field(default_factory=Event)

    def rows(self) -> list[dict]:
        """The finished runs that had this model and number of calls."""
        rows = map(json.loads, self.results.read_text().splitlines() if self.results.exists() else [])
        return [row for row in rows if (row["model"], row["allowed"]) == (self.model_name, self.calls)]

    def hold(self, lanes: Sequence[tuple[str, Task]], model_of: Callable[[int], Model], at_once: int) -> int:
        """Each lane is one tool on one task, seed after seed. Returns how many runs failed."""
        pool = ThreadPoolExecutor(at_once)
        try:
            return sum(pool.map(lambda number: self._lane(*lanes[number], model_of(number)), range(len(lanes))))
        finally:  # after Ctrl-C, a request to the model ends only when the caller has stopped its server
            self.over.set()
            pool.shutdown(wait=False)

    def _lane(self, tool: str, task: Task, model: Model) -> int:
        done = {row["seed"] for row in self.rows() if (row["tool"], row["task"]) == (tool, task.name)}
        failures = 0
        for seed in sorted(set(range(self.seeds)) - done):
            try:
                row = self._run(tool, task, seed, model)
            except RuntimeError as error:
                if self.over.is_set():
                    break
                failures += 1
                print(f"{tool} on {task.name}, seed {seed}: {error}", file=sys.stderr)
            else:
                with self.results.open("ab", buffering=0) as file:
                    file.write(f"{json.dumps(row)}\n".encode())
        return failures

    def _run(self, tool: str, task: Task, seed: int, model: Model) -> dict:
        with (
            tempfile.TemporaryDirectory(prefix="ramet-quality-") as folder,
            counting(model, self.calls, f"{task.name} {seed}") as proxy,
        ):
            job = Assignment(folder, GOAL, proxy.url, self.calls, seed, self.temperature)
            task.write(job.project)
            answer = TOOLS[tool].solve(job, self.over)
        with _judging:
            true = true_speedup(task, answer.library)
        return {
            "model": self.model_name,
            "allowed": self.calls,
            "tool": tool,
            "task": task.name,
            "seed": seed,
            "calls": proxy.calls,
            "claimed": answer.claimed,
            "true": true,
            "library": answer.library,
            "transcript": proxy.transcript,
        }
