"""The data behind the web page. Unlike what `--json` prints, its shape may change in any release."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from ramet.config.model import Objective
from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.ticket import BASELINE
from ramet.views import behaviour, benchmarks, verdict, wording
from ramet.views.candidates import candidate_row
from ramet.views.changes import delivered_changes, listing
from ramet.views.documents import Document
from ramet.views.next_steps import describe_ending, next_steps, taking
from ramet.views.story import hints, proof_story, situation

_LONGEST_LINE = 200
_MOST_LEFT_OUT = 50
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
    facts = situation(state)
    return {
        "seq": state.seq,
        "summary": summary | {"changes": []},  # the page shows the shorter list in `words`
        "live": state.ended is None and summary["state"] != "crashed",
        "goal": state.config.goal,
        "best": state.best,
        "words": words(state, summary, _MOST_LEFT_OUT),
        "no_gain": verdict.describe_no_gain(state),
        "ending": describe_ending(summary),
        "steps": [asdict(step) for step in next_steps(summary, facts, summary["run"])],
        "proofs": {proof.plan.candidate: _proof(state, proof) for proof in verdict.standing_proofs(state)},
        "evidence": _evidence(state),
        "limits": {each.name: list(_hard_limits(state, each)) for each in state.config.objectives},
        "hints": hints(state),
        "holds": {name: hold.reason for name, hold in state.holds.items()},
        "releasable": facts["releasable"],
        "differing": facts["differing"],
        "halt": state.steering.halt,
        "favourite": state.steering.favourite if is_favouring else None,
        "now": timeline.now,
        "leads": timeline.leads,
        "cases": _cases(state, summary["frontier"]),
        "rows": [_row(state, lineage.candidates[id]) for id in candidates],
        "shifts": [_shift(state, job) for job in jobs],
    }


def words(state: RunState, summary: Document, most_left_out: int = 8) -> Document:
    """The sentences that describe the result, shared by the page and the report."""
    proof = state.result
    change = {}
    for objective in state.config.objectives:
        if row := summary["objectives"].get(objective.name):
            timed = state.config.is_timing(objective)
            change[objective.name] = wording.how_much(objective, row["baseline"], row["value"], timed=timed)
    return {
        "change": change,
        "method": wording.describe_method(state, proof) if proof else None,
        "behaviour": behaviour.sentences(state, state.best) + behaviour.offered_tests(state),
        "benchmarks": benchmarks.listing(proof) if proof else None,
        "changes": listing(state, state.best, most_left_out),
        "trimmed": wording.describe_trim(proof) if proof else None,
        "has_shares": bool(proof and proof.plan.trim == "hunks"),
    }


def _proof(state: RunState, proof: Proof) -> Document:
    id = proof.plan.candidate
    steps = []
    if proof.branch and proof.commit:
        has_several = len(delivered_changes(state, id)) > 1
        steps = taking(proof.current_branch or proof.commit, id, state.started.run, has_several_changes=has_several)
    return proof_story(state, proof) | {"steps": [asdict(step) for step in steps]}


def _evidence(state: RunState) -> list[str]:
    """What is known of the best candidate's behaviour, or what will be compared if it has had no audit yet."""
    if state.calibration is None:
        return []
    lines = behaviour.sentences(state, state.best)
    if not lines and state.calibration.behaviour:
        lines = [
            f"No winner has had its final comparison. Plan: {behaviour.describe_plan(state.calibration.behaviour)}."
        ]
    elif not lines:
        lines = ["Not compared with the baseline. Set `behaviour.keep` if its results must not change."]
    check = state.config.evaluator.check
    tests = (
        f"Every kept change passed `{wording.one_line(check)}`." if check else "No tests ran, since no `check` is set."
    )
    return [*lines, tests, *behaviour.offered_tests(state)]


def _hard_limits(state: RunState, objective: Objective) -> Iterator[tuple[str, float]]:
    if objective.at_most is not None:
        yield "at most", objective.at_most
    if objective.at_least is not None:
        yield "at least", objective.at_least
    if objective.no_worse_than_baseline and state.calibration:
        yield "no worse than", state.goals.baseline[objective.name]


def _row(state: RunState, candidate: Candidate) -> Document:
    shift = state.timeline.shifts.get(candidate.id)
    row = candidate_row(state, candidate)
    row |= {"summary": _line(row["summary"]), "reason": wording.log_text(row["reason"]), "usd": candidate.usage.usd}
    earlier = [attempt.rejection.reason for attempt in candidate.outcome.attempts[:-1] if attempt.rejection]
    row["earlier"] = wording.log_text("\n".join(earlier)) or None
    proposals, seconds, usd = shift.settled if shift and shift.settled else (0, 0.0, 0.0)
    row["at"] = (proposals, round(seconds, 2), round(usd, 6))
    return {key: value for key, value in row.items() if value is not None}


def _line(text: str) -> str:
    line = wording.log_text(text).strip().partition("\n")[0]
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
