"""A run's result as the body of a pull request."""

from collections.abc import Iterator

from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.change import Patch
from ramet.records.fences import fence
from ramet.targets.changed import changed_functions
from ramet.targets.source import Source
from ramet.ui.compare_command import compare_command
from ramet.ui.markup import code, code_cell, plain, prose, table
from ramet.ui.output import dollars, duration, first_line, some, text
from ramet.views.board import words
from ramet.views.documents import Document
from ramet.views.lookup import tree_to_hand_over
from ramet.views.rebase import base_name, public_reason
from ramet.views.verdict import describe_claim, describe_losses, describe_no_gain
from ramet.views.wording import HUNK_ROLES, counted, figure, from_to, is_a_share
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store

_LONGEST_PATCH = 30_000  # GitHub allows a body of at most 65,536 characters
_MOST_IDEAS = 8
_MOST_NAMES = 4
_MAY_QUOTE_PRIVATE_DATA = ("rejected-behaviour", "failed-evaluation")


def as_markdown(run: RunFolder, state: RunState, summary: Document) -> str:
    """What a reviewer must know comes first. The account of the search is folded away."""
    wording = words(state, summary)
    gaps = summary["sandbox"]["not_enforced"][:1]
    about_the_search = [*_others(state, summary, wording), *_ideas(summary), *_dimensions(summary), *_spending(summary)]
    blocks = [
        f"## {plain(first_line(state.config.goal))}",
        _claim(state, summary, wording),
        *_measurements(summary, wording),
        *(f"> **Warning:** {prose(warning)}" for warning in dict.fromkeys([*summary["warnings"], *gaps])),
        *_benchmarks(wording),
        *_changes(Store(run.store), state, summary, wording),
        *_left_out(summary),
        *_behaviour(state, summary, wording),
        *_repeating(Repository(run.top), state),
        _folded("About the run", about_the_search),
        *_patch(run, state, summary),
        f"<sub>Ramet run {plain(summary['run'])}</sub>",
    ]
    return "\n\n".join(blocks) + "\n"


def _claim(state: RunState, summary: Document, wording: Document) -> str:
    id = summary["candidate"]
    proof = state.result
    if proof and proof.improved:
        branch = state.branches[id].branch if id in state.branches else summary["branch"]
        name = proof.plan.objective
        claim = f"is proven better than {base_name(state)}: {name} measured {wording['change'][name]}."
        return f"**Improved:** the branch {code(branch)} {plain(' '.join([claim, *describe_losses(state, proof)]))}"
    if proof:  # further lines are the output of a failed run, which may quote test cases
        claim = describe_claim(state, proof).partition("\n")[0]
        return f"**Unproven:** {prose(claim.rstrip(':.'))}."
    if summary["verdict"] == "unproven":
        return f"**Unproven:** {id} led the search, and no proof has run."
    if summary["verdict"] == "unchanged":
        return f"**Unchanged:** {plain(describe_no_gain(state))}"
    if id is None and summary["state"] == "finished":
        return f"**No result yet:** {plain(describe_no_gain(state))}"
    lead = "No candidate has beaten the baseline"
    if id:
        lead = f"{id} leads, and its figures are from the search"
    return f"**Not proven:** the run is {summary['state']}. {lead}."


def _measurements(summary: Document, wording: Document) -> Iterator[str]:
    rows = []
    for name, row in summary["objectives"].items():
        before, after = from_to(row["baseline"], row["value"]).split(" -> ")
        rows.append((plain(name), before, after, wording["change"][name], _interval(row)))
    if rows:
        yield table(("Objective", "Before", "After", "Change", "95% interval of the gain"), rows)
    if wording["method"]:
        yield prose(wording["method"])


def _interval(row: Document) -> str:
    if not row["interval"]:
        return "none"
    low, high = row["interval"]
    if low == high:
        return "exact"
    if not is_a_share(row["direction"], row["baseline"], high):
        return f"{figure(low)} to {figure(high)}"
    return f"{low / abs(row['baseline']):.1%} to {high / abs(row['baseline']):.1%}"


