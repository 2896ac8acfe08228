"""What was compared with the baseline and what was not, as data and in words."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from textwrap import indent
from typing import Any

from ramet.journal.state import RunState
from ramet.records.behaviour import Compared, CounterExample, Difference, Evidence, Findings, NotCompared, UnrunLines
from ramet.views.changes import trim_of
from ramet.views.wording import counted, one_line

_MOST_NAMED = 4
_LONGEST_PHRASE = 160
_LIMIT = "That is evidence about these inputs, and no proof that nothing differs."
_DIFFERS: dict[Evidence, tuple[str, str]] = {
    "output": ("{} differs", "what the workload prints differs"),
    "file": ("the file {} differs", "a file that the workload writes differs"),
    "input": ("{} differs", "what `behaviour.command` prints differs"),
    "call": ("{} behaves differently", "a function behaves differently"),
    "review": ("the reviewer's test {} fails", "a reviewer's test fails"),
}


def describe_subject(difference: Difference, *, named: bool = True) -> str:
    """What differs, in a few words. Without `named` they quote nothing of the project."""
    with_name, without = _DIFFERS[difference.evidence]
    return with_name.format(one_line(difference.subject)) if named else without


def describe_difference(difference: Difference) -> str:
    head = describe_subject(difference)
    *imports, last = difference.example.split("\n")
    if not all(line.startswith(("import ", "from ")) for line in imports):
        # Lists of candidates show the first line alone.
        head += f" in an example of {len(imports) + 1} lines\n{indent(difference.example, '    ')}"
    elif last:
        head += f": {'; '.join([*imports, last])}"
    sides = (("baseline: ", difference.baseline), ("candidate:", difference.candidate))
    return "\n".join([head, *(f"  {side} {indent(result, ' ' * 13).lstrip()}" for side, result in sides)])


def describe_unrun(unrun: Sequence[UnrunLines]) -> str:
    return _some([f"{each.path}:{','.join(_ranges(each.lines))}" for each in unrun], "; ")


def saved_test(test: CounterExample) -> str:
    """Where a copy of a reviewer's test is kept, from the run's folder."""
    digest = hashlib.sha256(ascii(test).encode()).hexdigest()
    return f"review/{digest[:8]}/{test.file}"


def document(state: RunState, id: str) -> dict[str, Any] | None:
    """The value of `behaviour` in the JSON of `status`, for the candidate `id`. None if the run compares nothing."""
    if state.calibration is None or state.calibration.behaviour is None:
        return None
    audited = _audited(state, id)
    findings = audited or state.calibration.behaviour
    reviews = state.behaviour.reviews
    return {
        "candidate": id if audited else None,
        "compared": [asdict(each) for each in findings.compared],
        "inputs": sum(each.inputs for each in findings.compared),
        "not_compared": [asdict(each) for each in findings.not_compared],
        "unrun_lines": [{"path": each.path, "lines": list(each.lines)} for each in findings.unrun] if audited else None,
        "untraced": [{"path": each.subject, "reason": each.reason} for each in findings.untraced],
        "released": state.behaviour.intended_in(id),
        "reviews": [
            {
                "seat": review.seat,
                "changes": list(review.changes),
                "upheld": len(review.upheld),
                "dismissed": list(review.dismissed),
                "failure": review.failure or None,
            }
            for review in reviews
        ],
        "tests": [
            {"claim": test.claim, "file": test.file, "command": test.command, "copy": _copy_of(state, test)}
            for test in state.behaviour.tests
        ],
    }


def describe_plan(findings: Findings) -> str:
    """What preflight found that candidates can be compared on."""
    plan = f"will compare {_compared(findings.compared)}" if findings.compared else "nothing can be compared"
    if findings.not_compared:
        plan += f". Not compared: {_not_compared(findings.not_compared)}"
    return plan


def sentences(state: RunState, id: str) -> list[str]:
    """How far the candidate's behaviour was checked. The terminal, the page, the report and the commit all say this."""
    if state.config.behaviour.keep is False:
        return ["Not compared with the baseline, since `behaviour.keep` is false."]
    if state.calibration is None or state.calibration.behaviour is None:
        return []
    findings = _audited(state, id)
    if findings is None:
        return []
    lines = ["Nothing could be compared with the baseline."]
    if findings.compared:
        lines = [f"No difference from the baseline was found in {_compared(findings.compared)}. {_LIMIT}"]
    for released in state.behaviour.intended_in(id):
        lines.append(f"Except that you released {released}, so its version took the baseline's place.")
    if findings.not_compared:
        lines.append(f"Not compared: {_not_compared(findings.not_compared)}.")
    if findings.unrun:
        lines.append(f"Changed lines that nothing ran: {describe_unrun(findings.unrun)}.")
    if findings.untraced:
        lines.append(f"Not known which changed lines ran: {_not_compared(findings.untraced)}.")
    return [*lines, *_reviews(state), *_turned_down(state)]


