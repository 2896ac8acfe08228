"""The results as Markdown."""

from statistics import fmean, geometric_mean

from benchmarks.quality.tools import TOOLS

_LARGE = 2.0
_CLAIM, _REAL = 1.1, 1.05
"""A claim is false if it reaches the first and the truth not the second. The gap allows for the judge's noise."""


def report(rows: list[dict]) -> str:
    by_tool = {tool.label: own for name, tool in TOOLS.items() if (own := [row for row in rows if row["tool"] == name])}
    totals = [["Tool", "Calls a run", "Claimed", "True", "Twice as fast", "False claims", "Wrong answers"]]
    for label, own in by_tool.items():
        large = sum(_true(row) >= _LARGE for row in own)
        false = sum(row["claimed"] >= _CLAIM and _true(row) < _REAL for row in own)
        wrong = sum(row["true"] is None for row in own)
        calls = fmean(row["calls"] for row in own)
        totals.append([label, f"{calls:.1f}", *_gains(own), f"{large} of {len(own)}", str(false), str(wrong)])
    tasks = [["Claimed / true", *by_tool]]
    for task in sorted({row["task"] for row in rows}):
        cells = ([row for row in own if row["task"] == task] for own in by_tool.values())
        tasks.append([task, *(" / ".join(_gains(cell)) if cell else "" for cell in cells)])
    return f"{_markdown(totals)}\n\n{_markdown(tasks)}"


def _true(row: dict) -> float:
    return row["true"] or 1.0


def _gains(rows: list[dict]) -> list[str]:
    return [f"{geometric_mean(gains):.2f}" for gains in ([row["claimed"] for row in rows], map(_true, rows))]


def _markdown(table: list[list[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in table)
    return "\n".join([head, "|---" * len(table[0]) + "|", *body])
