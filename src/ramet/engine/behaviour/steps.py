"""The measuring steps that compare behaviour. Each runs the workload, so it holds a measuring slot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from ramet.behaviour.counter_examples import try_counter_example
from ramet.behaviour.oracle import Oracle, contained
from ramet.behaviour.pairing import Edits, Pairing
from ramet.behaviour.program import Invocation, Version
from ramet.engine.behaviour.plan import Plan
from ramet.engine.behaviour.version import WorkspaceVersion
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.job import Job
from ramet.evaluation.evaluator import Request
from ramet.records.behaviour import CounterExample, Findings
from ramet.targets.source import Source
from ramet.tracing import traced
from ramet.workspace.processes.environment import blank

_EFFORT_ON_THE_BASELINE = 0.2


@dataclass(frozen=True)
class ObserveBaseline:
    """Find out what candidates can be compared on."""

    plan: Plan

    @property
    def tree(self) -> str:
        return self.plan.request.tree

    def carry_out(self, job: Job, key: str) -> Findings:
        with _slot(job):
            return _oracle(job, key, self.plan, self.tree).self_test + Findings(not_compared=self.plan.gaps(job))


@dataclass(frozen=True)
class CompareBehaviour:
    """Compare a tree with the tree `reference`, which is the baseline unless the user has released a difference."""

    plan: Plan
    tree: str
    reference: str
    tests: tuple[CounterExample, ...]
    effort: float = field(repr=False)
    """See `Pairing.effort`. It may differ on a resume, so it is left out of the text from which the key is made."""
    parent: str | None = None
    """If given: also find out whether the tree's gain over this one comes only from a repeated call."""
    fresh: Request | None = None
    """The seed and cases to use in place of the search's."""
    lines: bool = False
    """Whether also to find the changed lines that nothing runs."""

    @property
    def other_trees(self) -> list[str]:
        return [self.reference, self.parent or self.reference]

    def carry_out(self, job: Job, key: str) -> Findings:
        with _slot(job):
            return _without_secrets(job, self._compare(job, key))

    @traced("validate", lambda _, job, *__: {"candidate_id": job.candidate, "phase": "behaviour"})
    def _compare(self, job: Job, key: str) -> Findings:
        request = self.fresh or self.plan.request
        baseline = _version(job, key, request, self.reference)
        candidate = _version(job, key, request, self.tree)
        parent = _version(job, key, request, self.parent) if self.parent else None
        edits = _edits(job.files, self.parent or self.reference, self.tree)
        pairing = Pairing(baseline, candidate, request.seed, self.effort, edits, parent)
        findings = Findings(not_compared=self.plan.gaps(job))
        for test in self.tests:
            findings += _try(job, test, baseline, pairing.watched)
            if findings.differences:
                return findings
        findings = _oracle(job, key, self.plan, self.reference).compare(pairing) + findings
        if self.lines and not findings.differences:
            evaluator = job.config.evaluator
            check = Invocation(evaluator.check, evaluator.timeout) if evaluator.check else None
            findings += contained("which lines ran", partial(pairing.unrun_lines, check))
        return findings


@dataclass(frozen=True)
class TryCounterExample:
    """Run a reviewer's test on a tree and on the tree `reference`."""

    plan: Plan
    tree: str
    reference: str
    test: CounterExample

    @property
    def other_trees(self) -> list[str]:
        return [self.reference]

    def carry_out(self, job: Job, key: str) -> Findings:
        baseline, candidate = (_version(job, key, self.plan.request, tree) for tree in (self.reference, self.tree))
        with _slot(job):
            return _without_secrets(job, _try(job, self.test, baseline, candidate))


@contextmanager
def _slot(job: Job) -> Iterator[None]:
    with job.hold_lease():
        job.reporter.announce("comparing behaviour")
        yield


def _version(job: Job, key: str, request: Request, tree: str) -> WorkspaceVersion:
    return WorkspaceVersion(job, key, replace(request, tree=tree))


def _edits(files: RunFiles, old: str, new: str) -> Edits:
    change = files.change(old, new)
    edits = {}
    for file, (before, after) in zip(change.files, change.contents, strict=True):
        path = file.path.removeprefix(files.baseline.project)
        edits[path] = (
            None if file.added else Source.decode(path, before),
            None if file.deleted else Source.decode(path, after),
        )
    return edits


def _oracle(job: Job, key: str, plan: Plan, tree: str) -> Oracle:
    def make() -> Oracle:
        baseline = _version(job, key, plan.request, tree)
        return Oracle(plan.comparisons(job), Pairing(baseline, baseline, plan.request.seed, _EFFORT_ON_THE_BASELINE))

    return job.machine.oracles.get(tree, make)


def _try(job: Job, test: CounterExample, baseline: Version, candidate: Version) -> Findings:
    timeout = job.config.evaluator.timeout
    return contained("a reviewer's test", partial(try_counter_example, test, baseline, candidate, timeout))


def _without_secrets(job: Job, findings: Findings) -> Findings:
    """Blank the keys that an example may hold, since findings go into the journal and into briefs."""

    def clean(text: str) -> str:
        return blank(text, job.machine.secrets)

    differences = tuple(
        replace(each, example=clean(each.example), baseline=clean(each.baseline), candidate=clean(each.candidate))
        for each in findings.differences
    )
    return replace(findings, differences=differences, repeated_call=clean(findings.repeated_call))
