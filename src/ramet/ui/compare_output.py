"""A comparison's result as JSON, as lines for the terminal, and as Markdown."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from rich.text import Text

from ramet.engine.comparison.comparison import Comparison
from ramet.engine.comparison.versions import Side
from ramet.evaluation.formats import find_format
from ramet.records.fences import fence
from ramet.search.verdicts import Finding
from ramet.ui.markup import code, plain, table
from ramet.ui.output import dollars, some, text
from ramet.views import benchmarks
from ramet.views.wording import counted, figure, from_to, how_much, is_a_share, one_line, printable

_STYLES = {"better": "bold green", "worse": "bold red", "same": "bold", "undecided": "bold yellow"}
_LIMITS = {"pairs": "--pairs", "minutes": "--minutes", "usd": "`budget.usd`"}


def as_document(result: Comparison) -> dict[str, Any]:
    """The document of `ramet compare --json`. Its keys may be added to, and never renamed."""
    objectives = {}
    for finding in result.findings:
        estimate = finding.estimate
        objectives[finding.objective.name] = {
            "baseline": estimate.baseline,
            "value": estimate.value,
            "gain": estimate.gain,
            "interval": estimate.interval,
            "direction": finding.objective.direction,
            "verdict": finding.verdict,
        }
    reason = _headline(result, str)
    if result.failure:
        reason += f"\n{result.failure}"
    return {
        "verdict": result.verdict,
        "reason": reason,
        "base": asdict(result.base),
        "head": asdict(result.head),
        "objectives": objectives,
        "benchmarks": {name: asdict(change) for name, change in result.benchmarks.items()},
        "slower": [name for name, change in result.benchmarks.items() if change.slower],
        "lost_cases": list(result.lost_cases),
        "tolerance": result.limits.tolerance,
        "pairs": result.pairs,
        "limit": result.limit,
        "failed_runs": dict(zip(("base", "head"), result.failed_runs, strict=True)),
        "usd": result.usd,
        "sandbox": {"enabled": not result.not_enforced, "not_enforced": list(result.not_enforced)},
        "warnings": list(result.warnings),
    }


def as_lines(result: Comparison) -> Iterator[Text]:
    yield text(f"{result.verdict.capitalize()}: {_headline(result, str)}", _STYLES[result.verdict])
    yield from (text(f"  {line}") for line in (result.failure or "").splitlines())
    for finding in result.findings:
        values = from_to(finding.estimate.baseline, finding.estimate.value)
        interval = "the same every time" if _is_exact(finding) else f"95% interval {spread(finding)}"
        verdict = f": {finding.verdict}" if len(result.findings) > 1 else ""
        yield text(f"  {finding.objective.name}: {values}, {_change(result, finding)} ({interval}){verdict}", "bold")
    if listing := benchmarks.describe(result.benchmarks, "ramet compare --json"):
        yield text(f"  {listing['verdict']}", "yellow" if listing["has_slower"] else "")
        for row in listing["rows"]:
            line = f"    {row['name']}: {row['baseline']} -> {row['value']}, {row['change']} ({row['interval']})"
            yield text(line, "yellow" if row["slower"] else "")
        if listing["more"]:
            yield text(f"    {listing['more']}", "dim")
    yield from (text(f"  {note}", "dim") for note in _notes(result))
    yield from (text(f"warning: {warning}", "yellow") for warning in _warnings(result))


def as_markdown(result: Comparison) -> str:
    blocks = [f"**{result.verdict.capitalize()}:** {_headline(result, code)}"]
    if result.failure:
        failure = printable(result.failure)
        blocks.append(f"{fence(failure)}\n{failure}\n{fence(failure)}")
    rows = []
    for finding in result.findings:
        before, after = from_to(finding.estimate.baseline, finding.estimate.value).split(" -> ")
        interval = "exact" if _is_exact(finding) else spread(finding)
        rows.append((plain(finding.objective.name), before, after, _change(result, finding), interval, finding.verdict))
    if rows:
        blocks.append(table(("Objective", "Base", "Head", "Change", "95% interval", "Verdict"), rows))
    if listing := benchmarks.describe(result.benchmarks, "ramet compare --json"):
        keys = ("name", "baseline", "value", "change", "interval")
        cells = [[plain(row[key]) for key in keys] for row in listing["rows"]]
        blocks.append(listing["verdict"])
        blocks.append(table(("Benchmark", "Base", "Head", "Change", "Interval"), cells, most=len(cells)))
        if listing["more"]:
            blocks.append(listing["more"])
    blocks += [f"> **Warning:** {plain(warning)}" for warning in _warnings(result)]
    if notes := list(_notes(result)):
        blocks.append(" ".join(notes))
    sides = f"Base {code(named(result.base))}, head {code(named(result.head))}"
    blocks.append(f"<sub>{sides}, measured by `ramet compare` with {code(result.config.evaluator.command)}</sub>")
    return "\n\n".join(blocks) + "\n"


def named(side: Side) -> str:
    """A side's name, with its commit unless the name is one."""
    if side.commit is None or side.commit.startswith(side.name):
        return one_line(side.name)
    return f"{one_line(side.name)} ({side.commit[:10]})"


