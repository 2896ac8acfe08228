"""Recording the baseline's calls, and trying them out: which can be replayed, and what each of them runs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from ramet.behaviour.calls.capture import Process, capture
from ramet.behaviour.calls.cases import CallGraph, in_turns
from ramet.behaviour.calls.outcomes import Judge
from ramet.behaviour.calls.recording import Case, Recording
from ramet.behaviour.calls.replayer import Replayed, Replayer, Trial
from ramet.behaviour.calls.shrinking import size
from ramet.behaviour.program import Version
from ramet.records.behaviour import NotCompared
from ramet.views.wording import counted
from ramet.workspace.runtime.startup.ramet_calls.steps import identity

ALL_CALLS = "calls into the Python code"
_TEST_FILE = re.compile(r"(^|/)(tests?/|conftest\.py$|test_[^/]*$|[^/]*_test\.py$)")
_MOST_CASES = 2500
_MOST_CHARACTERS = 3_000_000
_MOST_NAMED = 3
_LARGE = 1000
_CHEAP_SECONDS = 0.01
_SURVEY_SECONDS = 3.0
_VARIATIONS_FOR_A_CASE = 20
_STOPS = {
    "timeout": "too slow to replay",
    "died": "too slow to replay",
    "memory": "too large to replay",
    "invalid": "an argument could not be made again",
    "missing": "an argument could not be made again",
    "unobservable": "the result could not be read",
}


def record(
    baseline: Version,
    *,
    workload: str | None,
    check: str | None,
    editable: Collection[str],
    private: Collection[str] = (),
    seconds: float = 60.0,
) -> Recording:
    """Run the shell commands `workload` and `check`, each for at most `seconds`, and keep their calls.

    Paths are from the project's folder. `private` may name folders.
    """
    modules = sorted(path for path in editable if path.endswith(".py") and not _TEST_FILE.search(path))
    if not modules:
        return Recording()
    calls_of = partial(capture, baseline, editable=modules, private=private, timeout=seconds)
    of_workload = calls_of(workload, is_workload=True) if workload else []
    of_check = calls_of(check, is_workload=False) if check else []
    processes = [*of_workload, *of_check]
    gaps = _not_copied(processes)
    busiest = max(processes, key=lambda process: len(process.calls), default=Process())
    if not busiest.calls:
        return Recording(gaps=gaps or [NotCompared(ALL_CALLS, "neither the workload nor `check` was seen to make any")])

    raises = defaultdict(list)
    for subject, exception in sorted({pair for process in processes for pair in process.raised}):
        raises[subject].append(exception)
    paths = [process.path for process in (busiest, *processes) if process.python == busiest.python]
    recording = Recording(
        cases=_chosen(labelled for process in processes for labelled in CallGraph(process.calls).cases()),
        workload=[case for process in of_workload[:4] for case in CallGraph(process.calls).repeated()],
        python=busiest.python,
        path=list(dict.fromkeys(entry for path in paths for entry in path)),
        editable=modules,
        hints={subject: hints for process in processes for subject, hints in process.hints.items()},
        raises=dict(raises),
        gaps=gaps,
    )
    return _surveyed(recording, baseline, {name for process in processes for name in process.read}, seconds)


def _not_copied(processes: Iterable[Process]) -> list[NotCompared]:
    counts: Counter[tuple[str, str]] = Counter()
    for process in processes:
        for (subject, what), count in process.not_copied.items():
            counts[subject, f"cannot copy {what}"] += count
    return _gaps(counts)


def _gaps(counts: Counter[tuple[str, str]]) -> list[NotCompared]:
    """One line for each reason, from the number of calls for each subject and reason."""
    by_reason: dict[str, Counter[str]] = defaultdict(Counter)
    for (subject, reason), count in sorted(counts.items()):
        by_reason[reason][subject] = count
    gaps = []
    for reason, subjects in by_reason.items():
        calls = counted(subjects.total(), "call")
        names = [subject for subject, _ in subjects.most_common()]
        gaps.append(NotCompared(f"{calls} to {_listed(names)}", reason))
    return gaps


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _chosen(labelled: Iterable[tuple[Hashable, Case]]) -> list[Case]:
    """A sample of the distinct cases, with every place in the callers' code in it if possible."""
    distinct: dict[str, tuple[Hashable, Case]] = {}
    for label, case in labelled:
        key = identity(case.steps)
        if key not in distinct or not case.private:
            distinct[key] = (label, case)
    chosen = []
    room = _MOST_CHARACTERS
    for case in in_turns(distinct.values(), Random(0))[:_MOST_CASES]:
        if size(case.steps) < room / 8:
            chosen.append(case)
            room -= size(case.steps)
    return sorted(chosen, key=lambda case: size(case.steps) // _LARGE)  # so that large cases do not use up the survey


def _surveyed(recording: Recording, baseline: Version, read: Collection[str], seconds: float) -> Recording:
    """Keep the cases that run, and add the variations of them that reach further into the baseline's code."""
    replayer = Replayer(recording, 2 * seconds)
    survey = replayer.run(
        baseline,
        "explore",
        recording.cases,
        read=sorted(read),
        functions=None,
        changed={},
        seed=0,
        cpu_seconds=_SURVEY_SECONDS,
        share_for_recorded=0.75,
        variations=min(1500, _VARIATIONS_FOR_A_CASE * len(recording.cases)),
        words=[],
        numbers=[],
        donors=[],
        hints=recording.hints,
    )
    if survey.failure:
        return Recording(gaps=[*recording.gaps, NotCompared(ALL_CALLS, survey.failure)])
    kept = [trial for trial in survey.trials.values() if trial.reached]
    functions = sorted({(path, name) for trial in kept for path, name in trial.reached})
    positions = {function: position for position, function in enumerate(functions)}
    cases = [
        replace(
            trial.case,
            reaches=[positions[path, name] for path, name in trial.reached],
            dearness=max(0, math.ceil(math.log(trial.seconds / _CHEAP_SECONDS + 1e-9, 3))),
            extends=sorted({positions[path, name] for path, name, _ in trial.new}),
        )
        for trial in kept
    ]
    cases += _untried(recording.cases, survey, cases)
    recording = replace(recording, cases=cases, functions=functions, views=survey.views)
    gaps = [*recording.gaps, *_stopped(survey), *_unsteady(recording, baseline, kept, seconds)]
    if survey.opaque:
        gaps.append(NotCompared(f"values of {_listed(survey.opaque)}", "Ramet cannot tell what callers see of them"))
    return replace(recording, gaps=gaps)


def _untried(recorded: Sequence[Case], survey: Replayed, tried: Sequence[Case]) -> list[Case]:
    """The cases for which the survey had no time. Each is taken to run what others with its subjects ran."""
    reaches = defaultdict(set)
    for case in tried:
        for step in case.steps:
            reaches[step["subject"]].update(case.reaches)
    return [
        replace(
            case,
            reaches=sorted({number for step in case.steps for number in reaches[step["subject"]]}),
            dearness=size(case.steps) // _LARGE,
        )
        for position, case in enumerate(recorded)
        if position not in survey.trials
    ]


def _stopped(survey: Replayed) -> list[NotCompared]:
    counts: Counter[tuple[str, str]] = Counter()
    for trial in survey.trials.values():
        reason = trial.outcomes[-1].get("stopped")
        if reason and trial.parent is None:
            later = trial.case.steps[len(trial.outcomes) - 1 :]
            subject = next((step["subject"] for step in later if step["subject"]), ALL_CALLS)
            counts[subject, _STOPS.get(reason, f"it {reason}")] += 1
    return _gaps(counts)


def _unsteady(recording: Recording, baseline: Version, trials: Sequence[Trial], seconds: float) -> list[NotCompared]:
    """The subjects whose results differ between two runs of the baseline, in a sample of the recorded cases."""
    recorded = [trial for trial in trials if trial.parent is None and "stopped" not in trial.outcomes[-1]][:200]
    again = Replayer(recording, seconds).run(
        baseline, "replay", [trial.case for trial in recorded], hash_seed=1, cpu_seconds=0.5
    )
    judge = Judge(recording, tolerance=0.0)
    subjects = {
        mismatch.subject
        for number, second in again.trials.items()
        for mismatch in judge.mismatches(recorded[number], second)
    }
    if not subjects:
        return []
    return [NotCompared(f"parts of the results of {_listed(sorted(subjects))}", "they vary on the baseline")]
