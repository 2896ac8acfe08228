"""Search strategies, one module each."""

from collections.abc import Callable

from ramet.config.plugins import load_plugin
from ramet.search.strategies.auto import Auto
from ramet.search.strategies.greedy import Greedy
from ramet.search.strategies.islands import Islands
from ramet.search.strategies.map_elites import MapElites
from ramet.search.strategies.plugin import Plugin
from ramet.search.strategy import Strategy

BUILT_IN: dict[str, Callable[[], Strategy]] = {
    "auto": Auto,
    "greedy": Greedy,
    "islands": Islands,
    "map-elites": MapElites,
}


def load_strategy(name: str) -> Strategy:
    """Load a strategy by short name, by import path, or by an entry point in the group `ramet.strategies`."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    return Plugin(name, load_plugin(name, key="search.strategy", group="ramet.strategies", built_in=BUILT_IN))
