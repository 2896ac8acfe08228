"""A three-way merge of a source file, one definition at a time.

Git calls it a conflict when two edits touch, as when each adds a function at the same place. Here edits conflict only
if they meet within one definition.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ramet.targets.definitions import Part, parts_of
from ramet.targets.languages import PYTHON
from ramet.targets.source import Source
from ramet.targets.syntax import parse, syntax_error

MergeText = Callable[[bytes, bytes, bytes], bytes | None]
"""A merge by lines of the base's, our and their text. It returns None for a conflict."""


class _Conflict(Exception):
    """The two sides' edits cannot be joined without writing new code."""


def merge_definitions(path: str, base: bytes, ours: bytes, theirs: bytes, merge_text: MergeText) -> bytes | None:
    """The file with both sides' edits. None if they conflict, or if it is not code that Ramet can parse."""
    sources = []
    for content in (base, ours, theirs):
        source = Source.decode(path, content)
        if source is None or source.language is None or parse(source).has_error:
            return None
        sources.append(source)
    if len({(source.encoding, source.mark) for source in sources}) > 1:
        return None
    original = sources[0]
    merger = _Merger(merge_text, imports_may_repeat=original.language is PYTHON)
    try:
        merged = original.with_text(merger.merge(*map(parts_of, sources)).decode())
    except _Conflict:
        return None
    return None if syntax_error(merged, original) else merged.encode()


@dataclass(frozen=True)
class _Merger:
    """Merges lists of parts. Its methods raise _Conflict."""

    merge_text: MergeText
    imports_may_repeat: bool
    """Whether a name may be imported twice, so that both sides' new versions of one import can stay."""

    def merge(self, base: Sequence[Part], ours: Sequence[Part], theirs: Sequence[Part]) -> bytes:
        sides = [{part.name: part for part in side} for side in (base, ours, theirs)]
        self._refuse_rival_statements(*sides)
        texts = {name: self._text(*(side.get(name) for side in sides)) for name in set().union(*sides)}
        *inner, last = (texts[name] for name in _order(base, ours, theirs))
        if any(text and not text.endswith(b"\n") for text in inner[:-1]):  # it was the last line of a file
            raise _Conflict
        return b"".join(inner) + last

    def _text(self, base: Part | None, ours: Part | None, theirs: Part | None) -> bytes:
        """One part's merged text, which is empty if the part is removed."""
        old, own, other = (part.text if part else b"" for part in (base, ours, theirs))
        if own in (old, other):
            return other
        if other == old:
            return own
        if not (ours and theirs):
            raise _Conflict
        if base is None:
            if _code(own) != _code(other):
                raise _Conflict
            return own
        if base.members and ours.members and theirs.members:
            return self.merge(base.members, ours.members, theirs.members)
        if (merged := self.merge_text(_code(old), _code(own), _code(other))) is None:
            raise _Conflict
        return own.removesuffix(_code(own)) + merged

    def _refuse_rival_statements(self, base: dict[str, Part], ours: dict[str, Part], theirs: dict[str, Part]) -> None:
        """A statement has no name by which to follow its edits, and the order of two new ones may matter."""
        for kind in ("statement",) if self.imports_may_repeat else ("statement", "import"):
            old, own, other = ({name for name in side if side[name].kind == kind} for side in (base, ours, theirs))
            both_replace_one = old - own - other and own - old != other - old
            each_adds_one = own - old - other and other - old - own
            if both_replace_one or (each_adds_one and kind == "statement"):
                raise _Conflict


def _code(text: bytes) -> bytes:
    """A part's text without the blank lines above it, which change when a neighbour comes or goes."""
    return text.lstrip(b"\r\n")


def _order(base: Sequence[Part], ours: Sequence[Part], theirs: Sequence[Part]) -> list[str]:
    """The names of both sides' parts, in an order that keeps each side's own."""
    our_names = {part.name for part in ours}
    their_names = {part.name for part in theirs}
    shared = [part.name for part in ours if part.name in their_names]
    if shared != [part.name for part in theirs if part.name in our_names]:
        raise _Conflict
    old_names = {part.name for part in base}
    merged = list(ours)
    position = 0
    for part in theirs:
        if part.name in our_names:
            position = 1 + next(index for index, other in enumerate(merged) if other.name == part.name)
        elif part.name not in old_names:
            while merged[position].name not in their_names and _rank(merged[position]) <= _rank(part):
                position += 1
            merged.insert(position, part)
            position += 1
    return [part.name for part in merged]


def _rank(part: Part) -> int:
    """Where both sides add parts at one place, a lower rank comes first."""
    if part.kind != "import":
        return 2
    return 0 if part.name.startswith("from __future__") else 1
