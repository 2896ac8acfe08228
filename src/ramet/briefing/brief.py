"""Writing a ticket's prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from ramet.config.model import Config
from ramet.records.measurement import Measurement, Metrics
from ramet.records.seat import Brief, Tried
from ramet.records.ticket import Ticket

_PATCH_CHARACTERS = 12_000


@dataclass(frozen=True)
class TrainResult:
    case: str
    metrics: Metrics
    feedback: str = ""


@dataclass(frozen=True)
class Exhibit:
    """Another candidate, shown by its diff against the baseline and its train results."""

    name: str
    patch: str
    results: Sequence[TrainResult]


@dataclass(frozen=True)
class Facts:
    """All that a seat may know. Nothing here comes from a val or test case."""

    results: Sequence[TrainResult] = ()
    feedback: str = ""
    history: Sequence[Tried] = ()
    to_merge: Sequence[Exhibit] = ()
    evidence: Sequence[Exhibit] = ()
    protected: Sequence[str] = ()
    self_check: str = ""


def write_brief(config: Config, ticket: Ticket, facts: Facts, rejected: Sequence[Tried], seed: int) -> Brief:
    assert ticket.seat is not None and ticket.number is not None
    lens = config.seat(ticket.seat).lens
    text = _template().render(config=config, facts=facts, rejected=rejected, lens=lens)
    return Brief(ticket.number, len(rejected), seed, config.goal, text, lens, tuple(rejected), tuple(facts.history))


def describe_trial(measured: Measurement | None) -> str:
    """The answer to an agent's self-check."""
    if measured is None:
        return "The budget allows no further self-check. Finish your edit.\n"
    if measured.status != "ok":
        return f"FAILED: {measured.reason}\n"
    rows = [
        f"{f'case {case}: ' if case else ''}{_figures(row.metrics)}\n{row.feedback}".strip()
        for case, row in measured.cases.items()
    ]
    return "\n".join(filter(None, ["PASSED", *rows, measured.feedback])) + "\n"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("ramet.briefing"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"fenced": _fenced, "capped": _capped, "figures": _figures, "one_line": _one_line}
    return environment.get_template("brief.md.jinja")


def _fenced(text: str, language: str = "") -> str:
    """A code block that the text inside cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _capped(patch: str) -> str:
    cut = len(patch) - _PATCH_CHARACTERS
    return f"{patch[:_PATCH_CHARACTERS]}\n[cut: {cut} more characters]" if cut > 0 else patch


def _figures(metrics: Metrics) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in metrics.items())


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 240 else line[:240] + " [cut]"
