"""Rendering the brief: the prompt that a seat gets for one attempt at a ticket.

Its first part is the same, byte for byte, in all of a seat's briefs, so that a provider can cache it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ramet.briefing.findings import Finding, TrainResult
from ramet.briefing.templating import Templates, figures
from ramet.config.model import Config
from ramet.config.seat import SeatConfig
from ramet.evaluation.formats import find_format
from ramet.records.assignment import Recollection
from ramet.records.direction import Teamwork
from ramet.records.errors import SetupError
from ramet.records.measurement import Measurement, Metrics
from ramet.records.proof import Tools
from ramet.records.seat import Brief, Tried
from ramet.records.steps import Profile
from ramet.records.target import Place
from ramet.records.ticket import BASELINE, Ticket

OWN_PART = "\n# This proposal\n"
"""The heading at which the text that all of a seat's briefs share ends."""

_SCALES = (1, 0.6, 0.35, 0.2, 0.1, 0.05, 0.02, 0)
_CUT = "\n[cut]\n"
_ROOM_TO_EXPLAIN = 8000
"""With fewer characters than this beside the goal and the lens, a brief has only the shortest explanations."""


@dataclass(frozen=True)
class Exhibit:
    """Another candidate as a brief shows it: its diff or its version of the target, and its train results."""

    name: str
    text: str
    results: Sequence[TrainResult]


@dataclass(frozen=True)
class RunFacts:
    """What preflight found, which is the same for every ticket. Figures from val cases are left out."""

    is_exact: bool
    baseline: Metrics
    """Empty if the run has cases."""
    baseline_seconds: float | None
    noise: Metrics
    """By objective: the standard deviation of the difference between two runs of the baseline."""
    cases: int
    """The number of train cases."""
    has_held_out_cases: bool
    tools: Tools | None
    quarantined: Sequence[str]
    """What new code may not touch."""


@dataclass(frozen=True)
class Facts:
    """The findings and results that a brief shows. Nothing here comes from a val or test case."""

    results: Sequence[TrainResult] = ()
    feedback: str = ""
    findings: Sequence[Finding] = ()
    history: Sequence[Tried] = ()
    memory: Recollection = field(default_factory=Recollection)
    to_merge: Sequence[Exhibit] = ()
    earlier_parents: Sequence[Exhibit] = ()
    place: Place | None = None
    protected: Sequence[str] = ()
    self_check: str = ""
    evidence_index: str = ""
    hints: Sequence[str] = ()
    examples: Sequence[str] = ()
    failure: Tried | None = None
    """The failure of the candidate that the ticket must repair, if any: a merge, or a project's first candidate."""
    profile: Profile | None = None
    keeps_behaviour: bool = False
    teamwork: Teamwork = field(default_factory=Teamwork)
    hand_in: str = ""
    """The command that hands in one of several changes."""
    run: RunFacts | None = None
    """None before preflight, when the first candidate is still to be written."""
    parent_seconds: float | None = None
    """How long the evaluator took for `results`."""
    search_seconds: float | None = None
    """The time that the search has left, if the budget limits it."""
    call_seconds: float | None = None
    self_checks: int | None = None
    """How many self-checks the budget allows, if it limits them."""


def write_brief(
    templates: Templates, config: Config, ticket: Ticket, facts: Facts, rejected: Sequence[Tried], seed: int
) -> Brief:
    """Render the brief, shrinking its optional parts until it fits the seat's `brief_chars`."""
    assert ticket.seat is not None and ticket.number is not None
    seat = config.seat(ticket.seat)
    for scale in _SCALES:
        text = _render(templates, config, ticket, facts, rejected, scale)
        if len(text) <= seat.brief_chars:
            break
    else:
        text = _shortened(text, seat.brief_chars - len(_CUT))
    return Brief(
        ticket.number,
        len(rejected),
        seed,
        config.goal,
        text,
        " ".join([*facts.hints[-1:], seat.lens]).strip(),
        tuple(rejected),
        tuple(facts.history),
        facts.place,
        facts.teamwork,
        ticket.takes_several,
    )


def write_follow_up(templates: Templates, facts: Facts, rejected: Tried | None, *, undone: bool) -> str:
    """Render what a seat is told when it goes on with its conversation, after a rejection or else a service fault."""
    return templates.render("follow_up", facts=facts, rejected=rejected, undone=undone)


def _shortened(text: str, room: int) -> str:
    if OWN_PART in text:  # the goal, rules and task come first
        return text[:room] + _CUT
    return text[: room // 2] + _CUT + text[-(room // 2) :]  # a user's template may end with the rules


def try_briefs(templates: Templates, config: Config) -> None:
    """Render empty briefs, so that a broken template or too small a `brief_chars` fails before a seat is paid."""
    blank = Ticket("c0", "c0", "mutate", (BASELINE,), BASELINE, generation=1, seed=0, horizon=0, move="cache")
    if config.brief.templates:
        write_follow_up(templates, Facts(call_seconds=1), None, undone=False)
    for seat in config.seats:
        for operator in ("mutate", "structural", "crossover", "synergy", "assemble", "seed", "rebase"):
            ticket = replace(blank, seat=seat.name, operator=operator)
            size = len(_render(templates, config, ticket, Facts(), (), 0))
            if size > seat.brief_chars:
                raise SetupError(
                    f"{seat.where}: the goal, lens and rules alone take {size} characters.",
                    f"Raise its `brief_chars` from {seat.brief_chars}, or shorten them.",
                )


def _render(
    templates: Templates, config: Config, ticket: Ticket, facts: Facts, rejected: Sequence[Tried], scale: float
) -> str:
    assert ticket.seat is not None
    seat = config.seat(ticket.seat)
    return templates.render(
        "brief",
        scale,
        config=config,
        format=find_format(config.evaluator.format),
        seat=seat,
        ticket=ticket,
        task=_task(ticket, seat),
        confined=ticket.is_confined,
        explains=seat.brief_chars - len(config.goal) - len(seat.lens) >= _ROOM_TO_EXPLAIN,
        facts=facts,
        findings=[finding for finding in facts.findings if seat.slice in ("all", finding.area)],
        rejected=rejected,
    )


def _task(ticket: Ticket, seat: SeatConfig) -> str:
    """The name of the ticket's template in `templates/tasks/`."""
    if ticket.operator == "crossover" and ticket.target is None:
        return "union"
    return "solo" if seat.role == "solo" else ticket.operator


def describe_trial(measured: Measurement | None) -> str:
    """The text that an agent gets back when it asks for its edit to be measured (a self-check)."""
    if measured is None:
        return "The budget allows no further self-check. Finish your edit.\n"
    if measured.status != "ok":
        return f"FAILED: {measured.reason}\n"
    rows = []
    for case, result in measured.cases.items():
        label = f"case {case}: " if case else ""
        rows.append(f"{label}{figures(result.metrics)}\n{result.feedback}".strip())
    return "\n".join(filter(None, ["PASSED", *rows, measured.feedback])) + "\n"
