"""Asking any seat a question about the project, outside a ticket."""

from dataclasses import replace

from ramet.config.seat import SeatConfig
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.advice import ask_advisor
from ramet.engine.worker.context import Context
from ramet.engine.worker.seat_workspace import LocalSeatWorkspace
from ramet.records import limits
from ramet.records.candidate import Candidate
from ramet.records.errors import RunStopped, SetupError
from ramet.records.seat import Brief, Seat, SeatInfo
from ramet.records.steps import Call
from ramet.seats.advisor import Advisor
from ramet.workspace.files import read_regular
from ramet.workspace.processes.environment import blank

_ANSWER_FILE = "ramet-answer.json"
_HOW_TO_ANSWER = f"\nThe project is in this folder. Write your answer to the file {_ANSWER_FILE} in it.\n"


def ask(context: Context, runner: StepRunner, key: str, name: str, question: str) -> str:
    """Return the answer of the seat `name`. An agent may read the baseline's files, and its edits are dropped."""
    config = context.config.seat(name)
    require_answers(config, context.seats[name], context.seat_info[name])
    answered = put_question(context, runner, key, name, question, context.files.baseline_as_parent, config.timeout)
    if not answered.advice and answered.authored.status != "done":
        raise RunStopped(f'Seat "{name}" gave no answer: {answered.authored.error}', "Put that right and try again.")
    return answered.advice or ""


def require_answers(config: SeatConfig, seat: Seat, info: SeatInfo) -> None:
    if not isinstance(seat, Advisor) and not info.runs_programs:
        raise SetupError(f"{config.where} cannot answer a question.", "Name an agent, `command` or `model` seat.")


def put_question(
    context: Context, runner: StepRunner, key: str, name: str, question: str, about: Candidate, timeout: float
) -> Call:
    """Call the seat `name`, as a paid step. An agent gets a copy of the files of `about`."""
    seat = context.seats[name]
    if isinstance(seat, Advisor):
        return runner.once(key, lambda: ask_advisor(runner, key, name, seat, question, timeout))
    return runner.once(key, lambda: _ask_agent(context, runner, key, name, question + _HOW_TO_ANSWER, about, timeout))


def _ask_agent(
    context: Context, runner: StepRunner, key: str, name: str, question: str, about: Candidate, timeout: float
) -> Call:
    with context.machine.seat_pool.lend() as workspace:
        runner.set_up(workspace, context.files.baseline.tree)
        workspace.reset(about.tree, about.commit)
        runner.receipt(key).unlink(missing_ok=True)  # the reset deleted any earlier answer, so the call must run again
        seat_workspace = LocalSeatWorkspace(context, runner, None, about, workspace, key, timeout)
        seat_workspace.folder.mkdir(exist_ok=True)
        (seat_workspace.folder / "prompt.md").write_text(question, errors="replace")
        seat_workspace.announce()
        authored = context.seats[name].author(Brief(0, 0, 0, context.config.goal, question), seat_workspace)
        written = read_regular(seat_workspace.root / _ANSWER_FILE, limits.RESULT_BYTES)
    answer = written.decode(errors="replace") if written else authored.summary
    authored = replace(authored, summary="", error=blank(authored.error, context.machine.secrets))
    return Call(name, authored, advice=blank(answer, context.machine.secrets))
