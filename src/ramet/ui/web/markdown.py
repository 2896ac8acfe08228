"""A run's result as the body of a pull request."""

from collections.abc import Iterator

from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.fences import fence
from ramet.ui.markup import code, plain, table
from ramet.ui.output import dollars, duration, first_line, text
from ramet.views import documents
from ramet.views.board import words
from ramet.views.documents import Document
from ramet.views.wording import HUNK_ROLES, counted, figure
from ramet.workspace.git.store import Store

_LONGEST_PATCH = 30_000  # GitHub allows a body of at most 65,536 characters
_MOST_IDEAS = 8


def as_markdown(run: RunFolder, state: RunState, summary: Document) -> str:
    wording = words(state, summary)
    blocks = [
        f"## {plain(first_line(state.config.goal))}",
        _verdict(summary, wording),
        *_measurements(summary, wording),
        *_benchmarks(wording),
        *_behaviour(wording),
        *_changes(summary, wording),
        *_ideas(summary),
        *_dimensions(summary),
        *_search(summary),
        *_patch(run, state, summary),
        f"<sub>Ramet run {plain(summary['run'])}</sub>",
    ]
    return "\n\n".join(blocks) + "\n"


def _verdict(summary: Document, wording: Document) -> str:
    id = summary["candidate"]
    if summary["verdict"] == "improved":
        return f"**Improved:** {id} is proven better than the baseline, on the branch {code(summary['branch'])}."
    if summary["verdict"] == "unproven" and not summary["proof"]:
        return f"**Unproven:** {id} led the search, and no proof has run."
    if summary["verdict"] == "unproven":
        why = "was tested at your request" if summary["proof"]["requested"] else "led the search"
        return f"**Unproven:** {id} {why}, but {plain(summary['proof']['reason'])}."
    if summary["verdict"] == "unchanged":
        return f"**Unchanged:** no candidate beat {wording['start']}."
    lead = "No candidate has beaten the baseline"
    if id:
        lead = f"{id} leads, and its figures are from the search"
    return f"**Not proven:** the run is {summary['state']}. {lead}."


def _measurements(summary: Document, wording: Document) -> Iterator[str]:
    rows = []
    for name, row in summary["objectives"].items():
        interval = "none"
        if row["interval"]:
            low, high = row["interval"]
            interval = "exact" if low == high else f"{figure(low)} to {figure(high)}"
        before, after, gain = (figure(row[key]) for key in ("baseline", "value", "gain"))
        rows.append((plain(name), before, after, wording["change"][name], gain, interval))
    if rows:
        yield table(("Objective", "Baseline", "Result", "Change", "Gain", "95% interval"), rows)
    if wording["method"]:
        yield plain(wording["method"])


def _benchmarks(wording: Document) -> Iterator[str]:
    if not (benchmarks := wording["benchmarks"]):
        return
    yield "### Benchmarks"
    yield f"**{benchmarks['verdict']}**"
    rows = [
        (plain(row["name"]), row["baseline"], row["value"], row["change"], row["interval"])
        for row in benchmarks["rows"]
    ]
    yield table(("Benchmark", "Baseline", "Result", "Change", "Interval"), rows, most=len(rows))
    if benchmarks["more"]:
        yield benchmarks["more"]


def _behaviour(wording: Document) -> Iterator[str]:
    if wording["behaviour"]:
        yield "### Behaviour"
        yield "\n".join(f"- {plain(line)}" for line in wording["behaviour"])


def _changes(summary: Document, wording: Document) -> Iterator[str]:
    changes = wording["changes"]
    if not changes["rows"]:
        return
    yield "### What changed" if summary["candidate"] else "### What was tried"
    rows = []
    for row in changes["rows"]:
        state = row["state"] + (f": {plain(row['reason'])}" if row["reason"] else "")
        rows.append((row["id"], plain(row["summary"]), state, row["estimate"]))
    yield table(("Change", "Summary", "State", "The search's estimate"), rows, most=len(rows))
    yield " ".join(plain(line) for line in (changes["more"], changes["note"]) if line)
    if wording["has_shares"]:
        yield _hunks(summary["proof"])
    if wording["trimmed"]:
        yield f"{wording['trimmed']} before the proof."


def _hunks(proof: Document) -> str:
    rows = []
    for hunk in proof["hunks"]:
        place = f"{hunk['path']}:{hunk['line']}" if hunk["line"] else hunk["path"]
        share = HUNK_ROLES.get(hunk["role"]) or f"{hunk['share'] or 0:.0%}"
        rows.append((code(place).replace("|", "\\|"), f"+{hunk['added']} -{hunk['removed']}", share))
    return table(("Hunk", "Lines", "Share of the search's gain"), rows)


def _ideas(summary: Document) -> Iterator[str]:
    if ideas := summary["ideas"]:
        yield "### Ideas that authors left untried"
        yield "\n".join(f"- {plain(idea['text'])} ({idea['from']})" for idea in ideas[:_MOST_IDEAS])


def _dimensions(summary: Document) -> Iterator[str]:
    rows = []
    for name, row in summary["dimensions"].items():
        gain = figure(row["gain"]) if row["gain"] else ""
        rows.append((plain(name), row["tier"], row["state"], row["winner"] or "", gain))
    if rows:
        yield "### Dimensions"
        yield table(("Dimension", "Tier", "State", "Winner", "Gain"), rows)
    if (assembly := summary["assembly"]) and assembly["ratio"] is not None:
        yield f"Synergy ratio {assembly['ratio']:.2f}: the assembly's gain over that of the best single part."


def _search(summary: Document) -> Iterator[str]:
    spent = summary["spent"]
    amounts = [counted(spent["proposals"], "proposal"), counted(spent["evaluations"], "evaluation")]
    outcomes = ", ".join(f"{count} {name}" for name, count in sorted(summary["outcomes"].items()))
    yield "### The search"
    yield f"Spent: {', '.join([*amounts, duration(spent['minutes'] * 60), dollars(spent['usd'])])}." + (
        f" Candidates: {outcomes}." if outcomes else ""
    )
    rows = [
        (plain(name), plain(seat["model"] or seat["kind"]), seat["tries"], seat["accepted"], dollars(seat["usd"]))
        for name, seat in summary["seats"].items()
    ]
    yield table(("Seat", "Model or kind", "Tries", "Accepted", "Cost"), rows)
    gaps = summary["sandbox"]["not_enforced"][:1]
    yield from (f"> **Warning:** {plain(warning)}" for warning in dict.fromkeys([*summary["warnings"], *gaps]))


def _patch(run: RunFolder, state: RunState, summary: Document) -> Iterator[str]:
    if summary["candidate"] is None:
        return
    tree = documents.tree_to_hand_over(state, None)[1]
    patch = text(Store(run.store).patch(state.started.baseline.tree, tree).decode(errors="replace")).plain
    if len(patch) > _LONGEST_PATCH:
        yield "The diff is too long to show here; `ramet diff` prints it."
        return
    yield f"<details><summary>The diff</summary>\n\n{fence(patch)}diff\n{patch}{fence(patch)}\n\n</details>"
