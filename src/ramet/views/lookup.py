"""Finding the candidate that a user named, or refusing with the reason."""

from ramet.config.table import suggest
from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.errors import SetupError
from ramet.records.ticket import BASELINE
from ramet.views.changes import trim_of


def listed(state: RunState) -> list[Candidate]:
    """The candidates that `ramet log` lists: all but the baseline."""
    return [candidate for candidate in state.lineage.candidates.values() if candidate.id != BASELINE]


def find_candidate(state: RunState, id: str) -> Candidate:
    """Find a candidate by its id or label, in either case. Raises SetupError if there is none."""
    if id in state.lineage.candidates:
        return state.lineage.candidates[id]
    for candidate in state.lineage.candidates.values():
        if id and id.lower() in (candidate.id.lower(), candidate.label.lower()):
            return candidate
    if id.lower() in state.open:
        raise SetupError(f"{id} has not ended yet.", "`ramet status` shows what it is doing.")
    known = list(state.lineage.candidates)
    fix = "`ramet log` lists its candidates."
    if 0 < len(known) <= 12:
        fix = suggest(id, known)
    raise SetupError(f"Run {state.started.run} has no candidate {id!r}.", fix)


def measured_id(state: RunState, id: str) -> str:
    """The id of a candidate that is a member, or can become one. Raises SetupError for any other."""
    candidate = find_candidate(state, id)
    if candidate.id in state.lineage.population or candidate.id in state.lineage.rejected:
        return candidate.id
    status = candidate.outcome.status
    if status == "rejected-no-gain" and not candidate.outcome.samples:
        raise SetupError(
            f"{id} was not measured in full: {candidate.outcome.reason}.",
            f"To have it measured, start a run with `--parent {state.started.run}:{candidate.id}`.",
        )
    raise SetupError(
        f"{id} is {status}.", "Name a measured candidate that holds nothing vetoed; `ramet log` lists them."
    )


def tree_to_hand_over(state: RunState, id: str | None) -> tuple[Candidate, str, bool]:
    """Return a candidate (by default the best), its tree, and whether it is proven.

    If the candidate went to a proof, the tree is the trimmed one.
    """
    if id is None and state.best == BASELINE and not state.seeded:
        raise SetupError(f"Run {state.started.run} has found no better change.", "Name a candidate from `ramet log`.")
    candidate = find_candidate(state, id or state.best)
    if candidate.outcome.tree is None:
        raise SetupError(f"{candidate.id} left no files: {candidate.outcome.reason}", "Name another candidate.")
    trim = trim_of(state, candidate.id)
    proven = any(proof.improved and proof.plan.candidate == candidate.id for proof in state.proofs)
    return candidate, trim.tree if trim else candidate.tree, proven
