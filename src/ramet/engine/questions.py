"""Asking any seat a question about the project, outside a ticket."""

from dataclasses import replace

from ramet.engine.advice import ask_advisor
from ramet.engine.bench import Bench
from ramet.engine.context import Context
from ramet.engine.studio import LocalStudio
from ramet.records import limits
from ramet.records.errors import RunStopped, SetupError
from ramet.records.seat import Brief
from ramet.records.steps import Call
from ramet.records.ticket import BASELINE, Candidate, Outcome, Ticket
from ramet.seats.advisor import Advisor
from ramet.workspace.environment import blank
from ramet.workspace.files import read_regular

_ANSWER_FILE = "ramet-answer.json"
_HOW_TO_ANSWER = f"\nThe project is in this folder. Write your answer to the file {_ANSWER_FILE} in it.\n"


def ask(context: Context, bench: Bench, key: str, name: str, question: str) -> str:
    """A model replies in text. An agent may look at the baseline's files, and its edits to them are dropped."""
    seat, config = context.seats[name], context.site.config.seat(name)
    if not isinstance(seat, Advisor) and not context.seat_info[name].runs_programs:
        raise SetupError(f"{config.where} cannot answer a question.", "Name an agent, `command` or `model` seat.")

    def call() -> Call:
        if isinstance(seat, Advisor):
            return ask_advisor(bench, key, name, seat, question)
        return _ask_agent(context, bench, key, name, question + _HOW_TO_ANSWER)

    answered = bench.once(key, call)
    if not answered.advice and answered.authored.status != "done":
        raise RunStopped(f'Seat "{name}" gave no answer: {answered.authored.error}', "Put that right and try again.")
    return answered.advice or ""


def _ask_agent(context: Context, bench: Bench, key: str, name: str, question: str) -> Call:
    site, baseline = context.site, context.site.baseline
    ticket = Ticket(bench.job, bench.job, "mutate", (BASELINE,), BASELINE, 0, 0, 0, seat=name, seat_evaluations=0)
    parent = Candidate(BASELINE, Outcome("accepted", tree=baseline.tree, commit=baseline.commit))
    with site.authors.lend() as workspace:
        bench.set_up(workspace, baseline.tree)
        workspace.reset(baseline.tree, baseline.commit)
        bench.receipt(key).unlink(missing_ok=True)  # the answer that it vouches for went with the workspace
        studio = LocalStudio(context, bench, ticket, parent, workspace, key, site.config.seat(name).timeout)
        studio.folder.mkdir(exist_ok=True)
        (studio.folder / "prompt.md").write_text(question, errors="replace")
        studio.announce()
        authored = context.seats[name].author(Brief(0, 0, 0, site.config.goal, question), studio)
        written = read_regular(studio.root / _ANSWER_FILE, limits.RESULT_BYTES)
    answer = written.decode(errors="replace") if written else authored.summary
    authored = replace(authored, summary="", error=blank(authored.error, site.secrets))
    return Call(name, authored, advice=blank(answer, site.secrets))
