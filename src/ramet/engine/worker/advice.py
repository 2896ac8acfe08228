"""Asking a model seat a question, as a paid step."""

from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import Context
from ramet.records.seat import Authored
from ramet.records.steps import Call
from ramet.seats.advisor import Advisor
from ramet.seats.model.completion import ModelFault
from ramet.targets.source import EditError
from ramet.tracing import traced
from ramet.workspace.processes.environment import blank


def consult(context: Context, runner: StepRunner, key: str, name: str, prompt: str) -> str:
    """Ask the seat `name`. Return "" if the call fails or the budget cannot pay for it, since advice is optional."""
    seat = context.seats[name]
    key = f"advice-{key}"
    assert isinstance(seat, Advisor)
    if runner.reporter.recall(key) is None and not runner.reporter.reserve(key, name):
        return ""
    timeout = context.config.seat(name).timeout
    return runner.once(key, lambda: ask_advisor(runner, key, name, seat, prompt, timeout)).advice or ""


@traced("agent", lambda runner, *_: {"candidate_id": runner.candidate, "phase": "advice"})
def ask_advisor(runner: StepRunner, key: str, name: str, seat: Advisor, prompt: str, timeout: float) -> Call:
    """Make the call, and save its prompt and reply in the job's folder."""
    secrets = runner.machine.secrets
    runner.reporter.announce(f"asking {name}")
    text = ""
    answer = ""
    try:
        reply = seat.complete(prompt, runner.cancel, timeout)
        text = blank(reply.text, secrets)
        answer = blank(reply.answer(prompt), secrets)
        authored = Authored(usage=reply.usage)
    except ModelFault as fault:
        authored = Authored(fault.status, error=blank(str(fault), secrets), usage=fault.usage)
    except EditError as error:
        authored = Authored("failed", error=str(error), usage=reply.usage)
    folder = runner.files.run.job(runner.job) / key
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "prompt.md").write_text(prompt, errors="replace")
    (folder / "transcript.txt").write_text(text or authored.error, errors="replace")
    return Call(name, authored, advice=answer)
