import json
from typing import Any

from ramet.evaluation.formats.reading import read_json
from ramet.records.measurement import WHOLE, BadResult, Output, Reading


class Plugin:
    """A user's format. It returns a plain result, as in format `ramet`, so that no record of Ramet's is public."""

    def __init__(self, format: Any) -> None:
        self._format, self.per_case = format, format.per_case

    def read(self, output: Output) -> Reading:
        try:
            if isinstance(found := self._format.read(output), Reading):
                return found
            is_complete = self.per_case or output.cases == (WHOLE,)
            text = json.dumps(found if is_complete else {"cases": {output.cases[0]: found}})
        except Exception as error:
            raise BadResult(f"the format raised {type(error).__name__}: {error}") from None
        return read_json(text, output)
