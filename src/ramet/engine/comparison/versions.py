"""Copying the two versions to compare into a git store, and noticing where their benchmarks differ."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ramet.config.load import FILE_NAME
from ramet.config.model import Config
from ramet.engine.start.new_run import ConfigSource
from ramet.records.baseline import Baseline
from ramet.screening.protection import files_named
from ramet.workspace.git.capture import WorkingTree, create_store, refuse_lfs_pointers, survey
from ramet.workspace.git.checkout import write_commit
from ramet.workspace.git.local_edits import name_some
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.patterns import Patterns, is_within, parents_of

_NAMED_LIKE_A_BENCHMARK = ("bench*", "*[._-]bench*")


@dataclass(frozen=True)
class Side:
    """One of the two versions, as the user named it. `commit` is None for the working tree."""

    name: str
    commit: str | None


@dataclass(frozen=True)
class Versions:
    """The two sides as stored. Both have the working tree's private files and mounts."""

    base: Baseline
    head: Baseline
    warnings: Sequence[str]


def store_versions(repository: Repository, store: Store, source: ConfigSource, base: Side, head: Side) -> Versions:
    """Create the store, and copy both sides into it."""
    top = repository.top
    working = survey(repository, source.config, source.project, source.file)
    create_store(repository, store, working.mounts)
    base_tree = _store_side(repository, store, working, base)
    head_tree = _store_side(repository, store, working, head)
    warnings = list(_differences(top, store, source, base_tree, head_tree))

    # A benchmark is often newer than the code that it is to measure.
    commands = commands_of(source.config)
    in_base = store.paths(base_tree)
    in_head = store.paths(head_tree)
    if uncommitted := named_only_in(working.public, [*in_base, *in_head], commands, top, source.project):
        entries = store.entries(store.add_files(top, uncommitted))
        base_tree = store.amend(base_tree, entries)
        head_tree = store.amend(head_tree, entries)
        warnings.append(f"Neither side has {name_some(uncommitted)}, so both got the working tree's copy.")
    if added := named_only_in(in_head, in_base, commands, top, source.project):
        base_tree = store.amend(base_tree, [entry for entry in store.entries(head_tree) if entry[0] in added])
        warnings.append(f"The base has no {name_some(added)}, so it got the head's copy.")
    if removed := named_only_in(in_base, in_head, commands, top, source.project):
        warnings.append(f"The commands name {name_some(removed)}, which only the base has.")

    private = working.private
    private_tree = store.add_files(top, private, private=True) if private else None

    def stored(tree: str, side: Side) -> Baseline:
        return Baseline(
            commit=store.commit(tree, (), "baseline"),
            tree=tree,
            private_tree=private_tree,
            project=source.project,
            head=side.commit,
            modified=(),
            untracked=(),
            submodules=(),
            mounts=tuple(working.mounts),
            private=tuple(private),
            config_files=tuple(sorted(working.configs)),
        )

    return Versions(stored(base_tree, base), stored(head_tree, head), warnings)


def _store_side(repository: Repository, store: Store, working: WorkingTree, side: Side) -> str:
    if side.commit is None:
        return store.add_files(repository.top, working.public)
    with tempfile.TemporaryDirectory(dir=store.folder.parent) as name:
        folder = Path(name)
        written = write_commit(repository, side.commit, folder, working.omitted)
        paths = [path for path in written if working.is_measured(path) and path.rpartition("/")[2] != FILE_NAME]
        refuse_lfs_pointers(folder, paths)
        return store.add_files(folder, paths)


def commands_of(config: Config) -> list[str]:
    evaluator = config.evaluator
    return list(filter(None, (evaluator.command, evaluator.build, evaluator.check, config.cases.command)))


def named_only_in(
    paths: Collection[str], others: Collection[str], commands: Sequence[str], top: Path, project: str
) -> list[str]:
    """The files in `paths` that the commands name, themselves or by a folder, if `others` lack what is named."""
    missing = {*paths, *parents_of(paths)} - {*others, *parents_of(others), project.rstrip("/")}
    named = {path for command in commands for path in files_named(command, top, project, missing)}
    return sorted(path for path in paths if is_within(path, named))


def _differences(top: Path, store: Store, source: ConfigSource, base: str, head: str) -> Iterator[str]:
    """Warn if the sides are identical, or if a file that seems to be part of the benchmark differs."""
    if base == head:
        yield "The two sides have the same files, so any difference is noise."
    evaluator = source.config.evaluator
    edited = [change.path for change in store.changes(base, head) if not (change.added or change.deleted)]
    patterns = Patterns([*_NAMED_LIKE_A_BENCHMARK, *(evaluator.files or ())], source.project, any_case=True)
    named = set(files_named(evaluator.command, top, source.project, edited))
    if suspects := [path for path in edited if path in named or path in patterns]:
        yield (
            f"Each side ran its own version of {name_some(suspects)}. "
            "If the benchmark's work or scoring differs there, the figures are not comparable."
        )
