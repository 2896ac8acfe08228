"""A candidate as plain data, for `ramet log` and `ramet show`. Keys may be added and never renamed."""

from contextlib import closing

from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.events import StepDone
from ramet.records.measurement import Measurement
from ramet.records.outcome import Attempt
from ramet.records.ticket import BASELINE
from ramet.views import benchmarks
from ramet.views.changes import credit, effects_note, search_values, shown_metrics
from ramet.views.documents import Document, direction_of, read_log


def candidate_row(state: RunState, candidate: Candidate) -> Document:
    """A candidate as one row of `ramet log --json`."""
    return {
        "id": candidate.id,
        "ticket": candidate.ticket,
        "parents": list(candidate.parents),
        "seat": candidate.seat,
        "operator": candidate.operator,
        "outcome": candidate.outcome.status,
        "reason": _reason(state, candidate),
        "metrics": shown_metrics(state, candidate.id),
        "stack": None if candidate.stack is None else list(candidate.stack),
        "generation": candidate.generation,
        "summary": candidate.summary,
        "label": candidate.label or None,
        "target": candidate.target,
        "move": candidate.move,
        "synergy": _synergy(state, candidate),
        "direction": direction_of(state, candidate.id),
        "call": _call_of(candidate),
    }


def _call_of(candidate: Candidate) -> str | None:
    """If the candidate is one of a call's several changes: the proposal that made and paid for that call."""
    attempts = candidate.outcome.attempts
    return attempts[-1].call.proposal if attempts and attempts[-1].call else None


def _reason(state: RunState, candidate: Candidate) -> str:
    """The reason for a candidate's outcome, updated if its undecided change has been measured since."""
    if candidate.outcome.status == "undecided" and state.pool().effect(candidate.id):
        return "its effect is too small to tell so far"
    return candidate.outcome.reason


def _synergy(state: RunState, candidate: Candidate) -> Document | None:
    """Compare the gain of a candidate with several parents to the gain of its best parent."""
    if len(candidate.parents) < 2 or not candidate.metrics:
        return None
    first = state.goals.first
    gains = []
    for id in (candidate.id, *candidate.parents):
        before, after = search_values(state, id)
        gains.append(first.gain(before[first.name], after[first.name]))
    combined, *singles = gains
    best = max(singles)
    return {"combined": combined, "best_single": best, "ratio": combined / best if best > 0 else None}


def candidate_detail(run: RunFolder, state: RunState, candidate: Candidate) -> Document:
    """The document of `ramet show ID --json`."""
    with closing(Journal(run.journal)) as journal:
        job = "preflight" if candidate.id == BASELINE else candidate.id
        steps = [entry.event for entry in journal.read_job(job) if isinstance(entry.event, StepDone)]
    attempts = [_attempt(run, attempt) for attempt in candidate.outcome.attempts]
    changes = state.lineage.changes
    if candidate.id in changes.revisable or candidate.is_stone:  # the screens did not decide its outcome
        attempts[-1]["outcome"] = candidate.outcome.status
    own = candidate.stack or changes.ids.keys() & {candidate.id}
    cases = {case: metrics for case, metrics in candidate.outcome.scores.items() if case}
    return candidate_row(state, candidate) | {
        "changes": [_change(state, id) for id in own],
        "effects_note": effects_note(state),
        "usd": candidate.usage.usd,
        "ideas": [idea for attempt in candidate.outcome.attempts for idea in attempt.ideas],
        "features": candidate.outcome.features,
        "prompt": attempts[-1]["prompt"] if attempts else None,
        "transcript": attempts[-1]["transcript"] if attempts else None,
        "attempts": attempts,
        "samples": list(candidate.outcome.samples),
        "cases": cases or benchmarks.as_cases(state, candidate, [done.step for done in steps]),
        "measurements": [
            _measurement(run, candidate, done.key, done.step) for done in steps if isinstance(done.step, Measurement)
        ],
    }


def _change(state: RunState, id: str) -> Document:
    change = credit(state, id)
    figures = {"effect": change.effect, "interval": change.interval, "estimate": change.estimate}
    return {"id": id, "summary": change.summary, **figures}


def _measurement(run: RunFolder, candidate: Candidate, key: str, step: Measurement) -> Document:
    return {
        "step": key,
        "own": step.tree == candidate.outcome.tree,
        "split": step.split,
        "seed": step.seed,
        "status": step.status,
        "metrics": step.metrics,
        "seconds": step.seconds,
        "places": step.places,
        "log": str(run.path / step.log) if step.log else None,
    }


def _attempt(run: RunFolder, attempt: Attempt) -> Document:
    def read(name: str, folder: str = attempt.call.folder if attempt.call else attempt.folder) -> str | None:
        return read_log(run.path / folder / name) if folder else None

    rejection = attempt.rejection
    return {
        "summary": attempt.summary,
        "outcome": rejection.status if rejection else "accepted",
        "stage": rejection.stage if rejection else None,
        "reason": rejection.reason if rejection else None,
        "patch_hash": attempt.patch_hash,
        "patch": read("change.patch", attempt.folder),
        "prompt": read("prompt.md"),
        "transcript": "\n".join(filter(None, (read("transcript.txt"), read("stderr.txt")))),
    }
