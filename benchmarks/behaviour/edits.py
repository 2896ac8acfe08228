"""Editing a release by line numbers.

Run as a script, it is the scripted seat: it applies the proposal that has its ticket's number to the current folder.
"""

import json
import os
from pathlib import Path

PROPOSALS = "proposals.json"


def apply_edits(root: Path, edits: list[dict]) -> None:
    """Put each edit's `text` in place of its `lines` (first and last), or else `before` a line.

    The numbers are those of the release, from 1. A file keeps its line endings.
    """
    for edit in sorted(edits, key=_span, reverse=True):
        file = root / edit["file"]
        lines = file.read_bytes().splitlines(keepends=True)
        start, end = _span(edit)
        if not 0 <= start <= end <= len(lines):
            raise ValueError(f"{edit['file']} has no lines {start + 1} to {end}")
        newline = "\r\n" if lines[0].endswith(b"\r\n") else "\n"
        lines[start:end] = [edit["text"].replace("\n", newline).encode()]
        file.write_bytes(b"".join(lines))


def _span(edit: dict) -> tuple[int, int]:
    if "before" in edit:
        return edit["before"] - 1, edit["before"] - 1
    return edit["lines"][0] - 1, edit["lines"][1]


if __name__ == "__main__":
    proposal = json.loads(Path(PROPOSALS).read_text())[int(os.environ["RAMET_TICKET"])]
    apply_edits(Path(), proposal["edits"])
    print(proposal["summary"])
