"""Choosing the experiment, a comparison of two stacks, that is most likely to change what is delivered."""

import random
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from ramet.records.change import Stack
from ramet.search.changes import ChangePool
from ramet.search.effects import Array
from ramet.search.noise import FEWEST_COMPARISONS

_COMPARISONS_IF_RUNS_FAIL = 20
_COMPARISONS_IF_COUNTED = 12
"""A count makes a change seem settled at once, and these pairs show whether the time disagrees."""
SURE = 0.99
_SURE_ERRORS = 2.5
_MOST_VARIED = 48
MOST_LONG_SHOTS = 2
"""The most long shots in one experiment: changes outside the best stack whose retests lowered their odds."""
DESIGNS_TRIED = 8
SHARE_OF_GAIN = 0.02
SHARE_OF_WORTHWHILE = 0.1
IDLE_COST = 0.1
"""What it costs to deliver a change that does nothing, as a share of a pair's noise."""


def next_experiment(pool: ChangePool, rng: random.Random) -> tuple[Stack, Stack] | None:
    """Two combinations to compare, or None if more measuring would change little.

    Both start from the best stack. Each change that is in doubt is toggled on one side, chosen by a coin, so one pair
    of runs is evidence about all of them. Of several such designs, the most informative is taken. A change with a
    large count of instructions gets pairs of its own.
    """
    stakes = {id: stake for id in pool.constraints.needs if (stake := _stake(pool, id))}
    if not stakes or (sum(stakes.values()) < _negligible(pool) and not any(_is_owed_runs(pool, id) for id in stakes)):
        return None
    alone = [id for id in stakes if pool.is_timed_alone(id)]
    if owed := [id for id in alone if _is_owed_runs(pool, id)]:
        return pool.sides_alone(min(owed, key=lambda id: (pool.times_compared(id), id not in pool.best)))
    varied = _to_vary(pool, {id: stake for id, stake in stakes.items() if id not in alone})
    designs = [_design(pool, varied, rng) for _ in range(DESIGNS_TRIED)] + [pool.sides_alone(id) for id in alone]
    if not (designs := [(one, other) for one, other in designs if one != other]):
        return pool.best, pool.constraints.toggling(pool.best, varied[0])
    weights = np.array([stakes.get(id, 0.0) for id in pool.ids])
    return max(designs, key=lambda design: _information(pool, weights, *design))


def _to_vary(pool: ChangePool, stakes: Mapping[str, float]) -> list[str]:
    """The changes to toggle, highest stake first. Long shots are capped, to keep both sides near the best stack."""
    ranked = sorted(stakes, key=lambda id: (_is_owed_runs(pool, id), stakes[id]), reverse=True)
    long_shots = [id for id in ranked if id not in pool.best and pool.odds[pool.index(id)] < 1]
    waiting = set(long_shots[MOST_LONG_SHOTS:])
    return [id for id in ranked if id not in waiting][:_MOST_VARIED]


def _is_owed_runs(pool: ChangePool, id: str) -> bool:
    failed_with, failed_without = pool.failures(id)
    if failed_with > failed_without + 1:
        return pool.times_compared(id) < _COMPARISONS_IF_RUNS_FAIL
    return pool.times_compared(id) < _fewest_comparisons(pool, id)


def _fewest_comparisons(pool: ChangePool, id: str) -> int:
    """In how many pairs a change must have been before it counts as settled."""
    if not pool.is_timed_alone(id):
        return _COMPARISONS_IF_COUNTED if pool.is_counted else FEWEST_COMPARISONS
    return FEWEST_COMPARISONS if pool.is_count_contradicted(id) else 1


def _stake(pool: ChangePool, id: str) -> float:
    """The expected loss if the best stack is wrong about this change, in units of noise. Zero if it is settled."""
    stakes = []
    toggled = pool.constraints.toggling(pool.best, id)
    for number, model in enumerate(pool.effects):
        index = pool.index(id)
        if len(toggled ^ pool.best) > 1:  # toggling it also toggles other changes
            gain, error = pool.difference(pool.best, toggled, number)
            is_settled = abs(gain) >= _SURE_ERRORS * error
            loss = 0.0 if is_settled else _expected_loss(abs(gain), error)
        else:
            is_settled = max(model.chance_of_gain[index], model.chance_of_loss[index]) >= SURE
            loss = model.upside[index]
            if id in pool.best:
                loss += IDLE_COST * model.noise * (1 - model.chance_of_gain[index]) - model.mean[index]
        if is_settled:  # later objectives only decide ties
            break
        stakes.append(float(loss) / model.noise)
    if _is_owed_runs(pool, id):
        stakes.append(IDLE_COST)
    return max(stakes, default=0.0)


def _expected_loss(margin: float, error: float) -> float:
    """What is lost on average by trusting a normal estimate that is this far from zero."""
    normal = NormalDist()
    return error * normal.pdf(margin / error) - margin * normal.cdf(-margin / error)


def _negligible(pool: ChangePool) -> float:
    """The total expected loss, in units of noise, below which another pair of runs is not worth its cost."""
    model = pool.effects[0]
    gain, _ = pool.difference(frozenset(), pool.best)
    worthwhile = model.scale.of(pool.noise[model.scale.objective.name].worthwhile) or model.noise
    return max(SHARE_OF_GAIN * gain, SHARE_OF_WORTHWHILE * worthwhile) / model.noise


def _design(pool: ChangePool, varied: list[str], rng: random.Random) -> tuple[Stack, Stack]:
    constraints = pool.constraints
    coins = {id: rng.getrandbits(1) for id in varied}
    free = [id for id in varied if id not in constraints.linked]
    sides = [pool.best.symmetric_difference(id for id in free if coins[id] == side) for side in (0, 1)]
    linked = [id for id in varied if id in constraints.linked]
    for id in rng.sample(linked, len(linked)):
        if (id in sides[coins[id]]) == (id in pool.best):  # an earlier toggle may have moved it already
            sides[coins[id]] = constraints.toggling(sides[coins[id]], id)
    return sides[0], sides[1]


def _information(pool: ChangePool, stakes: Array, one: Stack, other: Stack) -> float:
    """The share of each change's variance that this pair would remove, weighted by its stake."""
    model = pool.effects[0]
    contrast = pool.contrast(one, other)
    shifts = model.covariance @ contrast
    removed = shifts**2 / (model.noise**2 + contrast @ shifts) / model.covariance.diagonal()
    return float(stakes @ removed)
