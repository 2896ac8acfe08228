"""Reading the rows of a case file, and giving each row an id."""

import csv
import hashlib
import io
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from statistics import median
from typing import Any

from pydantic_core import to_json

from ramet.config.load import decode_file, read_bytes
from ramet.records import limits
from ramet.records.errors import SetupError

Row = dict[str, Any]
Placed = list[tuple[str, Row]]
"""Rows, each with its place in the file, such as "line 3"."""

_FILE_BYTES = 1024 * limits.MEGABYTE
_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 20
_TABLES = (".csv", ".tsv")


def read_rows(path: Path, id_column: str | None) -> dict[str, Row]:
    return rows_by_id(read_bytes(path, _FILE_BYTES), path.name, id_column)


def rows_by_id(content: bytes, name: str, id_column: str | None) -> dict[str, Row]:
    """Parse the case file called `name`. Ids come from `id_column`, else from a column `id`, else from content."""
    wanted = id_column or "id"
    placed = _parse(content, name, wanted)
    columns = list(dict.fromkeys(column for _, row in placed for column in row))
    if wanted not in columns and PurePath(name).suffix.lower() in _TABLES:
        wanted = next((column for column in columns if column.lower() == wanted.lower()), wanted)
    if wanted in columns:
        return _by_column(placed, wanted, name)
    if id_column and placed:
        raise SetupError(
            f"`cases.id` is {id_column!r}, but {name} has no such column.", f"Name one of: {', '.join(columns)}."
        )
    return _by_content(row for _, row in placed)


