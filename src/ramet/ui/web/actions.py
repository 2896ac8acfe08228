"""The handler of `POST /api/steer`, which performs the actions in `ui/actions.py` for the page."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ramet.engine.finish.rebase.plan import RebaseRequest
from ramet.engine.steering import RunControl
from ramet.journal.home import RunFolder
from ramet.recipes import stages
from ramet.records.errors import SetupError
from ramet.ui.actions import ActionInput, actions_by_name
from ramet.ui.api.launching import Silent
from ramet.workspace.processes.background import in_background

_LEAVE_OUT = "leave-out"
"""It starts a run instead of steering one, so it is not in the table of actions."""
_POLL_SECONDS = 0.05


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: str
    subject: str = ""
    limits: dict[Literal["proposals", "usd", "minutes", "evaluations"], int | float] = {}


def perform(run: RunFolder, content: bytes) -> dict[str, str]:
    """Carry out the action that a request's body names. `said` is the reply, and `run` a new run to show, if any."""
    try:
        body = _Body.model_validate_json(content)
    except ValidationError as error:
        raise SetupError(f"The request cannot be read: {error.errors()[0]['msg']}.", "Reload the page.") from None
    if body.action == _LEAVE_OUT:
        return _leave_out(run, body.subject)
    actions = actions_by_name()
    if body.action not in actions:
        raise SetupError(f"There is no action {body.action!r}.", f"Use one of: {', '.join([*actions, _LEAVE_OUT])}.")
    limits = {str(name): value for name, value in body.limits.items()}
    return {"said": actions[body.action].carry_out(RunControl(run), ActionInput(body.subject, limits))}


def _leave_out(run: RunFolder, subject: str) -> dict[str, str]:
    """Begin `ramet prove --without` in the background, for the changes that `subject` lists with spaces between."""
    ids = subject.split()
    if not ids:
        raise SetupError("No change was named.", "Choose one of the result's changes.")
    observer = Silent()
    work = in_background(lambda: stages.rebase(run, RebaseRequest(without=ids), observer), "rebase")
    while observer.run is None:
        with suppress(TimeoutError):
            work.result(_POLL_SECONDS)  # raises what kept the run from starting
    said = f"Proving the result without {', '.join(ids)}, as run {observer.run}. Keep `ramet ui` going until it ends."
    return {"said": said, "run": observer.run}
