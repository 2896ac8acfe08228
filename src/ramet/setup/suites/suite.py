"""The description of a benchmark suite that `ramet init` found."""

from dataclasses import dataclass, field

from ramet.setup.conversion import Tables
from ramet.setup.sources import BENCHMARKS
from ramet.workspace.patterns import literal, parents_of


@dataclass(frozen=True)
class Suite:
    """A benchmark suite, and the settings that measure it."""

    format: str
    command: str
    files: list[str]
    """The files that define the benchmarks, or how they are built."""
    stages: Tables = field(default_factory=dict)
    """The `[evaluator]` keys that replace the toolchain's: `setup`, `build`, `cache` and `check`."""
    lacks: str | None = None
    """What the user must install before the suite can run."""


def protected_paths(suite: Suite) -> list[str]:
    """The suite's files. One in a folder of benchmarks gives that folder, which has its data and helpers too."""
    paths = []
    for name in suite.files:
        folders = [folder for folder in parents_of([name]) if folder and f"{folder}/" in BENCHMARKS]
        paths.append(f"{min(folders, key=len)}/" if folders else name)
    return list(dict.fromkeys(paths))


def protect_suite(tables: Tables, suite: Suite) -> None:
    """Edit `tables` so that no candidate can change the suite, whatever `scope.edit` is or becomes."""
    scope = tables["scope"]
    scope["protect"] = [*scope.get("protect", ()), *map(literal, protected_paths(suite))]
