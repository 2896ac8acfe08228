"""How each tool is set up and started."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.speed.tools import helix, one_file, ramet
from benchmarks.speed.trial_site import Findings, Site


@dataclass(frozen=True)
class Tool:
    prepare: Callable[[Site], list[str]]
    """Writes the project, and returns the command that is timed."""
    inspect: Callable[[Site], Findings] = lambda _: Findings()


TOOLS = {
    "ramet": Tool(ramet.prepare, ramet.inspect),
    "helix": Tool(helix.prepare),
    "openevolve": Tool(one_file.prepare_openevolve),
    "gepa": Tool(one_file.prepare_gepa),
}
