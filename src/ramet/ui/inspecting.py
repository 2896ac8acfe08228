"""The commands that only read a run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table

from ramet.journal.home import Home, RunFolder
from ramet.records.measurement import Metrics
from ramet.ui.output import dollars, emit, first_line, gist, outcome, text
from ramet.views.candidates import candidate_detail, candidate_row
from ramet.views.documents import Document
from ramet.views.lookup import find_candidate, listed
from ramet.views.next_steps import command
from ramet.views.wording import figure, log_text
from ramet.workspace.git.repository import Repository


def find_home(folder: Path | None = None) -> Home:
    return Home(Repository.around(folder or Path.cwd()).top)


def find_run(id: str | None) -> tuple[Home, RunFolder]:
    home = find_home()
    return home, home.find(id)


def log(id: str | None, as_json: bool) -> None:
    state = find_run(id)[1].state()
    rows = [candidate_row(state, candidate) for candidate in listed(state)]
    if as_json or not rows:
        emit({"candidates": rows}, [text("No candidate has ended yet.")], as_json)
        return
    table = _table("id", "label", "outcome", "seat", "parents", "result", "what happened")
    for row in rows:
        story = "; ".join(gist(part) for part in (row["summary"], row["reason"]) if part)
        author = row["seat"] or ("git" if row["stack"] is None else "search")
        cells = (author, " ".join(row["parents"]), _figures(row["metrics"]), story)
        table.add_row(text(row["id"]), text(row["label"] or "", "dim"), outcome(row["outcome"]), *map(text, cells))
    emit({"candidates": rows}, [table], as_json)


def frontier(id: str | None, as_json: bool) -> None:
    state = find_run(id)[1].state()
    members = state.frontier().members if state.calibration else []
    proven = {proof.plan.candidate: proof.current_branch for proof in state.proofs if proof.branch}
    rows = []
    for member in members:
        row = candidate_row(state, state.lineage.candidates[member])
        rows.append(row | {"leader": member == state.lineage.leader, "branch": proven.get(member)})
    table = _table("id", "search result", "", "summary")
    for row in rows:
        note = "leader" if row["leader"] else ""
        if row["branch"]:
            note = f"proven, on {row['branch']}"
        table.add_row(*map(text, (row["id"], _figures(row["metrics"]), note, first_line(row["summary"]))))
    lines: list[RenderableType] = [table]
    if len(rows) > 1:
        lines.append(text(f"\nProve and deliver any of them with: {command('prove ID', id)}"))
    emit({"candidates": rows}, lines, as_json)


def show(candidate: str, id: str | None, as_json: bool) -> None:
    run = find_run(id)[1]
    state = run.state()
    detail = candidate_detail(run, state, find_candidate(state, candidate))
    emit(detail, _describe_candidate(detail), as_json)


def _describe_candidate(detail: Document) -> Iterator[RenderableType]:
    yield text(f"{detail['id']}  ", "bold") + outcome(detail["outcome"]) + text(f"  {log_text(detail['reason'])}")
    if detail["operator"]:
        by = f" by {detail['seat']}, {dollars(detail['usd'])}" if detail["seat"] else ""
        if detail["call"] not in (None, detail["id"]):
            by = f" by {detail['seat']}, in the call of {detail['call']}"
        move = f" ({detail['move']})" if detail["move"] else ""
        yield text(f"{detail['label']}{move} from {' and '.join(detail['parents'])}{by}")
    if detail["direction"]:
        yield text(f"Direction: {detail['direction']}")
    yield from (text(f"Untried idea: {idea}") for idea in detail["ideas"])
    if synergy := detail["synergy"]:
        yield text(f"Combined gain {figure(synergy['combined'])}; best parent's {figure(synergy['best_single'])}")
    if detail["changes"]:
        yield text("\nChanges", "bold")
        for change in detail["changes"]:
            effect = change["estimate"]
            yield text(f"  {change['id']:<5} {first_line(change['summary'])}") + text(f"  ({effect})", "dim")
        yield text(f"  {detail['effects_note']}", "dim")
    for number, attempt in enumerate(detail["attempts"]):
        stage = f" at {attempt['stage']}" if attempt["stage"] else ""
        yield text(f"\nAttempt {number}: {attempt['outcome']}{stage}", "bold")
        titles = {"summary": "Summary", "reason": "Reason", "prompt": "Prompt", "transcript": "Transcript"}
        for key, title in (titles | {"patch": f"Patch (sha256 {attempt['patch_hash']})"}).items():
            if attempt[key]:
                yield text(f"  {title}", "cyan")
                content = attempt[key] if key == "patch" else log_text(attempt[key])
                yield text("\n".join(f"    {line}" for line in content.rstrip().split("\n")))
    if detail["measurements"]:
        yield text("\nSamples", "bold")
        yield _samples(detail["measurements"], detail["id"])


def _samples(measurements: Sequence[Document], id: str) -> Table:
    table = _table("step", "of", "split", "seed", "result")
    for row in measurements:
        result = _figures(row["metrics"]) if row["status"] == "ok" else row["status"]
        table.add_row(*map(text, (row["step"], id if row["own"] else "other", row["split"], row["seed"], result)))
    return table


def _table(*headers: str) -> Table:
    table = Table(*headers, box=None, header_style="dim", pad_edge=False)
    for column in table.columns[:-1]:
        column.no_wrap = True
    return table


def _figures(metrics: Metrics) -> str:
    return ", ".join(f"{name} {figure(value)}" for name, value in metrics.items())
