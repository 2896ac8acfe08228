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
    """Show a run's progress, result and cost.

    With --json, `changes` lists each change as kept, undecided or dropped. Its `effect` is the search's unproven
    estimate of its gain in the first objective. With exact scores, it is the gain over its parent. It is null if the
    change was never measured on the cases that select; `effects_note` names those cases and the command.

    `ideas` lists what seats suggested and did not try, each with its `text` and the proposal that it is `from`.
    `behaviour` says what was compared with the baseline, and what was not.

    In `proof`, `pairs` were run, of at most `most_pairs`. `stopped_early` is null, success, futility or no-noise.
    `requested` is true after `ramet prove`. `check` counts the repeats of your check and their failures, on both
    versions. `held_out` has the verdict on each change that was measured alone. `benchmarks` and `slower` say how
    each benchmark of a suite changed. `changes_removed` and `hunks_removed` say what the trim dropped, and `hunks`
    what stayed. The hunks' shares of the gain are measured only if proof.trim is "hunks".
    """
    from ramet.ui import status

    status.show(run, json)


@commands.command()
def log(run: Run = None, json: Json = False) -> None:
    """List a run's candidates and their outcomes.

    With --json, each of the `candidates` has id, label, ticket, parents, seat, operator, target, outcome, reason,
    metrics, stack, direction and call. `stack` lists the changes that it combines. Changes from one call to a seat
    are c4, c4.2 and so on, and their `call` is c4. With noisy scores, `metrics` are the search's estimates.

    The outcome failed-internal counts against no seat. Its traceback is in error.txt in the candidate's job folder,
    and `ramet resume` tries the candidate again without repeating a finished call. A run exits with 1 after three of
    them with no candidate measured in between, or if it ends with one and has found no gain.
    """
    from ramet.ui import inspecting

    inspecting.log(run, json)


@commands.command()
def show(id: Id, run: Run = None, json: Json = False) -> None:
    """Show a candidate's prompt, transcript, patches and scores."""
    from ramet.ui import inspecting

    inspecting.show(id, run, json)


@commands.command()
def frontier(run: Run = None, json: Json = False) -> None:
    """List the best candidates for each case or objective."""
    from ramet.ui import inspecting

    inspecting.frontier(run, json)


@commands.command()
def diff(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Print a candidate's patch against the baseline."""
    from ramet.ui import results

    results.diff(id, run, json)


@commands.command()
def apply(id: IdOrBest = None, run: Run = None, json: Json = False) -> None:
    """Merge a result into your working tree.

    It is a three-way merge that follows renames, and it changes every file or none.
    """
    from ramet.ui import results

    results.apply(id, run, json)


@commands.command()
def branch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new branch's name.")],
    id: IdOrBest = None,
    onto: Annotated[
        str | None, typer.Option(metavar="REF", help="Move the changes here, and prove them again.")
    ] = None,
    without: Without = None,
    resolve: Annotated[
        str | None, typer.Option(metavar="SEAT", help="Have this seat rewrite changes that no longer fit.")
    ] = None,
    run: Run = None,
    json: Json = False,
) -> None:
    """Make a branch with one commit per change."""
    from ramet.ui import branching

    branching.branch(name, branching.RebaseRequest(id, onto, without or (), resolve), run, json)


@commands.command()
def export(
    id: Id,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    run: Run = None,
    json: Json = False,
) -> None:
    """Copy a candidate's files to a folder."""
    from ramet.ui import results

    results.export(id, folder, run, json)
