"""Notes on what came of each attempt, kept between runs in Markdown files that the user may edit at any time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ramet.briefing.templating import one_line
from ramet.config.load import decode
from ramet.records import limits
from ramet.records.assignment import Recollection
from ramet.records.seat import Tried, Verdict
from ramet.workspace.files import read_regular, write_atomically

NO_SUMMARY = "with no summary"

_DIRECTIONS = "Directions"
_LESSONS = "Lessons"
_HEADING_OF: dict[Verdict, str] = {
    "worked": "What worked",
    "too small to tell": "Too small to tell",
    "stepping stone": "Stepping stones",
    "wrong": "What was wrong",
    "worse": "What was worse",
    "no difference": "What made no difference",
    "set aside": "Set aside",
}
_FAILED = "What failed"
"""Earlier releases filed all that they did not keep here, small gains too. It is read, and no longer added to."""
_FAILED_AS_SHOWN = "Not kept by earlier runs, which did not tell a small gain from a loss"
_NOTES = (*_HEADING_OF.values(), _FAILED)
_MOST_LESSONS = 10
_MOST_NOTES = 15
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

    def note(self, target: str | None, what: str, reason: str, verdict: Verdict) -> None:
        """Add a note under the heading for the attempt's verdict. One that worked also goes in the general file."""
        line = _note(what, reason)
        heading = _HEADING_OF[verdict]
        for page in dict.fromkeys([target, None] if verdict == "worked" else [target]):
            sections = self._read(page)
            older = [old for old in sections.get(heading, []) if old != line]
            sections[heading] = [*older, line][-_MOST_NOTES:]
            self._write(page, sections)

    def retract(self, target: str | None, what: str, outcome: str) -> None:
        """Remove the latest note with this `what` and `outcome` from the target's file and from the general file."""
        start = _start_of_note(what) + outcome
        for page in dict.fromkeys([target, None]):
            sections = self._read(page)
            for heading in _NOTES:
                if found := [line for line in sections.get(heading, []) if line.startswith(start)]:
                    sections[heading].remove(found[-1])
                    self._write(page, sections)
                    break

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
            sections[_LESSONS] = [f"- {one_line(line, _LONGEST_LINE)}" for line in lessons[:_MOST_LESSONS]]
            for heading in sections.keys() & _NOTES:
                sections[heading] = sections.get(heading, [])[-_LINES_KEPT_AFTER_CONDENSING:]
            self._write(target, sections)

    def _text(self, target: str | None) -> str:
        """A file's text for a brief. The newest notes come first, since a long brief is cut from the end."""
        sections = self._read(target)
        shown = {heading: lines for heading, lines in sections.items() if heading not in _NOTES}
        shown |= {heading: sections.get(heading, [])[::-1] for heading in _NOTES}
        shown[_FAILED_AS_SHOWN] = shown.pop(_FAILED)
        own = [line for line in shown.pop("", []) if line not in _PREAMBLE]
        return _as_text({"": own} | {heading: lines for heading, lines in shown.items() if lines}).strip()

    def _path(self, target: str | None) -> Path:
        return self._folder / (f"targets/{target}.md" if target else "general.md")

    def _read(self, target: str | None) -> Sections:
        data = read_regular(_followed(self._path(target)), limits.CONFIG_BYTES)
        if data is None:
            return {"": _PREAMBLE.splitlines()} | {
                heading: [] for heading in (_DIRECTIONS, _LESSONS, *_HEADING_OF.values())
            }
        return _parse(decode(data, errors="replace"))

    def _write(self, target: str | None, sections: Sections) -> None:
        with suppress(OSError):  # a lost note is no reason to stop a run
            self._path(target).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(_followed(self._path(target)), _as_text(sections).encode(errors="replace"))


def without_repeats(memory: Recollection, history: Sequence[Tried]) -> Recollection:
    """Leave out the notes on attempts that `history` lists, and those of the target that the general file has too."""
    listed = tuple(_note(tried.summary, why(tried)) for tried in history if tried.summary)
    listed += tuple(_note(NO_SUMMARY, why(tried)).removeprefix("- ") for tried in history if not tried.summary)
    general = _without(memory.general, listed)
    in_general = tuple(line for line in general.splitlines() if line.startswith("- "))
    return Recollection(general, _without(memory.target, listed + in_general))


def why(tried: Tried) -> str:
    return f"{tried.outcome}: {tried.reason}" if tried.reason else tried.outcome


def _without(text: str, endings: tuple[str, ...]) -> str:
    """Remove each note that has one of these endings, and any heading that is then empty."""
    sections = _parse(text)
    for heading in sections.keys() & _HEADING_OF.values():
        sections[heading] = [line for line in sections[heading] if not line.endswith(endings)]
    return _as_text({heading: lines for heading, lines in sections.items() if lines}).strip()


def _note(what: str, reason: str) -> str:
    return f"{_start_of_note(what)}{one_line(reason, _LONGEST_LINE // 2)})"


def _start_of_note(what: str) -> str:
    return f"- {one_line(what, _LONGEST_LINE // 2)} ("


def _parse(text: str) -> Sections:
    first, *rest = re.split(r"^## +(.+?) *$", text, flags=re.MULTILINE)
    sections: Sections = {}
    for heading, body in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        sections.setdefault(heading, []).extend(body.strip("\n").splitlines())
    return sections


def _followed(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def _as_text(sections: Sections) -> str:
    blocks = []
    for heading, lines in sections.items():
        if heading:
            blocks.append(f"## {heading}")
        blocks.append("\n".join(lines))
    return "\n\n".join(filter(None, blocks)) + "\n"
