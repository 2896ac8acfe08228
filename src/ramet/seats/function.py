"""A Python function as a seat: passed to the API, named by its import path, or registered as an entry point."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ramet.config.seat import SeatConfig
from ramet.config.table import Table, suggest, validate
from ramet.records.errors import Cancelled, SetupError
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage
from ramet.records.task import Task
from ramet.seats.kind import hosted_kind
from ramet.seats.loan import Loan
from ramet.workspace.processes import clock
from ramet.workspace.processes.background import in_background

_POLL_SECONDS = 0.1


class _Reply(Table):
    summary: str = ""
    ideas: list[str] = Field(default_factory=list)
    cost_usd: Annotated[float, Field(ge=0)] | None = None
    retry_after: Annotated[float, Field(ge=0)] | None = None


class FunctionSeat:
    """Calls a Python function with a `ramet.Task`, on a thread of Ramet's own process."""

    def __init__(self, config: SeatConfig, function: Callable[..., object]) -> None:
        self._function = function
        self._settings = config.model_extra or {}
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise SetupError(
                f"{config.where} is not a plain function.",
                "Give a function that takes a ramet.Task. Call an async one from it with asyncio.run().",
            )
        try:
            signature = inspect.signature(function)
            signature.bind(None, **self._settings)
        except ValueError:  # a compiled function may have no signature to check
            return
        except TypeError as error:
            known = [*list(signature.parameters)[1:], *SeatConfig.model_fields]
            unknown = [key for key in self._settings if key not in known]
            fix = "It must take a ramet.Task, and the seat's own keys as keyword arguments."
            raise SetupError(
                f"{config.where} cannot be called: {error}.", suggest(unknown[0], known) if unknown else fix
            ) from None

    def launch(self) -> SeatInfo:
        return SeatInfo(uncontained=True)

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        deadline = clock.now() + workspace.timeout
        loan = Loan(workspace)
        task = Task(
            root=loan.root,
            files=tuple(workspace.editable()),
            goal=brief.goal,
            prompt=brief.text,
            ticket=brief.ticket,
            attempt=brief.attempt,
            seed=brief.seed,
            cancel=loan.over,
            check=loan.check,
            direction=brief.teamwork.as_data(),
            hand_in=loan.hand_in,
        )
        call = in_background(lambda: self._function(task, **self._settings), f"seat-{task.ticket}")
        while not wait([call], _POLL_SECONDS).done:
            if workspace.cancel.is_set():
                loan.end(still_at_work=True)
                raise Cancelled
            if clock.now() > deadline:
                loan.end(still_at_work=True)
                return Authored("failed", error=f"the function timed out after {workspace.timeout:.0f} s")
        loan.end(still_at_work=False)
        if (error := call.exception()) is not None:
            trace = "".join(traceback.format_exception(error))
            (workspace.folder / "transcript.txt").write_text(trace, errors="replace")
            return Authored("failed", error=f"the function raised {type(error).__name__}: {error}")
        return _authored(call.result())

    def salvage(self, folder: Path) -> Usage | None:
        return None


def _authored(returned: object) -> Authored:
    if not isinstance(returned, Mapping):
        return Authored(summary=returned if isinstance(returned, str) else "")
    try:
        reply = validate(_Reply, dict(returned), "the function's reply")
    except SetupError as error:
        return Authored("failed", error=f"{error.cause} {error.fix}")
    usage = Usage(usd=reply.cost_usd)
    if reply.retry_after is not None:
        return Authored("limited", error="the function asked for a pause", usage=usage, retry_after=reply.retry_after)
    return Authored(summary=reply.summary, usage=usage, ideas=tuple(reply.ideas))


KIND = hosted_kind("Call ramet.run() or ramet.resume() from Python, and pass that function in `seats`.")
