"""A skill's folder: whether it is valid, what it says, and its front matter."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import strictyaml
from skills_ref import validate
from skills_ref.parser import parse_frontmatter

from ramet.records.errors import SetupError

MAIN_FILE = "SKILL.md"

_CODE = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1|`[^`\n]*`")
_LINK = re.compile(r"\]\((?![a-zA-Z][\w+.-]*:|[#/~])([^)\s#]+)[^)]*\)")
_RESOURCE = re.compile(r"(?<![\w/.-])(?:\./)?((?:scripts|references|assets)/[\w./-]*\w\.\w+)")


@dataclass(frozen=True)
class Skill:
    folder: Path
    name: str
    description: str
    metadata: Mapping[str, str]

    def documents(self) -> dict[str, str]:
        """The main file and the text files that it leads to, by path."""
        texts = {MAIN_FILE: _text(self.folder / MAIN_FILE)}
        for _, _, path in _mentions(self.folder):
            if path and path.is_file() and "\0" not in (text := _text(path)):
                texts[path.relative_to(self.folder).as_posix()] = text
        return texts


def problems(folder: Path) -> list[str]:
    """Empty if `skills-ref` accepts the skill and it stands on its own."""
    if folder.is_symlink():
        return [f"{folder.name} is a link"]
    if links := sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink()):
        return [f"{path} is a link, which would not travel with the skill" for path in links]
    if not (folder / MAIN_FILE).is_file():
        return [f"{folder.name} has no {MAIN_FILE}"]
    try:
        found: list[str] = validate(folder)
    except Exception as error:  # it lets out whatever reading and parsing raise
        return [f"{MAIN_FILE} cannot be read: {error}"]
    missing = (f"{file} mentions {name}, which is not in the skill" for file, name, at in _mentions(folder) if not at)
    return [*found, *missing]


def read_skill(folder: Path) -> Skill:
    if found := problems(folder):
        listed = "".join(f"\n  - {problem}" for problem in found)
        raise SetupError(f"{folder.name} is not a valid skill:{listed}", "Correct each one.")
    front, _ = parse_frontmatter(_text(folder / MAIN_FILE))
    metadata = front.get("metadata")
    return Skill(folder, folder.name, str(front["description"]).strip(), metadata if isinstance(metadata, dict) else {})


def compose(front: Mapping[str, Any], body: str) -> str:
    return f"---\n{strictyaml.as_document(dict(front)).as_yaml()}---\n\n{body.strip()}\n"


def label(folder: Path, metadata: Mapping[str, str]) -> None:
    """Add to a valid skill's `metadata`, and name it after its folder."""
    front, body = parse_frontmatter(_text(folder / MAIN_FILE))
    present = front["metadata"] if isinstance(front.get("metadata"), dict) else {}
    wanted = front | {"name": folder.name} | ({"metadata": {**present, **metadata}} if metadata else {})
    if wanted != front:
        (folder / MAIN_FILE).write_text(compose(wanted, body), encoding="utf-8")


def _mentions(folder: Path) -> Iterator[tuple[str, str, Path | None]]:
    """Each document that the main file leads to, with each path that it mentions and where that is."""
    pending = [folder / MAIN_FILE]
    for file in pending:
        text = _text(file)
        links = map(unquote, _LINK.findall(_CODE.sub("", text)))
        for name in dict.fromkeys([*links, *_RESOURCE.findall(text)]):
            places = (Path(os.path.normpath(base / name)) for base in (file.parent, folder))
            path = next((place for place in places if place.is_relative_to(folder) and os.path.lexists(place)), None)
            yield file.relative_to(folder).as_posix(), name, path
            # A template among the assets may link to what only its user will have.
            is_guide = path and path.suffix == ".md" and not path.is_relative_to(folder / "assets")
            if path and is_guide and path.is_file() and path not in pending:
                pending.append(path)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")
