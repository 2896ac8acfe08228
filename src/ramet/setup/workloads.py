"""The config for timing a command, with an optional held-out command that only the proof runs."""

from ramet.config.model import RUN_THE_CASE
from ramet.screening.protection import files_named
from ramet.setup.conversion import Tables, given
from ramet.setup.folder import Folder
from ramet.setup.sources import BENCHMARKS
from ramet.workspace.patterns import Patterns, literal


def time_workloads(tables: Tables, folder: Folder, held_out: str | None) -> None:
    """Edit `tables` to protect the timed benchmark's files, and to add `held_out` as a test case with private files."""
    evaluator = tables["evaluator"]
    scope = tables["scope"]
    editable = Patterns(scope["edit"])
    known = set(folder.files)

    def named(command: str | None) -> set[str]:
        return set(files_named(command or "", folder.path, "", known))

    seen = named(evaluator["command"])
    workload = [name for name in sorted(seen) if name in BENCHMARKS or name.startswith("ramet_evaluator.")]
    protected = [literal(name) for name in workload if name in editable]
    scope |= given(protect=[*scope.get("protect", ()), *protected])
    if not held_out:
        return
    # Each case's id is its command. Seats never see ramet.toml, nor the id of a test case.
    tables["cases"] = {"train": [evaluator["command"]], "test": [held_out]}
    evaluator["command"] = RUN_THE_CASE
    unseen = named(held_out) - seen - named(evaluator.get("check")) - named(evaluator.get("build"))
    private = [literal(name) for name in sorted(unseen) if name in BENCHMARKS or name not in editable]
    scope |= given(private=[*scope.get("private", ()), *private])
