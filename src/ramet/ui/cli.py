"""The `ramet` command's arguments. The work is imported on demand, so that help stays instant."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ramet import __version__

app = typer.Typer(
    help="Improve a git repository against a measurement, and prove the gain.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document; progress goes to stderr.")]
Run = Annotated[str | None, typer.Option("--run", metavar="ID", help="The run to use, instead of the latest.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Instead of ramet.toml.")]
Proposals = Annotated[int | None, typer.Option(min=0, metavar="N", help="The run's limit on proposals.")]
Usd = Annotated[float | None, typer.Option(metavar="X", help="The run's limit in dollars.")]
Minutes = Annotated[float | None, typer.Option(metavar="X", help="The run's time limit, proof included.")]
Evaluations = Annotated[int | None, typer.Option(min=1, metavar="N", help="The run's limit on evaluations.")]
Workers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Proposals in progress at one time.")]
Trace = Annotated[Path | None, typer.Option(envvar="RAMET_TRACE", metavar="PATH", help="Append a timing trace.")]
Goal = Annotated[str | None, typer.Option(metavar="TEXT", help="What to improve.")]
Time = Annotated[str | None, typer.Option(metavar="COMMAND", help="A command to make faster.")]
Check = Annotated[str | None, typer.Option(metavar="COMMAND", help="A command that every change must pass.")]
Edit = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Paths that may change. Repeatable.")]
Seat = Annotated[list[str] | None, typer.Option(metavar="KIND[:MODEL]", help="Who writes changes. Repeatable.")]
Parent = Annotated[
    list[str] | None, typer.Option(metavar="REF", help="A commit, branch or RUN:ID to start from too. Repeatable.")
]
TargetId = Annotated[str, typer.Argument(metavar="TARGET", help="A target, as `ramet status` lists them.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="A candidate, as `ramet log` lists them.")]
IdOrBest = Annotated[str | None, typer.Argument(metavar="[ID]", help="A candidate; by default the run's best.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ramet {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path("ramet-demo"),
    proposals: Proposals = None,
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Create a small slow project and speed it up, with no API key."""
    from ramet.ui import running

    running.demo(folder, _limits(proposals), trace, json)


@app.command()
def doctor(
    config: ConfigFile = None,
    goal: Goal = None,
    time: Time = None,
    check: Check = None,
    edit: Edit = None,
    seat: Seat = None,
    json: Json = False,
) -> None:
    """Check the set-up and measure its noise, without calling a seat."""
    from ramet.ui import running

    running.doctor(config, _task(goal, time, check, edit, seat), json)


@app.command()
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
    trace: Trace = None,
    json: Json = False,
) -> None:
    """Start a run, from ramet.toml or from flags alone."""
    from ramet.ui import running

    overrides = _task(goal, time, check, edit, seat) | _limits(proposals, usd, minutes, evaluations, workers)
    running.start(Path.cwd(), config, overrides | ({"search.parents": parent} if parent else {}), trace, json)


@app.command()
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
    """Go on with a run, or extend a finished one with a larger budget."""
    from ramet.ui import running

    running.resume(run, config, _limits(proposals, usd, minutes, evaluations, workers), trace, json)


@app.command()
def status(run: Run = None, json: Json = False) -> None:
    """Show a run's progress or result."""
    from ramet.ui import inspecting

    inspecting.status(run, json)


@app.command()
def log(run: Run = None, json: Json = False) -> None:
    """List a run's candidates."""
    from ramet.ui import inspecting

    inspecting.log(run, json)


@app.command()
def show(id: Id, run: Run = None, json: Json = False) -> None:
    """Show a candidate's prompt, transcript, patches and samples."""
    from ramet.ui import inspecting

    inspecting.show(id, run, json)


@app.command()
def frontier(run: Run = None, json: Json = False) -> None:
    """List the candidates that are best at something."""
    from ramet.ui import inspecting

    inspecting.frontier(run, json)


@app.command()
def diff(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Print a candidate's patch against the baseline."""
    from ramet.ui import handover

    handover.diff(id, run, json)


@app.command()
def apply(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Merge a result into your working tree."""
    from ramet.ui import handover

    handover.apply(id, run, json)


@app.command()
def export(
    id: Id,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    run: Run = None,
    json: Json = False,
) -> None:
    """Copy a candidate's files out."""
    from ramet.ui import handover

    handover.export(id, folder, run, json)


@app.command()
def prove(id: Id, run: Run = None, trace: Trace = None, json: Json = False) -> None:
    """Trim, prove and deliver another member of the frontier."""
    from ramet.ui import running

    running.prove(id, run, trace, json)


@app.command()
def release(id: Id, run: Run = None, json: Json = False) -> None:
    """Let a quarantined candidate be measured."""
    from ramet.ui import running

    running.release(id, run, json)


@app.command()
def targets(
    config: ConfigFile = None,
    ask: Annotated[str | None, typer.Option(metavar="SEAT", help="Ask this seat instead of profiling.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Add them to ramet.toml.")] = False,
    json: Json = False,
) -> None:
    """Propose the functions to aim at."""
    from ramet.ui import aiming

    aiming.propose(config, {}, ask, write, json)


@app.command()
def boost(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send most of the next tickets to a target."""
    from ramet.ui import aiming

    aiming.steer("boost", target, run, json)


@app.command()
def freeze(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send no more tickets to a target."""
    from ramet.ui import aiming

    aiming.steer("freeze", target, run, json)


@app.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Also remove the runs and the memory.")] = False,
    json: Json = False,
) -> None:
    """Remove workspaces. Result branches always stay."""
    from ramet.ui import running

    running.clean(everything, json)


def _limits(*values: float | None) -> dict[str, Any]:
    keys = ("budget.proposals", "budget.usd", "budget.minutes", "budget.evaluations", "search.workers")
    return {key: value for key, value in zip(keys, values, strict=False) if value is not None}


def _task(
    goal: str | None, time: str | None, check: str | None, edit: list[str] | None, seats: list[str] | None
) -> dict[str, Any]:
    overrides: dict[str, Any] = {"goal": goal, "evaluator.check": check, "scope.edit": edit or None}
    if time is not None:
        overrides |= {"evaluator.command": time, "evaluator.format": "time"}
    if seats:
        overrides["seats"] = [_seat(text) for text in seats]
    return {key: value for key, value in overrides.items() if value is not None}


def _seat(text: str) -> dict[str, str]:
    kind, _, detail = text.partition(":")
    if kind in ("command", "acp"):
        return {"kind": kind, "command": detail} if detail else {"kind": kind}
    return {"kind": kind, "name": text, "model": detail} if detail else {"kind": kind}


def main() -> None:
    try:
        app(prog_name="ramet")
    except Exception as error:
        from ramet.ui.output import report_failure

        sys.exit(report_failure(error, as_json="--json" in sys.argv))
