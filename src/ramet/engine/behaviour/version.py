"""A tree as the `behaviour` package runs it: in a measuring workspace, inside the sandbox."""

import os
from dataclasses import replace
from pathlib import Path

from ramet.behaviour.program import Execution, Invocation
from ramet.engine.steps.job import Job
from ramet.evaluation.evaluator import Request, evaluator_program
from ramet.records import limits
from ramet.records.process import Finished
from ramet.workspace.files import fresh_folder, read_regular, remove, walk_files, write_files
from ramet.workspace.sandbox.launcher import LaunchSpec
from ramet.workspace.sandbox.temporary import short_name, tmp_beside

_MOST_BYTES_LEFT = 128 * limits.MEGABYTE


class Unbuildable(Exception):
    """`build` failed on a tree on which it had passed."""


class WorkspaceVersion:
    """Implements `Version`. Every command starts from the tree's own files, whatever an earlier one wrote."""

    def __init__(self, job: Job, key: str, request: Request) -> None:
        """`request` names the tree, and gives the variables that the evaluator's command expects."""
        self._job = job
        self._key = f"behaviour/{key}"  # seats are not shown the logs of a subfolder
        self._request = request

    def run(self, invocation: Invocation) -> Execution:
        job = self._job
        machine = job.machine
        tree = self._request.tree
        with machine.measuring_pool.lend(job.files.private.added_to(tree)) as workspace:
            failure = job.prepare(workspace, tree)
            if not failure:
                spec = job.launch_spec(self._key, workspace, invocation.timeout)
                return self._launch(invocation, replace(spec, receipt=None, cores=machine.lease.current.cores))
        raise Unbuildable(failure)

    def _launch(self, invocation: Invocation, spec: LaunchSpec) -> Execution:
        job = self._job
        evaluator = job.machine.evaluator
        exchange = fresh_folder(spec.scratch / "exchange")
        write_files(exchange, invocation.files)
        variables = evaluator.variables(self._request, spec) | {"RAMET_EXCHANGE": str(exchange), **invocation.variables}
        program = evaluator_program(job.config.evaluator, invocation.command, variables)
        try:
            finished = job.machine.launcher.run(replace(program, python_hook=invocation.python_hook), spec, job.cancel)
            return Execution(self._with_constant_paths(finished, spec), _files_in(exchange))
        finally:
            remove(spec.log)
            job.forget(self._key)

    def _with_constant_paths(self, finished: Finished, spec: LaunchSpec) -> Finished:
        """Replace the paths that say only where this run happened to take place."""

        def constant(output: bytes) -> bytes:
            output = output.replace(os.fsencode(spec.root), os.fsencode(self._job.files.top))
            output = output.replace(os.fsencode(short_name(tmp_beside(spec.scratch))), b"/scratch.tmp")
            if spec.cache:
                output = output.replace(os.fsencode(spec.cache), b"/cache")
            return output.replace(os.fsencode(spec.scratch), b"/scratch")

        return replace(finished, stdout=constant(finished.stdout), stderr=constant(finished.stderr))


def _files_in(folder: Path) -> dict[str, bytes]:
    """The regular files that a command left, by their path in the folder, for as long as there is room."""
    if folder.is_symlink():
        return {}
    files: dict[str, bytes] = {}
    room = _MOST_BYTES_LEFT
    for path in walk_files(folder):
        content = read_regular(path, room)
        if content is not None and len(content) <= room:
            room -= len(content)
            files[path.relative_to(folder).as_posix()] = content
    return files
