"""Running the user's setup, build, check and evaluator commands in a workspace."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Literal

from ramet.config.model import Config, EvaluatorSettings
from ramet.evaluation.activation import Sign
from ramet.evaluation.case_files import Row
from ramet.evaluation.formats import load_format
from ramet.evaluation.formats.base import EvaluatorRun, ShellCommand
from ramet.evaluation.meters import METERS
from ramet.evaluation.meters.base import Meter
from ramet.evaluation.meters.instructions import QuickInstructions
from ramet.records import limits
from ramet.records.baseline import Baseline
from ramet.records.errors import RunStopped
from ramet.records.measurement import WHOLE, BadResult, CaseResult, Measurement, Output, Reference, Split
from ramet.records.process import TRY_AGAIN, Finished, Program
from ramet.tracing import traced
from ramet.workspace.files import read_regular
from ramet.workspace.processes.environment import (
    PACKAGE_SOURCES,
    blank,
    blank_bytes,
    dropped_but_relevant,
    inherited,
    secrets_in,
)
from ramet.workspace.sandbox.launcher import Launcher, LaunchSpec

Stage = Literal["setup", "build", "check"]
_TIME_FOR_SETUP = 3600
_TRIES_FOR_A_STAGE = 4


@dataclass(frozen=True)
class Request:
    """What to measure: a git tree, on some cases of one split (train, val or test), with one seed."""

    tree: str
    split: Split
    cases: tuple[str, ...]
    seed: int
    candidate: str
    phase: str
    sign: Sign | None = None
    """The seat's check that its change ran, to apply to the evaluator's log and artifacts."""
    lane: int | None = None
    """Requests with the same lane number reuse one workspace, which other lanes never get."""
    seed_shift: int | None = None
    """A number to add to every seed that the project's Python code sets."""
    throwaway: bool = False
    """Whether the run gets a new workspace, which is then removed."""
    reference: Reference | None = None
    """The format's notes on the baseline's result, such as its units; see `Output.reference`."""
    counts: bool = False
    """Whether the run counts instructions to guide the search, in place of measuring the objective."""


Judge = Callable[[Request, LaunchSpec, Event], Measurement]
"""A function that measures in place of the evaluator command, when a measurement takes several programs."""

Wrap = Callable[[Program], Program]
"""A function that returns the program which runs the given one under a profiler."""


