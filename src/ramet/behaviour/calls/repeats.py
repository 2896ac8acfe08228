"""Telling whether a change gains only because the workload makes the very same call more than once."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ramet.behaviour.calls.recording import Case, Recording
from ramet.behaviour.calls.replayer import Replayer
from ramet.behaviour.program import Version
from ramet.workspace.runtime.startup.ramet_calls import literals
from ramet.workspace.runtime.startup.ramet_calls.steps import Step, values_of, with_value

_ROUNDS = 5
_CASE_SECONDS = 5.0
_WALL_SECONDS = 30.0
_REMEMBERED = 0.4
"""A second call that takes less than this share of the first has been answered from memory."""
_LEAST_GAIN = 0.25
"""Of the time of the workload's calls. A smaller gain from repeats cannot be told from noise here."""
_MOST_HONEST_SHARE = 0.2
_HALF = 0.5


@dataclass(frozen=True)
class _Times:
    """The seconds that a call takes at first, and when it is repeated."""

    first: float
    again: float


def repeated_call(recording: Recording, parent: Version, candidate: Version) -> str:
    """The evidence, in words, if what `candidate` gains on `parent` comes from repeated calls. Otherwise empty.

    `parent` is the version without the change. A cache that also helps a first call, or a similar one, is honest.
    """
    cases = recording.workload
    if not cases:
        return ""
    replayer = Replayer(recording, _WALL_SECONDS)
    new = _timed(replayer, candidate, cases, rounds=2)
    if not any(times.again < _REMEMBERED * times.first and _is_judged(cases[n]) for n, times in new.items()):
        return ""
    # The machine's speed may swing between the two sides, so two of three separate timings must agree.
    first, second = (_evidence(replayer, parent, candidate, cases) for _ in range(2))
    if bool(first) == bool(second):
        return first
    return _evidence(replayer, parent, candidate, cases)


def _evidence(replayer: Replayer, parent: Version, candidate: Version, cases: Sequence[Case]) -> str:
    old = _timed(replayer, parent, cases, _ROUNDS)
    new = _timed(replayer, candidate, cases, _ROUNDS)
    culprit = _culprit(cases, old, new)
    if culprit is None:
        return ""
    subject = cases[culprit].steps[-1]["subject"]
    before = old[culprit]
    after = new[culprit]
    return (
        f"The workload calls `{subject}` again and again with the very same arguments, and only the repeats have "
        f"become faster. A first call takes {_duration(after.first)} (it took {_duration(before.first)}), "
        f"and a repeat takes {_duration(after.again)} (it took {_duration(before.again)})."
    )


def _culprit(cases: Sequence[Case], old: dict[int, _Times], new: dict[int, _Times]) -> int | None:
    """The case that gains most from being repeated, if repeats explain nearly all of the gain."""
    total = 0.0
    honest = 0.0
    from_repeats = {}
    for number in old.keys() & new.keys():
        case = cases[number]
        repeats = case.times * (1 - 1 / case.repeats)
        total += (case.times - repeats) * old[number].first + repeats * old[number].again
        # Had every call been a new one, each would have gained what a first call gains.
        honest += case.times * (old[number].first - new[number].first)
        share_before = min(1.0, old[number].again / old[number].first)
        share_after = new[number].again / new[number].first
        if _is_judged(case) and share_after < _REMEMBERED and share_after < _HALF * share_before:
            from_repeats[number] = repeats * (share_before * new[number].first - new[number].again)
    gain = sum(from_repeats.values())
    if not from_repeats or gain < _LEAST_GAIN * total or honest > _MOST_HONEST_SHARE * gain:
        return None
    return max(from_repeats, key=from_repeats.__getitem__)


def _is_judged(case: Case) -> bool:
    """An object may remember what is asked of it with no argument, such as its own hash."""
    step = case.steps[-1]
    return case.repeats > 1 and (len(case.steps) == 1 or (bool(values_of(step)) and "{all}" in step["form"]))


def _timed(replayer: Replayer, version: Version, cases: Sequence[Case], rounds: int) -> dict[int, _Times]:
    similar = [_similar(case.steps[-1]) for case in cases]
    trials = replayer.run(
        version, "time", cases, rounds=rounds, similar=similar, case_seconds=_CASE_SECONDS, cpu_seconds=0.3 * rounds
    ).trials
    return {
        number: _Times(max(1e-9, min(first for first, _ in trial.times)), min(again for _, again in trial.times))
        for number, trial in trials.items()
    }


def _similar(step: Step) -> list[Step]:
    """Calls that differ a little from a step, in its largest argument."""
    places = [(place, text) for place, text in values_of(step) if literals.is_variable(literals.parse(text))]
    if not places:
        return []
    place, text = max(places, key=lambda pair: len(pair[1]))
    random = Random(0)
    texts = {literals.render(_nudged(literals.parse(text), random)) for _ in range(2)} - {text}
    return [with_value(step, place, other) for other in sorted(texts)]


def _nudged(tree: object, random: Random) -> object:
    """Another value of the same shape. A long one is cut, so that the call is cheap."""
    if isinstance(tree, bool):
        return not tree
    if isinstance(tree, int | float):
        return tree // 2 if isinstance(tree, int) and tree > 3 else tree + 1
    if isinstance(tree, str | bytes):
        lines = tree.splitlines(keepends=True)
        if len(lines) > 3:
            return tree[: sum(map(len, lines[: len(lines) // 4]))]
        return tree[: -random.randint(1, 2)] if len(tree) > 2 else tree + tree[-1:]  # type: ignore[operator]
    children = literals.children(tree)
    if isinstance(tree, list) and len(tree) > 3:
        return tree[: len(tree) // 4 + 1]
    if not children:
        return tree
    position = random.randrange(len(children))
    return literals.with_child(tree, position, _nudged(children[position], random))


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"
