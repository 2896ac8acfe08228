"""What the baseline did, packed into a string that can be stored."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from ramet.behaviour.outputs.batch import Observation

_MOST_CHARACTERS = 1 << 20
_ANY_BYTES = "latin-1"


@dataclass(frozen=True)
class Expectation:
    """The baseline's runs of each trial, or why there are none."""

    runs: Sequence[Sequence[Observation]] = ()
    """A trial has no runs here if its output was too large to store, so the baseline must be run again."""
    seed: int = 0
    """From which the trials were derived."""
    problem: str = ""

    def pack(self) -> str:
        packed = self._packed()
        if len(packed) > _MOST_CHARACTERS:
            return Expectation([[] for _ in self.runs], self.seed, self.problem)._packed()
        return packed

    def _packed(self) -> str:
        contents: dict[bytes, int] = {}
        runs = [[_row(observation, contents) for observation in trial] for trial in self.runs]
        texts = [content.decode(_ANY_BYTES) for content in contents]
        document = {"runs": runs, "contents": texts, "seed": self.seed, "problem": self.problem}
        return base64.b64encode(zlib.compress(json.dumps(document).encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> "Expectation":
        document = json.loads(zlib.decompress(base64.b64decode(packed)))
        contents = {number: text.encode(_ANY_BYTES) for number, text in enumerate(document["contents"])}
        runs = []
        for rows in document["runs"]:
            trial = []
            for status, seconds, numbers in rows:
                outputs = {path: contents.get(number) for path, number in numbers.items()}
                trial.append(Observation(status, seconds, outputs))
            runs.append(trial)
        return cls(runs, document["seed"], document["problem"])


def _row(observation: Observation, contents: dict[bytes, int]) -> list[object]:
    """An observation with each output replaced by its number in `contents`, so that equal ones are stored once."""
    numbers: dict[str, int | None] = {}
    for path, content in observation.outputs.items():
        numbers[path] = None if content is None else contents.setdefault(content, len(contents))
    return [observation.status, observation.seconds, numbers]
