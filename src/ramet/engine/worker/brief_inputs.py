"""Gathering the facts for a ticket's brief."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ramet.briefing.analysts import fuse, read_findings
from ramet.briefing.brief import Exhibit, Facts
from ramet.briefing.findings import Evidence, Finding, TrainResult, mechanical_findings
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.advice import consult
from ramet.engine.worker.context import Context
from ramet.engine.worker.minibatch import measure_on_minibatch
from ramet.engine.worker.seat_call import profile_parent
from ramet.records.measurement import WHOLE, Measurement
from ramet.records.target import Place
from ramet.records.ticket import Assignment, Candidate, Recollection
from ramet.targets.locate import function_in

_MOST_PROTECTED_NAMED = 20
_EVIDENCE_CHARACTERS = 20_000
_EXAMPLES = 3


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
        return Exhibit(candidate.origin or candidate.id, text, _evidence(context, candidate, batch).results)

    evidence = _evidence(context, parents[0], parent_run or measure_on_minibatch(context, runner, ticket, parents[0]))
    memory = assignment.memory
    findings: Sequence[Finding] = ()
    profile = None
    if ticket.varies_one_parent and context.seat_info[ticket.seat].works_on == "anything":
        if context.is_about_speed:
            profile = profile_parent(context, runner, ticket, parents[0])
        findings = _diagnose(context, runner, replace(evidence, hotspots=profile.hotspots if profile else ()))
    to_merge: Sequence[Exhibit] = ()
    if len(parents) > 1:
        to_merge = [exhibit(parent, place) for parent in parents]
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
    )


def _evidence(context: Context, candidate: Candidate, batch: Measurement | None) -> Evidence:
    """A candidate's train results and feedback, redacted for a seat to read."""
    clean = context.redactor.feedback
    if batch is None:
        return Evidence([TrainResult(WHOLE, candidate.metrics, clean(candidate.outcome.feedback))])
    rows = [TrainResult(case, row.metrics, clean(row.feedback)) for case, row in batch.cases.items()]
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
