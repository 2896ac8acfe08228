"""The data behind the web page. Unlike what `--json` prints, its shape may change in any release."""

from collections.abc import Iterable

from ramet.journal.state import RunState
from ramet.records.ticket import BASELINE, Candidate
from ramet.views import behaviour, benchmarks, documents, wording
from ramet.views.changes import listing
from ramet.views.documents import Document
from ramet.views.story import releasable

_LONGEST_LINE = 200
_HEAT_MAP_CANDIDATES = 30
_HEAT_MAP_CASES = 200


def board(
    state: RunState, summary: Document, candidates: Iterable[str] | None = None, jobs: Iterable[str] | None = None
) -> Document:
    """The page's data. If `candidates` or `jobs` is given, only those rows are included."""
    lineage = state.lineage
    timeline = state.timeline
    if candidates is None:
        candidates = lineage.candidates
    if jobs is None:
        jobs = timeline.shifts
    is_favouring = lineage.proposals in state.steering.favoured
    return {
        "seq": state.seq,
        "summary": summary | {"changes": []},  # the page shows the shorter list in `words`
        "live": state.ended is None and summary["state"] != "crashed",
        "goal": state.config.goal,
        "best": state.best,
        "words": words(state, summary),
        "holds": {name: hold.reason for name, hold in state.holds.items()},
        "releasable": releasable(state, "quarantined"),
        "differing": releasable(state, "rejected-behaviour"),
        "halt": state.steering.halt,
        "favourite": state.steering.favourite if is_favouring else None,
        "now": timeline.now,
        "leads": timeline.leads,
        "cases": _cases(state, summary["frontier"]),
        "rows": [_row(state, lineage.candidates[id]) for id in candidates],
        "shifts": [_shift(state, job) for job in jobs],
    }


def words(state: RunState, summary: Document) -> Document:
    """The sentences that describe the result, shared by the page and the report."""
    proof = state.result
    change = {}
    for objective in state.config.objectives:
        if row := summary["objectives"].get(objective.name):
            timed = state.config.is_timing(objective)
            change[objective.name] = wording.how_much(objective, row["baseline"], row["value"], timed=timed)
    return {
        "change": change,
        "start": "the first one, which passes" if state.seeded else "the baseline",
        "method": wording.describe_method(state, proof) if proof else None,
        "behaviour": behaviour.sentences(state, state.best) + behaviour.offered_tests(state),
        "benchmarks": benchmarks.listing(proof) if proof else None,
        "changes": listing(state, state.best),
        "trimmed": wording.describe_trim(proof) if proof else None,
        "has_shares": bool(proof and proof.plan.trim == "hunks"),
    }


def _row(state: RunState, candidate: Candidate) -> Document:
    shift = state.timeline.shifts.get(candidate.id)
    row = documents.candidate_row(state, candidate)
    row |= {"summary": _line(row["summary"]), "reason": _line(row["reason"]), "usd": candidate.usage.usd}
    proposals, seconds, usd = shift.settled if shift and shift.settled else (0, 0.0, 0.0)
    row["at"] = (proposals, round(seconds, 2), round(usd, 6))
    return {key: value for key, value in row.items() if value is not None}


def _line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…"


def _shift(state: RunState, job: str) -> Document:
    shift = state.timeline.shifts[job]
    times = {"start": round(shift.start, 2), "end": round(shift.end, 2), "spans": shift.spans}
    return {"job": job, "candidate": shift.candidate, "seat": shift.seat, "open": job in state.open} | times


def _cases(state: RunState, frontier: list[str]) -> Document | None:
    """The heat map: scores on the selection cases, for the frontier and the best other candidates."""
    if not (state.calibration and state.cases):
        return None
    population = state.lineage.population
    split, ids = state.cases.selection
    scored = [id for id, member in population.items() if member.outcome.scores]
    ranked = sorted(scored, key=lambda id: state.goals.merits(state.metrics(id)), reverse=True)
    chosen = set(list(dict.fromkeys([*frontier, *ranked]))[:_HEAT_MAP_CANDIDATES]) - {BASELINE}
    shown = ids[:_HEAT_MAP_CASES]
    return {
        "split": split,
        "ids": shown,
        "total": len(ids),
        "rows": [
            {"id": id, "scores": [population[id].outcome.scores.get(case) for case in shown]}
            for id in (*(id for id in ranked if id in chosen), BASELINE)
        ],
    }
