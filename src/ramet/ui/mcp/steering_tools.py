"""The tools that steer a run, whichever process is in charge of it: one for each action in `ui/actions.py`."""

from collections.abc import Callable
from inspect import Signature
from typing import Annotated, Any

from pydantic import Field

from ramet.engine.steering import RunControl
from ramet.journal.home import Home, RunFolder
from ramet.records.errors import SetupError
from ramet.ui.actions import ACTIONS, Action, parameter, read_arguments
from ramet.ui.mcp.arguments import Evaluations, Minutes, Proposals, RunId, Usd
from ramet.ui.mcp.host import Host, has_caller_seat
from ramet.views.documents import Document
from ramet.views.lookup import find_candidate

_LIMITS = {"proposals": Proposals, "usd": Usd, "minutes": Minutes, "evaluations": Evaluations}


def steering_tools(host: Host) -> list[Callable[..., Document]]:
    """A function for each action, with the name, docstring and signature that its tool is to have."""
    return [_tool(host, action) for action in ACTIONS]


def _tool(host: Host, action: Action) -> Callable[..., Document]:
    def tool(run: str | None, **arguments: Any) -> Document:
        found = host.open(run)
        folder = Home(found.repository).find(found.id)
        chosen, request = read_arguments(action, arguments)
        if chosen.name == "release":
            _refuse_release_by_seat(folder, request.subject)
        control = RunControl(folder)
        chosen.perform(control, request)
        return {"run": folder.id, "live": control.is_live()}

    tool.__name__ = action.tool_name or action.name
    tool.__doc__ = action.tool_help or action.help
    tool.__signature__ = _signature(action)  # type: ignore[attr-defined]
    return tool


def _signature(action: Action) -> Signature:
    parameters = []
    if subject := action.subject:
        field = Field(description=subject.tool_help or subject.help)
        parameters.append(parameter(subject.name, Annotated[str, field]))
    if variant := action.variant:
        parameters.append(parameter(variant.flag, Annotated[bool, Field(description=variant.tool_help)], False))
    if action.takes_limits:
        parameters += [parameter(name, annotation, None) for name, annotation in _LIMITS.items()]
    return Signature([*parameters, parameter("run", RunId, None)], return_annotation=Document)


def _refuse_release_by_seat(run: RunFolder, id: str) -> None:
    """Raise SetupError if the caller is a seat of the run, since a seat must not lift a quarantine."""
    state = run.state()
    candidate = find_candidate(state, id)
    if has_caller_seat(state) and state.is_releasable(candidate.id):
        raise SetupError(
            "You are a seat of this run, so you cannot release its candidates.",
            f"Ask the user to read `ramet diff {candidate.id}` and run `ramet release {candidate.id}`.",
        )
