"""Comparing what `behaviour.command` prints for fresh seeds, and for inputs derived from the user's samples."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ramet.behaviour.outputs.batch import STDOUT, Batch, NotRun, Observation, Trial
from ramet.behaviour.outputs.documents import as_text
from ramet.behaviour.outputs.expectation import Expectation
from ramet.behaviour.outputs.mutation import derive
from ramet.behaviour.outputs.observations import ending, mismatches
from ramet.behaviour.outputs.recheck import Sides, recheck
from ramet.behaviour.outputs.shrinking import shrink
from ramet.behaviour.outputs.text import Mismatch
from ramet.behaviour.outputs.tokens import Rules
from ramet.behaviour.program import Invocation, Version
from ramet.records import limits
from ramet.records.behaviour import Compared, Difference, Findings, NotCompared

COMMAND_OUTPUT = "`behaviour.command`"
_MOST_TRIALS = 500
_MOST_BYTES = 16 * limits.MEGABYTE
_TRIALS_RUN_TWICE = 3
_MOST_RECHECKS = 3
_SHOWN_CHARACTERS = 400

Known = Sequence[Observation]


@dataclass(frozen=True)
class Probe:
    """`behaviour.command`, and what it is given."""

    invocation: Invocation
    """Its timeout is for one input."""
    tolerance: float
    samples: Mapping[str, bytes] = field(default_factory=dict)
    """The files of `behaviour.inputs`, by path. Seats get to see parts of them. Without any, only RAMET_SEED varies."""
    seconds: float = 3.0
    """How long the baseline may take over all inputs, which decides how many there are."""


def learn_inputs(probe: Probe, baseline: Version, seed: int) -> str:
    """Run the baseline on as many inputs as time allows, and return what `compare_inputs` is to expect.

    That is text of at most 1 MB. It does not hold the inputs, which are derived again from the samples and the seed.
    """
    batch = Batch(probe.invocation)
    trials = _trials(probe, seed)
    try:
        runs = [[run] for run in batch.run(baseline, trials, probe.seconds)]
        if problem := _why_useless([run for (run,) in runs]):
            return Expectation(problem=problem).pack()
        _run_again(batch, baseline, trials, runs[:_TRIALS_RUN_TWICE], probe.seconds)
        if any(known[0].outputs != known[-1].outputs for known in runs):
            _run_again(batch, baseline, trials, runs, probe.seconds)
    except NotRun as error:
        return Expectation(problem=f"on the baseline, {error}").pack()
    return Expectation(runs, seed).pack()


def compare_inputs(probe: Probe, expectation: str, baseline: Version, candidate: Version) -> Findings:
    """Run the candidate on the baseline's inputs in one batch. A difference is rechecked, then shrunk."""
    expected = Expectation.unpack(expectation)
    if expected.problem:
        return Findings(not_compared=(NotCompared(COMMAND_OUTPUT, expected.problem),))
    try:
        return _compare(probe, expected, baseline, candidate)
    except NotRun as error:
        return Findings(not_compared=(NotCompared(COMMAND_OUTPUT, str(error)),))


def _trials(probe: Probe, seed: int) -> list[Trial]:
    trials = []
    room = _MOST_BYTES
    for trial in islice(derive(probe.samples, seed), _MOST_TRIALS):
        trials.append(trial)
        room -= len(trial.content or b"")
        if room < 0:
            break
    return trials


def _why_useless(runs: Known) -> str:
    if all(run.status != 0 for run in runs):
        return f"on the baseline it never succeeds: it {ending(runs[0])}"
    if not any(run.outputs.get(STDOUT) for run in runs):
        return "on the baseline it prints nothing"
    return ""


def _run_again(
    batch: Batch, baseline: Version, trials: Sequence[Trial], runs: Sequence[list[Observation]], seconds: float
) -> None:
    """Add a run of the baseline to each of `runs`, as far as time allows."""
    for known, run in zip(runs, batch.run(baseline, trials[: len(runs)], 2 * seconds), strict=False):
        known.append(run)


