"""Phrases about a result that the commit message, the terminal and the page share."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `ramet status` must not wait for these to load
    from ramet.config.model import Objective
    from ramet.journal.proofs import Proof
    from ramet.journal.state import RunState
    from ramet.records.proof import CheckRuns, Estimate

HUNK_ROLES = {"needed": "needed by the rest", "untested": "not tested alone"}

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)")


def printable(text: str) -> str:
    """Remove colours from a text, and replace its control characters."""
    return _CONTROL.sub("\ufffd", _COLOUR.sub("", text).replace("\r", "␍"))


def log_text(text: str) -> str:
    """As `printable`, for a program's output. A carriage return, as a progress bar prints, starts a new line."""
    return printable(re.sub(r"\r+\n?", "\n", text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def figure(value: float) -> str:
    if 1e4 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.4g}"


def percent(share: float) -> str:
    """Write the size of a share, with enough decimals that only zero reads as zero."""
    size = abs(share)
    if size == 0 or size >= 0.001:
        return f"{size:.1%}"
    if size < 1e-6:
        return "under 0.0001%"
    return f"{size:.{math.ceil(-math.log10(size * 100))}%}"


def is_a_share(direction: str, baseline: float, gain: float) -> bool:
    """Whether a gain can be given as a share of the baseline. A saving of over 100% would read as a mistake."""
    return bool(baseline) and not (direction == "min" and gain >= baseline > 0)


def from_to(before: float, after: float) -> str:
    """Write `before -> after`, with as many digits as it takes to tell the two numbers apart."""
    longer = ((f"{before:.{digits}g}", f"{after:.{digits}g}") for digits in range(5, 18))
    pairs = ((figure(before), figure(after)), *longer)
    return " -> ".join(next(pair for pair in pairs if pair[0] != pair[1] or before == after))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def how_much(objective: Objective, before: float, after: float, *, timed: bool) -> str:
    """Describe the difference between two values, such as "2.1x faster" or "3.0% worse"."""
    gain = objective.gain(before, after)
    if gain == 0:
        return "no change"
    if timed and objective.direction == "min" and before >= 1.5 * after > 0:
        return f"{before / after:.1f}x faster"
    better = "better" if gain > 0 else "worse"
    return f"{percent(gain / before)} {better}" if before else better


def describe_estimate(state: RunState, objective: Objective, estimate: Estimate) -> str:
    timed = state.config.is_timing(objective)
    change = from_to(estimate.baseline, estimate.value)
    text = f"{objective.name}: {change}, {how_much(objective, estimate.baseline, estimate.value, timed=timed)}"
    if estimate.interval is None:
        return text
    low, high = estimate.interval
    spread = f"95% interval {figure(low)} to {figure(high)}"
    if low == high:
        spread = "the same every time"
    return f"{text} (gain {figure(estimate.gain)}, {spread})"


def describe_gain(objective: str, gain: float, interval: Sequence[float] | None) -> str:
    """Describe an effect in the objective's own units, such as "gain 3 in score, 95% interval 1 to 5"."""
    amount = f"{'gain' if gain > 0 else 'loss'} {_decimal(gain)}" if gain else "no change"
    return f"{amount} in {objective}{_interval(gain, interval, _decimal)}"


def describe_share(share: float, interval: Sequence[float] | None) -> str:
    """Describe an effect as a share of the baseline's value, such as "2.5% better, 95% interval 1.9% to 3.1%"."""
    amount = f"{percent(share)} {'better' if share > 0 else 'worse'}" if share else "no change"
    return amount + _interval(share, interval, percent)


def _interval(gain: float, interval: Sequence[float] | None, size: Callable[[float], str]) -> str:
    """An interval in words, to follow its estimate. It has no minus signs, which readers take for faster."""
    if interval is None or interval[0] == interval[1]:
        return ""
    low, high = interval
    if low < 0 < high:
        return f", 95% interval {size(low)} worse to {size(high)} better"
    least, most = (high, low) if gain < 0 else (low, high)
    return f", 95% interval {size(least)} to {size(most)}"


def _decimal(value: float) -> str:
    """The size of a number as `figure` writes it, but with no exponent if a few zeros will do."""
    size = abs(value)
    if 1e-9 <= size < 1e-4:
        return f"{size:.{1 - math.floor(math.log10(size))}f}"
    return figure(size)


def describe_activity(job: str, phase: str) -> str:
    """What a job is doing. A measurement's phase is named after preflight, trim or proof, and so is that job."""
    return "measuring" if job.startswith(phase) else phase


def describe_method(state: RunState, proof: Proof) -> str:
    if proof.plan.claim == "unseen-cases":
        cases = counted(len(state.cases.test), "test case")
        method = f"Measured on unseen cases: {cases} that the search never used, {proof.pairs} runs each."
    elif proof.plan.claim == "unseen-workload":
        method = f"Measured on one workload that the search never used: {proof.pairs} fresh pairs of runs."
    else:
        method = f"Measured on this workload only: {proof.pairs} fresh pairs of runs, in random order."
    if proof.result and proof.result.spot_check == "passed":
        method = _describe_trust(state, proof)
    elif state.config.evaluator.deterministic:
        method += " The evaluator was declared deterministic, but it failed a spot check."
    if early_stop := _describe_early_stop(proof):
        method += f" {early_stop}"
    if proof.result and proof.result.benchmarks:
        method += f" The score is the geometric mean of {counted(len(proof.result.benchmarks), 'benchmark')}."
    if state.calibration and (seed := state.calibration.fixed_seed):
        if seed.is_varied:
            method += f" Each pair had another seed in place of the fixed one ({seed.places[0]})."
        else:
            method += f" Every run had the same fixed seed ({seed.places[0]}), so the gain may be luck."
    if proof.result and any(proof.result.failures):
        baseline, candidate = proof.result.failures
        method += (
            f" The evaluator failed in {counted(candidate, 'run')} of the candidate and {baseline} of the baseline."
        )
    if proof.result and proof.result.check:
        method += f" {_describe_check(proof.result.check)}"
    return method


def _describe_check(check: CheckRuns) -> str:
    again = counted(check.runs, "more run")
    if not check.failures:
        return f"`check` passed {again}."
    return f"`check` failed {check.failures} of {again}, and {check.baseline_failures} of as many on the baseline."


def _describe_trust(state: RunState, proof: Proof) -> str:
    workloads = {
        "unseen-cases": f"unseen cases: {counted(len(state.cases.test), 'test case')} that the search never used",
        "unseen-workload": "one workload that the search never used",
        "workload": "this workload only",
    }
    return (
        f"Measured on {workloads[proof.plan.claim]}. The evaluator was declared deterministic "
        "(`evaluator.deterministic`), so there were no repeated pairs; a spot check on a new seed gave the same result."
    )


def _describe_early_stop(proof: Proof) -> str | None:
    result = proof.result
    if result is None or result.stopped_early is None:
        return None
    if result.stopped_early == "no-noise":
        more = counted(result.units - proof.pairs, "more seed")
        return f"The proof stopped early: each side always gave the same result, the candidate on {more} too."
    why = "the gain was already clear"
    if result.stopped_early == "futility":
        why = "the rest were very unlikely to prove a gain"
    return f"The proof stopped early, at {proof.pairs} of {proof.plan.pairs}: {why}."


def describe_hunks(proof: Proof) -> list[str]:
    """A line for each hunk of the proven diff, with its share of the gain if the trim was by hunks."""
    assert proof.trim is not None
    lines = []
    for hunk in proof.trim.kept:
        place = f"{hunk.path}:{hunk.line}" if hunk.line else hunk.path
        line = f"{place} (+{hunk.added} -{hunk.removed})"
        if proof.plan.trim == "hunks":
            line += ": " + (HUNK_ROLES.get(hunk.role) or f"{hunk.share or 0:.0%} of the search's gain")
        lines.append(line)
    return lines


def describe_files(proof: Proof) -> list[str]:
    """Each file of the proven diff, with how many lines it gains and loses."""
    assert proof.trim is not None
    added: Counter[str] = Counter()
    removed: Counter[str] = Counter()
    for hunk in proof.trim.kept:
        added[hunk.path] += hunk.added
        removed[hunk.path] += hunk.removed
    return [f"{path} (+{added[path]} -{removed[path]})" for path in added]


def describe_trim(proof: Proof) -> str | None:
    """What the trim removed, such as "2 idle changes trimmed away". None if it removed nothing."""
    assert proof.trim is not None
    if proof.trim.dropped:
        return f"{counted(len(proof.trim.dropped), 'idle change')} trimmed away"
    if proof.trim.removed:
        return f"{counted(proof.trim.removed, 'idle hunk')} trimmed away"
    return None
