"""Applying a reply's edit blocks to a workspace's files: either all of the blocks or none."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from ramet.replies.blocks import LONGER_MARKERS, Block, paths_in_markers, unfenced
from ramet.replies.fences import MARKDOWN_SUFFIXES
from ramet.replies.placeholders import refuse_placeholders
from ramet.seats.model.files import read_source, safe_path, write_sources
from ramet.targets.source import EditError, Source
from ramet.targets.splice import splice_named
from ramet.targets.syntax import syntax_error

_NOT_IN_A_WORD = r"(?!(?<=\w)\w|(?<=\d)\.\d|(?<=\d\.)\d)"


def apply_blocks(blocks: Sequence[Block], root: Path, editable: Collection[str]) -> None:
    """Apply the blocks to the files under `root`. If any fails, write nothing and raise EditError with every fault."""
    write_sources(root, edited_files(blocks, root, editable))


def edited_files(blocks: Sequence[Block], root: Path, editable: Collection[str]) -> list[Source]:
    """The files as the blocks would leave them. Raises EditError with every fault."""
    before: dict[str, Source | None] = {}
    after: dict[str, Source] = {}
    faults = []
    for number, block in enumerate(blocks, 1):
        path = str(PurePosixPath(block.path))
        try:
            if path not in before:
                before[path] = _existing(root, path, editable)
            if block in blocks[: number - 1]:
                continue  # a model that repeats itself means the edit once
            if block.kind == "FILE" and path in after:
                raise EditError("It would undo an earlier block for this file. Give the file once.")
            source = after.get(path) or before[path]
            _refuse_swallowed_block(block, source, editable)
            result = _apply(block, path, source, editable, _words_of_others(block, blocks))
            refuse_placeholders(source, result)
            after[path] = result
        except EditError as error:
            faults.append(f"Block {number} ({block.kind} {path}): {error}")
    if not faults:
        for path, source in after.items():
            if reason := syntax_error(source, before[path]):
                faults.append(f"After the edits, {path} does not parse: {reason}.")
    if faults:
        raise EditError("\n".join(faults))
    if all(source == before[path] for path, source in after.items()):
        raise EditError("The blocks leave every file as it was.")
    return list(after.values())


def _existing(root: Path, path: str, editable: Collection[str]) -> Source | None:
    if not safe_path(root, path).exists():
        return None
    if path not in editable:
        raise EditError("This file may not be changed.")
    if (source := read_source(root, path)) is None:
        raise EditError("This file is binary or too large to edit.")
    return source


def _refuse_swallowed_block(block: Block, source: Source | None, editable: Collection[str]) -> None:
    """Raise EditError if a block contains another block's opening line, and so was probably never closed."""
    if block.has_long_markers or (source and paths_in_markers(source.plain.split("\n"))):
        return
    if any(path in editable for path in paths_in_markers(block.lines)):
        raise EditError(f"It is not closed before the next block begins. {LONGER_MARKERS}")


def _words_of_others(block: Block, blocks: Sequence[Block]) -> set[str]:
    """The words in the file's other blocks, which may use a FUNCTION block's helpers and imports."""
    others = (other for other in blocks if other.path == block.path and other != block)
    return {word for other in others for line in other.lines for word in re.findall(r"\w+", line)}


def _apply(block: Block, path: str, source: Source | None, editable: Collection[str], wanted: set[str]) -> Source:
    if block.kind == "FILE":
        old = source.plain.split("\n") if source else []
        text = _joined(unfenced(block.lines, old, path, whole_file=True))
        if source is None:
            return Source(path, text)
        return source.with_text(source.localise(text))
    if source is None:
        close = get_close_matches(path, editable, n=1)
        raise EditError("There is no such file. " + (f"Did you mean {close[0]}?" if close else "Use FILE to make one."))
    if block.kind == "FUNCTION":
        code = _joined(unfenced(block.lines, [], path, whole_file=False))
        return splice_named(source, block.function, code, wanted)
    return _search_and_replace(source, block)


def _joined(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _search_and_replace(source: Source, block: Block) -> Source:
    dividers = [index for index, line in enumerate(block.lines) if block.is_divider(line)]
    if not dividers:
        raise EditError("The line ======= between the old text and the new is missing.")
    # The text itself may contain ======= lines, so use the last divider whose search text is found.
    for divider in reversed(dividers):
        old = block.lines[:divider]
        if found := _find(source.text, old):
            break
    else:
        raise EditError(_not_found(source, old))
    new = unfenced(block.lines[divider + 1 :], old, source.path, whole_file=False)
    _refuse_second_divider(block, old, new, source)
    if len(found) > 1:
        numbers = ", ".join(str(source.text.count("\n", 0, match.start()) + 1) for match in found[:5])
        raise EditError(f"The search text occurs more than once, at lines {numbers}. Include more lines.")
    match = found[0]
    margin = match.groupdict().get("margin", "")
    replacement = source.localise("\n".join(margin + line if line.strip() else line for line in new))
    rest = source.text[match.end() :]
    if not new and "margin" in match.groupdict():
        rest = rest.removeprefix("\r").removeprefix("\n")
    return source.with_text(source.text[: match.start()] + replacement + rest)


def _refuse_second_divider(block: Block, old: Sequence[str], new: Sequence[str], source: Source) -> None:
    """Raise EditError if the new text adds a ======= line, unless it underlines a heading."""
    extra = [index for index, line in enumerate(new) if block.is_divider(line)]
    if len(extra) <= sum(map(block.is_divider, old)):
        return
    has_headings = source.path.lower().endswith((*MARKDOWN_SUFFIXES, ".rst")) or "\n=======" in source.text
    if not has_headings or not all(index and new[index - 1].strip("= ") for index in extra):
        raise EditError(f"It has more than one line of =======. {LONGER_MARKERS}")


def _find(text: str, lines: Sequence[str]) -> list[re.Match[str]]:
    """Find `lines` in `text`: as whole lines, else with more indentation, else within a line at word boundaries."""
    if not "".join(lines).strip():
        return []
    for margin in ("", "[ \t]+"):
        pieces = [f"(?P=margin){re.escape(line.rstrip())}" if line.strip() else "" for line in lines]
        whole = r"[ \t]*\r?\n".join(pieces).replace("(?P=margin)", f"(?P<margin>{margin})", 1)
        if found := list(re.finditer(rf"^{whole}[ \t]*(?=\r?$)", text, re.MULTILINE)):
            return found
    part = r"\r?\n".join(map(re.escape, lines))
    return list(re.finditer(f"{_NOT_IN_A_WORD}{part}{_NOT_IN_A_WORD}", text, re.ASCII))


def _not_found(source: Source, lines: Sequence[str]) -> str:
    if not "".join(lines).strip():
        return "The search text is empty. Quote the lines next to the place, or use FILE."
    present = source.plain.split("\n")
    stripped = {line.strip() for line in present}
    stranger = next((line for line in lines if line.strip() and line.strip() not in stripped), None)
    if stranger is None:
        return "The search text is not in the file. Its lines are, but not in this order or indentation."
    close = get_close_matches(stranger, present, n=1)
    return f"The file has no line {stranger.strip()!r}." + (f" The nearest is {close[0]!r}." if close else "")
