"""The search strategy of the benchmark's runs."""

from ramet.search.strategies.auto import Auto


class Alone(Auto):
    """The default search without combinations, so that a change is only ever run against the baseline."""

    def measure_next(self, population, room, rng):
        return None
