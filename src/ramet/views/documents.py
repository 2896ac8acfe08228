"""A run's summary as plain data. This is what `--json` prints, so keys may be added and never renamed."""

import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ramet.journal.home import RunFolder
from ramet.journal.proofs import Proof
from ramet.journal.spend import Spend
from ramet.journal.state import RunState
from ramet.records.ticket import BASELINE
from ramet.views import behaviour, rebase
from ramet.views.caveats import caveats
from ramet.views.changes import credits, effects_note, search_values
from ramet.views.dimensions import describe_parts, unfinished_parts
from ramet.views.lookup import listed
from ramet.views.outlook import outlook
from ramet.views.verdict import runner_up, stale_branches
from ramet.views.wording import counted

Document = dict[str, Any]

_LOG_TAIL_BYTES = 2000
_CHANGE_KEYS = ("id", "summary", "state", "effect", "interval")


def summary(run: RunFolder, state: RunState, *, live: bool) -> Document:
    """The document of `ramet status --json`."""
    proof = state.result
    spend = state.spend
    parts = unfinished_parts(run, state)
    if parts:
        spend = Spend()
        for own in (state, *parts.values()):
            spend.carry(own.spend.accounts())
    phase = _state_name(state, live)
    verdict = None
    if proof:
        verdict = "improved" if proof.improved else "unproven"
    elif phase == "finished" and state.lineage.leader == BASELINE:
        verdict = None if state.steering.is_leader_vetoed and runner_up(state) else "unchanged"
    elif phase == "finished" and state.started.no_proof:
        verdict = "unproven"
    leader = state.best
    seconds = state.seconds
    if live and not state.ended:
        seconds = state.seconds_at(time.time())
    activities = []
    if phase in ("running", "waiting", "paused", "crashed"):
        activities = _activities(run, state, live)
    return {
        "run": state.started.run,
        "state": phase,
        "verdict": verdict,
        "branch": proof.branch if proof else None,
        "candidate": None if leader == BASELINE else leader,
        "objectives": _objectives(state, leader, proof),
        "changes": [{key: getattr(change, key) for key in _CHANGE_KEYS} for change in credits(state, leader)],
        "effects_note": effects_note(state),
        "rebase": rebase.document(state, leader),
        "behaviour": behaviour.document(state, leader),
        "guide": state.calibration.guide.meter if state.calibration and state.calibration.guide else None,
        "frontier": state.frontier().members if state.calibration else [],
        "spent": {
            "proposals": state.proposals + sum(own.proposals for own in parts.values()),
            "evaluations": spend.total.evaluations,
            "usd": spend.total.usage.usd,
            "unpriced_calls": spend.total.unpriced_calls,
            "minutes": seconds / 60,
            "usd_by_phase": {name: tally.usage.usd for name, tally in spend.by_phase.items()},
        },
        "forecast": forecast(state, seconds),
        "preflight_reused": bool(state.calibration and state.calibration.reused_after is not None),
        "fixed_seed": fixed_seed(state),
        "budget": state.config.budget.or_default().model_dump(),
        "reason": (state.ended.reason if state.ended else "") or None,
        "limit": state.search_end or None,
        "proof": proof_view(proof) if proof else None,
        "proofs": [proof_view(each) for each in state.proofs if each.complete],
        "outcomes": dict(Counter(candidate.outcome.status for candidate in listed(state))),
        "seats": _seats(state),
        "targets": targets(state),
        "hints": state.steering.hints,
        "ideas": [{"text": idea.text, "from": idea.source} for idea in state.backlog.waiting],
        "first_candidate": state.seeded and {"summary": state.seeded.summary},
        **describe_parts(state, parts),
        "sandbox": {"enabled": not state.not_enforced, "not_enforced": list(state.not_enforced)},
        "warnings": _warnings(state),
        "activities": activities,
    }


def forecast(state: RunState, seconds: float) -> Document | None:
    """The totals that the run is expected to reach. None before its first ticket, and once it has finished."""
    if state.costs is None or (state.ended and state.ended.state == "finished"):
        return None
    return asdict(outlook(state, state.costs, seconds))


def fixed_seed(state: RunState) -> Document | None:
    """Where the score rests on a fixed seed, and whether the proof varies it. None if preflight found none."""
    if state.calibration is None or state.calibration.fixed_seed is None:
        return None
    return {"places": list(state.calibration.fixed_seed.places), "varied": state.calibration.varies_seed}


def _warnings(state: RunState) -> list[str]:
    of_preflight = state.calibration.warnings if state.calibration else ()
    of_the_result = (*caveats(state, state.result), *stale_branches(state))
    return [*of_preflight, *state.notices, *_faults(state), *_unjudged(state), *of_the_result]


def _faults(state: RunState) -> list[str]:
    if not state.faulted:
        return []
    return [f"A fault in Ramet cut short the work on {', '.join(state.faulted)}. `ramet resume` tries it again."]


def _unjudged(state: RunState) -> list[str]:
    if not (state.search_end and state.hand_ins.unjudged):
        return []
    count = counted(sum(state.hand_ins.unjudged.values()), "further change")
    calls = ", ".join(state.hand_ins.unjudged)
    return [f"The budget had no room to measure {count} of {calls}. `ramet resume` with a larger one does that first."]


