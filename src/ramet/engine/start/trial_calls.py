"""`ramet doctor --call`: one tiny real call to a seat, which checks that it can edit a file and run a command."""

import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.advice import ask_advisor
from ramet.engine.worker.context import Context
from ramet.engine.worker.seat_workspace import LocalSeatWorkspace
from ramet.records import limits
from ramet.records.seat import Authored, Brief, LaunchesInSandbox, Seat, Usage
from ramet.records.target import Place
from ramet.seats import load_seats
from ramet.seats.advisor import Advisor
from ramet.seats.prices import price
from ramet.workspace.files import read_regular
from ramet.workspace.processes import clock
from ramet.workspace.processes.environment import blank

_MOST_USD = 1.0
_MOST_SECONDS = 300
_AGENT_TOKENS = Usage(cache_read=60_000, cache_write=25_000, output=1000)
"""Four replies, each to a request of about 90 kB, which is the size of Claude Code's first."""
_MODEL_TOKENS = Usage(input=1500, output=500)
_FILE = "ramet_doctor.py"
_CODE = "def answer():\n    total = 40\n    return total + 1\n"
_GOAL = f"Make the function `answer` in {_FILE} return 42."
_QUESTION = "This is a test of the connection. Answer with the one word: ready"


@dataclass(frozen=True)
class Quote:
    """What a seat's trial call is expected to cost, and where it is stopped."""

    seat: str
    billing: str
    tokens: int
    usd: float | None
    most_usd: float | None
    most_seconds: float


@dataclass(frozen=True)
class TrialCall:
    """What a trial call showed. `edited` and `ran_command` are None if the seat was not asked to do that."""

    seat: str
    error: str
    edited: bool | None
    ran_command: bool | None
    usage: Usage
    seconds: float
    reply: str
    ok: bool


def quotes(context: Context) -> list[Quote]:
    """A quote for each seat that calls a model itself, or runs a program that may."""
    found = []
    for config in context.config.seats:
        info = context.seat_info[config.name]
        if not (info.runs_programs or isinstance(context.seats[config.name], Advisor)):
            continue
        tokens = _AGENT_TOKENS if info.runs_programs else _MODEL_TOKENS
        usd = price(info.model, tokens) if info.model and info.priced else None
        most_usd = None
        if info.priced and info.billing != "free":
            most_usd = min(_MOST_USD, config.max_usd or _MOST_USD)
        found.append(Quote(config.name, info.billing, tokens.tokens, usd, most_usd, min(config.timeout, _MOST_SECONDS)))
    return found


def try_seat(context: Context, runner: StepRunner, quote: Quote) -> TrialCall:
    """Call the seat once, with no retry. Its edits are dropped."""
    config = context.config.seat(quote.seat)
    key = f"call-{context.config.seats.index(config)}"
    seat = context.seats[quote.seat]
    if quote.most_usd is not None:
        capped = config.model_copy(update={"max_usd": quote.most_usd})
        seat = load_seats([capped], context.files.top / context.files.baseline.project)[quote.seat]
    began = clock.now()
    edited = None
    ran_command = None
    if isinstance(seat, Advisor) and config.role != "author":
        call = ask_advisor(runner, key, quote.seat, seat, _QUESTION, quote.most_seconds)
        authored = replace(call.authored, summary=call.advice or "")
    else:
        authored, edited, ran_command = _have_it_edit(context, runner, key, seat, quote)
    error = "" if authored.status == "done" else authored.error or authored.status
    secret = context.machine.secrets
    reply = blank(authored.summary, secret)[-500:]
    # A `command` seat may be a script that never reads its brief, and a small model often misses.
    is_general_model = isinstance(seat, Advisor) and context.seat_info[quote.seat].works_on == "anything"
    must_succeed = is_general_model or isinstance(seat, LaunchesInSandbox)
    ok = not error and not (must_succeed and False in (edited, ran_command))
    seconds = clock.now() - began
    return TrialCall(quote.seat, blank(error, secret), edited, ran_command, authored.usage, seconds, reply, ok)


class _OneFileWorkspace(LocalSeatWorkspace):
    """A workspace in which only the trial's own file is editable."""

    def editable(self) -> Sequence[str]:
        return [_FILE]


def _have_it_edit(
    context: Context, runner: StepRunner, key: str, seat: Seat, quote: Quote
) -> tuple[Authored, bool, bool | None]:
    """Set the task in a copy of the project. Returns the call, and whether it edited the file and ran the command."""
    info = context.seat_info[quote.seat]
    baseline = context.files.baseline_as_parent
    with context.machine.seat_pool.lend() as workspace:
        if info.runs_programs:
            runner.set_up(workspace, baseline.tree)
        workspace.reset(baseline.tree, baseline.commit)
        place = _OneFileWorkspace(context, runner, None, baseline, workspace, key, quote.most_seconds)
        place.folder.mkdir(exist_ok=True)
        (place.root / _FILE).write_text(_CODE)
        # The script lies where the self-check does. Its mark comes from running it, and not from reading it.
        number = secrets.randbelow(10**8)
        script = place.scratch / "doctor.sh"
        mark = place.scratch / "doctor.ran"
        script.write_text(f"echo $(({number} * 7)) > {shlex.quote(str(mark))} && echo ran\n")
        text = f"This is a test of your set-up. Read no other file.\n\n{_GOAL}\n"
        if info.runs_programs:
            text += f"\nEdit the file, and run this command:\n\nsh {shlex.quote(str(script))}\n"
        text += "\nEnd with one sentence that says what you did, or what stopped you.\n"
        authored = seat.author(Brief(0, 0, 0, _GOAL, text, place=Place(_FILE, "answer")), place)
        edited = read_regular(place.root / _FILE, limits.MEGABYTE) not in (None, _CODE.encode())
        ran = (read_regular(mark, 100) or b"").strip() == str(number * 7).encode()
    return authored, edited, ran if info.runs_programs else None
