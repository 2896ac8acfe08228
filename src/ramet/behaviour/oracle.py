"""The baseline as an oracle: every way of comparing a candidate with it, cheapest first.

What the baseline prints and returns is large and may be private, so it stays out of the journal. Each machine learns it
when first needed, and keeps it in memory.
"""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from ramet.behaviour.pairing import Pairing
from ramet.records.behaviour import Findings, NotCompared
from ramet.records.errors import RametError


class Comparison(Protocol):
    """One way of comparing two versions. It remembers what the baseline did, so it serves only one baseline."""

    @property
    def subject(self) -> str:
        """What it compares, in a few words."""

    def compare(self, pairing: Pairing) -> Findings: ...


class Oracle:
    """Compares candidates with one baseline. A comparison that cannot work is reported, and rejects nothing."""

    def __init__(self, comparisons: Sequence[Comparison], with_itself: Pairing) -> None:
        """Compare the baseline with itself, to see which comparisons can be trusted."""
        self.self_test = Findings()
        self._left_out = Findings()
        self._unsteady: set[str] = set()
        self._seconds: dict[Comparison, float] = {}
        """The comparisons that work, with how long each last took."""
        for comparison in comparisons:
            found = self._timed(comparison, with_itself)
            self._unsteady.update(difference.subject for difference in found.differences)
            found = self._without_the_unsteady(found)
            self.self_test += found
            if not found.compared:
                self._left_out += found
                del self._seconds[comparison]

    def compare(self, pairing: Pairing) -> Findings:
        """Make each comparison, until one finds a difference."""
        findings = Findings()
        for comparison in sorted(self._seconds, key=self._seconds.__getitem__):
            findings += self._without_the_unsteady(self._timed(comparison, pairing))
            if findings.differences:
                break
        return findings + self._left_out

    def _timed(self, comparison: Comparison, pairing: Pairing) -> Findings:
        began = time.monotonic()
        found = contained(comparison.subject, partial(comparison.compare, pairing))
        if not found.differences or comparison not in self._seconds:  # shrinking an example is not its usual cost
            self._seconds[comparison] = time.monotonic() - began
        return found

    def _without_the_unsteady(self, found: Findings) -> Findings:
        subjects = {each.subject for each in found.compared} | {each.subject for each in found.differences}
        gaps = (
            NotCompared(subject, "the baseline differs from itself") for subject in sorted(subjects & self._unsteady)
        )
        return replace(
            found,
            differences=tuple(each for each in found.differences if each.subject not in self._unsteady),
            compared=tuple(each for each in found.compared if each.subject not in self._unsteady),
            not_compared=(*found.not_compared, *gaps),
        )


class Oracles:
    """One machine's oracles, by the tree that serves as the baseline. It is safe to use from any thread."""

    def __init__(self) -> None:
        self._made: dict[str, Oracle] = {}
        self._lock = threading.Lock()

    def get(self, tree: str, make: Callable[[], Oracle]) -> Oracle:
        with self._lock:
            if tree not in self._made:
                self._made[tree] = make()
            return self._made[tree]


def contained(subject: str, compare: Callable[[], Findings]) -> Findings:
    """Make a comparison. If it breaks, say that `subject` was not compared, since that is no fault of a candidate."""
    try:
        return compare()
    except RametError:  # the machine or the run is at fault, and the user must hear of it
        raise
    except Exception as error:
        return Findings(not_compared=(NotCompared(subject, f"the comparison failed: {type(error).__name__}: {error}"),))
