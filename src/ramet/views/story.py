"""The data that `ramet status` prints besides the summary. It is plain data, so it can go in a snapshot."""

import shlex
from typing import Any

from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.journal.steering import HINTS_IN_A_BRIEF
from ramet.records.outcome import Status
from ramet.records.ticket import BASELINE
from ramet.views import behaviour, benchmarks, verdict, wording
from ramet.views.changes import listing, search_values
from ramet.views.wording import figure, from_to

Story = dict[str, Any]


def story(state: RunState) -> Story:
    """The sentences and flags that `ramet status` needs besides the summary."""
    lineage = state.lineage
    result = state.result
    return situation(state) | {
        "best": best_so_far(state),
        "best_is_proven": any(proof.improved and proof.plan.candidate == lineage.leader for proof in state.proofs),
        "proof": proof_story(state, result) if result else None,
        "other_proofs": [proof_story(state, each) for each in verdict.standing_proofs(state) if each is not result],
        "no_gain": verdict.describe_no_gain(state),
        "changes": listing(state, state.best),
        "holds": {name: hold.reason for name, hold in state.holds.items()},
        "hints": hints(state),
        "offered_tests": behaviour.offered_tests(state),
        "has_proposals": bool(lineage.proposals),
        "has_calls": bool(state.spend.total.calls),
    }


def situation(state: RunState) -> Story:
    """The facts besides the summary on which the next steps depend."""
    lineage = state.lineage
    is_waiting = lineage.released or state.behaviour.is_restack_due
    return {
        "compare": compare_command(state),
        "releasable": releasable(state, "quarantined"),
        "differing": releasable(state, "rejected-behaviour"),
        "owed": bool(is_waiting or state.faulted) or len(state.imports) > lineage.drawn["import"],
        "is_leader_vetoed": state.steering.is_leader_vetoed,
        "has_other_changes": not lineage.changes.removed.issuperset(lineage.changes.ids),
        "runner_up": verdict.runner_up(state),
        "seeded": bool(state.seeded),
        "is_part": state.started.is_part,
    }


def hints(state: RunState) -> list[Story]:
    """The user's hints, oldest first, each with whether new briefs still hold it."""
    texts = state.steering.hints
    return [{"text": text, "is_used": len(texts) - index <= HINTS_IN_A_BRIEF} for index, text in enumerate(texts)]


def proof_story(state: RunState, proof: Proof) -> Story:
    assert proof.result and proof.trim
    id = proof.plan.candidate
    objectives = []
    for objective in state.config.objectives:
        name = objective.name
        estimate = proof.result.estimates.get(objective.name)
        before, after = (values[name] for values in search_values(state, id))
        proven = wording.describe_estimate(state, objective, estimate) if estimate else None
        objectives.append({"proven": proven, "searched": f"In the search, {name} went {from_to(before, after)}."})
    return {
        "candidate": id,
        "improved": proof.improved,
        "branch": proof.current_branch,
        "claim": verdict.describe_claim(state, proof),
        "losses": list(verdict.describe_losses(state, proof)),
        "objectives": objectives,
        "method": wording.describe_method(state, proof),
        "behaviour": behaviour.sentences(state, id),
        "benchmarks": benchmarks.listing(proof),
        "trimmed": wording.describe_trim(proof),
        "files": wording.describe_files(proof),
        "hunks": wording.describe_hunks(proof) if proof.plan.trim == "hunks" else [],
    }


def best_so_far(state: RunState) -> str:
    """The leader and its figures, in one line."""
    if state.calibration is None:
        return "measuring the baseline"
    leader = state.lineage.leader
    baseline_values, values = search_values(state, leader)
    parts = []
    for objective in state.config.objectives:
        before = baseline_values[objective.name]
        after = values[objective.name]
        timed = state.config.is_timing(objective)
        part = f"{objective.name} {figure(after)}"
        if leader != BASELINE:
            part += f" ({wording.how_much(objective, before, after, timed=timed)})"
        parts.append(part)
    return f"{leader}, {', '.join(parts)}"


def compare_command(state: RunState) -> dict[str, str] | None:
    """The latest of the user's own refs that the best candidate lacks, and the command that measures its effect."""
    lineage = state.lineage
    forks = {parent.origin: parent.fork for parent in state.imports if parent.fork}
    for candidate in reversed(lineage.candidates.values()):
        if candidate.origin not in forks or lineage.holds(state.best, candidate.id):
            continue
        if candidate.outcome.status not in ("accepted", "undecided", "stepping-stone", "rejected-no-gain"):
            continue
        words = ["ramet", "compare", forks[candidate.origin][:10], candidate.origin]
        if timed := state.started.overrides.get("evaluator.command"):
            words += ["--time", timed]
        return {"ref": candidate.origin, "command": shlex.join(words)}
    return None


def releasable(state: RunState, status: Status) -> list[str]:
    """The ids of the candidates with this outcome that the user can release."""
    held = (c.id for c in state.lineage.candidates.values() if c.outcome.status == status)
    return [id for id in held if state.is_releasable(id)]
