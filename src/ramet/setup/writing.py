"""Rendering a short ramet.toml, with a comment wherever a key does not explain itself."""

import textwrap
from collections.abc import Iterator
from typing import Any

import tomlkit

from ramet.setup.conversion import Conversion, Tables

_ORDER = ("evaluator", "objectives", "cases", "scope", "seats", "budget", "search", "sandbox")
_WIDTH = 100
_COMMENTS = {
    "evaluator.command": "run in a clean copy of each candidate",
    "evaluator.target": "the file that the evaluator is given",
    "evaluator.check": "must pass before anything is measured",
    "evaluator.setup": "once per workspace, with network",
    "evaluator.build": "once per candidate, never timed",
    "evaluator.cache": "kept from one build to the next",
    "evaluator.env": "variables that it gets from your environment",
    "cases.file": "hidden from seats; the evaluator gets the rows to run in $RAMET_ROWS",
    "cases.id": "the column that names a row",
    "cases.train": "seats see these results",
    "cases.val": "these choose the winner",
    "cases.test": "only the proof uses these",
    "scope.edit": "the only paths that may change, written as in .gitignore",
    "scope.protect": "exceptions; tests are protected anyway",
    "scope.mount": "`setup` gives each workspace packages of its own",
    "scope.private": "seats can never read these",
    "seats.kind": "who writes the changes; add more [[seats]] to mix them",
    "seats.attempts": "tries per proposal",
    "budget.proposals": "`usd` and `minutes` are limits too; the first one reached ends the search",
}


def render(tables: Tables, conversion: Conversion | None = None) -> str:
    lines = ["# Check it with `ramet doctor`, and start with `ramet run`. `ramet schema` lists every key."]
    if conversion and conversion.left_out:
        left_out = f"Not carried over from {conversion.tool}: {', '.join(map(_printable, conversion.left_out))}."
        lines += textwrap.wrap(left_out, _WIDTH, initial_indent="# ", subsequent_indent="# ")
    lines.append(f"goal = {_value(tables['goal'])}")
    for name in _ORDER:
        content = tables.get(name)
        if isinstance(content, list):
            for table in content:
                lines += ["", f"[[{name}]]", *_keys(name, table)]
        elif content:
            lines += ["", f"[{name}]", *_keys(name, content)]
    return "\n".join(lines) + "\n"


def _keys(name: str, table: Tables) -> Iterator[str]:
    for key, value in table.items():
        line = f"{key} = {_value(value)}"
        comment = _COMMENTS.get(f"{name}.{key}")
        if comment and len(line) + len(comment) > _WIDTH:
            yield from (f"# {comment}", line)
        else:
            yield f"{line}  # {comment}" if comment else line


def _value(value: Any) -> str:
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    if isinstance(value, str) and "\n" in value and "\r" not in value:
        return tomlkit.string(value, multiline=True).as_string()
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{tomlkit.key(key).as_string()} = {_value(item)}" for key, item in value.items()) + " }"
        )
    if not isinstance(value, list) or len(tomlkit.item(value).as_string()) <= _WIDTH:
        return str(tomlkit.item(value).as_string())
    rows = [""]
    for item in value:
        written = f" {_value(item)},"
        if rows[-1] and len(rows[-1]) + len(written) > _WIDTH:
            rows.append("")
        rows[-1] += written
    return "[\n" + "".join(f"   {row}\n" for row in rows) + "]"


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)
