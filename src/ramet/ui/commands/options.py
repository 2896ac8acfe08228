"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, with progress on stderr.")]
Run = Annotated[str | None, typer.Option("--run", metavar="ID", help="Which run. Default: the latest.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Read this instead of ramet.toml.")]
Proposals = Annotated[int | None, typer.Option(min=0, metavar="N", help="Most times to ask seats for a change.")]
Usd = Annotated[float | None, typer.Option(metavar="X", help="Most dollars to spend.")]
Minutes = Annotated[float | None, typer.Option(metavar="X", help="Most minutes, including the proof.")]
Evaluations = Annotated[int | None, typer.Option(min=1, metavar="N", help="Most runs of the evaluator.")]
Workers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Proposals in progress at once.")]
Trace = Annotated[
    Path | None, typer.Option(envvar="RAMET_TRACE", metavar="PATH", help="Record timings here, for `ramet trace`.")
]
Goal = Annotated[str | None, typer.Option(metavar="TEXT", help="What to improve.")]
Time = Annotated[str | None, typer.Option(metavar="COMMAND", help="Command to make faster.")]
Check = Annotated[str | None, typer.Option(metavar="COMMAND", help="Command that every change must pass.")]
Edit = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Paths that may change. Repeatable.")]
Seat = Annotated[
    list[str] | None,
    typer.Option(metavar="KIND[:MODEL]", help="Who writes changes. Also command:SHELL or MODULE:FUNCTION. Repeatable."),
]
Parent = Annotated[
    list[str] | None, typer.Option(metavar="REF", help="Also start from this commit or RUN:ID. Repeatable.")
]
Without = Annotated[
    list[str] | None,
    typer.Option(metavar="CHANGE", help="Prove again without this change. Repeatable."),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="A candidate from `ramet log`.")]
IdOrBest = Annotated[str | None, typer.Argument(metavar="[ID]", help="A candidate. Default: the best.")]


def limits(*values: float | None) -> dict[str, Any]:
    keys = ("budget.proposals", "budget.usd", "budget.minutes", "budget.evaluations", "search.workers")
    return {key: value for key, value in zip(keys, values, strict=False) if value is not None}


def task(
    goal: str | None, time: str | None, check: str | None, edit: list[str] | None, seats: list[str] | None
) -> dict[str, Any]:
    overrides: dict[str, Any] = {"goal": goal, "evaluator.check": check, "scope.edit": edit or None}
    if time is not None:
        overrides |= {"evaluator.command": time, "evaluator.format": "time"}
    if seats:
        overrides["seats"] = [seat_table(text) for text in seats]
    return {key: value for key, value in overrides.items() if value is not None}


def seat_table(text: str) -> dict[str, str]:
    """Parse a `--seat` value (KIND, KIND:MODEL, command:SHELL or MODULE:FUNCTION) into a config table."""
    from ramet.seats import is_kind, seat_kind

    kind, _, detail = text.partition(":")
    if not detail:
        return {"kind": kind}
    if seat_kind(kind).accepts("command"):
        return {"kind": kind, "command": detail}
    if not is_kind(kind) and all(part.isidentifier() for part in f"{kind}.{detail}".split(".")):
        return {"kind": text}
    return {"kind": kind, "name": text, "model": detail}
