"""A run's state as the user reads it: the last screen of a run, and `ramet status`."""

import time
from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table

from ramet.journal import wording
from ramet.journal.state import Proof, RunState
from ramet.journal.views import Document
from ramet.journal.wording import counted, figure
from ramet.records.ticket import BASELINE
from ramet.ui.output import dollars, duration, first_line, gist, some, text

_MOST_LISTED = 12
_ENDINGS = {
    "patience": "on a plateau, as `search.patience` asks",
    "targets": "with no target left",
    "request": "at your request",
}


def describe_run(state: RunState, summary: Document, *, where: str = "") -> Iterator[RenderableType]:
    """`where` is what must precede a command for it to reach this run."""
    if summary["state"] != "finished":
        yield from _progress(state, summary)
    if proof := state.result:
        yield from describe_proof(state, proof, where)
    elif summary["verdict"]:
        start = "the first one, which passes" if state.seeded else "the baseline"
        yield text(f"Unchanged: no candidate beat {start}.", "bold yellow")
    elif summary["state"] == "finished":
        yield text(f"Best of the search, not proven: {best_so_far(state)}", "bold")
    yield text("")
    yield from _account(state, summary)
    yield from _next_steps(state, summary, where)


def describe_proof(state: RunState, proof: Proof, where: str = "") -> Iterator[RenderableType]:
    assert proof.result and proof.trim
    id, candidates = proof.plan.candidate, state.lineage.candidates
    if proof.improved:
        yield text(f"Improved: {id} is proven better than the baseline.", "bold green")
    else:
        yield text(f"Unproven: {id} led the search, but {proof.result.reason}.", "bold yellow")
    for objective in state.config.objectives:
        name = objective.name
        if estimate := proof.result.estimates.get(name):
            yield text(f"  {wording.describe_estimate(state, objective, estimate)}", "bold")
        before, after = (figure(candidates[side].metrics[name]) for side in (BASELINE, id))
        yield text(f"  In the search, {name} went {before} -> {after}.", "dim")
    yield text(f"  {wording.describe_method(state, proof)}", "dim")
    yield text("")
    trimmed = f" ({counted(proof.trim.removed, 'idle hunk')} trimmed away)" if proof.trim.removed else ""
    yield text(f"What changed{trimmed}:", "bold")
    yield from (text(f"  {wording.describe_hunk(hunk)}") for hunk in proof.trim.kept[:_MOST_LISTED])
    if len(proof.trim.kept) > _MOST_LISTED:
        yield text(f"  and {len(proof.trim.kept) - _MOST_LISTED} more hunks")
    yield from (text(f'  "{first_line(said)}"', "dim") for said in wording.summaries(state, id)[-_MOST_LISTED:])


def best_so_far(state: RunState) -> str:
    if state.calibration is None:
        return "measuring the baseline"
    leader, baseline = (state.lineage.candidates[id] for id in (state.lineage.leader, BASELINE))
    parts = []
    for objective in state.config.objectives:
        before, after = baseline.metrics[objective.name], leader.metrics[objective.name]
        timed = state.config.timed and objective == state.config.objectives[0]
        change = f" ({wording.how_much(objective, before, after, timed=timed)})" if leader is not baseline else ""
        parts.append(f"{objective.name} {figure(after)}{change}")
    return f"{leader.id}, {', '.join(parts)}"


def spending(state: RunState, seconds: float) -> str:
    budget, total = state.config.budget.or_default(), state.spend.total
    cost = dollars(total.usage.usd) + (f" of ${budget.usd:g}" if budget.usd else "")
    if total.unpriced_calls and total.usage.usd is not None:
        cost += f" plus {counted(total.unpriced_calls, 'call')} of unknown cost"
    return ", ".join(
        [
            _out_of(state.proposals, budget.proposals, "proposal"),
            _out_of(total.evaluations, budget.evaluations, "evaluation"),
            duration(seconds) + (f" of {budget.minutes:g} min" if budget.minutes else ""),
            *([cost] if total.calls or total.usage.usd is not None else []),
        ]
    )


def _out_of(spent: int, limit: int | None, noun: str) -> str:
    return counted(spent, noun) if limit is None else f"{spent} of {counted(limit, noun)}"


