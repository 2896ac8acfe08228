"""A run's changes for display: each with its summary, its state and the search's estimate of its effect."""

from dataclasses import dataclass
from typing import Any

from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.change import ChangeState, Stack
from ramet.records.measurement import Metrics, mean_metrics
from ramet.records.proof import Carried, Trim
from ramet.records.rebase import CarriedChange, Rebase
from ramet.records.ticket import BASELINE
from ramet.views.wording import counted, describe_gain, describe_share, one_line

_MOST_KEPT_LISTED = 100
_LONGEST_SUMMARY = 200
_NOT_CARRIED = {"idle": "no gain on the held-out workload", "unclear": "no clear gain on the held-out workload"}


@dataclass(frozen=True)
class Credit:
    """What the user is told about one change."""

    id: str
    summary: str
    state: ChangeState
    effect: float | None
    """The gain in the first objective's units. None if the change was never measured."""
    interval: tuple[float, float] | None
    reason: str
    """Why the change was dropped, if it was."""
    amount: str
    """The effect and its interval in words."""
    held_out: Carried | None = None
    """What the held-out workload showed of the change alone, if it was measured there."""
    is_stone: bool = False

    @property
    def title(self) -> str:
        return one_line(self.summary) or "(no summary)"

    @property
    def estimate(self) -> str:
        if self.held_out in _NOT_CARRIED:
            return f"{_NOT_CARRIED[self.held_out]}; in the search, {self.amount}"
        return f"a stepping stone; by itself, {self.amount}" if self.is_stone else self.amount


def credits(state: RunState, best: str) -> list[Credit]:
    """Every change that was admitted or measured, oldest first. The kept ones are those of the candidate `best`."""
    if state.calibration is None:
        return []
    admitted = state.lineage.changes.ids
    held = state.lineage.changes.stack_of(best)
    kept = delivered_changes(state, best)
    found = []
    for candidate in state.lineage.candidates.values():
        if candidate.id in kept:
            found.append(credit(state, candidate.id))
        elif candidate.id in held:
            found.append(credit(state, candidate.id, "dropped", "the winner did as well without it"))
        elif candidate.id in admitted:
            found.append(credit(state, candidate.id, *_left_out(state, candidate)))
        elif candidate.outcome.status == "rejected-no-gain" and not candidate.is_git_merge:
            found.append(credit(state, candidate.id, "dropped", candidate.outcome.reason))
    return found


def _left_out(state: RunState, candidate: Candidate) -> tuple[ChangeState, str]:
    """The state of an admitted change that the best candidate lacks, and the reason if it is dropped."""
    changes = state.lineage.changes
    if changes.state(candidate.id, frozenset()) == "dropped":
        return "dropped", candidate.outcome.reason
    if state.search_end and state.calibration and state.calibration.deterministic:  # no more evidence will come
        return "dropped", "the best candidate does not hold it"
    return "undecided", ""


def credit(state: RunState, id: str, change_state: ChangeState = "kept", reason: str = "") -> Credit:
    candidate = state.lineage.candidates[id]
    effect, interval = _effect(state, candidate)
    amount = _in_words(state, effect, interval)
    held_out = _held_out(state, id)
    return Credit(id, candidate.summary, change_state, effect, interval, reason, amount, held_out, candidate.is_stone)


def _in_words(state: RunState, effect: float | None, interval: tuple[float, float] | None) -> str:
    """An effect as a share of the baseline if the objective is a timing or Ramet measures it, else in its own units."""
    if effect is None:
        return "not measured"
    first = state.goals.first
    baseline = abs(state.goals.baseline[first.name])
    if baseline and (state.config.is_timing(first) or state.config.evaluator.measure != "wall"):
        return describe_share(effect / baseline, interval and [end / baseline for end in interval])
    return describe_gain(first.name, effect, interval)


def _source_of_estimates(state: RunState) -> Rebase | None:
    """A rebase measures each change once. Under noise that says less than the search did, so its estimates stay."""
    return state.started.rebase if state.calibration and not state.calibration.deterministic else None


def _carried_effect(state: RunState, change: CarriedChange) -> tuple[float | None, tuple[float, float] | None]:
    """The search's estimate. A time keeps its share of the baseline, since the machine's speed may have changed."""
    first = state.goals.first
    if change.effect is None or not (change.baseline and state.config.is_timing(first)):
        return change.effect, change.interval
    scale = state.goals.baseline[first.name] / change.baseline
    return change.effect * scale, change.interval and (change.interval[0] * scale, change.interval[1] * scale)


def _held_out(state: RunState, id: str) -> Carried | None:
    effects = [effect for proof in state.proofs if proof.result for effect in proof.result.held_out]
    return next((effect.verdict for effect in reversed(effects) if effect.change == id), None)


