"""Why a search ended and what the user can do next, for the terminal and the page.

It reads only plain data, so `ramet status` can use it with a snapshot.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Document = Mapping[str, Any]

_MOST_NAMED = 3
_ENDINGS = {
    "patience": "on a plateau, as `search.patience` asks",
    "duplicates": "because its seats only repeated earlier changes, even after it had widened",
    "targets": "with no target left",
    "request": "at your request",
    "unmetered": "after many proposals in a row that used none of its budget",
}


@dataclass(frozen=True)
class NextStep:
    """Something that the user can do, with the commands to run in order."""

    label: str
    commands: tuple[str, ...]
    alternative: str | None = None
    """A command that does the same in another way."""


def describe_ending(summary: Document) -> str | None:
    limit = summary["limit"]
    if not limit or summary["rebase"]:
        return None
    return f"The search ended {_ENDINGS.get(limit, f'at its limit on {limit}')}."


def command(words: str, run: str | None) -> str:
    """A `ramet` command line, which names the run if one is given."""
    return f"ramet {words} --run {run}" if run else f"ramet {words}"


def next_steps(summary: Document, story: Document, run: str | None) -> list[NextStep]:
    """The steps that suit the run's state. Their commands name `run`, unless it is None."""
    if story["is_part"]:
        return []
    steps = []
    if summary["verdict"] == "improved":
        kept = sum(change["state"] == "kept" for change in summary["changes"])
        steps += taking(summary["branch"], None, run, has_several_changes=kept > 1)
        steps.append(NextStep("Describe it for a pull request", (command("report --markdown", run),)))
    for label, *commands in (*_going_on(summary, story), *_without_a_result(summary, story), *_asides(summary, story)):
        steps.append(NextStep(label, tuple(command(words, run) for words in commands)))
    if summary["state"] == "finished" and (lost := story["compare"]):
        steps.append(NextStep(f"Measure what {lost['ref']} gains or loses", (lost["command"],)))
    return steps


def taking(branch: str, id: str | None, run: str | None, *, has_several_changes: bool) -> list[NextStep]:
    """How to read and take a proven candidate. With no `id`, that is the run's best."""
    which = f" {id}" if id else ""
    steps = [
        NextStep("Read it", (command(f"diff{which}", run),)),
        NextStep("Take it", (command(f"apply{which}", run),), f"git merge {branch}"),
    ]
    if has_several_changes:
        steps.append(NextStep("Or take one commit for each change", (command(f"branch NAME{which}", run),)))
    return steps


def _asides(summary: Document, story: Document) -> Iterator[tuple[str, ...]]:
    if held := story["releasable"]:
        yield f"Review quarantined {_some(held)}", f"diff {held[0]}", f"release {held[0]}"
    if differing := story["differing"]:
        last = differing[-1]
        yield f"If the difference in {_some(differing)} is intended", f"show {last}", f"release {last}"
    if len(summary["frontier"]) > 1:
        yield "See the rest of the frontier", "frontier"
    if summary["state"] == "finished" and summary["limit"] == "duplicates":
        yield "Give the seats a new idea", "hint TEXT", "resume"


def _going_on(summary: Document, story: Document) -> Iterator[tuple[str, ...]]:
    state = summary["state"]
    if state in ("running", "waiting"):
        if summary["limit"] or summary["rebase"]:
            yield "Wait for the proof, or stop and resume later", "stop"
        else:
            yield "Wait for the result, or end the search now", "stop --prove"
    elif state != "finished":
        yield "Go on", "resume"
    elif story["is_leader_vetoed"] and story["has_other_changes"]:
        yield "Find the best of the rest, and prove it", "resume"
    elif story["owed"] or not summary["verdict"]:
        yield "Go on", "resume"


def _without_a_result(summary: Document, story: Document) -> Iterator[tuple[str, str]]:
    if summary["state"] != "finished" or summary["verdict"] == "improved":
        return
    if summary["verdict"] == "unproven":
        yield "Read it", "diff"
        if not summary["proof"]:
            yield "Prove it", "prove"
            return
    if other := story["runner_up"]:
        yield f"Prove {other}", f"prove {other}"
    if not summary["verdict"]:  # the run is to be resumed first
        return
    if story["seeded"]:
        yield "Take the first candidate", "apply baseline"
    yield "See why", "log"
    if summary["rebase"]:  # it makes no search
        return
    if summary["limit"] == "request":
        yield "Search further", "resume"
    elif summary["limit"] and summary["limit"] not in _ENDINGS:
        yield "Search further", f"resume --{summary['limit']} MORE"


def _some(ids: Sequence[str]) -> str:
    rest = len(ids) - _MOST_NAMED
    return ", ".join(ids[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
