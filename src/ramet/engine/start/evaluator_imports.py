"""Finding the editable files that the evaluator imports. A seat could loosen a rule that the evaluator keeps there."""

from collections.abc import Collection

from ramet.config.model import Config
from ramet.engine.run_files import RunFiles
from ramet.screening.imported import SCRIPT_SUFFIXES, Imports
from ramet.screening.protection import files_named


def evaluator_imports(config: Config, files: RunFiles) -> list[str]:
    """Those that its command's files import, themselves or through helpers that are not editable.

    If the command names no code, as `pytest` does not, all of the evaluator's files stand in.
    """
    entries = {entry[0]: entry for entry in (*files.entries, *files.private.entries)}
    code = {path for path in entries if path.endswith((".py", *SCRIPT_SUFFIXES))}
    editable = code.intersection(files.editable)
    if not editable:
        return []
    commands = [config.evaluator.command]
    if config.evaluator.command.startswith("eval "):  # each case is a command, as `init --hold-out` writes them
        commands += [*config.cases.train, *config.cases.test]
    starts = {path for line in commands for path in files_named(line, files.top, files.baseline.project, code)}
    if not starts:
        starts = {path for path in code if path in files.protection.evaluator_files}

    def read(paths: Collection[str]) -> dict[str, str]:
        return files.private.texts([entries[path] for path in paths])

    return sorted(Imports(code, read).follow(starts - editable, stop_at=editable) & editable)
