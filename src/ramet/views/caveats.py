"""The warnings that go with a proven gain. The terminal, the page, the report and the commit all give them."""

from collections.abc import Iterator

from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.search.held_out import falls_far_short
from ramet.search.reliability import excess
from ramet.views.changes import search_values
from ramet.views.rebase import rewrite_warnings
from ramet.views.wording import counted, how_much


def caveats(state: RunState, proof: Proof | None) -> list[str]:
    if proof is None or not proof.improved:
        return []
    if state.started.rebase:  # it made no search with which to compare the proof
        return [*_uncredited(proof), *rewrite_warnings(state, proof.plan.candidate), *_failed_checks(proof)]
    return [*_uncredited(proof), *_wide_gap(state, proof), *_failed_checks(proof)]


def _uncredited(proof: Proof) -> Iterator[str]:
    assert proof.result is not None
    for effect in proof.result.held_out:
        if effect.verdict == "idle":
            yield (
                f"{effect.change} gains nothing on the held-out workload, so it is not credited with the proven gain. "
                "It may suit only the workload that the search used: read it before you merge."
            )
        elif effect.verdict == "unclear":
            why = (
                f"{counted(effect.pairs, 'pair')} of runs did not show"
                if effect.pairs
                else "no run could be made to show"
            )
            yield f"{effect.change} is not credited with the proven gain: {why} that it gains on the held-out workload."


def _wide_gap(state: RunState, proof: Proof) -> Iterator[str]:
    assert proof.result is not None
    objective = next(each for each in state.config.objectives if each.name == proof.plan.objective)
    before, after = (values[objective.name] for values in search_values(state, proof.plan.candidate))
    proven = proof.result.estimates[objective.name]
    if not falls_far_short(objective, before, after, proven):
        return
    timed = state.config.is_timing(objective)
    cause = "The search was lucky, or the gain depends on the seed."
    if proof.plan.claim != "workload":
        cause = "Much of the search's gain may suit only the inputs that it used."
    yield (
        f"The search found {objective.name} {how_much(objective, before, after, timed=timed)}, but the proof only "
        f"{how_much(objective, proven.baseline, proven.value, timed=timed)}. {cause} Rely on the proof's figure."
    )


def _failed_checks(proof: Proof) -> Iterator[str]:
    assert proof.result is not None
    check = proof.result.check
    if check and excess(check.failures, check.baseline_failures):
        yield (
            f"`check` may have become flaky: it failed {check.failures} of {check.runs} more runs, and "
            f"{check.baseline_failures} on the baseline. Run it several times before you merge."
        )
