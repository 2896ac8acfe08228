"""One call to a seat: preparing its files, making the call, and storing its edits."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ramet.briefing.templating import one_line
from ramet.engine.behaviour.guard import Guard
from ramet.engine.machine_faults import machine_fault
from ramet.engine.steps.runner import StepRunner
from ramet.engine.steps.saved_edits import claimed, collect, rescued
from ramet.engine.worker.call_faults import excused
from ramet.engine.worker.context import Context
from ramet.engine.worker.conversations import Conversations, Resumption
from ramet.engine.worker.seat_workspace import LocalSeatWorkspace, bounded_report
from ramet.records.candidate import Candidate
from ramet.records.seat import Authored, Brief, Conversation, Seat, SeatInfo
from ramet.records.steps import Call
from ramet.records.ticket import Ticket
from ramet.replies.ideas import split_ideas
from ramet.tracing import traced
from ramet.workspace.files import remove
from ramet.workspace.processes import clock
from ramet.workspace.processes.environment import blank

_LONGEST_IDEA = 300
_MOST_IDEAS = 5


def scratch_folder(runner: StepRunner, key: str, info: SeatInfo) -> Path:
    """A call's scratch folder. A conversation names its path, so all the calls that may share one get the same."""
    return runner.scratch("attempts" if info.resumes else key)


def call_seat(
    context: Context,
    runner: StepRunner,
    ticket: Ticket,
    parent: Candidate,
    brief: Brief,
    key: str,
    timeout: float,
    guard: Guard,
    resumption: Resumption | None,
) -> Call:
    """Put the parent's files, or those of `resumption`, in a workspace. Let the seat edit them, and store the tree."""
    machine = context.machine
    name = ticket.seat
    assert name is not None
    info = context.seat_info[name]
    pool = machine.uncontained_pool if info.uncontained else machine.seat_pool
    conversations = Conversations(machine, ticket)
    with pool.lend(lane=None if info.uncontained else conversations.lane) as workspace, ExitStack() as stack:
        if info.runs_programs:
            runner.set_up(workspace, context.files.baseline.tree)
        if resumption and resumption.inside != str(machine.launcher.inside(workspace.root)):
            resumption = None
        if resumption:
            conversation = Conversation(conversations.folder(key), resumption.folder)
            brief = replace(brief, text=resumption.follow_up, conversation=conversation)
        elif info.resumes:
            brief = replace(brief, conversation=Conversation(conversations.folder(key)))
        workspace.reset(resumption.tree if resumption else parent.tree, parent.commit)
        scratch = scratch_folder(runner, key, info)
        if info.resumes:
            stack.callback(remove, scratch)
        seat_workspace = LocalSeatWorkspace(context, runner, ticket, parent, workspace, key, timeout, guard, scratch)
        seat_workspace.folder.mkdir(exist_ok=True)
        (seat_workspace.folder / "prompt.md").write_text(brief.text, errors="replace")
        earlier = rescued(runner.receipt(key))
        handed_in = seat_workspace.handed_in
        if earlier:
            handed_in.recover()
        else:
            handed_in.discard()
            if brief.conversation:  # one saved before a crash belongs to edits that are lost
                remove(brief.conversation.save_to)
            if resumption and resumption.handed_in:
                handed_in.extend(resumption.handed_in)
            stack.enter_context(claimed(workspace, runner.receipt(key)))
        seat_workspace.announce()
        began = clock.now()
        authored = _author(context.seats[name], brief, seat_workspace, ticket)
        seconds = clock.now() - began
        call = Call(name, _cleaned(context, authored), seconds=seconds)
        if authored.service_fault and not authored.keep_edits:
            return replace(call, changes=tuple(handed_in.changes))
        edits = earlier or collect(context.files, machine, workspace, runner.receipt(key))
        if edits.tree:
            conversations.checkpoint(key, workspace, edits.tree)
    came_to_nothing = authored.status != "done" or edits.tree in (None, parent.tree)
    if came_to_nothing and (fault := machine_fault(context.files.run, machine.scratch)):
        runner.receipt(key).unlink(missing_ok=True)
        raise fault
    if handed_in.changes:
        call = replace(call, changes=tuple(handed_in.with_the_rest(call.authored.summary, edits.tree)))
    call = replace(call, left_out=tuple(edits.left_out))
    return replace(call, tree=edits.tree, unstorable=edits.unstorable or "", activation=edits.activation)


def _cleaned(context: Context, authored: Authored) -> Authored:
    """Separate the seat's ideas from its summary, and bound and redact all its text."""
    summary, named = split_ideas(authored.summary)
    ideas = []
    for idea in [*authored.ideas, *named][:_MOST_IDEAS]:
        text = _printable(blank(idea, context.machine.secrets))
        if text.strip() and context.redactor.feedback(text) == text:
            ideas.append(one_line(text, _LONGEST_IDEA))
    error = bounded_report(context, authored.error)
    return replace(authored, summary=bounded_report(context, summary), error=error, ideas=tuple(ideas))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _identity(_: Seat, __: Brief, seat_workspace: LocalSeatWorkspace, ticket: Ticket) -> dict[str, object]:
    prompt = str(seat_workspace.folder / "prompt.md")
    return {"candidate_id": ticket.candidate, "generation": ticket.generation, "prompt_file": prompt}


@traced("agent", _identity)
def _author(seat: Seat, brief: Brief, seat_workspace: LocalSeatWorkspace, _: Ticket) -> Authored:
    asleep = clock.asleep()
    authored = seat.author(brief, seat_workspace)
    slept = clock.asleep() > asleep or any(program.slept for program in seat_workspace.finished)
    lost = any(program.ending == "lost" for program in seat_workspace.finished)
    return excused(authored, slept=slept, lost=lost)
