"""The commands that prepare, start, resume and clean up runs."""

from pathlib import Path
from typing import Annotated

import typer

from ramet.ui.commands.options import (
    Check,
    ConfigFile,
    Edit,
    Evaluations,
    Goal,
    IdOrBest,
    Json,
    Minutes,
    Parent,
    Proposals,
    Run,
    Seat,
    Time,
    Trace,
    Usd,
    Without,
    Workers,
    limits,
    task,
)

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path("ramet-demo"),
    proposals: Proposals = None,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Create a small slow project and speed it up, with no API key."""
    from ramet.ui import running

    running.demo(folder, limits(proposals), trace, json)


@commands.command()
def doctor(
    config: ConfigFile = None,
    goal: Goal = None,
    time: Time = None,
    check: Check = None,
    edit: Edit = None,
    seat: Seat = None,
    call: Annotated[
        bool,
        typer.Option("--call", help="Also make one tiny paid call to each seat, to edit a file and run a command."),
    ] = False,
    json: Json = False,
) -> None:
    """Check the set-up and its noise. Only --call calls a seat."""
    from ramet.ui import running

    running.doctor(config, task(goal, time, check, edit, seat), json, call=call)


@commands.command()
def targets(
    config: ConfigFile = None,
    ask: Annotated[str | None, typer.Option(metavar="SEAT", help="Ask this seat instead of profiling.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Add them to ramet.toml.")] = False,
    json: Json = False,
) -> None:
    """Propose the functions to aim at."""
    from ramet.ui import targets

    targets.propose(config, ask, write, json)


@commands.command()
def dimensions(
    ask: Annotated[str, typer.Option(metavar="SEAT", help="The seat that proposes them.")],
    config: ConfigFile = None,
    write: Annotated[bool, typer.Option("--write", help="Approve them: add them to ramet.toml.")] = False,
    json: Json = False,
) -> None:
    """Have a seat divide the goal into testable parts."""
    from ramet.ui import dimensions

    dimensions.propose(config, ask, write, json)


@commands.command()
def run(
    config: ConfigFile = None,
    goal: Goal = None,
    time: Time = None,
    check: Check = None,
    edit: Edit = None,
    seat: Seat = None,
    parent: Parent = None,
    proposals: Proposals = None,
    usd: Usd = None,
    minutes: Minutes = None,
    evaluations: Evaluations = None,
    workers: Workers = None,
    no_proof: Annotated[bool, typer.Option("--no-proof", help="Only search; `ramet prove` proves later.")] = False,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Start a run, from ramet.toml or from flags alone."""
    from ramet.ui import running

    overrides = task(goal, time, check, edit, seat) | limits(proposals, usd, minutes, evaluations, workers)
    if parent:
        overrides["search.parents"] = parent
    running.start(Path.cwd(), config, overrides, trace, json, no_proof=no_proof)


@commands.command()
def resume(
    run: Run = None,
    config: ConfigFile = None,
    proposals: Proposals = None,
    usd: Usd = None,
    minutes: Minutes = None,
    evaluations: Evaluations = None,
    workers: Workers = None,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Go on with a run, or extend one with a larger budget."""
    from ramet.ui import running

    running.resume(run, config, limits(proposals, usd, minutes, evaluations, workers), trace, json)


@commands.command()
def prove(
    id: IdOrBest = None, without: Without = None, run: Run = None, trace: Trace = None, json: Json = False
) -> None:
    """Trim, prove and deliver the leader, or any other measured candidate."""
    from ramet.ui import running

    running.prove(id, without or (), run, trace, json)


@commands.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Also remove the runs and the memory.")] = False,
    json: Json = False,
) -> None:
    """Remove workspaces. Result branches always stay."""
    from ramet.ui import running

    running.clean(everything, json)
