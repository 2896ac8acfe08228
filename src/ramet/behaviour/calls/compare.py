"""Comparing a candidate with the baseline on the recorded calls that reach its change, and on variations of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from random import Random

from ramet.behaviour.calls.cases import in_turns
from ramet.behaviour.calls.changes import Focus, Sources, focus_of
from ramet.behaviour.calls.confirming import Confirmer, Witness
from ramet.behaviour.calls.examples import program
from ramet.behaviour.calls.outcomes import Judge
from ramet.behaviour.calls.record import ALL_CALLS
from ramet.behaviour.calls.recording import Case, Recording
from ramet.behaviour.calls.replayer import Replayer, Trial
from ramet.behaviour.calls.shrinking import size
from ramet.behaviour.program import Version
from ramet.records.behaviour import Compared, Difference, Findings, NotCompared
from ramet.workspace.runtime.startup.ramet_calls.steps import identity, joined

_MOST_RECORDED = 400
_MOST_DONORS = 150
_VARIATIONS_FOR_A_SECOND = 3000
_VARIATIONS_FOR_A_CASE = 400
_MOST_SUSPECTS = 150
_MOST_CONFIRMED = 8
_HISTORIES = (1, 8, 60)
_WALL_SECONDS = 60.0
"""About the longest that a comparison may take on a busy machine."""


@dataclass(frozen=True)
class CallComparison:
    """The result of comparing a candidate's calls with the baseline's."""

    findings: Findings
    executed: Mapping[str, frozenset[int]] = field(default_factory=dict)
    """By file, the lines of the candidate's changed functions that the comparison ran."""
    witness: Case | None = None
    """The calls that show the difference, if there is one."""


def compare(
    recording: Recording,
    baseline: Version,
    candidate: Version,
    changes: Sources,
    *,
    tolerance: float,
    seed: int,
    effort: float,
    first: Sequence[Case] = (),
) -> CallComparison:
    """Look for a call that behaves differently. Only the smallest one found is reported.

    `changes` says where to look most. `effort` is the CPU time in seconds that the candidate's calls may take.
    The cases in `first` are always tried.
    """
    gaps = Findings(not_compared=tuple(recording.gaps))
    if not recording.cases:
        return CallComparison(gaps)
    random = Random(seed)
    focus = focus_of(changes)
    cases = [*first, *_reaching(recording, focus, random)]
    public = [case.steps for case in recording.cases if not case.private and size(case.steps) < 3000]
    replayer = Replayer(recording, _WALL_SECONDS)
    explored = replayer.run(
        candidate,
        "explore",
        cases,
        functions={path: sorted(names) for path, names in focus.functions.items()},
        changed={path: sorted(lines) for path, lines in focus.lines.items()},
        seed=seed,
        cpu_seconds=effort,
        share_for_recorded=0.3,
        variations=round(effort * min(_VARIATIONS_FOR_A_SECOND, _VARIATIONS_FOR_A_CASE * len(cases))),
        words=focus.words,
        numbers=focus.numbers,
        donors=random.sample(public, min(len(public), _MOST_DONORS)),
        hints=recording.hints,
    )
    news = list(explored.trials.values())
    replayed = replayer.run(baseline, "replay", [trial.case for trial in news], cpu_seconds=3 * effort)
    failure = explored.failure or replayed.failure
    if failure:
        return CallComparison(gaps + Findings(not_compared=(NotCompared(ALL_CALLS, failure),)))

    judge = Judge(recording, tolerance)
    pairs = [(old, news[number]) for number, old in replayed.trials.items()]
    warm_up = [case.steps for case in sorted(cases[:20], key=lambda case: size(case.steps))[:2]]
    confirmer = Confirmer(replayer, judge, baseline, candidate, warm_up)
    suspects = _suspects(confirmer, pairs)
    witness = _witness(confirmer, suspects, pairs, explored.trials, random) if suspects else None
    findings = Findings((_difference(witness),) if witness else (), _compared(judge, pairs))
    executed = defaultdict(set)
    for path, _, line in (place for trial in news for place in trial.new):
        executed[path].add(line)
    ran = {path: frozenset(lines) for path, lines in executed.items()}
    return CallComparison(findings + gaps, ran, witness.case if witness else None)


