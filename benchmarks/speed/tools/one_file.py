"""openevolve and gepa, which improve one text and use no git. A driver runs each in its own environment."""

from pathlib import Path

from benchmarks.environments import environment
from benchmarks.speed.repository import BASELINE
from benchmarks.speed.trial_site import Site

DRIVERS = Path(__file__).parents[1] / "drivers"


def prepare_openevolve(site: Site) -> list[str]:
    return _prepare(site, "openevolve", site.work.proposals, site.work.workers)


def prepare_gepa(site: Site) -> list[str]:
    return _prepare(site, "gepa", site.work.generations, site.work.generation_size, site.work.workers)


def _prepare(site: Site, name: str, *arguments: int) -> list[str]:
    site.project.mkdir()
    (site.project / "value.py").write_text(BASELINE)
    return [str(environment(name) / "python"), str(DRIVERS / f"run_{name}.py"), *map(str, arguments)]
