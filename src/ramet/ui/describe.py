"""Formatting a run's state for the terminal: the last screen of a run, and `ramet status`."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.table import Column, Table

from ramet.ui.output import dollars, duration, first_line, gist, some, text
from ramet.views.next_steps import NextStep, describe_ending, next_steps
from ramet.views.wording import counted, describe_activity, figure

if TYPE_CHECKING:  # `ramet status` must not wait for these to load
    from ramet.journal.proofs import Proof
    from ramet.journal.state import RunState

Document = Mapping[str, Any]

_MOST_LISTED = 12
_MOST_IDEAS = 5
_HEADINGS = {"undecided": "Still undecided, and left out", "dropped": "Dropped"}


def describe_run(
    state: "RunState", summary: Document, *, where: str = "", is_latest: bool = True
) -> Iterator[RenderableType]:
    """Describe a run from its state. `where` goes before each suggested command, as in `cd DIR && `."""
    from ramet.views.story import story

    return describe_status(summary, story(state), where, is_latest=is_latest)


def describe_status(
    summary: Document, story: Document, where: str = "", *, is_latest: bool = True
) -> Iterator[RenderableType]:
    """Describe a run. The suggested commands name it unless it is the latest, which they use by default."""
    if summary["state"] != "finished":
        yield from _progress(summary, story)
    if story["proof"]:
        yield from _proof(story["proof"])
    elif summary["verdict"] == "unproven":
        yield text(f"Unproven, since no proof has run. Best of the search: {story['best']}", "bold yellow")
    elif summary["verdict"]:
        yield text(f"Unchanged: {story['no_gain']}", "bold yellow")
    elif summary["state"] == "finished" and story["runner_up"]:
        yield text(f"No result yet: {story['no_gain']}", "bold yellow")
    elif summary["state"] == "finished":
        yield text(f"Best of the search, not proven: {story['best']}", "bold")
    yield from _changes(story["changes"], story["proof"])
    if rebase := summary["rebase"]:
        yield from describe_left_out(rebase["left_out"])
    yield from _other_proofs(story["other_proofs"])
    yield from _hints(story["hints"])
    yield from _ideas(summary["ideas"])
    yield from (text(f"\n{line}") for line in story["offered_tests"])
    yield text("")
    yield from _spending_and_tables(summary, story)
    yield from describe_steps(next_steps(summary, story, None if is_latest else summary["run"]), where)


def describe_proof(state: "RunState", proof: "Proof") -> Iterator[RenderableType]:
    from ramet.views.changes import listing
    from ramet.views.story import proof_story

    story = proof_story(state, proof)
    yield from _proof(story)
    yield from _changes(listing(state, proof.plan.candidate), story)


def _proof(proof: Document) -> Iterator[RenderableType]:
    if proof["improved"]:
        yield text(f"Improved: {proof['claim']}", "bold green")
    else:
        yield text(f"Unproven: {proof['claim']}", "bold yellow")
    yield from (text(loss, "bold yellow") for loss in proof["losses"])
    for objective in proof["objectives"]:
        if objective["proven"]:
            yield text(f"  {objective['proven']}", "bold")
        yield text(f"  {objective['searched']}", "dim")
    yield text(f"  {proof['method']}", "dim")
    if proof["benchmarks"]:
        yield from _benchmarks(proof["benchmarks"])
    if behaviour := proof["behaviour"]:
        yield text("\nBehaviour:", "bold")
        yield from (text(f"  {line}") for line in behaviour)


def _other_proofs(proofs: Sequence[Document]) -> Iterator[RenderableType]:
    if proofs:
        yield text("\nOther proofs:", "bold")
    for proof in proofs:
        branch = [f"It is on the branch {proof['branch']}."] if proof["branch"] else []
        yield text("  " + " ".join([proof["claim"], *proof["losses"], *branch]))


def _benchmarks(benchmarks: Document) -> Iterator[RenderableType]:
    yield text(f"\n{benchmarks['verdict']}", "bold yellow" if benchmarks["has_slower"] else "bold")
    for row in benchmarks["rows"]:
        style = "yellow" if row["slower"] else ""
        line = text(f"  {row['name']}: {row['baseline']} -> {row['value']}, {row['change']}", style)
        yield line + text(f" ({row['interval']})", "dim")
    if benchmarks["more"]:
        yield text(f"  {benchmarks['more']}", "dim")


def _changes(changes: Document, proof: Document | None) -> Iterator[RenderableType]:
    kept = [row for row in changes["rows"] if row["state"] == "kept"]
    if proof:
        trimmed = f" ({proof['trimmed']})" if proof["trimmed"] else ""
        yield text(f"\nWhat changed{trimmed}:", "bold")
        yield from map(_change, kept)
        yield from _places(proof)
    elif kept:
        yield text("\nKept so far:", "bold")
        yield from map(_change, kept)
    for state, heading in _HEADINGS.items():
        if rows := [row for row in changes["rows"] if row["state"] == state]:
            yield text(f"\n{heading}:", "bold")
            yield from map(_change, rows)
    if changes["rows"]:
        yield text("\n" + " ".join(filter(None, (changes["more"], changes["note"]))), "dim")


def _change(row: Document) -> RenderableType:
    facts = "; ".join(filter(None, (row["estimate"], first_line(row["reason"], 100))))
    return text(f"  {row['id']:<5} {first_line(row['summary'], 100)}") + text(f"  ({facts})", "dim")


def _places(proof: Document) -> Iterator[RenderableType]:
    """The files of the proven diff, or its hunks if the trim measured each one's share of the gain."""
    if not proof["hunks"]:
        yield text(f"  In {some(proof['files'])}", "dim")
    yield from (text(f"  {hunk}") for hunk in proof["hunks"][:_MOST_LISTED])
    if len(proof["hunks"]) > _MOST_LISTED:
        yield text(f"  and {len(proof['hunks']) - _MOST_LISTED} more hunks")


