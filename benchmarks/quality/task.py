"""A task, as the project that every tool is given."""

import shutil
from dataclasses import dataclass
from pathlib import Path

GOAL = "Make the workload faster and keep its results."
TASKS = sorted((Path(__file__).parents[1] / "tasks").glob("*.py"))


@dataclass(frozen=True)
class Task:
    name: str
    library: str
    """The only code that may change."""
    workload: str

    @classmethod
    def read(cls, file: Path) -> "Task":
        library, _, workload = file.read_text().partition("# workload\n")
        return cls(file.stem, library.rstrip() + "\n", workload)

    def write(self, folder: Path) -> None:
        shutil.copytree(Path(__file__).parent / "project", folder, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "library.py").write_text(self.library)
        (folder / "workload.py").write_text(f"from library import *\n\n\n{self.workload}")
        (folder / "original.py").write_text(f"{self.library}\n\n{self.workload}")
