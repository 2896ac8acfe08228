"""Deciding whether a case did the same on the baseline and on a candidate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ramet.behaviour.calls.descriptions import Comparer, Path, show
from ramet.behaviour.calls.recording import Recording
from ramet.behaviour.calls.replayer import Trial
from ramet.workspace.runtime.startup.ramet_calls.running import Outcome
from ramet.workspace.runtime.startup.ramet_calls.steps import Step, identity

_LONGEST = 240
_NUMBER = re.compile(r"\d{1,30}(?:\.\d+)?(?:e\+?\d{1,2})?")
_ACCIDENTS = ("TypeError", "AttributeError", "RecursionError", "UnboundLocalError")
_LOOKUP = re.compile(r"\.(__getitem__|__delitem__|pop|popitem|popleft|remove|index)$")
_ENDLESS = ("timeout", "died", "memory")
_QUICK_SECONDS = 0.01
_HUGE = 50_000
_WORDS = {
    "returned": ("result", "returns with {} as"),
    "printed": ("", "prints"),
    "receiver": ("self", "leaves {} as"),
    "details": ("error", "raises an error with {} as"),
    "later": ("result", "the later calls leave {} as"),
}
"""For each part of an outcome: its name, and the words before its value."""
_SHARES = {
    "argument": "returns a value that shares a list, dict or set with an argument",
    "earlier": "returns a value that shares a list, dict or set with an earlier result",
    "itself": "returns a value that holds one list, dict or set in two places",
    "object": "returns the same object as an earlier call, so that changing one changes the other",
}


@dataclass(frozen=True)
class Mismatch:
    """One thing that a step did differently."""

    position: int
    subject: str
    where: Path
    """What was looked at, such as the result, and then the way to the part that differs."""
    baseline: str
    candidate: str

    def overlaps(self, other: "Mismatch") -> bool:
        shared = min(len(self.where), len(other.where))
        return self.position == other.position and self.where[:shared] == other.where[:shared]


class Judge:
    """Compares two trials of a case, step by step."""

    def __init__(self, recording: Recording, tolerance: float) -> None:
        self._raises = recording.raises
        self._tolerance = tolerance

    def mismatches(self, baseline: Trial, candidate: Trial) -> list[Mismatch]:
        """What differs, up to the first step at which the two sides part or the baseline fails by accident."""
        steps = baseline.case.steps
        if repr(baseline.outcomes) == repr(candidate.outcomes):
            return []
        source = identity(steps)
        comparer = Comparer(self._tolerance, source, max(map(float, ["1", *_NUMBER.findall(source)])))
        is_cheap = baseline.seconds < _QUICK_SECONDS and comparer.scale < _HUGE
        found: list[Mismatch] = []
        later = []
        for position, (step, old, new) in enumerate(zip(steps, baseline.outcomes, candidate.outcomes, strict=False)):
            subject = step["subject"]
            hangs = new.get("stopped") in _ENDLESS and is_cheap and subject and self._counts(step, old)
            # Code often leaves the refusal of a bad value to `int` or `date`.
            accepts = "ValueError" in old.get("raised", ()) and "returned" in new and "raised" not in new
            if hangs or accepts:
                return [*found, Mismatch(position, subject, (), _summary(old), _summary(new))]
            if not self._counts(step, old) or "stopped" in new:
                return found
            if not _end_alike(old, new):
                return [*found, Mismatch(position, subject, (), _summary(old), _summary(new))]
            found += [Mismatch(position, subject, *parts) for parts in _unequal(old, new, comparer)]
            later += [Mismatch(position, subject, *parts) for parts in _part("later", old, new, comparer)]
        return found + later

    def steady(self, found: Sequence[Mismatch], baseline: Trial, others: Sequence[Trial]) -> list[Mismatch]:
        """Those of `found` that lie in parts in which other runs of the baseline agree with the first."""
        varying = [mismatch for other in others for mismatch in self.mismatches(baseline, other)]
        reach = min((len(other.outcomes) - ("stopped" in other.outcomes[-1]) for other in others), default=0)
        parted = min((mismatch.position for mismatch in varying if not mismatch.where), default=reach)
        return [
            mismatch
            for mismatch in found
            if mismatch.position < min(parted, reach) and not any(map(mismatch.overlaps, varying))
        ]

    def judged(self, baseline: Trial, candidate: Trial) -> list[Step]:
        """The calls of a case whose outcomes can be compared."""
        steps = []
        for step, old, new in zip(baseline.case.steps, baseline.outcomes, candidate.outcomes, strict=False):
            if not self._counts(step, old) or "stopped" in new:
                break
            steps.append(step)
        return steps

    def _counts(self, step: Step, outcome: Outcome) -> bool:
        """Whether the baseline's outcome is one that callers can rely on. An accidental exception is not."""
        if "stopped" in outcome:
            return False
        if "raised" not in outcome or outcome["on_purpose"]:
            return True
        names = outcome["raised"]
        if names[0] in self._raises.get(step["subject"], ()):
            return names[0] not in _ACCIDENTS
        return "LookupError" in names and bool(_LOOKUP.search(step["subject"]))


