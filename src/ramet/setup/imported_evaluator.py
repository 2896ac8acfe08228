"""Hiding another tool's evaluator from seats. Such an evaluator often holds the answers."""

from ramet.evaluation.formats import find_format
from ramet.screening.imported import Imports
from ramet.screening.protection import files_named
from ramet.setup.conversion import Tables, given
from ramet.setup.folder import Folder
from ramet.workspace.patterns import Patterns, literal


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
    # A seat must be able to read whatever its own code imports.
    hidden = (named | imports.follow(named, stop_at=editable)) - editable - imports.follow(editable, stop_at=())
    private = dict.fromkeys([*scope.get("private", ()), *map(literal, sorted(hidden))])
    scope |= given(private=list(private))