def _by_column(placed: Placed, column: str, name: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    otherwise = "or name another column in `cases.id`."
    for place, row in placed:
        id = row.get(column)
        if type(id) not in (str, int) or not str(id).strip():
            raise SetupError(
                f'{name}, {place}: the row has no "{column}".', f"Give each row a text or whole-number id, {otherwise}"
            )
        if str(id) in rows:
            raise SetupError(f"{name}, {place}: the id {id!r} is used twice.", f"Give each row its own id, {otherwise}")
        rows[str(id)] = row
    return rows


def _by_content(rows: Iterable[Row]) -> dict[str, Row]:
    """Equal rows become one case. Otherwise one of them might be shown to seats and the other held out.

    Runs store these ids and split by them, so the method must never change.
    """
    found: dict[str, Row] = {}
    for row in rows:
        # Empty values are left out, so that a column which only new rows fill changes no id.
        id = _hash({column.lower(): _as_text(value) for column, value in row.items() if value not in (None, "")})
        if id in found and _hash(found[id]) != _hash(row):  # they differ only in spelling, which may be their point
            id = _hash([row])
        found[id] = row
    return found


def _as_text(value: object) -> str:
    """The same for 3, 3.0 and "3", and however accents are encoded, since saving a file again can change those."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return unicodedata.normalize("NFC", re.sub(r"^(-?\d+)\.0+$", r"\1", text))


def _hash(value: object) -> str:
    return "row-" + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _parse(content: bytes, name: str, id_column: str) -> Placed:
    suffix = PurePath(name).suffix.lower()
    if suffix in _TABLES:
        return _table_rows(decode_file(content, name), name, id_column)
    if suffix in (".jsonl", ".ndjson"):
        return _json_lines(decode_file(content, name), name)
    if suffix == ".json":
        return _json_array(decode_file(content, name), name)
    if suffix == ".parquet":
        return _parquet_rows(content, name)
    raise SetupError(f"`cases.file` is {name}, of no known type.", "Use a .jsonl, .json, .csv, .tsv or .parquet file.")


def _load_json(text: str | bytes) -> Any:
    """NaN and Infinity become null, since evaluators in other languages could not parse them."""
    return json.loads(text, parse_constant=lambda _: None)


def _json_lines(text: str, name: str) -> Placed:
    rows = []
    for line, content in enumerate(text.split("\n"), 1):
        if content.strip():
            try:
                row = _load_json(content)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise SetupError(
                    f"{name}, line {line}: this is not a JSON object.",
                    "Write one object per line. If the file is one JSON array, end its name in .json.",
                )
            rows.append((f"line {line}", row))
    return rows


def _json_array(text: str, name: str) -> Placed:
    fix = "Write one array of objects. If the file has one object per line, end its name in .jsonl."
    try:
        items = _load_json(text)
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{name} is not valid JSON: {error}.", fix) from None
    if not isinstance(items, list):
        raise SetupError(f"{name} is not a JSON array.", fix)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise SetupError(f"{name}, row {number}: this is not a JSON object.", fix)
    return _numbered(items)


def _parquet_rows(content: bytes, name: str) -> Placed:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise SetupError(
            f"Reading {name} needs pyarrow, which the extra `parquet` installs.",
            "Install Ramet again as 'ramet[parquet]'.",
        ) from None
    try:
        table = ParquetFile(pyarrow.BufferReader(content)).read(use_threads=False)
        # pandas saves its row numbers in such a column, and they change when rows are added.
        table = table.select([column for column in table.column_names if not column.startswith("__index_level_")])
        return _numbered(_load_json(to_json(table.to_pylist(), bytes_mode="base64")))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise SetupError(f"{name} cannot be read as Parquet: {error}", "Export it again.") from None


def _numbered(rows: Iterable[Row]) -> Placed:
    return [(f"row {number}", row) for number, row in enumerate(rows, 1)]


def _table_rows(text: str, name: str, id_column: str) -> Placed:
    """Parse CSV. The header is the first line that names the id column, or else the first line."""
    csv.field_size_limit(_FILE_BYTES)
    lines = text.split("\n")
    top = {number: line for number, line in enumerate(lines[:_LINES_SEARCHED]) if line.strip(f'{_SEPARATORS} "')}
    for start, line in top.items():
        for separator in _SEPARATORS:
            if id_column.lower() in map(str.lower, _cells(line, separator)):
                if start == min(top):
                    return _rows_below(lines, start, separator, name)
                return _rows_below_a_later_header(lines, top, start, separator, name, id_column)
    return _rows_below_the_first_line(lines, top, name) if top else []


def _rows_below_a_later_header(
    lines: list[str], top: dict[int, str], start: int, separator: str, name: str, id_column: str
) -> Placed:
    """In a file without ids, a row may hold the word "id" too, as in a query or a language's code."""
    column = next(cell for cell in _cells(lines[start], separator) if cell.lower() == id_column.lower())
    try:
        rows = _rows_below(lines, start, separator, name)
        _by_column(rows, column, name)
    except SetupError:
        with suppress(SetupError):
            rows = _rows_below_the_first_line(lines, top, name)
            # A title above a true header leaves cells empty, and that header's error is then the one to give.
            if rows and len(rows[0][1]) > 1 and all(_cells(lines[min(top)], separator)) and all(rows[0][1].values()):
                return rows
        raise
    return rows


def _rows_below_the_first_line(lines: list[str], top: dict[int, str], name: str) -> Placed:
    """`top` has the first lines that are not blank, by number."""
    start = min(top)

    def widths(separator: str) -> tuple[int, float]:
        return len(_cells(top[start], separator)), median(len(_cells(line, separator)) for line in top.values())

    separator = max(_SEPARATORS, key=widths)
    rows = _rows_below(lines, start, separator, name)
    header = _cells(top[start], separator)
    # With no id column to mark the header, a title above it shows only as columns without names of their own.
    named = list(filter(None, header))
    if len(set(named)) < len(named) or (any(row.get("") for _, row in rows) and header[0]):
        raise SetupError(
            f"{name}, line {start + 1}: this header does not give each column a name of its own.",
            "Name every column, and remove any title above the header.",
        )
    # A first column without a name holds row numbers, as pandas and R write them.
    return [(place, {column: cell for column, cell in row.items() if column}) for place, row in rows]


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _rows_below(lines: list[str], start: int, separator: str, name: str) -> Placed:
    header = _cells(lines[start], separator)
    body = io.StringIO("\n".join(lines[start + 1 :]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        table = [(f"line {start + 1 + reader.line_num}", list(map(_trimmed, cells))) for cells in reader]
    except csv.Error as error:
        raise SetupError(f"{name}, line {start + 1 + reader.line_num}: {error}.", "Correct the quoting.") from None
    table = [(place, cells) for place, cells in table if any(cells)]
    for place, cells in table:
        # Short rows are allowed, since some programs omit empty last cells. Extra cells or a single cell are errors.
        if any(cells[len(header) :]) or len(cells) == 1 < sum(map(bool, header)):
            raise SetupError(
                f"{name}, {place}: the header has {len(header)} columns and this row has {len(cells)}.",
                f"Remove any title or other line that is no case, and put quotes around text that holds {separator!r}.",
            )
    return [(place, _row(header, cells)) for place, cells in table]


def _trimmed(cell: str) -> str:
    """A cell of several lines was quoted, and may be code, so its spaces are kept."""
    return cell if "\n" in cell.strip() else cell.strip()


def _row(header: list[str], cells: list[str]) -> Row:
    """Pair cells with column names, without the blank column that a trailing separator makes."""
    padded = [*cells, *[""] * len(header)]
    return {name: cell for name, cell in zip(header, padded, strict=False) if name or cell}
