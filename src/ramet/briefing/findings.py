"""Diagnoses (findings) of a parent's train results, and the fixed rules that derive some without a model."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ramet.briefing.templating import figures
from ramet.records.measurement import Hotspot, Metrics
from ramet.search.goals import Goals

Area = Literal["mechanics", "prompts"]

_ERROR = re.compile(
    r"Traceback|\w(Error|Exception)\b|\berror:|panic|segmentation fault|timed out|^timeout", re.IGNORECASE
)
_PROSE = (".md", ".txt", ".rst", ".prompt", ".jinja", ".j2")
_MIN_HOTSPOT_SHARE = 0.1


@dataclass(frozen=True)
class TrainResult:
    """A candidate's result on one train case. `case` is empty if the run has no cases."""

    case: str
    metrics: Metrics
    feedback: str = ""


@dataclass(frozen=True)
class Finding:
    """A diagnosis of a candidate's results, with an action for the seat to take."""

    area: Area
    claim: str
    evidence: str
    """A quotation from the results that supports the claim."""
    action: str
    confidence: float
    rival: bool = False
    """Whether several analyst models were asked, and only one of them reported this finding."""
    repeats: Literal["", "feedback", "profile"] = ""
    """The part of a brief that says all that this finding does. A seat that sees that part is spared the finding."""
    is_about_cases: bool = False


@dataclass(frozen=True)
class Evidence:
    """The results, feedback and profile of a candidate, from which findings are drawn."""

    results: Sequence[TrainResult]
    feedback: str = ""
    failure: str = ""
    hotspots: Sequence[Hotspot] = ()

    def as_text(self) -> str:
        rows = [f"{row.case or 'result'}: {figures(row.metrics)}\n{row.feedback}".strip() for row in self.results]
        profile = [_profile_line(spot) for spot in self.hotspots[:10] if spot.function]
        return "\n".join(filter(None, [*rows, self.feedback, self.failure, *profile]))


def includes_prose(editable: Iterable[str]) -> bool:
    """Whether any of the editable paths looks like a prompt or a document."""
    return any(path.lower().endswith(_PROSE) or "prompt" in path.lower() for path in editable)


def mechanical_findings(evidence: Evidence, goals: Goals, *, has_prose: bool) -> list[Finding]:
    """Findings about errors, weak cases and profile hotspots, the most confident first."""
    found = [*_failures(evidence, goals, "prompts" if has_prose else "mechanics"), *_hotspots(evidence.hotspots)]
    return sorted(found, key=lambda finding: -finding.confidence)


def _failures(evidence: Evidence, goals: Goals, area_of_answers: Area) -> Iterator[Finding]:
    if evidence.failure:
        quote = _gist(evidence.failure)
        yield Finding("mechanics", "The evaluation itself fails.", quote, "Mend this first.", 1.0, repeats="feedback")
    groups: defaultdict[tuple[bool, str], list[TrainResult]] = defaultdict(list)
    for row in evidence.results:
        if not goals.is_perfect(row.metrics) and (row.feedback or (goals.pass_fail and row.case)):
            is_error = bool(_ERROR.search(row.feedback))
            groups[is_error, _without_literals(_gist(row.feedback) if is_error else row.feedback)].append(row)
    for (is_error, _), rows in groups.items():
        cases = ", ".join(row.case for row in rows[:5])
        who = "The evaluation"
        if cases:
            who = f"{len(rows)} of {len(evidence.results)} train cases ({cases})"
        quote = _gist(rows[0].feedback) or figures(rows[0].metrics)
        share = len(rows) / len(evidence.results)
        if is_error:
            found = Finding("mechanics", f"{who} ended in an error.", quote, "Remove its cause.", 0.8 + 0.2 * share)
        elif len(rows) > 1:
            claim = f"{who} got feedback of the same form."
            found = Finding(area_of_answers, claim, quote, "Look for one cause.", 0.4 + 0.4 * share)
        else:
            found = Finding(area_of_answers, f"{who} got this feedback.", quote, "Act on it.", 0.4 + 0.4 * share)
        is_short = goals.perfect(goals.first) is None or goals.falls_short(rows[0].metrics)
        is_a_pattern = len(rows) > 1 and rows[0].feedback and (is_error or is_short)
        yield found if is_a_pattern else replace(found, repeats="feedback", is_about_cases=bool(cases))
    if evidence.feedback:
        area: Area = "mechanics" if _ERROR.search(evidence.feedback) else area_of_answers
        claim = "The evaluator remarks on the whole run."
        yield Finding(area, claim, _gist(evidence.feedback), "Act on it.", 0.5, repeats="feedback")


def _hotspots(hotspots: Sequence[Hotspot]) -> Iterator[Finding]:
    for spot in hotspots[:3]:
        if spot.function and spot.share >= _MIN_HOTSPOT_SHARE:
            claim = f"`{spot.function}` in {spot.file} takes {spot.share:.0%} of the time."
            action = "Do less work there, or call it less often."
            yield Finding("mechanics", claim, _profile_line(spot), action, 0.5 + spot.share / 2, repeats="profile")


def _profile_line(spot: Hotspot) -> str:
    return f"profile: {spot.share:.0%} in {spot.function} at {spot.file}:{spot.line}"


def _gist(text: str) -> str:
    """The last line that names an error, or else the first line."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for line in reversed(lines):
        if _ERROR.search(line):
            return line
    return lines[0] if lines else ""


def _without_literals(line: str) -> str:
    """Blank out numbers and quoted strings, so that similar messages compare equal."""
    return re.sub(r"""\d+(\.\d+)?|'[^']*'|"[^"]*\"""", "_", line)
