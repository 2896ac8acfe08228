"""`ramet report`: the page as one file, or the result as Markdown."""

from pathlib import Path

from ramet.journal.home import Home, RunFolder
from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.errors import SetupError
from ramet.records.ticket import BASELINE
from ramet.ui.output import emit, text
from ramet.ui.web import details, diffs, page
from ramet.ui.web.markdown import as_markdown
from ramet.views import documents
from ramet.views.board import board
from ramet.views.documents import Document
from ramet.workspace.git.store import Store

_MOST_IN_FULL = 200
_LONGEST_TEXT = 30_000
_WITHHELD = "Left out of this report, since the candidate's files hold a key."


def write(home: Home, run: RunFolder, out: Path | None, markdown: bool, as_json: bool) -> None:
    live = home.is_live(run)
    state = run.state()
    summary = documents.summary(run, state, live=live)
    markdown = markdown or (out is not None and out.suffix.lower() in (".md", ".markdown"))
    if markdown:
        content = as_markdown(run, state, summary)
    else:
        data = _contents(run, state, summary)
        content = page.standalone_page(data)
    if markdown and out is None:
        emit({"run": run.id, "markdown": content}, [text(content.rstrip())], as_json)
        return
    out = out or run.path / "report.html"
    try:
        out.write_text(content, encoding="utf-8", errors="replace")
    except OSError as error:
        raise SetupError(f"{out} cannot be written: {error.strerror}.", "Give --out another file.") from None
    emit({"run": run.id, "file": str(out.resolve())}, [text(f"Wrote {out}")], as_json)


def _contents(run: RunFolder, state: RunState, summary: Document) -> Document:
    store = Store(run.store)
    found = {}
    changes = {}
    # The candidates of one proposal's number share its transcript.
    leaked = {candidate.ticket for candidate in state.lineage.candidates.values() if _wrote_a_key(candidate)}
    for candidate in _most_interesting(state, summary):
        detail = details.detail(run, state, candidate, _LONGEST_TEXT)
        found[candidate.id] = detail
        if candidate.ticket in leaked:
            detail["attempts"] = [a | {"transcript": _WITHHELD} for a in detail["attempts"]]
        if candidate.outcome.tree and candidate.id != BASELINE and not _holds_a_key(candidate):
            for old in dict.fromkeys([*candidate.parents, BASELINE]):
                changes[f"{old} {candidate.id}"] = diffs.compare(store, *details.trees(state, old, candidate.id))
    return {"board": board(state, summary | {"activities": []}), "details": found, "diffs": changes}


def _wrote_a_key(candidate: Candidate) -> bool:
    return any(a.rejection and a.rejection.stage == "secret" for a in candidate.outcome.attempts)


def _holds_a_key(candidate: Candidate) -> bool:
    attempts = candidate.outcome.attempts
    return any(a.rejection and a.rejection.stage == "secret" and a.tree == candidate.outcome.tree for a in attempts)


def _most_interesting(state: RunState, summary: Document) -> list[Candidate]:
    lineage = state.lineage
    order = [BASELINE, state.best, *summary["frontier"], *reversed(lineage.population), *reversed(lineage.candidates)]
    return [lineage.candidates[id] for id in dict.fromkeys(order) if id in lineage.candidates][:_MOST_IN_FULL]
