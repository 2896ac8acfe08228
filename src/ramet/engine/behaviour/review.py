"""Having a reviewer seat try to break a stack. Only a test that Ramet has run on both sides counts."""

from collections.abc import Sequence

from pydantic import BaseModel

from ramet.config.seat import SeatConfig
from ramet.engine.behaviour.guard import Guard
from ramet.engine.coordinator.budget import review_seconds
from ramet.engine.live_state import LiveState
from ramet.engine.worker.questions import put_question
from ramet.records import events
from ramet.records.behaviour import CounterExample, Review, UnrunLines
from ramet.records.candidate import Candidate
from ramet.replies.objects import objects_in
from ramet.views.behaviour import describe_unrun, saved_test
from ramet.workspace.files import write_files

_MOST_TESTS = 5
_MOST_ORIGINALS = 8


class _Offered(BaseModel):
    """One test in a reviewer's answer."""

    claim: str = ""
    file: str
    content: str
    command: str


def review(
    guard: Guard, live: LiveState, seat: SeatConfig, candidate: Candidate, unrun: Sequence[UnrunLines]
) -> Review:
    context = guard.context
    runner = guard.runner
    changes = live.state.lineage.changes
    ids = tuple(changes.in_order(changes.stack_of(candidate.id)))
    key = f"review-{live.state.config.seats.index(seat)}-{candidate.tree[:10]}"
    if not runner.has_measured(key) and not _reserve(live, runner.job, key, seat):
        return Review(seat.name, ids, failure="the budget had no room for its call")
    question = _question(guard, candidate, unrun)
    call = put_question(context, runner, key, seat.name, question, candidate, review_seconds(live.state.config, seat))
    offered = objects_in(call.advice or "", _Offered)[:_MOST_TESTS]
    if not offered and call.authored.status != "done":
        return Review(seat.name, ids, failure=call.authored.error or "its call failed")
    if not offered and "[]" not in "".join((call.advice or "").split()):
        return Review(seat.name, ids, failure="its answer was not a list of tests")

    upheld = []
    dismissed = []
    for test in (CounterExample(**each.model_dump()) for each in offered):
        findings = guard.try_out(test, candidate.tree)
        if findings.differences:
            upheld.append(test)
            write_files(context.files.run.path, {saved_test(test): test.content.encode(errors="replace")})
        else:
            dismissed.append(findings.not_compared[0].reason if findings.not_compared else "it passes on both sides")
    return Review(seat.name, ids, tuple(upheld), tuple(dismissed))


def _reserve(live: LiveState, job: str, key: str, seat: SeatConfig) -> bool:
    """Set aside the dollars for the call. False if the cap has no room for them."""
    state = live.state
    usd = seat.max_usd or state.spend.by_seat[seat.name].dearest_advice
    cap = state.config.budget.usd
    if cap and state.seat_info[seat.name].billing != "free":
        left = round(cap - state.spend.total.charged, 9)
        if left <= 0 or left < usd:
            return False
    live.record(events.CallReserved(job, key, seat.name, usd, advice=True))
    return True


def _question(guard: Guard, candidate: Candidate, unrun: Sequence[UnrunLines]) -> str:
    context = guard.context
    files = context.files
    reference = guard.reference()
    changed = [change.path for change in files.store.changes(reference, candidate.tree) if not change.added]
    sources = (files.source(reference, path.removeprefix(files.baseline.project)) for path in changed[:_MOST_ORIGINALS])
    return context.templates.render(
        "questions/review",
        config=context.config,
        patch=files.store.patch(reference, candidate.tree).decode(errors="replace"),
        originals=[source for source in sources if source],
        # Which lines ran may depend on private files.
        unrun="" if files.baseline.private else describe_unrun(unrun),
        most=_MOST_TESTS,
    )
