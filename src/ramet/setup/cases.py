"""The `[cases]` table for a case file."""

import os
import re

from ramet.evaluation.case_files import Row, read_rows
from ramet.records.errors import SetupError
from ramet.screening.protection import files_named
from ramet.setup.conversion import Tables, given
from ramet.setup.folder import Folder

_ID_COLUMN = re.compile(r"(?i:(.*[ _-])?id)|.*[a-z]I[dD]")


def case_table(folder: Folder, file: str) -> Tables:
    """It names the id column if the file has no `id` and exactly one column such as `task_id` tells rows apart."""
    name = os.path.relpath(folder.path / file, folder.path)
    if name.startswith("../"):
        raise SetupError(f"The case file {file} is outside the project.", "Move it into this folder, or below it.")
    by_id = read_rows(folder.path / name, None)
    rows = list(by_id.values())
    if not rows or any(str(value) in by_id for value in rows[0].values()):  # a column gave the ids already
        return {"file": name}
    columns = [column for column in rows[0] if _ID_COLUMN.fullmatch(column) and _tells_apart(rows, column)]
    return given(file=name, id=columns[0] if len(columns) == 1 else None)


def _tells_apart(rows: list[Row], column: str) -> bool:
    values = (row.get(column) for row in rows)
    return len({str(value).strip() for value in values if type(value) in (str, int)} - {""}) == len(rows)


def reads_rows(folder: Folder, command: str) -> bool:
    """Whether this evaluator command, or a file that it names, asks for the rows of a case file."""
    scripts = map(folder.text, files_named(command, folder.path, "", set(folder.files)))
    return any("RAMET_ROWS" in code for code in (command, *scripts))
