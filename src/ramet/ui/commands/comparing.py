"""The command that measures two versions against each other."""

from enum import StrEnum
from typing import Annotated

import typer

from ramet.ui.commands.options import ConfigFile, Json, task

commands = typer.Typer()


class Verdict(StrEnum):
    better = "better"
    worse = "worse"
    same = "same"
    undecided = "undecided"


@commands.command()
def compare(
    base: Annotated[str, typer.Argument(metavar="BASE", help="The old commit, branch or tag.")],
    head: Annotated[
        str | None, typer.Argument(metavar="[HEAD]", help="The new one. Default: your working tree.")
    ] = None,
    config: ConfigFile = None,
    time: Annotated[str | None, typer.Option(metavar="COMMAND", help="Command to time.")] = None,
    measure: Annotated[
        str | None, typer.Option(metavar="METER", help="Measure wall, cpu, instructions or memory.")
    ] = None,
    build: Annotated[str | None, typer.Option(metavar="COMMAND", help="Command that builds each version.")] = None,
    check: Annotated[str | None, typer.Option(metavar="COMMAND", help="Command that each version must pass.")] = None,
    tolerance: Annotated[str, typer.Option(metavar="N%", help="Smaller differences count as none.")] = "2%",
    pairs: Annotated[
        int | None, typer.Option(min=7, metavar="N", help="Most pairs of runs. Default: proof.pairs, or 300.")
    ] = None,
    minutes: Annotated[float, typer.Option(metavar="X", help="Time limit for the pairs.")] = 5,
    fail_on: Annotated[
        list[Verdict] | None,
        typer.Option(metavar="VERDICT", help="Exit with 4 if better, worse, same or undecided. Repeatable."),
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    json: Json = False,
) -> None:
    """Measure whether one version beats another."""
    from ramet.ui import compare

    overrides = task(None, time, check, None, None)
    if measure is not None:
        overrides["evaluator.measure"] = measure
    if build is not None:
        overrides["evaluator.build"] = build
    limits = compare.parse_limits(tolerance, pairs, minutes)
    compare.compare(base, head, config, overrides, limits, fail_on or (), as_markdown=markdown, as_json=json)
