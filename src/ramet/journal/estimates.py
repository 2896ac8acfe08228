"""What the search computes from a lineage: each change's estimated effect, and the frontier."""

from typing import TYPE_CHECKING

from ramet.config.model import Config
from ramet.journal.dimensions import DimensionStages
from ramet.journal.lineage import Lineage
from ramet.records.proof import Calibration
from ramet.search.frontier import Frontier, Keys, build_frontier
from ramet.search.goals import Goals
from ramet.search.noise import noise_scales

if TYPE_CHECKING:
    from ramet.search.changes import ChangePool


class Estimates:
    """Builds the pool of changes and the frontier, and caches each until its inputs may have changed."""

    def __init__(self, lineage: Lineage, parts: DimensionStages) -> None:
        self._lineage = lineage
        self._parts = parts
        self._frontier: tuple[object, Frontier] | None = None
        self._pool: tuple[object, ChangePool] | None = None

    def pool(self, config: Config, calibration: Calibration, goals: Goals) -> "ChangePool":
        changes = self._lineage.changes
        version = (
            len(changes.ids),
            len(changes.pairs),
            len(changes.constraints),
            frozenset(changes.removed),
            sum(count.number for count in changes.counts.values()),
            self._lineage.leading_stack,
            config.search.merge,
        )
        if self._pool is None or self._pool[0] != version:
            self._pool = (version, self._build_pool(config, calibration, goals))
        return self._pool[1]

    def _build_pool(self, config: Config, calibration: Calibration, goals: Goals) -> "ChangePool":
        from ramet.search.changes import ChangePool, Guidance  # it loads NumPy and SciPy

        changes = self._lineage.changes
        leader = self._lineage.leading_stack
        ids = changes.pool(leader)
        known = changes.known(ids, self._parts.imports.values(), recombine=config.search.merge)
        odds = [self._lineage.candidates[id].outcome.odds_of_gain for id in ids]
        retired = len(changes.ids) - len(ids)
        guidance = None
        if calibration.guide:
            guidance = Guidance(calibration.guide, dict(changes.counts), dict(changes.instructions))
        scales = noise_scales(config, calibration, None)
        return ChangePool(ids, changes.usable_pairs(ids), known, leader, goals, scales, odds, retired, guidance)

    def frontier(self, config: Config, calibration: Calibration, goals: Goals) -> Frontier:
        lineage = self._lineage
        scores_version = -1 if calibration.deterministic else lineage.settled
        version = (
            len(lineage.ancestry),
            len(lineage.population),
            lineage.leader,
            scores_version,
            len(lineage.changes.dropped),
        )
        if self._frontier is None or self._frontier[0] != version:
            members = [each for each in lineage.population.values() if each.id not in lineage.changes.dropped]
            keys = _frontier_keys(config, calibration)
            self._frontier = (version, build_frontier(members, lineage.leader, goals, keys))
        return self._frontier[1]

    def forget_frontier(self) -> None:
        """Drop the cached frontier, as a new config may ask for another kind."""
        self._frontier = None


def _frontier_keys(config: Config, calibration: Calibration) -> Keys:
    if not calibration.cases or not calibration.deterministic:  # under noise, the best score on one case is luck
        return "objective"
    return config.search.frontier or ("both" if len(config.objectives) > 1 else "case")
