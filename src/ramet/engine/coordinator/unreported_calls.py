"""Charging for seat calls that were interrupted before their result was journalled."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ramet.engine.live_state import LiveState
from ramet.engine.steps.saved_edits import rescued
from ramet.engine.worker.hand_ins import saved_changes
from ramet.journal.home import RunFolder
from ramet.records import events
from ramet.records.seat import Authored, Seat, Usage
from ramet.records.step_names import StepKey
from ramet.records.steps import Call
from ramet.workspace.processes.process import read_receipt


def settle_cut_off_calls(
    run: RunFolder, receipts: Path, seats: Mapping[str, Seat], live: LiveState, only_job: str | None = None
) -> None:
    """Journal each interrupted call that cannot be replayed, at its logged cost or else its reservation.

    A call that had handed in changes is journalled under its own key, so that its ticket goes on to judge them.
    """
    state = live.state
    with live.lock:
        for (job, key), reservation in list(state.spend.reservations.items()):
            seat = seats.get(reservation.seat)
            folder = run.job(job) / key
            is_removed = all(each.name != reservation.seat for each in state.config.seats)
            if (seat is None and not is_removed) or only_job not in (None, job):
                continue
            receipt = receipts / f"{job}-{key}"
            if state.is_unfinished(job) and read_receipt(receipt):
                if not is_removed:
                    continue
                if edits := rescued(receipt):
                    # Only the seat itself could read its summary and its cost from its output.
                    call = Call(reservation.seat, Authored(), edits.tree, edits.unstorable or "", edits.activation)
                    live.record(events.StepDone(job, key, call))
                    continue
            usage = seat.salvage(folder) if seat and folder.is_dir() else None
            if usage and state.is_unfinished(job) and not state.seat_info[reservation.seat].runs_programs:
                continue  # its saved replies are used again, and charged then
            usage = usage or Usage()
            usage = replace(usage, usd=reservation.usd or None) if usage.usd is None else usage
            call = Call(reservation.seat, Authored("unavailable", error="cut off", usage=usage), cut_off=True)
            if state.is_unfinished(job) and (changes := saved_changes(folder)):
                live.record(events.StepDone(job, key, call.with_changes(changes)))
                continue
            for name in ("transcript.txt", "stderr.txt"):
                with suppress(OSError):
                    (folder / name).replace(folder / f"cut-off-{state.seq}-{name}")
            call = replace(call, advice="") if reservation.advice else call
            live.record(events.StepDone(job, str(StepKey(key, cut_off_at=state.seq)), call))
