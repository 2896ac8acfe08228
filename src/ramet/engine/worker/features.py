"""A candidate's features: numbers that describe it, and that are not objectives."""

from collections import Counter

from ramet.engine.run_files import RunFiles
from ramet.records.measurement import Measurement, Metrics, mean_metrics


def features_of_files(files: RunFiles, tree: str) -> Metrics:
    """How many bytes a tree has more than the baseline, and how many lines it adds or removes."""
    size = 0
    diff = 0
    for old, new in files.store.sides(files.store.since_baseline(tree)):
        size += len(new) - len(old)
        lines = Counter(new.splitlines())
        lines.subtract(old.splitlines())
        diff += sum(map(abs, lines.values()))
    return {"size": size, "diff": diff}


def features_of_run(run: Measurement, paid: Measurement | None) -> Metrics:
    """What the evaluator reported in `run`, and what all its cases cost at the rate of the uncached run `paid`."""
    features = mean_metrics(result.features for result in run.cases.values())
    if paid:
        scale = len(run.cases) / paid.evaluations
        features["runtime"] = paid.seconds * scale
        if paid.usd is not None:
            features["cost_usd"] = paid.usd * scale
    return features
