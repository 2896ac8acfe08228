"""Making sure that a mismatch is the candidate's doing, and not the baseline's own variation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ramet.behaviour.outputs.batch import Batch, Observation, Trial
from ramet.behaviour.outputs.observations import mismatches
from ramet.behaviour.outputs.text import Mismatch
from ramet.behaviour.outputs.tokens import Rules
from ramet.behaviour.program import Version

_MORE_CANDIDATE_RUNS = 2
_MORE_BASELINE_RUNS = 8
_SECONDS_FOR_MORE_RUNS = 1.0


@dataclass(frozen=True)
class Sides:
    """A command, and the two versions on which it is compared."""

    batch: Batch
    baseline: Version
    candidate: Version
    rules: Rules


def recheck(sides: Sides, trial: Trial, known: Sequence[Observation], first: Observation) -> dict[str, Mismatch]:
    """The mismatches of the run `first` that show again in another, and that more runs of the baseline do not explain.

    The baseline runs after the candidate, so a date that has changed since the `known` runs is seen to vary.
    """
    if not mismatches(known, first, sides.rules):
        return {}
    references = [*known, sides.batch.once(sides.baseline, trial)]
    found = [first]

    def confirmed() -> dict[str, Mismatch]:
        again = {name for run in found[1:] for name in mismatches(references, run, sides.rules)}
        return {name: how for name, how in mismatches(references, first, sides.rules).items() if name in again}

    if not mismatches(references, first, sides.rules):
        return {}
    for _ in range(_MORE_CANDIDATE_RUNS):
        found.append(sides.batch.once(sides.candidate, trial))
        if left := confirmed():
            break
    else:
        return {}

    # A random order of two items repeats in every second run.
    deadline = time.monotonic() + _SECONDS_FOR_MORE_RUNS
    usual = references[-1].seconds
    for _ in range(_MORE_BASELINE_RUNS):
        if time.monotonic() + usual > deadline:
            break
        references.append(sides.batch.once(sides.baseline, trial))
    if any(how.may_be_timing for how in left.values()):
        stalled = sides.batch.once(sides.baseline, trial, stall=usual)
        if stalled.status == references[0].status:
            references.append(stalled)
    return confirmed()
