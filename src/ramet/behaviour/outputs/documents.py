"""Telling what kind of document an input is: text, JSON or a table."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Container = list[Any] | dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A parsed CSV or TSV input, with what is needed to write it again."""

    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    delimiter: str
    line_end: str


def as_text(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


def as_json(text: str) -> Container | None:
    """The array or object that the text holds, if it is JSON."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, list | dict) else None


def as_table(name: str, text: str) -> Table | None:
    if not name.lower().endswith((".csv", ".tsv")):
        return None
    delimiter = max(",\t;|", key=text.partition("\n")[0].count)
    try:
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
    except csv.Error:
        return None
    if not rows:
        return None
    return Table(rows[0], rows[1:], delimiter, "\r\n" if "\r\n" in text else "\n")


def containers(document: Container) -> list[Container]:
    """The document and all arrays and objects in it, outermost first."""
    found = [document]
    for container in found:
        values = container.values() if isinstance(container, dict) else container
        found.extend(value for value in values if isinstance(value, list | dict))
    return found
