"""The steps that build, check and evaluate a tree. Their workspaces include the private files."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from ramet.engine.steps.job import Job
from ramet.evaluation.activation import shows
from ramet.evaluation.evaluator import Request, evaluator_program
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.measurement import Measurement
from ramet.records.steps import Answer, Gate


@dataclass(frozen=True)
class BuildAndCheck:
    """Run `build` and `check` on a tree."""

    tree: str

    def carry_out(self, job: Job, key: str) -> Gate:
        settings = job.config.evaluator
        # Tests may need a GPU, and only a measuring slot has one.
        slot = job.hold_lease() if settings.devices else nullcontext()
        with slot, job.machine.measuring_pool.lend(job.files.private.added_to(self.tree)) as workspace:
            if failure := job.prepare(workspace, self.tree):
                return Gate("build", failure)
            if not settings.check:
                return Gate()
            checked = job.run_stage("check", job.launch_spec(key, workspace))
            job.share_dependencies(workspace, self.tree)
        if checked.ok:
            return Gate(seconds=checked.seconds)
        return Gate("check", checked.explain("`check`"), checked.seconds)


@dataclass(frozen=True)
class Evaluate:
    """Run the evaluator once."""

    request: Request

    @property
    def tree(self) -> str:
        return self.request.tree

    def carry_out(self, job: Job, key: str) -> Measurement:
        request = self.request
        machine = job.machine
        if request.throwaway:
            loan = machine.measuring_pool.throwaway()
        else:
            loan = machine.measuring_pool.lend(job.files.private.added_to(self.tree), request.lane)
        with job.hold_lease(), loan as workspace:
            if failure := job.prepare(workspace, self.tree):
                return Measurement(self.tree, request.split, request.seed, "failed", reason=failure)
            spec = job.launch_spec(key, workspace, held_out=request.split != "train")
            spec = replace(spec, cores=machine.lease.current.cores)
            job.reporter.announce(request.phase, spec.log)
            measured = machine.evaluator.evaluate(request, spec, job.cancel)
            job.share_dependencies(workspace, self.tree)
        measured = replace(measured, places=(f"device {spec.devices}",) if spec.devices else ())
        if request.sign and measured.status == "ok":
            measured = replace(measured, sign_status=shows(request.sign, machine.launcher, spec, job.cancel))
        if spec.log.exists():
            measured = replace(measured, log=str(spec.log.relative_to(job.files.run.path)))
        return measured


@dataclass(frozen=True)
class ListCases:
    """Run `cases.command`, which prints the ids of the cases."""

    tree: str
    command: str

    def carry_out(self, job: Job, key: str) -> Answer:
        with job.machine.measuring_pool.lend() as workspace:
            job.prepare(workspace, self.tree)
            program = evaluator_program(job.config.evaluator, self.command)
            finished = job.machine.launcher.run(program, job.launch_spec(key, workspace), job.cancel)
        if not finished.ok:
            raise SetupError(finished.explain("`cases.command`"), "Make it print one case id per line and exit 0.")
        if len(finished.stdout) >= limits.OUTPUT_TAIL_BYTES:
            raise SetupError("`cases.command` printed over 1 MB.", "Write the cases to a file and use `cases.file`.")
        return Answer(finished.stdout.decode("utf-8-sig", errors="replace"))
