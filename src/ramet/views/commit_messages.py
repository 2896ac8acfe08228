"""The messages of the commits that deliver a result."""

import re
import textwrap
from collections.abc import Sequence

from ramet.journal.proofs import Proof
from ramet.journal.state import RunState
from ramet.views import behaviour, benchmarks, wording
from ramet.views.caveats import caveats
from ramet.views.changes import Credit, credit, effects_note
from ramet.views.rebase import left_out

_WIDTH = 72
_MOST_HUNKS = 20
_ACTS_ON_GITHUB = re.compile(
    r"(#|\bGH-|/issues/)(?=\d)|\B@(?=\w)|\[(?=(skip ci|ci skip|no ci|skip actions|actions skip)])", re.IGNORECASE
)


def for_result(state: RunState, proof: Proof) -> str:
    """The message of the one commit on `ramet/RUN`."""
    assert proof.trim is not None
    goal = wording.one_line(state.config.goal)
    changes = state.lineage.changes
    kept = changes.stack_of(proof.plan.candidate).difference(proof.trim.dropped)
    heading = "Changes, in their authors' words"
    if proof.plan.trim == "hunks" and proof.trim.removed:
        heading += ", before trimming"
    paragraphs = [
        _subject(goal),
        _fill(goal) if len(goal) > _WIDTH else "",
        _section("Result", _proven(state, proof)),
        _section("Slower", benchmarks.slower_lines(proof)),
        _section(heading, [_row(credit(state, id)) for id in changes.in_order(kept)]),
        _label(state),
        _section(
            "Dropped, since the result is as good without", [_row(credit(state, id)) for id in proof.trim.dropped]
        ),
        _section("Changed", wording.describe_hunks(proof)[:_MOST_HUNKS]),
        *_method(state, proof),
        _trailers(state, proof.plan.candidate),
    ]
    return _joined(paragraphs)


def for_changes(state: RunState, candidate: str, ids: Sequence[str], *, is_last: bool) -> str:
    """The message of one commit of `ramet branch`. The last commit also says what was proven of the whole."""
    held = [credit(state, id) for id in ids]
    subject = _inert(held[0].title) if held[0].summary.strip() else f"Apply change {held[0].id}"
    paragraphs = [_subject(subject)]
    if len(held) > 1:
        paragraphs.append(_fill("These changes share a commit, since they do not merge or pass `check` one at a time."))
    paragraphs += ["\n".join(f"- {_row(each)}" for each in held), _label(state)]
    if is_last:
        paragraphs += _whole_branch(state, candidate)
    paragraphs.append("\n".join([_trailers(state, candidate), *(f"Ramet-Change: {id}" for id in ids)]))
    return _joined(paragraphs)


def for_first_candidate(state: RunState, candidate: str) -> str:
    """The message of the commit with the first version, in a run that began with no code."""
    assert state.seeded is not None
    summary = _inert(wording.one_line(state.seeded.summary)) or "Write the first version"
    explanation = "The run began with no code. This is the first version that a seat wrote."
    whole_summary = _fill(summary) if len(summary) > _WIDTH else ""
    return _joined([_subject(summary), whole_summary, explanation, _trailers(state, candidate)])


def _whole_branch(state: RunState, candidate: str) -> list[str]:
    for proof in reversed(state.proofs):
        if proof.improved and proof.plan.candidate == candidate:
            result = _section("Result of the whole branch", _proven(state, proof))
            return [result, _section("Slower", benchmarks.slower_lines(proof)), *_method(state, proof)]
    return ["The branch as a whole is not proven better."]


def _proven(state: RunState, proof: Proof) -> list[str]:
    assert proof.result is not None
    estimates = proof.result.estimates
    return [wording.describe_estimate(state, each, estimates[each.name]) for each in state.config.objectives]


def _method(state: RunState, proof: Proof) -> list[str]:
    command = state.config.evaluator.command
    if state.config.runs_its_cases:
        command = "; ".join(state.cases.test or state.cases.train)
    paragraphs = [f"{wording.describe_method(state, proof)}\nCommand: {command}"]
    missing = [
        _fill(_inert(f"{c.id}: {wording.one_line(c.summary)} ({c.reason})"), "  ")
        for c in left_out(state, proof.plan.candidate)
    ]
    paragraphs.append(_section("Left out", missing))
    paragraphs.append(_section("Warnings", [_fill(line, indent="  ") for line in caveats(state, proof)]))
    checked = [_fill(_inert(line), indent="  ") for line in behaviour.sentences(state, proof.plan.candidate)]
    paragraphs.append(_section("Behaviour", checked))
    if state.seeded:
        paragraphs.append("The run began with no code. The baseline is the first version that a seat wrote.")
    if state.not_enforced:
        paragraphs.append("Part or all of this run had no sandbox, or only a partial one.")
    return paragraphs


def _label(state: RunState) -> str:
    """`effects_note`, wrapped for a commit message. The workload's command stays unwrapped on its own line."""
    label, heading, workload = (effects_note(state) or "").partition("Workload:")
    return f"{_fill(label)}\n{heading}{workload}"


def _row(change: Credit) -> str:
    return f"{change.id}: {_inert(change.title)} ({change.estimate})"


def _inert(summary: str) -> str:
    """Escape a seat's summary so that it cannot close an issue, mention anyone, skip CI or squash the commit."""
    summary = _ACTS_ON_GITHUB.sub("\\g<0>\u2060", summary)
    return f'"{summary}"' if summary.startswith(("fixup!", "squash!", "amend!")) else summary


def _subject(text: str) -> str:
    return text[: _WIDTH - 3] + "..." if len(text) > _WIDTH else text.rstrip(".") or text


def _section(title: str, rows: Sequence[str]) -> str:
    return "\n- ".join([f"{title}:", *rows]) if rows else ""


def _fill(text: str, indent: str = "") -> str:
    """Wrap a paragraph, or with `indent` an item of a list."""
    lines = textwrap.wrap(text, _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    return f"\n{indent}".join(lines)


def _trailers(state: RunState, candidate: str) -> str:
    return f"Ramet-Run: {state.started.run}\nRamet-Candidate: {candidate}"


def _joined(paragraphs: Sequence[str]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
