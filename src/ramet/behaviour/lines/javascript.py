"""Which lines of JavaScript ran, from the block coverage that Node writes when NODE_V8_COVERAGE is set."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ramet.behaviour.lines.tracer import FOLDER, Trace, Wanted
from ramet.behaviour.program import Invocation
from ramet.targets.source import Source
from ramet.targets.syntax import is_comment, parse, text_of, walk

_REPORTS = f"{FOLDER}/v8"
_OPENS_A_BLOCK = ("else", "try", "finally", "do")
_REWRITING_RUNNERS = ("/node_modules/jest", "/node_modules/vitest/")
_REWRITTEN = "a test runner or loader rewrites the code before Node runs it"


class _Range(BaseModel):
    start: int = Field(alias="startOffset")
    end: int = Field(alias="endOffset")
    count: int


class _Function(BaseModel):
    ranges: list[_Range]


class _Script(BaseModel):
    url: str
    functions: list[_Function]


class _Report(BaseModel):
    result: list[_Script]


class JavaScriptTracer:
    """A line ran if any word or value on it did. V8's offsets count UTF-16 units."""

    name = "Node"

    def executable(self, source: Source) -> Set[int]:
        return _offsets(source).keys()

    def instrument(self, invocation: Invocation, wanted: Sequence[Wanted]) -> Invocation:
        command = f'export NODE_V8_COVERAGE="$RAMET_EXCHANGE/{_REPORTS}"\n{invocation.command}'
        return replace(invocation, command=command)

    def read(self, files: Mapping[str, bytes], wanted: Sequence[Wanted]) -> Trace:
        root = os.fsdecode(files.get(f"{FOLDER}/root", b"")).removesuffix("\n")
        scripts = _scripts(files)
        doubt = ""
        if any(runner in path for path in scripts for runner in _REWRITING_RUNNERS):
            doubt = _REWRITTEN
        ran: dict[str, set[int]] = {}
        for file in wanted:
            source = file.source
            offsets = _offsets(source)
            for script in scripts.get(f"{root}/{source.path}", ()):
                lines = ran.setdefault(source.path, set())
                executed = _executed(script, source)
                if executed is None:
                    doubt = _REWRITTEN
                else:
                    lines.update(line for line in file.lines if executed[offsets[line]].any())
        return Trace(bool(scripts), ran, doubt)


def _scripts(files: Mapping[str, bytes]) -> dict[str, list[_Script]]:
    """Every process's coverage of each script, by the script's path."""
    scripts = defaultdict(list)
    for name, content in files.items():
        if name.startswith(f"{_REPORTS}/"):
            with suppress(ValidationError):  # its process was ended while it wrote
                for script in _Report.model_validate_json(content).result:
                    scripts[unquote(script.url.removeprefix("file://").partition("?")[0])].append(script)
    return scripts


def _executed(script: _Script, source: Source) -> np.ndarray | None:
    """Whether the code at each offset ran. None if the script that ran is not this text."""
    length = _units(source.text)
    ranges = [each for function in script.functions for each in function.ranges]
    extra = max((each.end for each in ranges), default=0) - length
    if extra not in (0, bool(source.mark)):  # some loaders keep the byte order mark
        return None
    executed = np.zeros(length + extra, bool)
    for each in sorted(ranges, key=lambda each: each.start - each.end):  # an inner range overrides an outer one
        executed[each.start : each.end] = each.count > 0
    return executed[extra:]


def _offsets(source: Source) -> dict[int, list[int]]:
    """Where each word or value starts, by its line. Lines of punctuation alone have none."""
    data = source.data
    offsets = defaultdict(list)
    byte = 0
    units = 0
    for node in walk(parse(source)):
        if node.child_count or is_comment(node) or node.type == "hash_bang_line" or node.start_byte == node.end_byte:
            continue
        if node.is_named or (text_of(node).isalpha() and node.type not in _OPENS_A_BLOCK):
            units += _units(data[byte : node.start_byte].decode())
            byte = node.start_byte
            offsets[node.start_point[0] + 1].append(units)
    return offsets


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
