"""Guarding the run against mistakes in a user's strategy."""

import random
from collections.abc import Callable
from typing import Any, get_args

from ramet.records.candidate import Candidate
from ramet.records.errors import SetupError
from ramet.search.strategy import Admission, Experiment, Merge, Population, Restack, Room, Variation, Work

_METHODS = ("parent", "operator", "pairs", "admit", "measure_next")
_FIX = "Mend the strategy, or set `search.strategy` to another. Then run `ramet resume`."


class Plugin:
    """A user's strategy. An exception or an invalid answer from it stops the run with a clear error."""

    def __init__(self, name: str, strategy: Any) -> None:
        if missing := [method for method in _METHODS if not callable(getattr(strategy, method, None))]:
            raise SetupError(f"{name!r} is not a strategy.", f"Give the class these methods: {', '.join(missing)}.")
        self._name = name
        self._strategy = strategy

    def parent(self, population: Population, rng: random.Random) -> str:
        id: str = self._ask(self._strategy.parent, population, rng)
        is_known = isinstance(id, str) and (id in population.members or id in population.rejected)
        self._require(is_known, "parent", id, "a member's id, or a key of `population.rejected`")
        return id

    def operator(self, population: Population, misses: int, rng: random.Random) -> Variation:
        operator: Variation = self._ask(self._strategy.operator, population, misses, rng)
        self._require(operator in get_args(Variation), "operator", operator, f"one of {get_args(Variation)}")
        return operator

    def pairs(self, population: Population, room: Room) -> int:
        pairs: int = self._ask(self._strategy.pairs, population, room)
        self._require(isinstance(pairs, int) and pairs >= 0, "pairs", pairs, "a whole number, zero or more")
        return pairs

    def admit(self, population: Population, candidate: Candidate, rival: Candidate) -> Admission:
        admission: Admission = self._ask(self._strategy.admit, population, candidate, rival)
        self._require(admission in get_args(Admission), "admit", admission, f"one of {get_args(Admission)}")
        return admission

    def measure_next(self, population: Population, room: Room, rng: random.Random) -> Work | None:
        work: Work | None = self._ask(self._strategy.measure_next, population, room, rng)
        expected = "None, a Merge of members not merged before or, under noise, an allowed Experiment or Restack"
        self._require(work is None or _is_possible(work, population), "measure_next", work, expected)
        return work

    def _ask(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            cause = f"The strategy {self._name!r} raised {type(error).__name__} in `{method.__name__}`: {error}"
            raise SetupError(cause, _FIX) from None

    def _require(self, is_valid: bool, method: str, answer: object, expected: str) -> None:
        if not is_valid:
            cause = f"The strategy {self._name!r} returned {answer!r} from `{method}`, which must return {expected}."
            raise SetupError(cause, _FIX)


def _is_possible(work: object, population: Population) -> bool:
    if isinstance(work, Merge):
        group = frozenset((work.one, work.other, *work.more))
        return len(group & population.members.keys()) == 2 + len(work.more) and group not in population.merged
    if population.deterministic:
        return False
    pool = population.pool()
    if isinstance(work, Experiment):
        return work.one != work.other and pool.constraints.allows(work.one) and pool.constraints.allows(work.other)
    return isinstance(work, Restack) and work.changes != pool.leader and pool.constraints.allows(work.changes)
