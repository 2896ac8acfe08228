"""The `ramet skill` commands, which evolve an Agent Skill."""

from pathlib import Path
from typing import Annotated

import typer

from ramet.ui.commands.options import (
    Evaluations,
    Json,
    Minutes,
    Parent,
    Proposals,
    Run,
    Seat,
    Trace,
    Usd,
    Workers,
    limits,
    seat_table,
)

commands = typer.Typer(help="Write, evolve and export an Agent Skill.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The skill's project.")]


@commands.command()
def new(
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What the skill should do.")],
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path("ramet-skill"),
    seat: Seat = None,
    competitor: Annotated[
        str | None, typer.Option(metavar="KIND[:MODEL]", help="The agent that uses the skill.")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings to copy into ramet.toml.")] = None,
    start: Annotated[Path | None, typer.Option("--from", metavar="SKILL", help="A skill to start from.")] = None,
    challenges: Annotated[Path | None, typer.Option(metavar="DIR", help="Use your own challenges.")] = None,
    count: Annotated[int, typer.Option(min=3, max=60, metavar="N", help="Challenges per part of the goal.")] = 12,
    json: Json = False,
) -> None:
    """Create a skill, and challenges that test it."""
    from ramet.ui import skills

    seats = [seat_table(text) for text in seat or ()]
    if competitor:
        seats.append(seat_table(competitor) | {"name": "competitor", "role": "competitor"})
    skills.new(goal, folder, config, seats, start, challenges, count, json)


@commands.command()
def evolve(
    folder: Folder,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the latest run.")] = False,
    parent: Parent = None,
    proposals: Proposals = None,
    usd: Usd = None,
    minutes: Minutes = None,
    evaluations: Evaluations = None,
    workers: Workers = None,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Improve the skill.

    The result is compared with the starting skill, and with no skill.
    """
    from ramet.ui import skills

    overrides = limits(proposals, usd, minutes, evaluations, workers) | ({"search.parents": parent} if parent else {})
    skills.evolve(folder, resume, overrides, trace, json)


@commands.command()
def export(
    folder: Folder,
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A .zip file, or a folder of skills.")],
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A candidate. Default: the proven one.")] = None,
    run: Run = None,
    json: Json = False,
) -> None:
    """Copy out the improved skill."""
    from ramet.ui import skills

    skills.export(folder, destination, id, run, json)


@commands.command()
def check(
    folder: Annotated[Path, typer.Argument(metavar="SKILL", help="A folder that holds SKILL.md.")], json: Json = False
) -> None:
    """Check a skill against the specification."""
    from ramet.recipes.skills.folder import read_skill, skill_folder
    from ramet.ui.output import emit, text

    skill = read_skill(skill_folder(folder))
    lines = [text(f"{skill.name} is a valid skill.")]
    lines += [text(f"warning: {warning}", "yellow") for warning in skill.warnings]
    emit({"skill": skill.name, "valid": True, "warnings": skill.warnings}, lines, json)
