import re

from ramet.evaluation.formats.reading import last_line, number, require_success
from ramet.records.measurement import BadResult, CaseResult, Output, Reading


class NumberLine:
    """Format `numbers`: one number per objective on the last line of standard output."""

    per_case = False

    def read(self, output: Output) -> Reading:
        require_success(output)
        line, names = last_line(output), output.objectives
        try:
            values = dict(zip(names, map(float, re.split(r"[\s,;]+", line)), strict=True))
        except ValueError:
            wanted = f"{len(names)} plain number{'s' * (len(names) > 1)} ({', '.join(names)})"
            raise BadResult(f"the last line must be {wanted}, but it is {line[:200]!r}") from None
        return Reading({output.cases[0]: CaseResult({name: number(name, values[name]) for name in names})})
