"""The tools by which the calling agent is a seat. Each public method is a tool."""

from concurrent.futures import Future
from typing import Annotated

from anyio.to_thread import run_sync
from pydantic import Field

from ramet.records.errors import SetupError
from ramet.seats.mcp import Offer
from ramet.ui.mcp import withholding
from ramet.ui.mcp.arguments import TicketId, Wait, until
from ramet.ui.mcp.host import Host, HostedRun
from ramet.views.documents import Document
from ramet.workspace.processes import clock
from ramet.workspace.processes.background import in_background

_HOW = (
    "Follow `prompt`. Edit only under `workspace`, and read nothing of the user's checkout or its .ramet folder. "
    "Use `check` to test your edit: programs that you run yourself may import the checkout's code instead. "
    "Then call `hand_back`."
)
_SEVERAL = " If you make several independent changes, call `hand_in` after each."
_STILL_CHECKING = "A check is still running. Call `check` again for its result."


class SeatTools:
    """The MCP tools for taking a ticket, checking an edit and handing it back."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._checks: dict[str, Future[Document]] = {}
        """By ticket: the check whose result has not been fetched."""

    async def take_ticket(
        self,
        wait: Wait = 30,
        ticket: Annotated[str | None, Field(description="A ticket that you hold, to read it again.")] = None,
    ) -> Document:
        """Take the next piece of work: a `prompt`, and a `workspace` folder in which to carry it out.

        If `ticket` is null in the answer, see `ended`. While that is false, hand back what you hold or call again.
        """
        hosted = self._hosted_run()
        if ticket is not None:
            return _described(hosted.board.find(ticket))
        found = await until(lambda: hosted.board.take() or hosted.ended.is_set(), wait)
        if isinstance(found, Offer):
            return _described(found)
        hosted.raise_if_failed()
        held = [offer.id for offer in hosted.board.held()]
        status = None
        if hosted.run:
            status = await run_sync(lambda: withholding.status_of(self._host.open(hosted.run)))
        return {"ticket": None, "ended": found, "held": held, "status": status}

    async def check(self, ticket: TicketId, wait: Wait = 45) -> Document:
        """Have the workspace, as it stands, screened, checked and measured on train cases. You keep the ticket.

        If `running` is true in the answer, call again to go on waiting for the same check.
        """
        loan = self._hosted_run().board.find(ticket).loan
        if ticket not in self._checks:
            self._checks[ticket] = in_background(loan.check, "ramet-check")
        checking = self._checks[ticket]
        if not await until(checking.done, wait):
            empty: Document = {"metrics": {}, "feedback": "", "cases": {}}
            return {"passed": None, "reason": _STILL_CHECKING, "running": True} | empty
        self._checks.pop(ticket, None)
        return checking.result() | {"running": False}

    def hand_in(
        self, ticket: TicketId, summary: Annotated[str, Field(description="One sentence on this change.")]
    ) -> Document:
        """Save the edits so far as a change of their own, which is measured by itself. You keep the ticket."""
        loan = self._hosted_run().board.find(ticket).loan
        refusal = _STILL_CHECKING if self._is_checking(ticket) else loan.hand_in(summary)
        return {"handed_in": refusal is None, "reason": refusal}

    async def hand_back(
        self, ticket: TicketId, summary: Annotated[str, Field(description="One sentence on what you changed.")]
    ) -> Document:
        """Give the workspace back to be screened and measured. It is then removed.

        If the edit is screened out, a later ticket says why and lets you try again. `log` has the outcomes.
        """
        offer = self._hosted_run().board.hand_back(ticket, summary)
        # The edits are collected only after a running check, which may outlast the client's patience.
        await until(lambda: offer.collected.is_set() or self._is_checking(ticket), float("inf"))
        self._checks.pop(ticket, None)
        return {"handed_back": ticket}

    def _is_checking(self, ticket: str) -> bool:
        checking = self._checks.get(ticket)
        return checking is not None and not checking.done()

    def _hosted_run(self) -> HostedRun:
        hosted = self._host.latest
        if hosted is None or (hosted.run and not hosted.seated):
            raise SetupError(
                "This server has no run in which you are a seat.",
                "Call `start` with as_seat=true, or `resume` for a run that was started so.",
            )
        return hosted


def _described(offer: Offer) -> Document:
    assert offer.deadline is not None
    return {
        "ticket": offer.id,
        "attempt": offer.brief.attempt,
        "workspace": str(offer.loan.root),
        "files": list(offer.files[:200]),
        "seconds_left": round(max(0.0, offer.deadline - clock.now())),
        "prompt": offer.brief.text,
        "how": _HOW + (_SEVERAL if offer.brief.takes_several else ""),
    }
