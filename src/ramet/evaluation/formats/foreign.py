"""The base of formats whose evaluators were written for another tool, and are called as that tool calls them."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

from ramet import workspace
from ramet.config.model import Evaluator
from ramet.evaluation.formats.reading import as_text, number
from ramet.records.measurement import BadResult, Metrics, Output, Reading
from ramet.workspace.files import remove

Files = Mapping[str, bytes]
"""What an evaluator left in its outbox, by name."""

NO_FILES: Files = MappingProxyType({})
_RUNTIME = Path(workspace.__file__).parent / "runtime" / "foreign"


@dataclass(frozen=True)
class Occasion:
    """One run of the evaluator, before it starts."""

    root: Path
    """The project's folder, as Ramet's own process reaches it."""
    inside: Path
    """The same folder, as the evaluator sees it."""
    scratch: Path
    cases: tuple[str, ...]

    @property
    def outbox(self) -> Path:
        return self.scratch / "outbox"

    def supply(self, name: str) -> Path:
        """Copy one of Ramet's folders of helpers to where the evaluator can read it."""
        remove(copy := self.scratch / name)
        shutil.copytree(_RUNTIME / name, copy, ignore=shutil.ignore_patterns("__pycache__"))
        return copy


@dataclass(frozen=True)
class Call:
    command: str
    variables: Mapping[str, str] = field(default_factory=dict)


class Foreign(ABC):
    per_case = False
    collects: ClassVar[Sequence[str]] = ()
    """Patterns for the files in the outbox that `read` gets."""

    def configure(self, settings: Evaluator, objectives: Sequence[str]) -> None:
        """Called once, before any run. Raises SetupError."""
        self.settings = settings

    def call(self, occasion: Occasion) -> Call:
        return Call(self.settings.command)

    @abstractmethod
    def read(self, output: Output, files: Files = NO_FILES) -> Reading:
        """Raises BadResult if the candidate failed."""


def json_object(data: bytes | None, name: str) -> dict[str, Any]:
    if data is None:
        raise BadResult(f"the evaluator wrote no {name}")
    try:
        found = json.loads(text := as_text(data))
    except (ValueError, RecursionError) as error:
        raise BadResult(f"{name} is not JSON ({error})") from None
    if not isinstance(found, dict):
        raise BadResult(f"{name} is not a JSON object: {text.strip()[:200]!r}")
    return found


def pick(objectives: Sequence[str], score: object, others: Mapping[str, object], where: str = "") -> Metrics:
    """The objective `score` is the one that the other tool maximises. Any other is looked up by its name."""
    values = {**others, "score": score}
    if missing := [name for name in objectives if name not in values]:
        raise BadResult(f"the result{where} has no `{missing[0]}`; it has: {', '.join(list(values)[-10:])}")
    return {name: number(name, values[name], where) for name in objectives}


def as_lines(notes: Mapping[str, object]) -> str:
    return "\n".join(f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in notes.items())
