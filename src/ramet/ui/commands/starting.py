"""The `ramet init` and `ramet schema` commands."""

from typing import Annotated

import typer

from ramet.ui.commands.options import Edit, Goal, Json, Seat, Time

commands = typer.Typer()


@commands.command()
def init(
    goal: Goal = None,
    time: Time = None,
    hold_out: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Second command, timed only in the proof.")
    ] = None,
    evaluator: Annotated[str | None, typer.Option(metavar="COMMAND", help="Command that reports a score.")] = None,
    format: Annotated[str | None, typer.Option(metavar="NAME", help="How --evaluator reports its score.")] = None,
    objective: Annotated[
        list[str] | None, typer.Option(metavar="NAME:min|max", help="A number to improve. Repeatable.")
    ] = None,
    cases: Annotated[str | None, typer.Option(metavar="FILE", help="JSON, CSV or Parquet, one case per row.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Have the seat write the evaluator.")] = False,
    check: Annotated[
        str | None, typer.Option(metavar="COMMAND", help='Command that changes must pass; "" for none.')
    ] = None,
    build: Annotated[str | None, typer.Option(metavar="COMMAND", help='Build command; "" for none.')] = None,
    edit: Edit = None,
    seat: Seat = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The model server's address.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask no questions.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing ramet.toml.")] = False,
    json: Json = False,
) -> None:
    """Write and check ramet.toml."""
    from ramet.ui import init
    from ramet.ui.interview import Answers

    answers = Answers(
        goal, time, hold_out, evaluator, format, objective, draft, check, build, edit, seat, base_url, cases
    )
    init.init(answers, ask=not yes, force=force, as_json=json)


@commands.command()
def schema() -> None:
    """Print the JSON Schema of ramet.toml."""
    import json

    from ramet.setup.schema import config_schema

    print(json.dumps(config_schema(), indent=2))
