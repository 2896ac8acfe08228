"""How each benchmark of a suite changed, as the terminal, page, report and commit message show it."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean
from typing import Any

from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.records.benchmarks import BenchmarkChange, with_unit
from ramet.records.candidate import Candidate
from ramet.records.measurement import Measurement, Scores
from ramet.views.wording import counted, one_line, percent

_MOST_OTHERS_LISTED = 12
_LARGE_RATIO = 1.5


def listing(proof: Proof) -> dict[str, Any] | None:
    assert proof.result is not None
    return describe(proof.result.benchmarks, "ramet status --json")


def describe(changes: Mapping[str, BenchmarkChange], command_for_all: str) -> dict[str, Any] | None:
    """Every benchmark that got slower, worst first, and then the largest gains. None if there is no suite."""
    if not changes:
        return None
    best_first = sorted(changes, key=lambda name: changes[name].value / changes[name].baseline)
    slower = [name for name in reversed(best_first) if changes[name].slower]
    others = [name for name in best_first if not changes[name].slower]
    verdict = "No benchmark is shown to be slower."
    if slower:
        verdict = f"{len(slower)} of {counted(len(changes), 'benchmark')} got slower."
    more = None
    if len(others) > _MOST_OTHERS_LISTED:
        more = f"`{command_for_all}` has the other {len(others) - _MOST_OTHERS_LISTED}."
    rows = [_row(name, changes[name]) for name in (*slower, *others[:_MOST_OTHERS_LISTED])]
    return {"verdict": verdict, "has_slower": bool(slower), "rows": rows, "more": more}


def slower_lines(proof: Proof) -> list[str]:
    rows = (listing(proof) or {}).get("rows", ())
    return [
        f"{row['name']}: {row['baseline']} -> {row['value']}, {row['change']} ({row['interval']})"
        for row in rows
        if row["slower"]
    ]


def as_cases(state: RunState, candidate: Candidate, steps: Sequence[object]) -> Scores:
    """Each benchmark's time, as a case's score, over the passes of the candidate that are among `steps`."""
    runs = [step for step in steps if isinstance(step, Measurement) and step.tree == candidate.outcome.tree]
    passes = [run.benchmarks for run in runs if run.benchmarks]
    objective = state.config.objectives[0].name
    names = passes[0] if passes else ()
    return {name: {objective: geometric_mean(each[name] for each in passes if name in each)} for name in names}


def _row(name: str, change: BenchmarkChange) -> dict[str, Any]:
    interval = "no interval"
    if change.interval:
        interval = f"{change.interval[0]:.3g} to {change.interval[1]:.3g} times as long"
    return {
        "name": one_line(name),
        "baseline": with_unit(change.baseline),
        "value": with_unit(change.value),
        "change": _how_much(change),
        "interval": interval,
        "slower": change.slower,
    }


def _how_much(change: BenchmarkChange) -> str:
    ratio = change.value / change.baseline
    if change.slower:
        return f"{ratio:.1f}x slower" if ratio >= _LARGE_RATIO else f"{percent(ratio - 1)} slower"
    if change.interval and change.interval[1] < 1:
        return f"{1 / ratio:.1f}x faster" if 1 / ratio >= _LARGE_RATIO else f"{percent(1 - ratio)} faster"
    return "no clear change"
