"""Steering a run."""

from typing import Annotated, Any

import typer

from ramet.ui.commands.options import Evaluations, Id, Json, Minutes, Proposals, Run, TargetId, Usd

commands = typer.Typer()


def _steer(run: str | None, json: bool, action: str, said: str, function: str, *arguments: Any) -> None:
    from ramet.engine import steering
    from ramet.ui.steering import steer

    steer(run, json, action, lambda folder: getattr(steering, function)(folder, *arguments), said)


@commands.command()
def hint(text: Annotated[str, typer.Argument(metavar="TEXT")], run: Run = None, json: Json = False) -> None:
    """Add your advice to the next briefs."""
    _steer(run, json, "hint", "The next briefs will have it.", "hint", text)


@commands.command()
def pause(run: Run = None, json: Json = False) -> None:
    """Start no more work, until `ramet resume`."""
    _steer(run, json, "pause", "The work in progress will finish. Go on with `ramet resume`.", "pause")


@commands.command()
def stop(
    prove: Annotated[bool, typer.Option("--prove", help="Then trim, prove and deliver the leader.")] = False,
    run: Run = None,
    json: Json = False,
) -> None:
    """End the search once the work in progress is done."""
    _steer(run, json, "stop", "The search will end when the work in progress has.", "stop", prove)


@commands.command()
def veto(id: Id, run: Run = None, json: Json = False) -> None:
    """Rule out a candidate and all that build on it."""
    _steer(run, json, "veto", f"Vetoed {id} and all that hold its change.", "veto", id)


@commands.command()
def release(id: Id, run: Run = None, json: Json = False) -> None:
    """Let a quarantined candidate be measured."""
    _steer(run, json, "release", f"Released {id} to be measured.", "release", id)


@commands.command()
def boost(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send most of the next tickets to a target."""
    _steer(run, json, "boost", f"{target} gets most of the next tickets.", "aim", "boost", target)


@commands.command()
def freeze(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send no more tickets to a target."""
    _steer(run, json, "freeze", f"{target} gets no more tickets, until you boost it.", "aim", "freeze", target)


@commands.command("continue")
def continue_from(id: Id, run: Run = None, json: Json = False) -> None:
    """Have the next proposals build on a candidate."""
    _steer(run, json, "continue", f"The next proposals build on {id}.", "continue_from", id)


@commands.command()
def submit(
    ref: Annotated[str, typer.Argument(metavar="REF", help="A branch or commit.")], run: Run = None, json: Json = False
) -> None:
    """Enter your own change as a candidate."""
    _steer(run, json, "submit", f"{ref} will be screened and measured.", "submit", ref)


@commands.command()
def budget(
    proposals: Proposals = None,
    usd: Usd = None,
    minutes: Minutes = None,
    evaluations: Evaluations = None,
    run: Run = None,
    json: Json = False,
) -> None:
    """Change a run's limits."""
    limits = {"proposals": proposals, "usd": usd, "minutes": minutes, "evaluations": evaluations}
    _steer(run, json, "budget", "The budget is changed.", "rebudget", limits)
