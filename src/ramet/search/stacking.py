"""The default strategy's measuring under noise: when to compare combinations, and when to move to a better stack.

Few small gains can be told from noise alone, and only the stack that is delivered has to be proven. So a change is kept
if it is probably good. Experiments run `build` but not `check`, which only a stack that is to lead must pass.
"""

import math
import random

from ramet.search.changes import CLEAR_COUNT, ChangePool
from ramet.search.experiments import next_experiment
from ramet.search.strategy import Experiment, Recount, Restack, Room

PAIRS_PER_CHANGE = 3
"""The most pairs of runs per change while proposals are still being made."""
PAIRS_PER_RETESTED_CHANGE = 0.25
"""The most pairs per change if only evaluations limit the proposals, and each change is retested."""
EARLY_SHARE = 0.05
"""The share of a limited budget for pairs run while proposals are still being made. Later pairs inform more changes."""
MOST_PAIRS_PER_CHANGE = 4
_MOST_PAIRS_BESIDES = 20
_DECISIVE_ERRORS = 4
_PAIRS_FOR_A_RECOUNT = 3
_MOST_PAIRS_FOR_MIN_GAIN = 400
CLEAR_ODDS = 3
"""A change with this `odds_of_gain` joins the leader at once, so that seats stop fixing the same cases."""
CLEAR_GAIN = 0.5
"""The least gain, as a fraction of a pair's noise, for which a new stack is built before the search ends."""


def measure_next(pool: ChangePool, room: Room, rng: random.Random) -> Experiment | Recount | Restack | None:
    if not pool.ids and not pool.leader:
        return None
    is_closing = room.proposals == 0
    has_runs = room.pairs >= 1 and len(pool.pairs) < _most_pairs(pool)
    restack = Restack(pool.best, pairs=int(has_runs and room.has_ample_pairs))
    if not is_closing and _is_clearly_better(pool):
        return restack
    if is_closing and room.pairs >= _PAIRS_FOR_A_RECOUNT and (due := pool.to_recount()):
        return Recount(pool.best - {due[0]}, due[0])
    # One pair is kept back, to run the last stack as a whole.
    is_due = has_runs and room.pairs >= 2 and (is_closing or len(pool.pairs) < _pace(pool, room))
    if is_due and (sides := next_experiment(pool, rng)):
        return Experiment(*sides)
    if (is_closing or room.pairs < 1) and pool.best != pool.leader:
        return restack
    return None


def _is_clearly_better(pool: ChangePool) -> bool:
    if pool.best == pool.leader:
        return False
    if not pool.constraints.allows(pool.leader):
        return True
    if any(pool.odds[pool.index(id)] >= CLEAR_ODDS for id in pool.best - pool.leader):
        return True
    if pool.is_counted and pool.difference(pool.leader, pool.best)[0] > CLEAR_COUNT:
        return True
    gains = (pool.difference(pool.leader, pool.best, number)[0] for number in range(len(pool.effects)))
    return any(gain > CLEAR_GAIN * model.noise for gain, model in zip(gains, pool.effects, strict=True))


def _pace(pool: ChangePool, room: Room) -> float:
    """How many pairs may have been run by now."""
    changes = pool.admitted
    if math.isinf(room.pairs):
        return PAIRS_PER_CHANGE * changes
    if room.is_nearly_spent:
        return math.inf
    if room.proposals is None:
        return (PAIRS_PER_RETESTED_CHANGE if room.retests else PAIRS_PER_CHANGE) * changes
    fair_share = EARLY_SHARE * (len(pool.pairs) + room.pairs) / (changes + room.proposals)
    return min(PAIRS_PER_CHANGE, fair_share) * changes


def _most_pairs(pool: ChangePool) -> float:
    """The cap on pairs of runs, since some changes stay uncertain for ever. A small `min_gain` raises it."""
    scale = pool.noise[pool.goals.first.name]
    for_worthwhile = (_DECISIVE_ERRORS * scale.noise / scale.worthwhile) ** 2 if scale.worthwhile else 0
    besides = min(_MOST_PAIRS_FOR_MIN_GAIN, max(_MOST_PAIRS_BESIDES, for_worthwhile))
    return besides + MOST_PAIRS_PER_CHANGE * pool.admitted
