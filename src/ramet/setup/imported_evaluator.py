"""Hiding another tool's evaluator from seats. Such an evaluator often holds the answers."""

import re
from pathlib import Path

from ramet.evaluation.formats import find_format
from ramet.screening.imported import Imports
from ramet.screening.protection import files_named
from ramet.setup.conversion import Tables, given
from ramet.setup.folder import Folder
from ramet.workspace.patterns import Patterns, literal

_IMPORT = re.compile(r"^[ \t]*(?:from|import) (\w+)", re.MULTILINE)


def hide_evaluator(tables: Tables, folder: Folder) -> None:
    """Edit `tables` to make private the files that the command names, and the helpers that only they import."""
    evaluator = tables["evaluator"]
    scope = tables["scope"]
    if find_format(evaluator["format"]).pass_fail:  # tests tell a seat what is wanted
        return
    files = set(folder.files)
    edit = Patterns(scope["edit"])
    protect = Patterns(scope.get("protect", ()))
    by_name = {name for name in files if {name, literal(name)} & {*scope["edit"], evaluator.get("target")}}
    named = set(files_named(evaluator["command"], folder.path, "", files)) - by_name
    editable = {name for name in files - named if name in edit and name not in protect}

    imports = Imports(files, lambda names: {name: folder.text(name) for name in names})
    helpers = imports.follow(named, stop_at=editable) - editable
    # A seat must be able to read whatever its own code imports, also from the folder that the evaluator runs in.
    modules = {module for name in editable for module in _IMPORT.findall(folder.text(name))}
    own = editable | {name for name in helpers - named if name.endswith(".py") and Path(name).stem in modules}
    hidden = (named | helpers) - own - imports.follow(own, stop_at=())
    private = dict.fromkeys([*scope.get("private", ()), *map(literal, sorted(hidden))])
    scope |= given(private=list(private))
