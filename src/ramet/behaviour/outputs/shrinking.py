"""Shrinking an input on which two versions differ, by removing ever smaller parts of it."""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ramet.behaviour.outputs.documents import as_json, as_text, containers

Test = Callable[[Sequence[bytes]], bytes | None]
"""Runs some inputs in one batch, and returns the smallest that still shows the difference."""

_BATCH = 8
_WORD = re.compile(r"\w+\s*|.", re.DOTALL)


def shrink(content: bytes, test: Test, seconds: float) -> bytes:
    """The smallest input found in about that time."""
    deadline = time.monotonic() + seconds
    tried = {content}
    while time.monotonic() < deadline:
        batch = list(islice(_untried(_reductions(content), tried), _BATCH))
        if not batch:
            break
        smaller = test(batch)
        if smaller is not None:
            content = smaller
    return content


def _untried(inputs: Iterator[bytes], tried: set[bytes]) -> Iterator[bytes]:
    for content in inputs:
        if content not in tried:
            tried.add(content)
            yield content


def _reductions(content: bytes) -> Iterator[bytes]:
    """Smaller inputs, boldest first. JSON stays valid, and text loses lines, then words, then letters."""
    text = as_text(content)
    if text is None:
        for kept in _selections(len(content)):
            yield b"".join(content[part] for part in kept)
    elif as_json(text):
        yield from _json_reductions(text)
    else:
        for parts in (text.splitlines(keepends=True), _WORD.findall(text), list(text)):
            for kept in _selections(len(parts)):
                yield "".join("".join(parts[part]) for part in kept).encode()


def _json_reductions(text: str) -> Iterator[bytes]:
    document = json.loads(text)
    for container in containers(document):
        items = list(container.items() if isinstance(container, dict) else container)
        for kept in (*_selections(len(items)), (slice(None),)):  # the last puts all back
            left = [item for part in kept for item in items[part]]
            container.clear()
            if isinstance(container, dict):
                container.update(left)
            else:
                container.extend(left)
            if len(left) < len(items):
                yield json.dumps(document, ensure_ascii=False).encode(errors="replace")


def _selections(count: int) -> Iterator[tuple[slice, ...]]:
    """Ways to keep some of `count` items: one chunk alone, or all but one, with the chunks halved each time."""
    if count == 1:
        yield ()
    size = count
    while size > 1:
        size = (size + 1) // 2
        starts = range(0, count, size)
        if len(starts) <= _BATCH // 2:
            for start in starts:
                yield (slice(start, start + size),)
        for start in starts:
            yield slice(start), slice(start + size, None)
