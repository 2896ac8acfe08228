"""The commands that read a run or take its result."""

from pathlib import Path
from typing import Annotated

import typer

from ramet.ui.commands.options import (
    Id,
    IdOrBest,
    Json,
    Run,
    Without,
)

commands = typer.Typer()


@commands.command()
def status(run: Run = None, json: Json = False) -> None:
    """Show a run's progress or result."""
    from ramet.ui import status

    status.show(run, json)


@commands.command()
def log(run: Run = None, json: Json = False) -> None:
    """List a run's candidates."""
    from ramet.ui import inspecting

    inspecting.log(run, json)


@commands.command()
def show(id: Id, run: Run = None, json: Json = False) -> None:
    """Show a candidate's prompt, transcript, patches and samples."""
    from ramet.ui import inspecting

    inspecting.show(id, run, json)


@commands.command()
def frontier(run: Run = None, json: Json = False) -> None:
    """List the candidates that are best at something."""
    from ramet.ui import inspecting

    inspecting.frontier(run, json)


@commands.command()
def diff(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Print a candidate's patch against the baseline."""
    from ramet.ui import results

    results.diff(id, run, json)


@commands.command()
def apply(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Merge a result into your working tree."""
    from ramet.ui import results

    results.apply(id, run, json)


@commands.command()
def branch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name that no branch has yet.")],
    id: IdOrBest = None,
    onto: Annotated[
        str | None, typer.Option(metavar="REF", help="Move the changes to this commit or branch, and prove them there.")
    ] = None,
    without: Without = None,
    resolve: Annotated[
        str | None, typer.Option(metavar="SEAT", help="Have this seat rewrite the changes that no longer fit.")
    ] = None,
    run: Run = None,
    json: Json = False,
) -> None:
    """Write a result to a new branch, one commit for each change."""
    from ramet.ui import branching

    branching.branch(name, branching.RebaseRequest(id, onto, without or (), resolve), run, json)


@commands.command()
def export(
    id: Id,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    run: Run = None,
    json: Json = False,
) -> None:
    """Copy a candidate's files out."""
    from ramet.ui import results

    results.export(id, folder, run, json)