def _progress(state: RunState, summary: Document) -> Iterator[RenderableType]:
    reason = f": {first_line(summary['reason'])}" if summary["reason"] else "."
    yield text(f"Run {summary['run']} is {summary['state']}{reason}", "bold")
    yield text(f"Best so far, not yet proven: {best_so_far(state)}")
    for activity in summary["activities"]:
        seat = f" ({activity['seat']})" if activity["seat"] else ""
        yield text(f"  {activity['job']}{seat}: {activity['phase']} for {duration(activity['seconds'])}")
        yield from (text(f"    {line}", "dim") for line in (activity["log_tail"] or "").splitlines()[-3:])
    for name, seat in summary["seats"].items():
        if seat["held_until"]:
            wait = duration(seat["held_until"] - time.time())
            yield text(f"  Seat {name} is held for {wait}: {first_line(state.holds[name].reason)}", "yellow")


def _account(state: RunState, summary: Document) -> Iterator[RenderableType]:
    why = _ENDINGS.get(summary["limit"], f"at its limit on {summary['limit']}")
    limit = f" The search ended {why}." if summary["limit"] else ""
    yield text(f"Spent: {spending(state, summary['spent']['minutes'] * 60)}.{limit}")
    if outcomes := summary["outcomes"]:
        yield text("Candidates: " + ", ".join(f"{count} {name}" for name, count in sorted(outcomes.items())))
    table = Table("seat", "tries", "accepted", "gain", "cost", box=None, header_style="dim", pad_edge=False)
    for name, seat in summary["seats"].items():
        cost = "unknown" if seat["usd"] is None else dollars(seat["usd"])
        table.add_row(*map(text, (name, seat["tries"], seat["accepted"], figure(seat["gain"]), cost)))
    if state.lineage.proposals:
        yield table
    if summary["dimensions"]:
        yield from _dimensions(summary)
    if summary["targets"]:
        yield _targets(summary["targets"])
    yield from (text(f"warning: {warning}", "yellow") for warning in dict.fromkeys(summary["warnings"]))
    if state.not_enforced:
        yield text(f"warning: {describe_gaps(state)}", "yellow")


def _dimensions(summary: Document) -> Iterator[RenderableType]:
    table = Table("dimension", "tier", "proposals", "winner", "state", box=None, header_style="dim", pad_edge=False)
    for name, row in summary["dimensions"].items():
        winner = f"{row['winner']} (gain {figure(row['gain'])})" if row["winner"] else ""
        state = row["state"] + (f": {gist(row['reason'])}" if row["reason"] else "")
        table.add_row(*map(text, (name, row["tier"], row["proposals"], winner, state)))
    yield table
    if assembly := summary["assembly"]:
        ratio = f", {assembly['ratio']:.2f} times the best single winner's" if assembly["ratio"] is not None else ""
        what = "fell back to" if assembly["fell_back"] else "joined"
        yield text(f"Assembly {what} {some(assembly['parts'])}: a gain of {figure(assembly['combined'])}{ratio}.")
    yield text(f"A dimension's own candidates: ramet log --run {summary['run']}/NAME", "dim")


def _targets(targets: Document) -> Table:
    table = Table("target", "tickets", "winner", "state", box=None, header_style="dim", pad_edge=False)
    for id, row in targets.items():
        heirs = f", succeeded by {some(row['successors'])}" if row["successors"] else ""
        table.add_row(*map(text, (id, row["tickets"], row["winner"] or "", row["state"] + heirs)))
    return table


def describe_gaps(state: RunState) -> str:
    return f"{state.not_enforced[0]}. Not enforced: {'; '.join(state.not_enforced[1:])}."


def _next_steps(state: RunState, summary: Document, where: str) -> Iterator[RenderableType]:
    if state.started.is_part:
        return
    steps = []
    if held := [c.id for c in state.lineage.candidates.values() if state.is_releasable(c.id)]:
        steps.append((f"Review quarantined {some(held, 3)}", f"ramet diff {held[0]}, then ramet release {held[0]}"))
    owed = state.lineage.released or len(state.imports) > state.lineage.drawn["import"] or not summary["verdict"]
    if summary["state"] in ("stopped", "crashed", "paused") or (owed and summary["state"] == "finished"):
        steps.append(("Go on", "ramet resume"))
    if len(summary["frontier"]) > 1:
        steps.append(("See the rest of the frontier", "ramet frontier"))
    if summary["verdict"] == "improved":
        steps += [("Read it", "ramet diff"), ("Take it", f"ramet apply   (or: git merge {summary['branch']})")]
    elif summary["state"] == "finished":
        steps += [("Take the first candidate", "ramet apply baseline")] * bool(state.seeded)
        steps.append(("See why", "ramet log"))
        if summary["limit"] and summary["limit"] not in _ENDINGS:
            steps.append(("Search further", f"ramet resume --{summary['limit']} MORE"))
    if steps:
        yield text("")
    for label, command in steps:
        yield text(f"{label}: ") + text(where + command, "bold")
