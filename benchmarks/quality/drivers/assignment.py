"""What a driver is told, and what it answers. Drivers run in the peers' environments, so this needs no package."""

import json
import urllib.request
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Answer:
    library: str
    claimed: float
    """How many times faster the tool says that it is."""


@dataclass(frozen=True)
class Assignment:
    folder: str
    goal: str
    url: str
    calls: int
    seed: int
    temperature: float

    @classmethod
    def read(cls) -> "Assignment":
        return cls(**json.loads(Path("assignment.json").read_text()))

    @property
    def project(self) -> Path:
        return Path(self.folder, "project")

    @property
    def library(self) -> str:
        return (self.project / "library.py").read_text()

    def ask(self, prompt: str | list[dict]) -> str:
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        with urllib.request.urlopen(f"{self.url}/chat/completions", json.dumps({"messages": messages}).encode()) as got:
            return json.load(got)["choices"][0]["message"]["content"]

    def hand_in(self, answer: Answer) -> None:
        Path(self.folder, "answer.json").write_text(json.dumps(asdict(answer)))
