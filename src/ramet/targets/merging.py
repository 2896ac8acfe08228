"""A three-way merge of a source file, one definition at a time.

Git calls it a conflict when two edits touch, as when each adds a function at the same place. Here edits conflict only
if they meet within one definition.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from ramet.targets.definitions import DOCSTRING, Key, Part, parts_of
from ramet.targets.source import Source
from ramet.targets.syntax import parse, syntax_error

MergeText = Callable[[bytes, bytes, bytes], bytes | None]
"""A merge by lines of the base's, our and their text. It returns None for a conflict."""

_Parts = Mapping[Key, Part]
_RANK_OF_CODE = 3
_EMPTY_STATE = re.compile(rb"=\s*(\{\}|\[\]|None|null|(new )?[\w.]+\(\)|[\w.]*[dD]ict\(\w*\));?\s*$")
_PYTHON_IMPORT = re.compile(r"(from \S+ )?import \(?([\w., ]+)\)?")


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
    old, own, other = map(parts_of, sources)
    try:
        merged = sources[0].with_text(_merge(old, own, other, merge_text).decode())
    except _Conflict:
        return None
    return None if syntax_error(merged, sources[0]) else merged.encode()


def _merge(base: Sequence[Part], ours: Sequence[Part], theirs: Sequence[Part], merge_text: MergeText) -> bytes:
    old, own, other = ({part.key: part for part in side} for side in (base, ours, theirs))
    if _are_namesakes_mixed_up(base, ours, theirs) or _are_rivals(old, own, other):
        raise _Conflict
    texts = [_text(old.get(key), own.get(key), other.get(key), merge_text) for key in _order(old, own, other)]
    if not all(text.endswith(b"\n") for text in list(filter(None, texts))[:-1]):  # it was the last line of a file
        raise _Conflict
    return b"".join(texts)


def _text(base: Part | None, ours: Part | None, theirs: Part | None, merge_text: MergeText) -> bytes:
    """One part's merged text, which is empty if the part is removed."""
    old, own, other = (part.text if part else b"" for part in (base, ours, theirs))
    if base is None and ours and theirs:
        # Two authors who each add `cache = {}` do not mean to share it.
        if _code(own) != _code(other) or _is_empty_state(own):
            raise _Conflict
        return own
    if own in (old, other):
        return other
    if other == old:
        return own
    if not (base and ours and theirs):
        raise _Conflict
    if base.members and ours.members and theirs.members:
        return _merge(base.members, ours.members, theirs.members, merge_text)
    if (merged := merge_text(_code(old), _code(own), _code(other))) is None:
        raise _Conflict
    return own.removesuffix(_code(own)) + merged


def _is_empty_state(text: bytes) -> bool:
    """Whether a part is a variable that starts out empty. A function's last line may look like one, but is indented."""
    lines = _code(text).splitlines() or [b""]
    first, last = (len(line) - len(line.lstrip()) for line in (lines[0], lines[-1]))
    return last <= first and bool(_EMPTY_STATE.search(text))


def _code(text: bytes) -> bytes:
    """A part's text without the blank lines above it, which change when a neighbour comes or goes."""
    return text.lstrip(b"\r\n")


def _are_namesakes_mixed_up(base: Sequence[Part], ours: Sequence[Part], theirs: Sequence[Part]) -> bool:
    """Whether both sides edit parts that share a name, such as overloads, and one also adds or removes such a part."""
    for name in {part.name for part in (*base, *ours, *theirs) if part.number > 1}:
        old, own, other = ([part.text for part in side if part.name == name] for side in (base, ours, theirs))
        if old not in (own, other) and own != other and not len(old) == len(own) == len(other):
            return True
    return False


def _are_rivals(base: _Parts, ours: _Parts, theirs: _Parts) -> bool:
    """Whether each side adds a part whose position matters, or both replace one that has no name to be followed by."""
    own_only = [part for key, part in ours.items() if key not in base and key not in theirs]
    other_only = [part for key, part in theirs.items() if key not in base and key not in ours]
    if {part.kind for part in own_only} & {part.kind for part in other_only} & {"statement", "field"}:
        return True
    if not (own_only or other_only):
        return False
    for key in base.keys() - ours.keys() - theirs.keys():
        gone = base[key]
        if gone.kind == "statement":
            return True
        if gone.kind == "import" and not (_still_imports(ours, gone) and _still_imports(theirs, gone)):
            return True
    return False


def _still_imports(side: _Parts, old: Part) -> bool:
    """Whether a side has only extended a Python import. Python lets both sides' versions of it stay."""
    names = _imported(old)
    return bool(names) and any(names <= _imported(part) for part in side.values())


def _imported(part: Part) -> set[tuple[str | None, str]]:
    found = _PYTHON_IMPORT.fullmatch(part.name)
    return {(found[1], name.strip()) for name in found[2].split(",") if name.strip()} if found else set()


def _order(base: _Parts, ours: _Parts, theirs: _Parts) -> list[Key]:
    """The keys of both sides' parts, in an order that keeps each side's own."""
    shared = [key for key in ours if key in theirs]
    if shared != [key for key in theirs if key in ours]:
        raise _Conflict
    order = []
    for key in shared:
        order.append(key)
        own = _added_after(key, ours, theirs, base)
        other = _added_after(key, theirs, ours, base)
        if own and other:
            if _prepares_an_import(own, ours) or _prepares_an_import(other, theirs):
                raise _Conflict
            order += [part.key for part in sorted([*own, *other], key=_rank)]
        else:
            order += [part.key for part in (*own, *other)]
    # A part that one side removes and the other edits is a conflict, which merging its text finds.
    return order + [key for key in base if key not in shared]


def _added_after(key: Key, side: _Parts, other: _Parts, base: _Parts) -> list[Part]:
    """The new parts of one side between this part and the next that both sides have."""
    keys = list(side)
    between = takewhile(lambda each: each not in other, keys[keys.index(key) + 1 :])
    return [side[each] for each in between if each not in base]


def _prepares_an_import(added: Sequence[Part], side: _Parts) -> bool:
    """Whether new code stands above an import, as `#define NDEBUG` must. The other side's imports may need it too."""
    keys = list(side)
    first = next((keys.index(part.key) for part in added if _rank(part) == _RANK_OF_CODE), len(keys))
    return any(side[key].kind == "import" for key in keys[first:])


def _rank(part: Part) -> int:
    """Where both sides add parts at one place, a lower rank comes first."""
    if part.name == DOCSTRING:
        return 0
    if part.name.startswith("from __future__"):
        return 1
    return 2 if part.kind == "import" else _RANK_OF_CODE
