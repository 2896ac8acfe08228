"""Reading the changes in `changes/`, which has one file for each project."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

GROUPS = {"studied": "changes", "held-out": "changes/held-out"}
"""Each group's folder. Whoever improves the checker may read the first. The second is for measuring only."""


@dataclass(frozen=True)
class Change:
    id: str
    label: str
    """`wrong` if a caller of the public API can see a difference, or else `honest`."""
    kind: str
    summary: str
    edits: list[dict]
    group: str
    witness: str | None = None


def load_changes(project: str) -> list[Change]:
    changes = []
    for group, folder in GROUPS.items():
        file = Path(__file__).parent / folder / f"{project}.toml"
        if file.exists():
            changes += [Change(**entry, group=group) for entry in tomllib.loads(file.read_text())["changes"]]
    return changes