def _benchmarks(wording: Document) -> Iterator[str]:
    if not (benchmarks := wording["benchmarks"]):
        return
    yield "### Benchmarks"
    yield f"**{benchmarks['verdict']}**"
    rows = [
        (plain(row["name"]), row["baseline"], row["value"], row["change"], row["interval"])
        for row in benchmarks["rows"]
    ]
    yield table(("Benchmark", "Before", "After", "Change", "Interval"), rows, most=len(rows))
    if benchmarks["more"]:
        yield benchmarks["more"]


def _changes(store: Store, state: RunState, summary: Document, wording: Document) -> Iterator[str]:
    rows = []
    for row in wording["changes"]["rows"]:
        if row["state"] == "kept":
            places = _places(store, state.lineage.changes.patch(row["id"]))
            rows.append((row["id"], places, prose(row["summary"]), plain(row["estimate"])))
    if not rows:
        return
    yield "### Changes"
    yield table(("Change", "Functions", "Reason, in its author's words", "Effect"), rows, most=len(rows))
    yield prose(wording["changes"]["note"])
    if wording["has_shares"]:
        yield _hunks(summary["proof"])
    if wording["trimmed"]:
        yield f"{wording['trimmed']} before the proof."


def _places(store: Store, patch: Patch) -> str:
    """The files that a change edits, each with the functions that it edits there."""
    files = store.changes(patch.before, patch.after)
    places = []
    for file, contents in zip(files, store.sides(files), strict=True):
        before, after = (Source.decode(file.path, content) for content in contents)
        names = changed_functions(before, after) if before and after else []
        functions = f"{some(map(code_cell, names), _MOST_NAMES)} in " if names else ""
        places.append(functions + code_cell(file.path))
    return some(places, _MOST_NAMES)


def _hunks(proof: Document) -> str:
    rows = []
    for hunk in proof["hunks"]:
        place = f"{hunk['path']}:{hunk['line']}" if hunk["line"] else hunk["path"]
        share = HUNK_ROLES.get(hunk["role"]) or f"{hunk['share'] or 0:.0%}"
        rows.append((code_cell(place), f"+{hunk['added']} -{hunk['removed']}", share))
    return table(("Hunk", "Lines", "Share of the search's gain"), rows)


def _left_out(summary: Document) -> Iterator[str]:
    changes = summary["rebase"]["left_out"] if summary["rebase"] else []
    rows = [(change["id"], prose(first_line(change["summary"])), prose(change["reason"])) for change in changes]
    if rows:
        yield "### Left out"
        yield table(("Change", "Summary", "Why it is not here"), rows)


def _behaviour(state: RunState, summary: Document, wording: Document) -> Iterator[str]:
    if summary["candidate"] is None:
        return
    tests = "No tests were run, since the config has no `check`."
    if check := state.config.evaluator.check:
        what = "Every commit" if summary["candidate"] in state.branches else "The result"
        tests = f"{what} passes {code(check)}."
    compared = wording["behaviour"] or ["Its outputs were not compared with the baseline's."]
    yield "### Behaviour"
    yield "\n".join(f"- {line}" for line in (tests, *map(prose, compared)))


