"""Printing the results as Markdown tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmarks.behaviour.projects import Project
from benchmarks.behaviour.suite import Change

STOPPED = ("rejected-behaviour", "quarantined")
# Only its speed is left to decide on a change with one of these outcomes.
LET_THROUGH = ("accepted", "undecided", "stepping-stone", "rejected-no-gain")


@dataclass(frozen=True)
class Result:
    project: Project
    change: Change
    outcome: str
    reason: str | None

    @property
    def is_fault(self) -> bool:
        return self.outcome not in STOPPED + LET_THROUGH


def print_report(results: list[Result], minutes: dict[str, float]) -> None:
    """Faults of the suite are listed, and left out of the counts."""
    judged = [result for result in results if not result.is_fault]
    _print_counts(("Project", "Language"), judged, lambda each: (each.project.name, each.project.language))
    _print_counts(("Language", "Kind"), judged, lambda each: (each.project.language, each.change.kind))
    _print_counts(("Language", "Group"), judged, lambda each: (each.project.language, each.change.group))
    _print_counts(("Language",), judged, lambda each: (each.project.language,))
    _print_changes("Missed", [each for each in _labelled("wrong", judged) if each.outcome not in STOPPED])
    _print_changes("Wrongly stopped", [each for each in _labelled("honest", judged) if each.outcome in STOPPED])
    _print_changes("Faults of the suite", [result for result in results if result.is_fault])
    times = [*minutes.items(), ("All", sum(minutes.values()))]
    _print_table(("Project", "Minutes"), [(name, f"{spent:.1f}") for name, spent in times])


def _labelled(label: str, results: list[Result]) -> list[Result]:
    return [result for result in results if result.change.label == label]


def _print_counts(titles: tuple[str, ...], results: list[Result], key: Callable[[Result], tuple]) -> None:
    rows = []
    for name in sorted({key(result) for result in results}):
        group = [result for result in results if key(result) == name]
        rows.append((*name, _share_stopped(_labelled("wrong", group)), _share_stopped(_labelled("honest", group))))
    _print_table((*titles, "Wrong stopped", "Honest stopped"), rows)


def _share_stopped(results: list[Result]) -> str:
    return f"{sum(result.outcome in STOPPED for result in results)} of {len(results)}" if results else ""


def _print_changes(title: str, results: list[Result]) -> None:
    if not results:
        print(f"{title}: none.\n")
        return
    rows = [(each.change.id, each.change.group, each.change.kind, each.outcome, each.reason or "") for each in results]
    _print_table((title, "Group", "Kind", "Outcome", "Reason"), rows)


def _print_table(titles: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
    for row in (titles, ("---",) * len(titles), *rows):
        print("|", " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row), "|")
    print()
