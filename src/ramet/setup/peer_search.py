"""Converting OpenEvolve's and ShinkaEvolve's population settings to `islands` or `map-elites`.

A project that sets none of them keeps Ramet's default strategy. Otherwise the other tool's defaults fill the gaps.
"""

import ast
import re
from typing import Any, TypeVar

from ramet.setup.conversion import ForeignSettings, Tables, given

T = TypeVar("T")

_ISLAND_KEYS = ("num_islands", "migration_interval", "migration_rate")
_OPENEVOLVE_FEATURES = {"complexity": "size", "diversity": "diff"}
"""The nearest built-in feature for each of OpenEvolve's own."""


def openevolve_search(settings: ForeignSettings, evaluator: str) -> Tables:
    """`evaluator` is the evaluator's source. A metric that it reports takes the place of a built-in feature."""
    database = settings.peek("database", dict) or {}
    if database.keys().isdisjoint((*_ISLAND_KEYS, "feature_dimensions", "feature_bins")):
        return {}
    islands = _setting(settings, "database.num_islands", 5)
    names: list[Any] = _setting(settings, "database.feature_dimensions", list(_OPENEVOLVE_FEATURES))
    features = {name: _feature(name, evaluator) for name in map(str, names)}
    bins: object
    if isinstance(database.get("feature_bins"), dict):
        by_name = settings.take("database.feature_bins", dict) or {}
        bins = {features[name]: count for name, count in by_name.items() if name in features}
    else:
        bins = settings.take("database.feature_bins", int)
    return given(
        strategy="map-elites" if features else "islands",
        islands=islands,
        migration_interval=islands * _setting(settings, "database.migration_interval", 50),  # it counts by island
        migration_rate=_setting(settings, "database.migration_rate", 0.1),
        features=list(features.values()),
        feature_bins=bins,
    )


def _feature(name: str, evaluator: str) -> str:
    if re.search(rf"""["']{re.escape(name)}["']""", evaluator):
        return name
    return _OPENEVOLVE_FEATURES.get(name, name)


def shinka_search(settings: ForeignSettings) -> Tables:
    database = settings.peek("db_config", dict) or {}
    if database.keys().isdisjoint((*_ISLAND_KEYS, "archive_size")):
        return {}
    return {
        "strategy": "islands",
        "islands": _setting(settings, "db_config.num_islands", 2),
        "migration_interval": _setting(settings, "db_config.migration_interval", 10),
        "migration_rate": _setting(settings, "db_config.migration_rate", 0.0),
        "archive": _setting(settings, "db_config.archive_size", 40),
    }


def shinka_database_in(script: str) -> Tables:
    """The constant arguments of the first call of `DatabaseConfig` in a launch script, which is never run."""
    try:
        nodes = ast.walk(ast.parse(script))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("DatabaseConfig"):
            return {
                word.arg: word.value.value
                for word in node.keywords
                if word.arg and isinstance(word.value, ast.Constant)
            }
    return {}


def _setting(settings: ForeignSettings, key: str, default: T) -> T:
    value = settings.take(key, type(default))
    return default if value is None else value
