"""Medians, spreads and ratios, as Markdown."""

import math
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.results import Results
from benchmarks.speed.work import Work


@dataclass(frozen=True)
class Figure:
    """A median, with the least and the most that the samples allow."""

    median: float
    low: float
    high: float

    def __truediv__(self, other: "Figure | float") -> "Figure":
        if not isinstance(other, Figure):
            other = Figure(other, other, other)
        return Figure(self.median / other.median, self.low / other.high, self.high / other.low)

    def __str__(self) -> str:
        spread = f" ({_number(self.low)} to {_number(self.high)})" if self.low != self.high else ""
        return _number(self.median) + spread


UNMEASURED = Figure(math.nan, math.nan, math.nan)


class Report:
    """Collects one row's table of figures and its table of derived figures."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._figures: list[list[str]] = []
        self._derived = [["Measure", "Result"]]
        self._notes: list[str] = []

    def figure(self, tool: str, work: Work, name: str) -> Figure:
        """A run that did not do the stated work has no time worth comparing, so it is left out."""
        samples = [sample for sample in self._results.of(tool, work) if not sample.faults]
        values = [sample.figures[name] for sample in samples if name in sample.figures]
        return Figure(median(values), min(values), max(values)) if values else UNMEASURED

    def runs(self, runs: Sequence[tuple[str, Work]], columns: dict[str, str]) -> None:
        self._figures = [["Tool", "Work", "Runs", *columns.values()]]
        for tool, work in runs:
            if samples := self._results.of(tool, work):
                cells = [_cell(self.figure(tool, work, name)) for name in columns]
                self._figures.append([tool, str(work), str(sum(not sample.faults for sample in samples)), *cells])
            if dropped := sum(sample.figures["dropped"] for sample in samples):
                self.note(f"{tool} dropped {dropped} of {work.proposals * len(samples):,} proposals.")
            for fault in (fault for sample in samples for fault in sample.faults):
                self.note(f"**FAILED**: {tool}, {work}: {' '.join(fault.split())}")

    def inform(self, measure: str, figure: Figure) -> None:
        if _cell(figure):
            self._derived.append([measure, _cell(figure)])

    def note(self, text: str) -> None:
        self._notes.append(text)

    def __str__(self) -> str:
        return "\n\n".join([_table(self._figures), _table(self._derived), *self._notes])


def hardware() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    cores, gigabytes = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 1e9
    return (
        f"{cores} cores ({model[1] if model else platform.machine()}), {gigabytes:.0f} GB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}"
    )


def _cell(figure: Figure) -> str:
    return "" if math.isnan(figure.median) else str(figure)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _table(lines: list[list[str]]) -> str:
    header, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([header, "|---" * len(lines[0]) + "|", *body])
