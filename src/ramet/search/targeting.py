"""Which target gets the next ticket, and which kind of restructuring it asks for."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from ramet.records.ticket import Move

BOOSTED_TICKETS = 8

_FADE = 0.7
_CURIOSITY = 0.1
_BOOSTED_ODDS = 4
_WHILE_BUSY = 0.25


@dataclass
class Standing:
    """One target's statistics, which decide its chance of getting the next ticket."""

    tickets: int = 0
    heat: float = 0.0
    """The sum of its gains, in which older ones count for less."""
    misses: int = 0
    """Tries since its last gain."""
    boosted: int = 0
    """How many more tickets favour it because of `ramet boost`."""
    frozen: bool = False

    def add_try(self, gain: float) -> None:
        self.heat = self.heat * _FADE + gain
        self.misses = 0 if gain > 0 else self.misses + 1


def choose_target(
    standings: Mapping[str, Standing], rng: random.Random, *, by_gain: bool, busy: Sequence[str] = ()
) -> str:
    """Choose a target. Each is tried once, and then those with recent gains are favoured. A boost overrides both.

    A target's chance is lower for each time that it is in `busy`, the targets that other workers have now.
    """
    boosted = [id for id, standing in standings.items() if standing.boosted]
    if boosted and rng.random() < _BOOSTED_ODDS / (_BOOSTED_ODDS + 1):
        return rng.choice(boosted)
    least_tried = min(standings, key=lambda id: standings[id].tickets)
    if not by_gain or standings[least_tried].tickets == 0:
        return least_tried
    hottest = max(standing.heat for standing in standings.values()) or 1.0
    weights = [s.heat / hottest * _FADE**s.misses + _CURIOSITY / (1 + s.misses) for s in standings.values()]
    weights = [weight * _WHILE_BUSY ** busy.count(id) for id, weight in zip(standings, weights, strict=True)]
    return rng.choices(list(standings), weights)[0]


def next_move(number: int, rng: random.Random) -> Move:
    """Choose the kind of restructuring for structural ticket `number`. Every kind is tried before any repeats."""
    moves: list[Move] = list(get_args(Move))
    rng.shuffle(moves)
    return moves[number % len(moves)]