class Evaluator:
    """Runs the user's `setup`, `build`, `check` and evaluator commands, and reads the result."""

    def __init__(
        self,
        config: Config,
        baseline: Baseline,
        launcher: Launcher,
        judge: Judge | None,
        case_rows: Callable[[], Mapping[str, Row]],
    ) -> None:
        self.settings = config.evaluator
        self.format = load_format(config)
        self._features = config.reported_features
        self._baseline = baseline
        self._launcher = launcher
        self._lost: set[str] = set()
        """The tree ids and scratch folders of the runs whose supervisor process has been killed before."""
        self._judge = judge
        self._case_rows = case_rows

    def run_stage(self, stage: Stage, spec: LaunchSpec, cancel: Event) -> Finished:
        lines = {"setup": self.settings.setup, "build": self.settings.build, "check": self.settings.check}
        command = self.format.stage_command(lines[stage] or "", self._launcher.inside(spec.root))
        program = evaluator_program(self.settings, command.line, command.variables)
        if stage == "setup":
            # It runs on the baseline alone, so it may have the network and the package registries' logins.
            program = replace(program, network=True, readable=[Path.home() / ".npmrc", Path.home() / ".netrc"])
            program = replace(program, passed=[*program.passed, *PACKAGE_SOURCES])
            spec = replace(spec, timeout=max(spec.timeout, _TIME_FOR_SETUP), keeps_home=True)
        for _ in range(_TRIES_FOR_A_STAGE):
            finished = self._launcher.run(program, spec, cancel)
            disturbance = None if finished.ok else self._disturbance(finished, str(spec.scratch))
            if disturbance is None:
                return finished
            if spec.receipt:
                spec.receipt.unlink(missing_ok=True)
        raise RunStopped(
            f"`{stage}` was disturbed {_TRIES_FOR_A_STAGE} times in a row; at the last, {disturbance}.",
            "Keep the machine awake, then run `ramet resume`.",
        )

    def _disturbance(self, finished: Finished, subject: str) -> str | None:
        """Why the run must be repeated: the machine slept, or its supervisor was killed. Else None."""
        if finished.slept:
            return "the machine slept or Ramet was stopped while it ran"
        # Without process isolation the candidate may have killed the supervisor itself, so retry only once.
        isolated = self._launcher.capabilities.isolates_processes
        if finished.ending == "lost" and (isolated or subject not in self._lost):
            self._lost.add(subject)
            return "the process that supervised it was killed"
        return None

    @traced("evaluate", lambda _, request, *__, **___: _identity(request))
    def evaluate(
        self, request: Request, spec: LaunchSpec, cancel: Event, *, profile: Wrap | None = None
    ) -> Measurement:
        """Run the evaluator once. Files that it leaves in the scratch folder stay there for the caller.

        With `profile`, it runs under a profiler, so its figures must not be used.
        """
        if self._judge:  # a judge has nothing to profile
            return self._judge(replace(request, cases=()) if profile else request, spec, cancel)
        root = spec.root / self._baseline.project
        inside = self._launcher.inside(spec.root)
        run = EvaluatorRun(root, inside, spec.scratch, request.cases)
        if self.format.collects and not os.path.lexists(run.outbox):
            run.outbox.mkdir()
        command = self.format.command(run)
        if command.earlier_files is not None:  # a resume must rerun it, as it loses the result files in the workspace
            spec = replace(spec, receipt=None)
        variables = {**self.variables(request, spec), **command.variables}
        program = evaluator_program(self.settings, command.line, variables)
        meter = None if profile else self._meter(request)
        if profile:
            program = profile(program)
        if meter:
            program = meter.wrap(program, spec.scratch)
        finished = self._launcher.run(program, spec, cancel)
        measured = self._measurement(request, finished, run, command, meter)
        if request.seed_shift is not None:
            measured = replace(measured, seeded_at=_read_seed_report(spec.scratch))
        if disturbance := self._disturbance(finished, request.tree):
            return Measurement(request.tree, request.split, request.seed, "retry", reason=disturbance, usd=measured.usd)
        return measured

    def _meter(self, request: Request) -> Meter | None:
        if request.counts:
            return QuickInstructions()
        return METERS[self.settings.measure] if self.format.uses_meter else None

    def _measurement(
        self, request: Request, finished: Finished, run: EvaluatorRun, command: ShellCommand, meter: Meter | None
    ) -> Measurement:
        uncounted = Measurement(
            request.tree, request.split, request.seed, seconds=finished.seconds, cpu_seconds=finished.cpu_seconds
        )
        if finished.ending == "exited" and finished.code == TRY_AGAIN:
            return replace(uncounted, status="retry", reason=finished.explain("the evaluator"))
        charged = replace(uncounted, evaluations=max(1, len(request.cases)))
        if finished.ending != "exited":
            timed_out = finished.ending == "timeout"
            return replace(charged, status="failed", reason=finished.explain("the evaluator"), timed_out=timed_out)
        secrets = secrets_in(inherited(self.settings.env))
        try:
            output = self._output(finished, run, command, request.reference, secrets)
            if meter and finished.ok:
                output = replace(output, metered=meter.read(finished, run.scratch))
            if request.counts:
                output = replace(output, objectives=(QuickInstructions.objective,))
            reading = self.format.read(output)
        except BadResult as error:
            reason = str(error)
            if error.quotes_output and (tail := finished.tail()):
                reason += f"; it printed:\n{tail}\n{finished.denial}".rstrip()
            return replace(charged, status="failed", reason=blank(reason, secrets))
        return replace(
            charged,
            status="retry" if reading.retry else "ok",
            reason="the evaluator asked for a retry" if reading.retry else "",
            cases={case: self._with_features(result) for case, result in reading.cases.items()},
            feedback=reading.feedback,
            evaluations=len(reading.cases),
            usd=reading.usd,
            reference=reading.reference if request.reference == {} else None,
        )

    def _with_features(self, result: CaseResult) -> CaseResult:
        """Move the features out of the metrics. The format has read them as further objectives."""
        if not self._features:
            return result
        metrics = dict(result.metrics)
        features = {name: metrics.pop(name) for name in self._features if name in metrics}
        return replace(result, metrics=metrics, features=features)

    def _output(
        self,
        finished: Finished,
        run: EvaluatorRun,
        command: ShellCommand,
        reference: Reference | None,
        secrets: Sequence[str],
    ) -> Output:
        result = read_regular(run.scratch / "result", limits.RESULT_BYTES)
        files = self.format.collect(run, command)
        return Output(
            exit_code=finished.code,
            seconds=finished.seconds,
            stdout=finished.stdout,
            stderr=finished.stderr,
            result=result and blank_bytes(result, secrets),
            objectives=self.format.objectives,
            cases=run.cases,
            reference=reference,
            folder=str(run.inside),
            files={name: blank_bytes(content, secrets) for name, content in files.items()},
        )

    def variables(self, request: Request, spec: LaunchSpec) -> dict[str, str]:
        """The evaluator's own environment variables. The files that they name are created."""
        scratch = spec.scratch
        top = self._launcher.top_inside(spec.root)
        variables = {
            "RAMET_RESULT": str(scratch / "result"),
            "RAMET_SEED": str(request.seed),
            "RAMET_SPLIT": request.split,
            "RAMET_ARTIFACTS": str(scratch / "artifacts"),
            "RAMET_PRIVATE": str(scratch / "private.json"),
        }
        (scratch / "artifacts").mkdir(exist_ok=True)
        _write_json(scratch / "private.json", [str(top / path) for path in self._baseline.private])
        if request.seed_shift is not None:
            variables["RAMET_SEED_SHIFT"] = str(request.seed_shift)
            variables["RAMET_SEED_ROOT"] = str(top / self._baseline.project)
            variables["RAMET_SEED_REPORT"] = str(scratch / "seeds")
        if request.cases and request.cases != (WHOLE,):
            _write_json(scratch / "cases.json", request.cases)
            variables["RAMET_CASES"] = str(scratch / "cases.json")
            if rows := self._case_rows():
                _write_json(scratch / "rows.json", {id: rows[id] for id in request.cases if id in rows})
                variables["RAMET_ROWS"] = str(scratch / "rows.json")
            if not self.format.per_case:
                variables["RAMET_CASE"] = request.cases[0]
        return variables