def _compare(probe: Probe, expected: Expectation, baseline: Version, candidate: Version) -> Findings:
    trials = _trials(probe, expected.seed)
    runs = [list(known) for known in expected.runs]
    if not runs[0]:
        _run_again(Batch(probe.invocation), baseline, trials, runs, probe.seconds)
    cases = [(trial, known) for trial, known in zip(trials, runs, strict=False) if _has_ended(known)]
    if not cases:
        raise NotRun("on the baseline it does not end in time")
    # A candidate that hangs on one input must not use up the evaluator's whole time limit.
    patience = min(probe.invocation.timeout, 5 + 20 * max(known[0].seconds for _, known in cases))
    sides = Sides(Batch(replace(probe.invocation, timeout=patience)), baseline, candidate, Rules(probe.tolerance))

    found = sides.batch.run(candidate, [trial for trial, _ in cases], 3 * probe.seconds)
    inputs = {trial.seed if trial.content is None else trial.content for trial, _ in cases[: len(found)]}
    compared = (Compared("input", COMMAND_OUTPUT, len(inputs)),)
    suspects = [
        (trial, known, run)
        for (trial, known), run in zip(cases, found, strict=False)
        if mismatches(known, run, sides.rules)
    ]
    # An input that the baseline accepts makes the more telling example.
    suspects.sort(key=lambda suspect: (suspect[1][0].status != 0, len(suspect[0].content or b"")))
    for trial, known, run in _still_suspect(sides, suspects, probe.seconds)[:_MOST_RECHECKS]:
        if how := recheck(sides, trial, known, run).get(STDOUT):
            return Findings((_smallest_difference(sides, trial, known[0].status, how, probe.seconds),), compared)
    return Findings(compared=compared)


def _has_ended(known: Known) -> bool:
    return bool(known) and all(run.status is not None for run in known)


def _still_suspect(
    sides: Sides, suspects: Sequence[tuple[Trial, Known, Observation]], seconds: float
) -> Sequence[tuple[Trial, Known, Observation]]:
    """Clear, in one batch, the suspects that another run of the baseline explains. They would crowd out a real one."""
    if len(suspects) <= _MOST_RECHECKS:
        return suspects
    again = sides.batch.run(sides.baseline, [trial for trial, _, _ in suspects], seconds)
    return [
        (trial, [*known, another], run)
        for (trial, known, run), another in zip(suspects, again, strict=False)
        if mismatches([*known, another], run, sides.rules)
    ]


def _smallest_difference(sides: Sides, trial: Trial, status: int | None, how: Mismatch, seconds: float) -> Difference:
    """Shrink the input, as long as the baseline still ends with `status` on it."""
    seen: dict[bytes, tuple[Known, Observation]] = {}
    deadline = time.monotonic() + 3 * seconds

    def test(contents: Sequence[bytes]) -> bytes | None:
        trials = [replace(trial, content=content) for content in sorted(contents, key=len)]
        left = deadline - time.monotonic()
        ours = sides.batch.run(sides.baseline, trials, left)
        theirs = sides.batch.run(sides.candidate, trials, left)
        for smaller, one, found in zip(trials, ours, theirs, strict=False):
            if one.status == status and mismatches([one], found, sides.rules):
                known = [one, sides.batch.once(sides.baseline, smaller)]
                if smaller.content is not None and mismatches(known, found, sides.rules):
                    seen[smaller.content] = (known, found)
                    return smaller.content
        return None

    if trial.content is not None:
        content = shrink(trial.content, test, 3 * seconds)
        smallest = replace(trial, content=content)
        if content in seen and (confirmed := recheck(sides, smallest, *seen[content]).get(STDOUT)):
            trial = smallest
            how = confirmed
    return Difference("input", COMMAND_OUTPUT, _example(trial), how.baseline, how.candidate)


def _example(trial: Trial) -> str:
    seed = f"RAMET_SEED={trial.seed}"
    if trial.content is None:
        return seed
    text = as_text(trial.content)
    content = trial.content if text is None else text
    shown = repr(content[:_SHOWN_CHARACTERS])
    if len(content) > _SHOWN_CHARACTERS:
        shown += f"... ({len(trial.content)} bytes in all)"
    return f"RAMET_INPUT names a file {trial.name} that holds {shown} ({seed})"