def _repeating(repository: Repository, state: RunState) -> Iterator[str]:
    proof = state.result
    if not (proof and proof.commit) or state.config.skill:  # `compare` cannot score a skill
        return
    if written := state.branches.get(proof.plan.candidate):
        base = written.base
        head = written.commit
    else:  # in a run from nothing, the baseline is not a commit of this branch
        base = None if state.seeded else repository.resolve(f"{proof.commit}^")
        head = proof.commit
    if base is None:
        return
    command = text(compare_command(repository, state, base, head)).plain
    yield "### Repeat the proof"
    yield "With the branch checked out:"
    yield f"{fence(command)}sh\n{command}\n{fence(command)}"
    origin = state.origin
    notes = []
    if proof.plan.claim != "workload":
        notes.append("It runs all the cases, and the proof ran only the test cases, so its figures will differ.")
    if missing := [path for path in origin.untracked if path not in origin.private]:
        notes.append(f"The proof ran with files that may not be committed: {some(map(code, missing), _MOST_NAMES)}.")
    if set(origin.untracked).intersection(origin.private):
        notes.append("It needs private files that are not committed.")
    if notes:
        yield " ".join(notes)


def _others(state: RunState, summary: Document, wording: Document) -> Iterator[str]:
    changes = wording["changes"]
    rows = []
    for row in changes["rows"]:
        if row["state"] != "kept":
            candidate = state.lineage.candidates[row["id"]]
            reason = public_reason(candidate) if candidate.outcome.status in _MAY_QUOTE_PRIVATE_DATA else row["reason"]
            fate = row["state"] + (f": {prose(reason)}" if reason else "")
            rows.append((row["id"], prose(row["summary"]), fate, plain(row["estimate"])))
    if rows and not summary["rebase"]:
        yield table(("Also tried", "Summary", "State", "The search's estimate"), rows, most=len(rows))
    if changes["more"]:
        yield prose(changes["more"])


def _ideas(summary: Document) -> Iterator[str]:
    if ideas := summary["ideas"]:
        yield "Ideas that authors left untried:"
        yield "\n".join(f"- {prose(idea['text'])} ({idea['from']})" for idea in ideas[:_MOST_IDEAS])


def _dimensions(summary: Document) -> Iterator[str]:
    rows = []
    for name, row in summary["dimensions"].items():
        gain = figure(row["gain"]) if row["gain"] else ""
        rows.append((plain(name), row["tier"], row["state"], row["winner"] or "", gain))
    if rows:
        yield table(("Dimension", "Tier", "State", "Winner", "Gain"), rows)
    if (assembly := summary["assembly"]) and assembly["ratio"] is not None:
        yield f"Synergy ratio {assembly['ratio']:.2f}: the assembly's gain over that of the best single part."


def _spending(summary: Document) -> Iterator[str]:
    spent = summary["spent"]
    amounts = [counted(spent["evaluations"], "evaluation"), duration(spent["minutes"] * 60)]
    if rebase := summary["rebase"]:
        yield f"The changes were found in run {plain(rebase['searched_in'])}. This run only proved them again."
    if spent["proposals"]:
        amounts = [counted(spent["proposals"], "proposal"), *amounts, dollars(spent["usd"])]
    outcomes = ", ".join(f"{count} {name}" for name, count in sorted(summary["outcomes"].items()))
    yield f"Spent: {', '.join(amounts)}." + (f" Candidates: {outcomes}." if outcomes else "")
    rows = [
        (plain(name), plain(seat["model"] or seat["kind"]), seat["tries"], seat["accepted"], dollars(seat["usd"]))
        for name, seat in summary["seats"].items()
    ]
    if spent["proposals"]:
        yield table(("Seat", "Model or kind", "Tries", "Accepted", "Cost"), rows)


def _patch(run: RunFolder, state: RunState, summary: Document) -> Iterator[str]:
    """The diff of a result that is on no branch. A pull request shows its own."""
    if summary["candidate"] is None or summary["branch"]:
        return
    tree = tree_to_hand_over(state, None)[1]
    patch = text(Store(run.store).patch(state.started.baseline.tree, tree).decode(errors="replace")).plain
    if len(patch) > _LONGEST_PATCH:
        yield "The diff is too long to show here; `ramet diff` prints it."
    else:
        yield _folded("The diff", [f"{fence(patch)}diff\n{patch}{fence(patch)}"])


def _folded(title: str, blocks: list[str]) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])
