"""The part of preflight that finds out what candidates can be compared with the baseline on."""

from dataclasses import replace

from ramet.engine.behaviour.plan import Plan, sample_files
from ramet.engine.behaviour.steps import ObserveBaseline
from ramet.engine.steps.runner import StepRunner
from ramet.records.errors import SetupError
from ramet.records.proof import Calibration
from ramet.workspace.processes import clock


def with_behaviour(runner: StepRunner, calibration: Calibration) -> Calibration:
    config = runner.config
    is_from_an_earlier_release = "behaviour" not in runner.files.started.config
    if not config.keeps_behaviour or is_from_an_earlier_release:
        return calibration
    if config.behaviour.inputs and not sample_files(config, runner.files):
        raise SetupError(
            f"`behaviour.inputs` ({', '.join(config.behaviour.inputs)}) matches no file.",
            "Name sample files in the project that are neither private nor git-ignored.",
        )
    began = clock.now()
    findings = runner.run_step("behaviour", ObserveBaseline(Plan.of(runner, calibration)))
    return replace(calibration, behaviour=findings, behaviour_seconds=clock.now() - began)
