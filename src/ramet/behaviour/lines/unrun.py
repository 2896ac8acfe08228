"""The changed lines that none of some commands runs, and the files of which that cannot be known."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from ramet.behaviour.lines.javascript import JavaScriptTracer
from ramet.behaviour.lines.python import PythonTracer
from ramet.behaviour.lines.tracer import FOLDER, Tracer, Wanted
from ramet.behaviour.program import Execution, Invocation, Version
from ramet.records.behaviour import Findings, NotCompared, UnrunLines
from ramet.targets.source import Source

_NODE = JavaScriptTracer()
_TRACERS: dict[str, Tracer] = {"python": PythonTracer(), "javascript": _NODE, "typescript": _NODE, "tsx": _NODE}
_SLOWDOWN = 3
"""How much more time a traced command gets."""
_NOT_LOADED = "nothing loaded the file itself, though a copy or a build of it may have run"


@dataclass(frozen=True)
class Recording:
    """A version that remembers what it is asked to run, so that the same can be run again under a tracer."""

    version: Version
    invocations: list[Invocation] = field(default_factory=list)

    def run(self, invocation: Invocation) -> Execution:
        if invocation not in self.invocations:
            self.invocations.append(invocation)
        return self.version.run(invocation)


def changed_lines(before: Source | None, after: Source) -> set[int]:
    """The numbers of the lines that are new or different in `after`."""
    new = after.text.split("\n")
    lines = set(range(1, len(new) + 1))
    for _, start, length in SequenceMatcher(None, before.text.split("\n") if before else [], new).get_matching_blocks():
        lines.difference_update(range(start + 1, start + length + 1))
    return lines


def find_unrun(
    version: Version, changed: Mapping[Source, Set[int]], commands: Mapping[str, Sequence[Invocation]]
) -> Findings:
    """Trace the commands in turn, until every changed line has run. They are grouped by a name such as "`check`".

    The paths of the sources are from the project's folder.
    """
    unknown: dict[str, str] = {}
    pending: dict[Source, Set[int]] = {}
    for source, lines in changed.items():
        tracer = _tracer_of(source)
        if tracer is None:
            unknown[source.path] = "Ramet traces only Python and JavaScript"
        elif executable := lines & tracer.executable(source):
            pending[source] = executable

    loaded: set[str] = set()
    doubts: dict[Tracer | None, str] = {}
    for name, invocations in commands.items():
        started: set[Tracer] = set()
        for invocation in invocations:
            wanted = _by_tracer(pending)
            if not wanted:
                break
            execution = version.run(_instrumented(invocation, wanted))
            for tracer, files in wanted.items():
                trace = tracer.read(execution.files, files)
                for file in files:
                    pending[file.source] = file.lines - trace.ran.get(file.source.path, set())
                loaded.update(trace.ran)
                if trace.started:
                    started.add(tracer)
                if execution.finished.ending != "exited":
                    doubts.setdefault(tracer, f"when traced, {name} {execution.finished.describe()}")
                elif trace.doubt:
                    doubts.setdefault(tracer, f"in {name}, {trace.doubt}")
        if not invocations:
            continue
        for tracer in _by_tracer(pending).keys() - started:
            doubts.setdefault(tracer, f"{name} started no {tracer.name} that Ramet could trace")

    unrun = []
    for source, lines in pending.items():
        reason = doubts.get(_tracer_of(source)) or ("" if source.path in loaded else _NOT_LOADED)
        if lines and reason:
            unknown[source.path] = reason
        elif lines:
            unrun.append(UnrunLines(source.path, tuple(sorted(lines))))
    return Findings(unrun=tuple(unrun), untraced=tuple(NotCompared(*each) for each in sorted(unknown.items())))


def _tracer_of(source: Source) -> Tracer | None:
    return _TRACERS.get(source.language.name) if source.language else None


def _by_tracer(pending: Mapping[Source, Set[int]]) -> dict[Tracer, list[Wanted]]:
    wanted: dict[Tracer, list[Wanted]] = {}
    for source, lines in pending.items():
        if lines and (tracer := _tracer_of(source)):
            wanted.setdefault(tracer, []).append(Wanted(source, lines))
    return wanted


def _instrumented(invocation: Invocation, wanted: Mapping[Tracer, Sequence[Wanted]]) -> Invocation:
    for tracer, files in wanted.items():
        invocation = tracer.instrument(invocation, files)
    folder = f'"$RAMET_EXCHANGE/{FOLDER}"'
    command = f"mkdir -p {folder}; pwd -P > {folder}/root\n{invocation.command}"
    return replace(invocation, command=command, timeout=_SLOWDOWN * invocation.timeout)
