"""The `ramet ui`, `ramet report` and `ramet trace` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ramet.ui.commands.options import Json, Run

commands = typer.Typer()


@commands.command()
def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 picks a free one.")] = 0,
    run: Run = None,
    json: Json = False,
) -> None:
    """Watch and steer a run in your browser."""
    from ramet.ui.inspecting import find_run
    from ramet.ui.web import server

    server.serve(*find_run(run), port, json)


@commands.command()
def report(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The file; a .md name means Markdown.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write Markdown, for a pull request.")] = False,
    run: Run = None,
    json: Json = False,
) -> None:
    """Write a run's report as one HTML file."""
    from ramet.ui.inspecting import find_run
    from ramet.ui.web import report

    report.write(*find_run(run), out, markdown, json)


@commands.command()
def trace(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file written by --trace.")],
    perfetto: Annotated[Path | None, typer.Option(metavar="FILE", help="Also export it for Perfetto.")] = None,
    json: Json = False,
) -> None:
    """Show where a run's time went."""
    from ramet.ui import timing

    timing.explain(path, perfetto, json)
