"""Which seat gets the next ticket."""

import random
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

_RECENT_TRIES = 30
"""Only this many of a seat's latest tries count, since gains get harder to find as a run goes on."""
_WEIGHT_OF_TIME = 0.25
_PRIOR_SUCCESSES = 0.5


@dataclass
class SeatRecord:
    """One seat's statistics. `drawn` counts all its tickets, `pending` the open ones, and the rest settled ones."""

    drawn: int = 0
    pending: int = 0
    tries: int = 0
    accepted: int = 0
    gain: float = 0.0
    """The sum of its measured gains over rivals, on the first objective."""
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=_RECENT_TRIES))
    """The gain of each of its latest tries; zero for a failure."""
    usd: float = 0.0
    seconds: float = 0.0
    evaluations: int = 0
    dearest_call: float | None = None

    def add_try(self, gain: float, usd: float, seconds: float) -> None:
        self.tries += 1
        self.gain += gain
        self.usd += usd
        self.seconds += seconds
        self.recent.append(gain)

    def add_late_gain(self, gain: float) -> None:
        """Turn a try that was counted as a failure into a success, once its undecided change is kept."""
        self.accepted += 1
        self.gain += gain
        if 0.0 in self.recent:
            self.recent.remove(0.0)
        self.recent.append(gain)


def by_weight(records: Mapping[str, SeatRecord], weights: Mapping[str, float]) -> list[str]:
    """Order the seats by how far each is behind its share of tickets. With equal weights they take turns."""
    return sorted(records, key=lambda name: (records[name].drawn + 0.5) / weights[name])


def by_promise(records: Mapping[str, SeatRecord], rng: random.Random, *, use_clock: bool) -> list[str]:
    """Order the seats by a random draw of their gain per cost (Thompson sampling). Untried seats come first."""
    gains = [gain for record in records.values() for gain in record.recent if gain > 0]
    usual_gain = fmean(gains) if gains else 1.0
    costs = _relative_costs(records, use_clock)

    def promise(name: str) -> float:
        record = records[name]
        own = [gain for gain in record.recent if gain > 0]
        misses = len(record.recent) - len(own) + record.pending / 2
        size = (sum(own) + usual_gain) / (len(own) + 1)
        return rng.betavariate(len(own) + _PRIOR_SUCCESSES, misses + 1) * size / costs[name]

    return sorted(records, key=lambda name: (records[name].drawn > 0, -promise(name) if records[name].drawn else 0))


def _relative_costs(records: Mapping[str, SeatRecord], use_clock: bool) -> dict[str, float]:
    """Each seat's cost of one try, relative to the mean. It includes time, so that a free seat is not costless."""

    def relative(totals: Mapping[str, float]) -> dict[str, float]:
        each = {name: totals[name] / record.tries for name, record in records.items() if record.tries}
        mean = fmean(each.values()) if each else 0.0
        return {name: each[name] / mean if name in each and mean else 1.0 for name in records}

    dollars = relative({name: record.usd for name, record in records.items()})
    time = relative({name: record.seconds if use_clock else 0.0 for name, record in records.items()})
    return {name: (1 - _WEIGHT_OF_TIME) * dollars[name] + _WEIGHT_OF_TIME * time[name] or 1e-9 for name in records}
