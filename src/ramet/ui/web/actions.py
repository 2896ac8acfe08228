"""The handler of `POST /api/steer`, which performs the actions in `ui/actions.py` for the page."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ramet.engine.finish.rebase.plan import RebaseRequest
from ramet.engine.start.new_run import Invocation
from ramet.engine.steering import RunControl
from ramet.journal.home import RunFolder
from ramet.recipes import stages
from ramet.records.errors import SetupError
from ramet.ui.actions import ActionInput, actions_by_name
from ramet.ui.api.launching import Silent
from ramet.workspace.processes.background import in_background

_KEEP_SERVING = "Keep this page's server going until the proof ends."
_POLL_SECONDS = 0.05


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: str
    subject: str = ""
    limits: dict[Literal["proposals", "usd", "minutes", "evaluations"], int | float | None] = {}
    """A null removes the limit."""


def perform(run: RunFolder, content: bytes) -> dict[str, str]:
    """Carry out the action that a request's body names. `said` is the reply, and `run` a new run to show, if any."""
    try:
        body = _Body.model_validate_json(content)
    except ValidationError as error:
        raise SetupError(f"The request cannot be read: {error.errors()[0]['msg']}.", "Reload the page.") from None
    if body.action in _PROOFS:
        return _PROOFS[body.action](run, body.subject)
    actions = actions_by_name()
    if body.action not in actions:
        raise SetupError(f"There is no action {body.action!r}.", f"Use one of: {', '.join([*actions, *_PROOFS])}.")
    limits = {str(name): math.inf if value is None else value for name, value in body.limits.items()}
    return {"said": actions[body.action].carry_out(RunControl(run), ActionInput(body.subject, limits))}


def _leave_out(run: RunFolder, subject: str) -> dict[str, str]:
    """Begin `ramet prove --without`, for the changes that `subject` lists with spaces between."""
    ids = subject.split()
    if not ids:
        raise SetupError("No change was named.", "Choose one of the result's changes.")
    new = _launch(lambda observer: stages.rebase(run, RebaseRequest(without=ids), observer))
    return {"said": f"Proving the result without {', '.join(ids)}, as run {new}. {_KEEP_SERVING}", "run": new}


def _prove(run: RunFolder, id: str) -> dict[str, str]:
    """Begin `ramet prove ID`."""
    _launch(lambda observer: stages.prove(Invocation(run.top, run=run.id), observer, id))
    return {"said": f"Proving {id}. {_KEEP_SERVING}"}


def _launch(begin: Callable[[Silent], object]) -> str:
    """Start work on a run in the background, and return the run's id once it is under way."""
    observer = Silent()
    work = in_background(lambda: begin(observer), "proof")
    while observer.run is None:
        with suppress(TimeoutError):
            work.result(_POLL_SECONDS)  # raises what kept the run from starting
    return observer.run


_PROOFS = {"leave-out": _leave_out, "prove": _prove}
"""These launch a run instead of steering one, so they are not in the table of actions."""
