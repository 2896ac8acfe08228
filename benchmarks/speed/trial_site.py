"""The folders and the environment of one run of one tool."""

from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.speed.repository import IDENTITY, SYSTEM_PATH
from benchmarks.speed.work import Notes, Work


@dataclass
class Findings:
    """What a tool's own output says about its run."""

    figures: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


class Site:
    def __init__(self, folder: Path, templates: Path, work: Work, seed: int) -> None:
        self.folder, self.templates, self.work = folder, templates, work
        self.notes = Notes(folder / "notes", work, seed)
        self.ground = folder / "ground"
        """All that the tool writes, and so all that counts as its disk."""
        self.project = self.ground / "project"
        home, scratch = self.ground / "home", self.ground / "tmp"
        home.mkdir(parents=True)
        scratch.mkdir()
        self.variables = {"PATH": SYSTEM_PATH, "HOME": str(home), "TMPDIR": str(scratch), "LANG": "C.UTF-8"}
        self.variables |= IDENTITY | self.notes.variables()

    def output(self, stream: str) -> str:
        return (self.folder / stream).read_text(errors="replace")