def _reaching(recording: Recording, focus: Focus, random: Random) -> list[Case]:
    """The cases that run the changed functions, or failing that their files. Cheap and unusual ones come first."""
    functions = list(enumerate(recording.functions))
    changed = {number for number, (path, name) in functions if name in focus.functions.get(path, ())}
    in_changed_files = {number for number, (path, _) in functions if path in focus.functions}
    wanted = changed or in_changed_files or {number for number, _ in functions}
    cases = [case for case in recording.cases if not wanted.isdisjoint(case.reaches)]
    labelled = [((*sorted(wanted.intersection(case.reaches)), case.steps[-1]["subject"]), case) for case in cases]
    ordered = sorted(in_turns(labelled, random), key=lambda case: (case.dearness, wanted.isdisjoint(case.extends)))
    return ordered[:_MOST_RECORDED]


def _suspects(confirmer: Confirmer, pairs: Sequence[tuple[Trial, Trial]]) -> list[int]:
    """The positions of the cases that differ in parts on which two runs of the baseline agree, best first."""
    judge = confirmer.judge
    found = {}
    for position, (old, new) in enumerate(pairs):
        if mismatches := judge.mismatches(old, new):
            found[position] = mismatches
    best = sorted(found, key=lambda position: (pairs[position][0].case.private, size(pairs[position][0].case.steps)))
    best = in_turns((found[position][0].subject, position) for position in best)[:_MOST_SUSPECTS]
    if not best:
        return []
    cases = [pairs[position][0].case for position in best]
    again = confirmer.replayer.run(confirmer.baseline, "replay", cases, hash_seed=1).trials
    return [
        position
        for number, position in enumerate(best)
        if number in again and judge.steady(found[position], pairs[position][0], [again[number]])
    ]


def _witness(
    confirmer: Confirmer,
    suspects: Sequence[int],
    pairs: Sequence[tuple[Trial, Trial]],
    trials: Mapping[int, Trial],
    random: Random,
) -> Witness | None:
    # A case that ran out of time is dear to run again, and is mostly one that is slow on both sides.
    finished = [position for position in suspects if "stopped" not in pairs[position][1].outcomes[-1]]
    chosen = finished[:_MOST_CONFIRMED] or suspects[:1]
    found = confirmer.witnesses([pairs[position][0].case for position in chosen])
    if not found and finished:
        # The difference may need what an earlier call left behind.
        earliest = dict.fromkeys([*chosen[:3], min(finished)])
        found = confirmer.witnesses([case for position in earliest for case in _with_history(position, pairs, trials)])
    found.sort(key=lambda witness: (witness.case.private, size(witness.case.steps)))
    certain = confirmer.certain(found[:3]) if found else []
    if not certain:
        return None
    shrunk = confirmer.shrunk(certain[0], random)
    return next(iter(confirmer.certain([shrunk]) if shrunk is not certain[0] else []), certain[0])


def _with_history(position: int, pairs: Sequence[tuple[Trial, Trial]], trials: Mapping[int, Trial]) -> list[Case]:
    """A case after the one that it varies, after others that vary that one, and after those that ran before it."""
    trial = pairs[position][1]
    earlier = [new for _, new in pairs[:position]]
    histories = [earlier[-count:] for count in _HISTORIES]
    if trial.parent is not None and trial.parent in trials:
        histories.append([trials[trial.parent]])
        histories.append([trials[trial.parent], *(other for other in earlier if other.parent == trial.parent)][:60])
    cases = []
    for history in histories:
        parts = [other.case for other in history if "stopped" not in other.outcomes[-1]] + [trial.case]
        cases.append(Case(reduce(joined, (part.steps for part in parts)), any(part.private for part in parts)))
    return cases


def _compared(judge: Judge, pairs: Sequence[tuple[Trial, Trial]]) -> tuple[Compared, ...]:
    inputs = defaultdict(set)
    for old, new in pairs:
        steps = judge.judged(old, new)
        history = 0
        for step in steps:
            history = hash((history, identity([step])))
            inputs[step["subject"]].add(history)
    return tuple(Compared("call", subject, len(seen)) for subject, seen in sorted(inputs.items()) if subject)


def _difference(witness: Witness) -> Difference:
    mismatch = witness.mismatch
    example = program(witness.case.steps, mismatch.position)
    return Difference("call", mismatch.subject, example, mismatch.baseline, mismatch.candidate, witness.case.private)
