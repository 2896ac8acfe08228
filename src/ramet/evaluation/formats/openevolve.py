import re
import shlex
from collections.abc import Sequence

from ramet.config.model import Evaluator
from ramet.evaluation.formats.foreign import NO_FILES, Call, Files, Foreign, Occasion, as_lines, json_object, pick
from ramet.evaluation.formats.reading import clip, require_success, result_bytes
from ramet.records.errors import SetupError
from ramet.records.measurement import BadResult, CaseResult, Output, Reading

_PYTHON_FILE = re.compile(r"""(?<=\s)('[^']+\.py'|"[^"]+\.py"|[^\s'"=]+\.py)(?!\S)""")


class OpenEvolve(Foreign):
    """Format `openevolve`: the command names a Python and a module with `evaluate(program_path)`."""

    def configure(self, settings: Evaluator, objectives: Sequence[str]) -> None:
        super().configure(settings, objectives)
        if not (module := _PYTHON_FILE.search(settings.command)):
            raise SetupError(
                'In format "openevolve", `evaluator.command` must name a Python and the evaluator\'s file.',
                'Write it as in: command = "python evaluator.py"',
            )
        self._python, self._module = settings.command[: module.start()], settings.command[module.start() :]

    def call(self, occasion: Occasion) -> Call:
        runner = occasion.supply("for_openevolve") / "call_evaluator.py"
        words = shlex.join([str(runner), str(occasion.inside / (self.settings.target or ""))])
        return Call(f"{self._python}{words} {self._module}")

    def read(self, output: Output, files: Files = NO_FILES) -> Reading:
        require_success(output)
        result = json_object(result_bytes(output), "the result")
        metrics, notes = result.get("metrics"), result.get("notes")
        if not isinstance(metrics, dict) or not isinstance(notes, dict):
            raise BadResult("something other than Ramet's caller wrote the result")
        if result.get("error") and not result.get("score"):
            raise BadResult(clip(f"the evaluator reported an error: {result['error']}"))
        if result.get("score") is None:
            raise BadResult("the evaluator returned no number")
        values = pick(output.objectives, result["score"], metrics)
        return Reading({output.cases[0]: CaseResult(values, clip(as_lines(metrics | notes)))})
