"""What counts as better: the objectives in their order, within their hard limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ramet.config.model import Objective
from ramet.records.measurement import Metrics


@dataclass(frozen=True)
class Goals:
    """A run's objectives and hard limits, with the baseline's results that they are judged against."""

    objectives: Sequence[Objective]
    baseline: Metrics
    slack: Mapping[str, float] = field(default_factory=dict)
    """How far noise alone may put a candidate behind the baseline."""
    pass_fail: bool = False

    @property
    def first(self) -> Objective:
        return self.objectives[0]

    @cached_property
    def has_limits(self) -> bool:
        return any(o.at_most is not None or o.at_least is not None or o.no_worse_than_baseline for o in self.objectives)

    def merits(self, metrics: Metrics) -> tuple[float, ...]:
        """The values in objective order, larger always better."""
        return tuple(objective.gain(0.0, metrics[objective.name]) for objective in self.objectives)

    def rank(self, metrics: Metrics) -> tuple[float, ...]:
        """A sort key, larger is better: least excess over the hard limits, then each objective in order."""
        return (-self.excess(metrics), *self.merits(metrics))

    def gains(self, before: Metrics, after: Metrics) -> Metrics:
        return {o.name: o.gain(before[o.name], after[o.name]) for o in self.objectives}

    def breaches(self, metrics: Metrics) -> dict[str, float]:
        """Map a description of each broken hard limit to the excess, as a fraction of the baseline's value."""
        found = {}
        for objective in self.objectives:
            name = objective.name
            value = metrics[name]
            size = abs(self.baseline[name]) or 1.0
            if objective.at_most is not None and value > objective.at_most:
                found[f"{name} must be at most {objective.at_most:g}"] = (value - objective.at_most) / size
            if objective.at_least is not None and value < objective.at_least:
                found[f"{name} must be at least {objective.at_least:g}"] = (objective.at_least - value) / size
            loss = -objective.gain(self.baseline[name], value)
            if objective.no_worse_than_baseline and loss > self.slack.get(name, 0.0):
                found[f"{name} must be no worse than the baseline"] = loss / size
        return found

    def excess(self, metrics: Metrics) -> float:
        return sum(self.breaches(metrics).values()) if self.has_limits else 0

    def perfect(self, objective: Objective) -> float | None:
        """The value at which nothing is left to gain on this objective, if it has one."""
        if objective.perfect is None and self.pass_fail:
            return 1.0 if objective.direction == "max" else 0.0
        return objective.perfect

    def is_perfect(self, metrics: Metrics) -> bool:
        for objective in self.objectives:
            best = self.perfect(objective)
            if best is None or objective.gain(best, metrics[objective.name]) < 0:
                return False
        return True

    def falls_short(self, metrics: Metrics) -> bool:
        """Whether the first objective has a perfect value, and these results miss it."""
        best = self.perfect(self.first)
        return best is not None and self.first.gain(best, metrics[self.first.name]) < 0
