"""MAP-Elites: a grid over the candidates' features, with the best candidate of each cell."""

import random
from collections.abc import Sequence

from ramet.config.model import DEFAULT_BINS
from ramet.records.candidate import Candidate
from ramet.search.strategies.islands import Islands
from ramet.search.strategy import Population

_DEFAULT_FEATURES = ("size", "diff")


class MapElites(Islands):
    """Draws parents evenly from the cells. With `search.islands`, each island has its own grid, as in OpenEvolve."""

    default_islands = 1

    def survivors(self, population: Population, ranked: Sequence[Candidate]) -> Sequence[Candidate]:
        settings = population.settings
        axes = []
        for name in settings.features or _DEFAULT_FEATURES:
            bins = settings.feature_bins
            count = bins if isinstance(bins, int) else bins.get(name, DEFAULT_BINS)
            axes.append(_binned([each.metrics.get(name, each.outcome.features.get(name)) for each in ranked], count))
        elites: dict[tuple[int | None, ...], Candidate] = {}
        for candidate, cell in zip(ranked, zip(*axes, strict=True), strict=True):
            elites.setdefault(cell, candidate)
        return list(elites.values())

    def choose(self, ranked: Sequence[Candidate], rng: random.Random) -> Candidate:
        return rng.choice(ranked)


def _binned(values: Sequence[float | None], count: int) -> list[int | None]:
    """Divide the range of the values evenly. Candidates that lack the feature, such as the baseline, share a bin."""
    known = [value for value in values if value is not None]
    low = min(known, default=0.0)
    width = (max(known, default=0.0) - low) / count or 1.0
    return [None if value is None else min(count - 1, int((value - low) / width)) for value in values]