def offered_tests(state: RunState) -> list[str]:
    """A line for each of the reviewers' tests, which the user may want to keep."""
    return [
        f"A reviewer's test caught a difference. To keep it, copy {_copy_of(state, test)} to {test.file}; "
        f"it runs with `{_short(test.command)}`."
        for test in state.behaviour.tests
    ]


def _audited(state: RunState, id: str) -> Findings | None:
    """The findings on the candidate as it would be delivered, if it has passed an audit."""
    trim = trim_of(state, id)
    return state.behaviour.passed.get(trim.tree if trim else state.lineage.candidates[id].tree)


def _copy_of(state: RunState, test: CounterExample) -> str:
    return f".ramet/runs/{state.started.run}/{saved_test(test)}"


def _compared(compared: Sequence[Compared]) -> str:
    by_evidence: defaultdict[Evidence, list[Compared]] = defaultdict(list)
    for each in compared:
        by_evidence[each.evidence].append(each)
    phrases = []
    for evidence, group in by_evidence.items():
        inputs = sum(each.inputs for each in group)
        subjects = _some([each.subject for each in group], ", ")
        if evidence == "call":
            phrases.append(f"{counted(inputs, 'call')} to {counted(len(group), 'function')}")
        elif evidence == "review":
            phrases.append(f"{counted(len(group), 'test')} from a reviewer")
        elif evidence == "file":
            phrases.append(f"the written {subjects}")
        else:
            phrases.append(subjects if inputs == len(group) else f"{subjects} on {counted(inputs, 'input')}")
    return ", and ".join(phrases)


def _not_compared(gaps: Sequence[NotCompared]) -> str:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for gap in gaps:
        by_reason[_short(gap.reason)].append(gap.subject)
    phrases = [f"{_some(subjects, ', ')} ({reason})" for reason, subjects in by_reason.items()]
    rest = sum(map(len, list(by_reason.values())[_MOST_NAMED:]))
    return "; ".join(phrases[:_MOST_NAMED]) + (f"; and {rest} more" if rest else "")


def _reviews(state: RunState) -> Iterator[str]:
    for review in state.behaviour.reviews:
        name = f"The reviewer {one_line(review.seat)}"
        offered = len(review.upheld) + len(review.dismissed)
        if review.failure:
            yield f"{name} gave no review: {_short(review.failure)}."
        elif not offered:
            yield f"{name} found no difference."
        elif review.upheld:
            yield f"{name} offered {counted(offered, 'test')}, of which {len(review.upheld)} showed a difference."
        else:
            yield f"{name} offered {counted(offered, 'test')}, which showed no difference."


def _turned_down(state: RunState) -> Iterator[str]:
    ids = [
        candidate.id
        for candidate in state.lineage.candidates.values()
        for attempt in candidate.outcome.attempts
        if attempt.rejection and attempt.rejection.status == "rejected-behaviour"
    ]
    if ids:
        where = _some(list(dict.fromkeys(ids)), ", ")
        yield f"The search turned down {counted(len(ids), 'attempt')} that behaved differently, in {where}."
    for id in sorted(state.lineage.refuted):
        yield f"{id} was taken out, since it behaves differently."


def _some(phrases: Sequence[str], separator: str) -> str:
    rest = len(phrases) - _MOST_NAMED
    return separator.join(map(_short, phrases[:_MOST_NAMED])) + (f" and {rest} more" if rest > 0 else "")


def _short(text: str) -> str:
    line = one_line(text).rstrip(".")
    return line if len(line) <= _LONGEST_PHRASE else line[: _LONGEST_PHRASE - 3] + "..."


def _ranges(numbers: Sequence[int]) -> Iterator[str]:
    """Write 3, 4, 5, 9 as "3-5" and "9"."""
    for _, group in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        yield f"{first}-{rest[-1]}" if rest else str(first)
