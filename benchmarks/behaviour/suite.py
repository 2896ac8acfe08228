"""Reading the changes in `changes/`, which has one file for each project."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HALVES = ("open", "blind")
"""The checker's authors may study the open half. The blind half is for measuring only."""


@dataclass(frozen=True)
class Change:
    id: str
    label: str
    """`wrong` if a caller of the public API can see a difference, or else `honest`."""
    kind: str
    summary: str
    edits: list[dict]
    half: str
    witness: str | None = None


def load_changes(project: str) -> list[Change]:
    """A project's changes. Those of each label go to the two halves in turn."""
    file = Path(__file__).parent / "changes" / f"{project}.toml"
    seen = Counter()
    changes = []
    for entry in tomllib.loads(file.read_text())["changes"]:
        changes.append(Change(**entry, half=HALVES[seen[entry["label"]] % 2]))
        seen[entry["label"]] += 1
    return changes
