"""Building the ramet.toml of a new skill project from defaults and the user's own tables."""

import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ramet.recipes.skills.challenges import FOLDER
from ramet.recipes.skills.design import Part
from ramet.recipes.skills.scoring import DIRECTIONS
from ramet.search.seeds import derive
from ramet.seats import seat_kind

SPLITS = ("train", "val", "test")
Tables = dict[str, Any]


def split(groups: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """Divide case ids among train, val and test, one group at a time, so that every dimension gets each split."""
    shuffled = [sorted(group, key=lambda id: derive(0, id)) for group in groups]
    cases = {}
    for offset, name in enumerate(SPLITS):
        cases[name] = sorted(id for group in shuffled for id in group[offset :: len(SPLITS)])
    return cases


def tables(
    own: Tables, goal: str, name: str, cases: Mapping[str, list[str]], parts: Sequence[Part], *, triggers: bool
) -> Tables:
    """The tables of a new project's ramet.toml: a skill's defaults, overridden by the user's `own`."""
    ramet = "ramet" if shutil.which("ramet") else f"{shlex.quote(sys.executable)} -P -m ramet"
    edit = ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", name) + "/**"]
    check = f"{ramet} skill check {shlex.quote(f'./{name}' if name.startswith('-') else name)}"
    needed: Tables = {
        "goal": goal,
        "skill": {},
        "evaluator": {"command": "sh tests/run.sh", "check": check, "timeout": 120},
        "objectives": _objectives(own, triggers),
        "cases": dict(cases),
        "scope": {"edit": edit, "private": [f"/{FOLDER}/"]},
        "seats": [],
        "budget": {"proposals": 20},
        # Choose parents by the challenges that they pass, so that a short but useless skill is not a parent.
        "search": {"aim": False, "frontier": "case"},
        "proof": {"trim_runs": 8},
        # Several agents would load the user's own copy of the skill from ~/.agents.
        "sandbox": {"hide": ["~/.agents"]},
    }
    if parts:
        needed["dimensions"] = [_dimension(part, edit) for part in parts]
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(needed.get(key), dict)
        needed[key] = needed[key] | value if both_tables and key != "cases" else value
    if isinstance(needed["skill"], dict):
        needed["skill"] = needed["skill"] | {"folder": name}
    return needed | {"goal": goal}


def _objectives(own: Tables, triggers: bool) -> list[Tables]:
    skill = own["skill"] if isinstance(own.get("skill"), dict) else {}
    competitors = [seat_kind(str(seat.get("kind"))) for seat in own["seats"] if seat.get("role") == "competitor"]
    wanted = {
        "triggers": triggers,
        "loaded": any(not kind.is_advisor for kind in competitors),
        "followed": "referee" in skill,
        "preferred": "referee" in skill,
        "consistency": skill.get("repeats", 1) != 1,
        "tokens": True,
    }
    tests = {"name": "tests", "direction": "max", "perfect": 1, "no_worse_than_baseline": True}
    return [tests, *({"name": name, "direction": DIRECTIONS[name]} for name in wanted if wanted[name])]


def _dimension(part: Part, edit: list[str]) -> Tables:
    """A [[dimensions]] entry. A capability is told to edit only its own section, so that git can merge them."""
    goal = part.goal
    if part.tier == "capability":
        goal += f" Keep to the section `## {part.name}` of SKILL.md, and to files of your own."
    return {"name": part.name, "tier": part.tier, "goal": goal, "edit": edit, "cases": [f"{part.name}.*"]}