def _hints(hints: Sequence[Document]) -> Iterator[RenderableType]:
    if hints:
        yield text("\nYour hints:", "bold")
    for number, hint in enumerate(hints, 1):
        remark = "" if hint["is_used"] else "  (no longer in briefs, which hold the latest five)"
        yield text(f"  {number:<5} {first_line(hint['text'], 110)}") + text(remark, "yellow")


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
        doing = describe_activity(activity["job"], activity["phase"])
        yield text(f"  {activity['job']}{seat}: {doing} for {duration(activity['seconds'])}")
        if activity["direction"]:
            yield text(f"    Direction: {first_line(activity['direction'], 100)}")
        yield from (text(f"    {line}", "dim") for line in (activity["log_tail"] or "").splitlines()[-3:])
    for name, seat in summary["seats"].items():
        if seat["held_until"]:
            wait = duration(seat["held_until"] - time.time())
            yield text(f"  Seat {name} is held for {wait}: {first_line(story['holds'][name])}", "yellow")


def _spending_and_tables(summary: Document, story: Document) -> Iterator[RenderableType]:
    spent = f"Spent: {_spending(summary['spent'], summary['budget'], story['has_calls'])}."
    yield text(" ".join(filter(None, (spent, describe_ending(summary)))))
    if summary["forecast"]:
        yield text(f"Forecast: {describe_forecast(summary['forecast'])}.")
    if outcomes := summary["outcomes"]:
        yield text("Candidates: " + ", ".join(f"{count} {name}" for name, count in sorted(outcomes.items())))
    gain = text(f"gain in {next(iter(summary['objectives']), 'score')}")
    table = Table("seat", "tries", "accepted", Column(gain), "cost", box=None, header_style="dim", pad_edge=False)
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


def describe_steps(steps: Sequence[NextStep], where: str = "") -> Iterator[RenderableType]:
    if steps:
        yield text("")
    for step in steps:
        alternative = f"   (or: {step.alternative})" if step.alternative else ""
        yield text(f"{step.label}: ") + text(where + ", then ".join(step.commands) + alternative, "bold")
