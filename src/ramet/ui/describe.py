"""Formatting a run's state for the terminal: the last screen of a run, and `ramet status`."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.table import Table

from ramet.ui.output import dollars, duration, first_line, gist, outcome, some, text
from ramet.views.wording import counted, figure

if TYPE_CHECKING:  # `ramet status` must not wait for these to load
    from ramet.journal.state import Proof, RunState

Document = Mapping[str, Any]

_MOST_LISTED = 12
_MOST_IDEAS = 5
_ENDINGS = {
    "patience": "on a plateau, as `search.patience` asks",
    "duplicates": "because its seats only repeated earlier changes, even after it had widened",
    "targets": "with no target left",
    "request": "at your request",
    "unmetered": "after many proposals in a row that used none of its budget",
}


def describe_run(state: "RunState", summary: Document, *, where: str = "") -> Iterator[RenderableType]:
    """Describe a run from its state. `where` goes before each suggested command, as in `cd DIR && `."""
    from ramet.views.story import story

    return describe_status(summary, story(state), where)


def describe_status(summary: Document, story: Document, where: str = "") -> Iterator[RenderableType]:
    if summary["state"] != "finished":
        yield from _progress(summary, story)
    if story["proof"]:
        yield from _proof(story["proof"])
    elif summary["verdict"] == "unproven":
        yield text(f"Unproven, since no proof has run. Best of the search: {story['best']}", "bold yellow")
    elif summary["verdict"]:
        start = "the first one, which passes" if story["seeded"] else "the baseline"
        yield text(f"Unchanged: no candidate beat {start}.", "bold yellow")
    elif summary["state"] == "finished":
        yield text(f"Best of the search, not proven: {story['best']}", "bold")
    yield from _changes(story["changes"])
    if rebase := summary.get("rebase"):  # a snapshot from an earlier version has none
        yield from describe_left_out(rebase["left_out"])
    yield from _ideas(summary["ideas"])
    yield from (text(f"\n{line}") for line in story["offered_tests"])
    yield text("")
    yield from _spending_and_tables(summary, story)
    yield from _next_steps(summary, story, where)


def describe_proof(state: "RunState", proof: "Proof") -> Iterator[RenderableType]:
    from ramet.views.changes import listing
    from ramet.views.story import proof_story

    yield from _proof(proof_story(state, proof))
    yield from _changes(listing(state, proof.plan.candidate))


def _proof(proof: Document) -> Iterator[RenderableType]:
    if proof["improved"]:
        yield text(f"Improved: {proof['candidate']} is proven better than the baseline.", "bold green")
    else:
        why = "was tested at your request" if proof.get("requested") else "led the search"
        yield text(f"Unproven: {proof['candidate']} {why}, but {proof['reason']}.", "bold yellow")
    for objective in proof["objectives"]:
        if objective["proven"]:
            yield text(f"  {objective['proven']}", "bold")
        yield text(f"  {objective['searched']}", "dim")
    yield text(f"  {proof['method']}", "dim")
    yield text("")
    if benchmarks := proof.get("benchmarks"):  # a snapshot from an earlier version has none
        yield from _benchmarks(benchmarks)
    if behaviour := proof["behaviour"]:
        yield text("Behaviour:", "bold")
        yield from (text(f"  {line}") for line in behaviour)
        yield text("")
    trimmed = f" ({proof['trimmed']})" if proof["trimmed"] else ""
    yield text(f"What changed{trimmed}:", "bold")
    yield from (text(f"  {hunk}") for hunk in proof["hunks"][:_MOST_LISTED])
    if len(proof["hunks"]) > _MOST_LISTED:
        yield text(f"  and {len(proof['hunks']) - _MOST_LISTED} more hunks")


def _benchmarks(benchmarks: Document) -> Iterator[RenderableType]:
    yield text(benchmarks["verdict"], "bold yellow" if benchmarks["has_slower"] else "bold")
    for row in benchmarks["rows"]:
        style = "yellow" if row["slower"] else ""
        line = text(f"  {row['name']}: {row['baseline']} -> {row['value']}, {row['change']}", style)
        yield line + text(f" ({row['interval']})", "dim")
    if benchmarks["more"]:
        yield text(f"  {benchmarks['more']}", "dim")
    yield text("")


def _changes(changes: Document) -> Iterator[RenderableType]:
    if not changes["rows"]:
        return
    yield text("\nChanges:", "bold")
    for row in changes["rows"]:
        facts = "; ".join(filter(None, (row["estimate"], first_line(row["reason"], 100))))
        name = text(f"  {row['id']:<5} ") + outcome(row["state"])
        padding = " " * (len("undecided") - len(row["state"]))
        yield name + text(f"{padding}  {first_line(row['summary'], 100)}") + text(f"  ({facts})", "dim")
    yield from (text(f"  {line}", "dim") for line in (changes["more"], changes["note"]) if line)


def describe_left_out(changes: Sequence[Document]) -> Iterator[RenderableType]:
    if changes:
        yield text("\nLeft out:", "bold")
    for change in changes:
        yield text(f"  {change['id']:<5} {first_line(change['summary'], 100)}") + text(f"  ({change['reason']})", "dim")


def _ideas(ideas: Sequence[Document]) -> Iterator[RenderableType]:
    if ideas:
        yield text("\nIdeas that authors left untried:", "bold")
    yield from (text(f"  {idea['from']:<5} {first_line(idea['text'], 110)}") for idea in ideas[:_MOST_IDEAS])
    if len(ideas) > _MOST_IDEAS:
        yield text(f"  and {len(ideas) - _MOST_IDEAS} more, in `ramet status --json`", "dim")


def spending(state: "RunState", seconds: float) -> str:
    """What a run has spent of its budget, in one line."""
    total = state.spend.total
    spent = {"proposals": state.proposals, "evaluations": total.evaluations, "minutes": seconds / 60}
    cost = {"usd": total.usage.usd, "unpriced_calls": total.unpriced_calls}
    return _spending(spent | cost, state.config.budget.or_default().model_dump(), bool(total.calls))


def _spending(spent: Document, budget: Document, has_calls: bool) -> str:
    cost = dollars(spent["usd"]) + (f" of ${budget['usd']:g}" if budget["usd"] else "")
    if spent["unpriced_calls"] and spent["usd"] is not None:
        cost += f" plus {counted(spent['unpriced_calls'], 'call')} of unknown cost"
    parts = [
        _out_of(spent["proposals"], budget["proposals"], "proposal"),
        _out_of(spent["evaluations"], budget["evaluations"], "evaluation"),
        duration(spent["minutes"] * 60) + (f" of {budget['minutes']:g} min" if budget["minutes"] else ""),
    ]
    if has_calls or spent["usd"] is not None:
        parts.append(cost)
    return ", ".join(parts)


def describe_forecast(forecast: Document) -> str:
    """What a whole run is expected to take, in one line."""
    if forecast["proposals"] is None:
        return "none yet; it needs to know what a proposal costs"
    proposals = counted(forecast["proposals"], "proposal")
    evaluations = counted(forecast["evaluations"], "evaluation")
    cost = "an unknown cost" if forecast["usd"] is None else dollars(forecast["usd"])
    time_taken = duration(forecast["minutes"] * 60)
    if not forecast["seats_measured"] and forecast["limit"] == "minutes":
        return f"the budget buys at most {proposals} and {evaluations} in {time_taken}; the seats' time will lower that"
    if not forecast["seats_measured"]:
        time_taken += " plus the seats' time"
    if forecast["limit"] != "proposals":
        proposals = f"about {proposals}"
    return f"the budget buys {proposals}, for about {evaluations}, {cost} and {time_taken}"


def _out_of(spent: int, limit: int | None, noun: str) -> str:
    return counted(spent, noun) if limit is None else f"{spent} of {counted(limit, noun)}"


def _progress(summary: Document, story: Document) -> Iterator[RenderableType]:
    reason = f": {first_line(summary['reason'])}" if summary["reason"] else "."
    yield text(f"Run {summary['run']} is {summary['state']}{reason}", "bold")
    standing = "proven" if story.get("best_is_proven") else "not yet proven"
    yield text(f"Best so far, {standing}: {story['best']}")
    for activity in summary["activities"]:
        seat = f" ({activity['seat']})" if activity["seat"] else ""
        yield text(f"  {activity['job']}{seat}: {activity['phase']} for {duration(activity['seconds'])}")
        if activity["direction"]:
            yield text(f"    Direction: {first_line(activity['direction'], 100)}")
        yield from (text(f"    {line}", "dim") for line in (activity["log_tail"] or "").splitlines()[-3:])
    for name, seat in summary["seats"].items():
        if seat["held_until"]:
            wait = duration(seat["held_until"] - time.time())
            yield text(f"  Seat {name} is held for {wait}: {first_line(story['holds'][name])}", "yellow")


def _spending_and_tables(summary: Document, story: Document) -> Iterator[RenderableType]:
    why = _ENDINGS.get(summary["limit"], f"at its limit on {summary['limit']}")
    limit = f" The search ended {why}." if summary["limit"] else ""
    yield text(f"Spent: {_spending(summary['spent'], summary['budget'], story['has_calls'])}.{limit}")
    if summary["forecast"]:
        yield text(f"Forecast: {describe_forecast(summary['forecast'])}.")
    if outcomes := summary["outcomes"]:
        yield text("Candidates: " + ", ".join(f"{count} {name}" for name, count in sorted(outcomes.items())))
    table = Table("seat", "tries", "accepted", "gain", "cost", box=None, header_style="dim", pad_edge=False)
    for name, seat in summary["seats"].items():
        cost = "unknown" if seat["usd"] is None else dollars(seat["usd"])
        table.add_row(*map(text, (name, seat["tries"], seat["accepted"], figure(seat["gain"]), cost)))
    if story["has_proposals"]:
        yield table
    if summary["dimensions"]:
        yield from _dimensions(summary)
    if summary["targets"]:
        yield _targets(summary["targets"])
    yield from (text(f"warning: {warning}", "yellow") for warning in dict.fromkeys(summary["warnings"]))
    if gaps := summary["sandbox"]["not_enforced"]:
        yield text(f"warning: {describe_gaps(gaps)}", "yellow")


def _dimensions(summary: Document) -> Iterator[RenderableType]:
    table = Table("dimension", "tier", "proposals", "winner", "state", box=None, header_style="dim", pad_edge=False)
    for name, row in summary["dimensions"].items():
        winner = f"{row['winner']} (gain {figure(row['gain'])})" if row["winner"] else ""
        state = row["state"] + (f": {gist(row['reason'])}" if row["reason"] else "")
        table.add_row(*map(text, (name, row["tier"], row["proposals"], winner, state)))
    yield table
    if assembly := summary["assembly"]:
        ratio = ""
        if assembly["ratio"] is not None:
            ratio = f", {assembly['ratio']:.2f} times the best single winner's"
        what = "fell back to" if assembly["fell_back"] else "joined"
        yield text(f"Assembly {what} {some(assembly['parts'])}: a gain of {figure(assembly['combined'])}{ratio}.")
    yield text(f"A dimension's own candidates: ramet log --run {summary['run']}/NAME", "dim")


def _targets(targets: Document) -> Table:
    table = Table("target", "tickets", "winner", "state", box=None, header_style="dim", pad_edge=False)
    for id, row in targets.items():
        successors = f", succeeded by {some(row['successors'])}" if row["successors"] else ""
        table.add_row(*map(text, (id, row["tickets"], row["winner"] or "", row["state"] + successors)))
    return table


def describe_gaps(not_enforced: Sequence[str]) -> str:
    return f"{not_enforced[0]}. Not enforced: {'; '.join(not_enforced[1:])}."


def _next_steps(summary: Document, story: Document, where: str) -> Iterator[RenderableType]:
    if story["is_part"]:
        return
    steps = []
    if held := story["releasable"]:
        steps.append((f"Review quarantined {some(held, 3)}", f"ramet diff {held[0]}, then ramet release {held[0]}"))
    if differing := story["differing"]:
        last = differing[-1]
        steps.append(
            (f"If the difference in {some(differing, 3)} is intended", f"ramet show {last}, then ramet release {last}")
        )
    owed = story["owed"] or not summary["verdict"]
    if summary["state"] in ("stopped", "crashed", "paused") or (owed and summary["state"] == "finished"):
        steps.append(("Go on", "ramet resume"))
    if len(summary["frontier"]) > 1:
        steps.append(("See the rest of the frontier", "ramet frontier"))
    if summary["verdict"] == "improved":
        steps += [("Read it", "ramet diff"), ("Take it", f"ramet apply   (or: git merge {summary['branch']})")]
        if sum(change["state"] == "kept" for change in summary["changes"]) > 1:
            steps.append(("Or take one commit for each change", "ramet branch NAME"))
    elif summary["verdict"] == "unproven" and not summary["proof"]:
        steps += [("Read it", "ramet diff"), ("Prove it", "ramet prove")]
    elif summary["state"] == "finished":
        if story["seeded"]:
            steps.append(("Take the first candidate", "ramet apply baseline"))
        steps.append(("See why", "ramet log"))
        if summary["limit"] and summary["limit"] not in _ENDINGS:
            steps.append(("Search further", f"ramet resume --{summary['limit']} MORE"))
    if summary["state"] == "finished" and summary["limit"] == "duplicates":
        steps.append(("Give the seats a new idea", "ramet hint TEXT, then ramet resume"))
    if summary["state"] == "finished" and (lost := story.get("compare")):
        steps.append((f"Measure what {lost['ref']} gains or loses", lost["command"]))
    if steps:
        yield text("")
    for label, command in steps:
        yield text(f"{label}: ") + text(where + command, "bold")
