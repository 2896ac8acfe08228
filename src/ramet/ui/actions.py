"""The table of steering actions. The commands, the page's `/api/steer` and the MCP tools are all made from it.

`ramet --help` imports this module, so it must not import the engine at run time.

To add an action:

1. Add its entry to `ACTIONS`. `perform` calls a method of `RunControl`, which checks the request and appends an event.
2. If one piece of text describes the request, use the event `Steered`. A new class of event also goes in the unions
   `Request` and `Event` in `records/events.py`, and in `_REQUESTS` in `views/snapshot.py`.
3. Give the event its effect in `RunState._apply_request`. It reopens a finished search only if it adds to
   `requests_for_work` there, and a resume cancels it only if `_is_undone_by_a_launch` names it.
4. If dimensions are to obey it, pass it on in `_relay`, in `recipes/dimensions.py`.
5. Give it a sample in `tests/ui/test_actions.py`, and a button in `ui/web/static/`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import Parameter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ramet.engine.steering import RunControl

LIMITS = ("proposals", "usd", "minutes", "evaluations")


@dataclass(frozen=True)
class ActionInput:
    """The values that the user gave to an action."""

    subject: str = ""
    limits: Mapping[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject:
    """The one text argument that an action may take."""

    name: str
    help: str | None = None
    tool_help: str | None = None


@dataclass(frozen=True)
class Variant:
    """A second action that has no command or tool of its own, and is chosen by a flag of the first."""

    flag: str
    help: str
    tool_help: str
    action: "Action"


@dataclass(frozen=True)
class Action:
    """One way to steer a run."""

    name: str
    """The name of the command, of the web action and, by default, of the MCP tool."""
    perform: "Callable[[RunControl, ActionInput], None]"
    """Checks the request and appends its event to the journal. Raises SetupError to refuse it."""
    reply: str
    """What the user is told afterwards. `{subject}` is filled in."""
    help: str = ""
    subject: Subject | None = None
    takes_limits: bool = False
    """Whether it takes the four limits of a budget."""
    needs_search: bool = False
    """Whether the action affects only the search, so that during a proof it takes effect later."""
    variant: Variant | None = None
    has_command: bool = True
    tool_name: str | None = None
    tool_help: str | None = None
    """The MCP tool's description, if it differs from `help`."""

    def carry_out(self, control: "RunControl", request: ActionInput) -> str:
        """Perform the action, and return the reply."""
        self.perform(control, request)
        reply = self.reply.format(subject=request.subject)
        if not control.is_live():
            return f"{reply} The run is not live, so this holds from the next `ramet resume`."
        if self.needs_search and control.is_proving():
            return f"{reply} A proof is under way, so this holds from the next search."
        return reply


_CANDIDATE = Subject("id", "A candidate from `ramet log`.", "A candidate's id, as `log` lists them.")
_TARGET = Subject("target", "A target from `ramet status`.", "A target's id, as `status` lists them.")

