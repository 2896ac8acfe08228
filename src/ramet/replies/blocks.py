"""Reading the SEARCH, FUNCTION and FILE blocks in an answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ramet.replies.fences import MARKDOWN_SUFFIXES, find_fences, pair_fences, wrapping_fence
from ramet.replies.ideas import split_ideas
from ramet.targets.source import EditError

_USUAL_WIDTH = 7
_DELIBERATE_WIDTH = 10
_OPENING = re.compile(r"(?P<margin>[ \t]*)(?P<mark><{5,}) ?(?P<kind>SEARCH|FUNCTION|FILE)\b:?(?P<label>.*)")
_CLOSING = re.compile(r"(?P<margin>[ \t]*)(?P<mark>>{5,}) ?(?:REPLACE|END|FUNCTION|FILE)\s*")
_STRAY = re.compile(
    r"^\s*(?:<{3,}|>{4,}|<<?\s*$|={7}\s*$)|(?<![`<>])(?:<{5,} ?(?:SEARCH|FUNCTION|FILE)|>{5,} ?[A-Z])"
    r"|^\s*(?:(?:>|&gt;|\+)* ?REPLACE|(?:>|&gt;)+ ?END)\s*$"
)
_DIFF = re.compile(r"@@ .*@@|\+\+\+ [\w/]|diff --git |\*\*\* (?:Begin Patch|Update File)")
_HEADING = re.compile(r"[A-Z][a-z]+(?: \w+){0,3}:?")
_END_OF_REASONING = re.compile(r"(?:^|[.!?])\s*</think(?:ing)?>")
_SUMMARY = re.compile(r"\W*summary\W+(.+)", re.IGNORECASE)
_NEXT_CHANGE = re.compile(r"\W*NEXT CHANGE\b[\s:*_#-]*(.*)")
_LONGEST_SUMMARY = 300
LONGER_MARKERS = "If such a line is part of a file's text, write that block's own markers 12 characters long."


@dataclass(frozen=True)
class Block:
    """One edit in a reply, from its opening marker to its closing marker."""

    kind: str
    """SEARCH, FUNCTION or FILE."""
    path: str
    function: str
    lines: tuple[str, ...]
    width: int = _USUAL_WIDTH
    """The length of the block's markers. Shorter markers inside the block are ordinary text."""

    @property
    def has_long_markers(self) -> bool:
        return self.width > _USUAL_WIDTH

    def is_divider(self, line: str) -> bool:
        return line.rstrip() == "=" * self.width


@dataclass(frozen=True)
class Edits:
    """The edit blocks of a reply, with the model's one-line summary of its first change."""

    summary: str
    blocks: tuple[Block, ...]
    further: tuple[tuple[int, str], ...] = ()
    """For each line that starts with NEXT CHANGE between blocks: how many blocks come before it, and its summary."""
    ideas: tuple[str, ...] = ()


def read_edits(answer: str) -> Edits:
    """Parse an answer's edit blocks. Raises EditError if a block is malformed or partly missing."""
    lines = answer.split("\n")
    prose: list[str] = []
    blocks: list[Block] = []
    starts: dict[int, str] = {}
    position = 0
    while position < len(lines):
        line = lines[position]
        number = len(blocks) + 1
        if opening := _OPENING.fullmatch(line):
            end = _end_of_block(lines, position)
            if end is None:
                raise EditError(_not_closed(lines[position + 1 :], number))
            blocks.append(_block(opening, lines[position + 1 : end + 1], prose, number))
            position = end
        elif _is_decoration(lines, position):
            pass  # it is neither a marker nor a summary
        elif _STRAY.search(line):
            place = f"after block {len(blocks)}" if blocks else "before the first block"
            raise EditError(
                f"The line {line.strip()[:80]!r}, {place}, belongs to no block: an opening line such as "
                f"`<<<<<<< SEARCH path` is missing or malformed. {LONGER_MARKERS}"
            )
        elif blocks and _END_OF_REASONING.search(line):
            raise EditError("The blocks before the end of the reasoning may be drafts. Put no fence round the reply.")
        elif blocks and (start := _NEXT_CHANGE.match(line)):
            starts[len(blocks)] = start[1].strip()[:_LONGEST_SUMMARY]
        elif starts.get(len(blocks)) == "" and (said := _SUMMARY.match(line)):
            starts[len(blocks)] = said[1][:_LONGEST_SUMMARY]
        elif line.strip() and not find_fences([line]):
            prose.append(line.strip())
        position += 1
    if blocks and any(_DIFF.match(line) for line in prose):
        raise EditError("The reply has a diff beside its blocks, and no diff is applied. Give every edit as a block.")
    rest, ideas = split_ideas("\n".join(prose))
    further = tuple(start for start in starts.items() if start[0] < len(blocks))
    return Edits(_summary(rest.split("\n"))[:_LONGEST_SUMMARY], tuple(blocks), further, tuple(ideas))


def _summary(prose: Sequence[str]) -> str:
    """The line labelled "Summary", or else the first line outside the blocks."""
    for line in prose:
        if match := _SUMMARY.match(line):
            return match[1]
    return prose[0] if prose else ""


