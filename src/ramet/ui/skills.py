"""The `ramet skill` commands."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from ramet.config.load import FILE_NAME, load_config, read_toml
from ramet.engine.start.new_run import Invocation
from ramet.recipes import stages
from ramet.recipes.skills import registry, results
from ramet.recipes.skills.challenges import FOLDER, read_challenge
from ramet.recipes.skills.configuration import SPLITS
from ramet.recipes.skills.folder import find_main_file, read_skill, skill_folder
from ramet.recipes.skills.new_project import NewProject, ProjectRequest, create_project
from ramet.records.errors import SetupError
from ramet.records.events import Classified
from ramet.records.measurement import Metrics
from ramet.ui.describe import describe_run
from ramet.ui.inspecting import find_home
from ramet.ui.output import console, dollars, emit, first_line, text
from ramet.ui.progress import Progress
from ramet.ui.running import cd_prefix, drive
from ramet.views import documents
from ramet.views.lookup import tree_to_hand_over
from ramet.views.wording import counted, figure


def new(
    goal: str,
    folder: Path,
    config: Path | None,
    seats: list[dict[str, str]],
    start: Path | None,
    challenges: Path | None,
    count: int,
    as_json: bool,
) -> None:
    tables = read_toml(config) if config else {}
    listed = tables.get("seats", [])
    if not isinstance(listed, list) or not all(isinstance(seat, dict) for seat in listed):
        raise SetupError("`seats` is not a list of tables.", "Head each entry with [[seats]], in double brackets.")
    tables["seats"] = [*listed, *seats]
    if not {"author", "competitor"} <= {str(seat.get("role", "author")) for seat in tables["seats"]}:
        raise SetupError(
            "A skill needs a seat that writes it and a competitor that uses it.",
            "Name both, as in: --seat claude --competitor claude:haiku",
        )
    start = start and skill_folder(start)
    request = ProjectRequest(goal, folder.resolve(), tables, start, challenges and challenges.resolve(), count)
    created = create_project(request, lambda doing: console(stderr=True).print(text(f"{doing}...", "dim")))
    document = {
        "folder": str(request.folder),
        "skill": created.skill.name,
        "classified": {key: created.skill.metadata.get(key, "any") for key in registry.FAMILY},
        "dimensions": {dimension.name: dimension.tier for dimension in created.config.dimensions},
        "cases": {split: getattr(created.config.cases, split) for split in SPLITS},
        "dropped": created.dropped,
        "earlier": created.earlier,
        "usd": created.usd,
        "warnings": created.warnings,
    }
    emit(document, _describe_project(created, document, shlex.quote(str(folder))), as_json)


def _describe_project(created: NewProject, document: Mapping[str, Any], folder: str) -> Iterator[RenderableType]:
    yield text(f"Made the skill {created.skill.name} ({', '.join(document['classified'].values())}).", "bold")
    yield from (text(f"  {each.name} ({each.tier}): {first_line(each.goal)}") for each in created.config.dimensions)
    yield text("Challenges: " + ", ".join(f"{len(ids)} {split}" for split, ids in document["cases"].items()))
    yield from (text(f"Dropped {name}: {first_line(why)}", "yellow") for name, why in created.dropped.items())
    if created.usd is not None:
        yield text(f"Spent: {dollars(created.usd)}")
    yield from (text(f"warning: {warning}", "yellow") for warning in created.warnings)
    if not created.tests_hidden:
        yield text("warning: there is no sandbox, so a competitor could read the tests by their real path.", "yellow")
    yield from (text(f"An earlier winner of this family can join in: --parent {branch}") for branch in created.earlier)
    yield text(f"Read {FILE_NAME} and {FOLDER}/, then: ") + text(f"ramet skill evolve {folder}", "bold")


def evolve(named: Path, resume: bool, overrides: Mapping[str, Any], trace: Path | None, as_json: bool) -> None:
    folder = _project(named)
    if (settings := load_config(folder / FILE_NAME, overrides).skill) is None:
        raise SetupError(f"{named / FILE_NAME} has no [skill].", "Use `ramet run` for this project.")
    metadata = read_skill(folder / settings.folder).metadata
    classified = Classified(*(metadata.get(key, "any") for key in registry.FAMILY))
    invocation = Invocation(folder, overrides=overrides, classified=classified)
    progress = Progress(as_json=as_json)
    entry = stages.resume if resume else stages.start
    status = drive(lambda: entry(invocation, progress), progress, trace)
    if progress.state is None:
        emit({"error": "Interrupted before the run began.", "fix": None}, [text("Interrupted.")], as_json)
        sys.exit(status)
    run = find_home(folder).find(progress.state.started.run.partition("/")[0])
    state = run.state()
    where = shlex.quote(str(named))
    summary = documents.summary(run, state, live=False)
    scores = results.side_by_side(run, state)
    lines = [text(""), *describe_run(state, summary, where=cd_prefix(named))]
    written = sum(_is_model_written(folder / FOLDER / case) for case in state.cases.test)
    if scores["starting"]:
        lines += [text(f"\nOn {counted(len(state.cases.test), 'test case')} ({written} model-written):", "bold")]
        lines += [_table(scores)]
    try:
        registered = results.register(run, state)
    except OSError as error:
        registered = []
        lines.append(text(f"warning: the winner could not be registered: {error}", "yellow"))
    if summary["verdict"] == "improved":
        lines.append(text(f"Export it: ramet skill export {where} {shlex.quote(settings.folder + '.zip')}", "bold"))
    own = scores | {"model_written": written, "registered": list(map(str, registered))}
    emit(summary | {"skill": own}, lines, as_json)
    sys.exit(status)


def _is_model_written(challenge: Path) -> bool:
    return challenge.is_dir() and read_challenge(challenge).details.model_written


def _table(scores: Mapping[str, Metrics]) -> Table:
    table = Table("", "no skill", "starting skill", "evolved skill", box=None, header_style="dim", pad_edge=False)
    for name in scores["starting"]:
        table.add_row(text(name), *(figure(column[name]) if name in column else "-" for column in scores.values()))
    return table


def export(named: Path, destination: Path, id: str | None, run_id: str | None, as_json: bool) -> None:
    home = find_home(_project(named))
    run = home.find(run_id)
    state = run.state()
    whole, _, dimension = (run_id or "").removeprefix("ramet/").partition("/")
    candidate, tree, proven = tree_to_hand_over(state, id)
    if dimension:
        metadata = {"dimension": dimension, "tier": home.find(whole).state().parts.tiers[dimension]}
    elif id is None and not proven:
        raise SetupError(f"Run {run.id} has no proven result.", f"To take its leader all the same, add {candidate.id}.")
    else:
        metadata = results.origin(state, candidate.id)
    with results.unpacked(run, state, tree, metadata) as skill:
        target = results.deliver(skill, destination.expanduser())
    lines = [text(f"Exported {candidate.id} to {target}.")]
    if not proven:
        lines.append(text(f"warning: {candidate.id} is not proven better.", "yellow"))
    document = {"skill": skill.name, "candidate": candidate.id, "proven": proven, "path": str(target.resolve())}
    emit(document, lines, as_json)


def _project(folder: Path) -> Path:
    if not (folder / FILE_NAME).is_file():
        start = f" --from {shlex.quote(str(folder))}" if find_main_file(folder) else ""
        raise SetupError(f"{folder} has no {FILE_NAME}.", f"Make a project with: ramet skill new GOAL{start}")
    return folder.resolve()