def evaluator_program(settings: EvaluatorSettings, command: str, variables: Mapping[str, str] | None = None) -> Program:
    """A shell command with the environment, network and writable folders that the [evaluator] table allows."""
    return Program(
        ("/bin/sh", "-c", command),
        env=variables or {},
        passed=settings.env,
        network=settings.network,
        writable=[Path(folder) for folder in settings.writable],
    )


def dropped_variables(settings: EvaluatorSettings) -> list[str]:
    """The names of the user's variables that the evaluator's commands do not get, although they may matter."""
    commands = filter(None, (settings.setup, settings.build, settings.check, settings.command))
    return dropped_but_relevant(settings.env, commands, network=settings.network)


def _read_seed_report(scratch: Path) -> tuple[str, ...] | None:
    """The places that the start-up hook noted, without repeats. None if it wrote no report."""
    report = read_regular(scratch / "seeds", limits.RESULT_BYTES)
    if report is None:
        return None
    return tuple(dict.fromkeys(filter(None, report.decode(errors="replace").splitlines())))


def _write_json(path: Path, value: object) -> None:
    path.unlink(missing_ok=True)  # after a crash, a child may have left a link here
    path.write_text(json.dumps(value))


def _identity(request: Request) -> dict[str, object]:
    return {"candidate_id": request.candidate, "split": request.split, "phase": request.phase}
