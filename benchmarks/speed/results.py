"""The samples taken so far, kept in a JSON Lines file so that an interrupted benchmark can go on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.speed.work import Work


@dataclass(frozen=True)
class Trial:
    tool: str
    work: Work
    repeat: int


@dataclass(frozen=True)
class Sample:
    trial: Trial
    figures: dict[str, float]
    faults: list[str]


class Results:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.samples: dict[Trial, Sample] = {}
        for line in path.read_text().splitlines() if path and path.exists() else ():
            record = json.loads(line)
            trial = Trial(**record["trial"] | {"work": Work(**record["trial"]["work"])})
            self.samples[trial] = Sample(trial, record["figures"], record["faults"])  # the latest counts

    def add(self, sample: Sample) -> None:
        self.samples[sample.trial] = sample
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write(json.dumps(asdict(sample)) + "\n")

    def of(self, tool: str, work: Work) -> list[Sample]:
        return [sample for trial, sample in self.samples.items() if (trial.tool, trial.work) == (tool, work)]