def _end_alike(old: Outcome, new: Outcome) -> bool:
    """Whether both return, or both raise what the same handler would catch."""
    if "raised" in old:
        return old["raised"][0] in new.get("raised", ())
    return "raised" not in new


def _unequal(old: Outcome, new: Outcome, comparer: Comparer) -> Iterator[tuple[Path, str, str]]:
    for key in ("returned", "printed", "receiver"):
        yield from _part(key, old, new, comparer)
    if old.get("raised") == new.get("raised"):
        yield from _part("details", old, new, comparer)
    for place, value in old.get("arguments", {}).items():
        name = f"args[{place}]" if place.isdigit() else place
        words = "leaves its argument {} as"
        yield from _parts(f"argument {place}", name, words, value, new.get("arguments", {}).get(place, value), comparer)
    for place, count in new.get("shares", {}).items():
        if "shares" in old and count > old["shares"].get(place, 0):
            yield ("shares", place), "returns a value of its own", _SHARES[place]
    # Reading less of an iterator, as by stopping early, is allowed.
    for was, now in zip(old.get("unread", ()), new.get("unread", ()), strict=False):
        if now < was:
            yield ("unread",), f"leaves {was} of an iterator's items unread", f"leaves {now}"
    for was, now in zip(old.get("unread_at_first", ()), new.get("unread_at_first", ()), strict=False):
        if now == 0 and was >= 3:
            yield ("lazy",), "reads its iterator as it goes", "reads the whole iterator before it yields anything"


def _part(key: str, old: Outcome, new: Outcome, comparer: Comparer) -> Iterator[tuple[Path, str, str]]:
    if key in old and key in new:
        yield from _parts(key, *_WORDS[key], old[key], new[key], comparer)


def _parts(key: str, name: str, words: str, old: Any, new: Any, comparer: Comparer) -> Iterator[tuple[Path, str, str]]:
    """The parts that differ. A short value is shown whole, and of a long one only that part."""
    wholes: set[str] = set()
    for path, one, other in comparer.unequal(old, new):
        wholes = wholes or {show(old), show(new)}
        if not path or (len(wholes) == 2 and max(map(len, wholes)) < _LONGEST // 2):
            whole = "returns" if key == "returned" else words.format(name)
            yield (key, *path), *_sentences(whole, old, new)
        else:
            yield (key, *path), *_sentences(words.format(_expression(name, path)), one, other)


def _expression(whole: str, path: Path) -> str:
    """How Python would fetch a part, such as `len(result.rows)`."""
    for piece in path:
        whole = f"{piece[1:-2]}({whole})" if piece.endswith("()") else whole + piece
    return whole


def _sentences(words: str, old: Any, new: Any) -> tuple[str, str]:
    """Both values after the same words. Long ones are cut to the place where they first differ."""
    texts = [show(old), show(new)]
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, *texts)))
    start = max(0, shared - _LONGEST // 3) if max(map(len, texts)) > _LONGEST else 0
    first, second = (_cut(text, start) for text in texts)
    return f"{words} {first}", f"{words} {second}"


def _cut(text: str, start: int = 0) -> str:
    before = "..." if start else ""
    after = "..." if len(text) > start + _LONGEST else ""
    return before + text[start : start + _LONGEST] + after


def _summary(outcome: Outcome) -> str:
    if outcome.get("stopped") == "memory":
        return "runs out of memory"
    if "stopped" in outcome:
        return "does not finish"
    if "raised" in outcome:
        return f"raises {outcome['raised'][0]}"
    return f"returns {_cut(show(outcome.get('returned')))}"
