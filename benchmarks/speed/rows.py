"""The three rows: which tool does what work, and which figures are reported."""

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
    """The command line's options for the size of the work."""

    scale: float
    workers: int
    """For the rows with an instant seat."""
    frugal_workers: int
    """For Ramet on a large repository, where each worker costs checkouts."""
    batch: int

    def proposals(self, count: int, step: int) -> int:
        """Whole generations, since helix and gepa cannot stop inside one, and at least two."""
        return max(2, round(count * self.scale / step)) * step

    def instant(self, proposals: int, files: int = 10) -> Work:
        workers = self.frugal_workers if files > 10 else self.workers
        return Work(self.proposals(proposals, self.workers), workers, max(10, round(files * self.scale)))


class Row(ABC):
    """One kind of work, the tools that do it, and its part of the report."""

    title: str
    runs: Runs

    @abstractmethod
    def __init__(self, sizes: Sizes) -> None: ...

    @abstractmethod
    def describe(self, report: Report) -> None: ...


class SlowAgents(Row):
    title = "Slow agents: log-normal with a median of 1 s, and a 0.3 s evaluator"

    def __init__(self, sizes: Sizes) -> None:
        self.work = Work(sizes.proposals(256, sizes.batch or 8), 8, agent_median_seconds=1, evaluator_seconds=0.3)
        batched = replace(self.work, batch=sizes.batch)
        self.runs = [(tool, batched if tool in ("helix", "gepa") else self.work) for tool in TOOLS]

    def describe(self, report: Report) -> None:
        columns = {"seconds": "Whole run, s", "sleep_percent": "Sleeps' share of worker time, %"}
        report.runs(self.runs, columns | {"evaluations": "Evaluations"})
        busy = report.figure("ramet", self.work, "search_busy_percent")
        report.inform("Ramet's workers in a seat or the evaluator during the search, %", busy)
        asleep = report.figure("ramet", self.work, "search_sleep_percent")
        report.inform("The same, counting only the sleeps, %", asleep)
        report.inform("Ramet's search alone, s", report.figure("ramet", self.work, "search_seconds"))
        seconds = {tool: report.figure(tool, work, "seconds") for tool, work in self.runs}
        for peer in ("helix", "openevolve", "gepa"):
            report.inform(f"Whole run, {peer} / Ramet", seconds[peer] / seconds["ramet"])


class SmallRepository(Row):
    title = "Instant seat and evaluator, small repository"

    def __init__(self, sizes: Sizes) -> None:
        self.work = sizes.instant(256)
        self.runs = [(tool, self.work) for tool in TOOLS]

    def describe(self, report: Report) -> None:
        report.runs(self.runs, PER_PROPOSAL | {"evaluations": "Evaluations"})
        _time_against_helix(report, self.work, self.work)
        report.note("openevolve and gepa hold one text and use no git.")


class LargeRepository(Row):
    title = "Instant seat and evaluator, large repository"

    def __init__(self, sizes: Sizes) -> None:
        self.work = sizes.instant(100, 5000)
        self.helix_work = replace(self.work, workers=sizes.workers)
        self.runs = [("ramet", self.work), ("helix", self.helix_work)]

    def describe(self, report: Report) -> None:
        report.runs(self.runs, PER_PROPOSAL | {"peak_mb": "Peak disk added, MB", "left_mb": "Left at the end, MB"})
        _time_against_helix(report, self.helix_work, self.work)
        for name, label in (("peak_mb", "Peak disk"), ("left_mb", "Disk left")):
            ratio = report.figure("helix", self.helix_work, name) / report.figure("ramet", self.work, name)
            report.inform(f"{label}, helix / Ramet", ratio)
        for tool, work in self.runs:
            stray = report.figure(tool, work, "stray_mb").high
            if stray > STRAY_DISK_SHARE * report.figure(tool, work, "peak_mb").low:
                report.note(f"The peak of {tool}, {work} is unsure: other programs moved the disk by {stray:.0f} MB.")


def _time_against_helix(report: Report, helix_work: Work, work: Work) -> None:
    whole, marginal = (
        report.figure("helix", helix_work, name) / report.figure("ramet", work, name) for name in PER_PROPOSAL
    )
    report.inform("Whole run per proposal, helix / Ramet", whole)
    report.inform("Marginal time, helix / Ramet", marginal)


ROWS: dict[int, type[Row]] = dict(enumerate((SlowAgents, SmallRepository, LargeRepository), 1))
