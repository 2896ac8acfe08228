"""The labelled lines that `ramet doctor` prints, and that start `ramet run`. They assume no knowledge of the manual."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ramet.config.model import Objective
from ramet.engine.observer import ScopedFiles
from ramet.engine.start.forecast import Forecast
from ramet.journal.state import RunState
from ramet.records.benchmarks import with_unit
from ramet.records.ticket import BASELINE
from ramet.ui.describe import describe_forecast
from ramet.ui.output import duration, some
from ramet.views import behaviour
from ramet.views.wording import counted, figure

Rows = Iterator[tuple[str, str]]
"""Lines, each as its label and its text."""

_MOST_NAMED = 4
_MOST_GROUPS = 6
_BILLING = {"free": "free", "api-key": "billed to an API key", "subscription": "on your subscription"}
_ROLES = {
    "author": "writes changes",
    "solo": "writes changes alone",
    "merge": "combines changes",
    "reviewer": "reviews changes",
    "competitor": "solves the challenges",
}
_UNITS = {"instructions": "instructions", "peak_memory_mb": "MB"}


def describe_setup(state: RunState, files: ScopedFiles) -> Rows:
    """What is known before anything is measured."""
    baseline = state.started.baseline
    launched = state.launched
    assert launched is not None
    groups = (
        ("may change", files.editable, ""),
        ("may not change", files.protected, ""),
        ("hidden", files.private, "; whoever writes the changes is not shown these"),
        ("also available", files.mounted, "; used in place by each copy of the project"),
        (
            "take care",
            files.imported if len(files.editable) > 1 else (),  # the only editable file cannot be protected
            "; the evaluator imports these. That is fine for the code to improve. "
            "If one holds an answer or a rule of scoring, add it to `scope.protect`",
        ),
        ("uncommitted", baseline.modified, "; Ramet starts from these as they are now"),
        ("not in git", baseline.untracked, " (untracked); Ramet includes these too"),
    )
    for label, paths, meaning in groups:
        if paths:
            yield label, summarise(paths) + meaning
    for name, info in launched.seats.items():
        seat = state.config.seat(name)
        facts = (seat.kind, info.version, info.model, _BILLING.get(info.billing))
        yield f"seat {name}", f"{_ROLES.get(seat.role, 'gives advice')}: {', '.join(filter(None, facts))}"
    if launched.sandboxed:
        yield "sandbox", "; ".join([f"on ({launched.sandbox})", *launched.sandbox_limits])


def summarise(paths: Sequence[str]) -> str:
    """Name a few paths. Many are given by top folder or file type, as in `tests/** (68 files)`."""
    if len(paths) <= _MOST_NAMED:
        return ", ".join(paths)
    above = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    groups: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        first, slash, _ = posixpath.relpath(path, above or ".").partition("/")
        pattern = f"{first}/**" if slash else f"*{posixpath.splitext(first)[1]}"
        groups[posixpath.join(above, pattern)].append(path)
    if above and len(groups) > _MOST_GROUPS:
        return f"{above}/** ({len(paths)} files)"
    largest = sorted(groups.items(), key=lambda group: -len(group[1]))
    named = [some(group) if len(group) <= 2 else f"{pattern} ({len(group)} files)" for pattern, group in largest]
    rest = sum(len(group) for _, group in largest[_MOST_GROUPS:])
    return ", ".join(named[:_MOST_GROUPS]) + (f" and {counted(rest, 'other file')}" if rest else "")


def describe_findings(state: RunState, forecast: Forecast) -> Rows:
    """What measuring the baseline has shown."""
    calibration = state.calibration
    cases = state.cases
    assert calibration is not None
    if calibration.reused_after is not None:
        age = duration(calibration.reused_after)
        yield "measurements", f"reused from `ramet doctor`, {age} ago; nothing that it measured has changed"
    if cases:
        uses = (
            (cases.train, "to learn from (train)"),
            (cases.val, "to choose the best change (val)"),
            (cases.test, "kept for the final proof (test)"),
        )
        yield "cases", ", ".join(f"{len(ids)} {use}" for ids, use in uses if ids)
    if calibration.benchmarks:
        suite = f"{len(calibration.benchmarks)}, which take {with_unit(calibration.evaluator_seconds)} to run in all"
        yield "benchmarks", f"{suite}; the score is the geometric mean of their times"
    for objective in state.config.objectives:
        yield from _objective(state, forecast, objective)
    if calibration.guide_note:
        yield "search goes by", calibration.guide_note
    if calibration.behaviour:
        yield "behaviour", f"must stay the same; {behaviour.describe_plan(calibration.behaviour)}"
    if state.started.rebase:  # it makes no proposals
        return
    yield "forecast", describe_forecast(asdict(forecast.outlook))
    per = "on one case" if cases else "once"
    yield "", f"(a proposal is one try at a change; an evaluation is your command measured {per})"


def _objective(state: RunState, forecast: Forecast, objective: Objective) -> Rows:
    name = objective.name
    value = state.lineage.candidates[BASELINE].metrics[name]

    def spread(amount: float) -> str:
        return (_with_unit(name, amount) or f"{amount:,.3g} in {name}") + (
            f" ({amount / abs(value):.1%})" if value else ""
        )

    better = "lower" if objective.direction == "min" else "higher"
    measured = _with_unit(name, value) or f"{name} = {figure(value)}"
    yield "before changes", f"{measured}{' of CPU time' if name == 'cpu_seconds' else ''}; {better} is better"
    detectable = forecast.detectable_gain[name]
    if not detectable:
        yield "noise", _without_noise(state)
        return
    noise = f"a run of the same code varies by about {spread(forecast.noise[name])}"
    if loaded := forecast.noise_under_load.get(name):
        noise += f", and by {spread(loaded)} while the machine is busy"
    yield "noise", noise
    yield "provable gain", f"about {spread(detectable)} or more; a smaller total gain may be lost in the noise"


def _with_unit(objective: str, amount: float) -> str | None:
    """None for an objective of the user's own, whose unit Ramet does not know."""
    if objective in ("seconds", "cpu_seconds") and amount > 0:
        return with_unit(amount)
    return f"{figure(amount)} {_UNITS[objective]}" if objective in _UNITS else None


def _without_noise(state: RunState) -> str:
    """What it means that the baseline scored the same in every run."""
    assert state.calibration is not None
    if state.calibration.fixed_seed:
        return "every run gave the same, but on a fixed seed, so a gain may be luck"
    if not state.calibration.deterministic:
        return "no noise seen so far"
    if state.is_on_trust:
        return "none, as `evaluator.deterministic` says; a second random seed gave the same"
    if len(state.cases.test) > 1:
        return "none: every run gave the same. To be proven, a gain must show on several test cases"
    return "none: every run gave the same, so any gain is detectable"
