"""The results of a skill's run: comparing its scores, and registering or exporting its best skills."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.journal.state import PREFLIGHT, RunState
from ramet.recipes.skills import registry
from ramet.recipes.skills.competitor import Solution
from ramet.recipes.skills.copying import copy_skill
from ramet.recipes.skills.folder import Skill, label, read_skill
from ramet.recipes.skills.judge import unaided_records
from ramet.recipes.skills.scoring import plain_metrics, saved
from ramet.records.errors import SetupError
from ramet.records.events import StepDone
from ramet.records.measurement import Measurement, Metrics, mean_metrics
from ramet.views.lookup import tree_to_hand_over
from ramet.workspace.delivery.export import export_new
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.git.store import Store

_WITHOUT_A_SKILL = ("tests", "consistency", "tokens")


def side_by_side(run: RunFolder, state: RunState) -> dict[str, Metrics]:
    """Mean test scores with no skill, the starting skill and the evolved one. An unmeasured column is empty."""
    names = [objective.name for objective in state.config.objectives]
    proof = state.result.result if state.result else None
    estimates = proof.estimates if proof else {}
    solutions = []
    for case in state.cases.test:
        folders = sorted(unaided_records(run, case).glob("solve-*"))
        solutions.append([solution for folder in folders if (solution := saved(Solution, folder))])
    unaided = mean_metrics(map(plain_metrics, solutions)) if all(solutions) else {}
    return {
        "no_skill": {name: unaided[name] for name in names if name in unaided and name in _WITHOUT_A_SKILL},
        "starting": {name: each.baseline for name, each in estimates.items()} or _preflight_on_test(run),
        "evolved": {name: each.value for name, each in estimates.items()},
    }


def _preflight_on_test(run: RunFolder) -> Metrics:
    with closing(Journal(run.journal)) as journal:
        steps = [e.event.step for e in journal.read() if isinstance(e.event, StepDone) and e.event.job == PREFLIGHT]
    return mean_metrics(s.metrics for s in steps if isinstance(s, Measurement) and s.split == "test" and s.cases)


def register(run: RunFolder, state: RunState) -> list[Path]:
    """If the proof found a gain, register the best skill of the run and of each dimension. Returns their folders."""
    if not (state.result and state.result.improved):
        return []
    winners = {run.id: (tree_to_hand_over(state, None)[1], origin(state, state.best))}
    for name, done in state.parts.completed.items():
        if done.tree:
            winners[f"{run.id}/{name}"] = (done.tree, {"dimension": name, "tier": done.tier})
    family = vars(state.parts.classified) if state.parts.classified else {}
    places = []
    for id, (tree, metadata) in winners.items():
        with unpacked(run, state, tree, metadata) as skill:
            place = registry.place_for(family, id)
            remove(place)
            places.append(copy_skill(skill.folder, place / skill.name))
    return places


def origin(state: RunState, candidate: str) -> dict[str, str]:
    """The metadata that names the dimensions which a candidate descends from, and their tiers."""
    held = [name for name, id in state.parts.imports.items() if state.lineage.holds(candidate, id)]
    if not held:
        return {}
    return {"dimension": ", ".join(held), "tier": ", ".join(state.parts.tiers[name] for name in held)}


@contextmanager
def unpacked(run: RunFolder, state: RunState, tree: str, metadata: dict[str, str]) -> Iterator[Skill]:
    """Yield a temporary copy of the skill in a git tree, with `metadata` added and outside links replaced by copies."""
    if state.config.skill is None:
        raise SetupError(f"Run {run.id} did not evolve a skill.", "Use `ramet export` for its candidates.")
    with tempfile.TemporaryDirectory(prefix="ramet-") as name:
        top = fresh_folder(Path(name, "tree"))
        Store(run.store).export(tree, top)
        skill = read_skill(top / state.started.baseline.project / state.config.skill.folder)
        folder = copy_skill(skill.folder, Path(name, "skill", skill.name))
        if not _has_own_labels(skill):
            label(folder, metadata)
        yield read_skill(folder)


def _has_own_labels(skill: Skill) -> bool:
    """Whether the skill's author, and not an earlier export, set `dimension` or `tier` in its metadata."""
    if "dimension" not in skill.metadata and "tier" not in skill.metadata:
        return False
    return not set(skill.metadata.get("tier", "").split(", ")) <= {"foundation", "capability"}


def deliver(skill: Skill, destination: Path) -> Path:
    """Write the skill as a zip if `destination` ends in .zip, and otherwise as a folder inside `destination`."""
    zipped = destination.suffix.lower() == ".zip"
    target = destination if zipped else destination / skill.name
    if target.exists() or target.is_symlink():
        raise SetupError(f"{target} exists already.", "Remove it, or name another place.")
    if zipped:
        export_new(target, partial(_write_zip, skill))
    else:
        export_new(target, partial(copy_skill, skill.folder))
    return target


def _write_zip(skill: Skill, target: Path) -> None:
    """Zip the skill with its links replaced by their targets, since few programs unpack links."""
    with tempfile.TemporaryDirectory(prefix="ramet-") as name:
        folder = copy_skill(skill.folder, Path(name, skill.name), keep_links=False)
        shutil.move(shutil.make_archive(str(folder), "zip", name, skill.name), target)
