"""helix, with the scripted seat in the place of `claude`."""

import shutil

import tomlkit

from benchmarks.environments import environment
from benchmarks.speed.repository import SCRIPTS, SYSTEM_PATH, check_out
from benchmarks.speed.trial_site import Site

AGENT_PROGRAMS = ("claude", "codex", "cursor", "cursor-agent", "gemini", "opencode")


def prepare(site: Site) -> list[str]:
    work = site.work
    config = {
        "objective": "Raise the score.",
        "env": site.notes.variables(),
        "evaluator": {"command": "sh evaluate.sh", "score_parser": "json_score"},
        "evolution": {
            "max_generations": work.generations,
            "num_parallel_proposals": work.generation_size,
            "max_workers": work.workers,
            "cache_evaluation": True,
            "frontier_type": "instance",
        },
    }
    check_out(work, site.templates, site.project, {"helix.toml": tomlkit.dumps(config)})
    _stand_in_for_claude(site)
    return [str(environment("helix") / "helix"), "evolve"]


def _stand_in_for_claude(site: Site) -> None:
    if real := [found for name in AGENT_PROGRAMS if (found := shutil.which(name, path=SYSTEM_PATH))]:
        raise SystemExit(f"helix could reach a real agent ({', '.join(real)}). Leave it out with --tools.")
    programs = site.folder / "bin"
    programs.mkdir()
    shutil.copyfile(SCRIPTS / "seat.sh", programs / "claude").chmod(0o755)
    site.variables["PATH"] = f"{programs}:{SYSTEM_PATH}"
