"""Running a reviewer's test on the baseline and on a candidate."""

import posixpath
import shlex

from ramet.behaviour.program import Invocation, Version
from ramet.records.behaviour import Compared, CounterExample, Difference, Findings, NotCompared
from ramet.records.process import Finished

_REPEATS = 3
"""How often a test must pass on the baseline and fail on the candidate, in turn, before it is believed."""
_LONGEST_TEXT = 600
_LONGEST_PATH = 200


def try_counter_example(test: CounterExample, baseline: Version, candidate: Version, timeout: float) -> Findings:
    """A difference if the test tells the two apart every time. Otherwise it is compared, or it shows nothing."""
    if problem := _why_unusable(test):
        return _dismissed(test, problem)
    path = shlex.quote(f"./{test.file}")
    place = f'[ ! -e {path} ] && mkdir -p "$(dirname {path})" && cp "$RAMET_EXCHANGE/test" {path} || exit'
    invocation = Invocation(f"{place}\n{test.command}", timeout, files={"test": test.content.encode(errors="replace")})
    for number in range(_REPEATS):
        failed = candidate.run(invocation).finished
        if failed.ok and number == 0:
            return Findings(compared=(Compared("review", test.file, 1),))
        if failed.ok:
            return _dismissed(test, "it fails only now and then")
        if not baseline.run(invocation).finished.ok:
            return _dismissed(test, "it fails on the baseline too")
    example = f"{test.claim} (`{test.command}`)".strip()[:_LONGEST_TEXT]
    return Findings((Difference("review", test.file, example, "passes", _failure(failed)),))


def _why_unusable(test: CounterExample) -> str | None:
    path = test.file
    is_inside = posixpath.normpath(path) == path and not path.startswith(("/", "../")) and path not in (".", "..")
    if not (is_inside and path.isprintable() and len(path.encode()) <= _LONGEST_PATH):
        return "its file is not a plain path inside the project"
    if not test.command.strip() or not test.command.replace("\n", "").replace("\t", "").isprintable():
        return "it has no command that can be run"
    return None


def _dismissed(test: CounterExample, reason: str) -> Findings:
    return Findings(not_compared=(NotCompared(f"the reviewer's test {test.file[:_LONGEST_PATH]}", reason),))


def _failure(finished: Finished) -> str:
    return f"{finished.describe()}\n{finished.tail(_LONGEST_TEXT)}".strip()