def _effect(state: RunState, candidate: Candidate) -> tuple[float | None, tuple[float, float] | None]:
    assert state.calibration is not None
    if rebase := _source_of_estimates(state):
        return _carried_effect(state, next(change for change in rebase.changes if change.id == candidate.origin))
    is_exact = state.calibration.deterministic
    if not is_exact and candidate.id in state.lineage.changes.ids:
        effect = state.pool().effect(candidate.id)
        return (effect.gain, effect.interval) if effect else (None, None)
    if not candidate.metrics:
        return None, None
    first = state.goals.first
    before = state.lineage.candidates[candidate.parents[0]].metrics
    if not is_exact:
        before = mean_metrics(candidate.outcome.rival_samples) or before
    gain = first.gain(before[first.name], candidate.metrics[first.name])
    return gain, ((gain, gain) if is_exact else None)


def listing(state: RunState, best: str, most_others: int = 8) -> dict[str, Any]:
    """Changes as plain data for a reader: the kept ones, then the latest few of each other state."""
    changes = credits(state, best)
    rows = []
    more = []
    for name, most in (("kept", _MOST_KEPT_LISTED), ("undecided", most_others), ("dropped", most_others)):
        own = [change for change in changes if change.state == name]
        for change in own[-most:]:
            rows.append(_listed(change))
        if len(own) > most:
            more.append(f"{len(own) - most} more {name}")
    rest = f"And {', '.join(more)}; `ramet status --json` lists them all." if more else None
    return {"rows": rows, "more": rest, "note": effects_note(state)}


def _listed(change: Credit) -> dict[str, Any]:
    return {
        "id": change.id,
        "state": change.state,
        "summary": change.title[:_LONGEST_SUMMARY],
        "reason": one_line(change.reason)[:_LONGEST_SUMMARY],
        "estimate": change.estimate,
        "effect": change.effect,
        "interval": change.interval,
    }


def effects_note(state: RunState) -> str | None:
    """The caption for a list of effects, which says that they are estimates and names their workload."""
    if state.calibration is None:
        return None
    what = f"Each effect is the search's estimate of a change's gain in {state.goals.first.name}"
    if rebase := _source_of_estimates(state):
        return f"{what}, and is not proven. Workload: that of run {rebase.searched_in}."
    if state.calibration.deterministic:
        what += " over its parent"
    return f"{what}, and is not proven. Workload: {_workload(state)}."


def _workload(state: RunState) -> str:
    command = f"`{one_line(state.config.shown_command)}`"
    if not state.cases or state.config.runs_its_cases:
        return command
    split, ids = state.cases.selection
    cases = counted(len(ids), f"{split} case")
    if state.calibration and state.calibration.deterministic:
        return f"{command} on {cases}"
    if state.cases.val and state.cases.train:
        cases += f" and {counted(len(state.cases.train), 'train case')}"
    return f"{command} on samples of {cases}"


def trim_of(state: RunState, id: str) -> Trim | None:
    """How a candidate was trimmed for its latest successful proof, or else for its latest proof."""
    proofs = [proof for proof in reversed(state.proofs) if proof.plan.candidate == id and proof.trim]
    best = max(proofs, key=lambda proof: proof.improved, default=None)
    return best.trim if best else None


def delivered_changes(state: RunState, id: str) -> Stack:
    """An admitted candidate's changes, less those that its trim dropped."""
    trim = trim_of(state, id)
    return state.lineage.changes.stack_of(id).difference(trim.dropped if trim else ())


def summaries(state: RunState, id: str) -> list[str]:
    """The authors' summaries of the changes that a candidate includes, oldest first and without repeats."""
    changes = state.lineage.changes
    lines = (one_line(state.lineage.candidates[each].summary) for each in changes.in_order(changes.stack_of(id)))
    return list(dict.fromkeys(filter(None, lines)))


def search_values(state: RunState, id: str) -> tuple[Metrics, Metrics]:
    """The search's values for the baseline and for a candidate, in a form that can be compared."""
    lineage = state.lineage
    if lineage.candidates[id].stack is None and id not in lineage.changes.revisable:
        return lineage.candidates[BASELINE].metrics, state.metrics(id)
    return state.goals.baseline, state.metrics(id)  # the model's predictions start from preflight's value


def shown_metrics(state: RunState, id: str) -> Metrics:
    """The metrics to display for a candidate. Empty if its change has not been measured."""
    lineage = state.lineage
    if id in lineage.changes.revisable and state.pool().effect(id) is None:
        has_led = id == lineage.leader or id in lineage.former_leaders
        if not has_led:
            return lineage.candidates[id].metrics if lineage.candidates[id].outcome.samples else {}
    return state.metrics(id)
