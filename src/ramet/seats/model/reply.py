"""Reading the edit blocks in a model's reply."""

import re
from dataclasses import dataclass

from ramet.targets.source import EditError

_OPENING = re.compile(r"<{5,9} ?(SEARCH|FUNCTION|FILE)\b:?(.*)")
_CLOSING = re.compile(r">{5,9} ?(REPLACE|END|FUNCTION|FILE)\s*")
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_CODE_BLOCK = re.compile(r"^ *```.*\n((?s:.*?))^ *```", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    kind: str
    """SEARCH, FUNCTION or FILE."""
    path: str
    function: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Reply:
    summary: str
    blocks: tuple[Block, ...]


def read_reply(text: str) -> Reply:
    """Raises EditError if a block is malformed."""
    lines = iter(_THINKING.sub("", text).replace("\r\n", "\n").split("\n"))
    prose: list[str] = []
    blocks: list[Block] = []
    for line in lines:
        if not (opening := _OPENING.fullmatch(line.strip())):
            prose += [line.strip()] if line.strip() and not line.lstrip().startswith("```") else []
            continue
        body: list[str] = []
        for inner in lines:
            if _CLOSING.fullmatch(inner.strip()):
                break
            if _OPENING.fullmatch(inner):
                raise EditError(f"Block {len(blocks) + 1} is not closed before the next one begins.")
            body.append(inner)
        else:
            raise EditError(f"Block {len(blocks) + 1} has no closing line.")
        blocks.append(_block(opening[1], opening[2].strip(), body, prose, len(blocks) + 1))
    stated = (match[1] for line in prose if (match := re.match(r"\W*summary\W+(.+)", line, re.IGNORECASE)))
    return Reply(next(stated, prose[0] if prose else "")[:300], tuple(blocks))


def first_code_block(text: str) -> str | None:
    """None unless the reply holds one that is closed."""
    block = _CODE_BLOCK.search(_THINKING.sub("", text))
    return block[1] if block else None


def _block(kind: str, label: str, body: list[str], prose: list[str], number: int) -> Block:
    if kind == "SEARCH" and not label and prose and " " not in prose[-1]:
        # Many models have learnt to put the path on the line before.
        label = prose.pop()
    path, _, function = label.rpartition(" ") if kind == "FUNCTION" else (label, "", "")
    if not path.strip():
        wanted = "the file's path and the function's name" if kind == "FUNCTION" else "the file's path"
        raise EditError(f"Block {number} needs {wanted} after {kind}, on the same line.")
    fenced = len(body) > 1 and body[0].startswith("```") and body[-1].strip() == "```"
    if fenced and kind != "SEARCH" and not path.endswith(".md"):
        body = body[1:-1]
    return Block(kind, path.strip("`*:\"' ").removeprefix("./"), function.strip("`()"), tuple(body))