def spread(finding: Finding) -> str:
    """The interval of a finding, as in "from 4.1% worse to 0.3% better"."""
    estimate = finding.estimate
    assert estimate.interval is not None
    as_shares = is_a_share(finding.objective.direction, estimate.baseline, estimate.interval[1])
    ends = []
    for gain in estimate.interval:
        size = f"{abs(gain / estimate.baseline):.1%}" if as_shares else figure(abs(gain))
        ends.append(f"{size} {'worse' if gain < 0 else 'better'}")
    if _is_exact(finding):
        return ends[0] if estimate.gain else "unchanged"
    return f"from {ends[0]} to {ends[1]}"


def _is_exact(finding: Finding) -> bool:
    return finding.estimate.interval == (finding.estimate.gain, finding.estimate.gain)


def _change(result: Comparison, finding: Finding) -> str:
    timed = result.config.is_timing(finding.objective)
    return how_much(finding.objective, finding.estimate.baseline, finding.estimate.value, timed=timed)


def _headline(result: Comparison, quoted: Callable[[str], str]) -> str:
    """The verdict as a sentence. `quoted` is applied to all text that comes from the user."""
    base = quoted(one_line(result.base.name))
    head = quoted(one_line(result.head.name)) if result.head.commit else result.head.name
    tolerance = f"{100 * result.limits.tolerance:g}%"
    if result.failure:
        return f"{head} fails where {base} works."
    if result.broken_limits:
        return f"{head} breaks a hard limit that {base} keeps: {quoted('; '.join(result.broken_limits))}."
    if result.verdict == "same":
        return f"{head} is within {tolerance} of {base}."
    if result.verdict == "undecided":
        return f"{head} is not shown to differ from {base}, nor to be within {tolerance} of it."
    return f"{head} is {result.verdict} than {base}."


def _notes(result: Comparison) -> Iterator[str]:
    if result.pairs:
        cost = "" if result.usd is None else f", which cost {dollars(result.usd)}"
        yield f"Measured on this workload only: {counted(result.pairs, 'fresh pair')} of runs, in random order{cost}."
    for finding in result.findings:
        low, high = finding.estimate.interval or (0.0, 0.0)
        if finding.verdict == "undecided" and (low > 0 or high < 0):
            leaning = "better" if low > 0 else "worse"
            yield f"The head is probably {leaning}, but a verdict needs stronger evidence than a 95% interval."
            break
    if result.limit and any(finding.verdict == "undecided" for finding in result.findings):
        advice = f"To decide, raise {_LIMITS[result.limit]}"
        if result.config.timed and find_format(result.config.evaluator.format).uses_meter:
            advice += ", or use a quieter meter such as --measure instructions"
        yield f"{advice}."


def _warnings(result: Comparison) -> Iterator[str]:
    if result.lost_cases:
        count = counted(len(result.lost_cases), "case")
        yield f"{count} passed on the base and failed on the head: {some(result.lost_cases)}."
    base, head = result.failed_runs
    if (base or head) and not result.failure:
        yield f"The evaluator failed in {counted(head, 'run')} of the head and {base} of the base. Each was repeated."
    yield from result.warnings
    if result.not_enforced:
        yield f"The commands were not fully confined, since {result.not_enforced[0]}."
