"""Requests to a run from another process. Each is a journal event, so it also survives a resume."""

import math
import time
from collections.abc import Mapping
from contextlib import closing

from ramet.config.load import build_config
from ramet.config.table import suggest
from ramet.engine.coordinator.budget import refuse_unpriced_seats
from ramet.engine.coordinator.memory import MemoryUpdater
from ramet.engine.finish.proof_guard import seconds_to_prove
from ramet.engine.start.import_parents import import_parents
from ramet.journal.home import Home, RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import RunState
from ramet.records import events
from ramet.records.errors import SetupError
from ramet.records.proof import ProofPlan
from ramet.records.ticket import BASELINE
from ramet.screening.protection import Protection
from ramet.views.lookup import find_candidate, measured_id
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store

_LONGEST_HINT = 2000
_WITHOUT_A_SEARCH = ("pause", "unpause", "stop", "conclude", "veto")


class RunControl:
    """Steers one run. Each request is checked and then appended to the journal, or refused with a SetupError."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run

    def is_live(self) -> bool:
        return Home(self._run.top).is_live(self._run)

    def is_proving(self) -> bool:
        return bool(self._run.state().proof_under_way)

    def hint(self, text: str) -> None:
        if not text.strip() or len(text) > _LONGEST_HINT:
            raise SetupError(f"A hint must have 1 to {_LONGEST_HINT} characters.", "Put longer guidance in the memory.")
        self._append(events.Steered("hint", text.strip()))

    def unhint(self, which: str) -> None:
        """Remove a hint, given its text or its number in `ramet status`."""
        hints = self._run.state().steering.hints
        known = {str(number): hint for number, hint in enumerate(hints, 1)} | {hint: hint for hint in hints}
        if which.strip() not in known:
            raise SetupError(f"Run {self._run.id} has no hint {which!r}.", "`ramet status` lists its hints by number.")
        self._append(events.Steered("unhint", known[which.strip()]))

    def pause(self) -> None:
        self._require_live()
        self._append(events.Steered("pause"))

    def unpause(self) -> None:
        self._require_live()
        if self._run.state().steering.halt == "stop":
            raise SetupError(f"Run {self._run.id} is stopping.", "Once it has stopped, `ramet resume` goes on with it.")
        self._append(events.Steered("unpause"))

    def stop(self) -> None:
        """Let the work in progress finish, and leave the run resumable."""
        self._require_live()
        self._append(events.Steered("stop"))

    def conclude(self) -> None:
        """Let the work in progress finish, and go on to the proof as if the budget were spent."""
        self._require_live()
        self._append(events.Steered("conclude"))

    def veto(self, id: str) -> None:
        """Bar every candidate that contains this one's change from leading, being a parent or being delivered."""
        state = self._run.state()
        candidate = find_candidate(state, id)
        changes = state.lineage.changes
        is_combination = candidate.stack is not None or (candidate.is_git_merge and changes.revisable)
        if is_combination and candidate.id in state.lineage.population:  # the search would only put it together again
            held = ", ".join(changes.in_order(changes.stack_of(candidate.id)))
            raise SetupError(f"{id} is a combination of changes.", f"Veto one of them: {held}.")
        # A change can still be vetoed after another veto has removed its candidate from the population.
        id = candidate.id if candidate.id in changes.revisable - changes.removed else measured_id(state, id)
        if id == BASELINE:
            raise SetupError("The baseline cannot be vetoed.", "Name a candidate from `ramet log`.")
        self._append(events.Steered("veto", id))
        MemoryUpdater(self._run, state).note_veto(state.lineage.candidates[id])

    def release(self, id: str) -> None:
        """Let a candidate be measured that is quarantined, or whose different behaviour is intended."""
        state = self._run.state()
        id = find_candidate(state, id).id
        if not state.is_releasable(id):
            raise SetupError(
                f"{id} is not in quarantine, and not held back for a difference of its own.",
                "`ramet status` names the candidates that can be released.",
            )
        self._append(events.Released(id))

    def continue_from(self, id: str) -> None:
        self._append(events.Steered("continue", measured_id(self._run.state(), id)))

    def boost(self, target: str) -> None:
        self._require_target(target)
        if target in self._run.state().lineage.aims.lost:
            raise SetupError(f"The target {target} is gone from the leader.", "`ramet status` lists its successors.")
        self._append(events.Steered("boost", target))

    def freeze(self, target: str) -> None:
        self._require_target(target)
        self._append(events.Steered("freeze", target))

    def submit(self, ref: str) -> None:
        """Have a commit's changes to the editable files screened and measured like a seat's."""
        state = self._run.state()
        baseline = state.started.baseline
        editable = Protection(state.config, baseline, state.started.evaluator_files).is_editable
        (parent,) = import_parents([ref], Repository(self._run.top), Store(self._run.store), baseline, editable)
        self._append(events.Submitted(parent))

    def change_budget(self, limits: Mapping[str, float | None]) -> None:
        """Set the limits that are not None, and keep the others. An infinite one is removed."""
        state = self._run.state()
        given = {name: value for name, value in limits.items() if value is not None}
        overrides = {f"budget.{name}": None if value == math.inf else value for name, value in given.items()}
        if not overrides:
            raise SetupError("No limit was given.", "Give any of proposals, usd, minutes and evaluations.")
        config = build_config(state.config.model_dump(mode="json"), overrides, "The new budget")
        if config.budget.or_default() != config.budget:
            raise SetupError("That would leave the run with no limit at all.", "Keep at least one.")
        refuse_unpriced_seats(config, state.seat_info)
        if self.is_live() and state.proof_under_way:
            _refuse_to_cut_short(state, state.proof_under_way.plan, limits)
        self._append(events.Rebudgeted(config.budget.model_dump(), overrides))

    def _require_target(self, target: str) -> None:
        run = self._run
        targets = run.state().lineage.aims.targets
        if not targets:
            raise SetupError(f"Run {run.id} has no targets.", "List them in ramet.toml; `ramet targets` proposes some.")
        if target not in targets:
            raise SetupError(f"Run {run.id} has no target {target!r}.", suggest(target, targets))

    def _require_live(self) -> None:
        run = self._run
        if run.whole != run:
            raise SetupError(f"{run.id} is one dimension of a run.", f"Pause or stop the whole run, {run.whole.id}.")
        if not self.is_live():
            raise SetupError(f"Run {run.id} is not running.", "`ramet resume` goes on with it.")

    def _append(self, event: events.Event) -> None:
        run = self._run
        if run.whole != run and run.path.name in run.whole.state().parts.completed:
            raise SetupError(f"The dimension {run.id} has ended.", f"Steer the whole run, {run.whole.id}.")
        is_for_any_run = isinstance(event, events.Steered) and event.action in _WITHOUT_A_SEARCH
        if not is_for_any_run:
            require_a_search(run.state())
        with closing(Journal(run.journal)) as journal:
            journal.append(event)


def require_a_search(state: RunState) -> None:
    """Raise SetupError if the run only proves an earlier run's result."""
    if rebase := state.started.rebase:
        raise SetupError(
            f"Run {state.started.run} makes no search. It proves the result of run {rebase.searched_in} again.",
            f"Give this command `--run {rebase.searched_in}`.",
        )


def _refuse_to_cut_short(state: RunState, plan: ProofPlan, limits: Mapping[str, float | None]) -> None:
    """Refuse new limits that would end the run before the proof in progress can finish."""
    if plan.requested:
        raise SetupError("`ramet prove` is at work, and no budget applies to it.", "End it with `ramet stop`.")
    needed = (state.seconds_at(time.time()) + seconds_to_prove(state, plan)) / 60
    minutes = limits.get("minutes")
    if minutes is not None and minutes < needed:
        raise SetupError(
            f"The proof of {plan.candidate} is under way, and will end after about {needed:.2g} minutes of the run.",
            "Give a larger limit, or end the run now with `ramet stop`.",
        )
