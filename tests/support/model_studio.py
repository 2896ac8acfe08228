"""A Studio over a plain folder, to call one seat without a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from ramet.records.measurement import Hotspot
from ramet.records.seat import Brief
from ramet.seats import load_seats


@dataclass
class FolderStudio:
    root: Path
    folder: Path
    names: list[str]
    hotspots: Sequence[Hotspot] = ()
    timeout: float = 120
    cancel: Event = field(default_factory=Event)
    profiles: int = 0

    @classmethod
    def holding(cls, place: Path, files: dict[str, str | bytes], **fields) -> "FolderStudio":
        studio = cls(place / "root", place / "call", list(files), **fields)
        studio.folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (studio.root / name).parent.mkdir(parents=True, exist_ok=True)
            (studio.root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return studio

    def editable(self) -> Sequence[str]:
        return self.names

    def profile(self) -> Sequence[Hotspot]:
        self.profiles += 1
        return self.hotspots

    def read(self, name: str) -> str:
        return (self.root / name).read_bytes().decode()

    @property
    def transcript(self) -> str:
        return (self.folder / "transcript.txt").read_text()


def load_seat(config, project):
    return load_seats([config], project)[config.name]


def brief(**fields) -> Brief:
    return Brief(**{"ticket": 0, "attempt": 0, "seed": 0, "goal": "Make it faster.", "text": "THE BRIEF"} | fields)
