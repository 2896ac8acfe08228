"""A run's verdict, in the words that the terminal and the page share."""

from collections.abc import Iterator

from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.records.ticket import BASELINE
from ramet.views.changes import shown_metrics
from ramet.views.rebase import base_name
from ramet.views.wording import from_to, how_much


def describe_claim(state: RunState, proof: Proof) -> str:
    """What a finished proof showed, such as "c4 is proven better than the baseline."."""
    assert proof.result is not None
    id = proof.plan.candidate
    if not proof.improved and state.started.rebase:
        return f"{id} was tested against {base_name(state)}, but {proof.result.reason}."
    if not proof.improved:
        why = "was tested at your request" if proof.plan.requested else "led the search"
        return f"{id} {why}, but {proof.result.reason}."
    if len(state.config.objectives) == 1:
        return f"{id} is proven better than {base_name(state)}."
    return f"{id} is proven better than {base_name(state)} in {proof.plan.objective}."


def describe_losses(state: RunState, proof: Proof) -> Iterator[str]:
    """A sentence for each objective on which a proven candidate did worse than the baseline."""
    if not (proof.result and proof.improved):
        return
    for objective in state.config.objectives:
        estimate = proof.result.estimates[objective.name]
        if estimate.gain >= 0:
            continue
        amount = how_much(objective, estimate.baseline, estimate.value, timed=False)
        values = from_to(estimate.baseline, estimate.value).replace("->", "to")
        if estimate.interval and estimate.interval[1] >= 0:
            yield f"But {objective.name} measured {amount}, from {values}, which may be noise."
        else:
            yield f"But {objective.name} got {amount}, from {values}."


def describe_no_gain(state: RunState) -> str:
    """Why a finished run has no result, to follow "Unchanged: "."""
    if state.started.rebase:
        return f"no change is left to put on {base_name(state)}."
    start = "the first one, which passes" if state.seeded else "the baseline"
    if not state.steering.has_vetoed:
        return f"no candidate beat {start}."
    if other := runner_up(state):
        return f"your veto left no winner. {other} also beat {start} in the search, and is not proven."
    return f"apart from what you vetoed, no candidate beat {start}."


def runner_up(state: RunState) -> str | None:
    """If a veto left the baseline in the lead: the best remaining candidate that beat it in the search."""
    lineage = state.lineage
    if not state.steering.has_vetoed or lineage.leader != BASELINE:
        return None
    ranks = {}
    for id in (*lineage.population, *lineage.rejected):
        metrics = shown_metrics(state, id)
        if metrics and _has_clear_gain(state, id):
            ranks[id] = state.goals.rank(metrics)
    best = max(ranks, key=ranks.__getitem__, default=None)
    return best if best and ranks[best] > state.goals.rank(state.goals.baseline) else None


def _has_clear_gain(state: RunState, id: str) -> bool:
    first = state.goals.first
    gain = first.gain(state.goals.baseline[first.name], state.metrics(id)[first.name])
    scale = state.noise_scales().get(first.name)
    return gain > (scale.noise if scale else 0.0)


def standing_proofs(state: RunState) -> list[Proof]:
    """For each candidate that is not ruled out: its successful proof, or else its latest finished one."""
    found: dict[str, Proof] = {}
    for proof in state.proofs:
        id = proof.plan.candidate
        if proof.complete and id in state.lineage.population and not (id in found and found[id].improved):
            found[id] = proof
    return list(found.values())


def stale_branches(state: RunState) -> Iterator[str]:
    """A warning for each delivered branch whose candidate has since been ruled out."""
    delivered = {proof.branch: proof.plan.candidate for proof in state.proofs if proof.branch}
    for branch, id in delivered.items():
        outcome = state.lineage.candidates[id].outcome
        if id in state.lineage.population or outcome.status == "failed-internal":
            continue
        why = "it holds a change that you vetoed"
        if outcome.status == "vetoed":
            why = outcome.reason.partition("\n")[0]
        elif outcome.status == "rejected-behaviour":  # the example may be private, and reports carry this warning
            why = f"it changes behaviour, as `ramet show {id}` explains"
        yield f"The branch {branch} still holds {id}, but {why}. Do not merge it."
