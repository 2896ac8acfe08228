"""Steering a run."""

import typer

from ramet.ui.commands.options import Id, Json, Run, TargetId

commands = typer.Typer()


@commands.command()
def release(id: Id, run: Run = None, json: Json = False) -> None:
    """Let a quarantined candidate be measured."""
    from ramet.ui import running

    running.release(id, run, json)


@commands.command()
def boost(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send most of the next tickets to a target."""
    from ramet.ui import aiming

    aiming.steer("boost", target, run, json)


@commands.command()
def freeze(target: TargetId, run: Run = None, json: Json = False) -> None:
    """Send no more tickets to a target."""
    from ramet.ui import aiming

    aiming.steer("freeze", target, run, json)
