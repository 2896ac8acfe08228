"""Gathering the facts for a ticket's brief."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

from ramet.briefing.analysts import fuse, read_findings
from ramet.briefing.brief import Exhibit, Facts, RunFacts
from ramet.briefing.findings import Evidence, Finding, TrainResult, mechanical_findings
from ramet.briefing.memory import without_repeats
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.advice import consult
from ramet.engine.worker.context import Context
from ramet.engine.worker.minibatch import measure_on_minibatch
from ramet.engine.worker.seat_runs import profile_parent
from ramet.records.assignment import Assignment, Recollection
from ramet.records.candidate import Candidate
from ramet.records.measurement import WHOLE, Measurement, Metrics
from ramet.records.target import Place
from ramet.records.ticket import BASELINE, Ticket
from ramet.targets.locate import function_in

_MOST_PROTECTED_NAMED = 20
_EVIDENCE_CHARACTERS = 20_000
_EXAMPLES = 3
_DIGITS_BEYOND_NOISE = 2


def gather_facts(
    context: Context, runner: StepRunner, assignment: Assignment, place: Place | None, parent_run: Measurement | None
) -> Facts:
    """Collect the results, findings, history and hints from which the ticket's brief is written.

    `parent_run` is the first parent's run on the minibatch, if that has been made.
    """
    files = context.files
    ticket = assignment.ticket
    parents = assignment.parents
    assert ticket.seat is not None
    failure = None
    if assignment.failed:
        failure = assignment.failed.outcome.attempts[-1].as_told()
    if ticket.operator == "seed":  # there are no results yet, so the seat sees a few train cases
        rows = files.private.case_rows()
        examples = [json.dumps(rows.get(id, {"id": id}), ensure_ascii=False) for id in context.cases.train[:_EXAMPLES]]
        return Facts(examples=examples, failure=failure)

    def exhibit(candidate: Candidate, place: Place | None = None) -> Exhibit:
        """Show a candidate by its version of the target function, or else by its patch."""
        source = None
        function = None
        if place and place.function:
            source = files.source(candidate.tree, place.file)
            function = function_in(source, place.function)
        if source and function:
            text = function.code(source)
        else:
            text = files.store.patch(files.baseline.tree, candidate.tree).decode(errors="replace")
        batch = measure_on_minibatch(context, runner, ticket, candidate)
        return Exhibit(candidate.origin or candidate.id, text, _evidence(context, ticket, candidate, batch).results)

    parent_run = parent_run or measure_on_minibatch(context, runner, ticket, parents[0])
    evidence = _evidence(context, ticket, parents[0], parent_run)
    parent_seconds = assignment.parent_seconds
    if parent_run and ticket.minibatch:
        parent_seconds = parent_run.seconds / context.config.cases.repeats
    memory = without_repeats(assignment.memory, assignment.history)
    findings: Sequence[Finding] = ()
    profile = None
    if ticket.varies_one_parent and context.seat_info[ticket.seat].works_on == "anything":
        if context.is_about_speed:
            profile = profile_parent(context, runner, ticket, parents[0])
        findings = _diagnose(context, runner, replace(evidence, hotspots=profile.hotspots if profile else ()))
    to_merge: Sequence[Exhibit] = ()
    if len(parents) > 1:
        to_merge = [exhibit(parent, place) for parent in parents]
    elif ticket.operator == "rebase":
        (patch,) = assignment.patches
        to_merge = [Exhibit(patch.id, files.store.patch(patch.before, patch.after).decode(errors="replace"), ())]
    return Facts(
        evidence.results,
        evidence.feedback or evidence.failure,
        findings=findings,
        profile=profile,
        history=assignment.history,
        # The memory is redacted too, since an earlier run may have trained on cases that are now held out.
        memory=Recollection(*map(context.redactor.feedback, (memory.general, memory.target))),
        to_merge=to_merge,
        earlier_parents=[exhibit(earlier) for earlier in assignment.evidence],
        place=place,
        hints=assignment.hints,
        failure=failure,
        keeps_behaviour=context.calibration.behaviour is not None,
        protected=[*context.config.scope.protect, *files.edit_exceptions[:_MOST_PROTECTED_NAMED]],
        run=_run_facts(context, ticket),
        parent_seconds=parent_seconds,
        search_seconds=assignment.seconds_left,
    )


def _run_facts(context: Context, ticket: Ticket) -> RunFacts:
    calibration = context.calibration
    cases = context.cases
    noise = {name: scale.noise for name, scale in ticket.yardsticks.items() if scale.noise}
    return RunFacts(
        is_exact=context.is_exact(ticket),
        baseline={} if cases else _rounded(context, ticket, context.goals.baseline),
        baseline_seconds=None if cases else calibration.evaluator_seconds / context.config.cases.repeats,
        noise={} if cases.val else noise,
        cases=len(cases.train),
        has_held_out_cases=bool(cases.held_out),
        tools=calibration.tools,
        quarantined=context.screens.tampering.forbidden,
    )


def _rounded(context: Context, ticket: Ticket, metrics: Metrics) -> Metrics:
    """Drop the digits that are only noise. An exact result keeps all."""
    rounded = dict(metrics)
    for name, scale in ticket.yardsticks.items():
        if scale.noise and name in metrics:
            size = max(abs(context.goals.baseline[name]), abs(metrics[name]))
            known = math.ceil(math.log10(1 + size / scale.noise))
            rounded[name] = float(f"{metrics[name]:.{known + _DIGITS_BEYOND_NOISE}g}")
    return rounded


def _standing(context: Context, ticket: Ticket, candidate: Candidate) -> Metrics:
    """A candidate's results on the baseline's scale. Its own mean would drift with the machine, from brief to brief."""
    if candidate.id == BASELINE:
        return context.goals.baseline
    return ticket.estimate if ticket.estimate and candidate.id == ticket.rival else candidate.metrics


def _evidence(context: Context, ticket: Ticket, candidate: Candidate, batch: Measurement | None) -> Evidence:
    """A candidate's train results and feedback, redacted for a seat to read."""
    clean = context.redactor.feedback
    if batch is None:
        metrics = _rounded(context, ticket, _standing(context, ticket, candidate))
        return Evidence([TrainResult(WHOLE, metrics, clean(candidate.outcome.feedback))])
    rows = [
        TrainResult(case, _rounded(context, ticket, row.metrics), clean(row.feedback))
        for case, row in batch.cases.items()
    ]
    return Evidence(rows, clean(batch.feedback), context.redactor.output(batch.reason))


def _diagnose(context: Context, runner: StepRunner, evidence: Evidence) -> Sequence[Finding]:
    """Find likely causes of the parent's weak results: by fixed rules, and by asking any analyst seats."""
    config = context.config
    # A suite's feedback lists its benchmarks' times, which is no sign of a fault.
    diagnosed = replace(evidence, results=()) if context.calibration.benchmarks else evidence
    mechanical = mechanical_findings(diagnosed, context.goals, has_prose=context.files.edits_prose)
    if not config.brief.analysts:
        return mechanical
    text = evidence.as_text()[:_EVIDENCE_CHARACTERS]
    # In ticket order, which ticket pays for an analysis must not depend on timing.
    fused = context.caches.analyses.get(text) if config.search.order == "arrival" else None
    if not fused:
        question = context.templates.render("questions/analyse", config=config, evidence=text)
        replies = [
            consult(context, runner, f"analyst{n}", name, question) for n, name in enumerate(config.brief.analysts)
        ]
        fused = fuse([read_findings(reply, text) for reply in replies])
        context.caches.analyses[text] = fused
    return sorted([*mechanical, *fused], key=lambda finding: (finding.rival, -finding.confidence))
