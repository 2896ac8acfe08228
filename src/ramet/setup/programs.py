"""Finding the one program that an evaluator scores, as in the formats of OpenEvolve, ShinkaEvolve and evo."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ramet.screening.blocks import has_blocks
from ramet.screening.protection import files_named
from ramet.setup.folder import Folder
from ramet.setup.sources import own_code
from ramet.workspace.patterns import Patterns

_INITIAL = re.compile(r"init(ial)?(_program)?\.")
_NO_PROGRAM = Patterns(["eval*", "gate.*", "__init__.py"])


def marked_program(folder: Folder, names: Sequence[str]) -> str | None:
    """The file to evolve. Prefer `initial*`, since an earlier run's best_program.py has EVOLVE-BLOCK markers too."""
    others = sorted((name for name in names if not name.endswith(".md")), key=lambda name: name.count("/"))
    marked = [name for name in others if has_blocks(name, folder.content(name))]
    initial = [name for name in marked or others if _INITIAL.match(PurePosixPath(name).name)]
    return next(iter(initial or marked), None)


def find_program(folder: Folder, command: str, edit: Sequence[str] | None = None) -> str | None:
    """The file that `command` should be given, among those that match `edit`. None if it could be any of several."""
    if edit and (first := edit[0].removeprefix("/")) in folder.files:
        return first
    evaluator = set(files_named(command, folder.path, "", set(folder.files)))
    editable = Patterns(edit or ["**"])
    names = [name for name in folder.files if name in editable and name not in evaluator]
    if edit and len(names) == 1:
        return names[0]
    if program := marked_program(folder, [name for name in names if name not in _NO_PROGRAM]):
        return program
    code = [name for name in own_code(names)[1] if name not in _NO_PROGRAM]
    likely = [name for name in code if PurePosixPath(name).stem == "agent"] or code
    return likely[0] if len(likely) == 1 else None
