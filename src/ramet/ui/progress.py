"""Printing a live run's progress: a panel in a terminal, and plain lines anywhere else."""

import time
from collections.abc import Sequence
from contextlib import suppress

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ramet.engine.live_state import Activity
from ramet.engine.observer import ScopedFiles
from ramet.engine.start.forecast import Forecast
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.change import ChangeState
from ramet.records.outcome import Refutation
from ramet.ui.describe import describe_forecast, describe_gaps, spending
from ramet.ui.output import console, duration, first_line, gist, outcome, some, text
from ramet.ui.preflight import Rows, describe_findings, describe_setup
from ramet.views import documents
from ramet.views.changes import credit
from ramet.views.story import best_so_far
from ramet.views.wording import counted, describe_activity

_QUIET_SECONDS = 60
_FORECAST_SPACING = 4


class Progress:
    """The observer that prints a live run's progress."""

    def __init__(self, *, as_json: bool) -> None:
        self.state: RunState | None = None
        self.files: ScopedFiles | None = None
        self.forecast: Forecast | None = None
        self.as_json = as_json
        self._console = console(stderr=as_json)
        self._live: Live | None = None
        self._spoke_at = time.monotonic()
        self._next_forecast = 1

    def close(self) -> None:
        with suppress(OSError):
            if self._live:
                self._live.stop()

    def launched(self, state: RunState, files: ScopedFiles) -> None:
        self.state = state
        self.files = files
        assert state.launched is not None
        self._say(text(f"Ramet {state.started.run}: {first_line(state.config.goal)}", "bold"))
        self._say_rows(describe_setup(state, files))
        if state.launched.not_enforced:
            self._say(text(f"warning: {describe_gaps(state.not_enforced)}", "yellow"))
        if self._console.is_terminal and not self._console.is_dumb_terminal:
            self._live = Live(console=self._console, auto_refresh=False, transient=True)
            self._live.start()

    def preparing(self, note: str) -> None:
        self._say(text(note))

    def calibrated(self, state: RunState, forecast: Forecast) -> None:
        self.forecast = forecast
        assert state.calibration is not None
        self._say_rows(describe_findings(state, forecast))
        for warning in state.calibration.warnings:
            self._say(text(f"warning: {warning}", "yellow"))
        self._say(text(""))

    def event(self, event: events.Event, state: RunState) -> None:
        match event:
            case events.TicketSettled(outcome=result) if result.status != "withdrawn":
                self._settled(event, state)
                self._revise_forecast(state)
            case events.ChangesDropped():
                self._revisions(state)
            case events.Audited(refuted=Refutation()):
                self._revisions(state)
            case events.Trimmed(trim):
                for id in trim.dropped:
                    self._say_change(state, id, "dropped", "the winner does as well without it")
            case events.SeatHeld(seat, until, reason):
                wait = duration(max(1.0, until - time.time()))
                self._say(text(f"Seat {seat} is held for {wait}: {first_line(reason)}", "yellow"))
            case events.Seeded(summary=summary):
                self._say(text(f"A first candidate passes, and is now the baseline. {first_line(summary)}", "green"))
            case events.DimensionStarted(name):
                self._say(text(f"Evolving {name} ({state.parts.tiers[name]}).", "bold"))
            case events.DimensionCompleted(name, failure=failure, winner=winner):
                how = f"is won by {winner}." if winner else "has no winner."
                if failure:
                    how = f"failed: {gist(failure)}"
                self._say(text(f"Dimension {name} {how}", "bold"))
            case events.AssemblyStarted(winners):
                self._say(text(f"Assembling {counted(len(winners), 'winner')}.", "bold"))
            case events.Notice(notice):
                self._say(text(f"warning: {notice}", "yellow"))
            case events.ProofPlanned(plan) if plan.on_trust:
                self._say(text(f"Trimming {plan.candidate}, then spot-checking it on a new seed."))
            case events.ProofPlanned(plan):
                what = f"Trimming {plan.candidate}, then proving it" if plan.trim_runs else f"Proving {plan.candidate}"
                up_to = "up to " if plan.looks or plan.exact_pairs else ""
                self._say(text(f"{what} in {up_to}{counted(plan.pairs, 'pair')} of runs."))

    def _settled(self, settled: events.TicketSettled, state: RunState) -> None:
        """Print a ticket's outcome. For an experiment or a reused stack, print only revised changes or a new leader."""
        job = settled.job
        result = settled.outcome
        lineage = state.lineage
        candidate = lineage.candidates.get(job)
        is_fault = result.status == "failed-internal"
        best = text(f"  best: {best_so_far(state)}", "bold green") if settled.leader == job else text("")
        if not is_fault:
            self._revisions(state, but=job)
        if candidate:
            for number, attempt in enumerate(result.attempts[:-1]):
                if (rejection := attempt.rejection) and rejection.status == "rejected-behaviour":
                    self._say_outcome(state, job, rejection.status, (f"attempt {number}", gist(rejection.reason)))
            details = (first_line(candidate.summary, 70), gist(result.reason))
            if state.started.rebase and result.status == "accepted":  # one pair of runs says too little to print
                details = (details[0], "")
                best = text("")
            self._say_outcome(state, job, result.status, details, best)
        elif is_fault or (result.status not in ("conflict", "measured") and result.attempts):
            self._say_outcome(state, job, result.status, ("" if is_fault else "measured again", gist(result.reason)))
        elif result.status == "accepted":
            self._say(text(f"{'':<5} best: {best_so_far(state)}", "bold green"))

    def _revise_forecast(self, state: RunState) -> None:
        """Print the forecast after 1, 4, 16 proposals and so on. A terminal has it in the panel instead."""
        done = state.timeline.now[0]
        if self._live or state is not self.state or done < self._next_forecast:
            return
        self._next_forecast = done * _FORECAST_SPACING
        forecast = documents.forecast(state, state.seconds)
        if forecast and forecast["proposals"] != done:
            self._say(text(f"Forecast: {describe_forecast(forecast)}.", "dim"))

    def _revisions(self, state: RunState, but: str | None = None) -> None:
        """Print the changes that the latest measurements made kept, dropped or undecided."""
        lineage = state.lineage
        for id in lineage.revised:
            if id in lineage.refuted:
                change = lineage.candidates[id]
                details = (first_line(change.summary, 70), gist(change.outcome.reason))
                self._say_outcome(state, id, change.outcome.status, details)
            elif id != but:
                now = lineage.changes.state(id, lineage.leading_stack)
                self._say_change(state, id, now, lineage.changes.dropped.get(id, "") if now == "dropped" else "")

    def _say_change(self, state: RunState, id: str, now: ChangeState, reason: str) -> None:
        change = credit(state, id)
        estimate = "" if change.effect is None else f"the search's estimate: {change.estimate}"
        self._say_outcome(state, id, now, (first_line(change.summary, 70), gist(reason), estimate))

    def _say_outcome(
        self, state: RunState, id: str, status: str, details: Sequence[str], ending: Text | None = None
    ) -> None:
        name = f"{state.started.run.partition('/')[2]}/{id}".lstrip("/")
        said = "; ".join(filter(None, details))
        self._say(text(f"{name:<5} ") + outcome(status) + text(f"  {said}") + (ending or text("")))

    def tick(self, state: RunState, activities: Sequence[Activity], seconds: float) -> None:
        now = time.time()
        if self._live is None:
            if time.monotonic() - self._spoke_at > _QUIET_SECONDS:
                doing = some(
                    f"{each.job} {describe_activity(each.job, each.phase)} for {duration(now - each.since)}"
                    for each in activities
                )
                self._say(text(f"... {spending(state, seconds)}; in progress: {doing}", "dim"))
            return
        workers = Table.grid(padding=(0, 2))
        for activity in activities[: max(1, self._console.height - 7)]:
            phase = describe_activity(activity.job, activity.phase)
            cells = (activity.job, activity.seat or "", phase, duration(now - activity.since))
            workers.add_row(*map(text, ("", *cells), ("", "cyan", "dim", "", "dim")))
        head = [text(f"Best: {best_so_far(state)}", "bold"), text(f"Budget: {spending(state, seconds)}")]
        if forecast := documents.forecast(state, seconds):
            head.append(text(f"Forecast: {describe_forecast(forecast)}", "dim"))
        with suppress(OSError):
            self._live.update(Group(text(""), *head, workers), refresh=True)

    def _say_rows(self, rows: Rows) -> None:
        for label, value in rows:
            self._say(text(f"  {label:<17} ", "dim") + text(value))

    def _say(self, line: Text) -> None:
        self._spoke_at = time.monotonic()
        with suppress(OSError):
            self._console.print(line, soft_wrap=True)
