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
    minutes: Minutes = None,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Speed up a sample project, with no API key."""
    from ramet.ui import running

    running.demo(folder, limits(proposals, None, minutes), trace, json)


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
        typer.Option("--call", help="Make one small paid call to each seat."),
    ] = False,
    json: Json = False,
) -> None:
    """Check the set-up, and how much measurements vary.

    No seat is called without --call. The next run reuses these measurements.

    With --json it gives baseline, deterministic, guide, warnings, profile and more. `profile` is null, or has the
    `profilers` used, the `hotspots`, any `advice`, and whether the profiled run was `cut_short`.
    """
    from ramet.ui import running

    running.doctor(config, task(goal, time, check, edit, seat), json, call=call)


@commands.command()
def targets(
    config: ConfigFile = None,
    ask: Annotated[str | None, typer.Option(metavar="SEAT", help="Ask this seat instead of profiling.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Add them to ramet.toml.")] = False,
    json: Json = False,
) -> None:
    """Suggest functions to aim proposals at."""
    from ramet.ui import targets

    targets.propose(config, ask, write, json)


@commands.command()
def dimensions(
    ask: Annotated[str, typer.Option(metavar="SEAT", help="The seat to ask.")],
    config: ConfigFile = None,
    write: Annotated[bool, typer.Option("--write", help="Add them to ramet.toml.")] = False,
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
    no_proof: Annotated[bool, typer.Option("--no-proof", help="Leave the proof for `ramet prove`.")] = False,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Search for improvements, and prove the best. Flags override ramet.toml.

    With --goal, --time, --edit and --seat, no ramet.toml is needed.
    """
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
    """Continue a run, or extend a finished one. Limits count the whole run.

    It reads ramet.toml again. Seats, budget, workers, executor, targets and time limits may have changed. A change
    to what is measured is refused, because scores would no longer compare. That covers the evaluator, objectives,
    cases, scope, dimensions and behaviour, and the search's order, seed, parents and smoke test.

    If a seat was removed or renamed, its finished edits are still measured, and its other proposals go back to the
    budget.
    """
    from ramet.ui import running

    running.resume(run, config, limits(proposals, usd, minutes, evaluations, workers), trace, json)


@commands.command()
def prove(
    id: IdOrBest = None, without: Without = None, run: Run = None, trace: Trace = None, json: Json = False
) -> None:
    """Prove a candidate's gain, and write the result branch."""
    from ramet.ui import running

    running.prove(id, without or (), run, trace, json)


@commands.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Also remove all runs and their memory.")] = False,
    json: Json = False,
) -> None:
    """Remove workspaces. Result branches always stay."""
    from ramet.ui import running

    running.clean(everything, json)
