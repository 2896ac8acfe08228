"""The five rows: which tool does what work, and the targets that the figures are held against."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from benchmarks.speed.tables import Report
from benchmarks.speed.tools import TOOLS
from benchmarks.speed.work import Work

Runs = list[tuple[str, Work]]

PER_PROPOSAL = {"whole_ms": "Whole run per proposal, ms", "marginal_ms": "Marginal, ms"}
STRAY_DISK_SHARE = 0.1


@dataclass(frozen=True)
class Sizes:
    scale: float
    workers: int
    """For the rows with an instant seat."""
    frugal_workers: int
    """For Ramet on a large repository, where each worker costs checkouts."""
    batch: int

    def proposals(self, count: int, step: int) -> int:
        """Whole generations, since helix and gepa cannot stop inside one, and at least two."""
        return max(2, round(count * self.scale / step)) * step

    def instant(self, proposals: int, files: int = 10, **others: int) -> Work:
        workers = self.frugal_workers if files > 10 else self.workers
        return Work(self.proposals(proposals, self.workers), workers, max(10, round(files * self.scale)), **others)


class Row(ABC):
    title: str
    runs: Runs

    @abstractmethod
    def __init__(self, sizes: Sizes) -> None: ...

    @abstractmethod
    def judge(self, report: Report) -> None: ...


class SlowAgents(Row):
    title = "Slow agents: log-normal with a median of 1 s, and a 0.3 s evaluator"

    def __init__(self, sizes: Sizes) -> None:
        self.work = Work(sizes.proposals(256, sizes.batch or 8), 8, agent_median_seconds=1, evaluator_seconds=0.3)
        batched = replace(self.work, batch=sizes.batch)
        self.runs = [(tool, batched if tool in ("helix", "gepa") else self.work) for tool in TOOLS]

    def judge(self, report: Report) -> None:
        columns = {"seconds": "Whole run, s", "sleep_percent": "Sleeps' share of worker time, %"}
        report.runs(self.runs, columns | {"evaluations": "Evaluations"})
        busy = report.figure("ramet", self.work, "search_busy_percent")
        report.target("Ramet's workers in a seat or the evaluator during the search, %", busy, "at least", 90)
        asleep = report.figure("ramet", self.work, "search_sleep_percent")
        report.inform("The same, counting only the sleeps, %", asleep)
        report.inform("Ramet's search alone, s", report.figure("ramet", self.work, "search_seconds"))
        seconds = {tool: report.figure(tool, work, "seconds") for tool, work in self.runs}
        report.target("Whole run, helix / Ramet", seconds["helix"] / seconds["ramet"], "at least", 3)
        report.target("Whole run, openevolve / Ramet", seconds["openevolve"] / seconds["ramet"], "at least", 1)
        report.inform("Whole run, gepa / Ramet", seconds["gepa"] / seconds["ramet"])


class SmallRepository(Row):
    title = "Instant seat and evaluator, small repository"

    def __init__(self, sizes: Sizes) -> None:
        self.work = sizes.instant(256)
        self.runs = [(tool, self.work) for tool in TOOLS]

    def judge(self, report: Report) -> None:
        report.runs(self.runs, PER_PROPOSAL | {"evaluations": "Evaluations"})
        _time_against_helix(report, self.work, self.work, 2)
        report.note("openevolve and gepa hold one text and use no git.")


class LargeRepository(Row):
    title = "Instant seat and evaluator, large repository"

    def __init__(self, sizes: Sizes) -> None:
        self.work, self.longer = sizes.instant(100, 5000), sizes.instant(200, 5000)
        self.small, self.helix_work = sizes.instant(256), replace(self.work, workers=sizes.workers)
        self.runs = [("ramet", self.work), ("helix", self.helix_work), ("ramet", self.longer), ("ramet", self.small)]

    def judge(self, report: Report) -> None:
        report.runs(self.runs, PER_PROPOSAL | {"peak_mb": "Peak disk added, MB", "left_mb": "Left at the end, MB"})
        _time_against_helix(report, self.helix_work, self.work, 10)
        for name, label in (("peak_mb", "Peak disk"), ("left_mb", "Disk left")):
            ratio = report.figure("helix", self.helix_work, name) / report.figure("ramet", self.work, name)
            report.target(f"{label}, helix / Ramet", ratio, "at least", 5)
        self._judge_growth(report)
        for tool, work in self.runs[:3]:
            stray = report.figure(tool, work, "stray_mb").high
            if stray > STRAY_DISK_SHARE * report.figure(tool, work, "peak_mb").low:
                report.note(f"The peak of {tool}, {work} is unsure: other programs moved the disk by {stray:.0f} MB.")

    def _judge_growth(self, report: Report) -> None:
        """A candidate must cost its diff and its records, which it also costs in a small repository, and no copy."""
        further = self.longer.proposals - self.work.proposals or math.nan
        peak, left = (
            report.figure("ramet", self.longer, name) - report.figure("ramet", self.work, name)
            for name in ("peak_mb", "left_mb")
        )
        large_kb = left / (further / 1000)
        small_kb = report.figure("ramet", self.small, "left_mb") / (self.small.proposals / 1000)
        report.inform("Ramet's disk left for each further candidate, kB", large_kb)
        report.inform("Ramet's peak disk for each further candidate, kB", peak / (further / 1000))
        report.inform("What a candidate leaves in the small repository (diff, brief, logs, journal), kB", small_kb)
        report.target("Disk left for each candidate, large / small repository", large_kb / small_kb, "at most", 1.2)
        checkout_mb = self.work.files * self.work.file_bytes / 1e6
        report.target("Growth of the peak in the longer run, in checkouts", peak / checkout_mb, "under", 1)


class Growth(Row):
    title = "Ten times the proposals, files and cases"

    def __init__(self, sizes: Sizes) -> None:
        self.pairs = {
            "proposals": [sizes.instant(count) for count in (500, 5000)],
            # Files of 1 kB, so that their number is tested and not the speed of the disk.
            "files": [sizes.instant(20, count, file_bytes=1000) for count in (5000, 50_000)],
            "cases": [sizes.instant(100, cases=count) for count in (100, 1000)],
        }
        self.runs = [("ramet", work) for pair in self.pairs.values() for work in pair]

    def judge(self, report: Report) -> None:
        report.runs(self.runs, PER_PROPOSAL | {"rss_mb": "Coordinator's peak RSS, MB"})
        for size, (small, large) in self.pairs.items():
            limit = 1.2 if size == "proposals" else getattr(large, size) / getattr(small, size)
            sizes = f"{getattr(large, size):,} / {getattr(small, size):,} {size}"
            # Both must hold: the fixed costs of a whole run would hide growth in the search.
            for name, label in (("whole_ms", "Whole run per proposal"), ("marginal_ms", "Marginal time")):
                ratio = report.figure("ramet", large, name) / report.figure("ramet", small, name)
                report.target(f"{label}, {sizes}", ratio, "at most", limit)
            memory = report.figure("ramet", large, "rss_mb")
            report.target(f"Peak RSS with {getattr(large, size):,} {size}, MB", memory, "under", 200, every_run=True)


class ManyWorkers(Row):
    title = "64 workers with sleeping seats"

    def __init__(self, sizes: Sizes) -> None:
        self.work = Work(sizes.proposals(256, 64), 64, agent_median_seconds=1, evaluator_seconds=0.3)
        self.runs = [("ramet", self.work)]

    def judge(self, report: Report) -> None:
        report.runs(self.runs, {"seconds": "Whole run, s", "rss_mb": "Coordinator's peak RSS, MB"})
        for name, label in (("lost_tickets", "Lost tickets"), ("lock_errors", "Lock errors")):
            count = report.figure("ramet", self.work, name, faulty_too=True)
            report.target(label, count, "at most", 0, every_run=True)


def _time_against_helix(report: Report, helix_work: Work, work: Work, factor: float) -> None:
    whole, marginal = (
        report.figure("helix", helix_work, name) / report.figure("ramet", work, name) for name in PER_PROPOSAL
    )
    report.target("Whole run per proposal, helix / Ramet", whole, "at least", factor)
    report.inform("Marginal time, helix / Ramet", marginal)


ROWS: dict[int, type[Row]] = dict(enumerate((SlowAgents, SmallRepository, LargeRepository, Growth, ManyWorkers), 1))
