"""Notes on what worked and what failed, kept between runs in Markdown files that the user may edit at any time."""

import re
from contextlib import suppress
from pathlib import Path

from ramet.briefing.templating import one_line
from ramet.config.load import decode
from ramet.records import limits
from ramet.records.ticket import Recollection
from ramet.workspace.files import read_regular, write_atomically

_DIRECTIONS = "Directions"
_LESSONS = "Lessons"
_WORKED = "What worked"
_UNDECIDED = "Too small to tell"
_FAILED = "What failed"
_WRONG = "What was wrong"
_NOTES = (_WORKED, _UNDECIDED, _WRONG, _FAILED)
_HEADING_OF = {"accepted": _WORKED, "undecided": _UNDECIDED, "rejected-behaviour": _WRONG}
_MOST_LINES = {_LESSONS: 10, _WORKED: 15, _UNDECIDED: 15, _WRONG: 15, _FAILED: 25}
_LINES_TO_CONDENSE = 20
_LINES_KEPT_AFTER_CONDENSING = 3
_LONGEST_LINE = 300
_PREAMBLE = """\
# Memory

Every brief includes the sections below. Edit them freely, during a run too. Ramet never changes Directions.
"""

Sections = dict[str, list[str]]
"""Lines by heading; the text before the first heading is under ""."""


class Memory:
    """Reads and writes the memory files: one per target, and a general one that `target=None` selects."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recall(self, target: str | None) -> Recollection:
        return Recollection(self._text(None), self._text(target) if target else "")

    def note(self, target: str | None, what: str, why: str, outcome: str) -> None:
        """Add a note under the heading for the attempt's outcome. An accepted one also goes in the general file."""
        line = f"- {one_line(what, _LONGEST_LINE // 2)} ({one_line(why, _LONGEST_LINE // 2)})"
        heading = _HEADING_OF.get(outcome, _FAILED)
        for page in dict.fromkeys([target, None] if heading == _WORKED else [target]):
            sections = self._read(page)
            older = [old for old in sections.get(heading, []) if old != line]
            sections[heading] = [*older, line][-_MOST_LINES[heading] :]
            self._write(page, sections)

    def retract(self, target: str | None, what: str, outcome: str) -> None:
        """Remove the latest note with this `what` and `outcome` from the target's file and from the general file."""
        start = f"- {one_line(what, _LONGEST_LINE // 2)} ({outcome}"
        heading = _HEADING_OF.get(outcome, _FAILED)
        for page in dict.fromkeys([target, None]):
            sections = self._read(page)
            if found := [line for line in sections.get(heading, []) if line.startswith(start)]:
                sections[heading].remove(found[-1])
                self._write(page, sections)

    def inherit(self, heir: str, target: str) -> None:
        """Copy the memory file of `target` to the target `heir`, unless `heir` already has one."""
        if not self._path(heir).exists() and self._path(target).exists():
            self._write(heir, self._read(target))

    def is_long(self, target: str | None) -> bool:
        """Whether the file has enough notes to be worth condensing."""
        sections = self._read(target)
        return sum(len(sections.get(heading, ())) for heading in _NOTES) >= _LINES_TO_CONDENSE

    def condense(self, target: str | None, reply: str) -> None:
        """Replace the Lessons section with the bullet points in a model's reply, and delete all but the last notes."""
        if lessons := re.findall(r"^\s*[-*] (.+)", reply, re.MULTILINE):
            sections = self._read(target)
            sections[_LESSONS] = [f"- {one_line(line, _LONGEST_LINE)}" for line in lessons[: _MOST_LINES[_LESSONS]]]
            for heading in sections.keys() & _NOTES:
                sections[heading] = sections.get(heading, [])[-_LINES_KEPT_AFTER_CONDENSING:]
            self._write(target, sections)

    def _text(self, target: str | None) -> str:
        """A file's text for a brief. The newest notes come first, since a long brief is cut from the end."""
        sections = self._read(target)
        shown = {heading: lines for heading, lines in sections.items() if heading not in _NOTES}
        shown |= {heading: sections.get(heading, [])[::-1] for heading in _NOTES}
        own = [line for line in shown.pop("", []) if line not in _PREAMBLE]
        return _as_text({"": own} | {heading: lines for heading, lines in shown.items() if lines}).strip()

    def _path(self, target: str | None) -> Path:
        return self._folder / (f"targets/{target}.md" if target else "general.md")

    def _read(self, target: str | None) -> Sections:
        data = read_regular(_followed(self._path(target)), limits.CONFIG_BYTES)
        if data is None:
            return {"": _PREAMBLE.splitlines(), _DIRECTIONS: [], _LESSONS: [], _WORKED: [], _FAILED: []}
        text = decode(data, errors="replace")
        first, *rest = re.split(r"^## +(.+?) *$", text, flags=re.MULTILINE)
        sections: Sections = {}
        for heading, body in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
            sections.setdefault(heading, []).extend(body.strip("\n").splitlines())
        return sections

    def _write(self, target: str | None, sections: Sections) -> None:
        with suppress(OSError):  # a lost note is no reason to stop a run
            self._path(target).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(_followed(self._path(target)), _as_text(sections).encode(errors="replace"))


def _followed(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def _as_text(sections: Sections) -> str:
    blocks = []
    for heading, lines in sections.items():
        if heading:
            blocks.append(f"## {heading}")
        blocks.append("\n".join(lines))
    return "\n\n".join(filter(None, blocks)) + "\n"