def _state_name(state: RunState, live: bool) -> str:
    """The run's state in a word: running, waiting, paused, crashed, or how it ended."""
    if state.ended:
        return state.ended.state
    if not live:
        return "crashed"
    if state.steering.halt == "pause":
        return "paused"
    held = {seat for seat, hold in state.holds.items() if hold.until > time.time()}
    needed = {ticket.seat for ticket in state.open.values()} or {seat.name for seat in state.config.seats}
    return "waiting" if needed <= held else "running"


def _objectives(state: RunState, id: str, proof: Proof | None) -> Document:
    """Each objective's baseline, value and gain for a candidate: from the proof if there is one, else the search."""
    found = {}
    for objective in state.config.objectives if state.calibration else ():
        name = objective.name
        before, after = (values[name] for values in search_values(state, id))
        row: Document = {"baseline": before, "value": after, "gain": objective.gain(before, after), "interval": None}
        if proof and proof.result and (estimate := proof.result.estimates.get(name)):
            row = {key: getattr(estimate, key) for key in row}
        found[name] = row | {"direction": objective.direction, "search": {"baseline": before, "value": after}}
    return found


def proof_view(proof: Proof) -> Document:
    assert proof.result and proof.trim
    return {
        "candidate": proof.plan.candidate,
        "requested": proof.plan.requested,
        "improved": proof.improved,
        "reason": proof.result.reason or None,
        "branch": proof.branch,
        "commit": proof.commit,
        "claim": proof.plan.claim,
        "objective": proof.plan.objective,
        "pairs": proof.pairs,
        "most_pairs": proof.plan.pairs,
        "stopped_early": proof.result.stopped_early,
        "failed_runs": dict(zip(("baseline", "candidate"), proof.result.failures, strict=True)),
        "check": asdict(proof.result.check) if proof.result.check else None,
        "held_out": [asdict(effect) for effect in proof.result.held_out],
        "alpha": proof.plan.alpha,
        "spot_check": proof.result.spot_check,
        "objectives": {name: asdict(estimate) for name, estimate in proof.result.estimates.items()},
        "benchmarks": {name: asdict(change) for name, change in proof.result.benchmarks.items()},
        "slower": [name for name, change in proof.result.benchmarks.items() if change.slower],
        "hunks": [asdict(hunk) for hunk in proof.trim.kept],
        "hunks_removed": proof.trim.removed,
        "changes_removed": list(proof.trim.dropped),
    }


def _seats(state: RunState) -> Document:
    seats = {}
    for seat in state.config.seats:
        tally = state.spend.by_seat[seat.name]
        info = state.seat_info.get(seat.name)
        record = state.lineage.records[seat.name]
        hold = state.holds.get(seat.name)
        seats[seat.name] = {
            "kind": seat.kind,
            "version": info and (info.version or None),
            "model": info and (info.model or None),
            "billing": info and info.billing,
            "tries": record.tries,
            "accepted": record.accepted,
            "gain": record.gain,
            "calls": tally.calls,
            "usd": tally.usage.usd,
            "tokens": {name: count for name, count in asdict(tally.usage).items() if name != "usd"},
            "held_until": hold.until if hold and hold.until > time.time() else None,
        }
    return seats


def targets(state: RunState) -> Document:
    aims = state.lineage.aims
    revisable = state.lineage.changes.revisable
    winners = {}
    for member in state.lineage.population.values():
        has_won = member.outcome.status == "accepted" if member.id in revisable else member.outcome.gained
        if has_won:
            winners[member.target] = member.id
    rows = {}
    for id, target in aims.targets.items():
        if id in aims.removed:
            continue
        standing = aims.standings[id]
        if id in aims.lost:
            status = "lost"
        elif standing.frozen:
            status = "frozen"
        else:
            status = "boosted" if standing.boosted else "active"
        rows[id] = {
            **asdict(target.place),
            "state": status,
            "tickets": standing.tickets,
            "misses": standing.misses,
            "winner": winners.get(id),
            "successors": aims.successors.get(id, []),
        }
    return rows


def _activities(run: RunFolder, state: RunState, live: bool) -> list[Document]:
    record = run.last_activity()
    now = time.time() if live else record.get("time", 0.0)
    rows = []
    for row in record.get("activities", ()):
        seconds = max(0.0, now - row["since"])
        tail = read_log(Path(row["log"]), _LOG_TAIL_BYTES) if row["log"] else None
        doing = {"job": row["job"], "seat": row["seat"], "phase": row["phase"], "seconds": seconds, "log_tail": tail}
        rows.append(doing | {"direction": direction_of(state, row["job"])})
    return rows


def direction_of(state: RunState, id: str) -> str | None:
    direction = state.directions.of(id)
    return direction.text if direction and direction.source != "free" else None


def read_log(path: Path, last_bytes: int | None = None) -> str | None:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - last_bytes) if last_bytes else 0)
            return file.read().decode(errors="replace")
    except OSError:
        return None