def whole_blocks(lines: Sequence[str]) -> Iterator[range]:
    """Yield the range of line numbers of each block that has a closing marker."""
    position = 0
    while position < len(lines):
        if _OPENING.fullmatch(lines[position]) and (end := _end_of_block(lines, position)):
            yield range(position, end + 1)
            position = end
        position += 1


def paths_in_markers(lines: Sequence[str]) -> list[str]:
    """The path in each line that looks like the opening of a block."""
    openings = (_OPENING.fullmatch(line) for line in lines)
    return [_label(opening["kind"], opening["label"])[0] for opening in openings if opening]


def unfenced(lines: Sequence[str], old: Sequence[str], path: str, *, whole_file: bool) -> Sequence[str]:
    """Remove a code fence that only wraps a block's new text. `old` is the text being replaced."""
    if _starts_with_fence(old):
        return lines
    fences = wrapping_fence(lines)
    if path.lower().endswith(MARKDOWN_SUFFIXES):
        if fences is None:
            return lines
        first, last = fences
        wraps_a_page = whole_file and bool(old) and first.label in ("", "text", "txt", "plaintext")
        if wraps_a_page or first.label in ("markdown", "md"):
            return lines[first.line + 1 : last.line]
        return lines
    if fences:
        return lines[fences[0].line + 1 : fences[1].line]
    unpaired = pair_fences(find_fences(lines)) is None and pair_fences(find_fences(old)) is not None
    if unpaired or _starts_with_fence(lines):
        raise EditError("A code fence wraps only part of the new text. Write the text with no fence round it.")
    return lines


def _is_decoration(lines: Sequence[str], number: int) -> bool:
    """Whether a line is a row of equals signs that is a horizontal rule or the underline of a heading."""
    if set(lines[number].strip()) != {"="}:
        return False
    second_above, above = ["", "", *lines[:number]][-2:]
    below = "".join(lines[number + 1 : number + 2])
    is_rule = not above.strip() and not below.strip()
    return is_rule or (not second_above.strip() and bool(_HEADING.fullmatch(above)))


def _starts_with_fence(lines: Sequence[str]) -> bool:
    return bool(find_fences([line for line in lines if line.strip()][:1]))


def _end_of_block(lines: Sequence[str], start: int) -> int | None:
    """Find the block's closing line. Markers that are shorter, indented further or paired count as text."""
    opening = _OPENING.fullmatch(lines[start])
    assert opening
    width = len(opening["mark"])
    if width <= _USUAL_WIDTH:
        least_widths = [0]
    elif width < _DELIBERATE_WIDTH:
        least_widths = [width, 0]  # a slightly long marker may be a typo, so fall back to any closing marker
    else:
        least_widths = [width]
    for shortest in least_widths:
        depth = 0
        for number in range(start, len(lines)):
            marker = _OPENING.fullmatch(lines[number]) or _CLOSING.fullmatch(lines[number])
            if marker is None or len(marker["mark"]) < shortest or len(marker["margin"]) > len(opening["margin"]) + 1:
                continue
            depth += 1 if marker.re is _OPENING else -1
            if depth == 0:
                return number
    return None


def _not_closed(rest: Sequence[str], number: int) -> str:
    if paths_in_markers(rest):
        return f"Block {number} is not closed before the next one begins. {LONGER_MARKERS}"
    return f"Block {number} has no closing line."


def _block(opening: re.Match[str], lines: list[str], prose: list[str], number: int) -> Block:
    """Build a block from the lines after its opening marker. A path on the line before is popped from `prose`."""
    *body, closing = lines
    kind = opening["kind"]
    label = opening["label"]
    if kind == "SEARCH" and not label.strip() and prose and " " not in prose[-1]:
        # Many models have learnt to put the path on the line before.
        label = prose.pop()
    path, function = _label(kind, label)
    if not path:
        wanted = "the file's path"
        if kind == "FUNCTION":
            wanted += " and the function's name"
        raise EditError(f"Block {number} needs {wanted} after {kind}, on the same line.")
    width = max(_USUAL_WIDTH, min(len(opening["mark"]), closing.count(">")))
    if kind == "SEARCH" and "=" * width not in (line.strip() for line in body):
        width = _USUAL_WIDTH
    if all(line.startswith(opening["margin"]) for line in body if line.strip()):
        body = [line.removeprefix(opening["margin"]) for line in body]
    block = Block(kind, path, function, tuple(body), width)
    if kind != "SEARCH" and "REPLACE" in closing and any(map(block.is_divider, body)):
        raise EditError(f"Block {number} begins as {kind} and ends as SEARCH. End it with `>>>>>>> END`.")
    return block


def _label(kind: str, label: str) -> tuple[str, str]:
    """Split the text after an opening marker into the path and the function's name."""
    path = label.strip()
    function = ""
    if kind == "FUNCTION":
        path, _, function = path.rpartition(" ")
    return path.strip("`*:\"' ").removeprefix("./"), function.strip("`()")
