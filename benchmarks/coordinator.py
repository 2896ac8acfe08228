"""What one ticket costs the coordinator, with threads and on a two-node Ray cluster.

    python benchmarks/coordinator.py [--proposals 200] [--repeats 3]

The seat and evaluator are instant scripts. Ray runs in a namespace that has nothing but loopback.
"""

import argparse
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.project import Project
from support.ray_cluster import Cluster

# One proposal in four gains.
SEAT = 'echo >> "$NOTES/calls"; echo $((RAMET_TICKET % 4 ? -RAMET_TICKET : RAMET_TICKET + 2)) > src/a.txt'
FEW, MANY, WAITING_SECONDS = 2, 26, 30
COLUMNS = ("Ramet's process, CPU ms", "Its children, CPU ms", "The whole machine, CPU ms", "Peak RSS, MB")


def cpu_seconds(process: psutil.Process) -> tuple[float, float, float]:
    own, machine = process.cpu_times(), psutil.cpu_times()
    children = sum(sum(child.cpu_times()[:4]) for child in process.children())
    return own.user + own.system, children, machine.user + machine.nice + machine.system


def per_ticket(project: Project, executor: str, proposals: int) -> list[float]:
    """Between the first and the last tenth of the search, so that neither start nor proof counts."""
    tables = {"search": {"executor": executor, "workers": 2}, "budget": {"proposals": proposals}}
    project.simple(SEAT, evaluator={"parallel": 2, "check": "true"}, sandbox={"mode": "on"}, **tables)
    run, readings, memory = project.spawn("run"), [], 0
    process = psutil.Process(run.pid)
    while run.poll() is None:
        time.sleep(0.25)
        with suppress(psutil.Error):
            memory = max(memory, process.memory_info().rss)
            if 0.1 * proposals <= (calls := len(project.noted("calls"))) <= 0.9 * proposals:
                readings.append((calls, cpu_seconds(process)))
    project.finish(run)
    (first, before), (last, after) = readings[0], readings[-1]
    return [*(1000 * (new - old) / (last - first) for old, new in zip(before, after, strict=True)), memory / 1e6]


def while_waiting(project: Project, workers: int) -> float:
    """The coordinator's CPU ms a second, while this many seats on Ray sleep."""
    tables = {"search": {"executor": "ray", "workers": workers}, "budget": {"proposals": workers}}
    project.simple(f"{SEAT}; sleep 600", sandbox={"mode": "on"}, **tables)
    run = project.spawn("run")
    while len(project.noted("calls")) < workers and run.poll() is None:
        time.sleep(0.25)
    time.sleep(2)
    process = psutil.Process(run.pid)
    before = cpu_seconds(process)[0]
    time.sleep(WAITING_SECONDS)
    spent = cpu_seconds(process)[0] - before
    run.send_signal(signal.SIGINT)
    project.finish(run, 130)
    return 1000 * spent / WAITING_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proposals", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"| Executor | {' | '.join(COLUMNS)} |\n|---{'|---' * len(COLUMNS)}|")
    with Cluster() as cluster:
        cluster.with_far_node()
        for executor in ("threads", "ray"):
            runs = [per_ticket(cluster.project(), executor, options.proposals) for _ in range(options.repeats)]
            cells = (f"{median(row):.0f} ({min(row):.0f} to {max(row):.0f})" for row in zip(*runs, strict=True))
            print(f"| {executor} | {' | '.join(cells)} |", flush=True)
        few, many = (while_waiting(cluster.project(), workers) for workers in (FEW, MANY))
        print(f"\nCPU ms a second on Ray while seats sleep: {few:.1f} with {FEW}, and {many:.1f} with {MANY}.")


if __name__ == "__main__":
    main()