ACTIONS = (
    Action(
        "hint",
        perform=lambda run, request: run.hint(request.subject),
        reply="Seats get the hint from the next ticket. A brief holds the latest five.",
        help="Add your advice to seats' prompts.\n\nA prompt holds the latest five hints.",
        tool_help="Add a hint to the brief of every later ticket.",
        subject=Subject("text", "Your advice."),
        needs_search=True,
    ),
    Action(
        "unhint",
        perform=lambda run, request: run.unhint(request.subject),
        reply="The hint is removed.",
        help="Withdraw a hint.",
        subject=Subject("text", "The hint's text, or its number in `ramet status`.", "The hint's text."),
    ),
    Action(
        "pause",
        perform=lambda run, _: run.pause(),
        reply="The run pauses once the work in progress ends. Go on with `ramet resume`.",
        help="Start no more work until `ramet resume`.\n\nOnce idle, the run uses none of its minutes.",
        tool_help="Draw no new tickets until `unpause`.",
    ),
    Action(
        "unpause",
        perform=lambda run, _: run.unpause(),
        reply="The run goes on.",
        help="Let a paused run go on.",
        has_command=False,  # `ramet resume` does this when the run is paused
    ),
    Action(
        "stop",
        perform=lambda run, _: run.stop(),
        reply="The run stops once the work in progress ends.",
        help="Stop once the work in progress is done.\n\nCtrl-C or SIGTERM stops a run at once.",
        tool_help=(
            "End a run once its work in progress is done, tickets that you hold included. `resume` can go on with it."
        ),
        variant=Variant(
            "prove",
            help="Then prove the best candidate.",
            tool_help="Prove and deliver the leader first.",
            action=Action(
                "conclude",
                perform=lambda run, _: run.conclude(),
                reply="The search ends, and its leader goes to the proof.",
            ),
        ),
    ),
    Action(
        "veto",
        perform=lambda run, request: run.veto(request.subject),
        reply="Vetoed {subject}, and all that hold its change.",
        help=(
            "Rule out a candidate and all that build on it.\n\n"
            "This ends its proof, if one is under way. A result branch stays until the next proof replaces it."
        ),
        tool_help="Bar a candidate, and all that hold its change, from leading and from being delivered.",
        subject=_CANDIDATE,
    ),
    Action(
        "release",
        perform=lambda run, request: run.release(request.subject),
        reply="Released {subject}, to be measured next.",
        help="Approve a candidate held for review, or its changed behaviour.",
        tool_help="Let a candidate be measured that is quarantined or behaves differently. Ask the user first.",
        subject=_CANDIDATE,
        needs_search=True,
    ),
    Action(
        "boost",
        perform=lambda run, request: run.boost(request.subject),
        reply="{subject} gets most of the next tickets.",
        help="Aim most proposals at a target, until it has had eight.",
        subject=_TARGET,
        needs_search=True,
    ),
    Action(
        "freeze",
        perform=lambda run, request: run.freeze(request.subject),
        reply="{subject} gets no more tickets, until you boost it.",
        help="Aim no proposals at a target, until you boost it.",
        subject=_TARGET,
        needs_search=True,
    ),
    Action(
        "continue",
        perform=lambda run, request: run.continue_from(request.subject),
        reply="The next proposals build on {subject}.",
        help="Build the next eight proposals on any measured candidate.",
        tool_name="continue_from",
        tool_help="Make any measured candidate the parent of the next proposals.",
        subject=_CANDIDATE,
        needs_search=True,
    ),
    Action(
        "submit",
        perform=lambda run, request: run.submit(request.subject),
        reply="Submitted {subject}, to be screened and measured next.",
        help="Enter your own change as a candidate.",
        tool_help="Have a commit's changes to the editable files screened and measured as a candidate.",
        subject=Subject("ref", "A branch or commit."),
        needs_search=True,
    ),
    Action(
        "budget",
        perform=lambda run, request: run.change_budget(request.limits),
        reply="The budget is changed.",
        help=(
            "Change a run's limits.\n\n"
            "During a proof, a larger budget starts another search afterwards. One that is too small for the proof "
            "stops the run, or is refused if it is --minutes."
        ),
        tool_help="Change a run's limits. A larger one may cost the user money.",
        takes_limits=True,
    ),
)


def actions_by_name() -> dict[str, Action]:
    """Every action, variants included."""
    found = {}
    for action in ACTIONS:
        found[action.name] = action
        if action.variant:
            found[action.variant.action.name] = action.variant.action
    return found


def read_arguments(action: Action, arguments: Mapping[str, Any]) -> tuple[Action, ActionInput]:
    """The action or variant that a command's or tool's arguments choose, and the request that they make."""
    subject = arguments[action.subject.name] if action.subject else ""
    limits = {name: arguments[name] for name in LIMITS if name in arguments}
    if action.variant and arguments[action.variant.flag]:
        action = action.variant.action
    return action, ActionInput(subject, limits)


def parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    """A parameter for a generated command or tool. Typer and the MCP SDK read what they offer from signatures."""
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
